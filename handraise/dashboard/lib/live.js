// The service's event stream. Events only say when to read again, so none has to be replayed after a gap.

import { get, url } from "./api.js";

const SILENCE = 40_000;
const HIDDEN_EVERY = 30_000;
const bus = new EventTarget();

const announce = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));

export function onConnection(listener, signal) {
  bus.addEventListener("connection", ({ detail }) => listener(detail), { signal });
}

/** Call `listener` after each event for which `wanted` holds, and whenever events may have been missed. */
export function onEvents(wanted, listener, signal) {
  bus.addEventListener("event", ({ detail }) => (!detail || wanted(detail)) && listener(), { signal });
}

/** Call `listener` with each event of one type that arrives while the page is open. */
export function onEach(type, listener, signal) {
  bus.addEventListener("event", ({ detail }) => detail?.type === type && listener(detail), { signal });
}

export const ofType =
  (...prefixes) =>
  (event) =>
    prefixes.some((prefix) => event.type.startsWith(prefix));

/** Stay connected until `signal`. A hidden tab polls instead, as a browser allows only six connections to a host. */
export function follow(signal) {
  let source, timer;
  const later = (work, delay) => {
    clearTimeout(timer);
    timer = setTimeout(work, delay);
  };
  // An EventSource never notices a connection that has gone silent, and gives up at a proxy's first 502.
  const watch = () => later(lost, SILENCE);
  function lost() {
    // It does not say why it was refused. If the session has ended, any other call leads to the sign-in page.
    if (source.readyState === EventSource.CLOSED) get("/me").catch(() => {});
    source.close();
    announce("connection", false);
    later(connect, 1000);
  }
  function connect() {
    source?.close();
    if (document.hidden) {
      announce("event", null);
      return later(connect, HIDDEN_EVERY);
    }
    source = new EventSource(url("/events", { after: "now", unnamed: true }));
    source.addEventListener("open", () => {
      announce("connection", true);
      announce("event", null);
    });
    source.addEventListener("message", ({ data }) => announce("event", JSON.parse(data)));
    source.addEventListener("error", lost);
    for (const sign of ["open", "message", "ping"]) source.addEventListener(sign, watch);
    watch();
  }
  document.addEventListener("visibilitychange", connect, { signal });
  for (const change of ["online", "offline"]) addEventListener(change, connect, { signal });
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    source?.close();
  });
  connect();
}

/** Wrap `work` so that a burst of calls runs it once now and once more afterwards, and never twice at once. */
export function coalesced(work, signal, pause = 300) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again && !signal.aborted) {
        again = false;
        await work();
        await new Promise((resume) => setTimeout(resume, pause));
      }
    } finally {
      running = false;
    }
  };
}
