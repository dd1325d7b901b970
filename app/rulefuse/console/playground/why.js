// An answer's reasons, in sentences.

import { intentName, intentNames } from "../ui/widgets.js";

export const REASONS = {
  empty: "The message holds no words.",
  no_model: "No rule decides, and there is no model to ask.",
  unfamiliar: "The message is unlike anything that this project knows.",
  ambiguous: "No intent is likely enough to reach the threshold.",
  excluded: "The message is about an intent that a veto took out of the running.",
  negated: "The message says what the user does not want.",
  question: "The message speaks of an action, and does not ask for it.",
};

/** `examples` are the project's examples with the answer's text. */
export function reasons({ project }, answer, examples) {
  const { intent, reason, source, ranking, explanation } = answer;
  const [favourite] = explanation.model_ranking;
  const overruled = source === "rule" && favourite && !ranking.some((row) => row.intent === favourite.intent);
  return [
    reason && REASONS[reason],
    overruled && ["The model alone prefers ", intentName(favourite.intent), ", but a rule comes first."],
    examples.some((example) => example.intent !== intent) && [
      "This text is an example of ",
      intentNames([...new Set(examples.map((example) => example.intent))]),
      `. ${whyNotLearnt(project, answer, examples)}`,
    ],
  ].filter(Boolean);
}

function whyNotLearnt(project, { source, reason, matches }, examples) {
  const vetoes = (example) =>
    matches.some(({ mode, intent }) => mode === "veto" && intent === example.intent);
  if (source === "rule")
    return "A rule decides before the model is asked, so no example changes this: edit the rule.";
  if (examples.some(vetoes)) return "A veto takes that intent out of the running.";
  if (examples.some((example) => example.test || example.held_out))
    return "It is kept for tests, so no model learns it.";
  if (new Set(examples.map((example) => example.intent)).size > 1)
    return "Only after: lines can tell them apart, in a conversation.";
  if (reason === "no_model") return "It counts once a model has been trained.";
  return project.unlearnt ? "The model has not taken in the latest examples: train again." : "";
}
