// The two dialogs on the way to a saved rule file: the review, and the conflict with someone else's edit.

import { fill, h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { ask, dialog } from "../ui/dialog.js";
import { button } from "../ui/forms.js";
import { pagedTable } from "../ui/table.js";
import { intentName, loading, notice, outcomeBadge, said } from "../ui/widgets.js";
import { changes, diff } from "./changes.js";

/** Shows what changes, in the file and in the examples' answers. Saving need not wait for the latter. */
export function review({ api, signal }, oldText, text, save) {
  const effect = h("div.stack", loading("Trying the new rules on the examples…"));
  api.post("/rules/check", { body: text, signal }).then(
    (check) =>
      fill(effect, check.effect ? describe(check.effect) : check.errors.slice(0, 5).map(errorNotice)),
    (error) => fill(effect, notice("bad", error.message)),
  );
  const content = [
    h("h3", "Effect on the examples"),
    effect,
    h("h3", "Changed lines"),
    changes(oldText, text),
  ];
  return ask("Review and save", content, "Save", save, { wide: true });
}

const errorNotice = ({ line, message }) => notice("bad", `Line ${line}: ${message}`);

function describe({ examples, checked, fixed, broken, changed, changes: rows }) {
  if (!examples) return h("p.muted", "The project has no examples to try the rules on.");
  const scope =
    checked < examples
      ? `the first ${number(checked)} of ${number(examples)} examples`
      : count(examples, "example");
  if (!changed) return notice("good", `No answer changes among ${scope}.`);
  const columns = [
    ["Example", (row) => said(row.text), "grow"],
    ["Labelled", (row) => intentName(row.intent), "fact"],
    ["Before", (row) => intentName(row.before, "fallback"), "fact"],
    ["After", (row) => intentName(row.after, "fallback"), "fact"],
    ["Outcome", (row) => outcomeBadge(row.intent, row.before, row.after)],
  ];
  const summary = `Of ${scope}, ${number(changed)} would get another answer: ${number(fixed)} now right, ${number(broken)} now wrong.`;
  return [notice(broken ? "warn" : "good", summary), pagedTable(columns, rows, 6)];
}

/** Resolves with the text to go on with, on top of `live`; undefined to leave everything as it is. */
export function resolveConflict(base, mine, live, merged) {
  const outlook = merged.conflicts.length
    ? `You both changed ${count(merged.conflicts.length, "place")}. Merging keeps yours there, and both edits elsewhere.`
    : "You changed different rules, so merging keeps both edits.";
  const clash = ({ intent, mine: kept, theirs }) => [
    h("h3", "Theirs gives way to yours", intent && [" in ", intentName(intent)]),
    diff("Conflict", [
      ...theirs.map((line) => ["gone", "", line]),
      ...kept.map((line) => ["added", "", line]),
    ]),
  ];
  const content = (close) => [
    h(
      "div.body",
      h("p", `Revision ${live.revision} was saved while you were editing. ${outlook}`),
      merged.conflicts.map(clash),
      h("h3", "What they changed"),
      changes(base.text, live.text),
    ),
    h(
      "footer",
      button("Cancel", () => close()),
      button("Keep only mine", () => close(mine)),
      button("Merge", () => close(merged.text), { kind: "primary", "data-focus": true }),
    ),
  ];
  return dialog("The rules have changed meanwhile", content, { wide: true }).closed;
}
