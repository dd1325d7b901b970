// Draws a rule's DFA, and the path that a message takes through it.

import { h, svg } from "../core/dom.js";
import { number, shorten } from "../core/format.js";
import { layOut } from "./layout.js";

const [RADIUS, CHAR_PX, LABEL_CHARS] = [14, 6.7, 26];

const pair = (source, target) => `${source} ${target}`;
const labelWidth = (label) => [...shorten(label, LABEL_CHARS)].length * CHAR_PX + 8;

export function drawAutomaton({ states, edges, path, state_count: total }) {
  const taken = new Set(path.slice(1).map((state, index) => pair(path[index], state)));
  const onPath = (edge) => taken.has(pair(edge.source, edge.target));
  const plain = advancingEdges(
    states,
    edges.filter((edge) => !edge.coincidence),
  );
  const accepts = [...plain].some(({ target }) =>
    states.some((state) => state.id === target && state.accepting),
  );
  const advancing = accepts ? plain : advancingEdges(states, edges);
  const shown = [...advancing, ...edges.filter((edge) => onPath(edge) && !advancing.has(edge))];
  const loops = new Map(
    shown.filter((edge) => edge.source === edge.target).map((edge) => [edge.source, edge]),
  );
  const used = new Set([0, ...shown.flatMap((edge) => [edge.source, edge.target])]);
  const drawn = states.filter((state) => used.has(state.id));
  const { points, routes, width, height } = layOut(
    drawn.map(({ id }) => ({
      id,
      width: Math.max(2 * RADIUS, loops.has(id) ? labelWidth(loops.get(id).label) : 0),
      height: loops.has(id) ? 96 : 44,
    })),
    shown
      .filter((edge) => edge.source !== edge.target)
      .map((edge) => ({ ...edge, width: labelWidth(edge.label) })),
  );

  const arrow = (edge, d, x, y) =>
    svg(
      `g.edge.${onPath(edge) ? "taken" : ""}.${edge.otherwise ? "otherwise" : ""}`,
      svg("title", edge.label),
      svg("path", { d, "marker-end": onPath(edge) ? "url(#head-taken)" : "url(#head)" }),
      svg("text", { x, y }, shorten(edge.label, LABEL_CHARS)),
    );
  const loop = (edge) => {
    const { x, y } = points.get(edge.source);
    return arrow(
      edge,
      `M${x - 7} ${y - 12}C${x - 17} ${y - 38} ${x + 17} ${y - 38} ${x + 7} ${y - 13}`,
      x,
      y - 37,
    );
  };
  const circle = ({ id, accepting, dead }) => {
    const { x: cx, y: cy } = points.get(id);
    return svg(
      `g.state.${path.includes(id) ? "taken" : ""}.${path.at(-1) === id ? "last" : ""}.${dead ? "dead" : ""}`,
      svg("circle", { cx, cy, r: RADIUS }),
      accepting && svg("circle", { cx, cy, r: RADIUS - 3 }),
      svg("text", { x: cx, y: cy + 4 }, dead ? "✕" : id),
    );
  };
  const head = (id) =>
    svg(
      "marker",
      {
        id,
        viewBox: "0 0 8 8",
        refX: 7,
        refY: 4,
        markerWidth: 8,
        markerHeight: 8,
        markerUnits: "userSpaceOnUse",
        orient: "auto",
      },
      svg("path", { d: "M0 0 8 4 0 8z" }),
    );
  const picture = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      vars: { width: `${width}px` },
      role: "img",
      "aria-label": `An automaton of ${total} states`,
    },
    svg("defs", head("head"), head("head-taken")),
    routes.map((route) => arrow(route.edge, curve(route.points), route.label.x, route.label.y - 6)),
    [...loops.values()].map(loop),
    drawn.map(circle),
  );
  const size = drawn.length < total ? `${drawn.length} of its ${number(total)} states` : `${total} states`;
  return [
    h("div.automaton", { tabindex: 0, role: "group", "aria-label": "Automaton" }, picture),
    h(
      "p.muted.small",
      `${size}, starting at 0; a double ring is a match. Edges that start over, give up, or need a word to be two things at once are drawn only where the message takes them.`,
    ),
  ];
}

// A DFA has an edge for every word from every state. Those that give up or begin the match anew are most
// of them, and tell an author nothing.
function advancingEdges(states, edges) {
  const stateOf = new Map(states.map((state) => [state.id, state]));
  const searching = edges.some((edge) => edge.source === 0 && edge.target === 0);
  const openings = new Set(edges.filter((edge) => edge.source === 0).map((edge) => edge.target));
  const restarts = ({ source, target }) =>
    searching && source !== 0 && (target === 0 || (openings.has(target) && !stateOf.get(target).accepting));
  const live = edges.filter((edge) => !stateOf.get(edge.target).dead);
  const outgoing = Map.groupBy(live, (edge) => edge.source);
  const [reached, tree] = [new Set([0]), []];
  for (const state of reached) {
    for (const edge of outgoing.get(state) ?? []) {
      if (!reached.has(edge.target)) tree.push(edge);
      reached.add(edge.target);
    }
  }
  // Of the edges into a state that begins a match, keep those that name other words than the beginning does.
  const opening = new Map(outgoing.get(0)?.map((edge) => [edge.target, edge.label]));
  const continues = (edge) => edge.target !== 0 && !edge.otherwise && edge.label !== opening.get(edge.target);
  return new Set([
    ...tree,
    ...live.filter((edge) => reached.has(edge.source) && (!restarts(edge) || continues(edge))),
  ]);
}

function curve(points) {
  const direction = Math.sign(points.at(-1).x - points[0].x);
  const stops = points.flatMap(({ x, y, reach }, index) => {
    if (index === 0) return [[x + direction * RADIUS, y]];
    if (index === points.length - 1) return [[x - direction * (RADIUS + 1), y]];
    return [
      [x - direction * reach * 0.8, y],
      [x + direction * reach * 0.8, y],
    ];
  });
  const bend = ([x, y], [fromX, fromY]) => `C${(x + fromX) / 2} ${fromY} ${(x + fromX) / 2} ${y} ${x} ${y}`;
  return stops.map((stop, index) => (index ? bend(stop, stops[index - 1]) : `M${stop.join(" ")}`)).join("");
}
