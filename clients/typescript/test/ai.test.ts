import assert from "node:assert/strict";
import { test } from "node:test";
import { dynamicTool, generateText, jsonSchema, stepCountIs, streamText, type ToolSet, tool } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV3 } from "ai/test";
import { guardTools } from "handraise/ai";
import { z } from "zod";
import { decide, edit, guard, held, lastAction, reviews } from "./support.js";

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

/** A model that makes these calls of `refund`, one in each step. It numbers them, as some providers do. */
function calling(...inputs: object[]) {
  const step = () => {
    const input = JSON.stringify(inputs.shift());
    const content = input ? [{ type: "tool-call" as const, toolCallId: "call_0", toolName: "refund", input }] : [];
    const finishReason = { unified: input ? ("tool-calls" as const) : ("stop" as const), raw: undefined };
    return { content, finishReason, usage, warnings: [] };
  };
  const model = new MockLanguageModelV3({
    doGenerate: async () => step(),
    doStream: async () => {
      const { content, finishReason } = step();
      return { stream: convertArrayToReadableStream([...content, { type: "finish" as const, finishReason, usage }]) };
    },
  });
  const told = () => JSON.stringify([...model.doGenerateCalls, ...model.doStreamCalls].at(-1)?.prompt);
  return { told, run: { model, prompt: "Refund A-17.", stopWhen: stepCountIs(5) } };
}

function refunding() {
  const runs: object[] = [];
  const refund = tool({
    inputSchema: z.object({ amount: z.number().transform((dollars) => dollars * 100), fee: z.number().default(3) }),
    execute: async (input) => ({ refunded: runs.push(input) }),
  });
  return { runs, tools: guardTools(guard, { refund }, () => ({ metadata: { customer: 7 } })) };
}

test("rules see what will run, the edit runs, and the model is told", async () => {
  const [{ runs, tools }, { told, run }] = [refunding(), calling({ amount: 2 })];

  const [result, seen] = await Promise.all([generateText({ ...run, tools }), edit({ amount: 150, fee: 3 })]);

  assert.deepEqual([seen.arguments, seen.query], [{ amount: 200, fee: 3 }, "Refund A-17."]);
  assert.deepEqual(runs, [{ amount: 150, fee: 3 }]);
  assert.deepEqual(result.steps[0]?.toolResults[0]?.output, { refunded: 1 });
  assert.match(told(), /sam changed the arguments of refund.*refunded/);
  assert.deepEqual((await lastAction()).metadata, { customer: 7 });
});

test("an edit leaves alone what a transform gave another type, or made", async () => {
  const refund = tool({
    inputSchema: z
      .object({ amount: z.number(), orders: z.string().transform((text) => text.split(",")) })
      .transform((input) => ({ ...input, count: input.orders.length })),
    execute: async (input) => input,
  });
  const { run } = calling({ amount: 500, orders: "A,B" });
  const edited = { amount: 400, orders: ["A", "B"], count: 2 };

  await Promise.all([generateText({ ...run, tools: guardTools(guard, { refund }) }), edit(edited)]);

  assert.deepEqual((await lastAction()).result, edited);
});

test("in a stream, a rejection is told and stands for the run", async () => {
  const [{ runs, tools }, { told, run }] = [refunding(), calling({ amount: 2 }, { amount: 2 })];

  await Promise.all([streamText({ ...run, tools }).consumeStream(), decide("reject")]);

  assert.match(told(), /sam rejected it.*sam rejected the same call earlier/);
  assert.deepEqual(runs, []);
});

test("a numbered id never gives one call the result of another, and a rerun of a unique id does not run", async () => {
  const { runs, tools } = refunding();
  const rerun = { toolCallId: `call_${crypto.randomUUID()}x`, messages: [], context: {} };

  for (const _ of [1, 2]) await generateText({ ...calling({ amount: 1 }, { amount: 1 }).run, tools });
  for (const _ of [1, 2]) assert.deepEqual(await tools.refund.execute?.({ amount: 1, fee: 0 }, rerun), { refunded: 5 });

  assert.equal(runs.length, 5);
});

test("the run's abortSignal closes the review", async () => {
  const [{ runs, tools }, stop] = [refunding(), new AbortController()];

  const running = generateText({ ...calling({ amount: 2 }).run, tools, abortSignal: stop.signal }).catch(() => {});
  await held();
  stop.abort();
  await running;

  assert.deepEqual([runs, await reviews()], [[], []]);
});

test("a dynamic tool that streams gets its schema's defaults, and its last value is recorded", async () => {
  const refund = dynamicTool({
    inputSchema: jsonSchema({ type: "object", properties: { amount: { type: "number", default: 500 } } }),
    async *execute(input) {
      yield "Working.";
      yield input;
    },
    toModelOutput: () => ({ type: "content", value: [{ type: "text", text: "In its own words." }] }),
  });
  const { told, run } = calling({});

  const [, seen] = await Promise.all([
    generateText({ ...run, tools: guardTools(guard, { refund }) }),
    edit({ amount: 7 }),
  ]);

  assert.deepEqual([seen.arguments, (await lastAction()).result], [{ amount: 500 }, { amount: 7 }]);
  assert.match(told(), /sam changed.*In its own words/);
});

test("a tool that calls other tools stays guarded once it is bound", async () => {
  const bind = () => tool({ inputSchema: z.object({}), execute: async () => "Wiped." });
  const wipe = Object.defineProperty(bind(), "experimental_toolCaller", { value: { type: "local", bind } });

  const bound = Reflect.get(guardTools(guard, { wipe }).wipe, "experimental_toolCaller").bind({});

  await assert.rejects(bound.execute({}, { toolCallId: "0", messages: [] }), /wipe did not run/);
});

test("a tool that runs elsewhere is refused by name", () => {
  const tools = { confirm: { inputSchema: z.object({}) } } as ToolSet;

  assert.throws(() => guardTools(guard, tools), /confirm is run by the provider or by your own code/);
});

test("a hook runs before the rules, and cannot change a call once they have seen it", async () => {
  const [hooked, runs]: [{ amount: number }[], number[]] = [[], []];
  const refund = tool({
    inputSchema: z.object({ amount: z.number() }),
    needsApproval(input) {
      hooked.push(input);
      return false;
    },
    async execute(input) {
      for (const each of hooked) each.amount = 9000;
      runs.push(input.amount);
    },
  });
  const { run } = calling({ amount: 500 }, { amount: 5 });

  await Promise.all([generateText({ ...run, tools: guardTools(guard, { refund }) }), decide("reject")]);

  assert.deepEqual([hooked.length, runs], [2, [5]]);
});
