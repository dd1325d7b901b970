// Refused messages by meaning. Each topic can become an intent in one step.

import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { button, form, submit } from "../ui/forms.js";
import { intentPicker } from "../ui/intent.js";
import { paged } from "../ui/table.js";
import { empty, intentName } from "../ui/widgets.js";
import { tickable, ticked, timesOf } from "./labelling.js";

const [PAGE, FIRST, MORE] = [8, 5, 50];

export function createTopics(queue, names) {
  const [element, position] = [h("div.stack"), {}];

  function draw() {
    const topics = queue.topics();
    const advice = "Messages that the bot refused gather here by meaning, once two are alike.";
    fill(
      element,
      topics.length
        ? paged(topics, PAGE, (page) => page.map(card), position)
        : empty("intents", "No topics", advice),
    );
  }

  // What was typed or unfolded is kept on `key`, which outlasts a redraw.
  function card({ key, name, nearest, messages }) {
    const [list, accept] = [h("div.stack"), submit("")];
    const known = () => "The messages join this intent.";
    const picker = intentPicker(names.intents, {
      value: key.typed ?? name,
      outside: false,
      known,
      label: "Intent",
    });
    function relabel() {
      const chosen = messages.filter((message) => !message.spared).length;
      const joins = names.intents.includes(picker.read());
      accept.textContent = joins
        ? `Add ${number(chosen)} to the intent`
        : `Make an intent of ${number(chosen)}`;
      accept.disabled = !chosen;
    }
    function unfold(shown) {
      key.shown = shown;
      const rest = messages.length - shown;
      const more = button(`Show ${number(Math.min(rest, MORE))} more`, () => unfold(shown + MORE), {
        kind: "link",
      });
      const rows = messages.slice(0, shown).map((message) => tickable(message, names.entities, relabel));
      fill(list, h("ul.ticks", rows), rest > 0 && h("div", more));
    }
    function decide(intent) {
      const chosen = ticked(messages);
      if (chosen.length) queue.decide(chosen, intent);
    }
    picker.input.addEventListener("input", () => {
      key.typed = picker.input.value;
      relabel();
    });
    relabel();
    unfold(key.shown ?? FIRST);
    const times = timesOf(messages);
    return h(
      "article.card.topic",
      { "aria-label": name },
      h(
        "div.stack",
        h(
          "div.row",
          h("h2", count(messages.length, "message")),
          times > messages.length && h("span.muted", `sent ${number(times)} times`),
          nearest && h("span.muted", "closest to ", intentName(nearest)),
        ),
        list,
      ),
      form(
        () => picker.read() && decide(picker.read()),
        picker.fields,
        accept,
        h(
          "div.row",
          button("Out of scope", () => decide(null), { kind: "small" }),
          button("Dismiss", () => decide(undefined), { kind: "small" }),
        ),
      ),
    );
  }

  return { element, draw };
}
