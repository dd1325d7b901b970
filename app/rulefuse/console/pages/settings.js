import { api as server, projectApi } from "../core/api.js";
import { h } from "../core/dom.js";
import { go } from "../core/route.js";
import { keepDraft } from "../editor/drafts.js";
import { ask } from "../ui/dialog.js";
import { SLUG, button, checkbox, field, form, submit } from "../ui/forms.js";
import { toast } from "../ui/toast.js";
import { card, heading } from "../ui/widgets.js";
import { keysCard } from "./keys.js";
import { exportButton } from "./transfer.js";

const LANGUAGE_HELP = "A tag such as en, de or pt-br. It sets how case is ignored, and the default encoder.";
const numeric = (min, max) => ({ type: "number", min, max, step: "any" });
// A setting is [name, label, help, the input's attributes]; one without attributes is a checkbox.
const SECTIONS = {
  Answers: [
    ["language", "Language", LANGUAGE_HELP, {}],
    [
      "threshold",
      "Fallback threshold",
      "From 0 to 1. At 0 the model's answer is never refused; higher refuses more.",
      numeric(0, 1),
    ],
    ["fallback_intent", "Name of a fallback for Rasa clients", "The API's own routes say null.", {}],
  ],
  Inbox: [
    ["keep_messages", "Keep classified messages", "Stores what your users write, so that you can review it."],
    ["retention_days", "Days to keep a message", "Counted from when it was last seen.", numeric(0, 3650)],
  ],
  Training: [
    ["auto_train", "Train automatically", "Once edits to rules or examples have settled."],
    ["auto_train_delay", "Seconds without an edit", "How long to wait before that.", numeric(0, 86400)],
  ],
};

export async function settings(context) {
  const { api, me, name } = context;
  const inputs = new Map();
  function setting([id, label, help, attributes]) {
    const value = context.project[id];
    inputs.set(
      id,
      attributes ? h("input", { ...attributes, value: String(value), required: true }) : checkbox(value),
    );
    return field(label, inputs.get(id), help);
  }
  let saved = context.project;

  // Only what was changed here is sent, so that someone else's change to another setting stands.
  async function save() {
    const read = (input) =>
      ({ checkbox: input.checked, number: input.valueAsNumber })[input.type] ?? input.value.trim();
    const changed = [...inputs]
      .map(([id, input]) => [id, read(input)])
      .filter(([id, value]) => value !== saved[id]);
    await api.getForWrite(""); // PUT would bring back a project that was deleted meanwhile.
    await api.put("", { json: Object.fromEntries(changed) });
    saved = { ...saved, ...Object.fromEntries(changed) };
    toast("The settings are saved.");
  }

  async function remove() {
    const typed = h("input", { required: true, autocomplete: "off" });
    const fields = [
      h("p", "Its rules, history, examples, messages, models and keys are deleted for good."),
      field(`Type ${name} to confirm`, typed),
    ];
    async function action() {
      if (typed.value !== name) throw new Error(`That is not the project's name, ${name}.`);
      await api.delete("", { query: { confirm: name } });
    }
    if (!(await ask("Delete the project?", fields, "Delete", action, { kind: "danger" }))) return;
    keepDraft(name, null);
    location.hash = "";
  }

  const sections = Object.entries(SECTIONS).map(([title, rows]) =>
    card(title, h("div.settings", rows.map(setting))),
  );
  const isAdmin = me.role === "admin";
  return [
    heading("Settings", `Of the project ${name}.`, exportButton(context)),
    form(save, sections, h("div.row", submit("Save the settings"))),
    isAdmin
      ? await keysCard(context)
      : h("p.muted", "Sign in with an admin key to make API keys or delete the project."),
    isAdmin &&
      card(
        "Delete the project",
        h(
          "div.row.spread",
          h("p.muted", "This cannot be undone. Export a zip first to keep a copy."),
          button("Delete…", remove, { kind: "danger" }),
        ),
      ),
  ];
}

export async function createProject() {
  const [name, language] = [h("input", SLUG), h("input", { placeholder: "en, or that of the first import" })];
  async function create() {
    const { projects } = await server.get("/projects");
    if (projects.includes(name.value)) throw new Error(`There is already a project named ${name.value}.`);
    await projectApi(name.value).put("", { json: { language: language.value.trim() || undefined } });
  }
  const fields = [
    field("Name", name, "Letters, digits, _ . and -"),
    field("Language", language, LANGUAGE_HELP),
  ];
  if (await ask("New project", fields, "Create", create)) go(name.value, "playground");
}
