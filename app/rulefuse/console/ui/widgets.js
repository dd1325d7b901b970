// Pieces that only show things.

import { h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { icon } from "./icons.js";

export const brand = () => h("div.brand", h("img", { src: "console/icon.svg", alt: "" }), "Rulefuse");

export const heading = (title, purpose, ...actions) =>
  h("header.heading", h("div", h("h1", title), h("p.muted", purpose)), h("div.row", actions));

export const card = (title, ...content) =>
  h("section.card", { "aria-label": title }, h("h2", title), content);

/** A card with controls beside its title. */
export const toolCard = (title, tools, ...content) =>
  h(
    "section.card",
    { "aria-label": title },
    h("div.row.spread", h("h2", title), h("div.row", tools)),
    content,
  );

/** A tone is good, warn, bad, accent or plain. */
export const badge = (tone, label) => h(`span.badge.${tone}`, label);

/** What a change does to the answer of a labelled text. */
export function outcomeBadge(expected, before, after) {
  if (after === expected) return badge("good", "now right");
  return before === expected ? badge("bad", "now wrong") : badge("plain", "still wrong");
}

/** The server's sentences put names between backticks. */
export const withCode = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));

export const notice = (tone, message, ...actions) =>
  h(
    `div.notice.${tone}`,
    { role: tone === "bad" ? "alert" : "status" },
    h("div", typeof message === "string" ? withCode(message) : message),
    h("div.row", actions),
  );

export const empty = (symbol, title, advice, ...actions) =>
  h("div.empty", icon(symbol), h("h2", title), h("p.muted", advice), h("div.row", actions));

export const loading = (label = "Loading…") => h("p.loading", { role: "status" }, label);

export const linkButton = (label, href, kind = "") => h(`a.button.${kind}`, { href }, label);

/** Users' text, isolated so that a right-to-left one cannot reorder its neighbours. */
export const said = (text) => h("bdi.said", text);

export const intentName = (name, none = "out of scope") =>
  name === null ? h("span.intent.none", none) : h("bdi.intent", name);

export const intentNames = (names) =>
  h(
    "span.names",
    names.map((name) => intentName(name)),
  );

export const stats = (...figures) =>
  h(
    "dl.stats",
    figures.filter(Boolean).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );

/** Rows are `[name, share, figure]`, best first. The figure is by default the share. */
export const ranking = (rows) =>
  h(
    "ol.ranking",
    rows.map(([name, share, figure = percent(share)]) =>
      h(
        "li",
        h("bdi", { title: typeof name === "string" && name }, name),
        h("span.bar", { vars: { share } }),
        h("span.figure", figure),
      ),
    ),
  );
