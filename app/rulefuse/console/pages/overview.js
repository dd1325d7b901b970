import { follow, isUnfinished } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, number, percent } from "../core/format.js";
import { REASONS } from "../playground/why.js";
import { acceptDrops, importButton } from "../transfer/files.js";
import { importFile } from "../transfer/importing.js";
import { columns, legend } from "../ui/charts.js";
import { select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { workerNotice } from "../ui/job.js";
import { complain } from "../ui/toast.js";
import { card, empty, heading, linkButton, notice, ranking, stats, toolCard } from "../ui/widgets.js";
import { modelNotices } from "./training.js";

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
const [DAY, TIME] = [{ month: "short", day: "numeric" }, { timeStyle: "short" }].map(
  (style) => new Intl.DateTimeFormat(undefined, style),
);

export async function overview(context) {
  const { name, signal } = context;
  const place = h("div.stack");
  const take = (file) => importFile(context, file, changed);
  let followed;

  async function draw() {
    const { nodes, job } = await state(context, take);
    fill(place, nodes);
    if (!job || job.id === followed) return;
    followed = job.id;
    follow(job, null, signal).then(changed).catch(complain);
  }

  const changed = () => context.refresh().then(draw);
  await draw();
  return [heading("Overview", `The project ${name}.`), workerNotice(signal), place, acceptDrops(context, take)];
}

/** What the page shows, and the training that will change it. */
async function state(context, take) {
  const { api, href, project } = context;
  const [{ intents }, { models }, { jobs: trainings }, { jobs: evaluations }, { hours }] = await Promise.all([
    api.get("/intents"),
    api.get("/models"),
    api.get("/jobs", { query: { kind: "train", limit: 1 } }),
    api.get("/jobs", { query: { kind: "evaluate" } }),
    api.get("/activity", { query: { hours: 90 * 24 } }),
  ]);
  const live = models.find((model) => model.active);
  const training = trainings.find(isUnfinished);
  const link = (label, page) => (kind) => linkButton(label, href(page), kind);
  const steps = [
    {
      title: "Import or write",
      done: project.examples + project.rules > 0,
      advice: "Drop your bot's export or a table of examples here, or write some.",
      state: `${count(project.examples, "example")} and ${count(project.rules, "rule")}.`,
      actions: (kind) => [importButton(take, kind), link("Write", "examples")("")],
    },
    {
      title: "Train",
      done: Boolean(live),
      advice: training
        ? "A model is being trained. Rules answer meanwhile."
        : "A model answers the phrasings that no rule covers.",
      state: `Model ${project.model} is live.`,
      actions: link(training ? "Follow the training" : "Train a model", "training"),
    },
    {
      title: "Test",
      done: evaluations.some((job) => job.status === "succeeded") || live?.test_accuracy != null,
      advice: "See what it gets wrong before your users do. No test set is needed.",
      state:
        live?.test_accuracy == null
          ? "It has been evaluated."
          : `${percent(live.test_accuracy)} of the tests were right.`,
      actions: (kind) => [link("Evaluate", "evaluation")(kind), link("Try a message", "playground")("")],
    },
    {
      title: "Connect",
      done: hours.length > 0,
      advice: "Make a key, and copy a request for curl, Python, JavaScript or Rasa.",
      state: "Messages have come in.",
      actions: link("Connect your bot", "connect"),
    },
  ];
  const next = steps.find((step) => !step.done);
  const step = (one, index) =>
    h(
      `li.${one.done ? "done" : ""}`,
      { "aria-current": one === next && "step" },
      h("h3", h("span.number", one.done ? icon("check") : index + 1), one.title),
      h("p.muted", one.done ? one.state : one.advice),
      !one.done && h("div.row", one.actions(one === next ? "primary" : "")),
    );
  const figure = (label, value, page) => [label, h("a.quiet", { href: href(page) }, value)];
  const nodes = [
    !training && modelNotices(context, trainings[0], linkButton("Go to training", href("training"), "small")),
    next && card(`Next step: ${next.title.toLowerCase()}`, h("ol.steps", steps.map(step))),
    hours.length > 0 && inboxNotice(context),
    stats(
      figure("Intents", number(intents.length), "intents"),
      figure("Examples", number(project.examples), "examples"),
      figure("Rules", number(project.rules), "rules"),
      figure("Live model", project.model ?? "none", "training"),
      figure("Its test accuracy", percent(live?.test_accuracy), "evaluation"),
    ),
    traffic(context, hours),
  ];
  return { nodes, job: training };
}

function inboxNotice({ href, project }) {
  if (project.inbox) {
    const waits = `The inbox holds ${count(project.inbox, "message")} to learn from.`;
    const links = [
      linkButton("Review", href("inbox"), "small"),
      linkButton("Find new intents", href("inbox", { view: "topics" }), "small"),
    ];
    return notice("accent", waits, links);
  }
  const advice = "Keep your users' messages, and the inbox shows what the bot should learn next.";
  return (
    !project.keep_messages &&
    notice("plain", advice, linkButton("Open the settings", href("settings"), "small"))
  );
}

function traffic({ params, remember }, hours) {
  if (!hours.length) {
    const advice = "Once your bot asks, its answers are counted here. The playground's are not.";
    return card("Answers", empty("connect", "No messages yet", advice));
  }
  const body = h("div.stack");
  const young = Date.now() - new Date(hours[0].start) < 23 * HOUR_MS;
  const first = PERIODS.find(([days]) => days === Number(params.days))?.[0] ?? (young ? 1 : 7);
  function onchange() {
    params.days = period.value;
    remember({ days: period.value });
    draw();
  }
  const period = select(PERIODS, first, { "aria-label": "Period", onchange });
  function draw() {
    const rows = buckets(hours, Number(period.value));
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
    const title = `${count(total, "answer")}: ${shares.map(({ label }) => label).join(", ")}`;
    fill(
      body,
      h("div.row.spread", h("strong", count(total, "answer")), legend(shares)),
      columns(title, SERIES, rows),
      fallbacks > 0 && [h("h3", "Why it fell back"), ranking(reasons)],
    );
  }
  draw();
  return toolCard("Answers", period, body);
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
