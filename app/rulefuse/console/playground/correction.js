// Corrects an answer with one press.

import { h } from "../core/dom.js";
import { LONGEST_SOUGHT, knownEntities, savedWords } from "../examples/editing.js";
import { firstAnnotations } from "../ui/annotator.js";
import { button } from "../ui/forms.js";
import { intentNamesOf } from "../ui/intent.js";
import { toast } from "../ui/toast.js";
import { said } from "../ui/widgets.js";

const OFFERED = 4;

/** Only where an example can change the answer. `twins` are the examples with its text. */
export function corrections(context, answer, twins, changed) {
  const { api } = context;
  const text = answer.text.trim();
  if (answer.source === "rule" || answer.model === null || answer.reason === "empty") return null;
  if (text.length > LONGEST_SOUGHT) return null;
  // Follow-ups share their examples on purpose, and one press must not take a text from all of them.
  if (new Set(twins.map(({ intent }) => intent)).size > 1) return null;
  const likely = [...answer.ranking, ...answer.explanation.model_ranking].map((row) => row.intent);
  const others = [...new Set(likely)].filter((name) => name !== null && name !== answer.intent);

  async function save(intent) {
    const [names, known] = await Promise.all([intentNamesOf(api), knownEntities(api)]);
    if (intent !== null && !names.includes(intent)) {
      changed();
      throw new Error(`The project has no intent “${intent}” now. It may have been renamed.`);
    }
    const entities = text === answer.text ? firstAnnotations(text, answer.entities, known) : [];
    const held = twins.map(({ text, intent, test, entities, origin }) => ({
      text,
      intent,
      test,
      entities,
      origin,
    }));
    await (twins.length
      ? api.post("/examples/change", { json: { ids: twins.map(({ id }) => id), intent } })
      : api.post("/examples", { json: { examples: [{ text, intent, entities }], relabel: true } }));
    await context.refresh();
    changed();
    toast(twins.some((twin) => twin.test) ? "Saved as a test." : savedWords(context.project), async () => {
      await undo(held);
      await context.refresh();
      changed();
    });
  }

  async function undo(held) {
    if (held.length) return api.post("/examples", { json: { examples: held, relabel: true } });
    const { examples } = await api.getForWrite("/examples", { query: { text } });
    const ids = examples.filter((example) => example.text === text).map(({ id }) => id);
    return api.post("/examples/delete", { json: { ids } });
  }

  const choice = (label, intent) => button(label, () => save(intent), { kind: "chip" });
  return h(
    "div.row.corrections",
    { role: "group", "aria-label": "Should be" },
    h("span.muted", "Should be"),
    others.slice(0, OFFERED).map((name) => choice(said(name), name)),
    answer.intent !== null && choice("Out of scope", null),
  );
}
