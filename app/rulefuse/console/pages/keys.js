// A project's API keys, for admins.

import { api } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { date } from "../core/format.js";
import { ask, confirm } from "../ui/dialog.js";
import { button, field, select } from "../ui/forms.js";
import { pagedTable } from "../ui/table.js";
import { notice, said } from "../ui/widgets.js";

const ROLES = [
  ["classify", "classify: for your bot, which only asks"],
  ["author", "author: also edits and trains"],
  ["admin", "admin: also makes keys and deletes the project"],
];

export async function keysCard({ name: project, signal }) {
  const [fresh, list] = [h("div.stack"), h("div")];

  async function draw() {
    const keys = (await api.get("/keys", { signal })).keys.filter((key) =>
      [project, null].includes(key.project),
    );
    fill(
      list,
      keys.length
        ? pagedTable(columns, keys)
        : h("p.muted", "No keys yet. Give your bot one with the role classify."),
    );
  }

  async function create() {
    const [name, role] = [h("input", { placeholder: "web chat", maxlength: 200 }), select(ROLES)];
    await ask("New key", [field("What it is for", name), field("Role", role)], "Create", async () => {
      const { key } = await api.post("/keys", {
        json: { project, role: role.value, name: name.value.trim() || null },
      });
      fill(fresh, notice("good", ["Copy the key now; it is not shown again: ", h("code.secret", key)]));
    });
    await draw();
  }

  async function revoke({ id }) {
    if (
      !(await confirm("Revoke the key?", "Whatever uses it is refused from now on.", "Revoke", () =>
        api.delete(`/keys/${id}`),
      ))
    )
      return;
    fill(fresh);
    await draw();
  }

  const columns = [
    ["Key", (key) => [said(key.name ?? ""), " ", h("code.muted", key.id)], "grow"],
    ["Role", (key) => key.role],
    ["Opens", (key) => key.project ?? "all projects", "nowrap"],
    ["Expires", (key) => (key.expires_at ? date(key.expires_at) : "never"), "nowrap"],
    ["Actions", (key) => button("Revoke…", () => revoke(key), { kind: "small" }), "actions"],
  ];
  await draw();
  return h(
    "section.card",
    { "aria-label": "API keys" },
    h("div.row.spread", h("h2", "API keys"), button("New key", create, { symbol: "plus" })),
    fresh,
    list,
  );
}
