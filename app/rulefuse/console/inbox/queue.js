// The messages of the inbox, and the decisions on them. The server takes seconds to sort them, so they are
// fetched once. A decision hides its messages at once, is saved in turn, and brings them back if that fails.

const FETCHED = 5000;
// The browser finishes a request after the tab has closed only if its body is under 64 KiB.
const SMALL_BODY = 16_000;

export function createQueue({ api, refresh }, { changed, counted, reported }) {
  const [hidden, decisions] = [new Set(), []];
  let [groups, topics, saving, unsaved] = [[], [], Promise.resolve(), 0];

  const left = (sets, least) =>
    sets
      .map((set) => ({ ...set, key: set, messages: set.messages.filter((message) => !hidden.has(message)) }))
      .filter((set) => set.messages.length >= least);
  const hide = (messages, wanted) =>
    messages.forEach((message) => hidden[wanted ? "add" : "delete"](message));

  function inTurn(work) {
    unsaved += 1;
    saving = saving.then(work).finally(() => {
      unsaved -= 1;
      // The next decision reports a server that is away.
      if (!unsaved) refresh().then(counted, () => {});
    });
    return saving;
  }

  /** An `intent` of null is out of scope; undefined dismisses. Resolves with whether it was saved. */
  function decide(messages, intent) {
    const decision = { messages, intent };
    decisions.push(decision);
    hide(messages, true);
    changed();
    reported("saving", decision);
    return inTurn(async () => {
      const json = { ids: messages.map(({ id }) => id), intent };
      if (intent !== undefined)
        json.entities = Object.fromEntries(
          messages.filter((m) => m.annotations?.length).map((m) => [m.id, m.annotations]),
        );
      try {
        const path = intent === undefined ? "/messages/dismiss" : "/messages/label";
        decision.reply = await api.post(path, { json, keepalive: JSON.stringify(json).length < SMALL_BODY });
        if (decisions.at(-1) === decision) reported("saved", decision);
      } catch (error) {
        if (decisions.includes(decision)) decisions.splice(decisions.indexOf(decision), 1);
        if (error.status === 404) error.message = "Someone else has dealt with some of these. Press Refresh.";
        hide(messages, false);
        changed(messages[0]);
        reported("failed", decision, error);
      }
      return Boolean(decision.reply);
    });
  }

  function undo() {
    const decision = decisions.pop();
    if (!decision) return;
    const { messages, intent } = decision;
    hide(messages, false);
    changed(messages[0]);
    return inTurn(async () => {
      if (!decision.reply) return;
      const json = {
        messages: messages.map(({ text, times, uploaded }) => ({ text, times, uploaded })),
        intent,
      };
      try {
        const { ids } = await api.post("/messages/restore", { json });
        messages.forEach((message, index) => (message.id = ids[index]));
        reported("undone", decision);
      } catch (error) {
        decisions.push(decision);
        hide(messages, true);
        changed();
        reported("kept", decision, error);
      }
    });
  }

  return {
    decide,
    undo,
    canUndo: () => decisions.length > 0,
    isSaving: () => unsaved > 0,
    groups: () => left(groups, 1),
    topics: () => left(topics, 2),
    async load() {
      await saving;
      ({ groups, topics } = await api.get("/inbox", { query: { limit: FETCHED } }));
      // One object for each message, whichever view shows it.
      const byId = new Map(groups.flatMap((group) => group.messages).map((message) => [message.id, message]));
      for (const topic of topics) topic.messages = topic.messages.map(({ id }) => byId.get(id));
      // A topic is of no known intent, so the guesses of its entities are offered and not taken.
      for (const message of topics.flatMap((topic) => topic.messages)) message.annotations = [];
      hidden.clear();
      decisions.length = 0;
    },
  };
}
