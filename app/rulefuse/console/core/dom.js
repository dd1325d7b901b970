// Builds elements. Strings only ever become text nodes or attribute values, never markup.

const PROPERTIES = new Set(["value", "checked", "indeterminate"]);

/** `h("a.link.quiet", {href, onclick, vars: {width: 3}}, ...children)`; the attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/**
 * Replaces the children. Arrays are flattened; null, undefined and false are left out.
 * If the focus was among the old ones, it goes to the control that took that one's place.
 */
export function fill(element, ...children) {
  const refocus = element.contains(document.activeElement) && focusKeeper(element);
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) fragment.append(child);
  element.replaceChildren(fragment);
  if (refocus) refocus();
  return element;
}

// A control is known by its label, and by how many with that label come before it.
/** Gives a function that returns the focus to the control that has it now, or to the one that took its place. */
export function focusKeeper(element) {
  const focused = document.activeElement;
  const label = (control) => control.dataset.key ?? control.ariaLabel ?? control.textContent;
  const alike = () =>
    [...element.querySelectorAll(focused.localName)].filter(
      (control) => label(control) === label(focused) && !control.disabled,
    );
  const place = alike().indexOf(focused);
  return () => {
    if (document.activeElement === focused) return;
    const now = alike();
    const heir = focused.isConnected ? focused : (now[place] ?? now.at(-1));
    if (!heir) element.tabIndex = -1;
    (heir ?? element).focus({ preventScroll: true });
  };
}

/** Like `fill`, but children that stay the same are left alone, with their focus and any click in progress. */
export function update(element, children) {
  if (children.length !== element.children.length) return fill(element, children);
  children.forEach(
    (child, index) =>
      child.isEqualNode(element.children[index]) || element.children[index].replaceWith(child),
  );
  return element;
}

/** Scrolls to what a click has just changed, if a narrow window has put it below the screen. */
export function reveal(element) {
  if (element.getBoundingClientRect().top > innerHeight * 0.75) element.scrollIntoView();
}

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes.filter(Boolean));
  fill(element, rest);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "vars") for (const key in value) element.style.setProperty(`--${key}`, value[key]);
    else if (PROPERTIES.has(name)) element[name] = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}
