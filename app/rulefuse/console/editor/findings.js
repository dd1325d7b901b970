// What the server's check found in a rule file.

import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { button } from "../ui/forms.js";
import { paged } from "../ui/table.js";
import { badge, empty, intentName, notice, said } from "../ui/widgets.js";

const PAGE = 25;

/** One `{tone, kind, lines, column, message, detail, conversion}` for each, the gravest first. */
export function findings({ errors = [], unknown = [], vetoed = [], overlaps = [], redundant = [] }) {
  const covered =
    (tone, kind, words) =>
    ({ line, by_line: by }) => ({ tone, kind, lines: [line, by], message: words(by) });
  return [
    ...errors.map(({ line, column, message, pattern, start }) => ({
      tone: "bad",
      kind: "Error",
      lines: [line],
      column,
      message,
      conversion: pattern && { pattern, start },
    })),
    ...unknown.map(({ line, column, message }) => ({
      tone: "warn",
      kind: "No such intent",
      lines: [line],
      column,
      message,
    })),
    ...vetoed.map(
      covered(
        "warn",
        "Never counts",
        (by) => `The veto on line ${by} matches every message that this rule does.`,
      ),
    ),
    ...overlaps.map(({ lines, intents, example }) => ({
      tone: "warn",
      kind: "Overlap",
      lines,
      both: true,
      message: `${intents.join(" and ")} both match “${example}”`,
      detail: () => [
        intentName(intents[0]),
        " and ",
        intentName(intents[1]),
        " both match ",
        h("q", said(example)),
      ],
    })),
    ...redundant.map(
      covered("plain", "Redundant", (by) => `Line ${by} already matches every message that this rule does.`),
    ),
  ];
}

export const marksOf = (found) =>
  found.flatMap(({ tone, lines, both, message }) =>
    (both ? lines : [lines[0]]).map((line) => ({ line, tone, message })),
  );

export function findingList(check, found, editor) {
  const checked = editor.text();
  const cut =
    check.complete === false && notice("warn", "The analysis ran out of time, so there may be more.");
  if (!found.length)
    return (
      cut ||
      empty("check", "Nothing to correct", `${count(check.rules, "rule")}, with no errors or overlaps.`)
    );
  // After an edit, the line may be another one until the next check is in.
  const convert = (line, { start, pattern }) =>
    editor.text() === checked && editor.rewrite(line, start, pattern);
  const item = ({ tone, kind, lines, column, message, detail, conversion }) =>
    h(
      "li",
      h(
        "div.row",
        badge(tone, kind),
        lines.map((line) => button(`line ${line}`, () => editor.goTo(line, column), { kind: "link" })),
      ),
      h("p", detail?.() ?? message),
      conversion &&
        h(
          "div",
          button("Use the word pattern", () => convert(lines[0], conversion), { kind: "small" }),
        ),
    );
  return [cut, paged(found, PAGE, (page) => h("ul.findings", page.map(item)))];
}
