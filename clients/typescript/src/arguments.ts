// A call's arguments after defaults and transforms: what rules and people see, and what the function then gets.
import { copied, type Fields, isFields, same, shown } from "./values.js";

/** Makes a tool's values from JSON, or throws. */
export type Validate = (given: unknown) => unknown;

export interface Arguments {
  /** After defaults and transforms. */
  values: unknown;
  /** As the model wrote them. A rerun is known by these, since a default may be new each time. */
  sent?: unknown;
  validate?: Validate;
  /** The JSON Schema of what was sent. */
  parameters?: Fields;
}

/** What Zod, Valibot, ArkType and others have in common, as Standard Schema describes. */
export interface Schema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Checked<Output> | Promise<Checked<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output };
    readonly jsonSchema?: { input(options: { target: "draft-2020-12" }): Fields };
  };
}

type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] };
type Checked<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };
type Place = (string | number)[];

const nameOf = (place: readonly unknown[]) => place.map(String).join(".") || "arguments";

export function validatorOf(schema: Schema<unknown, unknown>): Validate {
  return async (given) => {
    const checked = await schema["~standard"].validate(given);
    if (!checked.issues) return checked.value;
    const placeOf = ({ path = [] }: Issue) => nameOf(path.map((step) => (typeof step === "object" ? step.key : step)));
    throw new Error(checked.issues.map((issue) => `${placeOf(issue)}: ${issue.message}`).join("; "));
  };
}

/** For the reviewer's form. A schema with a type that JSON lacks, such as a date, has none. */
export function parametersOf(schema: Schema<unknown, unknown>): Fields | undefined {
  try {
    return schema["~standard"].jsonSchema?.input({ target: "draft-2020-12" });
  } catch {
    return undefined;
  }
}

/** The schema that an edit must fit. That of the input says nothing of a value whose type a transform has changed. */
export function parametersFor({ values, sent, parameters }: Arguments): Fields | undefined {
  if (!(parameters && isFields(parameters.properties) && isFields(values) && isFields(sent))) return parameters;
  const typeOf = (value: unknown) => (Array.isArray(value) ? "array" : typeof value);
  const made = Object.keys(values).filter((key) => {
    if (!Object.hasOwn(parameters.properties as Fields, key)) return !Object.hasOwn(sent, key);
    return (sent[key] ?? null) !== null && typeOf(shown(sent[key])) !== typeOf(shown(values[key]));
  });
  return {
    ...parameters,
    properties: { ...parameters.properties, ...Object.fromEntries(made.map((key) => [key, {}])) },
  };
}

/** For a tool that has only a JSON Schema. Its defaults are sent too, so that the tool cannot choose others. */
export function withDefaults(root: unknown, given: unknown, part: unknown = root): unknown {
  if (!isFields(part)) return given;
  const steps = typeof part.$ref === "string" ? part.$ref.split("/").slice(1) : undefined;
  const schema = (steps ? at(root, steps) : part) as Fields | undefined;
  if (Array.isArray(given)) return given.map((item) => withDefaults(root, item, schema?.items ?? null));
  if (!isFields(given) || !isFields(schema?.properties)) return given;
  const fields = schema.properties;
  const defaults = Object.keys(fields).map((key) => [key, structuredClone(at(fields, [key, "default"]))] as const);
  return Object.fromEntries([
    ...Object.entries(given).map(([key, item]) => [key, withDefaults(root, item, at(fields, [key]) ?? null)]),
    ...defaults.filter(([key, value]) => value !== undefined && value !== null && !Object.hasOwn(given, key)),
  ]);
}

/**
 * The values to run on. Each is the one that was shown, unless it was edited, so no transform is applied twice.
 * Throws for an edit that the tool cannot take as it was written.
 */
export async function approvedValues({ values, sent, validate }: Arguments, approved: Fields): Promise<unknown> {
  if (same(values, approved)) return values;
  // What the edit left alone goes through the schema as it first did, since a transform may have changed its type.
  const kept = Object.entries(isFields(sent) ? sent : {}).filter(([key]) => {
    return Object.hasOwn(approved, key) && same(at(values, [key]), approved[key]);
  });
  const validated = async (given: unknown) => {
    return validate ? validate({ ...structuredClone(given as Fields), ...Object.fromEntries(kept) }) : given;
  };
  const made = await validated(approved).catch((error) => {
    throw new Error(`Its arguments do not fit: ${error instanceof Error ? error.message : error}`);
  });
  const converted: Place[] = [];
  const merged = merge(values, made, approved, [], converted);
  if (converted.length) {
    // A transform that converts, as from dollars to cents, changes its own result again. The reviewer saw cents and
    // wrote cents, so the edit stands. One that corrects, such as Math.abs, says that the tool must never get it.
    const again = await validated(made).catch(() => made);
    for (const place of converted) if (same(at(again, place), at(made, place))) throw changed(place);
  }
  return copied(merged);
}

function at(value: unknown, place: Place): unknown {
  return place.reduce((part, key) => (Object.hasOwn(Object(part), key) ? (part as Fields)[key] : undefined), value);
}

const changed = (place: Place) =>
  new Error(`The tool would change the edited ${nameOf(place)} to a value that nobody approved.`);

/** `made` is `wanted` after the schema. Where that changed an edited value, its place goes in `converted`. */
function merge(old: unknown, made: unknown, wanted: unknown, place: Place, converted: Place[]): unknown {
  if (old !== undefined && same(old, wanted)) return old;
  const inner = (key: string | number) =>
    merge(at(old, [key]), at(made, [key]), at(wanted, [key]), [...place, key], converted);
  if (Array.isArray(wanted) && Array.isArray(made) && wanted.length === made.length) {
    return wanted.map((_, index) => inner(index));
  }
  if (isFields(wanted) && isFields(made)) {
    for (const key of Object.keys(made)) {
      if (at(wanted, [key]) === undefined && made[key] !== undefined) {
        throw new Error(`The edit leaves out ${nameOf([...place, key])}, whose default nobody approved.`);
      }
    }
    for (const key of Object.keys(wanted)) {
      if (!Object.hasOwn(made, key) && wanted[key] !== null) {
        throw new Error(`${nameOf([...place, key])} is not an argument that the tool takes.`);
      }
    }
    const fields = Object.fromEntries(Object.keys(wanted).map((key) => [key, inner(key)]));
    return Object.setPrototypeOf(fields, Object.getPrototypeOf(made));
  }
  // JSON.parse has rounded it.
  if (Number.isInteger(wanted) && !Number.isSafeInteger(wanted)) throw changed(place);
  if (typeof wanted === "string" && (made instanceof Date || (old instanceof Date && made === wanted))) {
    const date = new Date(wanted);
    if (date.getTime() === new Date(made).getTime()) return date;
    throw changed(place);
  }
  if (typeof old === "bigint" && made === wanted && /^-?\d+$/.test(String(wanted))) return BigInt(String(wanted));
  if (same(made, wanted)) return made;
  if (typeof made !== typeof wanted || typeof wanted === "object") throw changed(place);
  converted.push(place);
  return wanted;
}
