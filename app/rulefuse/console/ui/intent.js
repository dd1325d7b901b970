// Choosing an intent. A name that the project lacks is never taken in silence: it may be a typo.

import { fill, h } from "../core/dom.js";
import { button, checkbox, field, nameInput } from "./forms.js";
import { said } from "./widgets.js";

const OFFERED = 4;
const bare = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The known names that `typed` may be the start of, a part of, or a typo for. */
export function likeliest(names, typed) {
  const wanted = bare(typed);
  const pairs = (text) => [...text].slice(1).map((_, i) => text.slice(i, i + 2));
  const own = pairs(wanted);
  function likeness(name) {
    if (wanted && bare(name).includes(wanted)) return 1 + wanted.length / bare(name).length;
    const theirs = pairs(bare(name));
    return (2 * own.filter((pair) => theirs.includes(pair)).length) / (own.length + theirs.length);
  }
  return names
    .map((name) => [name, likeness(name)])
    .filter(([, score]) => score >= 0.6)
    .sort((a, b) => b[1] - a[1])
    .slice(0, OFFERED)
    .map(([name]) => name);
}

export const intentNamesOf = async (api) => (await api.get("/intents")).intents.map(({ name }) => name);

/**
 * A form's fields for an intent. `value` null is out of scope, and `likely` are names to offer at first.
 * With `outside: false`, out of scope is not a choice. `known(name)` and `fresh` replace the advice.
 */
export function intentPicker(
  names,
  { value = "", likely = [], label = "Intent", outside = true, ...more } = {},
) {
  const attributes = { name: "intent", value, required: true, disabled: value === null, oninput: advise };
  const [input, choices] = nameInput(names, { ...attributes, "data-focus": more.focus });
  const none = checkbox(value === null, {
    onchange() {
      input.disabled = none.checked;
      advise();
    },
  });
  const advice = h("div.row.advice", { role: "status" });

  function choose(name) {
    input.value = name;
    input.dispatchEvent(new Event("input"));
    input.focus();
  }

  function advise() {
    const typed = input.value.trim();
    const chips = (offered) =>
      offered.map((name) => button(said(name), () => choose(name), { kind: "chip" }));
    if (none.checked) return fill(advice);
    if (!typed)
      return fill(
        advice,
        likely.length ? chips(likely.slice(0, OFFERED)) : "Choose one, or type a new name.",
      );
    const others = likely.filter((name) => name !== typed).slice(0, OFFERED);
    if (names.includes(typed) && others.length) return fill(advice, "Or", chips(others));
    if (names.includes(typed)) return fill(advice, more.known?.(typed) ?? "One of the project's intents.");
    if (more.fresh) return fill(advice, more.fresh);
    const close = likeliest(names, typed);
    fill(
      advice,
      close.length ? "This makes a new intent. Or did you mean" : "This makes a new intent.",
      chips(close),
    );
  }

  advise();
  return {
    input,
    read: () => (none.checked ? null : input.value.trim()),
    fields: [
      h("div.picker", field(label, input), choices, advice),
      outside && field("Out of scope", none, "The right answer is a fallback."),
    ],
  };
}
