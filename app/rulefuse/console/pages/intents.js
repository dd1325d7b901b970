import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { draftOf } from "../editor/drafts.js";
import { ask, confirm } from "../ui/dialog.js";
import { button, field, iconButton } from "../ui/forms.js";
import { intentPicker } from "../ui/intent.js";
import { pagedTable } from "../ui/table.js";
import { passOn, toast } from "../ui/toast.js";
import { badge, empty, heading, intentName, linkButton, notice, said } from "../ui/widgets.js";

export async function intents(context) {
  const { api, href } = context;
  const place = h("section.card", { "aria-label": "Intents" });
  const search = h("input", { type: "search", placeholder: "Search the names", "aria-label": "Search" });
  const [total, position] = [h("span.muted", { role: "status" }), {}];
  let rows = [];

  async function load() {
    [{ intents: rows }] = await Promise.all([api.get("/intents"), context.refresh()]);
    draw();
  }

  function draw() {
    const found = rows.filter(({ name }) => name.toLowerCase().includes(search.value.trim().toLowerCase()));
    const none = rows.length
      ? empty("intents", "No intent fits", "Try other words.")
      : empty(
          "intents",
          "No intents yet",
          "An intent exists as soon as an example or a rule names it.",
          linkButton("Add examples", href("examples")),
          linkButton("Write a rule", href("rules")),
        );
    fill(total, count(found.length, "intent"));
    fill(place, found.length ? pagedTable(columns, found, 50, position) : none);
  }

  async function rename(row) {
    const others = rows.map(({ name }) => name).filter((name) => name !== row.name);
    const known = (name) => h("strong", `This merges ${row.name} into ${name}, which cannot be undone.`);
    const fresh = "To merge it into another intent, give that one's name.";
    const picker = intentPicker(others, {
      value: row.name,
      label: "New name",
      outside: false,
      focus: true,
      known,
      fresh,
    });
    const fields = [
      h(
        "p",
        `Its ${count(row.examples, "example")}, its ${count(row.rules, "rule")} and the live model's answers change at once. `,
        "Your bot gets the new name from then on.",
      ),
      draftOf(context.name) && notice("warn", "Your unsaved rules keep the old name."),
      picker.fields,
    ];
    let reply;
    picker.input.name = "to";
    const save = async () =>
      (reply = await api.post("/intents/rename", { json: { from: row.name, to: picker.read() } }));
    const asked = ask(`Rename or merge ${row.name}`, fields, "Save", save);
    picker.input.select();
    if (!(await asked)) return;
    toast(`${row.name} is ${reply.merged ? "merged into" : "renamed to"} ${picker.read()}.`);
    passOn(reply);
    await load();
  }

  async function remove({ name, examples, rules }) {
    const warning = [
      `The ${count(examples, "example")} of `,
      intentName(name),
      ` will be deleted for good.${rules ? " Its rules stay." : ""}`,
    ];
    const action = () => api.delete("/examples", { query: { intent: name } });
    if (await confirm("Delete the intent's examples?", warning, "Delete", action)) await load();
  }

  async function respond({ name, response = "" }) {
    const text = h("textarea", { name: "text", rows: 6, maxlength: 20000, dir: "auto", value: response });
    const path = `/responses/${encodeURIComponent(name)}`;
    const save = () => (text.value.trim() ? api.put(path, { json: { text: text.value } }) : response && api.delete(path));
    const help = "Plain text, which every answer with this intent carries. Leave it empty for none.";
    if (await ask(`The response of ${name}`, field("Response", text, help), "Save", save)) await load();
  }

  const untrained = ({ name }) => context.project.untrained_intents?.includes(name);
  const columns = [
    [
      "Intent",
      (row) => [
        intentName(row.name),
        untrained(row) && badge("warn", "not trained yet"),
        row.response && h("p.muted.small.excerpt", said(row.response)),
      ],
      "grow",
    ],
    [
      "Examples",
      (row) =>
        row.examples ? h("a", { href: href("examples", { intent: row.name }) }, number(row.examples)) : 0,
      "figure",
    ],
    [
      "Rules",
      (row) => (row.rules ? h("a", { href: href("rules", { intent: row.name }) }, number(row.rules)) : 0),
      "figure",
    ],
    [
      "Actions",
      (row) => [
        button(row.response ? "Edit the response…" : "Add a response…", () => respond(row), {
          kind: "small",
          "data-key": "respond",
        }),
        button("Rename or merge…", () => rename(row), { kind: "small" }),
        iconButton("trash", "Delete its examples", () => remove(row), { disabled: !row.examples }),
      ],
      "actions",
    ],
  ];
  search.oninput = () => {
    position.offset = 0;
    draw();
  };
  await load();
  return [heading("Intents", "What the bot can answer."), h("div.row.filters", search, total), place];
}
