// Making elements. A string only ever becomes a text node or an attribute's value, never markup.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked"]);

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(element, classes, children) {
  const given = children[0]?.constructor === Object ? children.shift() : {};
  // Children come first, since a select can only take a value that one of its options has.
  element.append(...nodes(children));
  for (const [name, value] of Object.entries({ ...given, class: nodes([classes, given.class]).join(" ") || null })) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (PROPERTIES.has(name)) element[name] = value;
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else element.setAttribute(name, value);
  }
  return element;
}

/** `h("a.button", { href }, "Open")`. The attributes are optional, and children that are false or null are dropped. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, children);
}

const identity = (element) => element.dataset.key ?? element.getAttribute("href") ?? element.textContent;

/** Replace an element's children. The focus, and what was unfolded, carry over to the new ones. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const unfolded = new Set([...element.querySelectorAll("details[open] > summary")].map(identity));
  element.replaceChildren(...nodes(children));
  for (const summary of unfolded.size ? element.querySelectorAll("summary") : []) {
    if (unfolded.has(identity(summary))) summary.parentElement.open = true;
  }
  if (focused && focused !== element) {
    const twins = [...element.querySelectorAll(focused.tagName)].filter((one) => identity(one) === identity(focused));
    // With several "Withdraw" buttons, a guess could put the focus on another row's.
    (focused.isConnected ? focused : twins.length === 1 ? twins[0] : null)?.focus({ preventScroll: true });
  }
  return element;
}

let ids = 0;
export const uniqueId = () => `id${++ids}`;
