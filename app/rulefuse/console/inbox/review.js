// One group of near-duplicates at a time, by keyboard.

import { fill, h } from "../core/dom.js";
import { count, number, percent } from "../core/format.js";
import { button, form, nameInput } from "../ui/forms.js";
import { likeliest } from "../ui/intent.js";
import { badge, intentName, said } from "../ui/widgets.js";
import { annotatable, tickable, ticked, timesBadge, timesOf } from "./labelling.js";

const [SHOWN, ABOVE, SIMILAR_SHOWN] = [12, 2, 100];
const DOUBTS = {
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

/** `names` has the project's `intents` and `entities`, and gains those that are made here. */
export function createReview({ href }, queue, names) {
  const element = h("div.stack");
  let [groups, at] = [[], 0];

  function decide(intent) {
    if (intent && !names.intents.includes(intent)) names.intents.push(intent);
    groups[at].messages[0].spared = false;
    queue.decide(ticked(groups[at].messages), intent);
  }

  /** Opens the group that holds the message, if one is given. */
  function draw(message) {
    groups = queue.groups();
    const found = groups.findIndex((group) => group.messages.includes(message));
    move(found < 0 ? 0 : found - at);
  }

  function move(step) {
    at = Math.max(0, Math.min(at + step, groups.length - 1));
    const first = Math.max(0, at - ABOVE);
    const rows = groups
      .slice(first, first + SHOWN)
      .map((group, index) => (first + index === at ? opened(group) : closed(group, first + index)));
    const keys = h(
      "p.keys.muted.small",
      KEYS.map(([name, does]) => h("span", key(name), ` ${does}`)),
    );
    const place = h("p.muted", `${number(at + 1)} of ${count(groups.length, "group")}`);
    fill(element, h("div.row.spread", place, keys), h("div.queue", rows));
    element.querySelector(".opened")?.focus();
  }

  const summary = ({ messages, doubt, intent }) => [
    timesBadge(timesOf(messages)),
    intent !== null && intentName(intent),
    badge(...DOUBTS[doubt]),
  ];
  const closed = (group, index) =>
    button([h("span.text", said(group.messages[0].text)), summary(group)], () => move(index - at), {
      kind: "closed",
    });

  function opened(group) {
    const [leader, ...similar] = group.messages;
    const question = h("div.row", { role: "status" });
    const attributes = { placeholder: "Another intent  ( / )", "aria-label": "Another intent" };
    const [other, choices] = nameInput(names.intents, { ...attributes, oninput: () => fill(question) });
    const choice = (name) => button(said(name), () => decide(name), { kind: "small" });
    function typed() {
      const name = other.value.trim();
      if (names.intents.includes(name)) return decide(name);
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
    const guess = ({ intent, confidence }, index) =>
      button([key(index + 1), said(intent), h("span.muted", percent(confidence))], () => decide(intent));
    return h(
      "article.opened",
      { tabindex: -1, "aria-label": leader.text },
      h("div.row", h("div.text", annotatable(leader, names.entities, false)), summary(group)),
      similar.length > 0 && [
        h("h3", `Nearly the same, and labelled with it: ${number(similar.length)}`),
        h(
          "ul.ticks",
          similar.slice(0, SIMILAR_SHOWN).map((message) => tickable(message, names.entities)),
        ),
      ],
      h("div.row", group.guesses.map(guess)),
      h(
        "div.row",
        form(typed, other, choices),
        button([key("O"), "Out of scope"], () => decide(null)),
        button([key("X"), "Dismiss"], () => decide(undefined)),
        h("a.small", { href: href("playground", { text: leader.text }) }, "Open in the playground"),
      ),
      question,
    );
  }

  /** True if the key was one of this view's. */
  function pressed(name, repeat) {
    const guess = groups[at].guesses[Number(name) - 1];
    if (Object.hasOwn(STEPS, name)) move(STEPS[name]);
    else if (repeat) return false;
    else if (guess) decide(guess.intent);
    else if (name === "o") decide(null);
    else if (name === "x") decide(undefined);
    else if (name === "/") element.querySelector("form input").focus();
    else return false;
    return true;
  }

  return { element, draw, pressed, rewind: () => (at = 0) };
}
