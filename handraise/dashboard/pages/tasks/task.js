// A task in its conversation: open with its form, or closed with its response.

import { decider } from "../../decide/decider.js";
import { taskModes } from "../../decide/task.js";
import { post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { draftOf } from "../../lib/drafts.js";
import { path } from "../../lib/router.js";
import { copyButton } from "../../parts/controls.js";
import { badge, meta } from "../../parts/layout.js";
import { notice, toast } from "../../parts/notices.js";
import { prose } from "../../parts/text.js";
import { ago, timeLeft } from "../../parts/time.js";
import { badgeOf, DELIVERIES } from "../../parts/words.js";

const KINDS = { do: ["To do", "warn"], answer: ["Question", "warn"], choose: ["Choice", "warn"] };
const RESULTS = { done: "Done", answered: "Answered", chose: "Chose", declined: "Declined" };

export function openTask(task) {
  const draft = draftOf(`review:${task.id}`);
  const send = async (decision) => {
    await post(path`/reviews/${task.id}/decision`, { ...decision, version: task.version });
    draft.clear();
    toast("Saved for the agent");
  };
  return h(
    "li.task",
    h(
      ".row.top",
      prose(task.title, ".grow.strong"),
      task.deadline && timeLeft(task.deadline),
      badgeOf(KINDS, task.task_kind),
    ),
    task.detail && prose(task.detail),
    decider({ draft, modes: taskModes(task, draft), send, initial: "approve" }).element,
  );
}

/** What was typed for a task that someone else closed first. */
function unsent(id, response) {
  const draft = draftOf(`review:${id}`);
  const sent = [response?.answer?.trim(), response?.note];
  const text = ["answer", "note", "why:reject"]
    .map((name) => draft.get(name)?.trim())
    .filter((part) => part && !sent.includes(part))
    .join("\n");
  return (
    text && notice("info", ["This closed before you sent your text:", prose(text)], copyButton(text, "Copy my text"))
  );
}

/** Word for word as the agent would get it. */
function asText({ id, title, result, answer, note }) {
  const reason = note ? `\n${result === "declined" ? "Reason" : "Note"}: ${note}` : "";
  return `Response ${id} to "${title}"\n${RESULTS[result]}${answer ? `: ${answer}` : "."}${reason}`;
}

export const responseOf = (response) =>
  h(
    "li.task",
    h(".row.top", prose(response.title, ".grow.strong"), badgeOf(DELIVERIES, response.delivery)),
    response.answer && prose(response.answer),
    response.note && prose(response.note, ".quote"),
    response.delivery === "unknown" &&
      notice(
        "warn",
        "This may not have reached the agent, and is not sent again by itself. Copy it into the conversation if it is missing there.",
      ),
    unsent(response.task, response),
    h(
      ".row",
      meta(`${RESULTS[response.result]} by ${response.by}`, ago(response.saved_at)),
      h(".grow"),
      copyButton(asText(response)),
    ),
  );

export const closedTask = (task) =>
  task.response
    ? responseOf(task.response)
    : h(
        "li.task",
        h(".row.top", prose(task.title, ".grow.muted"), badge(task.outcome === "expired" ? "Expired" : "Withdrawn")),
        unsent(task.id),
      );

export const hasUnsent = (task) => Boolean(unsent(task.id, task.response));
