// Channels, and the notifications and webhooks that did not get through.

import { itemsOf, post, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { coalesced, ofType, onEvents } from "../../lib/live.js";
import { link, path } from "../../lib/router.js";
import { button } from "../../parts/controls.js";
import { badge, table, titled } from "../../parts/layout.js";
import { empty, toast } from "../../parts/notices.js";
import { pagedRegion, region } from "../../parts/region.js";
import { revealed } from "../../parts/text.js";
import { ago } from "../../parts/time.js";

const on = ofType("delivery.");
const CHANGED = "deliverieschanged";

/** Tell `listener` how many deliveries have failed, now and on each change. */
export function watchFailures(listener, signal) {
  const tell = (channels) => listener(channels.reduce((sum, { failed }) => sum + failed, 0));
  const load = coalesced(() => itemsOf("/channels").then(tell, () => {}), signal, 1000);
  onEvents(on, load, signal);
  addEventListener(CHANGED, load, { signal });
}

const act = (label, call) =>
  button(label, () => call().then(() => dispatchEvent(new Event(CHANGED))), { look: "small" });

async function test({ name }) {
  const { error } = await post(path`/channels/${name}/test`);
  toast(error ? `${name} failed: ${error}` : `${name} took the test message`, error ? "bad" : "good");
}

const CHANNELS = [
  ["Channel", (channel) => h("span.strong", channel.name)],
  ["Kind", (channel) => (channel.kind === "webhook" ? "Webhook" : "Notification")],
  ["Events", (channel) => channel.events.join(", "), "main wraps"],
  [
    "State",
    ({ failed, pending }) =>
      failed
        ? badge(`${number(failed)} failed`, "bad")
        : pending
          ? badge(`${number(pending)} sending`, "warn")
          : badge("None failed", "good"),
  ],
  [
    "",
    (channel) =>
      h(
        ".row.end.nowrap",
        channel.failed > 0 && act("Retry all", () => post(path`/channels/${channel.name}/retry`)),
        act("Send a test", () => test(channel)),
      ),
  ],
];

const FAILED = [
  ["Channel", (delivery) => delivery.channel],
  ["Event", ({ request, type }) => (request ? h("a", { href: link(path`/requests/${request}`) }, type) : type)],
  ["Error", (delivery) => revealed(delivery.error ?? ""), "main wraps"],
  ["Tried", (delivery) => [`${count(delivery.attempts, "time")}, `, ago(delivery.tried_at)]],
  [
    "",
    ({ id }) =>
      h(
        ".row.end.nowrap",
        act("Retry", () => post(path`/deliveries/${id}/retry`)),
        act("Dismiss", () => remove(path`/deliveries/${id}`)),
      ),
  ],
];

export function notificationsTab(signal) {
  const none = () =>
    empty(
      "bell",
      "No channels",
      "Add Slack, e-mail or a webhook to handraise.toml, so that reviewers hear when a review opens.",
    );
  const channels = region({
    load: () => itemsOf("/channels"),
    draw: (found) => (found.length ? table(CHANNELS, found) : none()),
    signal,
    on,
  });
  const draw = (found) => (found.length ? table(FAILED, found) : h("p.none", "Nothing has failed."));
  const failed = pagedRegion({ path: "/deliveries", query: { state: "failed" }, draw, signal, on });
  const reload = () => [channels.reload(), failed.reload()];
  addEventListener(CHANGED, reload, { signal });
  // No event says that a delivery got through.
  const timer = setInterval(channels.reload, 5000);
  signal.addEventListener("abort", () => clearInterval(timer));
  return [
    titled("Channels", "Where notifications and webhooks go. They are set in the config.", null, channels),
    titled("Failed deliveries", "These were given up on. No request was delayed by them.", null, failed),
  ];
}
