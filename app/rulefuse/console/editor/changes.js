import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { paged } from "../ui/table.js";
import { badge, said } from "../ui/widgets.js";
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
  return diff("Changed lines", rows, coloured);
}

/** Rows are `[kind, line number, text]`. */
export function diff(label, rows, draw = said) {
  const row = ([kind, line, text]) =>
    h(`div.${kind}`, h("span.number", line), h("span.sign", SIGNS[kind]), h("code", draw(text)));
  return paged(rows, PAGE, (page) =>
    h("div.diff", { tabindex: 0, role: "group", "aria-label": label }, page.map(row)),
  );
}

const TONES = { added: "good", deleted: "bad", changed: "accent" };

/** The entries that differ between two revisions, as the server lists them. */
export const listChanges = (lists) =>
  lists.map(({ name, status, added, removed, added_count: more, removed_count: fewer }) => {
    const rows = (kind, entries) =>
      entries.map(({ value, synonyms }) => [kind, "", [value, ...synonyms].join(" | ")]);
    const shown = [...rows("gone", removed), ...rows("added", added)];
    const unshown = more + fewer - shown.length;
    return [
      h(
        "div.row",
        h("strong", said(`@${name}`)),
        badge(TONES[status], status),
        h("span.muted", `${count(more, "entry", "entries")} added, ${number(fewer)} removed`),
      ),
      shown.length > 0 && diff(`Changed entries of @${name}`, shown),
      unshown > 0 && h("p.muted.small", `${number(unshown)} more are not shown.`),
    ];
  });
