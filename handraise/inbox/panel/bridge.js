// The panel's side of MCP Apps: JSON-RPC with the host, over postMessage.

export const host = { capabilities: {}, context: {} };

const awaited = new Map();
const listeners = new Map();
let lastId = 0;

function post(message) {
  // A sandboxed frame cannot know its parent's origin.
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

export function request(method, params) {
  return new Promise((resolve, reject) => {
    awaited.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });
}

export function listen(method, listener) {
  listeners.set(method, listener);
}

addEventListener("message", async ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  if (!data.method) {
    const waiting = awaited.get(data.id);
    awaited.delete(data.id);
    if (data.error) waiting?.reject(Object.assign(new Error(data.error.message), { code: data.error.code }));
    else waiting?.resolve(data.result);
    return;
  }
  const known = data.method === "ping" || listeners.has(data.method);
  await listeners.get(data.method)?.(data.params ?? {});
  if (data.id === undefined) return;
  post(known ? { id: data.id, result: {} } : { id: data.id, error: { code: -32601, message: "Method not found" } });
});

function adopt(context) {
  Object.assign(host.context, context);
  const root = document.documentElement;
  if (context.theme) root.style.colorScheme = context.theme;
  for (const [name, value] of Object.entries(context.styles?.variables ?? {})) root.style.setProperty(name, value);
}

export async function connect() {
  listen("ui/notifications/host-context-changed", adopt);
  const reply = await request("ui/initialize", {
    protocolVersion: "2026-01-26",
    appInfo: { name: "handraise", version: "1" },
    appCapabilities: {},
  });
  host.capabilities = reply.hostCapabilities ?? {};
  adopt(reply.hostContext ?? {});
  post({ method: "ui/notifications/initialized" });
  new ResizeObserver(() => {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    post({ method: "ui/notifications/size-changed", params: { height } });
  }).observe(document.body);
}

export async function callTool(name, args) {
  const result = await request("tools/call", { name, arguments: args });
  if (result.isError) throw new Error(result.content?.[0]?.text.replace(/^Error executing tool \w+: /, ""));
  return result.structuredContent;
}

/** Speak as the person. Gives the new state of what was sent: `saved` only if the host surely did not take it. */
export async function sendMessage(text) {
  try {
    const result = await request("ui/message", { role: "user", content: [{ type: "text", text }] });
    return result?.isError ? "saved" : "accepted";
  } catch (error) {
    // An unknown method or bad parameters are refused before any work. Another error may have come after it.
    return [-32601, -32602].includes(error.code) ? "saved" : "unknown";
  }
}
