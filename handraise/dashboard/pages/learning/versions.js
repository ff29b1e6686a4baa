// An agent's versions: what each changed, and promoting or rolling back.

import { get, itemsOf, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, moment } from "../../lib/format.js";
import { link, path } from "../../lib/router.js";
import { isAdmin } from "../../lib/session.js";
import { button } from "../../parts/controls.js";
import { ask } from "../../parts/dialog.js";
import { card, fold, meta, section, table } from "../../parts/layout.js";
import { notice, toast } from "../../parts/notices.js";
import { region } from "../../parts/region.js";
import { code, prose, revealed } from "../../parts/text.js";
import { ago } from "../../parts/time.js";
import { badgeOf } from "../../parts/words.js";
import { change, choices, exampleOf, lessonsOf, lossOfWaiting, picker, reasonField } from "./parts.js";

const STATUSES = {
  active: ["Active", "good"],
  candidate: ["Waiting", "warn"],
  proving: ["Proving", "info"],
  retired: ["Retired"],
  rolled_back: ["Rolled back", "bad"],
  superseded: ["Superseded"],
  discarded: ["Discarded"],
};

/** A button that shows what `to` would add and undo, and then asks. */
function activation({ label, look, picture, to, api, href, danger }) {
  const open = async () => {
    const diff = await get(to);
    const submit = async ({ reason }) => {
      const { version } = await post(to, { reason, active: diff.before });
      toast(`Version ${version} is active`);
    };
    ask({
      title: danger ? `Roll back to version ${diff.after}?` : `Make version ${diff.after} active?`,
      text: "Only what was learned changes: what the config says stays. No run brings back what this undoes.",
      fields: [
        await lossOfWaiting({ api, href }, diff.after),
        h(".preview", { tabindex: 0, role: "group", "aria-label": "Changes" }, differences(diff, href)),
        reasonField(),
      ],
      action: label,
      danger,
      submit,
    });
  };
  return button(label, open, { look, picture });
}

function controls({ version, status, base }, api, href) {
  const here = `${api}/policies/${version}`;
  const activate = (label, look) => activation({ label, look, to: `${here}/activate`, api, href });
  if (status === "active") {
    const to = `${api}/rollback`;
    return base && activation({ label: "Roll back", look: "small", picture: "undo", danger: true, to, api, href });
  }
  if (status === "retired" || status === "rolled_back") return activate("Make active", "small");
  const text = "The examples that it would have added are set aside.";
  return (
    ["candidate", "proving"].includes(status) && [
      change({
        label: "Discard",
        danger: true,
        title: `Discard version ${version}?`,
        text,
        to: `${here}/discard`,
        done: "Discarded",
      }),
      activate("Promote", "small primary"),
    ]
  );
}

function differences(diff, href) {
  const value = (given) => revealed(typeof given === "string" ? given : JSON.stringify(given));
  const settings = [
    ["Setting", (row) => h("code", row.setting)],
    ["Before", (row) => h("del", value(row.before)), "wraps"],
    ["After", (row) => h("ins", value(row.after)), "wraps"],
  ];
  const promptLine = (text) => h({ "+": "ins", "-": "del" }[text[0]] ?? "span", revealed(`${text}\n`));
  const examples = (verb, list, total) =>
    total > 0 &&
    section(
      `${count(total, "example")} ${verb}${total > list.length ? `, the latest ${list.length} shown` : ""}`,
      h(
        "ul.rows",
        list.map((one) => exampleOf(one)),
      ),
    );
  const parts = [
    diff.settings.length > 0 && section("Settings", table(settings, diff.settings)),
    diff.prompt.length > 0 &&
      section(
        "System prompt",
        h("pre.code.diff", diff.prompt.filter((text) => !/^(\+\+\+|---|@@) /.test(text)).map(promptLine)),
      ),
    lessonsOf("Lessons added", diff.lessons_added, href),
    lessonsOf("Lessons removed", diff.lessons_removed, href),
    examples("added", diff.examples_added, diff.examples_added_count),
    examples("removed", diff.examples_removed, diff.examples_removed_count),
  ].filter(Boolean);
  return [h("h3", `Changes from version ${diff.before}`), parts.length ? parts : h("p.muted", "Nothing differs.")];
}

function detail({ agent, api, id, href, signal, on }) {
  const load = async () => {
    const chosen = id ?? (await itemsOf(`${api}/policies`, { limit: 1 }))[0].version;
    const policy = await get(api + path`/policies/${chosen}`);
    return [policy, policy.base && (await get(`${api}/policies/${policy.version}/diff`))];
  };
  const draw = ([policy, diff]) =>
    card(
      [`Version ${policy.version}`, badgeOf(STATUSES, policy.status)],
      isAdmin() && controls(policy, api, href),
      h(
        ".stack.tight",
        prose(policy.reason),
        meta(
          policy.created_by,
          moment(policy.created_at),
          policy.run && h("a", { href: href(`/runs/${policy.run}`) }, `Report of run ${policy.run}`),
          h("a", { href: link("/requests", { agent, policy_version: policy.version }) }, "Its requests"),
        ),
      ),
      policy.status === "candidate" && notice("warn", "This version waits for an admin to promote it."),
      policy.status === "proving" &&
        notice(
          "info",
          "The active version keeps serving until spot checks prove a threshold for this one.",
          h("a.button.small", { href: link("/spot-checks", { agent }) }, "Check drafts"),
        ),
      fold(
        "Prompt and lessons in full",
        policy.spec.system_prompt ? code(policy.spec.system_prompt) : h("p.muted", "It has no system prompt."),
        lessonsOf("Lessons", policy.lessons, href),
      ),
      diff && differences(diff, href),
    );
  return region({ load, draw, signal, on });
}

export function versionsTab(place) {
  const row = ({ version, status, created_at, examples_in_use }) => ({
    key: version,
    title: `Version ${version}`,
    state: badgeOf(STATUSES, status),
    about: [count(examples_in_use, "example"), ago(created_at)],
  });
  return picker(choices(place, { source: `${place.api}/policies`, tab: "versions", row }), detail(place));
}
