import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { settled, staleGuard } from "../core/tasks.js";
import { createSelection, setTestsAside } from "../examples/bulk.js";
import {
  addExamples,
  changeExample,
  editExample,
  guessEntities,
  knownEntities,
} from "../examples/editing.js";
import { acceptDrops, exportButton, importButton } from "../transfer/files.js";
import { importFile } from "../transfer/importing.js";
import { confirm } from "../ui/dialog.js";
import { button, iconButton, select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { createAnnotator } from "../ui/annotator.js";
import { lastPage, pager, table } from "../ui/table.js";
import { complain } from "../ui/toast.js";
import { badge, empty, heading, intentName, said } from "../ui/widgets.js";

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
  const after = (saved) => saved && changed();
  const add = () => addExamples(context, filter().out_of_scope ? null : filter().intent).then(after);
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
  const selection = createSelection(context, changed);
  const [newest, annotators] = [staleGuard(), new Map()];
  let [offset, known] = [0, []];

  function filter() {
    const scope =
      intent.value === OUT_OF_SCOPE ? { out_of_scope: true } : { intent: intent.value || undefined };
    return { ...scope, test: kind.value || undefined, search: search.value.trim() || undefined };
  }

  async function listNames(chosen) {
    const [{ intents }, entities] = await Promise.all([api.get("/intents"), knownEntities(api)]);
    const options = [
      ["", "All intents"],
      [OUT_OF_SCOPE, "Out of scope"],
      ...intents.map((row) => [row.name, `${row.name} (${number(row.examples)})`]),
    ];
    known = entities;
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
    context.remember({ search: query.search, test: query.test, intent: intent.value, offset });
    selection.show(page.examples, page.total, query);
    annotators.clear();
    fill(total, count(page.total, "example"));
    fill(
      place,
      page.total ? [table(columns, page.examples), pager(offset, PAGE, page.total, turn)] : nothing(),
    );
    if (known.length) offerGuesses(page.examples, overtaken).catch(complain);
  }

  async function offerGuesses(rows, overtaken) {
    const guesses = await guessEntities(context, rows);
    const annotated = (guess) => known.some(({ name }) => name === guess.name);
    if (!overtaken())
      rows.forEach((row, index) => annotators.get(row.id).guess(guesses[index].filter(annotated)));
  }

  const nothing = () =>
    context.project.examples
      ? empty("examples", "No example fits", "Try other words, or another filter.")
      : empty(
          "upload",
          "Drop a file here, or add examples",
          "CSV, Excel and JSON lines are read, as are exports of Rasa, Dialogflow, LUIS, CLU, Watson, Alexa and others.",
          importButton(take),
          addButton(),
        );

  async function changed() {
    await Promise.all([context.refresh(), listNames(intent.value)]);
    await turn(offset);
  }

  async function remove(row) {
    const action = () => api.delete(`/examples/${row.id}`);
    if (!(await confirm("Delete this example?", said(row.text), "Delete", action))) return;
    selection.forget(row);
    await changed();
  }

  function sentence(row) {
    async function save(entities) {
      row.entities = (await changeExample(api, row, { entities })).entities;
      context.refresh().catch(complain);
    }
    annotators.set(row.id, createAnnotator(row.text, row.entities, { known, save, compact: true }));
    return annotators.get(row.id).element;
  }

  const take = (file) => importFile(context, file, changed);
  const tryLink = ({ text }) => {
    const label = "Try it in the playground";
    const attributes = { href: context.href("playground", { text }), title: label, "aria-label": label };
    return h("a.button.square", attributes, icon("playground"));
  };
  const columns = [
    selection.column,
    ["Text", sentence, "grow"],
    [
      "Intent",
      (row) => [
        intentName(row.intent),
        row.test && badge("accent", "test"),
        row.held_out && badge("warn", "not learnt: a test has the same words"),
      ],
      "labels",
    ],
    [
      "Actions",
      (row) => [
        tryLink(row),
        iconButton("edit", "Edit", () => editExample(context, row).then(after)),
        iconButton("trash", "Delete", () => remove(row)),
      ],
      "actions",
    ],
  ];

  await listNames(params.intent);
  await turn(Math.max(0, Number.parseInt(params.offset) || 0));
  return [
    heading(
      "Examples",
      "Labelled messages that the model learns from. Select words to annotate an entity.",
      importButton(take),
      exportButton(context),
      button("Set tests aside…", () => setTestsAside(context).then(after)),
      addButton(),
    ),
    h("div.row.filters", search, intent, kind, total),
    place,
    selection.element,
    acceptDrops(context, take),
  ];
}
