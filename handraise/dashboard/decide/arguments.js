// A tool call's arguments: all of them, exactly as they would run.

import { fill, h } from "../lib/dom.js";
import { parseExactly, pretty } from "../lib/json.js";
import { button, field, keptText } from "../parts/controls.js";
import { section } from "../parts/layout.js";
import { changes, code, countInvisible, escapeInvisible, revealed } from "../parts/text.js";

const json = (value) => escapeInvisible(pretty(value));
// Text that could pass for another type, or for nothing, keeps its quotation marks.
const AMBIGUOUS = /^\s*$|^ | $|^["[{].*$|^(true|false|null|-?\d[\d.eE+-]*)$/;

export const hiddenIn = (value) =>
  typeof value === "string"
    ? countInvisible(value)
    : Object.entries(value ?? {})
        .flat()
        .reduce((sum, part) => sum + hiddenIn(part), 0);

export function argumentsOf(given) {
  const shown = (value) => (typeof value === "string" && !AMBIGUOUS.test(value) ? value : pretty(value));
  const row = ([name, value]) => h("", h("dt", revealed(name, true)), h("dd", code(shown(value))));
  const rows = Object.entries(given).map(row);
  return rows.length ? h("dl.arguments", rows) : h("p.muted", "No arguments.");
}

export const argumentChanges = (before, after) => changes(json(before), json(after), true);

function parsed(text, what) {
  try {
    return parseExactly(text);
  } catch (error) {
    throw new Error(`${what} must be valid JSON, with text in "double quotes". ${error.message}`);
  }
}

/** A field for each argument, or the whole object as JSON. `value()` is always the whole object. */
export function argumentEditor(original, draft) {
  const box = h(".stack");
  const compared = h(".compared");
  const attributes = { rows: 1, class: "mono", spellcheck: "false", autocapitalize: "none", dir: "ltr" };
  let value;

  function byField() {
    const parts = Object.entries(original).map(([name, was]) => {
      // A textarea would hide invisible characters and change line endings, so such text is edited as JSON.
      const plain = typeof was === "string" && !countInvisible(was);
      const control = keptText(draft, `argument:${name}`, plain ? was : json(was), attributes);
      const read = () => [name, plain ? control.value : parsed(control.value, name)];
      return { read, element: field([revealed(name, true), h("span.muted", ` ${plain ? "text" : "JSON"}`)], control) };
    });
    value = () => Object.fromEntries(parts.map(({ read }) => read()));
    const asJson = () => {
      draft.set("arguments", json(value()));
      draw();
      box.querySelector("textarea").focus();
    };
    return [
      parts.map(({ element }) => element),
      h("", button("Edit as JSON, to add or remove one", asJson, { look: "link" })),
    ];
  }

  function whole() {
    const control = keptText(draft, "arguments", json(original), attributes);
    value = () => parsed(control.value, "The arguments");
    return field("Arguments, as JSON", control);
  }

  function compare() {
    try {
      fill(compared, json(value()) !== json(original) && section("Your changes", argumentChanges(original, value())));
    } catch (error) {
      fill(compared, h("p.hint", error.message));
    }
  }

  function draw() {
    fill(box, draft.get("arguments") === undefined && Object.keys(original).length ? byField() : whole());
    compare();
  }

  box.addEventListener("input", compare);
  draw();
  return { fields: [box, compared], value: () => value() };
}
