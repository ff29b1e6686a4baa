// The cases that every new version is checked against.

import { expectedAnswer, shownAnswer } from "../../decide/structured.js";
import { post, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { isAdmin, session } from "../../lib/session.js";
import { button, field, textarea } from "../../parts/controls.js";
import { ask, confirmed } from "../../parts/dialog.js";
import { contextOf } from "../../parts/evidence.js";
import { backLink, badge, facts, meta } from "../../parts/layout.js";
import { empty, toast } from "../../parts/notices.js";
import { pagedRegion } from "../../parts/region.js";
import { prose } from "../../parts/text.js";
import { mustPass } from "./examples.js";

const schemaOf = (agent) => session.agents.find(({ name }) => name === agent)?.schema;

function add({ api, agent }) {
  const structured = schemaOf(agent) && expectedAnswer("Expected answer", schemaOf(agent));
  const submit = async ({ query, source, expected = structured.answer(), hint, must_pass }) => {
    if (!expected.trim() && !hint.trim()) throw new Error("Give the expected answer, a hint, or both.");
    await post(`${api}/cases`, {
      query,
      context: { documents: source.trim() ? [source] : [] },
      expected: expected.trim() || null,
      hint: hint.trim() || null,
      must_pass: Boolean(must_pass),
    });
    toast("Case added");
  };
  const fields = [
    field("Query", textarea("query", { required: true })),
    field("Document", textarea("source"), "Text that the answer must agree with, if there is any."),
    structured?.element ?? field("Expected answer", textarea("expected")),
    field("Hint", textarea("hint"), "What a good answer must say, or must not."),
    mustPass(),
  ];
  ask({ title: "Add a case", fields, action: "Add case", submit });
}

function caseOf(kept, { api, agent, href }) {
  const configured = kept.id.startsWith("config-");
  const removal = {
    title: "Remove this case?",
    text: "Later versions are no longer checked against it.",
    danger: true,
    submit: () => remove(`${api}/cases/${kept.id}`),
    done: "Case removed",
  };
  return h(
    "li.precedent",
    h(".row.top", prose(kept.query, ".grow.strong"), kept.must_pass && badge("Must pass", "violet")),
    contextOf(kept.context),
    facts([
      ["Expected", kept.expected && (schemaOf(agent) ? shownAnswer(kept.expected, true) : prose(kept.expected))],
      ["Hint", kept.hint && prose(kept.hint)],
    ]),
    h(
      ".row",
      meta(
        `Case ${kept.id}`,
        configured ? "From the config file" : `Added by ${kept.created_by}`,
        kept.example && h("a", { href: href(`/examples/${kept.example}`) }, `Example ${kept.example}`),
      ),
      h(".grow"),
      isAdmin() && !configured && confirmed("Remove", removal),
    ),
  );
}

export function casesTab(place) {
  const { api, id, href, signal, on } = place;
  if (id) {
    const one = (cases) => {
      const kept = cases.find((each) => each.id === id);
      return kept
        ? h("ul.rows", caseOf(kept, place))
        : empty("scale", `There is no case ${id}`, "It may have been removed.");
    };
    return h(
      ".stack",
      backLink(href("/cases"), "All cases"),
      pagedRegion({ path: `${api}/cases`, draw: one, signal, on }),
    );
  }
  const draw = (cases) =>
    cases.length
      ? h(
          "ul.rows",
          cases.map((kept) => caseOf(kept, place)),
        )
      : empty(
          "scale",
          "No cases yet",
          "With nothing to check against, every new version waits for a person. Add a query whose answer you know.",
        );
  const head = h(
    ".row",
    h("p.muted.grow", "A version that breaks one of these does not go live."),
    button("Add a case", () => add(place), { picture: "plus" }),
  );
  return h(".stack", head, pagedRegion({ path: `${api}/cases`, draw, signal, on }));
}
