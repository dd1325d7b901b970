import { h } from "../core/dom.js";
import { paged } from "../ui/table.js";
import { hunks } from "./diff.js";
import { coloured } from "./syntax.js";

const CONTEXT = 2;
const PAGE = 300;
const SIGNS = { same: " ", gone: "−", added: "+", gap: " " };

/** The changed lines between two rule files, with a few around them. Lines are numbered as in the new file. */
export function changes(oldText, newText) {
  const [old, now] = [oldText, newText].map((text) => (text ? text.split(/\r\n?|\n/) : []));
  const rows = [];
  let [shown, shift] = [0, 0];
  const keep = (to) => {
    for (; shown < to; shown += 1) rows.push(["same", shown + shift + 1, old[shown]]);
  };
  const found = hunks(old, now);
  found.forEach(({ from, to, lines }, index) => {
    if (from - CONTEXT > shown && rows.length) rows.push(["gap", "⋯", ""]);
    shown = Math.max(shown, from - CONTEXT);
    keep(from);
    for (const line of old.slice(from, to)) rows.push(["gone", "", line]);
    lines.forEach((line, offset) => rows.push(["added", from + shift + offset + 1, line]));
    [shown, shift] = [to, shift + lines.length - (to - from)];
    keep(Math.min(to + CONTEXT, found[index + 1]?.from ?? old.length));
  });
  if (!rows.length) return h("p.muted", "The rule file is the same.");
  const row = ([kind, line, text]) =>
    h(`div.${kind}`, h("span.number", line), h("span.sign", SIGNS[kind]), h("code", coloured(text)));
  return paged(rows, PAGE, (page) =>
    h("div.diff", { tabindex: 0, role: "group", "aria-label": "Changed lines" }, page.map(row)),
  );
}
