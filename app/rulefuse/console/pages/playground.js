import { api as server } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { lines, percent, wordsOf } from "../core/format.js";
import { settled } from "../core/tasks.js";
import { draftOf } from "../editor/drafts.js";
import { pattern } from "../editor/syntax.js";
import { correct, examplesOf } from "../examples/editing.js";
import { corrections } from "../playground/correction.js";
import { createConversation } from "../playground/conversation.js";
import { entitiesCard, partsCard } from "../playground/entities.js";
import { reasons } from "../playground/why.js";
import { button, checkbox, field } from "../ui/forms.js";
import { onSelect } from "../ui/annotator.js";
import { entitySpan, highlight, marked } from "../ui/marks.js";
import { paged } from "../ui/table.js";
import { complain } from "../ui/toast.js";
import { badge, card, empty, heading, intentName, linkButton, notice, ranking, said } from "../ui/widgets.js";

const SOURCES = {
  rule: ["good", "Decided by a rule"],
  model: ["accent", "Answered by the model"],
  fallback: ["warn", "Fallback"],
};
const MODES = { decide: "good", hint: "accent", veto: "bad", entity: "plain", lookup: "plain" };
const STARTERS = 4;

export async function playground(context) {
  const { api, name, params, signal } = context;
  const result = h("div.stack");
  const message = h("input.message", {
    value: params.text,
    placeholder: "Type a message. Enter sends it, and the next one continues the conversation",
    "aria-label": "Message",
    maxlength: 5000,
    autocomplete: "off",
    dir: "auto",
    "data-focus": true,
  });
  const options = optionFields(params);
  const conversation = createConversation(params.history, () => classify());
  const request = (typed) => ({ ...conversation.asking(typed), project: name, explain: true, ...options.read() });
  let [file, starters, sending] = [{}, null, Promise.resolve()];

  const classify = settled(120, signal, async (overtaken) => {
    const json = request(message.value);
    const { text } = json;
    context.remember({ text: message.value, ...options.params(), ...conversation.params() });
    if (!text) {
      starters ??= someExamples(context).catch(() => []);
      return fill(result, welcome(context, starters, tryText));
    }
    try {
      const [answer, examples] = await Promise.all([
        server.post("/classify", { json, signal }),
        examplesOf(api, text),
      ]);
      if (file.revision !== answer.revision) file = await api.get("/rules", { query: { format: "json" } });
      if (overtaken()) return;
      const rules = new Map(file.rules.map((rule) => [rule.id, rule]));
      fill(result, verdict(context, answer, examples, classify), explained(context, answer, rules));
    } catch (error) {
      fill(result, notice("bad", error.message));
    }
  });

  // In turn, since each message needs the answer to the one before.
  message.onkeydown = ({ key, isComposing }) => {
    const text = message.value;
    if (key !== "Enter" || isComposing || !text.trim()) return;
    message.value = "";
    sending = sending
      .then(async () => conversation.add(await server.post("/classify", { json: request(text), signal })))
      .catch((error) => {
        message.value ||= text;
        fill(result, notice("bad", error.message));
      });
  };

  function tryText(text) {
    message.value = text;
    message.focus();
    classify();
  }

  for (const control of [message, options.element]) control.addEventListener("input", classify);
  classify();
  return [
    heading(
      "Playground",
      "See what a message means, and why. Select words of the answer to annotate an entity.",
    ),
    draftOf(name) &&
      notice(
        "warn",
        "Your unsaved rules have no effect here: these answers come from the live ones.",
        linkButton("Go to the rules", context.href("rules"), "small"),
      ),
    conversation.element,
    message,
    options.element,
    result,
  ];
}

function optionFields({ multiple: several, expect: asked, now: moment }) {
  const multiple = checkbox(Boolean(several));
  const expect = h("input", { value: asked, placeholder: "name, date", autocomplete: "off" });
  const now = h("input", { type: "datetime-local", value: moment });
  const fields = [
    field("Entities that the bot asked for", expect),
    field("Sent at, in this browser's time zone", now),
    field("Look for several requests", multiple),
  ];
  return {
    element: h(
      "details",
      { open: Boolean(several || asked || moment) },
      h("summary", "Options"),
      h("div.fields", fields),
    ),
    params: () => ({ multiple: multiple.checked, expect: expect.value, now: now.value }),
    read: () => ({
      multiple: multiple.checked || undefined,
      expect: expect.value.trim() ? lines(expect.value.replaceAll(",", "\n")) : undefined,
      now: now.value ? withOffset(now.value) : undefined,
    }),
  };
}

// “Today” is the day at that offset, which the same instant in UTC need not be.
function withOffset(local) {
  const zone = new Intl.DateTimeFormat("en", { timeZoneName: "longOffset" }).format(new Date(local));
  return local + (zone.split("GMT")[1] || "Z");
}

/** From places far apart, since examples are mostly stored intent by intent. */
async function someExamples({ api, project }) {
  const offsets = new Set(
    Array.from({ length: STARTERS }, (_, i) => Math.floor(((i + 0.5) * project.examples) / STARTERS)),
  );
  const pages = await Promise.all(
    [...offsets].map((offset) => api.get("/examples", { query: { limit: 1, offset } })),
  );
  return pages.flatMap((page) => page.examples.map((example) => example.text));
}

function welcome({ project, href }, starters, tryText) {
  if (!project.rules && !project.examples) {
    const steps = [
      linkButton("Write a rule", href("rules")),
      linkButton("Import examples", href("examples")),
    ];
    return empty(
      "playground",
      "This project is empty",
      "A rule answers as soon as it is saved. Examples teach a model the phrasings that no rule covers.",
      steps,
    );
  }
  const chips = h("div.row");
  const chip = (text) => button(said(text), () => tryText(text), { kind: "chip" });
  starters.then((texts) => fill(chips, texts.map(chip)));
  return empty(
    "playground",
    "The answer appears as you type",
    "With the rules that matched, the entities, and the words that the model weighed.",
    chips,
  );
}

function explained(context, answer, rules) {
  const { text, explanation } = answer;
  const figures = (rows) => String(rows.map((row) => [row.intent, percent(row.confidence)]));
  // Where no rule had a say, the model's own ranking is the whole story.
  const showRanking =
    answer.ranking.length > 1 && figures(answer.ranking) !== figures(explanation.model_ranking);
  const ruleRow = (id, tag, detail) => {
    const rule = rules.get(id);
    if (!rule) return null;
    const link = h(
      "a.small",
      { href: context.href("rules", { line: rule.line, text }) },
      `line ${rule.line}`,
    );
    return h(
      "li",
      h("div.row", tag, rule.intent !== null && intentName(rule.intent), link),
      pattern(rule.pattern),
      h("p.muted", detail),
    );
  };
  const matchRow = (match) =>
    ruleRow(match.rule, badge(MODES[match.mode], match.mode), marked(text, [highlight(match, match.mode)]));
  const missRow = (miss) =>
    ruleRow(miss.rule, null, [
      "Matched ",
      h("q", said(wordsOf(text, miss))),
      ", then wanted ",
      h("code", said(miss.expected.join(" | "))),
    ]);
  const list = (rows, row) => paged(rows, 8, (page) => h("ul.findings", page.map(row)));
  return [
    entitiesCard(answer),
    h(
      "div.columns",
      h(
        "div.stack",
        partsCard(answer),
        card("Steps that acted", h("ol.findings", explanation.steps.map(stepRow))),
        card(
          "Rules that matched",
          answer.matches.length
            ? list(answer.matches, matchRow)
            : h("p.muted", "No rule matches this message."),
        ),
        explanation.near_misses.length > 0 &&
          card("Rules that came close", list(explanation.near_misses, missRow)),
      ),
      h("div.stack", showRanking && card("Ranking", ranked(answer.ranking)), modelView(context, answer)),
    ),
    h("details", h("summary", "The reply as JSON"), h("pre", JSON.stringify(answer, null, 2))),
  ];
}

const stepRow = ({ name, text }) =>
  h("li", h("div.row", badge("plain", name.replace("_", " "))), h("p", text));

const ranked = (rows) => ranking(rows.map(({ intent, confidence }) => [intent, confidence]));

function verdict(context, answer, examples, corrected) {
  const { text, intent, confidence, source, matches, entities, explanation } = answer;
  const winning = matches.filter(
    (match) => match.intent === intent && intent !== null && match.mode !== "veto",
  );
  const spans = [...joined(winning).map((span) => highlight(span)), ...entities.map(entitySpan)];
  const likely = [...answer.ranking, ...explanation.model_ranking].map((row) => row.intent);
  const label = examples.length ? "Correct the example" : "Add as an example";
  let teaching = false;
  // A double click selects twice.
  async function teach(selection) {
    if (teaching) return;
    teaching = true;
    try {
      if (await correct(context, text, likely, label, { entities, selection })) corrected();
    } finally {
      teaching = false;
    }
  }
  const sentence = onSelect(
    h("p.sentence", marked(text, spans)),
    () => text,
    (span, how) => teach({ span, how }).catch(complain),
  );
  return h(
    "section.card.verdict",
    { "aria-label": "Answer" },
    h(
      "div.row",
      { role: "status" },
      h("h2", said(intent ?? "No intent")),
      badge(...SOURCES[source]),
      intent !== null && h("span.muted", `${percent(confidence)} confidence`),
      text.trim() !== "" &&
        button(label, () => teach(), {
          kind: "small",
          symbol: examples.length ? "edit" : "plus",
          "data-key": "teach",
        }),
    ),
    sentence,
    answer.response && h("p.response", said(answer.response)),
    corrections(context, answer, examples, corrected),
    reasons(context, answer, examples).map((reason) => h("p.muted", reason)),
  );
}

function joined(spans) {
  const runs = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    if (start < runs.at(-1)?.end) runs.at(-1).end = Math.max(runs.at(-1).end, end);
    else runs.push({ start, end });
  }
  return runs;
}

function modelView(
  { href, project },
  { text, model, explanation: { model_ranking: rows, words, weighed_for: weighed } },
) {
  if (model === null) {
    return card(
      "The model alone",
      h(
        "p.muted",
        project.model_error ?? "There is no model yet, so only rules answer.",
        " ",
        h("a", { href: href("training") }, "Go to training"),
      ),
    );
  }
  if (!rows.length) return null;
  const heaviest = Math.max(...words.map(({ weight }) => Math.abs(weight))) || 1;
  const shade = ({ start, end, weight }) => ({
    start,
    end,
    wrap: (word) =>
      h(
        `mark.weight.${weight < 0 ? "against" : ""}`,
        { vars: { share: Math.abs(weight) / heaviest }, title: weight.toFixed(2) },
        word,
      ),
  });
  return card(
    "The model alone",
    ranked(rows),
    h("h3", "The words that speak for ", intentName(weighed)),
    h("p.sentence", marked(text, words.map(shade))),
    h("p.muted.small", `Model ${model}. The stronger the colour, the more the word counted.`),
  );
}
