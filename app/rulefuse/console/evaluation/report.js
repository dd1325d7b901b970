// An evaluation's report.

import { fill, h } from "../core/dom.js";
import { count, date, number, percent } from "../core/format.js";
import { pattern } from "../editor/syntax.js";
import { correct } from "../examples/editing.js";
import { button, select } from "../ui/forms.js";
import { entitySpan, marked } from "../ui/marks.js";
import { pagedTable } from "../ui/table.js";
import { badge, card, intentName, notice, said, stats } from "../ui/widgets.js";
import { confusions } from "./confusions.js";
import { thresholdCard } from "./threshold.js";

/** What was scored, and on what. */
function subject({ tested_on: on = "tests", folds, recipe, model, examples }) {
  if (on === "folds")
    return `Cross-validation of the recipe ${recipe}, in ${folds} folds of ${count(examples, "example")}`;
  const set = count(examples, on === "tests" ? "test example" : "given example");
  return `${model === null ? "The rules alone" : `Model ${model}`} on ${set}`;
}

function cautions({ tested_on: on, seen, left_out: leftOut, unknown_intents: unknown }) {
  return [
    leftOut > 0 &&
      `The model was trained on ${count(leftOut, "test")}, which these scores leave out. Train again to count all.`,
    on === "given" &&
      seen > 0 &&
      `The model was trained on ${number(seen)} of these examples, so the scores flatter it.`,
    unknown.length > 0 && `The project has no rule or example for: ${unknown.join(", ")}.`,
  ].map((caution) => caution && notice("warn", caution));
}

export function report(context, { result, created_at: asked, finished_at: at }) {
  const body = h("div.stack");
  const views = [
    ["served", "The answers as served"],
    ...(result.network ? [["network", "The network alone"]] : []),
  ];
  const view = select(views, "served", { "aria-label": "View", onchange: draw });
  function draw() {
    const figures = view.value === "network" ? result.network : result;
    fill(
      body,
      stats(
        ["Accuracy", percent(figures.accuracy)],
        figures.f1 != null && ["F1 of the answers", percent(figures.f1)],
        ["Macro F1", percent(figures.macro_f1)],
        ["Wrong", number(figures.wrong.length)],
        figures === result && ["Decided by rules", percent((result.sources.rule ?? 0) / result.examples)],
        figures === result && ["Needless fallbacks", percent(result.fallback_rate)],
        figures.out_of_scope_recall !== null && [
          "Out of scope refused",
          percent(figures.out_of_scope_recall),
        ],
      ),
      confusions(context, figures),
      figures === result && thresholdCard(context, result),
      card(
        "Intents, weakest first",
        pagedTable(
          INTENT_COLUMNS,
          figures.intents.toSorted((a, b) => a.f1 - b.f1),
          10,
        ),
      ),
    );
  }
  draw();
  const { project } = context;
  const otherModel = result.tested_on !== "folds" && result.model !== project.model;
  const relearnt =
    project.instant_learning && result.model !== null && new Date(project.edited_at) > new Date(asked);
  const outdated = result.revision !== project.revision || otherModel || relearnt;
  const used = result.rules
    .filter((rule) => rule.matched)
    .sort((a, b) => a.precision - b.precision || b.matched - a.matched);
  return [
    h(
      "div.row.spread",
      h(
        "div",
        h("h2", subject(result), outdated && badge("warn", "not what is live now")),
        h(
          "p.muted",
          `Rule revision ${result.revision} · threshold ${result.threshold ?? project.threshold} · ${date(at)}`,
        ),
      ),
      view,
    ),
    cautions(result),
    body,
    entityCard(context, result.entities),
    used.length > 0 && card("Rules that matched, least precise first", pagedTable(RULE_COLUMNS, used, 10)),
  ];
}

function entityCard(context, scores) {
  if (!scores) return null;
  const spans = (text, annotations) => h("p.sentence", marked(text, annotations.map(entitySpan)));
  const wrongColumns = [
    ["Annotated, and not found", (row) => spans(row.text, row.missed), "half"],
    [
      "Found, and not annotated",
      (row) => (row.extra.length ? spans(row.text, row.extra) : h("span.muted", "nothing")),
      "half",
    ],
    [
      "Actions",
      (row) =>
        button("Correct…", () => correct(context, row.text, [], "Correct the example"), { kind: "link" }),
      "actions",
    ],
  ];
  const wrong = scores.wrong.length > 0 && pagedTable(wrongColumns, scores.wrong, 6);
  const figures = stats(
    ["Precision", percent(scores.precision)],
    ["Recall", percent(scores.recall)],
    ["F1", percent(scores.f1)],
  );
  const columns = [
    ["Entity", (row) => said(row.name), "grow"],
    ["Annotations", (row) => number(row.support), "figure"],
    ...SCORE_COLUMNS,
  ];
  return card(
    "Entities, weakest first",
    figures,
    scores.listed > 0 &&
      h(
        "p.muted",
        `The words of ${number(scores.listed)} of the ${count(scores.support, "annotation")} stand in a word list. Values that no list holds are harder to find.`,
      ),
    pagedTable(
      columns,
      scores.names.toSorted((a, b) => a.f1 - b.f1),
      10,
    ),
    wrong,
  );
}

const SCORE_COLUMNS = [
  ["Precision", (row) => percent(row.precision), "figure"],
  ["Recall", (row) => percent(row.recall), "figure"],
  ["F1", (row) => percent(row.f1), "figure"],
];
const INTENT_COLUMNS = [
  ["Intent", (row) => intentName(row.intent), "grow"],
  ["Examples", (row) => number(row.support), "figure"],
  ...SCORE_COLUMNS,
];
const RULE_COLUMNS = [
  ["Rule", (row) => pattern(row.mode === "decide" ? row.pattern : `${row.mode}: ${row.pattern}`), "grow"],
  ["Intent", (row) => intentName(row.intent)],
  ["Matched", (row) => number(row.matched), "figure"],
  ["Precision", (row) => percent(row.precision), "figure"],
  ["Coverage", (row) => percent(row.coverage), "figure"],
];
