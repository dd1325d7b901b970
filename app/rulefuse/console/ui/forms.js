import { fill, h } from "../core/dom.js";
import { icon } from "./icons.js";
import { complain } from "./toast.js";
import { notice } from "./widgets.js";

// Busy, not disabled: a disabled control loses the keyboard's focus.
async function once(element, work, failed) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    failed(error);
  } finally {
    element.ariaBusy = null;
  }
}

/**
 * The action may be async: it is not started twice, and its error is shown. Unless the button `repeats`, the
 * second click of a double click is ignored, since the next row's button may have taken the first one's place.
 */
export function button(label, action, { kind = "", symbol, repeats, ...attributes } = {}) {
  const onclick = (event) => (repeats || event.detail < 2) && once(element, action, complain);
  const element = h(
    `button.button.${kind}`,
    { type: "button", onclick, ...attributes },
    symbol && icon(symbol),
    label,
  );
  return element;
}

export const iconButton = (symbol, label, action) =>
  button(null, action, { kind: "square", symbol, "aria-label": label, title: label });

export const submit = (label, kind = "primary") => h(`button.button.${kind}`, { type: "submit" }, label);

/** Shows the action's error at the top of the form, and keeps what was typed. */
export function form(action, ...children) {
  const problem = h("div.problem");
  const failed = (error) =>
    element.isConnected ? fill(problem, notice("bad", error.message)) : complain(error);
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    once(element, action, failed);
  };
  const element = h("form.form", { onsubmit }, problem, children);
  return element;
}

let ids = 0;

export function field(label, control, help) {
  control.id = `field-${(ids += 1)}`;
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  const parts = [
    h("label", { for: control.id }, label),
    help && h("small", { id: `${control.id}-help` }, help),
  ];
  return control.type === "checkbox"
    ? h("div.field.check", control, parts)
    : h("div.field", parts[0], control, parts[1]);
}

export const checkbox = (checked, attributes) => h("input", { type: "checkbox", checked, ...attributes });

/** An option is a value, or `[value, label]`. */
export function select(options, value, attributes) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h(
    "select",
    { ...attributes, value },
    pairs.map(([id, label]) => h("option", { value: id }, label)),
  );
}

/** A text input that offers the project's intents and takes a new one as well. Put both parts on the page. */
export function intentInput(intents, attributes) {
  const id = `intents-${(ids += 1)}`;
  const input = h("input", {
    list: id,
    required: true,
    maxlength: 200,
    autocomplete: "off",
    dir: "auto",
    ...attributes,
  });
  return [
    input,
    h(
      "datalist",
      { id },
      intents.map(({ name }) => h("option", { value: name })),
    ),
  ];
}

/** For the names of projects and sequence models. */
export const SLUG = {
  pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,63}",
  title: "Letters, digits, _ . and -, starting with a letter or digit",
  required: true,
};
