// What the bot has answered, by source and by intent.

import { h } from "../core/dom.js";
import { DAY, TIME, count, number, percent } from "../core/format.js";
import { REASONS } from "../playground/why.js";
import { columns, legend } from "../ui/charts.js";
import { select } from "../ui/forms.js";
import { paged } from "../ui/table.js";
import { card, empty, ranking, toolCard } from "../ui/widgets.js";

const SERIES = [
  { key: "rule", label: "By a rule", tone: "good" },
  { key: "model", label: "By the model", tone: "accent" },
  { key: "fallback", label: "Fallback", tone: "warn" },
];
const PERIODS = [
  [1, "Last 24 hours"],
  [7, "Last 7 days"],
  [30, "Last 30 days"],
  [90, "Last 90 days"],
];
const HOUR_MS = 3_600_000;

/** The counts of the period that the address names, or else of the one that suits the project's age. */
export async function loadAnswers({ api, params }) {
  async function load(days) {
    const hours = Math.ceil((Date.now() - buckets([], days)[0].from) / HOUR_MS);
    return { days, ...(await api.get("/activity", { query: { hours: Math.min(hours, 90 * 24) } })) };
  }
  const chosen = PERIODS.find(([days]) => days === Number(params.days))?.[0];
  const found = await load(chosen ?? 7);
  const young = found.since && Date.now() - new Date(found.since) < 23 * HOUR_MS;
  return young && !chosen ? { ...found, days: 1 } : found;
}

/** `position` keeps the page of intents from one drawing to the next. */
export function answersCard({ params, remember }, { days, hours, intents, since }, changed, position) {
  if (!since) {
    const advice = "Once your bot asks, its answers are counted here. The playground's are not.";
    return card("Answers", empty("connect", "No messages yet", advice));
  }
  function onchange() {
    params.days = period.value;
    remember({ days: period.value });
    changed();
  }
  const period = select(PERIODS, days, { "aria-label": "Period", onchange });
  const rows = buckets(hours, days);
  const sum = (of) => rows.reduce((total, row) => total + (of(row) ?? 0), 0);
  const total = sum((row) => row.rule + row.model + row.fallback);
  const shares = SERIES.map((one) => ({
    ...one,
    label: `${one.label} ${percent(total ? sum((row) => row[one.key]) / total : null)}`,
  }));
  const fallbacks = sum((row) => row.fallback);
  const reasons = [...new Set(rows.flatMap((row) => Object.keys(row.reasons)))]
    .map((reason) => [reason, sum((row) => row.reasons[reason])])
    .sort((a, b) => b[1] - a[1])
    .map(([reason, n]) => [h("span", { title: REASONS[reason] }, reason), n / fallbacks, number(n)]);
  const answered = Object.entries(intents).sort((a, b) => b[1] - a[1]);
  const bars = (page) => ranking(page.map(([intent, n]) => [intent, n / answered[0][1], number(n)]));
  const title = `${count(total, "answer")}: ${shares.map(({ label }) => label).join(", ")}`;
  return toolCard(
    "Answers",
    period,
    h("div.row.spread", h("strong", count(total, "answer")), legend(shares)),
    columns(title, SERIES, rows),
    h(
      "div.columns.apart",
      answered.length > 0 && h("div.stack", h("h3", "By intent"), paged(answered, 10, bars, position)),
      fallbacks > 0 && h("div.stack", h("h3", "Why it fell back"), ranking(reasons)),
    ),
  );
}

/** Hours for one day, and else the viewer's own days. */
function buckets(hours, days) {
  function start(back) {
    if (days === 1) return new Date((Math.floor(Date.now() / HOUR_MS) - back) * HOUR_MS);
    const now = new Date();
    return new Date(now.getFullYear(), now.getMonth(), now.getDate() - back);
  }
  const length = days === 1 ? 24 : days;
  const rows = Array.from({ length }, (_, index) => {
    const from = start(length - 1 - index);
    return {
      from,
      label: (days === 1 ? TIME : DAY).format(from),
      rule: 0,
      model: 0,
      fallback: 0,
      reasons: {},
    };
  });
  for (const hour of hours) {
    const at = new Date(hour.start);
    const row = rows.findLast(({ from }) => from <= at);
    if (!row) continue;
    for (const { key } of SERIES) row[key] += hour[key];
    for (const [reason, n] of Object.entries(hour.reasons))
      row.reasons[reason] = (row.reasons[reason] ?? 0) + n;
  }
  return rows;
}
