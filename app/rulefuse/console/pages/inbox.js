// The server classifies thousands of messages to order the inbox, so it is fetched once and worked off here.

import { fill, h } from "../core/dom.js";
import { count, lines, number, percent } from "../core/format.js";
import { ask, confirm } from "../ui/dialog.js";
import { button, checkbox, field, form, intentInput } from "../ui/forms.js";
import { complain } from "../ui/toast.js";
import { badge, empty, heading, intentName, linkButton, loading, notice, said } from "../ui/widgets.js";

const [FETCHED, SHOWN, ABOVE, UNDO_MS] = [5000, 12, 2, 5000];
const DOUBTS = {
  disagreement: ["bad", "Rules and model disagree"],
  fallback: ["warn", "Fallback"],
  close_call: ["accent", "Close call"],
  none: ["plain", "Confident"],
};
const key = (name) => h("kbd", name);

export function inbox(context) {
  const { api, signal } = context;
  const [place, status] = [h("div.stack"), h("div.row.last", { role: "status" })];
  let [groups, intents, at] = [[], [], 0];
  // The last decision is sent only with the next, or after a few seconds: until then it can be undone.
  let pending = null;
  const sending = new Set();

  function decide(intent) {
    const group = groups[at];
    const [chosen, rest] = [true, false].map((wanted) =>
      group.messages.filter((message) => !message.spared === wanted),
    );
    commit();
    const remainder = rest.length
      ? [{ ...group, messages: rest.map((message) => ({ ...message, spared: false })) }]
      : [];
    groups.splice(at, 1, ...remainder);
    pending = { group, chosen, intent, at, remainder, timer: setTimeout(commit, UNDO_MS) };
    if (intent && !intents.some(({ name }) => name === intent)) intents.push({ name: intent });
    const what =
      intent === undefined
        ? ["Dismissed ", h("q", said(chosen[0].text))]
        : ["Labelled ", h("q", said(chosen[0].text)), " as ", intentName(intent)];
    fill(status, h("span", what), button(["Undo", key("U")], undo, { kind: "small" }));
    move(0);
  }

  function commit() {
    if (!pending) return;
    const { group, chosen, intent, timer } = pending;
    pending = null;
    clearTimeout(timer);
    status.querySelector("button")?.remove();
    const json = { ids: chosen.map((message) => message.id), intent };
    const request = api
      .post(intent === undefined ? "/messages/dismiss" : "/messages/label", { json, keepalive: true })
      .then(context.refresh, (error) => {
        complain(new Error(`“${chosen[0].text}” was not saved. ${error.message}`));
        if (error.status === 404) return;
        groups.push({ ...group, messages: chosen });
        move(0);
      });
    sending.add(request.catch(complain));
  }

  function undo() {
    if (!pending) return;
    clearTimeout(pending.timer);
    groups.splice(pending.at, pending.remainder.length, pending.group);
    [at, pending] = [pending.at, null];
    fill(status, "Undone.");
    move(0);
  }

  function move(step) {
    at = Math.max(0, Math.min(at + step, groups.length - 1));
    if (!groups.length) return fill(place, nothing(context, load));
    const first = Math.max(0, at - ABOVE);
    const rows = groups
      .slice(first, first + SHOWN)
      .map((group, index) => (first + index === at ? opened(group) : closed(group, first + index)));
    fill(place, h("p.muted", `${number(at + 1)} of ${count(groups.length, "group")}`), h("div.queue", rows));
    place.querySelector(".opened").focus();
  }

  const summary = ({ messages, doubt, intent }) => {
    const times = messages.reduce((sum, message) => sum + message.times, 0);
    return [
      h("span.text", said(messages[0].text)),
      times > 1 && h("span.muted", `×${number(times)}`),
      intent !== null && intentName(intent),
      badge(...DOUBTS[doubt]),
    ];
  };
  const closed = (group, index) => button(summary(group), () => move(index - at), { kind: "closed" });

  function opened(group) {
    const [other, choices] = intentInput(intents, {
      placeholder: "Another intent  ( / )",
      "aria-label": "Another intent",
    });
    const similar = (message) => {
      const box = checkbox(!message.spared, { onchange: () => (message.spared = !box.checked) });
      return h("label.row", box, said(message.text));
    };
    const guess = ({ intent, confidence }, index) =>
      button([key(index + 1), said(intent), h("span.muted", percent(confidence))], () => decide(intent));
    return h(
      "article.opened",
      { tabindex: -1, "aria-label": group.messages[0].text },
      h("div.row", summary(group)),
      group.messages.length > 1 &&
        h(
          "div.similar",
          h("h3", "Nearly the same, and labelled with it"),
          group.messages.slice(1).map(similar),
        ),
      h("div.row", group.guesses.map(guess)),
      h(
        "div.row",
        form(() => other.value.trim() && decide(other.value.trim()), other, choices),
        button([key("O"), "Out of scope"], () => decide(null)),
        button([key("X"), "Dismiss"], () => decide(undefined)),
        h(
          "a.small",
          { href: context.href("playground", { text: group.messages[0].text }) },
          "Open in the playground",
        ),
      ),
    );
  }

  function pressed(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    if (event.target.matches("input:not([type=checkbox]), select")) return event.key === "Escape" && move(0);
    const name = event.key.toLowerCase();
    const guess = groups[at]?.guesses[Number(name) - 1];
    const steps = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };
    if (name === "u") undo();
    else if (!groups.length) return;
    else if (name in steps) move(steps[name]);
    else if (event.repeat) return;
    else if (guess) decide(guess.intent);
    else if (name === "o") decide(null);
    else if (name === "x") decide(undefined);
    else if (name === "/") place.querySelector("input[list]").focus();
    else return;
    event.preventDefault();
  }

  async function load() {
    commit();
    groups = [];
    fill(place, loading("Sorting the messages by what they would teach…"));
    try {
      await Promise.all(sending);
      [{ groups }, { intents }] = await Promise.all([
        api.get("/inbox", { query: { limit: FETCHED } }),
        api.get("/intents"),
        context.refresh(),
      ]);
      at = 0;
      move(0);
    } catch (error) {
      fill(place, notice("bad", error.message));
    }
  }

  async function clear() {
    const warning = "Every unlabelled message of this project is deleted for good. Examples stay.";
    commit();
    if (await confirm("Delete all messages?", warning, "Delete", () => api.delete("/messages"))) await load();
  }

  addEventListener("keydown", pressed, { signal });
  addEventListener("pagehide", commit, { signal });
  signal.addEventListener("abort", commit);
  load();
  const keys = h(
    "p.muted.small.keys",
    key("J"),
    key("K"),
    " move ",
    key("1–5"),
    " label ",
    key("/"),
    " another intent ",
    key("O"),
    " out of scope ",
    key("X"),
    " dismiss ",
    key("U"),
    " undo",
  );
  return [
    heading(
      "Inbox",
      "Messages that would teach most come first. A label makes one an example.",
      button("Refresh", load),
      button("Delete all…", clear),
      addButton(context, load),
    ),
    h("div.row.spread", keys, status),
    place,
  ];
}

function addButton({ api }, added) {
  async function add() {
    const texts = h("textarea", { rows: 8, required: true, dir: "auto" });
    const save = () => api.post("/messages", { json: { texts: lines(texts.value) } });
    if (await ask("Add messages", field("Messages, one a line", texts), "Add", save)) await added();
  }
  return button("Add messages", add, { kind: "primary", symbol: "plus" });
}

function nothing(context, load) {
  if (context.project.keep_messages)
    return empty(
      "check",
      "Nothing to review",
      "Messages that your bot classifies will appear here.",
      button("Look for more", load),
    );
  const advice =
    "This project does not keep the messages that it classifies. Turn that on in the settings, or add some from a log.";
  return empty(
    "inbox",
    "Nothing to review",
    advice,
    linkButton("Open the settings", context.href("settings")),
    button("Look for more", load),
  );
}
