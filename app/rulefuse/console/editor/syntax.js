// Colours a line of a rule file. It only approximates the server's parser, which alone reports errors.

import { h } from "../core/dom.js";

const NAME = String.raw`[\p{L}\p{M}\p{N}_]+(?:-[\p{L}\p{M}\p{N}_]+)*`;
const DEFINITION = new RegExp(String.raw`^\s*@${NAME}\s*=`, "u");
const KINDS = {
  veto: String.raw`^\s*veto\s*:`,
  mode: String.raw`^\s*(?:decide|hint|entity|(?:local +)?lookup|after)\s*:`,
  string: String.raw`["“”„][^"“”„]*["“”„]`,
  regex: String.raw`\/(?:\\.|[^\/\\])+\/`,
  name: `@${NAME}`,
  capture: String.raw`\(\?<${NAME}>`,
  sign: String.raw`[()|?*+^$!.]|\{[0-9, ]+\}`,
  word: String.raw`[^\s"“”„\/@()|?*+\{\}^$](?:[^\s"“”„\/@()|?*+\{\}^$]|(?<=\w)[\/@](?=\w))*`,
};
const PIECE = new RegExp(
  Object.entries(KINDS)
    .map(([kind, source]) => `(?<${kind}>${source})`)
    .join("|"),
  "giu",
);
const LONGEST_COLOURED = 3000;

const isComment = (line) => line.trimStart().startsWith("#");

const isHeader = (line) => /^\s*\[.*\]\s*$/.test(line);

export const isRule = (line) =>
  line.trim() !== "" && !isComment(line) && !isHeader(line) && !DEFINITION.test(line);

export function coloured(line) {
  if (isComment(line)) return h("span.s-comment", line);
  if (isHeader(line)) return h("span.s-header", line);
  if (line.length > LONGEST_COLOURED) return line;
  const nodes = [];
  let done = 0;
  for (const match of line.matchAll(PIECE)) {
    const kind = Object.keys(KINDS).find((name) => match.groups[name]);
    if (kind === "word") continue;
    nodes.push(line.slice(done, match.index), h(`span.s-${kind}`, match[0]));
    done = match.index + match[0].length;
  }
  return [...nodes, line.slice(done)];
}

export const pattern = (text) => h("code.pattern", coloured(text));
