import { h } from "../core/dom.js";
import { intentName, said } from "./widgets.js";

/** A conversation, oldest first. A turn has `text` and `intent`, and may have the bot's `response`. */
export function turnList(turns) {
  const turn = ({ text, intent, response }) =>
    h(
      "li",
      h("div.row", text ? said(text) : h("span.muted", "A deleted message"), intentName(intent, "no intent")),
      response && h("p.response", said(response)),
    );
  return turns.length > 0 && h("ol.turns", { "aria-label": "Conversation" }, turns.map(turn));
}
