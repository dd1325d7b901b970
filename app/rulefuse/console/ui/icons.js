import { svg } from "../core/dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  overview: "M3 9.5 10 3l7 6.5M5 8v9h10V8M8.5 17v-5h3v5",
  connect: "M7.5 2.5v4M12.5 2.5v4M5 6.5h10V10a5 5 0 0 1-10 0zM10 15v3",
  intents: `${ring(10, 10, 7)}${ring(10, 10, 3.5)}M10 10h.1`,
  copy: "M7 7h10v10H7zM13 7V3H3v10h4",
  playground: "M3 4h14v9.5H9L5.5 17v-3.5H3z",
  rules: "M7 5.5 2.5 10 7 14.5M13 5.5l4.5 4.5-4.5 4.5",
  suggestions: "M10 2.5l2 5.5 5.5 2-5.5 2-2 5.5L8 12l-5.5-2L8 8z",
  lists: "M7 5h10M7 10h10M7 15h10M3 5h.5M3 10h.5M3 15h.5",
  history: `${ring(10, 10, 7)}M10 6v4.3l2.8 1.7`,
  examples: "M3 3h6.5L17 10.5 10.5 17 3 9.5zM6.7 6.7h.1",
  inbox: "M3 11l2-7h10l2 7v5H3zM3 11h4l1 2h4l1-2h4",
  training: "M3 15l4.5-5 3 2.5L17 5M12.5 5H17v4.5",
  evaluation: "M3 3h14v14H3zM3 10h14M10 3v14",
  sequences: `${ring(4, 10, 2)}${ring(16, 10, 2)}M8.2 8.2h3.6v3.6H8.2z`,
  settings: `M3 6h7M14.5 6H17M3 14h2.5M10 14h7${ring(12.2, 6, 2.2)}${ring(7.8, 14, 2.2)}`,
  plus: "M10 4v12M4 10h12",
  close: "M5 5l10 10M15 5 5 15",
  check: "M4 10.5l4 4 8-9",
  edit: "M3.5 16.5l1-4L13.5 3.5l3 3-9 9z",
  trash: "M3.5 5.5h13M8 5.5V3h4v2.5M5 5.5 6 17h8l1-11.5",
  upload: "M10 13V3.5M6 7.5l4-4 4 4M3.5 13v3.5h13V13",
  download: "M10 3.5V13M6 9l4 4 4-4M3.5 13v3.5h13V13",
  leave: "M8 3.5H3.5v13H8M8 10h9M13.5 6.5 17 10l-3.5 3.5",
  warning: "M10 3l7.5 13.5h-15zM10 8.5v3.5M10 14.3v.1",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
