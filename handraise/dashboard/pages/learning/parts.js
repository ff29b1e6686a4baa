// What the tabs about learning share.

import { itemsOf, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { link, path } from "../../lib/router.js";
import { button, field, input } from "../../parts/controls.js";
import { ask } from "../../parts/dialog.js";
import { marked } from "../../parts/doubts.js";
import { badge, meta, section } from "../../parts/layout.js";
import { notice, toast } from "../../parts/notices.js";
import { pagedRegion } from "../../parts/region.js";
import { prose } from "../../parts/text.js";
import { ago } from "../../parts/time.js";
import { badgeOf, DECISIONS } from "../../parts/words.js";

export const EXAMPLE_STATES = {
  unconfirmed: ["Unconfirmed", "warn"],
  new: ["New", "info"],
  active: ["Active", "good"],
  set_aside: ["Set aside", "warn"],
  withdrawn: ["Withdrawn"],
};

export const reasonField = () =>
  field("Reason (optional)", input("reason", { maxlength: 2000 }), "It is kept in the log, with your name.");

/** A button for a change that is confirmed first, and recorded with a reason. */
export function change({ label, look = "small", picture, to, done, ...asked }) {
  const submit = ({ reason }) => post(to, { reason }).then(() => toast(done));
  return button(label, () => ask({ ...asked, action: label, fields: reasonField(), submit }), { look, picture });
}

/** A warning, if putting something live would end the wait of a version other than `promoted`. */
export async function lossOfWaiting({ api, href }, promoted) {
  // A version that waits is always the newest.
  const [{ version, status }] = await itemsOf(`${api}/policies`, { limit: 1 });
  if (version === promoted || !["candidate", "proving"].includes(status)) return null;
  return notice(
    "warn",
    [
      `Version ${version} is waiting, and can never be promoted after this. `,
      status === "proving" && "Its open spot checks are dropped. ",
      "Its examples wait for the next run. To keep it, promote it first.",
    ],
    h("a.button.small", { href: href(`/versions/${version}`) }, `Open version ${version}`),
  );
}

const partOf = (example, part, classes) =>
  marked(example, part, example.state === "unconfirmed" ? example.doubts : [], classes);

export const exampleOf = (example, ...actions) =>
  h(
    "li.precedent",
    h(
      ".row.top",
      partOf(example, "query", ".grow.strong"),
      badgeOf(DECISIONS, example.decision),
      badgeOf(EXAMPLE_STATES, example.state),
    ),
    partOf(example, "answer"),
    example.reasoning && partOf(example, "reasoning", ".quote"),
    example.note && prose(example.note, ".muted"),
    h(
      ".row",
      meta(
        `Example ${example.id}`,
        example.decided_by,
        ago(example.decided_at),
        example.confirmed_by && `Confirmed by ${example.confirmed_by}`,
        example.replaced_by && `Replaced by example ${example.replaced_by}`,
        example.request && h("a", { href: link(path`/requests/${example.request}`) }, "Request"),
      ),
      h(".grow"),
      actions,
    ),
  );

export function lessonsOf(title, lessons, href) {
  const source = (id) => h("a", { href: href(`/examples/${id}`) }, `Example ${id}`);
  const lesson = ({ text, examples, withdrawn }) =>
    h(
      "li.precedent",
      h(".row.top", prose(text, ".grow"), withdrawn && badge("Withdrawn")),
      meta(...examples.map(source)),
    );
  return lessons.length > 0 && section(title, h("ul.rows", lessons.map(lesson)));
}

/** A list on the left, and the chosen one of it on the right. */
export const picker = (list, detail) => h(".with-picker", h(".card.picker", list), detail);

/** A picker's list, from `source`. `row(item)` gives `{ key, title, state, about }`. With no `id`, the first is chosen. */
export function choices({ id, href, signal, on }, { source, tab, row }) {
  const entry = ({ key, title, state, about }, at) => {
    const isChosen = id ? `${key}` === id : at === 0;
    const given = { href: href(`/${tab}/${key}`), "aria-current": isChosen ? "true" : null };
    return h("li", h("a.item", given, h(".row.nowrap", h(".item-title.grow", title), state), meta(...about)));
  };
  return pagedRegion({ path: source, size: 20, draw: (items) => h("ul.items", items.map(row).map(entry)), signal, on });
}
