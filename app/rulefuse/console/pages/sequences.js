import { isUnfinished } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, lines, number, percent } from "../core/format.js";
import { settled, staleGuard } from "../core/tasks.js";
import { codeBlock, curl } from "../ui/code.js";
import { ask, confirm } from "../ui/dialog.js";
import { SLUG, button, checkbox, field, select } from "../ui/forms.js";
import { watch } from "../ui/job.js";
import { complain } from "../ui/toast.js";
import { versionsCard } from "../ui/versions.js";
import { badge, empty, heading, notice, ranking, said } from "../ui/widgets.js";

const TASKS = { predict: "Predicts the next intent", classify: "Labels a conversation, such as a loop" };
const SAMPLES = {
  predict: [
    "greet find_room book_room affirm goodbye",
    "greet find_room ask_price book_room affirm goodbye",
    "find_room ask_price deny find_room book_room affirm",
    "greet cancel_booking affirm goodbye",
  ],
  classify: [
    "loop: ask_price deny ask_price deny",
    "loop: find_room null find_room null",
    "loop: cancel_booking greet cancel_booking greet",
    "fine: greet find_room book_room affirm",
    "fine: find_room ask_price deny goodbye",
    "fine: greet cancel_booking affirm goodbye",
  ],
};
const MOST_CONVERSATIONS = 10000;
const COLUMNS = [
  ["Task", (row) => row.task, "fact"],
  ["Network", (row) => row.report.network.toUpperCase(), "fact"],
  ["Fusion", (row) => row.report.fusion, "fact"],
  ["Vocabulary", (row) => number(row.report.vocabulary), "figure"],
  ["Validation accuracy", (row) => percent(row.report.validation_accuracy), "figure"],
];

// A token that holds a space or starts with a quote is written in quotes, with its own quotes doubled.
const tokensOf = (text) =>
  [...text.matchAll(/"((?:[^"]|"")*)"|\S+/g)].map(([whole, inner]) => inner?.replaceAll('""', '"') ?? whole);
const written = (tokens) =>
  tokens.map((token) => (/^$|^"|\s/.test(token) ? `"${token.replaceAll('"', '""')}"` : token)).join(" ");

/** The intents of each conversation that has a next one to learn. A turn without one is the token `null`. */
async function conversationsOf(api) {
  const { conversations } = await api.get("/conversations", { query: { limit: MOST_CONVERSATIONS } });
  return conversations
    .filter(({ turns }) => turns.filter((turn) => turn.intent !== null).length > 1)
    .map(({ turns }) => turns.map((turn) => turn.intent ?? "null"));
}

export async function sequences(context) {
  const { api, params, signal } = context;
  const [running, failure, place] = [h("div.stack"), h("div.stack"), h("div.stack")];
  // One field for every model and version, so that the same tokens can be tried on each.
  const input = h("input.message", {
    "aria-label": "Tokens",
    placeholder: "The intents so far, with spaces between them",
    autocomplete: "off",
    "data-focus": true,
  });
  const newest = staleGuard();
  let [chosen, known, sample] = [params.model, {}, ""];

  async function draw() {
    const overtaken = newest();
    known = (await api.get("/sequences")).sequences;
    const models = Object.entries(known);
    if (!models.length) {
      const advice =
        "One can predict a user's next intent, for your bot to offer, or spot a conversation that goes in circles, even between intents that it has never seen.";
      return fill(place, empty("sequences", "No sequence models yet", advice, trainButton()));
    }
    const [name, version] = models.find(([id]) => id === chosen) ?? models[0];
    const path = `/sequences/${name}/models`;
    const { models: versions } = await api.get(path);
    if (overtaken()) return;
    context.remember({ model: name });
    chosen = name;
    if (input.value === sample) input.value = sample = written(version.report.sample ?? []);
    const choose = async (id) => {
      chosen = id;
      await draw();
      input.focus();
    };
    const item = ([id, { task }]) =>
      button([h("strong", id), h("small.muted", TASKS[task])], () => choose(id), {
        kind: "choice",
        "aria-current": id === name && "true",
      });
    const typing = document.activeElement === input;
    fill(
      place,
      h("div.split", h("div.choices", models.map(item)), modelCard(context, name, version, input, draw)),
      versionsCard(api, path, versions, { columns: COLUMNS, changed: draw }),
    );
    if (typing) input.focus();
  }

  const showFailure = (job) =>
    job?.status === "failed" && fill(failure, notice("bad", `The last training failed. ${job.error}`));

  async function follow(job) {
    const ended = await watch(running, "Training a sequence model", job, signal);
    showFailure(ended);
    if (ended.status === "succeeded") await draw();
  }

  const started = (name, job) => {
    chosen = name;
    fill(failure);
    follow(job).catch(complain);
  };
  const trainButton = () =>
    button("Train a model…", () => train(api, known, chosen, started), { kind: "primary", symbol: "plus" });
  const [{ jobs }] = await Promise.all([api.get("/jobs", { query: { kind: "sequence" } }), draw()]);
  showFailure(jobs[0]);
  for (const job of jobs.filter(isUnfinished).toReversed()) follow(job).catch(complain);
  return [
    heading(
      "Sequences",
      "Predict a user's next intent, or spot a loop. Answers need no model from here: a training learns from the project's conversations by itself.",
      trainButton(),
    ),
    failure,
    running,
    place,
  ];
}

function modelCard({ api, signal, name: project }, name, { task, model, report }, input, removed) {
  const [result, call] = [h("div.stack"), h("div")];
  const url = new URL(`projects/${project}/sequences/${name}/${task}`, location.href).href;
  const run = settled(120, signal, async (overtaken) => {
    const tokens = tokensOf(input.value);
    fill(call, codeBlock(curl(url, "YOUR_KEY", JSON.stringify({ tokens })).join("\n")));
    if (!tokens.length)
      return fill(
        result,
        h(
          "p.muted",
          `Type intents, or any tokens, with spaces between them. The model reads the last ${report.context}, known to it or not.`,
        ),
      );
    try {
      const answer = await api.post(`/sequences/${name}/${task}`, { json: { tokens, top_k: 8 }, signal });
      if (!overtaken()) fill(result, describe(tokens, answer));
    } catch (error) {
      fill(result, notice(error.status === 422 ? "plain" : "bad", error.message));
    }
  });
  input.oninput = run;

  function append(token) {
    input.value = `${input.value.trimEnd()} ${written([token])}`;
    input.focus();
    run();
  }

  function describe(tokens, answer) {
    const read = tokens.slice(-report.context).map((token) => h("span.token", said(token)));
    const outcome =
      task === "predict"
        ? button(said(answer.token), () => append(answer.token), { kind: "primary", title: "Append it" })
        : h("strong.token.label", said(answer.label));
    const rows = answer.ranking.map((row) =>
      task === "predict" ? [row.token, row.probability] : [row.label, row.confidence],
    );
    return [h("div.row", { role: "status" }, read, h("span.muted", "→"), outcome), ranking(rows)];
  }

  async function remove() {
    if (
      await confirm(`Delete ${name}?`, "All of its versions are deleted for good.", "Delete", () =>
        api.delete(`/sequences/${name}`),
      )
    )
      await removed();
  }

  run();
  return h(
    "section.card",
    { "aria-label": name },
    h(
      "div.row.spread",
      h("h2", name, badge("plain", `version ${model}`)),
      button("Delete…", remove, { kind: "small" }),
    ),
    input,
    result,
    h("h3", "The call"),
    call,
  );
}

/** Opens on the model that is shown. A new version has the live one's options: callers rely on its task. */
function train(api, known, shown, started) {
  const live = () => (Object.hasOwn(known, name.value) ? known[name.value] : null);
  const name = h("input", { ...SLUG, value: Object.hasOwn(known, shown) ? shown : "", oninput: adopt });
  const task = select(Object.entries(TASKS), undefined, { onchange: warn });
  const [advice, agreed] = [h("p.muted.small"), checkbox(false)];
  const consent = field(
    "Change its task",
    agreed,
    "Programs that call this model for its present task will be refused.",
  );
  function adopt() {
    const model = live();
    if (model) [task.value, network.value] = [model.task, model.report.network];
    fusion.value = model?.report.fusion ?? "";
    fill(
      advice,
      model
        ? `This makes a new version of ${name.value}. Another name makes a new model.`
        : "This makes a new model.",
    );
    warn();
  }
  function warn() {
    agreed.required = Boolean(live()) && live().task !== task.value;
    consent.hidden = !agreed.required;
    own.hidden = task.value !== "predict";
    if (data.value === sample) data.value = sample = SAMPLES[task.value].join("\n");
  }
  const network = select([
    ["lstm", "LSTM"],
    ["gru", "GRU"],
    ["rnn", "RNN"],
    ["ffnn", "Feed-forward"],
  ]);
  const fusion = select([["", "Best for the task"], "early", "mid", "late", "none"]);
  const data = h("textarea.mono", {
    name: "sequences",
    "data-items": "Sequence token",
    rows: 8,
    required: true,
  });
  let sample = "";
  const source = h("span.muted.small", { role: "status" });
  async function takeConversations() {
    const found = await conversationsOf(api);
    if (found.length) data.value = found.map(written).join("\n");
    fill(
      source,
      found.length
        ? `Took ${count(found.length, "conversation")}.`
        : "There are none with intents yet. Import some, or keep messages and send their conversation.",
    );
  }
  const own = h("div.row", button("Use the project's conversations", takeConversations, { kind: "small" }), source);
  async function start() {
    const json = {
      task: task.value,
      network: network.value,
      fusion: fusion.value || null,
      sequences: lines(data.value).map(tokensOf),
    };
    if (task.value === "classify") {
      const rows = lines(data.value).map((line) => /^(.+?)\s*:\s+(.+)$/.exec(line) ?? line);
      const unlabelled = rows.find((row) => typeof row === "string");
      if (unlabelled) throw new Error(`“${unlabelled}” has no label. Write it as “label: tokens”.`);
      Object.assign(json, {
        labels: rows.map((row) => row[1]),
        sequences: rows.map((row) => tokensOf(row[2])),
      });
    }
    started(name.value, await api.post(`/sequences/${name.value}/train`, { json }));
  }
  const fields = [
    h("div.fields", field("Name", name), field("Task", task)),
    advice,
    consent,
    h("div.fields", field("Network", network), field("Fusion", fusion)),
    field(
      "Sequences, one a line",
      data,
      "Intents, or any tokens, with spaces between them; a name with spaces goes in quotes. To label, start each line with its label and a colon.",
    ),
    own,
  ];
  adopt();
  return ask("Train a sequence model", fields, "Train", start);
}
