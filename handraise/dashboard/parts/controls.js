// Buttons and fields.

import { h, uniqueId } from "../lib/dom.js";
import { icon } from "./icons.js";
import { toast } from "./notices.js";

export const keycap = (key) => h("kbd", { "aria-hidden": true }, key);

/** While `action` runs, further clicks do nothing. If it fails, the person is told why. */
export function button(label, action, { look = "", picture, key, ...attributes } = {}) {
  const onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      if (error.status === undefined) reportError(error);
      toast(error.message, "bad");
    } finally {
      element.ariaBusy = null;
    }
  };
  const given = { type: "button", class: look, onclick, "aria-keyshortcuts": key, ...attributes };
  const element = h("button.button", given, picture && icon(picture), label, key && keycap(key.toUpperCase()));
  return element;
}

export const iconButton = (label, picture, action) =>
  button(null, action, { look: "quiet square", picture, "aria-label": label, title: label, "data-key": label });

export function copyButton(text, label = "Copy") {
  const copy = async () => {
    // The clipboard is only offered to pages on HTTPS or localhost.
    if (!navigator.clipboard) return toast("This page is not on HTTPS, so select the text to copy it.", "info");
    await navigator.clipboard.writeText(text).then(
      () => toast("Copied"),
      () => toast("The browser refused. Select the text to copy it.", "info"),
    );
  };
  return button(label, copy, { look: "small", picture: "copy" });
}

export function field(label, control, hint) {
  control.id ||= uniqueId();
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    ".field",
    h("label", { for: control.id }, label),
    control,
    hint && h("p.hint", { id: `${control.id}-hint` }, hint),
  );
}

export const input = (name, attributes) => h("input", { name, autocomplete: "off", ...attributes });
export const textarea = (name, attributes) => h("textarea", { name, rows: 2, dir: "auto", ...attributes });

/** A textarea whose text is kept in `draft` as it is typed. */
export function keptText(draft, name, initial = "", attributes = {}) {
  const element = textarea(name, { value: draft.get(name) ?? initial, ...attributes });
  element.addEventListener("input", () => draft.set(name, element.value));
  return element;
}

export const checkbox = (label, attributes) =>
  h("label.choice", h("input", { type: "checkbox", ...attributes }), h("span", label));

export function keptCheckbox(draft, name, label, initial = false) {
  const onchange = (event) => draft.set(name, event.target.checked);
  return checkbox(label, { name, checked: draft.get(name) ?? initial, onchange });
}

/** `options` are [value, label] pairs, as for `select`. */
export function keptRadios(draft, name, legend, options, initial) {
  const value = () => [draft.get(name), initial].find((wanted) => options.some(([option]) => option === wanted));
  const radio = ([option, label]) => {
    const onchange = () => draft.set(name, option);
    return h(
      "label.choice",
      h("input", { type: "radio", name, required: true, checked: option === value(), onchange }),
      h("span", label),
    );
  };
  return { element: h("fieldset.options", h("legend", legend), options.map(radio)), value };
}

export const select = (options, attributes) =>
  h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value }, label)),
  );

export function filter(label, options, value, onchange) {
  const known = !value || options.some(([option]) => option === value);
  return select(known ? options : [...options, [value, value]], {
    "aria-label": label,
    "data-key": label,
    class: value && options[0][0] === "" && "set",
    value: value ?? "",
    onchange: (event) => onchange(event.target.value),
  });
}

/** `items` are `{ label, href, current, count }`. */
export function tabs(label, items) {
  const tab = ({ label, href, current, count }) =>
    h("a", { href, "aria-current": current ? "page" : null }, label, count);
  return h("nav.tabs", { "aria-label": label }, items.map(tab));
}

/** Calls `search` with the words, once typing pauses. */
export function searchBox(label, value, search, signal) {
  let timer;
  const oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || search(target.value), 250);
  };
  const attributes = { type: "search", "aria-label": label, placeholder: label, maxlength: 200, value, oninput };
  return h(".search", icon("search"), input("search", attributes));
}
