// A sentence whose entities are annotated by selecting its words. Offsets count code points, as the API's do.

import { fill, h } from "../core/dom.js";
import { wordsOf } from "../core/format.js";
import { button, field, nameInput, select as menu } from "./forms.js";
import { entityLabel, marked } from "./marks.js";
import { complain } from "./toast.js";
import { said } from "./widgets.js";

const OFFERED = 6;
// Characters on each side, by which two places with the same words are told apart.
const CONTEXT = 12;
// A tap moves the caret only after its pointer events.
const TAP_MS = 50;
const LETTER = /[\p{L}\p{M}\p{N}]/u;
// These scripts put no spaces between words, so a selection in them is taken as it is.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

const overlap = (a, b) => a.start < b.end && b.start < a.end;
const inWord = (character = " ") => LETTER.test(character) && !UNSPACED.test(character);

/** What an example keeps of an entity of an answer. A resolved value, such as a date, holds only for today. */
function asAnnotation(text, { name, start, end, value, role, group, resolved }) {
  const words = wordsOf(text, { start, end });
  const canonical = !resolved && value?.toLowerCase() !== words.toLowerCase();
  return { name, start, end, role, group, value: canonical ? value : undefined };
}

/** Annotations start from the guesses of those entities that the project annotates elsewhere. */
export const firstAnnotations = (text, guesses, known) =>
  guesses
    .filter((guess) => known.some(({ name }) => name === guess.name))
    .map((guess) => asAnnotation(text, guess));

/** The whole words from `start` to `end`, without the spaces around them; the word at a bare position. */
function snapped(text, start, end) {
  const characters = [...text];
  const splits = (at) => inWord(characters[at - 1]) && inWord(characters[at]);
  if (start === end) inWord(characters[start - 1]) && !inWord(characters[start]) ? (start -= 1) : (end += 1);
  end = Math.min(end, characters.length);
  while (start < end && !characters[start].trim()) start += 1;
  while (start < end && !characters[end - 1].trim()) end -= 1;
  if (start >= end) return null;
  while (splits(start)) start -= 1;
  while (splits(end)) end += 1;
  return { start, end };
}

/** The annotations after an edit of the text. Those around the edit stretch; those that it cuts into are dropped. */
export function moved(annotations, oldText, newText) {
  const [old, now] = [[...oldText], [...newText]];
  const shortest = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === now[head]) head += 1;
  while (head + tail < shortest && old.at(-1 - tail) === now.at(-1 - tail)) tail += 1;
  const [editEnd, shift] = [old.length - tail, now.length - old.length];
  return annotations.flatMap((annotation) => {
    const words = wordsOf(oldText, annotation);
    const at = (start) =>
      start >= 0 && now.slice(start, start + annotation.end - annotation.start).join("") === words;
    const shifted = { ...annotation, start: annotation.start + shift, end: annotation.end + shift };
    if (annotation.end <= head) return [annotation];
    if (annotation.start >= editEnd || at(shifted.start)) return [shifted];
    const inside = annotation.start <= head && editEnd <= annotation.end && shifted.end > annotation.start;
    const span = inside ? snapped(newText, annotation.start, shifted.end) : find(newText, words)[0];
    return span ? [{ ...annotation, ...span, value: inside ? undefined : annotation.value }] : [];
  });
}

/** Each place where `words` stand in the text as whole words. */
function find(text, words) {
  const [characters, wanted] = [[...text], [...words]];
  const splits = (at) => inWord(characters[at - 1]) && inWord(characters[at]);
  const standsAt = (start) => wanted.every((character, index) => characters[start + index] === character);
  return characters
    .map((_, start) => ({ start, end: start + wanted.length }))
    .filter(({ start, end }) => words && standsAt(start) && !splits(start) && !splits(end));
}

/** The words in brackets, with a little of the text around them. */
function inContext(text, { start, end }) {
  const part = (from, to) => [...text].slice(Math.max(from, 0), to).join("");
  const cut = start > CONTEXT ? "…" : "";
  return `${cut}${part(start - CONTEXT, start)}[${part(start, end)}]${part(end, end + CONTEXT)}`;
}

/** Calls `chosen(span, how)` for the words that are selected or clicked in `sentence`, which shows `text()`. */
export function onSelect(sentence, text, chosen) {
  function selected(touched) {
    const selection = getSelection();
    if (!selection.rangeCount || !selection.getRangeAt(0).intersectsNode(sentence)) return;
    const range = selection.getRangeAt(0);
    function offset(node, index, outside) {
      if (!sentence.contains(node)) return outside;
      const before = new Range();
      before.setStart(sentence, 0);
      before.setEnd(node, index);
      return [...before.toString()].length;
    }
    const start = offset(range.startContainer, range.startOffset, 0);
    const span = snapped(text(), start, offset(range.endContainer, range.endOffset, [...text()].length));
    if (span) chosen(span, { clicked: range.collapsed, touched });
  }
  sentence.addEventListener("pointerup", ({ pointerType }) => {
    const touched = pointerType === "touch";
    setTimeout(selected, touched ? TAP_MS : 0, touched);
  });
  return sentence;
}

/**
 * `known` is the project's `{name, roles}`s, and gains new names. `guesses` are drawn dashed until one is taken.
 * `save(annotations)` may refuse a change by throwing. A `compact` annotator has no button for the keyboard.
 */
export function createAnnotator(text, annotations, { known, guesses = [], save, compact = false }) {
  const sentence = onSelect(h("span.annotatable"), () => text, select);
  const [tools, bar] = [h("span.row"), h("div.namer", { hidden: true, onkeydown })];
  const element = h(`div.annotator.${compact ? "compact" : ""}`, h("div.row.spread", sentence, tools), bar);
  // What the bar is open on: its `span`, the `annotation` that stands there, and `read()` for what is filled in.
  let open = null;

  const untaken = () =>
    guesses.filter((guess) => !annotations.some((annotation) => overlap(annotation, guess)));

  function draw() {
    const span = (kind) => (entity) => ({
      ...entity,
      wrap: (words) =>
        h(`mark.entity.${kind}`, { "data-name": entityLabel(entity), title: entity.value }, words),
    });
    const chosen = open?.span && { ...open.span, wrap: (words) => h("mark.chosen", words) };
    const others = [...annotations.map(span("")), ...untaken().map(span("guess"))];
    fill(
      sentence,
      marked(text, chosen ? [chosen, ...others.filter((other) => !overlap(other, chosen))] : others),
    );
    const takeAll = () => change([...annotations, ...untaken().map((guess) => asAnnotation(text, guess))]);
    fill(
      tools,
      untaken().length > 0 && button("Take the guesses", takeAll, { kind: "link" }),
      !compact && button("Annotate words…", () => show(null), { kind: "link" }),
    );
  }

  function select(span, { clicked, touched }) {
    const hit = clicked && [...annotations, ...untaken()].find((annotation) => overlap(annotation, span));
    if (hit) return show({ start: hit.start, end: hit.end });
    // Dragging a finger scrolls, so a second tap stretches the selection to that word.
    const held = touched && !open?.annotation && open?.span;
    show(held ? { start: Math.min(held.start, span.start), end: Math.max(held.end, span.end) } : span);
  }

  function show(span) {
    for (const other of document.querySelectorAll(".namer:not([hidden])"))
      other.dispatchEvent(new Event("shut"));
    const annotation = span && annotations.find((other) => overlap(other, span));
    const guess = span && untaken().find((other) => overlap(other, span));
    const first = annotation ?? (guess ? asAnnotation(text, guess) : {});
    // For the keyboard, and for a finger that cannot select exactly.
    const words = h("input", { value: span ? wordsOf(text, span) : "", dir: "auto", autocomplete: "off" });
    const which = h("div", { hidden: true });
    function place(found) {
      open.span = found;
      draw();
    }
    words.oninput = () => {
      const places = find(text, words.value.trim());
      const isFree = (found) => !annotations.some((other) => other !== annotation && overlap(other, found));
      const first = Math.max(places.findIndex(isFree), 0);
      const options = places.map((found, index) => [String(index), inContext(text, found)]);
      const choice = menu(options, String(first), { onchange: () => place(places[choice.value]) });
      fill(which, field("Which of them", choice)).hidden = places.length < 2;
      place(places[first]);
    };
    const [name, names] = nameInput(
      known.map((entity) => entity.name),
      { value: first.name },
    );
    const [role, roles] = nameInput([...new Set(known.flatMap((entity) => entity.roles))], {
      value: first.role,
    });
    const value = h("input", { value: first.value, dir: "auto", placeholder: "the words" });
    const given = (input) => input.value.trim() || undefined;
    open = {
      span,
      annotation,
      read: () => ({ name: given(name), role: given(role), value: given(value), group: first.group }),
    };
    function choose(entity) {
      name.value = entity.name;
      return accept();
    }
    fill(
      bar,
      h(
        "div.fields",
        field("Words", words),
        which,
        field("Entity", name),
        field("Role", role),
        field("Stands for", value),
      ),
      names,
      roles,
      h(
        "div.row",
        button("Annotate", accept, { kind: "primary.small" }),
        annotation &&
          button("Remove the annotation", () => change(annotations.filter((other) => other !== annotation)), {
            kind: "small",
          }),
        button("Stop annotating", shut, { kind: "small" }),
        known
          .slice(0, OFFERED)
          .map((entity) => button(said(entity.name), () => choose(entity), { kind: "chip" })),
      ),
      h("small.fault", { role: "alert" }),
    );
    bar.hidden = false;
    draw();
    (span ? name : words).focus();
  }

  /** The annotations, with the one that is being named if it is complete. */
  function current() {
    const annotation = open?.span && { ...open.span, ...open.read() };
    if (!annotation?.name) return annotations;
    const others = annotations.filter((other) => other !== open.annotation && !overlap(other, annotation));
    return [...others, annotation].sort((a, b) => a.start - b.start);
  }

  async function accept() {
    const fault = !open.span ? "Type whole words of the text." : !open.read().name && "Name the entity.";
    if (fault) fill(bar.querySelector(".fault"), fault);
    else await change(current());
  }

  async function change(changed) {
    await save?.(changed);
    const removed = annotations.filter((annotation) => !changed.includes(annotation));
    guesses = guesses.filter((guess) => !removed.some((annotation) => overlap(annotation, guess)));
    annotations = changed;
    for (const { name } of annotations)
      if (!known.some((entity) => entity.name === name)) known.push({ name, roles: [] });
    shut();
  }

  function shut() {
    const hadFocus = element.contains(document.activeElement);
    open = null;
    bar.hidden = true;
    draw();
    if (hadFocus) element.focus({ preventScroll: true });
  }

  // The bar may stand in a dialog's form, which these keys would submit or close.
  function onkeydown(event) {
    const submits = event.key === "Enter" && event.target.matches("input") && !event.isComposing;
    event.stopPropagation();
    if (!submits && event.key !== "Escape") return;
    event.preventDefault();
    if (submits) accept().catch(complain);
    else shut();
  }

  element.tabIndex = -1;
  bar.addEventListener("shut", shut);
  draw();
  return {
    element,
    annotations: current,
    select,
    guess(found) {
      guesses = found;
      draw();
    },
    retext(newText) {
      [annotations, guesses] = [moved(current(), text, newText), moved(guesses, text, newText)];
      text = newText;
      shut();
    },
  };
}
