import { h } from "../core/dom.js";
import { button, form, iconButton, submit } from "./forms.js";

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
  const element = h(`dialog.${wide ? "wide" : ""}`, { "aria-label": title }, header, content(close));
  const closed = new Promise((resolve) => element.addEventListener("close", () => resolve(outcome)));
  closed.then(() => element.remove());
  document.body.append(element);
  element.showModal();
  element.querySelector("[data-focus], input, textarea, select")?.focus({ preventScroll: true });
  return { close, closed };
}

/**
 * A form in a dialog, which stays open if `action` fails. Resolves with whether the action succeeded,
 * even if the dialog is dismissed while it runs.
 */
export async function ask(title, fields, verb, action, { kind, ...options } = {}) {
  let attempt;
  const content = (close) => {
    const accept = submit(verb, kind);
    const cancel = button("Cancel", () => close());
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

export const confirm = (title, warning, verb, action = () => {}) =>
  ask(title, h("p", warning), verb, action, { kind: "danger" });
