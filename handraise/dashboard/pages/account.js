// The signed-in person's own account.

import { lostSession, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { forgetDrafts } from "../lib/drafts.js";
import { session } from "../lib/session.js";
import { button, field, input } from "../parts/controls.js";
import { ask, dialog } from "../parts/dialog.js";
import { facts } from "../parts/layout.js";
import { toast } from "../parts/notices.js";

export const newPassword = (label, name) =>
  field(
    label,
    input(name, { type: "password", required: true, minlength: 10, autocomplete: "new-password" }),
    "At least 10 characters.",
  );

function changePassword() {
  const current = input("current", { type: "password", required: true, autocomplete: "current-password" });
  ask({
    title: "Change your password",
    text: "This signs you out everywhere else.",
    fields: [field("Current password", current), newPassword("New password", "new")],
    action: "Change password",
    submit: (passwords) => post("/session/password", passwords).then(() => toast("Password changed")),
  });
}

async function signOut() {
  await remove("/session");
  forgetDrafts();
  lostSession();
}

export function showAccount() {
  const { name, role, groups, via } = session.me;
  dialog(
    name,
    facts([
      ["Role", role],
      ["Groups", groups.join(", ") || "None"],
      [
        "Signed in with",
        { password: "A password", link: "A one-time link", host: "The app that hosts this page" }[via],
      ],
    ]),
    h(
      ".row.end",
      via === "password" && button("Change password", changePassword),
      via !== "host" && button("Sign out", signOut, { picture: "leave" }),
    ),
  );
}
