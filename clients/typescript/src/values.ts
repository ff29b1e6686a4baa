// Values as the JSON that rules and people see.

export type Fields = Record<string, unknown>;

const tagOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

export const isFields = (value: unknown): value is Fields =>
  tagOf(value) === "Object" && typeof (value as Fields).toJSON !== "function";

/** Throws for what `JSON.stringify` would hide or change, since the tool would then get what nobody saw. */
export function shown(value: unknown): unknown {
  if (value === undefined || value === null) return null;
  if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof (value as Fields).toJSON === "function") return shown((value as { toJSON(): unknown }).toJSON());
  if (Array.isArray(value) || tagOf(value) === "Set") return Array.from(value as unknown[], shown);
  if (!isFields(value) && tagOf(value) !== "Map") {
    throw new TypeError(`${typeof value === "number" ? value : `A ${tagOf(value)}`} cannot be shown as JSON.`);
  }
  const entries = isFields(value) ? Object.entries(value) : [...(value as Map<unknown, unknown>)];
  const named = entries
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => [typeof key === "string" ? key : canonical(key), shown(item)]);
  const fields = Object.fromEntries(named);
  if (Object.keys(fields).length < named.length) throw new TypeError("A Map has two keys that are one in JSON.");
  return fields;
}

/**
 * A copy that holds only what `shown` shows of it. A tool runs on this, so that nothing reaches it unseen: not a hidden
 * field, a getter's next value or a later change to the original.
 */
export function copied(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (typeof (value as Fields).toJSON === "function") return rebuilt(value);
  if (Array.isArray(value)) return Array.from(value, copied);
  if (tagOf(value) === "Set") return new Set(Array.from(value as Set<unknown>, copied));
  if (tagOf(value) === "Map") return new Map(copied([...(value as Map<unknown, unknown>)]) as [unknown, unknown][]);
  if (!isFields(value)) return value; // `shown` refuses it.
  const fields = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copied(item)]));
  return Object.setPrototypeOf(fields, Object.getPrototypeOf(value));
}

/** `toJSON` may say anything, so its object is made anew from what it says, as `new Date(json)` makes a date. */
function rebuilt(value: object): unknown {
  type Class = (new (json: unknown) => object) & Partial<Record<"fromJSON" | "from", (json: unknown) => object>>;
  const [kind, json] = [value.constructor as Class, shown(value)];
  try {
    const made = (kind.fromJSON ?? kind.from)?.call(kind, json) ?? new kind(json);
    if (same(made, json) && asText(Object.entries(made)) === asText(Object.entries(value))) return made;
  } catch {
    // Its class takes something other than its JSON.
  }
  throw new TypeError(
    "An argument cannot be made again from what its toJSON() returns, so it may hold more than that.",
  );
}

/** The same text for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  const sorted = (fields: Fields) => Object.fromEntries(Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify(shown(value), (_, item) => (isFields(item) ? sorted(item) : item));
}

export const same = (a: unknown, b: unknown): boolean => canonical(a) === canonical(b);

/** Any value as text for a model or for the record. */
export function asText(value: unknown): string {
  try {
    return typeof value === "string" ? value : JSON.stringify(shown(value));
  } catch {
    return `[${tagOf(value)}]`;
  }
}

/** The start of a text, without the characters that the service refuses to store. */
export function storable(text: string, length: number): string {
  return text.slice(0, length).replace(/(?![\t\n\r])[\p{Cc}\p{Cs}]/gu, "\ufffd");
}

export async function digest(value: unknown): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(canonical(value))));
  return Array.from(bytes.slice(0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
