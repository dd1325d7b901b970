// The entities and the parts of an answer.

import { h } from "../core/dom.js";
import { percent, wordsOf } from "../core/format.js";
import { entityLabel, entitySpan, marked } from "../ui/marks.js";
import { table } from "../ui/table.js";
import { badge, card, intentName, said } from "../ui/widgets.js";

function reading({ type, value, currency, from, to }) {
  if (type === "period") return [from && `from ${from}`, to && `until ${to}`].filter(Boolean).join(" ");
  return [value, currency, type === "duration" && "seconds"].filter((part) => part || part === 0).join(" ");
}

function resolvedValue(resolved) {
  const others = (resolved.alternatives ?? []).map((other) =>
    reading(typeof other === "object" ? { type: resolved.type, ...other } : { ...resolved, value: other }),
  );
  return h(
    "div.row",
    badge("plain", resolved.type),
    h("code", reading(resolved)),
    others.length > 0 && h("span.muted.small", `or ${others.join(", ")}`),
  );
}

const COLUMNS = [
  [
    "Name",
    (entity) => [said(entityLabel(entity)), entity.group && h("span.muted", ` (group ${entity.group})`)],
  ],
  ["Value", (entity) => said(entity.value), "value"],
  ["Resolved", (entity) => entity.resolved && resolvedValue(entity.resolved), "grow"],
  [
    "Found by",
    ({ source, confidence }) => (source === "model" ? `the model, ${percent(confidence)}` : "a rule"),
    "fact",
  ],
];

export const entitiesCard = ({ entities }) =>
  entities.length > 0 && card("Entities", table(COLUMNS, entities));

export function partsCard({ text, parts }) {
  if (!parts) return null;
  function item({ start, end, intent, confidence, entities }) {
    const inside = entities.map((entity) => ({
      ...entity,
      start: entity.start - start,
      end: entity.end - start,
    }));
    return h(
      "li",
      h("div.row", intentName(intent, "fallback"), intent !== null && h("span.muted", percent(confidence))),
      h("p.sentence", marked(wordsOf(text, { start, end }), inside.map(entitySpan))),
    );
  }
  const none = h("p.muted", "The message holds no request that the bot knows.");
  return card("Requests in the message", parts.length ? h("ul.findings", parts.map(item)) : none);
}
