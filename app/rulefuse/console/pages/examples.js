import { fill, h } from "../core/dom.js";
import { count, lines, number } from "../core/format.js";
import { settled, turns } from "../core/tasks.js";
import { ask, confirm } from "../ui/dialog.js";
import { button, checkbox, field, iconButton, intentInput, select } from "../ui/forms.js";
import { lastPage, pager, table } from "../ui/table.js";
import { complain, toast } from "../ui/toast.js";
import { badge, empty, heading, intentName, said } from "../ui/widgets.js";
import { acceptDrops, exportButton, importButton, importFile } from "./transfer.js";

const PAGE = 50;
const KINDS = [
  ["", "Training and test"],
  ["false", "Training only"],
  ["true", "Test only"],
];
// An intent's name never starts with a space.
const OUT_OF_SCOPE = " none";

export async function examples(context) {
  const { api, params, signal } = context;
  const add = () =>
    editExample(context, { text: "", intent: filter().intent ?? "" }).then((saved) => saved && changed());
  const addButton = () => button("Add examples", add, { kind: "primary", symbol: "plus" });
  const [place, total] = [
    h("section.card", { "aria-label": "Examples" }),
    h("span.muted", { role: "status" }),
  ];
  const refilter = settled(200, signal, () => turn(0).catch(complain));
  const search = h("input", {
    type: "search",
    value: params.search,
    placeholder: "Search the texts",
    "aria-label": "Search",
    oninput: refilter,
  });
  const kind = select(KINDS, params.test ?? "", { "aria-label": "Kind", onchange: refilter });
  const intent = h("select", { "aria-label": "Filter by intent", onchange: refilter });
  const removeAll = button("Delete this intent's examples…", removeIntent, { kind: "small" });
  const newest = turns();
  let offset = 0;

  function filter() {
    const scope = intent.value === OUT_OF_SCOPE ? { out_of_scope: true } : { intent: intent.value || null };
    return { ...scope, test: kind.value, search: search.value.trim() };
  }

  async function listIntents(chosen) {
    const { intents } = await api.get("/intents");
    const options = [
      ["", "All intents"],
      [OUT_OF_SCOPE, "Out of scope"],
      ...intents.map((row) => [row.name, `${row.name} (${number(row.examples)})`]),
    ];
    fill(intent, [...select(options).options]).value = options.some(([value]) => value === chosen)
      ? chosen
      : "";
  }

  async function turn(to) {
    const [query, overtaken] = [filter(), newest()];
    const page = await api.get("/examples", { query: { ...query, limit: PAGE, offset: to } });
    if (overtaken()) return;
    if (to > 0 && to >= page.total) return turn(lastPage(page.total, PAGE));
    offset = to;
    context.remember({ search: query.search, test: query.test, intent: intent.value });
    removeAll.hidden = !query.intent;
    fill(total, count(page.total, "example"));
    fill(
      place,
      page.total ? [table(columns, page.examples), pager(offset, PAGE, page.total, turn)] : nothing(),
    );
  }

  const nothing = () =>
    context.project.examples
      ? empty("examples", "No example fits", "Try other words, or another filter.")
      : empty(
          "upload",
          "Drop a file here, or add examples",
          "CSV, Excel and JSON lines are read, as are exports of Rasa, Dialogflow, LUIS, CLU, Watson and Snips.",
          importButton(take),
          addButton(),
        );

  async function changed() {
    await Promise.all([context.refresh(), listIntents(intent.value)]);
    await turn(offset);
  }

  async function remove({ id, text }) {
    if (await confirm("Delete this example?", said(text), "Delete", () => api.delete(`/examples/${id}`)))
      await changed();
  }

  async function removeIntent() {
    const query = { intent: intent.value };
    const warning = [
      "Every example of ",
      intentName(query.intent),
      " is deleted for good, whatever the other filters say. Its rules stay.",
    ];
    if (
      await confirm("Delete the intent's examples?", warning, "Delete", () =>
        api.delete("/examples", { query }),
      )
    )
      await changed();
  }

  const take = (file) => importFile(context, file, changed);
  const edit = (row) => editExample(context, row).then((saved) => saved && changed());
  const columns = [
    [
      "Text",
      (row) => [
        h(
          "a.quiet",
          { href: context.href("playground", { text: row.text }), title: "Try it in the playground" },
          said(row.text),
        ),
        row.test && badge("accent", "test"),
      ],
      "grow",
    ],
    ["Intent", (row) => intentName(row.intent)],
    [
      "Actions",
      (row) => [
        iconButton("edit", "Edit", () => edit(row)),
        iconButton("trash", "Delete", () => remove(row)),
      ],
      "actions",
    ],
  ];

  await listIntents(params.intent);
  await turn(0);
  return [
    heading(
      "Examples",
      "Labelled messages that the model learns from. Drop a file on this page to import it.",
      importButton(take),
      exportButton(context),
      addButton(),
    ),
    h("div.row.filters", search, intent, kind, total, removeAll),
    place,
    acceptDrops(context, take),
  ];
}

/** Changes the example if it has an id, and else adds one for each line. Resolves with true if it saved. */
export async function editExample(context, example) {
  const { api } = context;
  const { id } = example;
  const text = h("textarea", { value: example.text, rows: id ? 2 : 5, required: true, dir: "auto" });
  const [intent, choices] = intentInput((await api.get("/intents")).intents, {
    value: example.intent,
    disabled: example.intent === null,
  });
  const outside = checkbox(example.intent === null, { onchange: () => (intent.disabled = outside.checked) });
  const test = checkbox(example.test);
  async function save() {
    const label = { intent: outside.checked ? null : intent.value, test: test.checked };
    if (id) return api.patch(`/examples/${id}`, { json: { text: text.value, ...label } });
    const { added, duplicates } = await api.post("/examples", {
      json: { examples: lines(text.value).map((line) => ({ text: line, ...label })) },
    });
    toast(
      `Added ${count(added, "example")}${duplicates ? `; the project already had ${number(duplicates)}` : ""}.`,
    );
    context.refresh().catch(complain);
  }
  const fields = [
    field(id ? "Text" : "Texts, one a line", text),
    field("Intent", intent, "Choose one, or type a new name."),
    choices,
    field("Out of scope", outside, "The right answer is a fallback."),
    field("Keep as a test", test, "Never trained on. New models are judged by it."),
  ];
  return ask(id ? "Edit the example" : "Add examples", fields, "Save", save);
}
