import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { pattern } from "../editor/syntax.js";
import { button } from "../ui/forms.js";
import { paged } from "../ui/table.js";
import { badge, empty, heading, intentName, linkButton, loading, notice, said } from "../ui/widgets.js";

export function suggestions(context) {
  const place = h("div.stack", loading("Looking for patterns in the examples…"));
  const added = new Set();

  async function add(suggestion, control) {
    const { intent, mode } = suggestion;
    await context.api.post("/rules", { json: { intent, mode, pattern: suggestion.pattern } });
    added.add(suggestion);
    const done = h("span", { tabindex: -1 }, badge("good", "Added"));
    control.replaceWith(done);
    done.focus();
    await context.refresh();
  }

  function item(suggestion) {
    const { right, wrong, new_examples: examples, new_messages: messages } = suggestion;
    const [label, effect] = suggestion.mode === "hint" ? ["Add hint", "favour"] : ["Add rule", "decide"];
    const control = button(label, () => add(suggestion, control), { kind: "small", symbol: "plus" });
    const samples = (title, texts) =>
      texts.length > 0 &&
      h(
        "div",
        h("h3", title),
        h(
          "ul.samples",
          texts.map((text) => h("li", said(text))),
        ),
      );
    return h(
      "article.card.suggestion",
      h(
        "div.row.spread",
        h("div.row", intentName(suggestion.intent), pattern(suggestion.pattern)),
        added.has(suggestion) ? badge("good", "Added") : control,
      ),
      h(
        "div.row",
        badge("good", `${number(right)} right`),
        badge(wrong ? "bad" : "plain", `${number(wrong)} wrong`),
        h(
          "span.muted",
          `Would ${effect} ${count(examples, "example")}${messages ? ` and ${count(messages, "message")}` : ""} that no rule decides now.`,
        ),
      ),
      h(
        "div.evidence",
        samples("Newly covered", suggestion.samples),
        samples("Of other intents", suggestion.wrong_samples),
        samples("Unlabelled messages", suggestion.message_samples),
      ),
    );
  }

  const none = () =>
    empty(
      "suggestions",
      "No rule to suggest",
      "A suggestion needs several examples of one intent that share words and that no rule covers yet.",
      linkButton("Add examples", context.href("examples")),
    );
  context.api.get("/rules/suggestions").then(
    ({ suggestions: found }) =>
      fill(place, found.length ? paged(found, 20, (page) => page.map(item)) : none()),
    (error) => fill(place, notice("bad", error.message)),
  );
  return [
    heading(
      "Suggested rules",
      "Short patterns that are precise on your examples and cover what no rule does, best first.",
    ),
    place,
  ];
}
