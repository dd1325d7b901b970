import { fill, h } from "../core/dom.js";
import { number } from "../core/format.js";
import { button } from "./forms.js";

/** A column is `[title, cell(row), className]`. */
export function table(columns, rows) {
  const head = h(
    "tr",
    columns.map(([title, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, title)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      columns.map(([, cell, kind = ""]) => h(`td.${kind}`, cell(row))),
    ),
  );
  return h("div.scroll", h("table.table", h("thead", head), h("tbody", body)));
}

export function pager(offset, size, total, turn) {
  if (total <= size) return null;
  const step = (label, to, possible) =>
    button(label, () => turnKeepingFocus(label, to), {
      kind: "small",
      repeats: true,
      disabled: !possible,
      "data-step": label,
    });
  async function turnKeepingFocus(label, to) {
    const place = element.parentElement;
    await turn(to);
    place.querySelector(`[data-step=${label}]`)?.focus({ preventScroll: true });
  }
  const element = h(
    "div.pager",
    h("span.muted", `${number(offset + 1)}–${number(Math.min(offset + size, total))} of ${number(total)}`),
    step("First", 0, offset > 0),
    step("Previous", offset - size, offset > 0),
    step("Next", offset + size, offset + size < total),
    step("Last", lastPage(total, size), offset + size < total),
  );
  return element;
}

export const lastPage = (total, size) => Math.max(0, Math.ceil(total / size) - 1) * size;

/** Draws a long array one page at a time. */
export function paged(rows, size, draw) {
  const element = h("div.stack");
  const turn = (offset) =>
    fill(element, draw(rows.slice(offset, offset + size)), pager(offset, size, rows.length, turn));
  return turn(0);
}

export const pagedTable = (columns, rows, size = 15) => paged(rows, size, (page) => table(columns, page));
