import { itemsOf, patch, post } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { ofType } from "../../lib/live.js";
import { path } from "../../lib/router.js";
import { isMe } from "../../lib/session.js";
import { button, field, input, select } from "../../parts/controls.js";
import { ask, confirmed } from "../../parts/dialog.js";
import { badge, table, titled } from "../../parts/layout.js";
import { empty, toast } from "../../parts/notices.js";
import { region } from "../../parts/region.js";
import { ago } from "../../parts/time.js";
import { labelOf, optionsOf } from "../../parts/words.js";
import { newPassword } from "../account.js";

export const PERSON_ROLES = { reviewer: ["Reviewer"], admin: ["Admin"] };
export const nameField = (hint) => field("Name", input("name", { required: true, autocapitalize: "none" }), hint);
export const accessFields = (roles, { role, groups = [] }) => [
  field("Role", select(optionsOf(roles), { name: "role", value: role })),
  field(
    "Groups (optional)",
    input("groups", { value: groups.join(", ") }),
    "With commas between them. A group opens the agents that are kept to it.",
  ),
];
export const accessOf = ({ role, groups }) => ({ role, groups: groups.split(/[\s,]+/).filter(Boolean) });

const change = (user, values) => patch(path`/users/${user.name}`, values);

const add = () =>
  ask({
    title: "Add an account",
    fields: [
      nameField("Letters, digits and . _ @ + -"),
      newPassword("Password", "password"),
      accessFields(PERSON_ROLES, { role: "reviewer" }),
    ],
    action: "Add account",
    submit: (given) =>
      post("/users", { ...given, name: given.name.trim(), ...accessOf(given) }).then(() => toast("Account added")),
  });

function edit(user) {
  const password = newPassword("New password (optional)", "password");
  password.querySelector("input").required = false;
  const submit = (given) =>
    change(user, { ...accessOf(given), password: given.password || undefined }).then(() => toast("Saved"));
  ask({ title: `Edit ${user.name}`, fields: [accessFields(PERSON_ROLES, user), password], action: "Save", submit });
}

function switchOf(user) {
  if (user.disabled_at) return button("Enable", () => change(user, { disabled: false }), { look: "small" });
  const text = "This signs them out everywhere, and revokes the tokens that carry their name.";
  return (
    !isMe(user.name) &&
    confirmed("Disable", {
      title: `Disable ${user.name}?`,
      text,
      danger: true,
      submit: () => change(user, { disabled: true }),
      done: "Disabled",
    })
  );
}

const COLUMNS = [
  ["Name", (user) => h(".row", h("span.strong", user.name), user.disabled_at && badge("Disabled")), "main"],
  ["Role", (user) => labelOf(PERSON_ROLES, user.role)],
  ["Groups", (user) => user.groups.join(", "), "wraps"],
  ["Last signed in", (user) => (user.signed_in_at ? ago(user.signed_in_at) : "Never")],
  [
    "",
    (user) =>
      h(
        ".row.end.nowrap",
        switchOf(user),
        button("Edit", () => edit(user), { look: "small" }),
      ),
  ],
];

export function accountsTab(signal) {
  const draw = (users) =>
    users.length
      ? table(COLUMNS, users)
      : empty("person", "No accounts yet", "Add one for each reviewer, so that every decision carries a name.");
  const list = region({ load: () => itemsOf("/users"), draw, signal, on: ofType("user.") });
  return titled(
    "Accounts",
    "People who sign in to this dashboard.",
    button("Add an account", add, { look: "primary", picture: "plus" }),
    list,
  );
}
