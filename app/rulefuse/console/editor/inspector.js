// The rule under the cursor: sentences that it matches, and its automaton with a message's path.

import { fill, h } from "../core/dom.js";
import { settled } from "../core/tasks.js";
import { button } from "../ui/forms.js";
import { badge, intentName, notice, said } from "../ui/widgets.js";
import { drawAutomaton } from "./automaton.js";
import { isRule } from "./syntax.js";

export function createInspector({ api, signal, params }, editor) {
  const title = h("h2", "Rule inspector");
  const body = h("div.stack");
  const message = h("input", {
    value: params.text,
    placeholder: "Try a message on this rule",
    "aria-label": "Message to trace",
    dir: "auto",
    maxlength: 5000,
  });

  const update = settled(250, signal, async (overtaken) => {
    const line = editor.line();
    const idle = (advice) => {
      fill(title, "Rule inspector");
      fill(body, advice);
    };
    if (!isRule(line.text))
      return idle(
        h("p.muted", "Put the cursor on a rule to see sentences that it matches, and its automaton."),
      );
    try {
      // Even an unedited file is sent: the live one may have changed since the page opened.
      const json = { rules: editor.text(), line: line.number, message: message.value || null };
      const found = await api.post("/rules/inspect", { json, signal });
      if (!overtaken()) show(found);
    } catch (error) {
      if (!overtaken())
        idle(
          error.problem?.errors
            ? h("p.muted", "Correct the file's errors to inspect this rule.")
            : notice("bad", error.message),
        );
    }
  });

  function trace(text) {
    message.value = text;
    update();
  }

  function show({ rule, samples, automaton, words }) {
    const { path, states } = automaton;
    message.placeholder = `Try ${rule.mode === "after" ? "some intents" : "a message"} on this rule`;
    const matches = states.find((state) => state.id === path.at(-1))?.accepting;
    const step = (word, index) => h("span.step", said(word), h("span.muted", `→ ${path[index + 1]}`));
    fill(
      title,
      `Line ${rule.line}`,
      rule.intent !== null && intentName(rule.intent),
      rule.mode !== "decide" && badge("plain", rule.mode),
    );
    fill(
      body,
      words.length > 0 &&
        h(
          "div.row.trace",
          matches ? badge("good", "Matches") : badge("warn", "No match"),
          words.slice(0, 60).map(step),
        ),
      drawAutomaton(automaton),
      h(
        "div.row",
        { role: "group", "aria-label": "Samples" },
        h("span.muted", "Samples"),
        samples.map((text) => button(said(text), () => trace(text), { kind: "chip" })),
      ),
    );
  }

  message.addEventListener("input", update);
  update();
  return {
    update,
    element: h(
      "section.card.inspector",
      { "aria-label": "Rule inspector" },
      h("div.row.spread", title, message),
      body,
    ),
  };
}
