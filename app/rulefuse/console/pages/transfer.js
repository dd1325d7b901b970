// Import, by a button or by dropping files on the page, and export.

import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { ask, dialog } from "../ui/dialog.js";
import { button, checkbox, field, select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { pagedTable } from "../ui/table.js";
import { complain } from "../ui/toast.js";
import { intentName, loading, notice, said, stats } from "../ui/widgets.js";

const EXPORTS = {
  csv: ["csv", "Examples as CSV"],
  jsonl: ["jsonl", "Examples as JSON lines"],
  rasa: ["yml", "Examples and lists as Rasa YAML"],
  zip: ["zip", "The whole project as a zip"],
};

// `take(file)` deals with one file. They are taken in turn, since each may open dialogs.
async function takeAll(files, take) {
  for (const file of files) await take(file).catch(complain);
}

export function importButton(take) {
  const onchange = () => {
    takeAll([...picker.files], take);
    picker.value = "";
  };
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange });
  return [button("Import…", () => picker.click(), { symbol: "upload" }), picker];
}

/** Returns the veil that covers the page while files are dragged over it. */
export function acceptDrops(context, take) {
  const veil = h(
    "div.veil",
    { hidden: true, ondragleave: () => (veil.hidden = true) },
    h("p", icon("upload"), `Drop to import into ${context.name}`),
  );
  const onFiles = (type, handle) =>
    addEventListener(
      type,
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        veil.hidden = type === "drop";
        handle?.([...event.dataTransfer.files]);
      },
      { signal: context.signal },
    );
  onFiles("dragover");
  onFiles("drop", (files) => takeAll(files, take));
  return veil;
}

export async function importFile(context, file, changed) {
  const report = await upload(context, file);
  // The reply may come when another project is open.
  const title = `Imported ${file.name} into ${context.name}`;
  if (report) await Promise.all([changed(), tell(title, describe(report))]);
}

const tell = (title, content) =>
  dialog(
    title,
    (close) => [
      h("div.body", content),
      h("footer", button("Done", close, { kind: "primary", "data-focus": true })),
    ],
    { wide: true },
  ).closed;

async function upload({ api, name }, file) {
  const send = (columns) => api.post("/import", { body: file, query: { filename: file.name, ...columns } });
  const waiting = dialog(`Importing ${file.name}`, () =>
    h("div.body", loading("Reading the file and compiling its rules…")),
  );
  try {
    return await send().finally(waiting.close);
  } catch (error) {
    if (error.problem?.columns) return nameColumns(name, file, error.problem.columns, send);
    await tell(`Could not import ${file.name}`, notice("bad", error.message));
    return null;
  }
}

async function nameColumns(project, file, columns, send) {
  const options = columns.map((name, index) => [index + 1, `${index + 1}: ${name}`]);
  const text = select(options, 1);
  const intent = select(
    [...options, ["*", "Every column is an intent, named by its header"]],
    Math.min(2, columns.length),
  );
  intent.addEventListener("change", () => (text.disabled = intent.value === "*"));
  const headed = checkbox(columns.every((name) => name.split(" ").length <= 2));
  // Only a column given by name tells the server that the first row is no example.
  function named({ value }) {
    const name = columns[value - 1] ?? "";
    const usable =
      /\p{L}/u.test(name) && !name.endsWith("…") && columns.indexOf(name) === columns.lastIndexOf(name);
    return headed.checked && usable ? name : value;
  }
  let report;
  const fields = [
    h("p", "It is not clear which columns of ", said(file.name), " to read. Nothing has been imported yet."),
    field("Column of texts", text),
    field("Column of intents", intent),
    field("The first row is a header", headed),
  ];
  await ask("Name the columns", fields, `Import into ${project}`, async () => {
    report = await send({ text_column: text.disabled ? null : named(text), intent_column: named(intent) });
  });
  return report;
}

// An import that outlasts its request ends as a job, whose result has only `added`.
function describe({
  format,
  examples,
  intents,
  lists,
  duplicates,
  added,
  entities,
  conflicts = [],
  skipped = [],
}) {
  const conflictColumns = [
    ["Text", (row) => said(row.text), "grow"],
    [
      "Intents",
      (row) =>
        h(
          "div.row",
          row.intents.map((name) => intentName(name)),
        ),
    ],
  ];
  const skippedColumns = [
    ["Where", (row) => said(row.place)],
    ["Why", (row) => said(row.reason), "grow"],
  ];
  return [
    format &&
      h(
        "p",
        `Read as ${format}: ${count(examples, "example")} of ${count(intents, "intent")}, ${count(lists, "word list")}, and ${count(duplicates, "repeated row")}.`,
      ),
    stats(
      ...Object.entries(added)
        .filter(([kind, n]) => n || kind === "examples")
        .map(([kind, n]) => [`New ${kind}`, number(n)]),
    ),
    entities?.annotated > 0 &&
      h(
        "p",
        `The rules find ${number(entities.found)} of the ${count(entities.annotated, "entity", "entities")} marked in the file.`,
      ),
    conflicts.length > 0 && [
      h("h3", `${count(conflicts.length, "text")} under several intents (all kept)`),
      pagedTable(conflictColumns, conflicts, 8),
    ],
    skipped.length > 0 && [
      h("h3", `Skipped: ${number(skipped.length)}`),
      pagedTable(skippedColumns, skipped, 8),
    ],
  ];
}

export function exportButton({ api, name }) {
  const format = select(Object.entries(EXPORTS).map(([id, [, label]]) => [id, label]));
  async function download() {
    const href = URL.createObjectURL(
      await api.get("/export", { query: { format: format.value }, blob: true }),
    );
    h("a", { href, download: `${name}.${EXPORTS[format.value][0]}` }).click();
    URL.revokeObjectURL(href);
  }
  return button("Export…", () => ask("Export", field("Format", format), "Download", download), {
    symbol: "download",
  });
}
