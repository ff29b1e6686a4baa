import { itemsOf, post, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { ofType } from "../../lib/live.js";
import { button, copyButton, field, input } from "../../parts/controls.js";
import { ask, confirmed, dialog } from "../../parts/dialog.js";
import { badge, table, titled } from "../../parts/layout.js";
import { notice } from "../../parts/notices.js";
import { region } from "../../parts/region.js";
import { code } from "../../parts/text.js";
import { ago } from "../../parts/time.js";
import { labelOf } from "../../parts/words.js";
import { accessFields, accessOf, nameField, PERSON_ROLES } from "./accounts.js";

const ROLES = { caller: ["Caller"], ...PERSON_ROLES };

function create() {
  const submit = async (given) => {
    const { name, token } = await post("/tokens", {
      name: given.name.trim(),
      ...accessOf(given),
      calls_per_minute: Number(given.rate) || null,
    });
    dialog(
      `Token for ${name}`,
      notice("warn", "Copy it now. It is shown only this once."),
      code(token),
      h(".row.end", copyButton(token)),
    );
  };
  const rate = field(
    "Calls a minute (optional)",
    input("rate", { type: "number", min: 1 }),
    "In place of the limit in the config.",
  );
  ask({
    title: "Create a token",
    fields: [nameField("The program or person that will use it."), accessFields(ROLES, { role: "caller" }), rate],
    action: "Create token",
    submit,
  });
}

const revoke = ({ id, name }) =>
  confirmed("Revoke", {
    title: `Revoke this token of ${name}?`,
    text: "Whatever uses it is refused from now on. This cannot be undone.",
    danger: true,
    submit: () => remove(`/tokens/${id}`),
    done: "Revoked",
  });

const COLUMNS = [
  ["Name", (token) => h(".row", h("span.strong", token.name), token.revoked_at && badge("Revoked")), "main"],
  ["Role", (token) => labelOf(ROLES, token.role)],
  ["Groups", (token) => token.groups.join(", "), "wraps"],
  ["Calls a minute", (token) => token.calls_per_minute && number(token.calls_per_minute), "number"],
  ["Created", (token) => ago(token.created_at)],
  ["", (token) => !token.revoked_at && revoke(token), "number"],
];

export function tokensTab(signal) {
  const list = region({
    load: () => itemsOf("/tokens"),
    draw: (tokens) => table(COLUMNS, tokens),
    signal,
    on: ofType("token.", "user."),
  });
  return titled(
    "Tokens",
    "What programs and the command line call the API with.",
    button("Create a token", create, { look: "primary", picture: "plus" }),
    list,
  );
}
