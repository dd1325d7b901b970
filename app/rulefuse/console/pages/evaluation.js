import { isUnfinished } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, date, number, percent } from "../core/format.js";
import { pattern } from "../editor/syntax.js";
import { field, form, select, submit } from "../ui/forms.js";
import { watch } from "../ui/job.js";
import { pagedTable } from "../ui/table.js";
import { complain } from "../ui/toast.js";
import { badge, card, empty, heading, intentName, notice, stats } from "../ui/widgets.js";
import { confusions } from "./confusions.js";

const MOST_SENT = 10_000;

export async function evaluation(context) {
  const { api, params, project, signal } = context;
  const [{ models }, { jobs }, { total: tests }] = await Promise.all([
    api.get("/models"),
    api.get("/jobs", { query: { kind: "evaluate" } }),
    api.get("/examples", { query: { test: true, limit: 1 } }),
  ]);
  const [running, place] = [h("div.stack"), h("div.stack")];

  async function follow(job) {
    const ended = await watch(
      running,
      isUnfinished(job) ? "Evaluating" : "Loading the last report",
      job,
      signal,
    );
    if (ended.status === "succeeded") fill(place, report(context, ended));
    if (ended.status === "failed") fill(place, notice("bad", `The evaluation failed. ${ended.error}`));
  }

  const others = project.examples - tests;
  const sets = [
    ["test", count(tests, "test example")],
    [
      "training",
      `${others > MOST_SENT ? "The first " : ""}${count(Math.min(others, MOST_SENT), "training example")} (flatters a model)`,
    ],
  ];
  const set = select(sets, tests || !others ? "test" : "training");
  const versions = models.map((row) => [
    row.model,
    `Model ${row.model}${row.active ? " (live)" : ""} · ${row.recipe}`,
  ]);
  const wanted = models.find((row) => String(row.model) === params.model) ?? models.find((row) => row.active);
  const model = select(models.length ? versions : [["", "None: rules alone"]], wanted?.model);
  async function start() {
    const json = { model: Number(model.value) || null };
    if (set.value === "training") {
      const query = { test: false, limit: MOST_SENT };
      const { examples } = await api.getForWrite("/examples", { query });
      if (!examples.length) throw new Error("The project has no training examples.");
      json.examples = examples.map(({ text, intent }) => ({ text, intent }));
    }
    await follow(await api.post("/evaluate", { json }));
  }

  const last = jobs.find((job) => job.status !== "cancelled");
  if (last) follow(last).catch(complain);
  else
    fill(
      place,
      empty(
        "evaluation",
        "No evaluation yet",
        "Keep some examples as tests, which no model trains on, and see here what is answered wrongly.",
      ),
    );
  return [
    heading("Evaluation", "How the live rules and a model do on labelled examples."),
    h(
      "section.card",
      form(start, h("div.fields", field("Examples", set), field("Model", model), submit("Evaluate"))),
    ),
    running,
    place,
  ];
}

function report(context, { result, finished_at: at }) {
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
  const subject = `${result.model === null ? "No model" : `Model ${result.model}`} with revision ${result.revision}, on ${count(result.examples, "example")} · ${date(at)}`;
  const { project } = context;
  const used = result.rules
    .filter((rule) => rule.matched)
    .sort((a, b) => a.precision - b.precision || b.matched - a.matched);
  return [
    h(
      "div.row.spread",
      h(
        "p.row",
        subject,
        (result.revision !== project.revision || result.model !== project.model) &&
          badge("warn", "not what is live now"),
      ),
      view,
    ),
    result.unknown_intents.length > 0 &&
      notice("warn", `The project has no rule or example for: ${result.unknown_intents.join(", ")}.`),
    body,
    used.length > 0 && card("Rules that matched, least precise first", pagedTable(RULE_COLUMNS, used, 10)),
  ];
}

const INTENT_COLUMNS = [
  ["Intent", (row) => intentName(row.intent), "grow"],
  ["Examples", (row) => number(row.support), "figure"],
  ["Precision", (row) => percent(row.precision), "figure"],
  ["Recall", (row) => percent(row.recall), "figure"],
  ["F1", (row) => percent(row.f1), "figure"],
];
const RULE_COLUMNS = [
  ["Rule", (row) => pattern(row.mode === "decide" ? row.pattern : `${row.mode}: ${row.pattern}`), "grow"],
  ["Intent", (row) => intentName(row.intent)],
  ["Matched", (row) => number(row.matched), "figure"],
  ["Precision", (row) => percent(row.precision), "figure"],
  ["Coverage", (row) => percent(row.coverage), "figure"],
];
