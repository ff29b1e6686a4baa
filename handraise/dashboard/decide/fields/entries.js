// What a form holds while it is filled in. An entry is plain data, so that it outlasts a reload, half-typed or not.
//
// `{ state, shape, text, fields, items }`: `state` is "filled", "null" or "absent", and `shape` is a place among the
// shapes that the value may have. An empty entry keeps its text, so that emptying it by mistake loses nothing.

import { parseExactly } from "../../lib/json.js";
import { countInvisible } from "../../parts/text.js";
import { own, pathOf, placeAmong, schemaOfField, schemaOfItem, shapeFor, shapesOf, typeOf } from "./shapes.js";

const hex = (char) => char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
// A text box would hide invisible characters, and change line endings.
const withMarks = (text) =>
  text.replace(/./gsu, (char) => (char === "‹" || countInvisible(char) ? `‹U+${hex(char)}›` : char));
const withoutMarks = (text) =>
  text.replace(/‹U\+((?:10|[0-9A-F])?[0-9A-F]{4})›/g, (_, code) => String.fromCodePoint(Number.parseInt(code, 16)));

/** The number as JSON spells it, digit for digit, or undefined. A comma could mean two things, so it is refused. */
function numberIn(text) {
  const [, sign, whole, part, power = ""] = text.trim().match(/^([+-]?)(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i) ?? [];
  if (!whole && !part) return undefined;
  return `${sign === "-" ? "-" : ""}${whole.replace(/^0+/, "") || "0"}${part ? `.${part}` : ""}${power}`;
}

/** The shapes that an entry can be filled in as. A field that the schema forbids can still be read. */
export function filledShapes(schema, root) {
  return shapesOf(schema === false ? {} : schema, root).filter((shape) => shape.type !== "null");
}

export const mayBeNull = (schema, root) => shapesOf(schema, root).some((shape) => shape.type === "null");

/** The content of an entry of this shape. A value of another shape is kept as text where it can be, to be mended. */
export function contentOf(shape, value, root, depth = 0) {
  const type = typeOf(value);
  if (shape.type === "object") {
    const given = type === "object" ? value : {};
    const keys = new Set([...Object.keys(shape.properties ?? {}), ...shape.required, ...Object.keys(given)]);
    const entry = (key) =>
      entryOf(schemaOfField(shape, key), own(given, key), root, shape.required.includes(key), depth + 1);
    return { fields: [...keys].map((key) => [key, entry(key)]), order: Object.keys(given) };
  }
  if (shape.type === "array") {
    const given = type === "array" ? value : [];
    return { items: given.map((item, at) => entryOf(schemaOfItem(shape, at), item, root, true, depth + 1)) };
  }
  if (shape.type === "choice" || shape.type === "boolean") {
    const at = placeAmong(shape.choices ?? [true, false], value);
    return { text: at >= 0 ? `${at}` : shape.choices?.length === 1 ? "0" : "" };
  }
  if (type === "string") return countInvisible(value) ? { text: withMarks(value), marked: true } : { text: value };
  return { text: type === "number" || type === "boolean" ? JSON.stringify(value) : "" };
}

export function entryOf(schema, value, root, required, depth = 0) {
  const shapes = filledShapes(schema, root);
  const isEmpty = value === undefined || value === null;
  const nullable = mayBeNull(schema, root);
  let state = "filled";
  if (schema === false || (value === undefined && !required)) state = "absent";
  // The depth is for a schema in which an object must hold another like itself.
  else if (!shapes.length || (isEmpty && (nullable || depth > 32))) state = "null";
  else if (isEmpty && !required) state = "absent";
  const found = shapeFor(shapes, value, root);
  const shape = Math.max(shapes.indexOf(found), 0);
  const content = shapes.length > 0 && (state === "filled" || !isEmpty) && contentOf(shapes[shape], value, root, depth);
  const unfit = !isEmpty && !found ? JSON.stringify(value) : undefined;
  return { state, began: state, shape, unfit, lacking: isEmpty && state === "filled", ...content };
}

/** Why the text of a filled entry is no value of its shape, or nothing. */
export function problemIn({ text, lacking }, shape) {
  // Or a required text that the draft left out would be sent as empty, unseen.
  if (shape.type === "string") return lacking && !text ? "needs a value" : "";
  if (shape.type === "number") {
    const number = numberIn(text);
    if (number === undefined) return "must be a number, such as 1234.5";
    return shape.whole && !Number.isInteger(Number(number)) ? "must be a whole number" : "";
  }
  return ["choice", "boolean"].includes(shape.type) && !text ? "needs a choice" : "";
}

/** The value, with every digit of its numbers. It throws where a field is not yet a value. */
export function valueIn(entry, schema, root, path = "") {
  if (entry.state !== "filled") return entry.state === "null" ? null : undefined;
  const shape = filledShapes(schema, root)[entry.shape];
  const inner = (part, its, key) => valueIn(part, its, root, pathOf(path, key));
  if (shape.type === "array") return entry.items.map((item, at) => inner(item, schemaOfItem(shape, at), at));
  if (shape.type === "object") {
    const pairs = new Map(entry.order.map((key) => [key, undefined]));
    for (const [key, field] of entry.fields) pairs.set(key, inner(field, schemaOfField(shape, key), key));
    return Object.fromEntries([...pairs].filter(([, value]) => value !== undefined));
  }
  const problem = problemIn(entry, shape);
  if (problem) throw new Error(`${path} ${problem}.`);
  if (shape.type === "number") return parseExactly(numberIn(entry.text));
  if (shape.type === "string") return entry.marked ? withoutMarks(entry.text) : entry.text;
  return (shape.choices ?? [true, false])[entry.text];
}
