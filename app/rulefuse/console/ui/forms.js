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

// The focus goes on to the next row's control, which a held key would press too.
function ignoreHeldEnter(event) {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
}

/**
 * The action may be async: it is not started twice, and its error is shown. Unless the button `repeats`, the
 * second click of a double click is ignored, since the next row's button may have taken the first one's place.
 */
export function button(label, action, { kind = "", symbol, repeats, ...attributes } = {}) {
  const onclick = (event) => (repeats || event.detail < 2) && once(element, action, complain);
  const element = h(
    `button.button.${kind}`,
    { type: "button", onclick, onkeydown: !repeats && ignoreHeldEnter, ...attributes },
    symbol && icon(symbol),
    label,
  );
  return element;
}

export const iconButton = (symbol, label, action, attributes) =>
  button(null, action, { kind: "square", symbol, "aria-label": label, title: label, ...attributes });

export const submit = (label, kind = "primary") =>
  h(
    `button.button.${kind}`,
    { type: "submit", onclick: (event) => event.detail > 1 && event.preventDefault() },
    label,
  );

/**
 * Shows the action's error where it can be seen, and keeps what was typed. The server's fault in a field
 * stands under the control of that `name`.
 */
export function form(action, ...children) {
  const problem = h("div.problem");
  function failed(error) {
    if (!element.isConnected) return complain(error);
    const faults = error.problem?.errors ?? [];
    const controls = faults.map((fault) => blame(element, fault));
    if (controls.length && controls.every(Boolean)) {
      controls[0].focus({ preventScroll: true });
      return controls[0].parentElement.scrollIntoView({ block: "center" });
    }
    fill(problem, notice("bad", error.message)).scrollIntoView({ block: "nearest" });
  }
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    for (const old of element.querySelectorAll(".fault")) old.remove();
    for (const old of element.querySelectorAll("[aria-invalid]")) old.ariaInvalid = null;
    // To the browser, spaces fill a required field.
    const blank = [...element.querySelectorAll(".field > textarea:required")].find((one) => !one.value.trim());
    if (blank) showFault(blank, "This is empty.").focus();
    else once(element, action, failed);
  };
  const element = h("form.form", { onsubmit, onkeydown: ignoreHeldEnter }, problem, children);
  return element;
}

// A control that holds a list names its levels, as in `data-items="Line word"`.
function blame(element, { field: path = "", message }) {
  const parts = path.split(".");
  const control = parts
    .map((name) => element.querySelector(`.field > [name="${CSS.escape(name)}"]`))
    .findLast(Boolean);
  if (!control) return null;
  if (control.ariaInvalid) return control;
  const numbers = parts.filter((part) => /^\d+$/.test(part));
  const nouns = control.dataset.items?.split(" ").slice(0, numbers.length) ?? [];
  const subject = nouns.map((noun, i) => `${noun} ${Number(numbers[i]) + 1}`).join(", ") || "This";
  return showFault(control, /^\p{Ll}/u.test(message) ? `${subject} ${message}.` : message);
}

function showFault(control, message) {
  control.ariaInvalid = "true";
  control.after(h("small.fault", { role: "alert" }, message));
  return control;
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

/** A text input that offers names and takes a new one as well. Put both parts on the page. */
export function nameInput(names, attributes) {
  const id = `names-${(ids += 1)}`;
  const input = h("input", { list: id, maxlength: 200, autocomplete: "off", dir: "auto", ...attributes });
  const options = names.map((value) => h("option", { value }));
  return [input, h("datalist", { id }, options)];
}

/** `tabs` is `[id, label]`s. The arrow keys move between them. */
export function tabList(label, tabs, chosen, choose) {
  const element = h("div.tabs", { role: "tablist", "aria-label": label });
  function pick(id) {
    draw(id);
    element.querySelector("[aria-selected=true]").focus();
    choose(id);
  }
  function draw(current) {
    const tab = ([id, title], index) => {
      const onkeydown = ({ key }) => {
        const next = tabs[index + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? NaN)];
        if (next) pick(next[0]);
      };
      const state = { "aria-selected": String(id === current), tabindex: id === current ? 0 : -1 };
      return h(
        "button",
        { type: "button", role: "tab", ...state, onclick: () => pick(id), onkeydown },
        title,
      );
    };
    return fill(element, tabs.map(tab));
  }
  return draw(chosen);
}

/** For the names of projects and sequence models. */
export const SLUG = {
  pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,63}",
  title: "Letters, digits, _ . and -, starting with a letter or digit",
  required: true,
};
