// The confusion matrix, and the wrong examples behind its cells. Among many intents nearly all cells are
// empty, so it shows the intents of the commonest mistakes, or of the mistakes of one intent.

import { fill, h, reveal } from "../core/dom.js";
import { count, percent } from "../core/format.js";
import { correct } from "../examples/editing.js";
import { button, select } from "../ui/forms.js";
import { paged } from "../ui/table.js";
import { badge, card, empty, intentName, said } from "../ui/widgets.js";

const MOST_SHOWN = 16;

export function confusions(context, { intents, confusions: pairs, wrong }) {
  if (!wrong.length)
    return card(
      "Confusion matrix",
      empty("check", "Every answer is right", "There are no confusions to show."),
    );
  const { href } = context;
  const right = new Map(intents.map((row) => [row.intent, row.right]));
  const [grid, list] = [h("div.stack"), h("section.card", { "aria-label": "Wrong answers" })];
  const involves = (row) => !focus.value || row.expected === focus.value || row.predicted === focus.value;
  const confused = new Set(pairs.flatMap((pair) => [pair.expected, pair.predicted]));
  const options = [["", "Most confused intents"], ...[...right.keys()].filter((name) => confused.has(name))];
  const focus = select(options, "", { "aria-label": "Intent to look at", onchange: draw });

  function open(cell, pair) {
    for (const other of grid.querySelectorAll("[aria-pressed]")) other.ariaPressed = String(other === cell);
    const rows = wrong.filter((row) =>
      pair ? row.expected === pair.expected && row.predicted === pair.predicted : involves(row),
    );
    const position = {};
    const item = (row) => {
      const { text, expected, predicted, confidence, source, corrected } = row;
      async function correctExample() {
        row.corrected =
          (await correct(context, text, [expected, predicted], "Correct the example")) ?? corrected;
        show();
      }
      return h(
        "li",
        h("a.quiet", { href: href("playground", { text }), title: "See why in the playground" }, said(text)),
        h(
          "div.row.small",
          intentName(expected),
          h("span.muted", "answered as"),
          intentName(predicted, "fallback"),
          predicted !== null && h("span.muted", `by ${source}, ${percent(confidence)}`),
          corrected && badge("good", `saved as ${corrected.intent ?? "out of scope"}`),
          button("Correct…", correctExample, { kind: "link" }),
        ),
      );
    };
    const show = () =>
      fill(
        list,
        h(
          "div.row.spread",
          h("h2", count(rows.length, "wrong answer")),
          pair && button("Show all", () => open(), { kind: "small" }),
        ),
        paged(rows, 8, (page) => h("ul.findings", page.map(item)), position),
      );
    show();
    if (pair) reveal(list);
  }

  function draw() {
    // Fallbacks last: they would fill the matrix with one red column.
    const oneSided = (pair) => pair.expected === null || pair.predicted === null;
    const relevant = pairs.filter(involves).sort((a, b) => oneSided(a) - oneSided(b));
    const chosen = new Set(right.size <= MOST_SHOWN && !focus.value ? right.keys() : []);
    for (const { expected, predicted } of relevant) {
      const fresh = [expected, predicted].filter((name) => name !== null && !chosen.has(name));
      if (chosen.size + fresh.length <= MOST_SHOWN) for (const name of fresh) chosen.add(name);
    }
    const names = [...right.keys()].filter((name) => chosen.has(name));
    const withNone = (side) => (pairs.some((pair) => pair[side] === null) ? [...names, null] : names);
    const [rows, columns] = [withNone("expected"), withNone("predicted")];
    const byExpected = Map.groupBy(pairs, (pair) => pair.expected);

    function cell(expected, predicted) {
      if (expected === predicted)
        return h(right.get(expected) ? "td.right" : "td", right.get(expected) || null);
      const pair = byExpected.get(expected)?.find((candidate) => candidate.predicted === predicted);
      if (!pair) return h("td");
      const label = `${expected ?? "out of scope"} answered as ${predicted ?? "fallback"}: ${pair.count}`;
      const attributes = {
        "aria-label": label,
        title: label,
        "aria-pressed": "false",
        vars: { share: pair.count / pairs[0].count },
      };
      const control = h("button", { ...attributes, onclick: () => open(control, pair) }, pair.count);
      return h("td", control);
    }
    const title = (name, scope, none) =>
      h(`th.${name === null ? "none" : ""}`, { scope, title: name }, h("bdi", name ?? none));
    const head = h(
      "tr",
      h("td.corner", "labelled ↓  answered →"),
      columns.map((name) => title(name, "col", "fallback")),
    );
    const body = rows.map((expected) =>
      h(
        "tr",
        title(expected, "row", "out of scope"),
        columns.map((predicted) => cell(expected, predicted)),
      ),
    );
    const scope =
      names.length < right.size
        ? `Showing ${names.length} of ${right.size} intents; choose any other above. `
        : "";
    fill(
      grid,
      h("div.scroll", h("table.matrix", h("thead", head), h("tbody", body))),
      h("p.muted.small", `${scope}A red cell opens its examples.`),
    );
    open();
  }

  draw();
  return h(
    "div.confusions",
    h(
      "section.card",
      { "aria-label": "Confusion matrix" },
      h("div.row.spread", h("h2", "Confusion matrix"), focus),
      grid,
    ),
    list,
  );
}
