// One guarded call's dealings with the service: send, wait, claim, show signs of life, report.
import type { Actions } from "./actions.js";
import { type Arguments, approvedValues, parametersFor } from "./arguments.js";
import { editNotice, ending } from "./endings.js";
import { HandraiseError, hasCode, ignoring, messageOf, Refused } from "./errors.js";
import type * as api from "./types.js";
import { asText, canonical, copied, digest, type Fields, isFields, same, shown, storable } from "./values.js";
import { beating } from "./waiting.js";

/** Where a call comes from. */
export interface Origin {
  conversation?: string;
  /** What the user asked for. The judge and the reviewer see it. */
  query?: string;
  /** For rules and limits, such as the customer. It adds to the guard's own. */
  metadata?: Fields;
  /** With it, a rerun of the same call rejoins its review, or gets its recorded result. */
  callId?: string;
  /** Cancels a call that waits. Once the tool runs, it is for the tool to heed. */
  signal?: AbortSignal;
}

/** One call of a tool. */
export interface Use extends Origin, Arguments {
  tool: string;
  /** Equal on every rerun of this call, and for no other call. Unset where a rerun cannot be recognised. */
  key?: unknown[];
  context?: api.Context;
  /** How to record the tool's end, where it is not what it seems. */
  report?: (ended: { value: unknown } | { error: unknown }) => api.Report | undefined;
}

export interface Ran {
  action: api.Action;
  /** What the tool returned. If it ran in an earlier or a racing attempt, this is the recorded JSON. */
  value: unknown;
  /** Word of an edit, for the model, or empty. */
  notice: string;
}

/** Runs the tool on the approved values. */
export type Execute = (values: unknown, notice: string) => unknown;

/** Calls `execute` at most once. Throws `Refused`, the signal's reason, or whatever `execute` throws. */
export async function attempt(
  client: Actions,
  agent: string,
  lease: number,
  given: Use,
  execute: Execute,
): Promise<Ran> {
  const use = { ...given, values: checkable(given, () => copied(given.values)) };
  const action = await enter(client, agent, lease, use);
  const notice = editNotice(action);
  if (!action.run_now) {
    if (action.run !== "succeeded") throw new Refused(ending(action), action);
    return { action, value: action.result, notice };
  }
  const beat = () => client.heartbeat(action.id);
  return beating(lease, beat, async () => {
    let report: api.Report = {};
    let began = false;
    try {
      const values = await approvedValues(use, action.arguments).catch((error) => {
        throw new Refused(`${use.tool} did not run. ${messageOf(error)}`, action);
      });
      use.signal?.throwIfAborted();
      began = true;
      const value = await execute(values, notice);
      report = use.report?.({ value }) ?? returned(value);
      return { action, value, notice };
    } catch (error) {
      const text = error instanceof Error ? `${error.name}: ${error.message}` : asText(error);
      // A tool that was interrupted may or may not have taken effect.
      report = use.report?.({ error }) ?? (began && use.signal?.aborted ? { unknown: true } : failed(text));
      throw error;
    } finally {
      await leave(client, action.id, report);
    }
  });
}

export const failed = (text: string): api.Report => ({ error: storable(text, 10_000) });

function returned(value: unknown): api.Report {
  try {
    return { result: shown(value) };
  } catch {
    return { result: asText(value) };
  }
}

const unchecked = ({ tool }: Use, why: string) =>
  new Refused(`${tool} did not run. Its call cannot be checked: ${why}`);

/** What `read` makes of the call's arguments. If it throws, the call is refused. */
function checkable<T>(use: Use, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw unchecked(use, messageOf(error));
  }
}

/** Waits until the call is ours to run, or is over. */
async function enter(client: Actions, agent: string, lease: number, use: Use): Promise<api.Action> {
  const { tool, signal } = use;
  const args = checkable(use, () => shown(use.values));
  const sent = checkable(use, () => canonical(use.sent ?? args));
  if (!isFields(args)) throw unchecked(use, "Its arguments must be one object.");
  // With the arguments in it, an approval can never be rejoined by another call that reuses the call's id.
  const id = use.key ? `call-${await digest([agent, use.key, tool, sent])}` : crypto.randomUUID();
  const claim = { key: crypto.randomUUID(), lease };
  const origin = {
    conversation: await label(use.conversation),
    call_id: await label(use.callId),
    query: use.query ? storable(use.query, 100_000) : undefined,
    metadata: shown(use.metadata ?? {}) as Fields,
  };
  let action: api.Action;
  try {
    const [context, parameters] = [use.context, parametersFor(use)];
    action = await client.act(agent, tool, args, { ...origin, id, context, parameters, claim, signal });
  } catch (error) {
    // The model wrote the arguments, so the model is told.
    if (hasCode(error, "invalid", "too_large")) throw unchecked(use, error.message);
    if (!hasCode(error, "conflict")) throw error;
    // Two customers may each have an "order-1", and neither must get the other's approval or result.
    const earlier = use.conversation ? undefined : await client.get(id).catch(ignoring("not_found"));
    if (earlier && !same(earlier.metadata, origin.metadata)) {
      throw new HandraiseError(
        "conflict",
        "This call's id was used before with other metadata, so it may be another customer's. " +
          "Name the conversation, or give the call an id of its own.",
      );
    }
    // The id stands for the call itself, so only what surrounds it has changed, such as the tool's schema.
    action = (await client.waitFor(id, { signal }).catch(async (other) => {
      if (signal?.aborted) await client.withdraw(id);
      throw hasCode(other, "not_found") ? error : other;
    })) as api.Action;
  }
  if (action.run === "unclaimed") {
    action = (await client.claim(id, { ...claim, signal }).catch(ignoring("conflict"))) ?? action;
  }
  const isAnothers = !action.run_now && (action.run === "unclaimed" || action.run === "claimed");
  return isAnothers ? client.result(id, { signal }) : action;
}

/** Never throws: the tool has run, and its caller must still get what it returned. */
async function leave(client: Actions, id: string, report: api.Report): Promise<void> {
  try {
    await client.report(id, report).catch((error) => {
      if (!hasCode(error, "invalid", "too_large") || report.result === undefined) throw error;
      const text = asText(report.result);
      return client.report(id, { result: storable(text, 30_000) + (text.length > 30_000 ? " [cut short]" : "") });
    });
  } catch (error) {
    client.warn(`The result of action ${id} could not be recorded: ${messageOf(error)}`);
  }
}

/** Some providers put a whole signature in a call's id. */
async function label(text: string | undefined): Promise<string | undefined> {
  if (!text || (text.length <= 200 && !/\p{C}/u.test(text))) return text || undefined;
  return `${text.slice(0, 100).replace(/\p{C}/gu, "?")}-${await digest(text)}`;
}
