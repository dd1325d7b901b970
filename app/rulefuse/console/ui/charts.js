// Small charts. Labels are HTML, so they keep their size when a chart narrows.

import { h, svg } from "../core/dom.js";
import { number } from "../core/format.js";

const LABELS = 4;

/** A series is `{key, label, tone}`. */
export const legend = (series) =>
  h(
    "div.legend",
    series.map(({ label, tone }) => h(`span.${tone}`, label)),
  );

const frame = (title, top, plot, labels) =>
  h(
    "div.chart",
    { role: "img", "aria-label": title },
    h(
      "div.scale",
      top.map((text) => h("span", text)),
    ),
    h("div.plot", plot),
    h(
      "div.ticks",
      labels.map((text) => h("span", text)),
    ),
  );

/** Stacked columns. A row has a `label`, and a count under each series' key. */
export function columns(title, series, rows) {
  const total = (row) => series.reduce((sum, { key }) => sum + row[key], 0);
  const most = Math.max(2, ...rows.map(total));
  // Even, and round, so that the middle line is a round number too.
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  const top = Math.ceil(most / step) * step;
  const column = (row) =>
    h(
      "div.column",
      { title: [row.label, ...series.map(({ key, label }) => `${label}: ${number(row[key])}`)].join("\n") },
      series.map(({ key, tone }) => row[key] > 0 && h(`span.${tone}`, { vars: { share: row[key] / top } })),
    );
  const every = Math.ceil(rows.length / LABELS);
  const labels = rows.map((row, index) => ((rows.length - 1 - index) % every ? "" : row.label));
  return frame(title, [top, top / 2, 0].map(number), rows.map(column), labels);
}

/** A share within its interval, at even steps. A row has `value`, `low`, `high`, a `label` and a `title`. */
export function bands(title, tone, rows) {
  // A single point is drawn as a level stretch.
  const drawn = rows.length > 1 ? rows : [rows[0], rows[0]];
  const points = (key) => drawn.map((row, i) => `${(100 * i) / (drawn.length - 1)},${100 - 100 * row[key]}`);
  const width = 100 / Math.max(rows.length - 1, 0.5);
  const hover = (row, i) =>
    svg("rect", { x: width * (i - 0.5), width, y: 0, height: 100 }, svg("title", row.title));
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg(`polygon.${tone}`, { points: [...points("high"), ...points("low").reverse()].join(" ") }),
    svg(`polyline.${tone}`, { points: points("value").join(" ") }),
    rows.map(hover),
  );
  const chart = frame(title, ["100%", "50%", "0%"], plot, [rows[0].label, "now"]);
  chart.classList.add("curves", "bands");
  return chart;
}

/** Shares over an `x` from 0 to 1, with an upright line at each of `marks`, which are `[x, className]`. */
export function curves(title, series, rows, x, marks) {
  function line({ key, tone }) {
    const points = rows
      .filter((row) => row[key] != null)
      .map((row) => `${100 * row[x]},${100 - 100 * row[key]}`);
    return svg(`polyline.${tone}`, { points: points.join(" ") });
  }
  const upright = ([at, kind]) => svg(`line.${kind}`, { x1: 100 * at, x2: 100 * at, y1: 0, y2: 100 });
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    marks.map(upright),
    series.map(line),
  );
  const chart = frame(title, ["100%", "50%", "0%"], plot, ["0", "0.25", "0.5", "0.75", "1"]);
  chart.classList.add("curves");
  return chart;
}
