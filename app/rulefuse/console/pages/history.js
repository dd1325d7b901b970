import { fill, h, reveal } from "../core/dom.js";
import { count, date } from "../core/format.js";
import { changes, listChanges } from "../editor/changes.js";
import { ask } from "../ui/dialog.js";
import { button } from "../ui/forms.js";
import { pager } from "../ui/table.js";
import { toast } from "../ui/toast.js";
import { badge, empty, heading, linkButton, notice, said } from "../ui/widgets.js";

const PAGE = 12;

export async function history(context) {
  const { api, project } = context;
  const top = heading(
    "History",
    "Every saved state of the rules and word lists. Going back makes a new revision.",
  );
  if (!project.revision)
    return [
      top,
      empty(
        "history",
        "Nothing has been saved yet",
        "Each save of the rules or a list will be kept here.",
        linkButton("Write a rule", context.href("rules")),
      ),
    ];
  const [list, detail] = [h("div.stack"), h("section.card", { "aria-label": "Revision" })];
  const read = (revision) => (revision ? api.get(`/revisions/${revision}`) : { text: "" });
  let chosen = project.revision;

  function markChosen() {
    for (const item of list.querySelectorAll("[data-revision]"))
      item.ariaCurrent = String(Number(item.dataset.revision) === chosen);
  }

  async function turn(offset) {
    const { revisions, total } = await api.get("/revisions", { query: { limit: PAGE, offset } });
    const item = ({ revision, summary, created_at: at }) =>
      button(
        [
          h("span.row", h("strong", `Revision ${revision}`), revision === total && badge("good", "live")),
          said(summary),
          h("small.muted", date(at)),
        ],
        () => open(revision).then(() => reveal(detail)),
        { kind: "choice", "data-revision": revision },
      );
    fill(list, h("div.choices", revisions.map(item)), pager(offset, PAGE, total, turn));
    markChosen();
  }

  async function open(revision) {
    chosen = revision;
    markChosen();
    const [now, before] = await Promise.all([read(revision), read(revision - 1)]);
    if (chosen !== revision) return;
    fill(
      detail,
      h(
        "div.row.spread",
        h("h2", `Revision ${revision}`),
        revision !== project.revision && button("Restore…", () => restore(now)),
      ),
      h("p.muted", `${count(now.rules, "rule")} · saved ${date(now.created_at)} with the key ${now.key}`),
      changes(before.text, now.text),
      listChanges(now.list_changes),
    );
  }

  async function restore({ revision, text }) {
    const live = await api.get("/rules", { query: { format: "json" } });
    const { list_changes: lists } = await api.get(`/revisions/${revision}`, {
      query: { against: live.revision },
    });
    const doomed = lists.filter(({ status }) => status === "deleted").map(({ name }) => `@${name}`);
    const content = [
      h("p", `The rules and all word lists go back to how they were in revision ${revision}.`),
      doomed.length > 0 &&
        notice("warn", `This deletes ${count(doomed.length, "word list")}: ${doomed.join(", ")}.`),
      changes(live.text, text),
      listChanges(lists),
    ];
    const action = () => api.post(`/revisions/${revision}/restore`, { revision: live.revision });
    if (!(await ask(`Restore revision ${revision}?`, content, "Restore", action, { wide: true }))) return;
    toast(`Revision ${revision} is restored.`);
    context.reload();
  }

  await Promise.all([turn(0), open(chosen)]);
  return [top, h("div.split", list, detail)];
}
