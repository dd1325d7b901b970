import { fill, h, reveal } from "../core/dom.js";
import { count, lines } from "../core/format.js";
import { settled, staleGuard } from "../core/tasks.js";
import { acceptDrops, exportButton, importButton } from "../transfer/files.js";
import { importFile } from "../transfer/importing.js";
import {
  ENTRY_COLUMNS,
  LIST_NAME,
  confirmName,
  importList,
  isListFile,
  listPath,
  sayAdded,
} from "../transfer/wordlist.js";
import { ask, confirm, tell } from "../ui/dialog.js";
import { button, field, iconButton } from "../ui/forms.js";
import { pagedTable } from "../ui/table.js";
import { passOn, toast } from "../ui/toast.js";
import { empty, heading, said } from "../ui/widgets.js";

export async function lists(context) {
  const { api, params } = context;
  const place = h("div");
  const search = h("input", { type: "search", placeholder: "Search the entries", "aria-label": "Search" });
  const newest = staleGuard();
  const position = {};
  let chosen = params.list;

  async function create() {
    const [name, entries] = [h("input", LIST_NAME), entriesInput()];
    async function save() {
      const held = await api.getForWrite("/lists");
      if (held.lists.some((list) => list.name === name.value.normalize()))
        throw new Error(`There is already a list @${name.value}.`);
      await confirmName(name.value, held);
      const add = entries.read();
      const reply = await api.patch(listPath(name.value), { json: { add }, revision: held.revision });
      sayAdded(name.value, add.length, reply);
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
    const list = await api.get(listPath(chosen));
    if (overtaken()) return;
    context.remember({ list: chosen });
    const choose = async (name) => {
      [chosen, search.value, position.offset] = [name, "", 0];
      await draw();
      place.querySelector("[aria-current]")?.focus({ preventScroll: true });
      reveal(place.querySelector(".card") ?? place);
    };
    const item = ({ name, entries }) =>
      button(
        [h("strong", said(`@${name}`)), h("small.muted", count(entries, "entry", "entries"))],
        () => choose(name),
        { kind: "choice", "aria-current": name === chosen && "true" },
      );
    fill(
      place,
      h(
        "div.split",
        h("div.choices", known.map(item)),
        listCard(context, list, { search, position, changed }),
      ),
    );
  }

  async function take(file) {
    if (!isListFile(file)) return importFile(context, file, changed);
    const name = await importList(context, file);
    if (!name || context.signal.aborted) return;
    chosen = name;
    await changed();
  }

  const changed = () => Promise.all([context.refresh(), draw()]);
  const createButton = () => button("New list", create, { kind: "primary", symbol: "plus" });
  await draw();
  return [
    heading(
      "Word lists",
      "Values that rules match. Drop a text file or a table of entries here, or another tool's export.",
      importButton(take),
      exportButton(context),
      createButton(),
    ),
    place,
    acceptDrops(context, take),
  ];
}

function entriesInput() {
  const input = h("textarea", {
    name: "add",
    "data-items": "Entry",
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

function listCard({ api, href, signal }, { name, entries }, { search, position, changed }) {
  const path = listPath(name);
  const rows = h("div");
  // The server applies it to the list as it is now, so that it undoes nobody else's edit.
  const patch = (json) => api.patch(path, { json });

  async function add() {
    const input = entriesInput();
    const save = async () => sayAdded(name, input.read().length, await patch({ add: input.read() }));
    if (await ask(`Add to @${name}`, input.field, "Add", save)) await changed();
  }

  async function edit(entry) {
    const value = h("input", { name: "value", value: entry.value, required: true, dir: "auto" });
    const synonyms = h("textarea", {
      name: "synonyms",
      value: entry.synonyms.join("\n"),
      rows: 5,
      dir: "auto",
    });
    const edited = () => ({ value: value.value.trim(), synonyms: lines(synonyms.value) });
    const save = async () => passOn(await patch({ remove: [entry], add: [edited()] }));
    const fields = [field("Value", value), field("Synonyms, one a line", synonyms)];
    // Also if it failed: someone else may have changed the entry.
    if ((await ask("Edit the entry", fields, "Save", save)) !== undefined) await changed();
  }

  async function remove(entry) {
    await patch({ remove: [entry.value] });
    toast(["Deleted ", h("q", said(entry.value)), ` from @${name}.`], async () => {
      await patch({ add: [entry] });
      if (!signal.aborted) await changed();
    });
    await changed();
  }

  async function removeList() {
    let users = [];
    function refused(error) {
      if (!error.problem?.errors) throw error;
      users = error.problem.errors;
    }
    const action = () => api.delete(path).catch(refused);
    if (!(await confirm(`Delete @${name}?`, "History keeps it, so you can bring it back.", "Delete", action)))
      return;
    if (!users.length) return changed();
    const links = users.map(({ line }) => h("a", { href: href("rules", { line }) }, `line ${line}`));
    await tell(`@${name} is in use`, [
      h("p", "It was not deleted. Change these rules first:"),
      h("div.row", links),
    ]);
  }

  const actions = (entry) => [
    iconButton("edit", "Edit", () => edit(entry)),
    iconButton("trash", "Delete", () => remove(entry)),
  ];
  const columns = [...ENTRY_COLUMNS, ["Actions", actions, "actions"]];
  function show() {
    const wanted = search.value.trim().toLowerCase();
    const found = entries.filter(({ value, synonyms }) =>
      [value, ...synonyms].some((text) => text.toLowerCase().includes(wanted)),
    );
    fill(rows, found.length ? pagedTable(columns, found, 50, position) : h("p.muted", "No entry fits."));
  }
  search.oninput = settled(150, signal, () => {
    position.offset = 0;
    show();
  });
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
