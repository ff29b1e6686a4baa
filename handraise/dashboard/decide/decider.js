// The bar of choices under a review, and the form that each one opens.

import { fill, h } from "../lib/dom.js";
import { MODIFIER, onKeys } from "../lib/keys.js";
import { button, field, keptText, keycap } from "../parts/controls.js";
import { notice } from "../parts/notices.js";

export const APPROVE = { name: "approve", label: "Approve", key: "a", picture: "check", look: "good" };
export const EDIT = { name: "override", label: "Edit", key: "e", picture: "edit", look: "violet" };
export const REJECT = { name: "reject", label: "Reject", key: "r", picture: "cross", look: "bad" };

/** A field for a short reason, in which Enter sends the form. */
export const reasonField = (draft, name, label, { initial, hint, ...attributes } = {}) =>
  field(label, keptText(draft, name, initial, { rows: 1, "data-sends": true, ...attributes }), hint);

/**
 * Each mode is `{ name, label, key, picture, look, action, unavailable, form }`. `form()` gives
 * `{ fields, decision }`, and `decision()` is the body for `send`. Without a `signal`, no key is bound.
 */
export function decider({ draft, modes, send, extra, initial, signal }) {
  const panel = h(".decider-panel");
  const buttons = modes.map((mode) =>
    button(mode.label, () => choose(mode), {
      look: `mode ${mode.look}`,
      picture: mode.picture,
      key: signal && mode.key,
      disabled: Boolean(mode.unavailable),
      title: mode.unavailable || null,
    }),
  );
  const element = h(".decider", h(".decider-bar", buttons, h(".grow"), extra), panel);
  let open = null;
  let locked = false;

  function show(mode) {
    open = mode;
    for (const [at, each] of buttons.entries()) each.ariaExpanded = modes[at] === mode;
    fill(panel, mode && formOf(mode));
  }

  function choose(mode) {
    if (locked || mode.unavailable) return;
    if (mode !== open) show(mode);
    draft.set("mode", mode.name);
    const first = panel.querySelector("[data-first]") ?? panel.querySelector("textarea, input");
    first.focus();
    // A suggested reason gives way to the first key that is typed.
    if ("sends" in first.dataset && draft.get(first.name) === undefined) first.select();
  }

  function leave() {
    buttons[modes.indexOf(open)].focus();
    draft.set("mode", null);
    show(modes.find((mode) => mode.name === initial) ?? null);
  }

  function formOf(mode) {
    const { fields, decision } = mode.form();
    const problem = h(".problem");
    const submit = async (more) => {
      if (locked || form.ariaBusy) return;
      form.ariaBusy = "true";
      try {
        fill(problem);
        await send({ ...decision(), ...more });
      } catch (error) {
        fill(problem, explained(error, submit));
      } finally {
        form.ariaBusy = null;
      }
    };
    const onsubmit = (event) => {
      event.preventDefault();
      submit();
    };
    const onkeydown = (event) => {
      if (event.isComposing) return;
      if (event.key === "Escape") return leave();
      const plain = !event.shiftKey && event.target.matches("[data-sends], input");
      if (event.key !== "Enter" || !(plain || event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      const missing = form.querySelector(":is(textarea, input):invalid");
      if (missing && missing !== event.target) missing.focus();
      else if (!event.repeat) form.requestSubmit();
    };
    const hint = signal && h("span.hint.keys", keycap(MODIFIER), keycap("Enter"), " sends ", keycap("Esc"), " leaves");
    const buttons = [
      mode.name !== initial && button("Cancel", leave, { look: "quiet" }),
      h("button.button", { type: "submit", class: mode.look === "bad" ? "danger" : "primary" }, mode.action),
    ];
    const form = h(
      "form",
      { onsubmit, onkeydown, "aria-label": mode.label },
      h(".decider-fields.stack", fields),
      problem,
      h(".row.end", hint, buttons),
    );
    return form;
  }

  show(modes.find((mode) => mode.name === (draft.get("mode") ?? initial) && !mode.unavailable) ?? null);
  if (signal) onKeys(Object.fromEntries(modes.map((mode) => [mode.key, () => choose(mode)])), signal);

  return {
    element,
    inUse: () => Boolean(draft.get("mode")) || (element.contains(document.activeElement) && open !== null),
    /** Nothing more can be sent. The fields stay as they are, so no text is lost and no keystroke goes astray. */
    lock() {
      locked = true;
      for (const each of element.querySelectorAll(".decider-bar button, [type=submit]")) each.disabled = true;
    },
  };
}

function explained(error, submit) {
  const kind = error.details?.secret;
  if (!kind) return notice("bad", error.message);
  const confirm = button("It is no secret: save it", () => submit({ confirm_secret: true }), { look: "small" });
  return notice(
    "bad",
    `This seems to hold ${kind}, so nothing was saved. Remove it, and say where it is kept.`,
    confirm,
  );
}
