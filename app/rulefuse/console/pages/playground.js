import { api as server } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { settled } from "../core/tasks.js";
import { draftOf } from "../editor/drafts.js";
import { pattern } from "../editor/syntax.js";
import { button } from "../ui/forms.js";
import { highlight, marked } from "../ui/marks.js";
import { paged, table } from "../ui/table.js";
import { badge, card, empty, heading, intentName, linkButton, notice, ranking, said } from "../ui/widgets.js";
import { editExample } from "./examples.js";

const SOURCES = {
  rule: ["good", "Decided by a rule"],
  model: ["accent", "Answered by the model"],
  fallback: ["warn", "Fallback"],
};
const REASONS = {
  empty: "The message holds no words.",
  no_model: "No rule decides, and there is no model to ask.",
  unfamiliar: "The message is unlike anything that this project knows.",
  ambiguous: "The best guesses are too close to call.",
  excluded: "The message is about an intent that a veto took out of the running.",
};
const MODES = { decide: "good", hint: "accent", veto: "bad", entity: "plain", lookup: "plain" };
const STARTERS = 4;

export async function playground(context) {
  const { api, name, params, signal } = context;
  const result = h("div.stack");
  const message = h("input.message", {
    value: params.text,
    placeholder: "Type a message, as a user would",
    "aria-label": "Message",
    maxlength: 5000,
    autocomplete: "off",
    dir: "auto",
    "data-focus": true,
  });
  const starters = await someExamples(context);
  let file = {};

  const classify = settled(120, signal, async (overtaken) => {
    const text = message.value;
    context.remember({ text });
    if (!text) return fill(result, welcome(context, starters, tryText));
    try {
      const answer = await server.post("/classify", { json: { text, project: name, explain: true }, signal });
      if (file.revision !== answer.revision) file = await api.get("/rules", { query: { format: "json" } });
      if (!overtaken())
        fill(result, explained(context, answer, new Map(file.rules.map((rule) => [rule.id, rule]))));
    } catch (error) {
      fill(result, notice("bad", error.message));
    }
  });

  function tryText(text) {
    message.value = text;
    message.focus();
    classify();
  }

  message.addEventListener("input", classify);
  classify();
  return [
    heading("Playground", "See what a message means, and why."),
    draftOf(name) && notice("warn", "You have unsaved rules. The answers here come from the live ones."),
    message,
    result,
  ];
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
  const chips = starters.map((text) => button(said(text), () => tryText(text), { kind: "chip" }));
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
    answer.ranking.length > 0 && figures(answer.ranking) !== figures(explanation.model_ranking);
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
      h("q", said([...text].slice(miss.start, miss.end).join(""))),
      ", then wanted ",
      h("code", said(miss.expected.join(" | "))),
    ]);
  const list = (rows, row) => paged(rows, 8, (page) => h("ul.findings", page.map(row)));
  const entityColumns = [
    ["Name", (entity) => said(entity.name)],
    ["Value", (entity) => said(entity.value), "grow"],
  ];
  return [
    verdict(context, answer),
    h(
      "div.columns",
      h(
        "div.stack",
        card(
          "Rules that matched",
          answer.matches.length
            ? list(answer.matches, matchRow)
            : h("p.muted", "No rule matches this message."),
        ),
        answer.entities.length > 0 && card("Entities", table(entityColumns, answer.entities)),
        explanation.near_misses.length > 0 &&
          card("Rules that came close", list(explanation.near_misses, missRow)),
      ),
      h("div.stack", showRanking && card("Ranking", ranked(answer.ranking)), modelView(context, answer)),
    ),
    h("details", h("summary", "The reply as JSON"), h("pre", JSON.stringify(answer, null, 2))),
  ];
}

const ranked = (rows) => ranking(rows.map(({ intent, confidence }) => [intent, confidence]));

function verdict(context, { text, intent, confidence, source, reason, matches, entities }) {
  const winning = matches.filter(
    (match) => match.intent === intent && intent !== null && match.mode !== "veto",
  );
  const entity = ({ name, start, end }) => ({
    start,
    end,
    wrap: (words) => h("mark.entity", { "data-name": name }, words),
  });
  const spans = [...joined(winning).map((span) => highlight(span)), ...entities.map(entity)];
  return h(
    "section.card.verdict",
    { "aria-label": "Answer" },
    h(
      "div.row",
      { role: "status" },
      h("h2", said(intent ?? "No intent")),
      badge(...SOURCES[source]),
      intent !== null && h("span.muted", `${percent(confidence)} confidence`),
      button("Add as an example", () => editExample(context, { text, intent: intent ?? "" }), {
        kind: "small",
        symbol: "plus",
      }),
    ),
    h("p.sentence", marked(text, spans)),
    reason && h("p.muted", REASONS[reason]),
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

function modelView({ href, project }, { text, model, explanation: { model_ranking: rows, words } }) {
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
    h("h3", "The words that it weighed"),
    h("p.sentence", marked(text, words.map(shade))),
    h("p.muted.small", `Model ${model}. The stronger the colour, the more the word counted.`),
  );
}
