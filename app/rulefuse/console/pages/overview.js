import { isUnfinished } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { pause, staleGuard } from "../core/tasks.js";
import { answersCard, loadAnswers } from "../overview/answers.js";
import { qualityCard } from "../overview/quality.js";
import { acceptDrops, importButton } from "../transfer/files.js";
import { importFile } from "../transfer/importing.js";
import { icon } from "../ui/icons.js";
import { workerNotice } from "../ui/job.js";
import { complain } from "../ui/toast.js";
import { card, heading, linkButton, notice, stats } from "../ui/widgets.js";
import { modelNotices } from "./training.js";

const POLL_MS = 3000;
// An open page keeps a slow server busy for at most a fifth of the time.
const REST = 4;

export async function overview(context) {
  const { api, name, signal } = context;
  const [top, measured, answers] = [h("div.stack"), h("div"), h("div")];
  const [newest, drawn, position] = [staleGuard(), new Map(), {}];
  const take = (file) => importFile(context, file, changed);
  const changed = () => context.refresh().then(draw).catch(complain);
  let [measuredAt, measuring] = [];

  /** What has not changed keeps its focus, and whatever is unfolded. */
  function show(place, facts, build) {
    if (drawn.get(place) !== JSON.stringify(facts)) fill(place, build());
    drawn.set(place, JSON.stringify(facts));
  }

  async function draw() {
    const overtaken = newest();
    const [state, activity] = await Promise.all([loadState(context), loadAnswers(context)]);
    if (overtaken()) return;
    const connected = Boolean(activity.since);
    show(top, [context.project, state, connected], () => summary(context, state, connected, take));
    show(answers, activity, () => answersCard(context, activity, changed, position));
    measuring = measure(connected).catch((error) => {
      drawn.delete(measured);
      fill(measured, notice("bad", `The quality could not be measured. ${error.message}`));
    });
  }

  async function measure(connected) {
    const { messages: _, inbox, ...basis } = context.project;
    const now = JSON.stringify([basis, connected, inbox > 0]);
    if (now === measuredAt) return;
    const quality = await api.get("/quality");
    measuredAt = now;
    const wanted = connected || inbox > 0 || quality.labelled > 0;
    show(measured, [quality, wanted], () => wanted && qualityCard(context, quality));
  }

  async function keepUp() {
    for (let took = 0; ;) {
      await pause(Math.max(POLL_MS, REST * took));
      if (signal.aborted) return;
      const start = performance.now();
      // A server that is away is asked again.
      if (!document.hidden)
        await context
          .refresh()
          .then(draw)
          .catch(() => {});
      await measuring;
      took = performance.now() - start;
    }
  }

  await draw();
  keepUp();
  const page = [top, measured, answers];
  return [
    heading("Overview", `The project ${name}.`),
    workerNotice(signal),
    page,
    acceptDrops(context, take),
  ];
}

async function loadState({ api }) {
  const [{ intents }, { models }, { jobs: trainings }, { jobs: evaluations }, samples] = await Promise.all([
    api.get("/intents"),
    api.get("/models"),
    api.get("/jobs", { query: { kind: "train", limit: 1 } }),
    api.get("/jobs", { query: { kind: "evaluate" } }),
    api.get("/examples", { query: { origin: "sample", limit: 1 } }),
  ]);
  const live = models.find((model) => model.active);
  const ofLive = (job) => job.status === "succeeded" && new Date(job.created_at) > new Date(live.created_at);
  return {
    intents: intents.length,
    training: trainings.some(isUnfinished),
    lastTraining: trainings.find((job) => !isUnfinished(job)),
    aside: models[0]?.held_back ? models[0] : null,
    tested: Boolean(live) && (live.test_accuracy != null || evaluations.some(ofLive)),
    sampled: Boolean(live) && samples.total > 0,
  };
}

function summary(context, { intents, training, lastTraining, aside, tested, sampled }, connected, take) {
  const { href, project } = context;
  const link = (label, page) => (kind) => linkButton(label, href(page), kind);
  const [advice, action] = training
    ? ["A model is being trained. Rules answer meanwhile.", "Follow the training"]
    : aside
      ? [`Model ${aside.model} is trained, and not live yet.`, "Put it live"]
      : ["A model answers the phrasings that no rule covers.", "Train a model"];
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
      done: project.model !== null,
      advice,
      state: `Model ${project.model} is live.`,
      actions: link(action, "training"),
    },
    {
      title: "Test",
      done: tested || sampled,
      advice: "See what it gets wrong before your users do. No test set is needed.",
      state: tested ? `Model ${project.model} has been evaluated.` : "Random samples are being labelled.",
      actions: (kind) => [link("Evaluate", "evaluation")(kind), link("Try a message", "playground")("")],
    },
    {
      title: "Connect",
      done: connected,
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
  const toTraining = linkButton("Go to training", href("training"), "small");
  return [
    !training && modelNotices(context, lastTraining, toTraining),
    aside &&
      project.model &&
      notice("plain", `Model ${aside.model} is not live. ${aside.held_back}`, toTraining),
    next && card(`Next step: ${next.title.toLowerCase()}`, h("ol.steps", steps.map(step))),
    (connected || project.inbox > 0) && inboxNotice(context),
    stats(
      figure("Intents", number(intents), "intents"),
      figure("Examples", number(project.examples), "examples"),
      figure("Rules", number(project.rules), "rules"),
      figure("Live model", project.model ?? "none", "training"),
    ),
  ];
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
