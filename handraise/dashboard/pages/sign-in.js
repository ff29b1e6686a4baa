import { keepCsrfToken, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button, field, input } from "../parts/controls.js";
import { form } from "../parts/dialog.js";
import { notice } from "../parts/notices.js";

export const brand = () => h(".brand", h("img", { src: "static/icon.svg", alt: "" }), "handraise");

export async function signIn(credentials) {
  keepCsrfToken((await post("/session", credentials)).csrf_token);
}

function passwordForm(done) {
  const name = input("name", { required: true, autofocus: true, autocomplete: "username", autocapitalize: "none" });
  const password = input("password", { required: true, type: "password", autocomplete: "current-password" });
  const submit = async (given) => {
    await signIn({ ...given, name: given.name.trim() });
    await done();
  };
  return [
    form([field("Name", name), field("Password", password)], h("button.button.primary.grow", "Sign in"), submit),
    h(
      "p.hint",
      "No account yet? Ask an admin. On the machine that runs handraise, ",
      h("code", "handraise user link"),
      " prints a link that signs you in.",
    ),
  ];
}

export function signInPage({ byHost, problem, done }) {
  document.title = "Sign in · handraise";
  const throughHost = () => [
    h("p.muted", "Sign in to the app that hosts this page, then come back here."),
    button("I have signed in", done, { look: "primary" }),
  ];
  return h(
    "main.alone",
    brand(),
    h(
      ".card.sign-in.stack",
      h("h1", "Sign in"),
      problem && notice("bad", problem),
      byHost ? throughHost() : passwordForm(done),
    ),
  );
}
