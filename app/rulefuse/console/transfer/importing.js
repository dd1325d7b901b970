// An import: what it would do is shown first, and nothing is stored until that is accepted.

import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { conflictTable } from "../examples/editing.js";
import { ask } from "../ui/dialog.js";
import { checkbox, field, select } from "../ui/forms.js";
import { paged, pagedTable, table } from "../ui/table.js";
import { toast } from "../ui/toast.js";
import { badge, intentName, notice, said, stats } from "../ui/widgets.js";
import { createPreview, skippedTable } from "./preview.js";

const MODES = [
  ["add", "Add what is new, and keep everything else"],
  ["replace", "Make the project equal to the file"],
];
const spaced = (kind) => kind.replaceAll("_", " ");
const counted = (counts = {}) => Object.entries(counts).filter(([, n]) => n);

export async function importFile({ api, name, signal }, file, changed) {
  const send = (query, more) =>
    api.post("/import", { body: file, query: { filename: file.name, ...query }, ...more });
  const [modePlace, columnPlace] = [h("div.stack"), h("div.stack")];
  const mode = select(MODES, "add", { onchange: () => preview.refresh({ mode: mode.value }) });

  const preview = createPreview({
    async read(options) {
      // A replacement may delete only what its preview showed.
      const { state } =
        options.mode === "replace" ? await api.get("/revisions", { query: { limit: 1 } }) : {};
      return { ...(await send({ ...options, dry_run: true }, { signal })), state };
    },
    show(report) {
      if (report.format === "rulefuse" && /\.zip$/i.test(file.name) && !mode.isConnected)
        fill(modePlace, field("How to import", mode));
      return describe(report);
    },
    refused({ problem }) {
      if (!problem?.columns || columnPlace.children.length) return null;
      fill(columnPlace, columnChoice(problem, preview.refresh));
      return [];
    },
  });

  let report;
  async function store() {
    const { state } = await preview.ready();
    report = await send({ ...preview.options, if_state: state }).catch((error) => {
      if (error.status !== 412) throw error;
      preview.refresh();
      throw new Error(
        "The project has changed since the preview, so nothing was imported. Look it over again.",
      );
    });
  }
  const fields = [modePlace, columnPlace, preview.element];
  if (!(await ask(`Import ${file.name}`, fields, `Import into ${name}`, store, { wide: true }))) return;
  const added = counted(report.added).map(([kind, n]) => `${number(n)} ${spaced(kind)}`);
  // The reply may come when another project is open.
  toast(
    `Imported ${file.name} into ${name}. ${added.length ? `New: ${added.join(", ")}.` : "Nothing was new."}`,
  );
  if (!signal.aborted) await changed();
}

function columnChoice({ columns, rows = [], suggestion }, chosen) {
  const first = suggestion ?? {
    text_column: "1",
    intent_column: columns.length > 1 ? "2" : "-",
    header: false,
  };
  const options = columns.map((name, index) => [index + 1, `${index + 1}: ${name}`]);
  const others = [
    ["*", "Every column is an intent, named by its header"],
    ["-", "None: the texts are unlabelled messages"],
  ];
  const text = select(options, first.text_column ?? 1, { onchange });
  const intent = select([...options, ...others], first.intent_column ?? "-", { onchange });
  const header = checkbox(first.header, { onchange });
  function onchange() {
    text.disabled = intent.value === "*";
    chosen({
      text_column: text.disabled ? null : text.value,
      intent_column: intent.value,
      header: header.checked,
    });
  }
  queueMicrotask(onchange);
  const cells = columns.map((_, index) => [`${index + 1}`, (row) => said(row[index] ?? "")]);
  return [
    notice(
      "warn",
      "It is not clear which columns to read. Check this choice against the file's first rows. If they are values and their synonyms, import the file on Word lists instead.",
    ),
    h("div.raw", table(cells, [columns, ...rows.slice(0, 3)])),
    h("div.fields", field("Column of texts", text), field("Column of intents", intent)),
    field("The first row is a header", header),
  ];
}

function describe(report) {
  const {
    format,
    examples,
    intents,
    lists,
    messages,
    conversations,
    duplicates,
    entities,
    samples = [],
    conflicts = [],
  } = report;
  const read = [
    examples && `${count(examples, "example")} of ${count(intents, "intent")}`,
    messages && count(messages, "unlabelled message"),
    report.responses && count(report.responses, "response"),
    conversations && count(conversations, "conversation"),
    lists && count(lists, "word list"),
    duplicates && count(duplicates, "repeated row"),
  ].filter(Boolean);
  const figures = [
    ...counted(report.added).map(([kind, n]) => [`New ${spaced(kind)}`, number(n)]),
    ...counted(report.removed).map(([kind, n]) => [`Deleted ${spaced(kind)}`, number(n)]),
    ...counted({ "Changed examples": report.changed_examples }).map(([label, n]) => [label, number(n)]),
  ];
  const rows = examples ? samples : report.message_samples.map((text) => ({ text }));
  const renamed = Object.entries(report.renamed).map(([from, to]) => `${from} becomes ${to}`);
  const remarks = [
    ...report.warnings,
    renamed.length > 0 && `The file renames intents: ${renamed.join(", ")}.`,
    report.unfilled_entities.length > 0 &&
      `The file names entities that nothing in it finds: ${report.unfilled_entities.join(", ")}.`,
  ].filter(Boolean);
  const replacing = report.mode === "replace";
  const sampleColumns = [
    ["Text", (row) => said(row.text), "grow"],
    examples > 0 && ["Intent", (row) => intentName(row.intent)],
  ].filter(Boolean);
  return [
    h("p", `Read as ${format}${read.length ? `: ${read.join(", ")}` : ""}. Nothing is stored yet.`),
    figures.length ? stats(...figures) : notice("plain", "The project already has all of this file's data."),
    remarks.map((warning) => notice("warn", warning)),
    rows.length > 0 && pagedTable(sampleColumns, rows, 5),
    entities.annotated > 0 &&
      h("p", `The file annotates ${count(entities.annotated, "entity", "entities")}.`),
    report.settings.length > 0 && [h("h3", "Settings that differ"), table(SETTING_COLUMNS, report.settings)],
    report.models.map(({ kind, name, live }) =>
      h(
        "p",
        `The file's ${kind} model${name ? ` ${name}` : ""} ${live ? "goes live" : "is stored, and does not go live"}.`,
      ),
    ),
    lineLists("New", report.new, ["examples", "messages"]),
    format === "rulefuse" &&
      lineLists(
        replacing ? "To be deleted" : "Only in the project, and kept",
        report.only_in_project,
        [],
        replacing,
      ),
    conflicts.length > 0 && [
      h("h3", `${count(conflicts.length, "text")} under several intents (all kept)`),
      conflictTable(conflicts),
    ],
    skippedTable(report.skipped),
  ];
}

const SETTING_COLUMNS = [
  ["Setting", (row) => spaced(row.name), "grow"],
  ["Project", (row) => said(String(row.project)), "figure"],
  ["File", (row) => said(String(row.file)), "figure"],
  ["Outcome", (row) => (row.applied ? badge("warn", "changed") : badge("plain", "left"))],
];

const lineLists = (title, byKind = {}, except, open) =>
  Object.entries(byKind)
    .filter(([kind, lines]) => lines.length && !except.includes(kind))
    .map(([kind, lines]) =>
      h(
        "details",
        { open },
        h("summary", `${title}: ${spaced(kind)}`),
        paged(lines, 10, (page) =>
          h(
            "ul.samples",
            page.map((line) => h("li", said(line))),
          ),
        ),
      ),
    );
