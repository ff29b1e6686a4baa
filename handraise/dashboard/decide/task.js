// Responding to a task that an agent left.

import { h } from "../lib/dom.js";
import { field, keptRadios, keptText } from "../parts/controls.js";
import { section } from "../parts/layout.js";
import { prose, revealed } from "../parts/text.js";
import { APPROVE, REJECT, reasonField } from "./decider.js";

const OTHER = "other";

export const taskEvidence = ({ title, detail }) => section("Task", prose(title, ".query"), detail && prose(detail));

export function taskModes({ task_kind: kind, options }, draft) {
  const note = () => reasonField(draft, "note", "Note (optional)");
  const done = () => ({
    fields: note(),
    decision: () => ({ decision: "approve", reasoning: draft.get("note") }),
  });
  const answer = () => ({
    fields: field("Your answer", keptText(draft, "answer", "", { required: true, rows: 3 })),
    decision: () => ({ decision: "override", answer: draft.get("answer") }),
  });
  const choose = () => {
    const offered = [...options.map((option, at) => [`${at}`, revealed(option)]), [OTHER, "Another answer"]];
    const choice = keptRadios(draft, "choice", "Choose one", offered);
    const own = keptText(draft, "answer", "", { required: true });
    const other = field("Your answer", own);
    const update = () => {
      other.hidden = choice.value() !== OTHER;
      own.disabled = other.hidden;
    };
    update();
    return {
      fields: [h("", { onchange: update }, choice.element), other, note()],
      decision: () => ({
        decision: "override",
        answer: options[choice.value()] ?? own.value,
        reasoning: draft.get("note"),
      }),
    };
  };
  const decline = () => ({
    fields: reasonField(draft, "why:reject", "Tell the agent why", { required: true }),
    decision: () => ({ decision: "reject", reasoning: draft.get("why:reject") }),
  });
  const [label, action, form] = {
    do: ["Done", "Mark as done", done],
    answer: ["Answer", "Save answer", answer],
    choose: ["Choose", "Save choice", choose],
  }[kind];
  return [
    { ...APPROVE, label, action, form },
    { ...REJECT, label: "Decline", action: "Decline the task", form: decline },
  ];
}
