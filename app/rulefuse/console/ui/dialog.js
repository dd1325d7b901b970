import { fill, focusKeeper, h } from "../core/dom.js";
import { button, form, iconButton, submit } from "./forms.js";

const TEXT = "textarea, input:not([type]), input[type=text]";

/** Opens a modal dialog. `closed` resolves with what `close` was given; undefined if it was dismissed. */
export function dialog(title, content, { wide = false } = {}) {
  let outcome;
  const close = (value) => {
    outcome = value;
    element.close();
  };
  const header = h(
    "header",
    h("h2", title),
    iconButton("close", "Close", () => close()),
  );
  const kept = h("p.kept.muted.small", { role: "status" });
  const typedIn = new Set();
  const listeners = {
    oninput: ({ target }) => target.matches(TEXT) && typedIn.add(target),
    // Escape also closes a list of suggestions, so one too many must not cost a pasted page of text.
    onkeydown(event) {
      if (event.key !== "Escape" || ![...typedIn].some((control) => control.value)) return;
      event.preventDefault();
      fill(kept, "What you typed is kept. To discard it, close this with ✕.");
    },
  };
  const attributes = { "aria-label": title, ...listeners };
  const element = h(`dialog.${wide ? "wide" : ""}`, attributes, header, kept, content(close));
  const closed = new Promise((resolve) => element.addEventListener("close", () => resolve(outcome)));
  // The browser gives the focus back only if the page behind was not drawn anew meanwhile.
  const page = document.activeElement?.closest("main");
  const refocus = page && focusKeeper(page);
  closed.then(() => {
    element.remove();
    if (refocus && document.activeElement === document.body) refocus();
  });
  document.body.append(element);
  element.showModal();
  const first = element.querySelector("[data-focus]") ?? element.querySelector("input, textarea, select");
  first?.focus({ preventScroll: true });
  return { close, closed };
}

/**
 * A form in a dialog, which stays open if `action` fails. Resolves with whether the action succeeded,
 * even if the dialog is dismissed while it runs.
 */
export async function ask(title, fields, verb, action, { kind, refusal = "Cancel", ...options } = {}) {
  let attempt;
  const content = (close) => {
    const accept = submit(verb, kind);
    const cancel = button(refusal, () => close());
    const body = h("div.body", fields);
    if (!body.querySelector("input, textarea, select"))
      (kind === "danger" ? cancel : accept).dataset.focus = "";
    const accepted = async () => {
      attempt = Promise.resolve(action());
      await attempt;
      close();
    };
    return form(accepted, body, h("footer", cancel, accept));
  };
  await dialog(title, content, options).closed;
  return attempt?.then(
    () => true,
    () => false,
  );
}

/** Shows something, and resolves once it has been read. */
export const tell = (title, content) =>
  dialog(
    title,
    (close) => [
      h("div.body", content),
      h("footer", button("Done", close, { kind: "primary", "data-focus": true })),
    ],
    { wide: true },
  ).closed;

export const confirm = (title, warning, verb, action = () => {}) =>
  ask(title, h("p", warning), verb, action, { kind: "danger" });
