// Every request, to search, filter and export.

import { url } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { score } from "../../lib/format.js";
import { onKeys } from "../../lib/keys.js";
import { ofType } from "../../lib/live.js";
import { link, path, remember } from "../../lib/router.js";
import { agentOptions } from "../../lib/session.js";
import { filter, searchBox } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { badge, page, table } from "../../parts/layout.js";
import { empty } from "../../parts/notices.js";
import { pagedRegion } from "../../parts/region.js";
import { line } from "../../parts/text.js";
import { ago } from "../../parts/time.js";
import { KINDS, labelOf, OUTCOMES, optionsOf, STATUSES, standing } from "../../parts/words.js";
import { timelinePage } from "./timeline.js";

const COLUMNS = [
  [
    "Request",
    (entry) =>
      h(
        ".row.nowrap",
        h("a.cover", { href: link(path`/requests/${entry.id}`) }, line(entry.query)),
        entry.trial && badge("Trial"),
      ),
    "main",
  ],
  ["Agent", (entry) => entry.agent],
  ["Kind", (entry) => labelOf(KINDS, entry.kind)],
  ["Outcome", standing],
  ["Score", (entry) => entry.score !== null && score(entry.score), "number"],
  ["Decided by", (entry) => entry.decided_by],
  ["Arrived", (entry) => ago(entry.created_at), "number"],
];
const AGES = [
  ["1", "Last 24 hours"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
];
// These come from links on a timeline, and have no control of their own.
const LINKED = { caller: "Caller", conversation: "Conversation", policy_version: "Version" };

function searchOf({ state, days, ...rest }) {
  const since = days > 0 ? new Date(Date.now() - days * 86400_000).toISOString() : null;
  return { ...rest, since, [state in STATUSES ? "status" : "outcome"]: state };
}

function nothing(filtered) {
  if (filtered)
    return empty(
      "search",
      "Nothing matches",
      "Try fewer words, or other filters.",
      h("a.button", { href: "#/requests" }, "Clear all"),
    );
  return empty(
    "requests",
    "No requests yet",
    "Everything that an agent is asked appears here.",
    h("a.button", { href: "#/try" }, "Try an agent"),
  );
}

export function requestsPage(route) {
  if (route.rest[0]) return timelinePage(route);
  const query = { ...route.query };
  const [filters, results] = [h(".row"), h("")];
  const download = h("a.button", { download: "requests.csv" }, icon("download"), "Export CSV");
  let current;

  function set(key, value) {
    query[key] = value;
    remember(link("/requests", query));
    load();
  }

  function load() {
    current?.abort();
    current = new AbortController();
    const signal = AbortSignal.any([current.signal, route.signal]);
    const choice = (key, label, options) =>
      filter(label, [["", label], ...options], query[key], (value) => set(key, value));
    fill(
      filters,
      choice("agent", "Any agent", agentOptions()),
      choice("kind", "Any kind", optionsOf(KINDS)),
      choice("state", "Any outcome", optionsOf({ ...STATUSES, ...OUTCOMES })),
      choice("days", "Any time", AGES),
      Object.entries(LINKED).map(
        ([key, label]) =>
          query[key] && choice(key, `Any ${label.toLowerCase()}`, [[query[key], `${label}: ${query[key]}`]]),
      ),
    );
    const search = searchOf(query);
    download.href = url("/requests.csv", search);
    const draw = (entries) => (entries.length ? table(COLUMNS, entries) : nothing(Object.values(query).some(Boolean)));
    fill(
      results,
      pagedRegion({ path: "/requests", query: search, draw, signal, on: ofType("request.", "review."), pause: 2000 }),
    );
  }

  const box = searchBox("Search queries, answers and ids", query.q, (words) => set("q", words), route.signal);
  onKeys({ "/": () => box.querySelector("input").select() }, route.signal);
  load();
  return page(
    "Requests",
    "Everything that your agents were asked, and how it ended.",
    download,
    h(".toolbar", box, filters),
    results,
  );
}
