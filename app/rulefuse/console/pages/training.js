import { api as server, isUnfinished } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, number, percent } from "../core/format.js";
import { go } from "../core/route.js";
import { compare } from "../evaluation/comparison.js";
import { button, checkbox, field, form, select, submit } from "../ui/forms.js";
import { watch } from "../ui/job.js";
import { complain, toast } from "../ui/toast.js";
import { versionsCard } from "../ui/versions.js";
import { card, empty, heading, intentNames, linkButton, notice } from "../ui/widgets.js";

const COLUMNS = [
  ["Recipe", (row) => row.recipe, "fact"],
  ["Rule revision", (row) => (row.revision < 0 ? "–" : row.revision), "figure"],
  ["Examples", (row) => number(row.report.examples ?? 0), "figure"],
  [
    "Conversations",
    ({ report: { prior } }) =>
      prior ? h("span", { title: prior.reason }, prior.used ? number(prior.conversations) : "not used") : "–",
    "figure",
  ],
  ["Test accuracy when trained", (row) => percent(row.test_accuracy), "figure"],
];
const NAMED = 5;

export async function training(context) {
  const { api, name, signal } = context;
  const [notices, running, versions] = [h("div.stack"), h("div.stack"), h("div")];
  const [watched, lastRequest] = [new Set(), `rulefuse.training.${name}`];

  async function evaluate({ model }) {
    const { total } = await api.get("/examples", { query: { test: true, limit: 1 } });
    const query = total ? { job: (await api.post("/evaluate", { json: { model } })).id } : { model };
    if (!signal.aborted) go(name, "evaluation", query);
  }

  // Another model may have gone live since the page was drawn.
  async function compareWithLive({ model }, activate) {
    const live = (await draw()).find((row) => row.active)?.model;
    if (live === model) return toast(`Model ${model} has been made live meanwhile.`);
    await compare(context, live, model, activate);
  }

  const links = (row, activate) => [
    button("Evaluate", () => evaluate(row), { kind: "small" }),
    context.project.model &&
      !row.active &&
      button("Compare…", () => compareWithLive(row, activate), { kind: "small" }),
  ];

  async function draw() {
    const [{ models }, { jobs }] = await Promise.all([
      api.get("/models"),
      api.get("/jobs", { query: { kind: "train" } }),
      context.refresh(),
    ]);
    const unfinished = jobs.filter(isUnfinished);
    for (const job of unfinished.toReversed()) if (!watched.has(job.id)) follow(job).catch(complain);
    fill(notices, !unfinished.length && [modelNotices(context, jobs[0]), learntNotice(context)]);
    const view = { columns: COLUMNS, links, changed: draw };
    const none = !unfinished.length && noModel(context);
    fill(versions, models.length ? versionsCard(api, "/models", models, view) : none);
    return models;
  }

  async function follow(job) {
    watched.add(job.id);
    const { status, result } = await watch(running, "Training", job, signal);
    if (status === "succeeded")
      toast(`Model ${result.model} ${result.activated ? "is live" : "is trained, and not live"}.`);
    if (status === "cancelled") toast("The training was cancelled.");
    await draw();
  }

  const [{ recipes }, [newest]] = await Promise.all([server.get("/recipes", { signal }), draw()]);
  // A training that is running, or that failed, has left no model to read its options from.
  const last = JSON.parse(sessionStorage.getItem(lastRequest)) ?? newest ?? {};
  const describe = () => fill(about, recipes[recipe.value]);
  const about = h("p.muted.small");
  const recipe = select(Object.keys(recipes), last.recipe in recipes ? last.recipe : "default", {
    onchange: describe,
  });
  const seed = h("input", {
    type: "number",
    min: 0,
    max: 2 ** 32 - 1,
    value: String(last.seed ?? 0),
    required: true,
  });
  const encoder = h("input", { name: "encoder", value: last.encoder, placeholder: "Chosen by language" });
  const activate = checkbox(last.activate ?? true);
  async function start() {
    const json = {
      recipe: recipe.value,
      seed: seed.valueAsNumber,
      encoder: encoder.value.trim() || null,
      activate: activate.checked,
    };
    const job = await api.post("/train", { json });
    sessionStorage.setItem(lastRequest, JSON.stringify(json));
    if (watched.has(job.id)) toast("That training is under way already.");
    await draw();
  }
  describe();
  return [
    heading(
      "Training",
      "A training learns the rules, the examples and their entities afresh. The live model serves until the next is ready.",
    ),
    notices,
    card(
      "Train a model",
      form(
        start,
        h(
          "div.fields",
          field("Recipe", recipe),
          field("Encoder", encoder),
          field("Seed", seed),
          submit("Train"),
        ),
        about,
        field(
          "Make it live when it is ready",
          activate,
          "Unless it does worse on the tests or on labelled messages. Untick this to compare it first.",
        ),
      ),
    ),
    running,
    versions,
  ];
}

/** Examples that the model has taken in by instant learning need no training. */
export const isOutOfDate = (project) =>
  project.unlearnt > 0 || project.changed_since_training.includes("rules");

/** What is wrong with the live model. Each notice gets a copy of the `link`. */
export function modelNotices({ project }, lastJob, link) {
  const untrained = project.untrained_intents ?? [];
  const say = (tone, words) => notice(tone, words, link?.cloneNode(true));
  const stale = [
    `Model ${project.model} is out of date. `,
    project.unlearnt
      ? `It has not taken in ${count(project.unlearnt, "change")} to the examples: train again${project.instant_learning ? "" : ", or turn on instant learning in the settings"}.`
      : "The rules have changed since it was trained. They count already; train again for the model to learn from them.",
    untrained.length > 0 && [
      " It cannot answer ",
      intentNames(untrained.slice(0, NAMED)),
      untrained.length > NAMED ? ` or ${count(untrained.length - NAMED, "other intent")}.` : ".",
    ],
  ];
  return [
    project.model_error && say("bad", project.model_error),
    lastJob?.status === "failed" && say("bad", `The last training failed. ${lastJob.error}`),
    isOutOfDate(project) && say("warn", stale),
  ];
}

const learntNotice = ({ project }) =>
  project.instant_learning &&
  project.model_stale &&
  !isOutOfDate(project) &&
  notice(
    "plain",
    `Model ${project.model} has taken in the changes to the examples. Only a training learns their entity annotations.`,
  );

const noModel = ({ href }) =>
  empty(
    "training",
    "No model yet",
    "Until there is one, only rules answer. A handful of examples for each intent is enough to start.",
    linkButton("Go to the examples", href("examples")),
  );
