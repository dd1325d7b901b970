import { fill, h } from "../core/dom.js";
import { number } from "../core/format.js";
import { button } from "./forms.js";

// As in the style sheets.
const PHONE = matchMedia("(max-width: 760px)");

/** Rows wrap on a phone, and wherever the last columns, which hold the buttons, would be out of sight. */
function fitted(element) {
  // It has no height, so it changes with the width and not with the wrapping.
  const ruler = h("div");
  const frame = h(`div.scroll.${PHONE.matches ? "stacked" : ""}`, ruler, element);
  new ResizeObserver(() => {
    frame.classList.toggle("stacked", PHONE.matches);
    if (frame.scrollWidth > frame.clientWidth) frame.classList.add("stacked");
  }).observe(ruler);
  return frame;
}

/** A column is `[title, cell(row), className]`. */
export function table(columns, rows) {
  const head = h(
    "tr",
    columns.map(([title, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, title)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      columns.map(([title, cell, kind = ""]) =>
        h(`td.${kind}`, { "data-title": typeof title === "string" && title }, cell(row)),
      ),
    ),
  );
  return fitted(h("table.table", h("thead", head), h("tbody", body)));
}

export function pager(offset, size, total, turn) {
  if (total <= size) return null;
  const step = (label, to, possible) =>
    button(label, () => turn(to), { kind: "small", repeats: true, disabled: !possible });
  return h(
    "div.pager",
    h("span.muted", `${number(offset + 1)}–${number(Math.min(offset + size, total))} of ${number(total)}`),
    step("First", 0, offset > 0),
    step("Previous", offset - size, offset > 0),
    step("Next", offset + size, offset + size < total),
    step("Last", lastPage(total, size), offset + size < total),
  );
}

export const lastPage = (total, size) => Math.max(0, Math.ceil(total / size) - 1) * size;

/** Draws a long array one page at a time. Given the same `position` again, it stays on its page. */
export function paged(rows, size, draw, position = {}) {
  const element = h("div.stack");
  function turn(offset) {
    position.offset = offset;
    return fill(element, draw(rows.slice(offset, offset + size)), pager(offset, size, rows.length, turn));
  }
  return turn(Math.min(position.offset ?? 0, lastPage(rows.length, size)));
}

export const pagedTable = (columns, rows, size = 15, position = {}) =>
  paged(rows, size, (page) => table(columns, page), position);
