// A word list from a text file or a table. The server reads it, and nothing is stored until that is accepted.

import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { ask, confirm } from "../ui/dialog.js";
import { checkbox, field, nameInput } from "../ui/forms.js";
import { pagedTable } from "../ui/table.js";
import { passOn, toast } from "../ui/toast.js";
import { said } from "../ui/widgets.js";
import { createPreview, skippedTable } from "./preview.js";

export const LIST_NAME = {
  pattern: String.raw`[\p{L}\p{M}\p{N}_]+(-[\p{L}\p{M}\p{N}_]+)*`,
  title: "Letters, digits, _ and inner -",
  required: true,
};
export const ENTRY_COLUMNS = [
  ["Value", (entry) => said(entry.value)],
  [
    "Synonyms",
    (entry) =>
      h(
        "div.row",
        entry.synonyms.map((synonym) => h("span.badge.plain", said(synonym))),
      ),
    "grow",
  ],
];
export const listPath = (name) => `/lists/${encodeURIComponent(name)}`;
export const isListFile = (file) => /\.(txt|csv|tsv|xlsx)$/i.test(file.name);

/** Throws unless the author agrees, where a new list would take a built-in value's place in the rules. */
export async function confirmName(name, { lists, built_in: builtIn }) {
  if (!builtIn.includes(name) || lists.some((list) => list.name === name)) return;
  const warning = `@${name} is a built-in value. With this list, every rule that uses @${name} matches only the list's entries.`;
  if (!(await confirm(`Replace the built-in @${name}?`, warning, "Replace it")))
    throw new Error(`Choose another name, such as ${name}_list.`);
}

export function sayAdded(name, sent, reply) {
  const joined =
    sent > reply.added ? ` ${number(sent - reply.added)} joined an entry with the same words.` : "";
  toast(`Added ${count(reply.added, "entry", "entries")} to @${name}.${joined}`);
  passOn(reply);
}

/** Resolves with the list's name if it saved. */
export async function importList({ api, signal }, file) {
  const held = await api.get("/lists");
  const known = held.lists.map((list) => list.name);
  const stem = file.name.replace(/\.\w+$/, "").replace(/[^\p{L}\p{M}\p{N}_]+/gu, "_");
  const advice = h("span");
  const advise = () =>
    fill(
      advice,
      known.includes(name.value) ? "The entries join this list." : "A new list, which rules call as @name.",
    );
  const [name, names] = nameInput(known, { ...LIST_NAME, value: stem, oninput: advise });
  const header = checkbox(false, { onchange: () => preview.refresh({ header: header.checked }) });
  const preview = createPreview({
    read: (options) =>
      api.post("/lists/parse", { body: file, query: { filename: file.name, ...options }, signal }),
    show({ entries, header: names, skipped }) {
      header.checked = Boolean(names);
      return [
        h("p", `${count(entries.length, "entry", "entries")}. Nothing is stored yet.`),
        pagedTable(ENTRY_COLUMNS, entries, 6),
        skippedTable(skipped),
      ];
    },
  });
  async function save() {
    const { entries } = await preview.ready();
    await confirmName(name.value, held);
    sayAdded(name.value, entries.length, await api.patch(listPath(name.value), { json: { add: entries } }));
  }
  advise();
  const fields = [
    field("Name", name, advice),
    names,
    field("The first row is a header", header),
    preview.element,
  ];
  return (
    (await ask(`Import ${file.name} as a word list`, fields, "Import", save, { wide: true })) &&
    name.value.normalize()
  );
}
