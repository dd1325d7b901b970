// The bot's quality on real messages, as the labelled random samples measure it.

import { h } from "../core/dom.js";
import { DAY, TIME, count, date, number } from "../core/format.js";
import { bands } from "../ui/charts.js";
import { pagedTable } from "../ui/table.js";
import { card, intentName, linkButton, toolCard } from "../ui/widgets.js";

export const FIGURES = [
  { key: "answers_right", label: "Answers right", tone: "good", of: "of the answers given" },
  { key: "requests_answered", label: "Requests answered", tone: "accent", of: "of the messages in scope" },
  { key: "out_of_scope", label: "Out of scope", tone: "warn", of: "of all messages" },
];
const DAY_MS = 86_400_000;

// A few dozen samples support no decimals.
export const rounded = (share) => `${Math.round(100 * share)}%`;
const range = ({ low, high }) => `${Math.round(100 * low)}–${rounded(high)}`;
export const interval = (share) => `${rounded(share.value)} (${range(share)})`;
export const moreSamples = ({ needed }) =>
  `Label ${count(needed, "more random sample")} in the inbox, and the bot's quality can be measured.`;

const INTENT_COLUMNS = [
  ["Intent", (row) => intentName(row.intent), "grow"],
  ["Wrong answers", (row) => `${number(row.answers - row.right)} of ${number(row.answers)}`, "figure"],
  ["Missed requests", (row) => `${number(row.requests - row.right)} of ${number(row.requests)}`, "figure"],
];

export function qualityCard({ href }, quality) {
  const title = "Quality on real messages";
  const label = linkButton("Label more", href("inbox"), "small");
  if (quality.needed) return card(title, h("p.muted", moreSamples(quality)));
  const faults = (row) => row.answers + row.requests - 2 * row.right;
  const weakest = quality.intents.filter(faults).sort((a, b) => faults(b) - faults(a));
  const subject = quality.model ? `Model ${quality.model} and the live rules` : "The live rules";
  return toolCard(
    title,
    label,
    h("p.muted", `${subject}, on ${count(quality.labelled, "random sample")}. The ranges are 95% intervals.`),
    h(
      "div.measures",
      FIGURES.map((figure) => measure(figure, quality)),
    ),
    weakest.length > 0 &&
      h("details", h("summary", "Mistakes by intent"), pagedTable(INTENT_COLUMNS, weakest, 8)),
  );
}

function measure({ key, label, tone, of }, quality) {
  const [now, points] = [quality[key], quality.history.filter((point) => point[key])];
  const format = points.length && Date.now() - new Date(points[0].at) < DAY_MS ? TIME : DAY;
  const rows = points.map((point) => ({
    ...point[key],
    label: format.format(new Date(point.at)),
    title: [
      interval(point[key]),
      date(point.at),
      `${point.model ? `Model ${point.model}` : "Rules alone"}, ${count(point.labelled, "sample")}`,
    ].join("\n"),
  }));
  return h(
    "div.stack",
    h(
      "div",
      h("h3", label),
      h("p", h("strong", now ? rounded(now.value) : "–"), now && h("span.muted", ` ${of} (${range(now)})`)),
    ),
    rows.length > 0 &&
      bands(`${label} over time: ${rows.map((row) => rounded(row.value)).join(", ")}`, tone, rows),
  );
}
