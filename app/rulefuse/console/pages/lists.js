import { fill, h } from "../core/dom.js";
import { count, lines } from "../core/format.js";
import { settled, turns } from "../core/tasks.js";
import { ask, confirm } from "../ui/dialog.js";
import { button, field, iconButton } from "../ui/forms.js";
import { pagedTable } from "../ui/table.js";
import { empty, heading, said } from "../ui/widgets.js";
import { acceptDrops, exportButton, importButton, importFile } from "./transfer.js";

const NAME = {
  pattern: String.raw`[\p{L}\p{M}\p{N}_]+(-[\p{L}\p{M}\p{N}_]+)*`,
  title: "Letters, digits, _ and inner -",
  required: true,
};
const pathOf = (name) => `/lists/${encodeURIComponent(name)}`;

export async function lists(context) {
  const { api, params } = context;
  const place = h("div");
  const search = h("input", { type: "search", placeholder: "Search the entries", "aria-label": "Search" });
  const newest = turns();
  let chosen = params.list;

  async function create(givenName, givenEntries) {
    const [name, entries] = [h("input", { ...NAME, value: givenName }), entriesInput(givenEntries)];
    async function save() {
      const { lists: known, revision } = await api.getForWrite("/lists");
      if (known.some((list) => list.name === name.value.normalize()))
        throw new Error(`There is already a list @${name.value}.`);
      await api.put(pathOf(name.value), { json: { entries: entries.read() }, revision });
      chosen = name.value.normalize();
    }
    if (
      await ask(
        "New word list",
        [field("Name", name, "Rules call it as @name."), entries.field],
        "Create",
        save,
      )
    )
      await changed();
  }

  async function draw() {
    const overtaken = newest();
    const { lists: known } = await api.get("/lists");
    if (!known.length) {
      return fill(
        place,
        empty(
          "lists",
          "No word lists yet",
          "A list holds the cities, products or plans that a rule calls as @name, with their synonyms.",
          createButton(),
        ),
      );
    }
    if (!known.some((list) => list.name === chosen)) chosen = known[0].name;
    const list = await api.get(pathOf(chosen));
    if (overtaken()) return;
    context.remember({ list: chosen });
    const choose = async (name) => {
      [chosen, search.value] = [name, ""];
      await draw();
      place.querySelector("[aria-current]")?.focus();
    };
    const item = ({ name, entries }) =>
      button(
        [h("strong", said(`@${name}`)), h("small.muted", count(entries, "entry", "entries"))],
        () => choose(name),
        { kind: "choice", "aria-current": name === chosen && "true" },
      );
    fill(place, h("div.split", h("div.choices", known.map(item)), listCard(context, list, search, changed)));
  }

  // The import route would read a text file's lines as messages.
  async function take(file) {
    const [, stem] = /^(.*)\.txt$/i.exec(file.name) ?? [];
    await (stem ? create(stem, await file.text()) : importFile(context, file, changed));
  }

  const changed = () => Promise.all([context.refresh(), draw()]);
  const createButton = () => button("New list", create, { kind: "primary", symbol: "plus" });
  await draw();
  return [
    heading(
      "Word lists",
      "Values that rules match. Drop a .txt file of entries here, or another tool's export.",
      importButton(take),
      exportButton(context),
      createButton(),
    ),
    place,
    acceptDrops(context, take),
  ];
}

function entriesInput(value) {
  const input = h("textarea", {
    value,
    rows: 8,
    required: true,
    placeholder: "Boston\nNew York | nyc | big apple",
    dir: "auto",
  });
  const entry = (line) => {
    const [value, ...synonyms] = lines(line.replace(/[|\t]/g, "\n"));
    return value ? [{ value, synonyms }] : [];
  };
  return {
    field: field(
      "Entries, one a line",
      input,
      "Synonyms follow the value, after | or a tab. Cells pasted from a spreadsheet work.",
    ),
    read: () => lines(input.value).flatMap(entry),
  };
}

function listCard({ api, signal }, { name, entries }, search, changed) {
  const path = pathOf(name);
  const rows = h("div");

  // The edit is applied to the list as it is now, so that it undoes nobody else's.
  async function rewrite(edit) {
    const { entries: current, revision } = await api.getForWrite(path);
    await api.put(path, { json: { entries: edit(current) }, revision });
  }

  async function add() {
    const input = entriesInput();
    if (
      await ask(`Add to @${name}`, input.field, "Add", () =>
        rewrite((current) => united([...current, ...input.read()])),
      )
    )
      await changed();
  }

  async function edit(entry) {
    const value = h("input", { value: entry.value, required: true, dir: "auto" });
    const synonyms = h("textarea", { value: entry.synonyms.join("\n"), rows: 5, dir: "auto" });
    function swap(current) {
      const edited = { value: value.value, synonyms: lines(synonyms.value) };
      // Someone else may have deleted the entry meanwhile.
      const at = current.findIndex((old) => old.value === entry.value);
      return united(at < 0 ? [...current, edited] : current.with(at, edited));
    }
    const fields = [field("Value", value), field("Synonyms, one a line", synonyms)];
    if (await ask("Edit the entry", fields, "Save", () => rewrite(swap))) await changed();
  }

  async function remove(entry) {
    await rewrite((current) => current.filter((old) => old.value !== entry.value));
    await changed();
  }

  async function removeList() {
    if (
      await confirm(`Delete @${name}?`, "History keeps it, so you can bring it back.", "Delete", () =>
        api.delete(path),
      )
    )
      await changed();
  }

  const columns = [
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
    [
      "Actions",
      (entry) => [
        iconButton("edit", "Edit", () => edit(entry)),
        iconButton("trash", "Delete", () => remove(entry)),
      ],
      "actions",
    ],
  ];
  function show() {
    const wanted = search.value.trim().toLowerCase();
    const found = entries.filter(({ value, synonyms }) =>
      [value, ...synonyms].some((text) => text.toLowerCase().includes(wanted)),
    );
    fill(rows, found.length ? pagedTable(columns, found, 50) : h("p.muted", "No entry fits."));
  }
  search.oninput = settled(150, signal, show);
  show();
  const tools = h(
    "div.row",
    search,
    button("Add entries", add, { symbol: "plus" }),
    button("Delete list…", removeList),
  );
  return h(
    "section.card",
    { "aria-label": "Entries" },
    h("div.row.spread", h("h2", said(`@${name}`)), tools),
    rows,
  );
}

/** One entry for each value, with all of its synonyms. */
const united = (entries) =>
  [...Map.groupBy(entries, (entry) => entry.value)].map(([value, same]) => ({
    value,
    synonyms: [...new Set(same.flatMap((entry) => entry.synonyms))],
  }));
