// Says what a round of labels has changed.

import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { FIGURES, interval, moreSamples, rounded } from "../overview/quality.js";
import { button } from "../ui/forms.js";

const ROUND = 20;
// A summary's figures are old after so many more labels.
const SHOWN_FOR = 5;

const answersOf = (groups) =>
  new Map(groups.flatMap(({ messages, intent }) => messages.map(({ text }) => [text, intent])));

export function createRound(context, queue) {
  const element = h("div.round", { role: "status" });
  let [labels, start, busy] = [0, null, false];
  const measure = () => context.api.get("/quality");

  function begin(groups, quality) {
    [labels, start] = [0, { answers: answersOf(groups), quality }];
  }

  async function finish() {
    if (busy || labels < 1) return;
    busy = true;
    try {
      const [before, done] = [start, labels];
      const groups = await queue.sortAll();
      if (!groups) return;
      const quality = await measure();
      const later = labels - done;
      begin(groups, quality);
      labels = later;
      fill(element, summary(done, before, start));
    } catch {
      // The next label tries again, and reports a server that is away.
    } finally {
      busy = false;
    }
  }

  function summary(done, before, after) {
    const title = `What ${count(done, "label")} changed`;
    return h(
      "section.card",
      { "aria-label": "What changed" },
      h(
        "div.row.spread",
        h("h2", title),
        button("Close", () => fill(element), { kind: "small" }),
      ),
      h("p", effect(context.project, before.answers, after.answers)),
      after.quality.needed
        ? h("p.muted", moreSamples(after.quality))
        : figures(before.quality, after.quality),
    );
  }

  return {
    element,
    measure,
    begin,
    finish,
    labelled(change) {
      labels += change;
      if (labels < 0 || labels >= SHOWN_FOR) fill(element);
      if (labels >= ROUND) finish();
    },
  };
}

function effect(project, before, after) {
  if (!project.model) return "No answer changes until the first model has been trained.";
  if (!project.instant_learning)
    return "Instant learning is off, so no answer changes until the next training.";
  if (!after.size) return "The bot has learnt them.";
  const changes = [...after]
    .filter(([text, intent]) => before.has(text) && before.get(text) !== intent)
    .map(([text, intent]) =>
      intent === null ? "refused" : before.get(text) === null ? "answered" : "moved",
    );
  const parts = Object.entries({
    answered: "now answered",
    refused: "now refused",
    moved: "with another intent",
  })
    .map(([kind, words]) => [changes.filter((one) => one === kind).length, words])
    .filter(([n]) => n)
    .map(([n, words]) => `${number(n)} ${words}`);
  const subject = `Of ${count(after.size, "waiting message")}`;
  return parts.length ? `${subject}: ${parts.join(", ")}.` : `${subject}, none gets another answer.`;
}

function figures(before, after) {
  const figure = ({ key, label }) =>
    after[key] &&
    h(
      "span",
      `${label} `,
      h("strong", interval(after[key])),
      before[key] && `, was ${rounded(before[key].value)}`,
    );
  return h(
    "p.figures",
    FIGURES.map(figure),
    h("span.muted", `From ${count(after.labelled, "random sample")}`),
  );
}
