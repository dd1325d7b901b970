// One group of near-duplicates at a time, by keyboard.

import { fill, h } from "../core/dom.js";
import { count, number, percent } from "../core/format.js";
import { button, form, nameInput } from "../ui/forms.js";
import { likeliest } from "../ui/intent.js";
import { turnList } from "../ui/turns.js";
import { badge, intentName, said } from "../ui/widgets.js";
import { annotatable, tickable, ticked, timesBadge, timesOf } from "./labelling.js";

const [SHOWN, ABOVE, OFFERED, SIMILAR_SHOWN] = [12, 2, 5, 100];
const DOUBTS = {
  feedback: ["bad", "Feedback"],
  disagreement: ["bad", "Rules and model disagree"],
  fallback: ["warn", "Fallback"],
  close_call: ["accent", "Close call"],
  none: ["plain", "Confident"],
};
const KEYS = [
  ["J K", "move"],
  ["1–5", "label"],
  ["/", "another intent"],
  ["O", "out of scope"],
  ["X", "dismiss"],
  ["U", "undo"],
];
const STEPS = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };
export const key = (name) => h("kbd", name);

/** `names` has the project's `intents` and `entities`. */
export function createReview({ href }, queue, names) {
  const [place, list] = [h("p.muted"), h("div.queue")];
  const keys = h(
    "p.keys.muted.small",
    KEYS.map(([name, does]) => h("span", key(name), ` ${does}`)),
  );
  const element = h("div.stack", h("div.row.spread", place, keys), list);
  let [groups, at, choices] = [[], 0, []];

  function decide(intent) {
    groups[at].messages[0].spared = false;
    queue.decide(ticked(groups[at].messages), intent, groups[at].sample ? "sample" : "traffic");
  }

  /** Opens the group that holds the message, if one is given. */
  function draw(message) {
    groups = queue.groups();
    const found = groups.findIndex((group) => group.messages.includes(message));
    move(found < 0 ? 0 : found - at);
  }

  function move(step) {
    at = Math.max(0, Math.min(at + step, groups.length - 1));
    const card = opened(groups[at]);
    fill(list, rows(Math.max(0, at - ABOVE), at), card);
    drawBelow();
    card.focus();
  }

  /** Leaves the opened card alone, with whatever is being typed or selected in it. */
  function drawBelow() {
    groups = queue.groups();
    const card = list.querySelector(".opened");
    while (card.nextSibling) card.nextSibling.remove();
    card.after(...rows(at + 1, Math.max(0, at - ABOVE) + SHOWN));
    fill(place, `${number(at + 1)} of ${count(groups.length, "group")}`);
  }

  const rows = (from, to) => groups.slice(from, to).map((group, index) => closed(group, from + index));
  const summary = ({ messages, doubt, intent, sample }) => [
    timesBadge(timesOf(messages)),
    intent !== null && intentName(intent),
    sample ? badge("good", "Random sample") : badge(...DOUBTS[doubt]),
  ];
  const closed = (group, index) =>
    button([h("span.text", said(group.messages[0].text)), summary(group)], () => move(index - at), {
      kind: "closed",
    });

  function opened(group) {
    const [leader, ...similar] = group.messages;
    const history = leader.history.length ? JSON.stringify(leader.history) : "";
    const question = h("div.row", { role: "status" });
    const attributes = { placeholder: "Another intent  ( / )", "aria-label": "Another intent" };
    const [other, options] = nameInput(names.intents, { ...attributes, oninput: () => fill(question) });
    const choice = (name) => button(said(name), () => decide(name), { kind: "small" });
    const typed = () => choose(other.value.trim());
    function choose(name) {
      if (name === null || names.intents.includes(name)) return decide(name);
      if (!name) return;
      const close = likeliest(names.intents, name);
      fill(
        question,
        h("span", "There is no intent ", intentName(name), close.length ? ". Did you mean" : "."),
        close.map(choice),
        button("Create it", () => decide(name), { kind: "small", symbol: "plus" }),
      );
      question.querySelector("button").focus();
    }
    const offered = offers(group);
    choices = offered.map(
      ({ intent }) =>
        () =>
          choose(intent),
    );
    const guess = ({ intent, note }, index) =>
      button([key(index + 1), said(intent), h("span.muted", note)], choices[index]);
    return h(
      "article.opened",
      { tabindex: -1, "aria-label": leader.text },
      turnList(leader.history),
      h("div.row", h("div.text", annotatable(leader, names.entities, false)), summary(group)),
      h("div.row.facts", facts(group)),
      similar.length > 0 && [
        h("h3", `Nearly the same, and labelled with it: ${number(similar.length)}`),
        h(
          "ul.ticks",
          similar.slice(0, SIMILAR_SHOWN).map((message) => tickable(message, names.entities)),
        ),
      ],
      h("div.row", offered.map(guess)),
      h(
        "div.row",
        form(typed, other, options),
        button([key("O"), "Out of scope"], () => decide(null)),
        button([key("X"), "Dismiss"], () => decide(undefined)),
        h("a.small", { href: href("playground", { text: leader.text, history }) }, "Open in the playground"),
      ),
      question,
    );
  }

  /** True if the key was one of this view's. */
  function pressed(name, repeat) {
    const guess = choices[Number(name) - 1];
    if (Object.hasOwn(STEPS, name)) move(STEPS[name]);
    else if (repeat) return false;
    else if (guess) guess();
    else if (name === "o") decide(null);
    else if (name === "x") decide(undefined);
    else if (name === "/") element.querySelector("form input").focus();
    else return false;
    return true;
  }

  return { element, draw, drawBelow, pressed, opened: () => groups[at]?.key, rewind: () => (at = 0) };
}

/** The intent that feedback suggests, and then the bot's guesses. */
function offers({ messages: [{ feedback }], guesses }) {
  const suggested = feedback?.intent ? [{ intent: feedback.intent, note: "suggested" }] : [];
  const others = guesses
    .filter(({ intent }) => intent !== feedback?.intent)
    .map(({ intent, confidence }) => ({ intent, note: percent(confidence) }));
  return [...suggested, ...others].slice(0, OFFERED);
}

function facts({ messages: [{ served, feedback }], sample }) {
  const answer = ({ intent, source, confidence }) =>
    intent === null
      ? "The user got a fallback."
      : [
          "The user got ",
          intentName(intent),
          source === "rule" ? " from a rule." : ` at ${percent(confidence)}.`,
        ];
  const verdict = ({ right, intent }) => [
    `Feedback calls the answer ${right ? "right" : "wrong"}`,
    intent === undefined ? "." : [", and suggests ", intentName(intent), "."],
  ];
  return [
    served && answer(served),
    feedback && verdict(feedback),
    sample && "It was picked at random, to measure the bot. Label it even if the answer is plainly right.",
  ].map((words) => words && h("span.muted", words));
}
