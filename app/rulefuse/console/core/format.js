const NUMBER = new Intl.NumberFormat("en");
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const [DAY, TIME] = [{ month: "short", day: "numeric" }, { timeStyle: "short" }].map(
  (style) => new Intl.DateTimeFormat(undefined, style),
);

export const number = (value) => NUMBER.format(value);
export const date = (iso) => DATE.format(new Date(iso));
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const percent = (share) =>
  share == null ? "–" : `${(share * 100).toFixed(1).replace(/^(100|0)\.0$/, "$1")}%`;
export const size = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
export const shorten = (text, most) =>
  [...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text;

/** The part of a text that a span of the API names, which counts code points. */
export const wordsOf = (text, { start, end }) => [...text].slice(start, end).join("");

/** The lines that hold anything, trimmed. */
export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
