// What each threshold would answer and refuse, and a way to make one the project's.

import { changeSettings } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { curves, legend } from "../ui/charts.js";
import { button, field } from "../ui/forms.js";
import { toast } from "../ui/toast.js";
import { toolCard } from "../ui/widgets.js";

const SERIES = [
  { key: "f1", label: "F1", tone: "strong" },
  { key: "answered", label: "Answered", tone: "accent" },
  { key: "precision", label: "Right, of those answered", tone: "good" },
  { key: "accuracy", label: "Accuracy", tone: "plain" },
  { key: "out_of_scope_recall", label: "Out of scope refused", tone: "warn" },
];

export function thresholdCard(context, { thresholds: rows }) {
  if (!rows?.length) return null;
  const series = SERIES.filter(({ key }) => rows.some((row) => row[key] != null));
  const distance = (row) => Math.abs(row.threshold - context.project.threshold);
  const byDistance = rows.toSorted((a, b) => distance(a) - distance(b));
  const slider = h("input", {
    type: "range",
    min: 0,
    max: rows.length - 1,
    value: String(rows.indexOf(byDistance[0])),
    oninput: draw,
  });
  const [chart, figures, tools] = [h("div"), h("div", { role: "status" }), h("div.row")];

  async function use(threshold) {
    await changeSettings(context.api, { threshold });
    await context.refresh();
    toast(`The threshold is now ${threshold}.`);
    draw();
  }

  function draw() {
    const [row, live] = [rows[slider.valueAsNumber], context.project.threshold];
    const marks = [
      [live, "live"],
      [row.threshold, "picked"],
    ];
    slider.ariaValueText = String(row.threshold);
    fill(chart, curves("Answers by threshold", series, rows, "threshold", marks));
    const labelled = series.map((one) => ({ ...one, label: `${one.label} ${percent(row[one.key])}` }));
    fill(figures, h("div.row", h("strong", `At ${row.threshold}`), legend(labelled)));
    const attributes = { kind: "small", disabled: row.threshold === live, "data-key": "use" };
    fill(
      tools,
      h("span.muted", `The project's is ${live}.`),
      button(`Use ${row.threshold}`, () => use(row.threshold), attributes),
    );
  }

  draw();
  const blind = rows.every((row) => row.out_of_scope_recall === null);
  const advice =
    "None of these examples is out of scope, so the curve shows what refusing costs, and not what it gains. Add some before you lower the threshold.";
  // Of several that are as good, the nearest to the project's.
  const [best] = byDistance.filter((row) => row.f1).sort((a, b) => b.f1 - a.f1);
  function showBest() {
    slider.value = String(rows.indexOf(best));
    draw();
  }
  const suggestion =
    best &&
    h(
      "div.row",
      h("span.muted", `On these examples, F1 is highest at ${best.threshold}: ${percent(best.f1)}.`),
      button(`Show ${best.threshold}`, showBest, { kind: "link" }),
    );
  return toolCard(
    "Fallback threshold",
    tools,
    figures,
    h("div.slid", chart, field("Threshold", slider)),
    blind ? h("p.muted.small", advice) : suggestion,
  );
}
