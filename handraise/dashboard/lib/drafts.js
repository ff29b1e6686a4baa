// What a person has typed and not yet sent. It outlasts a reload, and ends with the tab or at sign-out.

import { session } from "./session.js";

const prefix = () => `handraise:${location.pathname}:${session.me.name}:`;

function stored(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key)) ?? {};
  } catch {
    return {};
  }
}

const inMemory = new Map();

export function draftOf(name) {
  const key = prefix() + name;
  if (!inMemory.has(key)) inMemory.set(key, stored(key));
  const save = (values) => {
    inMemory.set(key, values);
    try {
      if (Object.keys(values).length) sessionStorage.setItem(key, JSON.stringify(values));
      else sessionStorage.removeItem(key);
    } catch {
      // Storage is full or turned off. The text still lasts until the page is reloaded.
    }
  };
  return {
    get: (field) => inMemory.get(key)?.[field],
    set: (field, value) => save({ ...inMemory.get(key), [field]: value }),
    clear: () => save({}),
  };
}

export function forgetDrafts() {
  inMemory.clear();
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(prefix())) sessionStorage.removeItem(key);
}
