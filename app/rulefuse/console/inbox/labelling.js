// What both of the inbox's views show of a message.

import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { checkbox } from "../ui/forms.js";
import { createAnnotator, firstAnnotations } from "../ui/annotator.js";

export const timesOf = (messages) => messages.reduce((sum, message) => sum + message.times, 0);
export const timesBadge = (times) => times > 1 && h("span.muted", `×${number(times)}`);

/** Only a message that was shown gets annotations: nobody has seen the guesses of the others. */
export function annotatable(message, known, compact) {
  const { text, entities: guesses } = message;
  message.annotations ??= firstAnnotations(text, guesses, known);
  const save = (annotations) => (message.annotations = annotations);
  return createAnnotator(text, message.annotations, { known, guesses, save, compact }).element;
}

/** A message that a decision covers unless it is unticked. */
export function tickable(message, known, changed) {
  function onchange({ target }) {
    message.spared = !target.checked;
    changed?.();
  }
  const box = checkbox(!message.spared, { "aria-label": message.text, onchange });
  return h("li", box, annotatable(message, known, true), timesBadge(message.times));
}

/** Those that are ticked. The others are ticked again, for the next decision. */
export function ticked(messages) {
  const chosen = messages.filter((message) => !message.spared);
  if (chosen.length) for (const message of messages) message.spared = false;
  return chosen;
}
