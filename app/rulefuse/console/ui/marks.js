import { h } from "../core/dom.js";

/**
 * Text with spans wrapped. A span is `{start, end, wrap(children)}` in code points, as the API counts.
 * Spans may nest; one that crosses the end of another is cut there.
 */
export function marked(text, spans) {
  const characters = [...text];
  const waiting = spans.toSorted((a, b) => a.start - b.start || b.end - a.end).reverse();
  function between(from, to) {
    const nodes = [];
    while (waiting.length && waiting.at(-1).start < to) {
      const span = waiting.pop();
      const end = Math.min(span.end, to);
      nodes.push(characters.slice(from, span.start).join(""), span.wrap(between(span.start, end)));
      from = end;
    }
    return [...nodes, characters.slice(from, to).join("")];
  }
  return h("bdi.said", between(0, characters.length));
}

export const highlight = ({ start, end }, kind = "decide") => ({
  start,
  end,
  wrap: (words) => h(`mark.${kind}`, words),
});

export const entityLabel = ({ name, role }) => (role ? `${name}: ${role}` : name);

export const entitySpan = (entity) => ({
  start: entity.start,
  end: entity.end,
  wrap: (words) => h("mark.entity", { "data-name": entityLabel(entity) }, words),
});
