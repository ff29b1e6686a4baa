// A host for the panel, built on the official AppBridge. `?message=` is none, refuse, fail or hang.

import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

const message = new URLSearchParams(location.search).get("message");
const frame = document.querySelector("iframe");
const seen = { calls: [], messages: [], links: [], pending: 0 };
window.seen = seen;

let theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
document.documentElement.style.colorScheme = theme;

async function callTool({ name, arguments: args }) {
  seen.calls.push(name);
  seen.pending++;
  const result = await (
    await fetch("call", { method: "POST", body: JSON.stringify({ name, arguments: args }) })
  ).json();
  seen.pending--;
  return result;
}

const bridge = new AppBridge(
  null,
  { name: "preview", version: "1" },
  {
    serverTools: {},
    openLinks: {},
    viewState: { maxBytes: 65536 },
    ...(message !== "none" && { message: { text: {} } }),
  },
  { hostContext: { theme, viewState: JSON.parse(sessionStorage.getItem("state")) } },
);
window.bridge = bridge;
bridge.oncalltool = callTool;
bridge.onsizechange = ({ height }) => {
  frame.style.height = `${height}px`;
};
bridge.onopenlink = async ({ url }) => {
  seen.links.push(url);
  return {};
};
bridge.onsetviewstate = async ({ state }) => {
  sessionStorage.setItem("state", JSON.stringify(state));
  return {};
};
bridge.onmessage = async ({ content }) => {
  seen.messages.push(content[0].text);
  if (message === "refuse") return { isError: true };
  if (message === "fail") throw new Error("The connection broke.");
  if (message === "hang") await new Promise(() => {});
  document.getElementById("chat").append(Object.assign(document.createElement("p"), { textContent: content[0].text }));
  return {};
};
bridge.oninitialized = async () => {
  await bridge.sendToolInput({ arguments: {} });
  await bridge.sendToolResult(await callTool({ name: "my_tasks", arguments: {} }));
};
document.getElementById("theme").onclick = () => {
  theme = theme === "dark" ? "light" : "dark";
  document.documentElement.style.colorScheme = theme;
  bridge.setHostContext({ theme });
};

await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
// What the specification allows a panel that declares no policy of its own.
const policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";
const html = await (await fetch("panel")).text();
frame.srcdoc = html.replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`);
