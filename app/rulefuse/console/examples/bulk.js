// What is done to many examples at once.

import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { ask, confirm } from "../ui/dialog.js";
import { button, checkbox, field } from "../ui/forms.js";
import { intentNamesOf, intentPicker } from "../ui/intent.js";
import { toast } from "../ui/toast.js";
import { settleConflicts } from "./editing.js";

/** The ticks of a paged table of examples, which outlast a turn of the page, and the bar that acts on them. */
export function createSelection({ api }, changed) {
  const element = h("div.bulk", { hidden: true, role: "group", "aria-label": "Selection" });
  const [chosen, boxes] = [new Map(), new Map()];
  const head = checkbox(false, {
    "aria-label": "Select the page",
    onchange: () => set(view.rows, head.checked),
  });
  let view = { rows: [], total: 0, where: {} };
  let [everything, anchor] = [false, null];

  function set(rows, wanted) {
    if (everything) for (const row of view.rows) chosen.set(row.id, row);
    everything = false;
    for (const row of rows) wanted ? chosen.set(row.id, row) : chosen.delete(row.id);
    draw();
  }

  function box(row) {
    function onclick({ shiftKey, target }) {
      const ends = [shiftKey ? anchor : row.id, row.id].map((id) =>
        view.rows.findIndex((other) => other.id === id),
      );
      anchor = row.id;
      set(ends[0] < 0 ? [row] : view.rows.slice(Math.min(...ends), Math.max(...ends) + 1), target.checked);
    }
    const attributes = { "aria-label": `Select ${row.text}`, "data-key": "select", onclick };
    boxes.set(row.id, checkbox(everything || chosen.has(row.id), attributes));
    return boxes.get(row.id);
  }

  function clear() {
    chosen.clear();
    everything = false;
    draw();
  }

  const size = () => (everything ? view.total : chosen.size);
  const target = () => (everything ? { where: view.where } : { ids: [...chosen.keys()] });

  function draw() {
    const ticked = view.rows.filter((row) => everything || chosen.has(row.id));
    for (const row of view.rows) if (boxes.has(row.id)) boxes.get(row.id).checked = ticked.includes(row);
    head.checked = ticked.length > 0 && ticked.length === view.rows.length;
    head.indeterminate = ticked.length > 0 && !head.checked;
    if (!size() && element.contains(document.activeElement)) head.focus({ preventScroll: true });
    element.hidden = !size();
    const all = () => {
      everything = true;
      draw();
    };
    const small = { kind: "small" };
    fill(
      element,
      h("strong", { role: "status" }, `${number(size())} selected`),
      size() < view.total && button(`Select all ${number(view.total)}`, all, { kind: "link" }),
      button("Clear", clear, { kind: "link" }),
      h(
        "div.row",
        button("Relabel…", relabel, small),
        button("Set aside as tests", () => retest(true), small),
        button("Use for training", () => retest(false), small),
        button("Delete…", remove, small),
      ),
    );
  }

  async function done(message, rows) {
    const undo = rows && (() => putBack(api, rows).then(changed));
    clear();
    toast(message, undo);
    await changed();
  }

  // Only rows that were seen can be put back.
  const undoable = () => (everything ? null : [...chosen.values()]);
  const change = (fields) => api.post("/examples/change", { json: { ...target(), ...fields } });

  async function relabel() {
    const picker = intentPicker(await intentNamesOf(api), { focus: true });
    let reply;
    const save = async () => (reply = await change({ intent: picker.read() }));
    if (!(await ask(`Relabel ${count(size(), "example")}`, picker.fields, "Relabel", save))) return;
    await settleConflicts(api, reply, picker.read());
    const merged = reply.merged ? ` ${number(reply.merged)} joined an example with the same text.` : "";
    await done(`Relabelled ${count(reply.changed, "example")}.${merged}`, !reply.merged && undoable());
  }

  async function retest(test) {
    const outcome = test ? "kept for tests" : "used for training";
    const warning = `All of them are ${outcome} from now on, and this cannot be undone in one step.`;
    if (
      everything &&
      !(await ask(`Change ${count(size(), "example")}?`, h("p", warning), "Change", () => {}))
    )
      return;
    await done(`${count((await change({ test })).changed, "more example")} ${outcome}.`, undoable());
  }

  async function remove() {
    let reply;
    const action = async () => (reply = await api.post("/examples/delete", { json: target() }));
    if (await confirm(`Delete ${count(size(), "example")}?`, "They are deleted for good.", "Delete", action))
      await done(`Deleted ${count(reply.deleted, "example")}.`);
  }

  return {
    element,
    column: [head, box, "tick"],
    /** Before the table is drawn. Another filter ends the selection, so that nothing out of sight is changed. */
    show(rows, total, where) {
      const refiltered = JSON.stringify(where) !== JSON.stringify(view.where);
      view = { rows, total, where };
      boxes.clear();
      for (const row of rows) if (chosen.has(row.id)) chosen.set(row.id, row);
      if (refiltered) clear();
      else draw();
    },
    forget: (row) => set([row], false),
  };
}

async function putBack(api, rows) {
  for (const same of Map.groupBy(rows, ({ intent, test }) => JSON.stringify([intent, test])).values()) {
    const [{ intent, test }] = same;
    await api.post("/examples/change", { json: { ids: same.map(({ id }) => id), intent, test } });
  }
}

/** Resolves with true if it ran. */
export async function setTestsAside({ api }) {
  const share = h("input", { name: "share", type: "number", min: 1, max: 90, value: "20", required: true });
  let reply;
  const split = async () =>
    (reply = await api.post("/examples/split", { json: { share: share.valueAsNumber / 100 } }));
  const fields = [
    h(
      "p",
      "Examples of each intent are drawn at random and become tests. No later model is trained on them.",
    ),
    field("Share of each intent, in %", share, "The tests that it has already count towards this."),
  ];
  if (!(await ask("Set tests aside", fields, "Set aside", split))) return false;
  const few = reply.too_small.length
    ? ` ${count(reply.too_small.length, "intent")} had too few examples.`
    : "";
  toast(`Set ${count(reply.set_aside, "example")} aside.${few} Train again before you evaluate.`);
  return true;
}
