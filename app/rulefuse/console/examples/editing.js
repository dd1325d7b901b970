// The dialogs that add an example, edit one, and correct an answer.

import { fill, h } from "../core/dom.js";
import { count, lines, number } from "../core/format.js";
import { settled } from "../core/tasks.js";
import { ask } from "../ui/dialog.js";
import { checkbox, field } from "../ui/forms.js";
import { intentNamesOf, intentPicker } from "../ui/intent.js";
import { createAnnotator, firstAnnotations, moved } from "../ui/annotator.js";
import { pagedTable } from "../ui/table.js";
import { complain, toast } from "../ui/toast.js";
import { intentNames, notice, said } from "../ui/widgets.js";

export const knownEntities = async (api) => (await api.get("/entities")).entities;

/** For each example, the entities that the live rules and model find. */
export async function guessEntities({ api, signal }, examples) {
  const json = { examples: examples.map(({ text, intent }) => ({ text, intent: intent || null })) };
  return (await api.post("/entities/guess", { json, signal })).entities;
}

// Proxies refuse an address of more than about 8,000 bytes, and a character may take nine.
export const LONGEST_SOUGHT = 800;

/** The examples with this text, in any case. */
export const examplesOf = async (api, text) =>
  text.trim() && text.length <= LONGEST_SOUGHT
    ? (await api.get("/examples", { query: { text: text.trim() } })).examples
    : [];

/** Saves nothing if someone else has changed the example since `old` was read. */
export const changeExample = (api, old, changes) => {
  const was = Object.fromEntries(["text", ...Object.keys(changes)].map((name) => [name, old[name]]));
  return api.patch(`/examples/${old.id}`, { json: { ...changes, was } }).catch((error) => {
    if (error.status === 412) error.message = "Someone else has just changed this example. Open it again.";
    throw error;
  });
};

export const savedWords = ({ model, instant_learning: instant }) =>
  model && instant ? "Saved. The model has learnt it." : "Saved. The model learns it at the next training.";

const testField = (test) => field("Keep as a test", test, "Never trained on. New models are judged by it.");
const annotatorField = (annotator) =>
  h(
    "div.field",
    h("span.label", "Entities"),
    annotator.element,
    h("small", "Select words to annotate them."),
  );

/** One example for each line. Resolves with true if it saved. */
export async function addExamples(context, intent) {
  const { api, signal } = context;
  const [names, known] = await Promise.all([intentNamesOf(api), knownEntities(api)]);
  const [picker, test] = [intentPicker(names, { value: intent }), checkbox(false)];
  const annotator = createAnnotator("", [], { known });
  const annotating = annotatorField(annotator);
  const only = () => (lines(texts.value).length === 1 ? texts.value.trim() : "");
  const guess = settled(300, signal, async (overtaken) => {
    const [found] = await guessEntities(context, [{ text: only(), intent: picker.read() }]).catch(() => [[]]);
    if (!overtaken()) annotator.guess(found);
  });
  function typed() {
    annotator.retext(only());
    annotating.hidden = !only();
    if (only()) guess();
  }
  const attributes = { name: "examples", "data-items": "Text", rows: 5, required: true, dir: "auto" };
  const texts = h("textarea", { ...attributes, oninput: typed });
  let [examples, reply] = [];
  async function save() {
    const label = { intent: picker.read(), test: test.checked, entities: annotator.annotations() };
    examples = lines(texts.value).map((text) => ({ text, ...label }));
    reply = await api.post("/examples", { json: { examples } });
  }
  typed();
  const fields = [field("Texts, one a line", texts), annotating, picker.fields, testField(test)];
  if (!(await ask("Add examples", fields, "Save", save))) return false;
  const repeats = reply.duplicates ? `; the project already had ${number(reply.duplicates)}` : "";
  toast(`Added ${count(reply.added, "example")}${repeats}.`);
  await settleConflicts(api, reply, picker.read());
  return true;
}

/** Offers to leave the texts under `intent` alone, where a write's reply says that they now have several. */
export async function settleConflicts(api, { conflicts = [] }, intent) {
  if (!conflicts.length) return;
  const content = [
    h("p", "A model cannot learn two answers to one text. Keep only ", intentNames([intent]), "?"),
    conflictTable(conflicts),
  ];
  const json = { examples: conflicts.map(({ text }) => ({ text, intent })), relabel: true };
  const title = `${count(conflicts.length, "text")} under several intents`;
  await ask(title, content, "Keep only this intent", () => api.post("/examples", { json }), {
    refusal: "Keep all",
  });
}

export const conflictTable = (conflicts) =>
  pagedTable(
    [
      ["Text", (row) => said(row.text), "grow"],
      ["Intents", (row) => intentNames(row.intents)],
    ],
    conflicts,
    8,
  );

/** Resolves with true if it saved. */
export async function editExample(context, row) {
  const { api } = context;
  const [names, known] = await Promise.all([intentNamesOf(api), knownEntities(api)]);
  // A save that is still on its way may change the row, and the dialog must not undo it unseen.
  const example = { ...row };
  const annotator = createAnnotator(example.text, example.entities, { known });
  const oninput = () => annotator.retext(edited());
  const text = h("textarea", {
    name: "text",
    value: example.text,
    rows: 2,
    required: true,
    dir: "auto",
    oninput,
  });
  const [picker, test] = [intentPicker(names, { value: example.intent }), checkbox(example.test)];
  const shown = text.value;
  // A textarea changes line ends, which must not count as an edit.
  const edited = () => (text.value === shown ? example.text : text.value);
  guessEntities(context, [example]).then(
    ([found]) => annotator.guess(moved(found, example.text, edited())),
    complain,
  );
  let reply;
  async function save() {
    const changes = { text: edited(), entities: annotator.annotations() };
    reply = await changeExample(api, example, { ...changes, intent: picker.read(), test: test.checked });
  }
  const fields = [field("Text", text), annotatorField(annotator), picker.fields, testField(test)];
  if (!(await ask("Edit the example", fields, "Save", save))) return false;
  await settleConflicts(api, reply, picker.read());
  return true;
}

/**
 * Gives a text its right intent, which takes the place of any that it has. The answer that it got may be
 * wrong, so it is only offered, among the `likely`. `entities` are that answer's, and annotating starts on the
 * `selection`, which is what `onSelect` reported. Resolves with `{intent}` if it saved.
 */
export async function correct(context, typed, likely, title, { entities, selection } = {}) {
  const { api } = context;
  const [names, known, twins] = await Promise.all([
    intentNamesOf(api),
    knownEntities(api),
    examplesOf(api, typed),
  ]);
  const stored = twins.find((twin) => twin.text === typed.trim()) ?? twins[0];
  const text = stored?.text ?? typed.trim();
  const [guesses] =
    entities && text === typed
      ? [entities]
      : await guessEntities(context, [{ text, intent: stored?.intent }]);
  const annotator = createAnnotator(text, stored?.entities ?? firstAnnotations(text, guesses, known), {
    known,
    guesses,
  });
  const picker = intentPicker(names, {
    value: stored?.intent,
    likely: [...new Set(likely)].filter(Boolean),
    focus: true,
  });
  const test = checkbox(stored?.test);
  const present = h("div.stack");
  if (stored) {
    const held = intentNames([...new Set(twins.map((twin) => twin.intent))]);
    fill(
      present,
      notice("plain", ["It is already an example of ", held, ". Another intent takes its place."]),
    );
  }
  async function save() {
    const example = { text, intent: picker.read(), test: test.checked, entities: annotator.annotations() };
    const ids = twins.map(({ id }) => id);
    if (!stored) return api.post("/examples", { json: { examples: [example], relabel: true } });
    await api.post("/examples/change", { json: { ids, intent: example.intent } });
    // Of two that have merged, either may be the one that is left.
    const { examples: left } = await api.getForWrite("/examples", { query: { text } });
    const kept = left.find((twin) => twin.text === text);
    await (kept
      ? changeExample(api, kept, example)
      : api.post("/examples", { json: { examples: [example] } }));
  }
  const asked = ask(
    title,
    [present, annotatorField(annotator), picker.fields, testField(test)],
    "Save",
    save,
  );
  // The stored text may differ from the typed one in case and in the spaces around it.
  const [span] = selection ? moved([selection.span], typed.toLowerCase(), text.toLowerCase()) : [];
  if (span) annotator.select({ start: span.start, end: span.end }, selection.how);
  if (!(await asked)) return null;
  toast(test.checked ? "Saved as a test." : savedWords(context.project));
  await context.refresh();
  return { intent: picker.read() };
}
