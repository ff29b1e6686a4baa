// Routes live in the hash, so the dashboard works under any prefix with no help from the server.

/** A path in which each value is one segment: path`/reviews/${id}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export function withQuery(base, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== "" && value !== null && value !== undefined);
  return given.length ? `${base}?${new URLSearchParams(given)}` : base;
}

export const link = (to, query) => `#${withQuery(to, query)}`;

function decoded(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function currentRoute() {
  const [, where, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const [page, ...rest] = where.split("/").map(decoded);
  return { page: page || "queue", rest, query: Object.fromEntries(new URLSearchParams(query)) };
}

// The address changes a moment before `hashchange` says so. The page that is being left must not write over it then.
let announced = location.hash;
const leaving = () => location.hash !== announced;
addEventListener("hashchange", () => {
  announced = location.hash;
});

/** With `replace`, the Back button passes over the place that is left. */
export function go(hash, { replace = false } = {}) {
  if (replace && leaving()) return;
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Put a page's own state in the address, for reloads and links, without opening the page again. */
export function remember(hash) {
  if (leaving()) return;
  history.replaceState(null, "", hash);
  announced = location.hash;
}
