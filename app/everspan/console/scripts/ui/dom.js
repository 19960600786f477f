/** Building elements. A string always becomes a text node, never markup. */

const SVG = "http://www.w3.org/2000/svg";

/**
 * `h("a.button.primary", {href}, "Open")`. The attributes may be left out. Those named `on...` are
 * listeners, and `style` is an object. Children may be nested lists, and false or null for none.
 */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  return build((tag) => document.createElementNS(SVG, tag), selector, rest);
}

/** Replace an element's children, and keep the focus on the control that had it. */
export function fill(element, ...children) {
  const { activeElement } = document;
  const focused = element.contains(activeElement) ? identityOf(activeElement) : null;
  element.replaceChildren(...present(children));
  if (focused === null) return;
  const controls = [...element.querySelectorAll("a, button, input, select")];
  controls.find((control) => identityOf(control) === focused)?.focus({ preventScroll: true });
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) setAttribute(element, name, value);
  element.classList.add(...classes);
  element.append(...present(rest));
  return element;
}

function setAttribute(element, name, value) {
  if (value == null || value === false) return;
  if (name.startsWith("on")) {
    element.addEventListener(name.slice(2), value);
  } else if (name === "style") {
    // The Content-Security-Policy forbids the attribute, but not the object model.
    for (const [property, text] of Object.entries(value)) element.style.setProperty(property, text);
  } else {
    element.setAttribute(name, value === true ? "" : value);
  }
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}

function identityOf(control) {
  const named = ["data-key", "href", "aria-label"].find((name) => control.hasAttribute(name));
  return named ? control.getAttribute(named) : control.textContent;
}
