import { api as server, changeSettings, projectApi, signOut } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { go } from "../core/route.js";
import { draftOf, keepDraft } from "../editor/drafts.js";
import { exportButton } from "../transfer/files.js";
import { ask } from "../ui/dialog.js";
import { SLUG, button, checkbox, field, form, submit } from "../ui/forms.js";
import { keysCard } from "../ui/keys.js";
import { passOn, toast } from "../ui/toast.js";
import { card, heading, notice } from "../ui/widgets.js";

const LANGUAGE_HELP =
  "A tag such as en, de or pt-br. It sets how case, dates and numbers are read, and the default encoder.";
const ZONE_HELP = "Such as Europe/Berlin. It settles what “tomorrow” and “5pm” mean.";
const numeric = (min, max) => ({ type: "number", min, max, step: "any" });
// A setting is [name, label, help, the input's attributes]; one without attributes is a checkbox.
const SECTIONS = {
  Answers: [
    ["language", "Language", LANGUAGE_HELP, {}],
    ["timezone", "Time zone", ZONE_HELP, { list: "zones" }],
    [
      "threshold",
      "Fallback threshold",
      "From 0 to 1. An answer of the model with a lower confidence is refused. An evaluation suggests a value.",
      numeric(0, 1),
    ],
    ["fallback_intent", "Name of a fallback for Rasa clients", "The API's own routes say null.", {}],
  ],
  Inbox: [
    ["keep_messages", "Keep classified messages", "Stores what your users write, so that you can review it."],
    ["mask", "Mask personal data", "Replaces card, account and phone numbers and e-mail addresses in them."],
    ["retention_days", "Days to keep a message", "Counted from when it was last seen.", numeric(0, 3650)],
  ],
  Training: [
    [
      "instant_learning",
      "Learn at once",
      "A new, changed or deleted example counts within seconds, with no training.",
    ],
    ["auto_train", "Train automatically", "Once edits to rules or examples have settled."],
    ["auto_train_delay", "Seconds without an edit", "How long to wait before that.", numeric(0, 86400)],
  ],
};

const zones = (id) =>
  h(
    "datalist",
    { id },
    Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
  );

export async function settings(context) {
  const { api, me, name, signal } = context;
  const [draft, unsaved] = [`${name}/settings`, h("div", { role: "status" })];
  const inputs = new Map();
  function setting([id, label, help, attributes]) {
    inputs.set(id, attributes ? h("input", { ...attributes, name: id, required: true }) : checkbox(false));
    return field(label, inputs.get(id), help);
  }
  const read = (input) =>
    ({ checkbox: input.checked, number: input.valueAsNumber })[input.type] ?? input.value.trim();
  const values = () => Object.fromEntries([...inputs].map(([id, input]) => [id, read(input)]));
  const write = (input, value) => (input[input.type === "checkbox" ? "checked" : "value"] = value);
  const edits = () =>
    Object.fromEntries(Object.entries(values()).filter(([id, value]) => value !== saved[id]));
  let [saved, saving] = [null, false];

  function keepEdits() {
    const edited = Object.keys(edits()).length > 0;
    keepDraft(draft, edited && edits());
    fill(unsaved, edited && notice("warn", "These changes are not saved yet.", button("Discard", discard)));
  }

  function discard() {
    show(saved);
    keepEdits();
  }

  /** A field that was edited since `sent` was read is left as it is. */
  function show(project, sent = values()) {
    saved = project;
    for (const [id, input] of inputs) if (Object.is(read(input), sent[id])) write(input, project[id]);
  }

  // Only what was changed here is sent, so that someone else's change to another setting stands, and is shown.
  async function save() {
    const [sent, json] = [values(), edits()];
    saving = true;
    await changeSettings(api, json).finally(() => (saving = false));
    // By now another visit to this page may own the draft.
    if (JSON.stringify(draftOf(draft)) === JSON.stringify(json)) keepDraft(draft, null);
    const project = await api.getForWrite("");
    const theirs = Object.values(SECTIONS)
      .flat()
      .filter(([id]) => !(id in json) && project[id] !== saved[id]);
    show(project, sent);
    if (!signal.aborted) keepEdits();
    const others = theirs.length
      ? ` Someone else has changed: ${theirs.map(([, label]) => label).join("; ")}.`
      : "";
    toast(`The settings are saved.${others}`);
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
    keepDraft(draft, null);
    location.hash = "";
    if (me.project) signOut(`The project ${name} is deleted, and the key that you used with it.`, "good");
    else toast(`The project ${name} is ${name === "default" ? "emptied" : "deleted"}.`);
  }

  const sections = Object.entries(SECTIONS).map(([title, rows]) =>
    card(title, h("div.settings", rows.map(setting))),
  );
  show(context.project);
  for (const [id, value] of Object.entries(draftOf(draft) ?? {})) write(inputs.get(id), value);
  keepEdits();
  signal.addEventListener("abort", () => {
    const warning = `The settings of ${name} are not saved. Your edits wait on its Settings page.`;
    if (draftOf(draft) && !saving) passOn({ warnings: [warning] });
  });
  const editor = form(save, sections, unsaved, h("div.row", submit("Save the settings")));
  editor.addEventListener("input", keepEdits);
  const isAdmin = me.role === "admin";
  return [
    heading("Settings", `Of the project ${name}.`, exportButton(context)),
    editor,
    zones("zones"),
    isAdmin
      ? await keysCard(context, { everyRole: true })
      : h(
          "p.muted",
          h("a", { href: context.href("connect") }, "Connect"),
          " makes keys for your bot. Sign in with an admin key to make others, or to delete the project.",
        ),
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
  const [name, language] = [
    h("input", SLUG),
    h("input", { name: "language", placeholder: "en, or that of the first import" }),
  ];
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const timezone = h("input", { name: "timezone", value: timeZone, list: "new-zones" });
  const given = (input) => input.value.trim() || undefined;
  async function create() {
    const { projects } = await server.get("/projects");
    if (projects.includes(name.value)) throw new Error(`There is already a project named ${name.value}.`);
    await projectApi(name.value).put("", { json: { language: given(language), timezone: given(timezone) } });
  }
  const fields = [
    field("Name", name, "Letters, digits, _ . and -"),
    field("Language", language, LANGUAGE_HELP),
    field("Time zone", timezone, ZONE_HELP),
    zones("new-zones"),
  ];
  if (await ask("New project", fields, "Create", create)) go(name.value, "overview");
}
