// Learning runs, and each one's report.

import { get, itemsOf } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, moment, score } from "../../lib/format.js";
import { path } from "../../lib/router.js";
import { costInWords } from "../../parts/cost.js";
import { badge, card, fold, meta, section } from "../../parts/layout.js";
import { empty } from "../../parts/notices.js";
import { region } from "../../parts/region.js";
import { prose } from "../../parts/text.js";
import { ago } from "../../parts/time.js";
import { badgeOf } from "../../parts/words.js";
import { exampleActions } from "./examples.js";
import { choices, exampleOf, lessonsOf, picker } from "./parts.js";

const OUTCOMES = {
  running: ["Running", "info"],
  promoted: ["Promoted", "good"],
  waiting: ["Needs a person", "warn"],
  proving: ["Proving", "info"],
  failed: ["Check failed", "bad"],
  unchanged: ["No change"],
  error: ["Error", "bad"],
};
// What became of a version that waited.
const LATER = {
  candidate: OUTCOMES.waiting,
  proving: OUTCOMES.proving,
  superseded: ["Superseded"],
  discarded: ["Discarded"],
};
const TRIGGERS = { schedule: "On schedule", examples: "After new examples", proof: "After a proof" };

const startedBy = (run) => TRIGGERS[run.trigger] ?? `By ${run.started_by}`;

const stateOf = ({ outcome, version_status }) =>
  ["waiting", "proving"].includes(outcome) && version_status
    ? badge(...(LATER[version_status] ?? ["Promoted later", "good"]))
    : badgeOf(OUTCOMES, outcome);

const caseLink = (id, href) => h("a", { href: href(path`/cases/${id}`) }, `Case ${id}`);

function blameOf({ example, case: id, reason }, run, place) {
  const broken = run.cases.find((result) => result.case === id);
  return h(
    ".stack.tight",
    h("p", caseLink(id, place.href), example ? ` broke with example ${example.id}` : " broke with a change"),
    broken && prose(broken.query, ".strong"),
    prose(reason, ".muted"),
    example && h("ul.rows", exampleOf(example, exampleActions(example, place))),
  );
}

function caseOf(result, href) {
  const side = (title, { passed, draft, reason, score: value }) =>
    h(
      ".stack.tight",
      h(
        ".row",
        h("span.label", title),
        badge(passed ? "Passed" : "Failed", passed ? "good" : "bad"),
        value !== null && h("span.muted", score(value)),
      ),
      draft && prose(draft),
      reason && prose(reason, ".muted"),
    );
  return h(
    "li.precedent",
    h(
      ".row.top",
      prose(result.query, ".grow.strong"),
      result.must_pass && badge("Must pass"),
      result.blocks && badge("Blocks", "bad"),
    ),
    h(".columns", side("Before", result.before), side("After", result.after)),
    meta(caseLink(result.case, href)),
  );
}

function report(run, place) {
  const { href } = place;
  const flipped = run.cases.filter((result) => result.blocks || result.before.passed !== result.after.passed);
  const steady = run.cases.filter((result) => !flipped.includes(result));
  const tokens = run.usage.input_tokens + run.usage.output_tokens;
  const listed = (results) =>
    h(
      "ul.rows",
      results.map((result) => caseOf(result, href)),
    );
  return card(
    [`Run ${run.id}`, stateOf(run)],
    run.version && h("a.button.small", { href: href(`/versions/${run.version}`) }, `Open version ${run.version}`),
    h(
      ".stack.tight",
      prose(run.summary),
      run.notes.map((note) => prose(note, ".muted")),
      meta(
        startedBy(run),
        moment(run.started_at),
        run.base && `From version ${run.base}`,
        run.threshold !== null && `Proven threshold ${score(run.threshold)}`,
        tokens > 0 && count(tokens, "token"),
        (run.usage.cost !== null || run.usage.unpriced_calls > 0) && `Cost: ${costInWords(run.usage)}`,
      ),
    ),
    run.blamed.length > 0 &&
      section(
        "Blamed and set aside",
        run.blamed.map((blame) => blameOf(blame, run, place)),
      ),
    flipped.length > 0 && section("Cases that flipped or block", listed(flipped)),
    steady.length > 0 && fold(`${count(steady.length, "case")} with the same result`, listed(steady)),
    lessonsOf("Lessons added", run.lessons_added, href),
    lessonsOf("Lessons removed", run.lessons_removed, href),
    run.suggestions.length > 0 &&
      h("p", h("a", { href: href("/suggestions") }, `${count(run.suggestions.length, "suggestion")} for the gate`)),
  );
}

export function runsTab(place) {
  const { api, id, signal, on } = place;
  const row = (run) => ({
    key: run.id,
    title: `Run ${run.id}`,
    state: stateOf(run),
    about: [startedBy(run), ago(run.started_at)],
  });
  const list = choices(place, { source: `${api}/runs`, tab: "runs", row });
  const load = async () =>
    id ? get(api + path`/runs/${id}`) : ((await itemsOf(`${api}/runs`, { limit: 1 }))[0] ?? null);
  const draw = (run) =>
    run
      ? report(run, place)
      : empty("learning", "No runs yet", "A run starts on the agent's schedule, or when an admin presses Learn now.");
  return picker(list, region({ load, draw, signal, on }));
}
