// The messages of the inbox, and the decisions on them. A decision hides its messages at once, is saved in turn,
// and brings them back if that fails. The server may take seconds to sort them, so that happens in the background.

import { settled } from "../core/tasks.js";
import { reordered } from "./order.js";

const [ALL, NEXT] = [5000, 60];
const SETTLE_MS = 400;
// The browser finishes a request after the tab has closed only if its body is under 64 KiB.
const SMALL_BODY = 16_000;
const RESTORED = ["text", "times", "uploaded", "seen_at", "served", "feedback"];
const ELSEWHERE = {
  404: "Someone else has dealt with it.",
  409: "Its intent has been renamed or deleted. The choices are now up to date.",
};

/** `names.intents` gains the intents that are made here. `page.opened()` is the group that must stay put. */
export function createQueue({ api, refresh, signal }, names, page) {
  const [hidden, decisions, byText] = [new Set(), [], new Map()];
  let [groups, topics, saving, unsaved, undoing, epoch] = [[], [], Promise.resolve(), 0, 0, 0];

  const left = (sets, least) =>
    sets
      .map((set) => ({ ...set, key: set, messages: set.messages.filter((message) => !hidden.has(message)) }))
      .filter((set) => set.messages.length >= least);
  const hide = (messages, wanted) =>
    messages.forEach((message) => hidden[wanted ? "add" : "delete"](message));

  /** One object for each message, whichever view or reply holds it. */
  function adopt(message) {
    if (!byText.has(message.text)) byText.set(message.text, message);
    return Object.assign(byText.get(message.text), message);
  }

  /** Resolves with the server's groups, or with null if an undo or a reload has overtaken them. */
  async function sort(limit, stale) {
    const before = epoch;
    const reply = await api.get("/inbox", { query: { limit, topics: false } });
    if (undoing || before !== epoch) return null;
    for (const group of reply.groups) group.messages = group.messages.map(adopt);
    const whole = reply.total === reply.groups.length;
    groups = reordered(groups, reply.groups, { opened: stale ? null : page.opened(), hidden, whole });
    if (whole) {
      const held = new Set(groups.flatMap((group) => group.messages));
      for (const topic of topics) topic.messages = topic.messages.filter((message) => held.has(message));
    }
    page.reordered();
    return reply.groups;
  }

  // The next decision reports a server that is away.
  const sortSoon = settled(SETTLE_MS, signal, () => saving.then(() => sort(NEXT)).catch(() => {}));

  function labelled(change) {
    page.labelled(change);
    sortSoon();
  }

  function inTurn(work) {
    unsaved += 1;
    saving = saving.then(work).finally(() => {
      unsaved -= 1;
      if (!unsaved) refresh().then(page.counted, () => {});
    });
    return saving;
  }

  /** An `intent` of null is out of scope; undefined dismisses. Resolves with whether it was saved. */
  function decide(messages, intent, origin = "traffic") {
    const create = Boolean(intent) && !names.intents.includes(intent);
    const decision = { messages, intent, create };
    if (create) names.intents.push(intent);
    decisions.push(decision);
    hide(messages, true);
    page.changed();
    page.reported("saving", decision);
    return inTurn(async () => {
      const json = { ids: messages.map(({ id }) => id) };
      if (intent !== undefined) {
        const annotated = messages.filter((m) => m.annotations?.length).map((m) => [m.id, m.annotations]);
        Object.assign(json, { intent, origin, create, entities: Object.fromEntries(annotated) });
      }
      try {
        const path = intent === undefined ? "/messages/dismiss" : "/messages/label";
        decision.reply = await api.post(path, { json, keepalive: JSON.stringify(json).length < SMALL_BODY });
        if (decisions.at(-1) === decision) page.reported("saved", decision);
        if (intent !== undefined) labelled(1);
      } catch (error) {
        if (decisions.includes(decision)) decisions.splice(decisions.indexOf(decision), 1);
        takeBack(decision);
        if (ELSEWHERE[error.status]) {
          error.message = ELSEWHERE[error.status];
          await Promise.all([names.load(), sort(ALL, true)]).catch(() => {});
          page.changed(messages[0]);
        }
        page.reported("failed", decision, error);
      }
      return Boolean(decision.reply);
    });
  }

  function takeBack({ messages, intent, create }) {
    if (create) names.intents = names.intents.filter((name) => name !== intent);
    hide(messages, false);
    page.changed(messages[0]);
  }

  function undo() {
    const decision = decisions.pop();
    if (!decision) return;
    const { messages, intent } = decision;
    takeBack(decision);
    undoing += 1;
    return inTurn(async () => {
      if (!decision.reply) return;
      const stored = (message) => Object.fromEntries(RESTORED.map((name) => [name, message[name]]));
      const json = { messages: messages.map(stored), intent, earlier: decision.reply.earlier };
      try {
        const { ids } = await api.post("/messages/restore", { json });
        messages.forEach((message, index) => (message.id = ids[index]));
        page.reported("undone", decision);
        if (intent !== undefined) labelled(-1);
      } catch (error) {
        decisions.push(decision);
        hide(messages, true);
        page.changed();
        page.reported("kept", decision, error);
      }
    }).finally(() => {
      undoing -= 1;
      epoch += 1;
    });
  }

  return {
    decide,
    undo,
    sortAll: () => saving.then(() => sort(ALL)),
    canUndo: () => decisions.length > 0,
    isSaving: () => unsaved > 0,
    groups: () => left(groups, 1),
    topics: () => left(topics, 2),
    async load() {
      await saving;
      const reply = await api.get("/inbox", { query: { limit: ALL } });
      epoch += 1;
      for (const collection of [byText, hidden]) collection.clear();
      decisions.length = 0;
      ({ groups, topics } = reply);
      for (const set of [...groups, ...topics]) set.messages = set.messages.map(adopt);
      // A topic is of no known intent, so the guesses of its entities are offered and not taken.
      for (const message of topics.flatMap((topic) => topic.messages)) message.annotations = [];
      return groups;
    },
  };
}
