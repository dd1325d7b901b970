// Two models side by side, before one takes the other's place.

import { api as server } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, number, percent } from "../core/format.js";
import { ask } from "../ui/dialog.js";
import { watch } from "../ui/job.js";
import { pagedTable, table } from "../ui/table.js";
import { intentName, notice, outcomeBadge, said } from "../ui/widgets.js";

const SCORES = [
  ["Accuracy", (report) => report.accuracy],
  ["F1 of the answers", (report) => report.f1],
  ["Macro F1", (report) => report.macro_f1],
  ["Needless fallbacks", (report) => report.fallback_rate],
  ["Out of scope refused", (report) => report.out_of_scope_recall],
  ["Entity F1", (report) => report.entities?.f1],
];

/** Resolves with true if `other` was made live. */
export async function compare({ api, signal }, live, other, activate) {
  const job = await api.post("/models/compare", { json: { a: live, b: other } });
  const place = h("div.stack");
  let ended;
  watch(place, "Comparing", job, signal).then(
    (found) => {
      ended = found;
      fill(
        place,
        found.result ? describe(found.result) : notice("bad", found.error ?? "The comparison was cancelled."),
      );
    },
    (error) => fill(place, notice("bad", error.message)),
  );
  const title = `Model ${other} against the live model ${live}`;
  const activated = await ask(title, place, `Activate model ${other}`, activate, {
    wide: true,
    refusal: "Close",
  });
  // It may have ended since the last poll.
  if (!ended) await server.post(`/jobs/${job.id}/cancel`).catch(() => {});
  return activated;
}

function describe({ models, a, b, left_out: leftOut, tests, messages, messages_compared: compared }) {
  const [first, second] = [`Model ${models[0]} (live)`, `Model ${models[1]}`];
  const text = ["Text", (row) => said(row.text), "grow"];
  const answers = [
    [first, (row) => intentName(row.a, "fallback"), "fact"],
    [second, (row) => intentName(row.b, "fallback"), "fact"],
  ];
  const outcome = (row) => outcomeBadge(row.expected, row.a, row.b);
  const scoreColumns = [
    ["Score", ([label]) => label, "grow"],
    [first, ([, of]) => percent(of(a)), "figure"],
    [second, ([, of]) => percent(of(b)), "figure"],
  ];
  const learnt = leftOut ? ` ${number(leftOut)} that one of them was trained on are left out.` : "";
  return [
    a
      ? [
          h("p", `On ${count(a.examples, "test example")}.${learnt}`),
          table(
            scoreColumns,
            SCORES.filter(([, of]) => of(a) != null),
          ),
        ]
      : notice("warn", `There are no tests to score them on.${learnt}`),
    a && h("h3", `Tests that they answer differently: ${number(tests.length)}`),
    tests.length > 0 &&
      pagedTable(
        [text, ["Labelled", (row) => intentName(row.expected), "fact"], ...answers, ["Outcome", outcome]],
        tests,
        6,
      ),
    compared
      ? h(
          "h3",
          `Recent messages that they answer differently: ${number(messages.length)} of ${number(compared)}`,
        )
      : h("p.muted", "The project holds no messages to compare them on."),
    messages.length > 0 && pagedTable([text, ...answers], messages, 6),
  ];
}
