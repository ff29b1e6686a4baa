// What the person has typed and not yet saved, by task. It outlives each refresh and, where it can, a reload.

import { host, request } from "./bridge.js";

export const drafts = new Map();

/** `choice` is an option's index, or "other". `version` is that of the task when the person began. */
export function draftOf(task) {
  if (!drafts.has(task.id)) {
    const blank = { text: "", reason: "", choice: null, declining: false };
    drafts.set(task.id, { ...blank, title: task.title, version: task.version });
  }
  return drafts.get(task.id);
}

export function typed(draft) {
  return [draft.text, draft.reason].filter((text) => text.trim()).join("\n\n");
}

function ownStorage() {
  try {
    return sessionStorage;
  } catch {
    return null; // A strict sandbox has none.
  }
}

function hostKeepsState() {
  return host.capabilities.viewState && !host.capabilities.viewState.readOnly;
}

export function restoreDrafts(conversation) {
  const kept = host.context.viewState ?? JSON.parse(ownStorage()?.getItem(`handraise:${conversation}`) ?? "{}");
  for (const [id, draft] of Object.entries(kept.drafts ?? {})) drafts.set(id, draft);
}

/** `screen` names the drafts that hold no secret. The others stay in this page alone. */
export async function keepDrafts(conversation, screen) {
  if (!hostKeepsState() && !ownStorage()) return;
  const begun = structuredClone([...drafts].filter(([, draft]) => typed(draft) || draft.choice !== null));
  const safe = begun.length ? await screen(Object.fromEntries(begun.map(([id, draft]) => [id, typed(draft)]))) : [];
  const state = { drafts: Object.fromEntries(begun.filter(([id]) => safe.includes(id) && drafts.has(id))) };
  if (hostKeepsState()) await request("ui/set-view-state", { state });
  else ownStorage().setItem(`handraise:${conversation}`, JSON.stringify(state));
}
