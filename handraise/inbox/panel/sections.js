// Everything on the page but the open tasks themselves.

import { h } from "../../dashboard/lib/dom.js";
import { revealed } from "../../dashboard/lib/invisible.js";
import { button, count, icon, link, prose, relative } from "./dom.js";
import { drafts, typed } from "./drafts.js";
import { taskItem } from "./task.js";

const STATES = {
  saved: "Saved",
  sending: "Sending…",
  accepted: "Accepted by the host",
  unknown: "Delivery unknown",
  acknowledged: "Acknowledged",
};
const RESULTS = { done: "Done", answered: "", chose: "", declined: "Declined" };

export function page(panel) {
  const { view } = panel;
  const tasks = view.open.map((task) => taskItem(task, panel));
  return [
    header(panel),
    panel.trouble && notice("warning", "unknown", panel.trouble),
    panel.toCopy && copyByHand(panel),
    !panel.writable && view.open.length > 0 && readOnly(panel),
    leftovers(panel),
    tasks.length > 0 ? h("ul.tasks", tasks) : nothingOpen(),
    panel.writable && view.orphans.map((left) => recovery(left, panel)),
    view.unread.length > 0 && responses(panel),
    view.closed.length > 0 && earlier(panel),
  ];
}

function header(panel) {
  const { view } = panel;
  const refresh = button("refresh", "quiet square", () => panel.refresh(), icon("refresh"));
  refresh.setAttribute("aria-label", "Refresh");
  const activity = view.conversation.ended_at ? "ended" : { true: "idle", false: "working" }[panel.idle];
  const words = { ended: "Conversation ended", idle: "Agent is idle", working: "Agent is working" };
  return h(
    "header",
    h("span.mark", icon("hand")),
    h("h1", { id: "top", tabindex: -1 }, "My tasks"),
    view.open.length > 0 && h("span.count", `${view.open.length} open`),
    h("span", { class: `activity ${activity ?? ""}` }, words[activity]),
    panel.live && refresh,
    link(
      view.url,
      panel.openLink,
      { id: "dashboard", class: "quiet square", "aria-label": "Open the dashboard" },
      icon("outside"),
    ),
  );
}

function notice(tone, symbol, text, ...more) {
  const role = tone === "warning" ? "alert" : null;
  return h("div", { class: `notice ${tone}`, role }, icon(symbol), h("p", text), more);
}

function readOnly(panel) {
  const way = link(panel.view.url, panel.openLink, { id: "respond", class: "small" }, "Respond in the dashboard");
  return notice("", "outside", "This panel is read-only.", way);
}

function nothingOpen() {
  return h("div.empty", h("strong", "Nothing needs you right now"), "When the agent has a question, it will be here.");
}

function copyByHand(panel) {
  const area = h("textarea", { id: "by-hand", readonly: true, rows: 3, "aria-label": "Text to copy" });
  area.value = panel.toCopy;
  const close = button("copied", "small", () => panel.change({ toCopy: null }, "top"), "Close");
  return h("div.card", h("div.row", h("p", "Copy this with your keyboard."), close), area);
}

function copyButton(id, text, panel, look = "small") {
  const done = panel.copied === id;
  return button(id, look, () => panel.copy(id, text), icon(done ? "accepted" : "copy"), done ? "Copied" : "Copy");
}

/** Text that was typed for a task which has since closed. */
function leftovers(panel) {
  const open = new Set(panel.view.open.map((task) => task.id));
  return [...drafts]
    .filter(([id, draft]) => !open.has(id) && typed(draft) && !panel.busy.has(id))
    .map(([id, draft]) =>
      h(
        "div.card.leftover",
        { role: "alert" },
        h("p", h("strong", prose(draft.title)), " is no longer open, so this was not saved:"),
        h("blockquote", { dir: "auto", tabindex: 0 }, typed(draft)),
        h(
          "div.row",
          copyButton(`copy-${id}`, typed(draft), panel),
          button(`discard-${id}`, "small quiet", () => panel.discard(id), "Discard"),
        ),
      ),
    );
}

function recovery({ conversation, tasks }, panel) {
  const open = tasks.filter((task) => !task.response).length;
  const left = [open && count(open, "open task"), tasks.length > open && count(tasks.length - open, "unsent response")];
  const take = (id, some, label) => button(id, "small", () => panel.takeOver(conversation.id, some), label);
  const fits = open <= panel.view.room;
  const item = (task) =>
    h("li", h("span", { dir: "auto" }, prose(task.title)), !fits && take(`take-${task.id}`, [task], "Take over"));
  return h(
    "section.card.recovery",
    { "aria-label": "Left by an earlier conversation" },
    h(
      "div.row",
      h(
        "p",
        h("strong", `An earlier conversation left ${left.filter(Boolean).join(" and ")}`),
        h("span.facts", `Same project · ended ${relative(conversation.ended_at)}`),
      ),
      fits && take(`take-${conversation.id}`, tasks, "Take over"),
    ),
    h("ul", tasks.map(item)),
  );
}

function responses(panel) {
  const { unread } = panel.view;
  const saved = unread.filter((response) => response.delivery === "saved" && !panel.sending.has(response.id));
  const label = saved.length > 1 ? `Send ${saved.length} now` : "Send now";
  const collects =
    panel.idle == null ? "when it next checks its tasks" : panel.idle ? "with your next message" : "when it stops";
  return h(
    "section",
    { "aria-labelledby": "responses" },
    h(
      "div.row.caption",
      h("h2", { id: "responses" }, "Your responses"),
      saved.length > 0 && panel.canSend && button("send", "small", () => panel.send(saved), icon("send"), label),
    ),
    h(
      "ul.responses",
      unread.map((response) => responseItem(response, panel)),
    ),
    saved.length > 0 && h("p.facts.below", `The agent gets saved responses ${collects}.`),
  );
}

function responseItem(response, panel) {
  const state = panel.sending.has(response.id) ? "sending" : response.delivery;
  const said = [RESULTS[response.result], response.answer, response.note].filter(Boolean).join(" · ");
  return h(
    "li",
    h("div.said", h("span.facts", { dir: "auto" }, prose(response.title)), h("p", { dir: "auto" }, revealed(said))),
    h("span", { class: `state ${state}` }, icon(state === "sending" ? "saved" : state), STATES[state]),
    copyButton(`copy-${response.id}`, panel.view.copies[response.id], panel, "small quiet"),
    state === "unknown" &&
      h("p.aside", "It may not have arrived, and won’t be sent again. If it’s not in the chat, copy it there."),
  );
}

function earlier(panel) {
  const ended = (task) =>
    h(
      "li",
      h("div.said", h("span.facts", { dir: "auto" }, prose(task.title))),
      h("span.state", task.outcome === "expired" ? "Expired" : "Withdrawn"),
    );
  const items = panel.view.closed.map((task) => (task.response ? responseItem(task.response, panel) : ended(task)));
  const flip = () => panel.change({ showEarlier: !panel.showEarlier });
  const toggle = button("earlier", "fold", flip, `Earlier (${items.length})`, icon("down"));
  toggle.setAttribute("aria-expanded", panel.showEarlier);
  return h("section", h("h2", toggle), panel.showEarlier && h("ul.responses", items));
}
