import { api as server, isUnfinished } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { staleGuard } from "../core/tasks.js";
import { report } from "../evaluation/report.js";
import { setTestsAside } from "../examples/bulk.js";
import { button, field, form, select, submit } from "../ui/forms.js";
import { watch } from "../ui/job.js";
import { complain } from "../ui/toast.js";
import { empty, heading, notice } from "../ui/widgets.js";

const [MOST_SENT, FOLDS] = [10_000, 5];
const ADVICE = {
  tests: "Tests that the model was trained on are left out of the scores.",
  folds: `Trains ${FOLDS} models with this one's recipe, and tests each on the examples that it did not see. It takes as long as ${FOLDS} trainings, and changes nothing.`,
  given:
    "This finds mislabelled examples and rules that overreach. It says nothing of how a model does on new messages.",
};

export async function evaluation(context) {
  const { api, params, project, signal } = context;
  const [{ models }, { jobs }, { total: tests }] = await Promise.all([
    api.get("/models"),
    api.get("/jobs", { query: { kind: "evaluate" } }),
    api.get("/examples", { query: { test: true, limit: 1 } }),
  ]);
  const [running, place, advice] = [h("div.stack"), h("div.stack"), h("p.muted.small")];
  const newest = staleGuard();

  // The address names the job, so that a reload or a link shows this report and no other.
  async function follow({ id }) {
    const overtaken = newest();
    context.remember({ job: id });
    fill(place);
    let ended = await server.get(`/jobs/${encodeURIComponent(id)}`, { signal }).catch((error) => {
      if (error.status !== 404) throw error;
    });
    if (ended && isUnfinished(ended)) ended = await watch(running, "Evaluating", ended, signal);
    if (overtaken()) return;
    if (ended?.kind !== "evaluate")
      return fill(
        place,
        empty("evaluation", "That report is no longer kept", "Press Evaluate for a new one."),
      );
    if (ended.status === "cancelled") fill(place, notice("plain", "The evaluation was cancelled."));
    if (ended.status === "failed") fill(place, notice("bad", `The evaluation failed. ${ended.error}`));
    if (ended.status !== "succeeded") return;
    fill(place, report(context, ended));
    if (!touched) show(ended.result);
  }

  const others = project.examples - tests;
  const sets = [
    ["tests", count(tests, "test example")],
    ["folds", `Cross-validation, in ${FOLDS} folds`],
    [
      "given",
      `${others > MOST_SENT ? "The first " : ""}${count(Math.min(others, MOST_SENT), "training example")}`,
    ],
  ];
  let touched = false;
  function onchange() {
    touched = true;
    fill(advice, ADVICE[set.value]);
  }
  const set = select(sets, "", { onchange });
  const versions = models.map((row) => [
    row.model,
    `Model ${row.model}${row.active ? " (live)" : ""} · ${row.recipe}`,
  ]);
  const wanted = models.find((row) => String(row.model) === params.model);
  const model = select(
    project.model ? versions : [["", "None: rules alone"], ...versions],
    project.model ?? "",
    { onchange },
  );
  function show({ tested_on: on = "tests", model: version }) {
    set.value = on;
    if (models.some((row) => row.model === version)) model.value = version;
    fill(advice, ADVICE[set.value]);
  }
  show({ tested_on: tests || !others ? "tests" : models.length ? "folds" : "given", model: wanted?.model });

  async function start() {
    const json = { model: Number(model.value) || null, folds: set.value === "folds" ? FOLDS : null };
    if (set.value === "given") {
      const { examples } = await api.getForWrite("/examples", { query: { test: false, limit: MOST_SENT } });
      if (!examples.length) throw new Error("The project has no training examples.");
      json.examples = examples.map(({ text, intent, entities }) => ({ text, intent, entities }));
    }
    await follow(await api.post("/evaluate", { json }));
  }

  const last = params.job ? { id: params.job } : jobs.find((job) => job.status !== "cancelled");
  const title = wanted ? `Evaluate model ${wanted.model}` : "No evaluation yet";
  const hint = tests
    ? "Press Evaluate to see what is answered wrongly."
    : "The project has no test examples. Cross-validate, or set some aside and train again.";
  if (last && !wanted) follow(last).catch(complain);
  else fill(place, empty("evaluation", title, hint));
  const split = () => setTestsAside(context).then((done) => done && context.reload());
  return [
    heading(
      "Evaluation",
      "How the live rules and a model do on labelled examples.",
      others > 0 && button("Set tests aside…", split),
    ),
    h(
      "section.card",
      form(start, h("div.fields", field("Examples", set), field("Model", model), submit("Evaluate")), advice),
    ),
    running,
    place,
  ];
}
