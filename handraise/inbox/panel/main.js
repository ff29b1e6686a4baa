// The panel's state, and all that changes it.

import { h } from "../../dashboard/lib/dom.js";
import { callTool, connect, host, listen, request, sendMessage } from "./bridge.js";
import { count } from "./dom.js";
import { draftOf, drafts, keepDrafts, restoreDrafts } from "./drafts.js";
import { page } from "./sections.js";
import { decisionOf } from "./task.js";

const POLL_MS = 3000;
const KEEP_AFTER_MS = 700;
const SENDING_MS = 10_000;
const main = document.querySelector("main");

let pass = null; // The conversation, and the key that its tools need.
let calls = 0;
let shownCall = 0;
let polling = false;
let pollFailed = false;
let drawn = null;
let onScreen = true;
let keeping;
const offered = new Set(); // Responses that this panel has tried to send. Only the person tries again.

const panel = {
  view: null,
  unfolded: null,
  showEarlier: false,
  trouble: null,
  toCopy: null,
  copied: null,
  problems: new Map(),
  busy: new Set(),
  sending: new Set(),

  get live() {
    return Boolean(host.capabilities.serverTools);
  },
  get writable() {
    return panel.live && panel.view.writable;
  },
  get canSend() {
    return panel.writable && Boolean(host.capabilities.message);
  },
  get idle() {
    return panel.view.conversation.idle;
  },

  change(values, focus) {
    Object.assign(panel, values);
    draw(focus);
  },

  unfold(id) {
    panel.change({ unfolded: id });
  },

  edit(task, values, focus) {
    Object.assign(draftOf(task), values);
    panel.problems.delete(task.id);
    keepSoon();
    draw(focus);
  },

  typedIn(task) {
    // Taken away in place: drawing again would break the field's undo history.
    if (panel.problems.delete(task.id)) main.querySelector(".task .notice")?.remove();
    keepSoon();
  },

  discard(id) {
    drafts.delete(id);
    keepSoon();
    draw("top");
  },

  async respond(task, now, confirmed = false) {
    if (panel.busy.has(task.id)) return;
    const draft = draftOf(task);
    const field = `${draft.declining ? "reason" : "text"}-${task.id}`;
    const { lacks, ...decision } = decisionOf(task, draft);
    if (lacks) {
      panel.problems.set(task.id, { message: lacks });
      return draw(field);
    }
    panel.problems.delete(task.id);
    panel.busy.add(task.id);
    draw();
    const sent = { task: task.id, version: draft.version, confirm_secret: confirmed, ...decision };
    const { error } = await call("panel_respond", sent).catch((failure) => ({ error: failure }));
    panel.busy.delete(task.id);
    if (error) {
      draft.version = panel.view.open.find(({ id }) => id === task.id)?.version ?? draft.version;
      panel.problems.set(
        task.id,
        problemOf(error, () => panel.respond(task, now, true)),
      );
      return draw(field);
    }
    drafts.delete(task.id);
    keepSoon();
    speak(`Saved. ${count(panel.view.open.length, "task")} left.`);
    // The person may have moved on to another task while this one was being saved.
    draw(isEditing() && !document.activeElement.id.endsWith(task.id) ? undefined : `head-${panel.unfolded}`);
    if (now) await panel.send(panel.view.unread.filter(isSaved));
    else await sendIfIdle();
  },

  async send(responses) {
    const ids = responses.map(({ id }) => id).filter((id) => !panel.sending.has(id));
    if (ids.length === 0) return;
    for (const id of ids) {
      offered.add(id);
      panel.sending.add(id);
    }
    const settle = () => {
      for (const id of ids) panel.sending.delete(id);
      draw();
    };
    // A host that never answers leaves them as the service has them: delivery unknown.
    const patience = setTimeout(settle, SENDING_MS);
    panel.change({ trouble: null });
    await attempt(async () => {
      const { taken, text } = await callOrThrow("panel_hand_over", { responses: ids });
      if (taken.length === 0) return;
      const delivery = await sendMessage(text);
      if (delivery !== "unknown") await callOrThrow("panel_receipt", { responses: taken, delivery });
      if (delivery === "saved") throw new Error("The host did not take the message. Your response is still saved.");
      speak(delivery === "accepted" ? "Sent." : "Delivery unknown.");
    });
    clearTimeout(patience);
    settle();
  },

  async takeOver(source, tasks) {
    panel.trouble = null;
    await attempt(() => callOrThrow("panel_take_over", { source, tasks: tasks.map(({ id }) => id) }));
    draw(`head-${panel.unfolded}`);
    await sendIfIdle();
  },

  async refresh() {
    panel.trouble = null;
    await attempt(() => call("panel_view"));
    draw();
    await sendIfIdle();
  },

  async copy(id, text) {
    try {
      await navigator.clipboard.writeText(text);
      speak("Copied.");
      panel.change({ copied: id });
    } catch {
      showToCopy(text);
    }
  },

  async openLink(url) {
    const opened = host.capabilities.openLinks && (await request("ui/open-link", { url }).catch(() => null));
    if (!opened || opened.isError) showToCopy(url);
  },
};

function showToCopy(text) {
  panel.change({ toCopy: text }, "by-hand");
  document.getElementById("by-hand").select();
}

function problemOf(error, confirm) {
  const secret = error.details?.secret;
  if (secret) return { message: `This seems to hold ${secret}, so it was not saved. Remove it, or confirm.`, confirm };
  return { message: `${error.message} Your text is kept.` };
}

function isSaved(response) {
  return response.delivery === "saved";
}

async function sendIfIdle() {
  if (!panel.canSend || !panel.idle) return;
  await panel.send(panel.view.unread.filter((response) => isSaved(response) && !offered.has(response.id)));
}

async function call(tool, args = {}) {
  const number = ++calls;
  const reply = await callTool(tool, { ...pass, ...args });
  // Replies can overtake each other. A change's view is always taken, and outdates every look that began before it.
  if (tool !== "panel_view" || number > shownCall) {
    shownCall = tool === "panel_view" ? number : calls;
    show(reply.view);
  }
  return reply;
}

async function callOrThrow(tool, args) {
  const reply = await call(tool, args);
  if (reply.error) throw new Error(reply.error.message);
  return reply;
}

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    panel.trouble = error.message;
  }
}

function show(view) {
  const wasEmpty = !panel.view?.open.length;
  panel.view = view;
  const gone = panel.unfolded !== null && !view.open.some(({ id }) => id === panel.unfolded);
  if (wasEmpty || gone) panel.unfolded = view.open[0]?.id ?? null;
}

/** Draws the page anew, and puts the focus and the caret back. It never takes the focus from the host. */
function draw(focus) {
  const before = document.activeElement;
  const { id, selectionStart, selectionEnd } = before;
  const hadFocus = document.hasFocus() && (main.contains(before) || focus);
  const scrolled = [...main.querySelectorAll(".detail[id], textarea")].map((box) => [box.id, box.scrollTop]);
  main.replaceChildren(...page(panel).flat().filter(Boolean));
  for (const [name, top] of scrolled) document.getElementById(name)?.scrollTo({ top });
  drawn = picture();
  if (!hadFocus) return;
  const target = [focus, id, "top"].map((name) => name && document.getElementById(name)).find(Boolean);
  target.focus({ preventScroll: target.id === id || target.id === "top" });
  if (target.id === id && target.tagName === "TEXTAREA") target.setSelectionRange(selectionStart, selectionEnd);
}

/** What a poll can change on the page, the minute included: times are shown as "5 minutes ago". */
function picture() {
  return JSON.stringify([panel.view, panel.trouble, Math.floor(Date.now() / 60_000)]);
}

function speak(text) {
  document.getElementById("spoken").textContent = text;
}

function keepSoon() {
  clearTimeout(keeping);
  keeping = setTimeout(keepNow, KEEP_AFTER_MS);
}

async function keepNow() {
  if (!pass) return;
  const screen = async (texts) => (await callTool("panel_screen", { ...pass, drafts: texts })).safe;
  // The drafts are still in the page, so a failure here loses nothing yet.
  await keepDrafts(pass.conversation, screen).catch(() => {});
}

function isEditing() {
  return document.hasFocus() && document.activeElement.tagName === "TEXTAREA";
}

async function poll() {
  const resting = document.hidden || !onScreen || isEditing();
  if (!pass || !panel.live || resting || polling || panel.busy.size > 0) return;
  polling = true;
  try {
    await call("panel_view");
    if (pollFailed) panel.trouble = null;
    pollFailed = false;
  } catch (error) {
    panel.trouble = error.message;
    pollFailed = true;
  }
  polling = false;
  if (isEditing()) return;
  if (picture() !== drawn) draw();
  await sendIfIdle();
}

function moveBetweenTasks(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const heads = [...main.querySelectorAll(".head")];
  const at = heads.indexOf(event.target);
  const next = step && at >= 0 && panel.view.open[at + step];
  if (!next) return;
  event.preventDefault();
  panel.change({ unfolded: next.id }, `head-${next.id}`);
}

listen("ui/notifications/tool-result", (result) => {
  const given = result._meta?.["handraise/panel"];
  if (!given) {
    // An error, or a host that drops `_meta`. The text says what there is to say, with the dashboard's address.
    if (!pass) main.replaceChildren(h("p.detail", result.content?.[0]?.text));
    return;
  }
  if (!pass) restoreDrafts(given.conversation);
  pass = { conversation: given.conversation, key: given.key };
  show(given.view);
  draw();
  poll(); // A host that draws an old chat again replays the old result.
});
const timer = setInterval(poll, POLL_MS);
listen("ui/resource-teardown", () => {
  clearInterval(timer);
  return keepNow();
});
main.addEventListener("keydown", moveBetweenTasks);
document.addEventListener("visibilitychange", poll);
new IntersectionObserver((entries) => {
  onScreen = entries.at(-1).isIntersecting;
  poll();
}).observe(document.body);
await connect();
