// The panel's small elements. Text only ever becomes text nodes, so nothing that an agent wrote is read as markup.

import { h, svg } from "../../dashboard/lib/dom.js";
import { countInvisible, revealed } from "../../dashboard/lib/invisible.js";

const ICONS = {
  do: "M4 5.5A1.5 1.5 0 0 1 5.5 4h9A1.5 1.5 0 0 1 16 5.5v9a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 4 14.5zM7.3 10.2l1.9 1.9 3.6-4",
  answer: "M3.5 6a2 2 0 0 1 2-2h9a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H9l-3.5 3v-3a2 2 0 0 1-2-2zM7 7.7h6M7 10.4h3.5",
  choose: "M10 17v-6L5 5M10 11l5-6M4.5 8.5v-4h4M15.5 8.5v-4h-4",
  down: "M6 8l4 4 4-4",
  refresh: "M16 10a6 6 0 1 1-1.9-4.4L16 7.5M16 3.8v3.7h-3.7",
  outside:
    "M11.5 4H16v4.5M16 4l-6.5 6.5M14 12v2.5a1.5 1.5 0 0 1-1.5 1.5h-7A1.5 1.5 0 0 1 4 14.5v-7A1.5 1.5 0 0 1 5.5 6H8",
  saved: "M10 3.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M10 6.5V10l2.3 1.5",
  accepted: "M4.5 10.5l3.5 3.5 7.5-8",
  acknowledged: "M2 10.5l3.5 3.5 7.5-8M10 13.5l.5.5 7.5-8",
  unknown: "M10 3.5 17.5 16.5h-15zM10 8.5v3.5M10 14.3v.01",
  copy: "M7.5 9A1.5 1.5 0 0 1 9 7.5h6A1.5 1.5 0 0 1 16.5 9v6a1.5 1.5 0 0 1-1.5 1.5H9A1.5 1.5 0 0 1 7.5 15zM12.5 5A1.5 1.5 0 0 0 11 3.5H5A1.5 1.5 0 0 0 3.5 5v6A1.5 1.5 0 0 0 5 12.5",
  send: "M10 16V4.5M5 9.5l5-5 5 5",
  hand: "M7.7 11V5.2M10.2 10V3.8M12.7 10V4.6M15.2 11.5V7M7.7 13.5 4.6 10M7.7 11v1.5M15.2 11.5a5 5 0 0 1-4.4 5c-1.7 0-2.6-1-3.1-3",
};

export function icon(name) {
  return svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/** Text with `code` set apart and, given `open`, with addresses that open. A link always shows its own address. */
export function prose(text, open) {
  return text.split(/(`[^`\n]{1,500}`|https?:\/\/[^\s<>"`]{0,2000}[^\s<>"`.,;:!?)])/).map((piece, index) => {
    if (index % 2 === 0) return revealed(piece);
    if (piece.startsWith("`")) return h("code", revealed(piece.slice(1, -1), true));
    // An address that hides a character does not open.
    return open && !countInvisible(piece) ? link(piece, open, {}, piece) : revealed(piece, true);
  });
}

export function link(url, open, properties, ...children) {
  const follow = (event) => {
    event.preventDefault();
    open(url);
  };
  return h("a", { href: url, onclick: follow, ...properties }, children);
}

/** `id` lets the focus find its way back after the page is drawn again. */
export function button(id, look, onclick, ...children) {
  return h("button", { type: "button", id, class: look, onclick }, children);
}

export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function relative(moment) {
  const seconds = (new Date(moment) - Date.now()) / 1000;
  if (Math.abs(seconds) < 60) return seconds > 0 ? "in under a minute" : "just now";
  const units = { day: 86400, hour: 3600, minute: 60 };
  const unit = Object.keys(units).find((name) => Math.abs(seconds) >= units[name]);
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / units[unit]), unit);
}
