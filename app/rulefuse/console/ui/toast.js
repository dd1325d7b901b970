import { h } from "../core/dom.js";
import { icon } from "./icons.js";

const SHOWN_MS = 4000;

function show(tone, message) {
  const close = h("button.bare", { "aria-label": "Dismiss", onclick: () => element.remove() }, icon("close"));
  const element = h(`div.toast.${tone}`, { role: tone === "bad" && "alert" }, h("span", message), close);
  document.getElementById("toasts").append(element);
  return element;
}

export function toast(message) {
  const element = show("good", message);
  setTimeout(() => element.remove(), SHOWN_MS);
}

/** Stays until it is dismissed. */
export function complain(error) {
  if (error.name === "AbortError" || error.status === 401) return;
  for (const old of document.querySelectorAll(".toast.bad"))
    if (old.textContent === error.message) old.remove();
  show("bad", error.message);
}
