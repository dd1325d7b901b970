import { h } from "../core/dom.js";
import { icon } from "./icons.js";
import { withCode } from "./widgets.js";

const [SHOWN_MS, UNDO_MS] = [4000, 15_000];

// The control that had the focus before a toast took it.
let origin;

function remove(element) {
  const focused = element.contains(document.activeElement);
  element.remove();
  if (focused) (origin?.isConnected ? origin : document.querySelector("main")).focus({ preventScroll: true });
}

function onfocusin({ relatedTarget: from }) {
  if (from && !from.closest(".toast")) origin = from;
}

function show(tone, message, action) {
  const close = h("button.bare", { "aria-label": "Dismiss", onclick: () => remove(element) }, icon("close"));
  const text = h("span", typeof message === "string" ? withCode(message) : message);
  const element = h(`div.toast.${tone}`, { role: tone === "bad" && "alert", onfocusin }, text, action, close);
  document.getElementById("toasts").append(element);
  return element;
}

/** Says that something was done, and offers to `undo` it. */
export function toast(message, undo) {
  async function onclick() {
    remove(element);
    await undo().catch(complain);
  }
  const element = show("good", message, undo && h("button.button.link", { onclick }, "Undo"));
  setTimeout(() => remove(element), undo ? UNDO_MS : SHOWN_MS);
}

/** What the server remarked on a write that it made all the same. It stays until it is dismissed. */
export function passOn({ warnings = [] }) {
  for (const warning of warnings) show("warn", warning);
}

/** Stays until it is dismissed. */
export function complain(error) {
  if (error.name === "AbortError" || error.status === 401) return;
  for (const old of document.querySelectorAll(".toast.bad"))
    if (old.textContent === error.message.replaceAll("`", "")) old.remove();
  show("bad", error.message);
}
