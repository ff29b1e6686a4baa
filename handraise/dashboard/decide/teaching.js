// What a decision will teach: the reviewer can see it, change it, or keep it out.

import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { path } from "../lib/router.js";
import { button, field, keptCheckbox, textarea } from "../parts/controls.js";

const BLANK = { query: "", answer: "", reasoning: "" };

const hasContext = ({ context }) => Boolean(context?.messages?.length || context?.documents?.length);

/** `intent()` is the decision as it stands. `values()` gives the decision's `teach` and `example`. */
export function teaching(review, draft, intent, { optional = true } = {}) {
  const { decision } = intent();
  const key = `example:${decision}`;
  const rewrite = hasContext(review);
  const box = h(".teaching-example.stack.tight");
  const teach = keptCheckbox(draft, "teach", "Teach the agent from this", true);
  const teaches = () => !optional || teach.control.checked;

  async function propose() {
    const { answer, ...rest } = intent();
    const found = await post(path`/reviews/${review.id}/teaching`, { ...rest, answer: answer?.trim() ? answer : null });
    // A mere preview is not sent back, so it cannot go stale and teach an earlier wording.
    draft.set(key, { ...(found.example ?? BLANK), note: found.note, sent: found.confirm });
    draw();
  }

  function discard() {
    draft.set(key, null);
    draw();
  }

  function part(name, label) {
    const oninput = (event) => draft.set(key, { ...draft.get(key), [name]: event.target.value, sent: true });
    const value = draft.get(key)[name];
    return field(label, textarea(`example-${name}`, { value, oninput, rows: 1, required: name !== "reasoning" }));
  }

  const show = button(rewrite ? "Write a general version" : "See what it will learn", propose, { look: "link" });
  const why = h(
    "p.hint",
    "This request rests on its context, so it only teaches as a general version that you confirm.",
  );

  function draw() {
    const example = teaches() && draft.get(key);
    show.hidden = !teaches() || Boolean(example);
    why.hidden = show.hidden || !rewrite;
    fill(
      box,
      example && [
        h(".row", h("p.hint.grow", example.note), button(rewrite ? "Discard" : "Close", discard, { look: "link" })),
        part("query", "When asked"),
        part("answer", decision === "reject" ? "Do not answer" : "Answer"),
        part("reasoning", "Because"),
        rewrite && h("p.hint", "Sending your decision confirms this version."),
      ],
    );
  }

  teach.addEventListener("change", draw);
  draw();
  return {
    element: h(".stack.tight", h(".row", optional && teach, show), why, box),
    /** Call it when the decision's own text changes. */
    outdate: () => draft.get(key) && !draft.get(key).sent && discard(),
    values() {
      const { query, answer, reasoning, sent } = draft.get(key) ?? {};
      return { teach: teaches(), example: teaches() && sent ? { query, answer, reasoning } : undefined };
    },
  };
}
