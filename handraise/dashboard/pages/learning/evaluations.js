// Evaluating an agent on a file of past answers, and the evaluations so far.

import { get, itemsOf, post, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { go, path } from "../../lib/router.js";
import { button, checkbox, field, input } from "../../parts/controls.js";
import { ask, confirmed } from "../../parts/dialog.js";
import { card } from "../../parts/layout.js";
import { empty, notice } from "../../parts/notices.js";
import { region } from "../../parts/region.js";
import { line, prose } from "../../parts/text.js";
import { ago } from "../../parts/time.js";
import { badgeOf } from "../../parts/words.js";
import { reportOf } from "./evaluation-report.js";
import { choices, picker } from "./parts.js";

const STATES = {
  running: ["Running", "info"],
  done: ["Done", "good"],
  stopped: ["Stopped"],
  failed: ["Failed", "bad"],
};
const COLUMNS = "CSV or JSONL, with query; context or document; and either draft with acceptable, or expected.";

function chooseFile({ api, href }) {
  const submit = async ({ file, against, per_day, adopt }) => {
    const form = new FormData();
    form.set("file", file);
    const started = await post(`${api}/evaluations`, form, { against, per_day, adopt: Boolean(adopt) });
    go(href(`/evaluations/${started.id}`));
  };
  ask({
    title: "Evaluate a file",
    text: "Each row is drafted, judged and gated as a request would be. No review opens, and no tool runs.",
    action: "Evaluate",
    fields: [
      field("File", input("file", { type: "file", required: true }), COLUMNS),
      field("Requests a day", input("per_day", { type: "number", min: 1, value: 1000 })),
      field("Compare with version (optional)", input("against", { type: "number", min: 1 })),
      checkbox("Adopt the rows as evidence. They must be a random sample of real traffic.", { name: "adopt" }),
    ],
    submit,
  });
}

function adoptedRows({ api, signal, on }) {
  const draw = ({ teaching, pool }, reload) =>
    teaching + pool > 0 &&
    h(
      ".row",
      h(
        "span.muted",
        `${count(teaching + pool, "adopted row")}: ${number(teaching)} teach, ${number(pool)} in the pool`,
      ),
      confirmed("Take back", {
        title: "Take back every adopted row?",
        text: "What they proved and taught goes with them, so the agent may stop releasing.",
        danger: true,
        submit: () => remove(`${api}/adopted`).then(reload),
        done: "Taken back",
      }),
    );
  return region({ load: () => get(`${api}/adopted`), draw, signal, on });
}

export function evaluationsTab(place) {
  const { api, id, href, signal } = place;
  const row = (one) => ({
    key: one.id,
    title: line(one.name),
    state: badgeOf(STATES, one.state),
    about: [count(one.rows, "row"), ago(one.created_at)],
  });
  const list = choices({ id, href, signal }, { source: `${api}/evaluations`, tab: "evaluations", row });
  const adopted = adoptedRows(place);

  async function load() {
    const shown = id ?? (await itemsOf(`${api}/evaluations`, { limit: 1 }))[0]?.id;
    const found = shown ? await get(api + path`/evaluations/${shown}`) : null;
    // An evaluation writes no event, so its progress is asked for.
    if (found?.state === "running") setTimeout(() => signal.aborted || detail.reload(), 1000);
    else for (const part of [list, adopted]) part.reload();
    return found;
  }
  function draw(found, reload) {
    if (!found)
      return empty(
        "learning",
        "No evaluations yet",
        "See how much the agent would release, and how much of that is wrong.",
      );
    const to = `${api}/evaluations/${found.id}`;
    const erase = confirmed("Erase", {
      title: "Erase this evaluation?",
      text: "Its rows, results and report go for good. What was adopted from it holds no text, and stays.",
      danger: true,
      submit: () => remove(to).then(() => go(href("/evaluations"))),
      done: "Erased",
    });
    if (found.report) return reportOf(found.report, to, erase);
    const title = [line(found.name), badgeOf(STATES, found.state)];
    if (found.state !== "running") return card(title, erase, notice("warn", prose(found.error)));
    return card(
      title,
      button("Stop", () => post(`${to}/stop`).then(reload), { look: "small" }),
      h("progress", { max: found.rows, value: found.done, "aria-label": "Progress" }),
      h("p.muted", `${number(found.done)} of ${count(found.rows, "row")}`),
    );
  }
  const detail = region({ load, draw, signal });
  const start = button("Evaluate a file", () => chooseFile(place), { look: "primary" });
  return h(".stack", h(".row", start, adopted), picker(list, detail));
}
