import { fill, h } from "../core/dom.js";
import { count, lines, number } from "../core/format.js";
import { knownEntities } from "../examples/editing.js";
import { createQueue } from "../inbox/queue.js";
import { createReview, key } from "../inbox/review.js";
import { createRound } from "../inbox/round.js";
import { createTopics } from "../inbox/topics.js";
import { ask, confirm } from "../ui/dialog.js";
import { button, field, tabList } from "../ui/forms.js";
import { intentNamesOf } from "../ui/intent.js";
import { complain } from "../ui/toast.js";
import { empty, heading, intentName, linkButton, loading, notice, said } from "../ui/widgets.js";

export function inbox(context) {
  const { api, params, signal } = context;
  const [place, tabs, status] = [h("div.stack"), h("div"), h("div.row.last", { role: "status" })];
  const names = {
    async load() {
      [names.intents, names.entities] = await Promise.all([intentNamesOf(api), knownEntities(api)]);
    },
  };
  const queue = createQueue(context, names, {
    changed: draw,
    counted,
    reported,
    reordered,
    opened: () => (views.review.element.isConnected ? views.review.opened() : null),
    labelled: (change) => round.labelled(change),
  });
  const round = createRound(context, queue);
  const views = { review: createReview(context, queue, names), topics: createTopics(queue, names) };
  let [view, loaded] = [params.view === "topics" ? "topics" : "review", false];

  function drawTabs() {
    const [groups, topics] = [queue.groups().length, queue.topics().length];
    const titles = [
      ["review", ["Review", h("span.count", number(groups))]],
      ["topics", ["New topics", h("span.count", number(topics))]],
    ];
    fill(tabs, groups > 0 && tabList("Views", titles, view, choose));
    return groups;
  }

  function draw(message) {
    if (!drawTabs()) return fill(place, nothing(context, load, queue.isSaving()));
    if (!views[view].element.isConnected) fill(place, views[view].element);
    views[view].draw(message);
  }

  function counted() {
    if (!loaded || queue.groups().length) return;
    draw();
    round.finish();
  }

  function reordered() {
    if (!loaded || views.topics.element.isConnected) return;
    const stays =
      views.review.element.isConnected && queue.groups().some((g) => g.key === views.review.opened());
    if (!stays) return draw();
    drawTabs();
    views.review.drawBelow();
  }

  function choose(chosen) {
    view = chosen;
    context.remember({ view });
    draw();
  }

  function reported(state, { messages, intent }, error) {
    const what = messages.length > 1 ? count(messages.length, "message") : h("q", said(messages[0].text));
    const words = {
      saving: ["Saving…"],
      saved: intent === undefined ? ["Dismissed ", what] : ["Labelled ", what, " as ", intentName(intent)],
      failed: ["Not saved: ", what],
      undone: ["Undone: ", what],
      kept: ["Not undone: ", what],
    };
    const undo =
      queue.canUndo() &&
      button(["Undo", key("U")], () => void queue.undo(), { kind: "small", repeats: true });
    fill(status, h("span", words[state]), undo);
    if (error)
      complain(Object.assign(error, { message: `“${messages[0].text}” was not saved. ${error.message}` }));
  }

  function pressed(event) {
    if (!loaded || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    if (event.target.matches("input:not([type=checkbox]), select"))
      return event.key === "Escape" && place.querySelector(".opened")?.focus();
    const name = event.key.toLowerCase();
    if (name === "u" && !event.repeat) queue.undo();
    else if (!views.review.element.isConnected || !views.review.pressed(name, event.repeat)) return;
    event.preventDefault();
  }

  async function load() {
    loaded = false;
    fill(tabs);
    fill(place, loading("Sorting the messages by what they would teach…"));
    try {
      const [groups, quality] = await Promise.all([queue.load(), round.measure(), names.load()]);
      round.begin(groups, quality);
      await context.refresh();
      loaded = true;
      const shown = queue.groups().reduce((sum, group) => sum + group.messages.length, 0);
      fill(
        status,
        shown > 0 && shown < context.project.inbox && h("span.muted", `Showing the newest ${number(shown)}.`),
      );
      views.review.rewind();
      draw();
    } catch (error) {
      fill(place, notice("bad", error.message, button("Try again", load, { kind: "small" })));
    }
  }

  async function clear() {
    const warning = "Every unlabelled message of this project is deleted for good. Examples stay.";
    if (await confirm("Delete all messages?", warning, "Delete", () => api.delete("/messages"))) await load();
  }

  addEventListener("keydown", pressed, { signal });
  addEventListener("beforeunload", (event) => queue.isSaving() && event.preventDefault(), { signal });
  load();
  return [
    heading(
      "Inbox",
      "Feedback and the answers that are likeliest wrong come first. Random samples among them measure the bot.",
      button("Refresh", load),
      button("Delete all…", clear),
      addButton(context, load),
    ),
    h("div.row.spread.pinned", tabs, status),
    place,
    round.element,
  ];
}

function addButton({ api }, added) {
  async function add() {
    const texts = h("textarea", {
      name: "texts",
      "data-items": "Message",
      rows: 8,
      required: true,
      dir: "auto",
    });
    const save = () => api.post("/messages", { json: { texts: lines(texts.value) } });
    if (await ask("Add messages", field("Messages, one a line", texts), "Add", save)) await added();
  }
  return button("Add messages", add, { kind: "primary", symbol: "plus" });
}

function nothing({ project, href }, load, saving) {
  if (saving) return loading("Saving…");
  if (project.inbox) {
    const more = button("Show them", load, { kind: "primary" });
    return empty("inbox", "These are done", `The inbox holds ${count(project.inbox, "more message")}.`, more);
  }
  const advice = project.keep_messages
    ? "Messages that your bot classifies will appear here, unless they are examples already."
    : "This project does not keep the messages that it classifies. Turn that on in the settings, or add some from a log.";
  return empty(
    project.keep_messages ? "check" : "inbox",
    "Nothing to review",
    advice,
    !project.keep_messages && linkButton("Open the settings", href("settings")),
    button("Look for more", load),
  );
}
