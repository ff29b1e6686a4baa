// The blocks that pages are made of.

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

export const page = (title, about, tools, ...body) =>
  h(".page", h("header.page-head", h(".grow", h("h1", title), about && h("p.muted", about)), h(".row", tools)), body);

export const section = (title, ...body) => h("section.section", h("h3.label", title), body);

export const card = (title, tools, ...body) =>
  h("section.card", h("header.card-head", h("h2.grow", title), tools), h(".card-body", body));

export const titled = (title, about, tools, ...body) =>
  h("section.stack.snug", h("header.row", h(".grow", h("h2", title), h("p.muted", about)), tools), body);

export const tile = (name, value, note) =>
  h(".card.tile", h(".label", name), h(".tile-value", value), h(".hint", note));

export const fold = (summary, ...body) => h("details.fold", h("summary", icon("next"), summary), h(".stack", body));

export const badge = (text, tone = "") => h("span.badge", { class: tone }, text);

/** [name, value] pairs. One with no value is left out. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([name, value]) => (value || value === 0) && h("", h("dt", name), h("dd", value))),
  );

/** Items on one line, with a dot between them. */
export const meta = (...items) =>
  h(
    ".meta",
    items.map((item) => item && h("span", item)),
  );

export const backLink = (href, label) => h("a.back", { href }, icon("back"), label);

/** `columns` are [heading, row => cell, class]. On a phone, each row becomes a card. */
export function table(columns, rows) {
  const heading = ([name, , look]) => h("th", { scope: "col", class: look }, name || h("span.unseen", "Actions"));
  const cell =
    (row) =>
    ([name, value, look]) =>
      h("td", { class: look, "data-name": name || null }, value(row));
  const body = rows.map((row) => h("tr", columns.map(cell(row))));
  return h(".table", h("table", h("thead", h("tr", columns.map(heading))), h("tbody", body)));
}

/** Temporal's address comes from the operator's settings. Even so, only a web address becomes a link. */
export const temporalLink = (href) =>
  /^https?:\/\//.test(href ?? "") &&
  h("a.button.small", { href, target: "_blank", rel: "noreferrer" }, "Open in Temporal", icon("out"));
