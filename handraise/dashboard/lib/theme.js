// Light or dark: the system's choice, until the person makes one.

const KEY = "handraise:theme";
const root = document.documentElement;

export function restoreTheme() {
  root.style.colorScheme = localStorage.getItem(KEY) ?? "";
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if ((root.style.colorScheme || system) === system) localStorage.setItem(KEY, system === "dark" ? "light" : "dark");
  else localStorage.removeItem(KEY);
  restoreTheme();
}
