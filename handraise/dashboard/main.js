// Start-up: find out who is there, then show the sign-in page or the dashboard.

import { fill, h } from "./lib/dom.js";
import { currentRoute, remember } from "./lib/router.js";
import { loadSession } from "./lib/session.js";
import { restoreTheme } from "./lib/theme.js";
import { signIn, signInPage } from "./pages/sign-in.js";
import { failure } from "./parts/notices.js";
import { shell } from "./shell.js";

const app = document.getElementById("app");
let current = new AbortController();
let signedIn = false;

/** Returns why the link in the address did not work, if there is one and it did not. */
async function redeemLink() {
  const { page, rest } = currentRoute();
  if (page !== "sign-in") return null;
  remember("#/queue");
  return rest[0] ? signIn({ code: rest[0] }).catch((error) => error.message) : null;
}

async function start() {
  current.abort();
  current = new AbortController();
  const { signal } = current;
  signedIn = false;
  for (const open of document.querySelectorAll("dialog")) open.close();
  const problem = await redeemLink();
  const error = await loadSession().catch((error) => error);
  if (signal.aborted) return;
  signedIn = !error;
  if (signedIn) fill(app, shell(signal));
  else if (error.status === 401)
    fill(app, signInPage({ byHost: error.details.sign_in === "host", problem, done: start }));
  else fill(app, h("main.alone", failure(error, start)));
  app.querySelector("[autofocus]")?.focus();
}

addEventListener("signedout", () => signedIn && start());
addEventListener("hashchange", () => currentRoute().page === "sign-in" && start());
restoreTheme();
start();
