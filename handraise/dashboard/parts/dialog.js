import { fill, h, uniqueId } from "../lib/dom.js";
import { button, iconButton } from "./controls.js";
import { notice, toast } from "./notices.js";

export function dialog(title, ...body) {
  const id = uniqueId();
  const element = h("dialog", { "aria-labelledby": id, onclose: () => element.remove() });
  const close = () => element.close();
  element.append(h(".dialog-body", h("h2", { id }, title), body, iconButton("Close", "cross", close)));
  addEventListener("hashchange", close, { once: true });
  document.body.append(element);
  element.showModal();
  return element;
}

/** A form whose `submit` gets its fields by name. If that throws, the form stays as typed and shows why. */
export function form(body, buttons, submit) {
  const problem = h(".problem");
  const onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      fill(problem);
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      fill(problem, notice("bad", error.message));
    } finally {
      element.ariaBusy = null;
    }
  };
  const element = h("form.stack", { onsubmit }, body, problem, h(".row.end", buttons));
  return element;
}

/** A form in a dialog, which closes once `submit` has succeeded. */
export function ask({ title, text, fields, action, danger, submit }) {
  const buttons = [
    button("Cancel", () => element.close()),
    h("button.button", { class: danger ? "danger" : "primary" }, action),
  ];
  const finish = async (values) => {
    await submit(values);
    element.close();
  };
  const element = dialog(title, form([text && h("p.muted", text), fields], buttons, finish));
  return element;
}

/** A small button that asks before it acts, and then says `done`. */
export function confirmed(label, { submit, done, ...asked }) {
  const act = () => submit().then(() => toast(done));
  return button(label, () => ask({ ...asked, action: label, submit: act }), { look: "small" });
}
