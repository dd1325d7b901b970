import { api as server, isUnfinished } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { number, percent } from "../core/format.js";
import { field, form, select, submit } from "../ui/forms.js";
import { watch } from "../ui/job.js";
import { complain, toast } from "../ui/toast.js";
import { versionsCard } from "../ui/versions.js";
import { card, empty, heading, linkButton, notice } from "../ui/widgets.js";

const COLUMNS = [
  ["Recipe", (row) => row.recipe],
  ["Rule revision", (row) => (row.revision < 0 ? "–" : row.revision), "figure"],
  ["Examples", (row) => number(row.report.examples ?? 0), "figure"],
  ["Test accuracy", (row) => percent(row.test_accuracy), "figure"],
];

export async function training(context) {
  const { api, signal } = context;
  const [notices, running, versions] = [h("div.stack"), h("div.stack"), h("div")];
  const watched = new Set();
  const links = ({ model }) =>
    h("a.button.small", { href: context.href("evaluation", { model }) }, "Evaluate");

  async function draw() {
    const [{ models }, { jobs }] = await Promise.all([
      api.get("/models"),
      api.get("/jobs", { query: { kind: "train" } }),
      context.refresh(),
    ]);
    const unfinished = jobs.filter(isUnfinished);
    for (const job of unfinished.toReversed()) if (!watched.has(job.id)) follow(job).catch(complain);
    fill(notices, !unfinished.length && warnings(context, jobs[0]));
    const view = { columns: COLUMNS, links, changed: draw };
    fill(versions, models.length ? versionsCard(api, "/models", models, view) : noModel(context));
  }

  async function follow(job) {
    watched.add(job.id);
    const { status, result } = await watch(running, "Training", job, signal);
    if (status === "succeeded")
      toast(`Model ${result.model} ${result.activated ? "is live" : "is trained, but was held back"}.`);
    if (status === "cancelled") toast("The training was cancelled.");
    await draw();
  }

  const [{ recipes }] = await Promise.all([server.get("/recipes", { signal }), draw()]);
  const about = h("p.muted.small", recipes.default);
  const recipe = select(Object.keys(recipes), "default", {
    onchange: () => fill(about, recipes[recipe.value]),
  });
  const seed = h("input", { type: "number", min: 0, max: 2 ** 32 - 1, value: "0", required: true });
  const encoder = h("input", { placeholder: "Chosen by language" });
  async function start() {
    await api.post("/train", {
      json: { recipe: recipe.value, seed: seed.valueAsNumber, encoder: encoder.value.trim() || null },
    });
    await draw();
  }
  return [
    heading(
      "Training",
      "The model learns from the rules, examples and messages. The live one serves until the next is ready.",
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
      ),
    ),
    running,
    versions,
  ];
}

function warnings({ project }, lastJob) {
  const changed = project.changed_since_training.join(" and ");
  return [
    project.model_error && notice("bad", project.model_error),
    lastJob?.status === "failed" && notice("bad", `The last training failed. ${lastJob.error}`),
    project.model_stale &&
      notice(
        "warn",
        `Model ${project.model} is out of date: the ${changed} have changed since it was trained. Rule edits count already; train again for the model to learn the rest.`,
      ),
  ];
}

const noModel = ({ href }) =>
  empty(
    "training",
    "No model yet",
    "Until there is one, only rules answer. A handful of examples for each intent is enough to start.",
    linkButton("Go to the examples", href("examples")),
  );
