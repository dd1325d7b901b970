// A textarea with invisible text over a coloured copy. The browser does the editing, undo, search and
// input methods; only the lines in view are coloured, so the file's length costs the copy nothing.

import { fill, h } from "../core/dom.js";
import { coloured } from "./syntax.js";

const LINE_PX = 21;

export function createEditor(text, { onInput, onLine, signal }) {
  const input = h("textarea", {
    value: text,
    wrap: "off",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    "aria-label": "Rule file",
    "data-focus": true,
    placeholder: "[greet]\n^ (hello | hi) (there)? $\n\n[order_status]\nwhere is my (order | parcel)",
    oninput() {
      lines = input.value.split("\n");
      // Their line numbers may no longer hold.
      marks.clear();
      moved();
      onInput();
    },
    onscroll: paint,
  });
  const [copy, gutter] = [h("div.copy"), h("div.numbers")];
  const element = h(
    "div.editor",
    { vars: { line: `${LINE_PX}px` } },
    h("div.gutter", { "aria-hidden": "true" }, gutter),
    h("div.page", h("div.under", { "aria-hidden": "true" }, copy), input),
  );
  let lines = input.value.split("\n");
  let marks = new Map();
  let current = 1;
  let frame = 0;

  // Once a frame, however many events ask for it.
  function paint() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  }

  function draw() {
    const first = Math.max(0, Math.floor(input.scrollTop / LINE_PX) - 1);
    const shown = lines.slice(first, first + Math.ceil(input.clientHeight / LINE_PX) + 3);
    const row = (index, content) => {
      const line = first + index + 1;
      return h(`div.${marks.get(line)?.tone ?? ""}.${line === current ? "current" : ""}`, content(line));
    };
    const code = (source) => (line) => [
      coloured(source),
      marks.has(line) && h("span.remark", marks.get(line).message),
    ];
    fill(
      copy,
      shown.map((source, index) => row(index, code(source))),
    );
    fill(
      gutter,
      shown.map((_, index) => row(index, String)),
    );
    for (const layer of [copy, gutter])
      layer.style.setProperty("--top", `${first * LINE_PX - input.scrollTop}px`);
    copy.style.setProperty("--left", `${-input.scrollLeft}px`);
  }

  function moved() {
    let [line, rest] = [0, input.selectionStart];
    while (line < lines.length - 1 && rest > lines[line].length) rest -= lines[line++].length + 1;
    const changed = current !== line + 1;
    current = line + 1;
    paint();
    if (changed) onLine();
  }

  input.setSelectionRange(0, 0);
  document.addEventListener("selectionchange", () => document.activeElement === input && moved(), { signal });
  const resizes = new ResizeObserver(paint);
  resizes.observe(input);
  signal.addEventListener("abort", () => resizes.disconnect());

  return {
    element,
    text: () => input.value,
    line: () => ({ number: current, text: lines[current - 1] }),
    replace(replacement) {
      input.value = replacement;
      input.dispatchEvent(new Event("input"));
    },
    /** Replaces the rest of a line from a column on, as typing would, so that it can be undone. */
    rewrite(line, column, replacement) {
      this.goTo(line, column);
      const rest = [...lines[line - 1]].slice(column - 1).join("");
      input.setSelectionRange(input.selectionStart, input.selectionStart + rest.length);
      document.execCommand("insertText", false, replacement);
    },
    /** `found` is `[{line, tone, message}]`; a line shows its first. */
    mark(found) {
      marks = new Map(found.toReversed().map((mark) => [mark.line, mark]));
      paint();
    },
    /** The column counts code points from 1. */
    goTo(line, column = 1) {
      const above = lines.slice(0, line - 1).reduce((sum, source) => sum + source.length + 1, 0);
      const offset = above + [...(lines[line - 1] ?? "")].slice(0, column - 1).join("").length;
      input.setSelectionRange(offset, offset);
      input.focus();
      input.scrollTop = (line - 1) * LINE_PX - input.clientHeight / 2;
      moved();
    },
  };
}
