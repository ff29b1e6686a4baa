// Telling the person how things stand.

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

const ICONS = { good: "done", bad: "alert", warn: "hand", info: "info" };

export const notice = (tone, body, ...actions) =>
  h(`.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, icon(ICONS[tone]), h(".grow", body), actions);

export const empty = (picture, title, advice, ...actions) =>
  h(".empty", h(".empty-icon", icon(picture)), h("p.empty-title", title), h("p", advice), h(".row", actions));

export const loading = () => h(".loading", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

export function failure(error, retry) {
  const titles = { 0: "The service cannot be reached", 403: "You cannot open this", 404: "Not found" };
  const lasting = error.status === 403 || error.status === 404;
  const action = lasting
    ? h("a.button", { href: "#/queue" }, "Go to the queue")
    : h("button.button", { type: "button", onclick: retry }, "Try again");
  return h("", { role: "alert" }, empty("alert", titles[error.status] ?? "This did not load", error.message, action));
}

export function toast(text, tone = "good") {
  const toasts = document.getElementById("toasts");
  const element = h(`.toast.${tone}`, icon(ICONS[tone]), h("span", text));
  toasts.replaceChildren(element);
  setTimeout(() => element.remove(), tone === "good" ? 3000 : 9000);
}
