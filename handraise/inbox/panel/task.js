// One open task: its line in the list and, unfolded, its form.

import { h } from "../../dashboard/lib/dom.js";
import { escapeInvisible } from "../../dashboard/lib/invisible.js";
import { button, icon, prose, relative } from "./dom.js";
import { draftOf } from "./drafts.js";

const KINDS = { do: "To do", answer: "Question", choose: "Choice" };
const SHORTCUT = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘ ↵" : "Ctrl ↵";

export function taskItem(task, panel) {
  const unfolded = panel.unfolded === task.id;
  const draft = draftOf(task);
  const facts = [KINDS[task.task_kind], relative(task.created_at)].join(" · ");
  const head = button(
    `head-${task.id}`,
    "head",
    () => panel.unfold(unfolded ? null : task.id),
    h("span", { class: `kind ${task.task_kind}` }, icon(task.task_kind)),
    h(
      "span.heading",
      h("span.title", { dir: "auto" }, prose(task.title)),
      h(
        "span.facts",
        facts,
        task.deadline && [" · ", h("span.due", `expires ${relative(task.deadline)}`)],
        !unfolded && (draft.text || draft.reason) && [" · ", h("em", "draft")],
      ),
    ),
    icon("down"),
  );
  head.setAttribute("aria-expanded", unfolded);
  const body =
    unfolded &&
    h(
      "div.body",
      task.detail &&
        h("p.detail", { id: `detail-${task.id}`, dir: "auto", tabindex: 0 }, prose(task.detail, panel.openLink)),
      panel.writable ? form(task, draft, panel) : readOnlyOptions(task),
    );
  const onkeydown = (event) => unfolded && panel.writable && onTaskKey(event, task, draft, panel);
  return h("li", { class: unfolded ? "task unfolded" : "task", onkeydown }, h("h2", head), body);
}

function readOnlyOptions(task) {
  const items = task.options.map((option) => h("li", { dir: "auto" }, prose(option)));
  return items.length > 0 && h("ol.listed", items);
}

function onTaskKey(event, task, draft, panel) {
  if (event.isComposing || event.repeat) return;
  const modified = event.ctrlKey || event.metaKey;
  const number = /^[1-5]$/.test(event.key) && !modified && !event.altKey ? Number(event.key) : 0;
  const choosing = task.task_kind === "choose" && !draft.declining && event.target.tagName !== "TEXTAREA";
  if (event.key === "Enter" && modified) document.getElementById(`primary-${task.id}`).click();
  else if (event.key === "Escape" && draft.declining) panel.edit(task, { declining: false }, `decline-${task.id}`);
  else if (event.key === "Escape") document.getElementById(`head-${task.id}`).focus();
  else if (choosing && number === task.options.length + 1) panel.edit(task, { choice: "other" }, `text-${task.id}`);
  else if (choosing && task.options[number - 1]) pick(task, number - 1, panel);
  else return;
  event.preventDefault();
}

function pick(task, choice, panel, focus = `option-${task.id}-${choice}`) {
  panel.edit(task, { choice }, focus);
}

function form(task, draft, panel) {
  const problem = panel.problems.get(task.id);
  return [
    draft.declining ? field(task, draft, "reason", "Why are you declining?", 2, panel) : fields(task, draft, panel),
    problem &&
      h(
        "div.notice.warning",
        { role: "alert" },
        icon("unknown"),
        h("p", problem.message),
        problem.confirm && button(`confirm-${task.id}`, "small", problem.confirm, "It’s not a secret"),
      ),
    actions(task, draft, panel),
  ];
}

function fields(task, draft, panel) {
  if (task.task_kind === "do") return field(task, draft, "text", "Add a note (optional)", 1, panel);
  if (task.task_kind === "answer") return field(task, draft, "text", "Your answer", 3, panel);
  const option = (label, choice, index) => {
    // A click on "Something else" goes on to the field. Arrow keys, which click with no pointer, stay in the group.
    const onclick = (event) =>
      pick(task, choice, panel, choice === "other" && event.detail ? `text-${task.id}` : undefined);
    const radio = { type: "radio", name: task.id, id: `option-${task.id}-${choice}`, checked: draft.choice === choice };
    return h(
      "label.option",
      h("input", { ...radio, onclick }),
      h("span", { dir: "auto" }, label),
      h("kbd", { "aria-hidden": "true" }, String(index + 1)),
    );
  };
  const other = draft.choice === "other";
  return [
    h(
      "div.options",
      { role: "radiogroup", "aria-label": escapeInvisible(task.title) },
      task.options.map((text, index) => option(prose(text), index, index)),
      option("Something else", "other", task.options.length),
    ),
    (draft.choice !== null || draft.text) &&
      field(task, draft, "text", other ? "Your answer" : "Add a note (optional)", other ? 2 : 1, panel),
  ];
}

function field(task, draft, name, label, rows, panel) {
  const oninput = (event) => {
    draft[name] = event.target.value;
    panel.typedIn(task);
  };
  const properties = { id: `${name}-${task.id}`, "aria-label": label, placeholder: label, dir: "auto", rows, oninput };
  return h("textarea", { ...properties, readonly: panel.busy.has(task.id), value: draft[name] });
}

/** An idle agent is sent the response. A working one collects it, unless the person cuts in. */
function ways(panel) {
  if (!panel.canSend) return ["save"];
  if (panel.idle) return ["send"];
  return panel.idle === false ? ["send", "save"] : ["save", "send"];
}

function actions(task, draft, panel) {
  const all = ways(panel);
  const verb = draft.declining ? "Decline" : task.task_kind === "do" && "Done";
  const labels = {
    save: verb === "Done" ? "Mark done" : verb || "Save",
    send: verb ? `${verb}, send now` : "Send now",
  };
  const buttons = all.map((way) => {
    const primary = way === all.at(-1);
    const made = button(
      `${primary ? "primary" : "secondary"}-${task.id}`,
      primary ? "primary" : "",
      // The second click of a double click may land on the next task, which has unfolded by then.
      (event) => event.detail < 2 && panel.respond(task, way === "send"),
      labels[way],
      primary && h("kbd", { "aria-hidden": "true" }, SHORTCUT),
    );
    if (primary) made.setAttribute("aria-keyshortcuts", "Control+Enter Meta+Enter");
    if (panel.busy.has(task.id)) made.setAttribute("aria-disabled", "true");
    return made;
  });
  const toggle = draft.declining
    ? button(`back-${task.id}`, "quiet", () => panel.edit(task, { declining: false }, `decline-${task.id}`), "Back")
    : button(
        `decline-${task.id}`,
        "quiet",
        () => panel.edit(task, { declining: true }, `reason-${task.id}`),
        "Decline",
      );
  return h("div.actions", toggle, buttons);
}

/** The decision that a draft stands for, or what it still lacks. */
export function decisionOf(task, draft) {
  const { text, reason, choice } = draft;
  if (draft.declining) {
    return reason.trim() ? { decision: "reject", reasoning: reason } : { lacks: "Say why, so the agent can go on." };
  }
  if (task.task_kind === "do") return { decision: "approve", reasoning: text };
  if (task.task_kind === "choose" && choice === null) return { lacks: "Pick one first." };
  if (typeof choice === "number") return { decision: "override", answer: task.options[choice], reasoning: text };
  return text.trim() ? { decision: "override", answer: text } : { lacks: "Write your answer first." };
}
