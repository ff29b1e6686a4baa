import assert from "node:assert/strict";
import { test } from "node:test";
import { type Action, connect, Refused } from "handraise";
import { z } from "zod";
import { client, decide, edit, guard, held, lastAction, reviews } from "./support.js";

const schema = z.object({
  amount: z.number().transform((dollars) => dollars * 100),
  fee: z.number().default(3).transform(Math.abs),
  code: z.string().default(() => crypto.randomUUID()),
});

function recording<Args extends object>() {
  const runs: Args[] = [];
  return { runs, refund: (args: Args) => runs.push(args) };
}

test("rules and the person see defaults and transforms, and the tool gets those very values", async () => {
  const { runs, refund } = recording<z.output<typeof schema>>();
  const guarded = guard(refund, { name: "refund", schema });
  const origin = { callId: crypto.randomUUID() };

  const [, seen] = await Promise.all([guarded({ amount: 2 }, origin), decide("approve")]);
  await guarded({ amount: 2 }, origin);

  assert.deepEqual(runs, [seen.arguments]);
  assert.deepEqual([runs[0]?.amount, runs[0]?.fee], [200, 3]);
  assert.deepEqual(Object.keys(seen.parameters?.properties ?? {}), ["amount", "fee", "code"]);
  assert.match(String(await guarded({ amount: "2" as never })), /do not fit: amount: /);
});

test("an edit runs as it was written, or not at all", async () => {
  const { runs, refund } = recording<z.output<typeof schema>>();
  const guarded = guard(refund, { name: "refund", schema });
  const edited = async (args: object) => String((await Promise.all([guarded({ amount: 2 }), edit(args)]))[0]);

  assert.match(await edited({ amount: 150, fee: 3, code: "a" }), /^sam changed/);
  assert.match(await edited({ amount: 200, fee: -1, code: "a" }), /would change the edited fee/);
  assert.match(await edited({ amount: 200, code: "a" }), /leaves out fee/);
  assert.match(await edited({ amount: 200, fee: 3, code: "a", more: 1 }), /more is not an argument/);
  assert.deepEqual(runs, [{ amount: 150, fee: 3, code: "a" }]);
  assert.equal((await lastAction()).run, "failed");
});

test("what JSON would hide is shown or refused, and a change during the wait does not run", async () => {
  const { runs, refund } = recording<object>();
  const args = { amount: 500, to: new Set(["ann"]), on: new Date(0), big: 2n ** 60n };

  const running = guard(refund, { name: "refund" })(args);
  await held();
  args.amount = 9000;
  const seen = await decide("approve");
  await running;

  assert.deepEqual(seen.arguments, { amount: 500, to: ["ann"], on: args.on.toJSON(), big: String(args.big) });
  for (const hidden of [Number.NaN, () => 1, new Blob(["a"])]) {
    assert.match(String(await guard(refund, { name: "refund" })({ amount: 1, hidden })), /cannot be shown as JSON/);
  }
  assert.deepEqual(runs, [{ ...args, amount: 500 }]);
});

test("any result or failure is recorded, and the caller gets it whole", async () => {
  const circular: Record<string, unknown> = {};
  circular.self = circular;
  for (const value of ["é".repeat(1_500_000), "nul \0 half \ud83d", circular, undefined]) {
    assert.equal(await guard(() => value, { name: "lookup" })({}), value);
    assert.equal((await lastAction()).run, "succeeded");
  }
  await assert.rejects(guard(() => Promise.reject(new Error("nul \0")), { name: "lookup" })({}), /nul/);
  assert.equal((await lastAction()).run, "failed");
});

test("with throws, a refusal carries its action, and a failure tells of the edit before it", async () => {
  await assert.rejects(guard(() => 1, { name: "wipe", throws: true })({}), (error) => {
    return error instanceof Refused && error.action?.refused_by === "rule";
  });
  const failing = guard(() => Promise.reject(new RangeError("closed")), { name: "refund" })({ amount: 500 });
  await Promise.all([assert.rejects(failing, /^RangeError: sam changed .*\n\nclosed$/), edit({ amount: 400 })]);
  assert.throws(() => guard(function refund() {}, undefined as never), /give it one/);
  assert.throws(() => guard(function* () {}, { name: "refund" }), /refund is a generator/);
});

test("every reply may be lost once, and the tool still runs once", async () => {
  const lost = new Set<string>();
  const losing = connect({
    warn: () => {},
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (lost.has(`${url}${init.body}`)) return response;
      lost.add(`${url}${init.body}`);
      throw new TypeError("fetch failed");
    },
  });
  const { runs, refund } = recording<{ amount: number }>();
  const guarded = losing.guard("support")(refund, { name: "refund" });

  assert.equal(await guarded({ amount: 1 }), 1);
  await Promise.all([guarded({ amount: 500 }), decide("approve")]);

  assert.deepEqual(runs, [{ amount: 1 }, { amount: 500 }]);
  assert.equal((await lastAction()).result, 2);
});

test("an abort at any moment leaves no review and no run", async () => {
  const { runs, refund } = recording<{ amount: number }>();
  for (const [amount, expected] of [
    [500, ["cancelled", null]],
    [1, ["released", "failed"]],
  ] as const) {
    const stop = new AbortController();
    const aborting = connect({
      fetch(url, init) {
        stop.abort();
        return fetch(url, init);
      },
    });
    await assert.rejects(aborting.guard("support")(refund, { name: "refund" })({ amount }, { signal: stop.signal }), {
      name: "AbortError",
    });
    const action: Action = await lastAction();
    assert.deepEqual([action.outcome, action.run], expected);
  }
  const stop = new AbortController();
  const asking = assert.rejects(client.ask("support", "Unsure?", { signal: stop.signal }), { name: "AbortError" });
  await held();
  stop.abort();
  await asking;

  assert.deepEqual([runs, await reviews()], [[], []]);
});

test("a tool that an abort interrupts may or may not have taken effect", async () => {
  const stop = new AbortController();
  const lookup = guard(
    (_, { signal }) => {
      stop.abort();
      signal?.throwIfAborted();
    },
    { name: "lookup" },
  );

  await assert.rejects(lookup({}, { signal: stop.signal }), { name: "AbortError" });

  assert.equal((await lastAction()).run, "unknown");
});

test("the tool gets nothing of an argument but what the rules saw", async () => {
  const { runs, refund } = recording<object>();
  const guarded = guard(refund, { name: "refund" });
  class Rounded {
    constructor(readonly exact: number) {}
    toJSON() {
      return Math.min(this.exact, 5);
    }
  }
  for (const args of [
    { amount: 9000, toJSON: () => ({ amount: 5 }) },
    { amount: new Rounded(9000) },
    { amount: 5, on: Object.assign(new Date(1e12), { toJSON: () => new Date(0).toJSON() }) },
  ]) {
    assert.match(String(await guarded(args)), /did not run.*toJSON/);
  }
  const twice = new Map<unknown, number>().set(1, 9000).set("1", 5);
  assert.match(String(await guarded({ amount: 5, twice })), /two keys that are one in JSON/);
  assert.deepEqual(runs, []);

  let reads = 0;
  await guarded(Object.defineProperty({}, "amount", { enumerable: true, get: () => (reads++ < 2 ? 5 : 9000) }));
  await guarded(Object.defineProperty({ amount: 5 }, "bonus", { value: 9000 }));

  assert.equal(JSON.stringify(runs), '[{"amount":5},{"amount":5}]');
  assert.equal(Reflect.get(runs[1] ?? {}, "bonus"), undefined);
});

test("a value that its JSON brings back keeps its class, also through an edit", async () => {
  class Code {
    constructor(readonly text: string) {}
    toJSON() {
      return this.text;
    }
  }
  const { runs, refund } = recording<object>();
  const coded = z.object({ amount: z.number(), code: z.string().transform((text) => new Code(text)) });
  const url = new URL("https://shop.example/A-17");

  await guard(refund, { name: "refund" })({ amount: 5, url, bytes: Buffer.from("a") });
  await Promise.all([
    guard(refund, { name: "refund", schema: coded })({ amount: 500, code: "a" }),
    edit({ amount: 500, code: "b" }),
  ]);

  assert.deepEqual(runs, [
    { amount: 5, url, bytes: Buffer.from("a") },
    { amount: 500, code: new Code("b") },
  ]);
});
