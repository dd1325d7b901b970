import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { settled } from "../core/tasks.js";
import { lineIn } from "../editor/diff.js";
import { draftOf, keepDraft } from "../editor/drafts.js";
import { createEditor } from "../editor/editor.js";
import { findingList, findings, marksOf } from "../editor/findings.js";
import { showHelp } from "../editor/help.js";
import { createInspector } from "../editor/inspector.js";
import { resolveConflict, review } from "../editor/saving.js";
import { confirm } from "../ui/dialog.js";
import { button } from "../ui/forms.js";
import { passOn, toast } from "../ui/toast.js";
import { badge, heading, loading, notice } from "../ui/widgets.js";

// A textarea turns every line end into \n, which must not count as an edit.
const plain = ({ revision, text }) => ({ revision, text: text.replace(/\r\n?/g, "\n") });

export async function rules(context) {
  const { api, name, params, signal } = context;
  const fetchLive = async (get = api.get) => plain(await get("/rules", { query: { format: "json" } }));
  const draft = draftOf(name);
  let live = await fetchLive();
  // What the editor's text started from, and what If-Match names.
  let base = draft?.base ?? live;

  const editor = createEditor(draft?.text ?? live.text, {
    onInput: edited,
    onLine: () => inspector.update(),
    signal,
  });
  const inspector = createInspector(context, editor);
  const [state, summary, report] = [
    h("span", { role: "status" }),
    h("span.muted.small"),
    h("div.report", loading("Checking…")),
  ];
  const saveButton = button("Save…", save, {
    kind: "primary",
    title: "Ctrl+S",
    "aria-keyshortcuts": "Control+S Meta+S",
  });
  const discardButton = button("Discard", discard);
  const behind = notice(
    "warn",
    "The live rules have changed since you began these edits. Saving will offer to merge them.",
  );

  const check = settled(400, signal, async (overtaken) => {
    try {
      const result = await api.post("/rules/check", {
        body: editor.text(),
        query: { effect: false },
        signal,
      });
      if (overtaken()) return;
      const found = findings(result);
      editor.mark(marksOf(found));
      fill(report, findingList(result, found, editor));
      fill(summary, found.length > 0 && count(found.length, "finding"));
    } catch (error) {
      fill(report, notice("bad", error.message));
      fill(summary);
    }
  });

  function showState() {
    if (editor.text() === live.text) base = live;
    const unsaved = editor.text() !== base.text;
    keepDraft(name, unsaved && { text: editor.text(), base });
    saveButton.disabled = !unsaved;
    discardButton.disabled = editor.text() === live.text;
    behind.hidden = base.text === live.text;
    fill(
      state,
      unsaved
        ? badge("warn", "Unsaved changes")
        : behind.hidden && base.revision > 0 && badge("good", `Revision ${base.revision} is live`),
    );
  }

  function edited() {
    showState();
    fill(summary, "checking…");
    check();
    inspector.update();
  }

  async function discard() {
    if (!(await confirm("Discard your changes?", "The editor goes back to the live rules.", "Discard")))
      return;
    base = live = await fetchLive();
    editor.replace(live.text);
  }

  /** False if someone else's edit of the rules is in the way. An edit of a word list is not. */
  async function put(text) {
    try {
      base = live = { text, ...(await api.put("/rules", { body: text, revision: base.revision })) };
      return true;
    } catch (error) {
      if (error.status !== 412) throw error;
      live = await fetchLive(api.getForWrite);
      if (![base.text, text].includes(live.text)) return false;
      base = live;
      return put(text);
    }
  }

  /** Puts the editor's text on top of the live rules. False if nothing is left to save, or it was cancelled. */
  async function catchUp() {
    showState();
    if (editor.text() === live.text) return false;
    // Not the text that was reviewed: more may have been typed while the server worked.
    const mine = editor.text();
    const merged = await api.post("/rules/merge", { json: { base: base.text, text: mine } });
    if (merged.revision !== live.revision) live = await fetchLive();
    if (merged.revision !== live.revision || mine !== editor.text()) return catchUp();
    const resolved = await resolveConflict(base, mine, live, merged);
    if (resolved === undefined) return false;
    base = live;
    editor.replace(resolved);
    return resolved !== live.text;
  }

  async function save() {
    // The review compares with the live rules, so someone else's edit is merged first, or it would count as mine.
    live = await fetchLive();
    if (live.text !== base.text && !(await catchUp())) return;
    const text = editor.text();
    let saved = false;
    if (!(await review(context, base.text, text, async () => (saved = await put(text))))) return;
    if (saved) {
      toast(`Saved. Revision ${base.revision} is live.`);
      passOn(base);
      // By now another visit to this page may own the draft.
      if (!signal.aborted || draftOf(name)?.text === editor.text()) showState();
      return context.refresh();
    }
    if (signal.aborted)
      throw new Error(
        `The rules of ${name} were not saved, since someone else's edit came first. Save again on its Rules page to merge the two.`,
      );
    await save();
  }

  /** A link names a line of the live rules, or an intent. */
  function goToLinked() {
    const header =
      params.intent && live.text.split("\n").findIndex((line) => line.trim() === `[${params.intent}]`) + 1;
    const wanted = header || Number(params.line);
    if (!(wanted >= 1)) return;
    const { line, edited: gone } = lineIn(live.text, editor.text(), wanted);
    editor.goTo(line);
    if (gone) toast("Your unsaved edits change or delete that rule. This is where it stood.");
  }

  function shortcut(event) {
    if (event.key?.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!document.querySelector("dialog")) saveButton.click();
  }

  addEventListener("keydown", shortcut, { signal });
  showState();
  check();
  setTimeout(goToLinked);
  return [
    heading(
      "Rules",
      "Word-level patterns. They are live as soon as you save.",
      state,
      button("Syntax", showHelp),
      discardButton,
      saveButton,
    ),
    behind,
    h(
      "div.workbench",
      editor.element,
      h("section.card", { "aria-label": "Checks" }, h("div.row.spread", h("h2", "Checks"), summary), report),
    ),
    inspector.element,
  ];
}
