// A project's API keys. An author has those of its bots; an admin has all that open it.

import { api as server } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { date } from "../core/format.js";
import { copyButton } from "./code.js";
import { ask, confirm } from "./dialog.js";
import { button, field, select } from "./forms.js";
import { pagedTable } from "./table.js";
import { notice, said, toolCard } from "./widgets.js";

const ROLES = [
  ["classify", "classify: for your bot, which only asks"],
  ["author", "author: also edits and trains"],
  ["admin", "admin: also makes keys and deletes the project"],
];
// The server keeps only a hash. These last until a reload or a sign-out, so a change of page loses none.
const secrets = new Map();
export const forgetSecrets = () => secrets.clear();

const keyName = ({ name, id }) => [name && [said(name), " "], h("code.muted", id)];

/** With `everyRole`, for admins. `changed` gets the newest secret of a bot's key, if there is one. */
export async function keysCard({ api, name: project, me, signal }, { everyRole, changed }) {
  const [fresh, list, position] = [h("div.stack"), h("div"), {}];
  const keysApi = everyRole ? server : api;

  async function draw() {
    const { keys: all } = await keysApi.get("/keys", { signal });
    const keys = all.filter((key) => [project, null].includes(key.project));
    const made = keys.filter(({ id }) => secrets.has(id));
    const none = h(
      "p.muted",
      "Your bot needs a key of its own, which can only classify and does not expire.",
    );
    fill(fresh, made.map(secret));
    fill(list, keys.length ? pagedTable(columns, keys, 15, position) : none);
    changed?.(secrets.get(made.findLast(({ role }) => role === "classify")?.id));
  }

  function secret(key) {
    const code = h("code.secret", secrets.get(key.id));
    const words = [
      h("p", "Copy this key", key.name && [" for ", said(key.name)], " now. The server cannot show it again."),
      code,
    ];
    return notice("good", words, copyButton(code, "Copy the key"));
  }

  async function create() {
    const [name, role] = [
      h("input", { name: "name", placeholder: "web chat", maxlength: 200 }),
      select(ROLES),
    ];
    async function action() {
      const json = { name: name.value.trim() || null, ...(everyRole && { project, role: role.value }) };
      const { id, key } = await keysApi.post("/keys", { json });
      secrets.set(id, key);
    }
    if (
      await ask(
        "New key",
        [field("What it is for", name), everyRole && field("Role", role)],
        "Create",
        action,
      )
    )
      await draw();
  }

  async function revoke(key) {
    const own = key.id === me.id && " You are signed in with it.";
    const warning = ["Whatever uses the ", key.role, " key ", keyName(key), " is refused from now on.", own];
    const title = `Revoke ${key.name ?? key.id}?`;
    if (await confirm(title, warning, "Revoke", () => keysApi.delete(`/keys/${key.id}`))) await draw();
  }

  const columns = [
    ["Key", keyName, "grow"],
    everyRole && ["Role", (key) => key.role],
    everyRole && ["Opens", (key) => key.project ?? "all projects", "fact"],
    ["Made", (key) => date(key.created_at), "fact"],
    ["Expires", (key) => (key.expires_at ? date(key.expires_at) : "never"), "fact"],
    ["Actions", (key) => button("Revoke…", () => revoke(key), { kind: "small" }), "actions"],
  ].filter(Boolean);
  await draw();
  const add = button("New key", create, { symbol: "plus", kind: everyRole ? "" : "primary" });
  return toolCard(everyRole ? "API keys" : "A key for your bot", add, fresh, list);
}
