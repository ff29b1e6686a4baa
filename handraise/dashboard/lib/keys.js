// Single-key shortcuts. They rest while a person types, and while a dialog is open.

const TYPING = "input:not([type=checkbox], [type=radio]), textarea, select";
const REPEATABLE = new Set(["j", "k"]);
const CHORD = 1500;
let pressedG = -CHORD;
const bus = new EventTarget();

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented) return;
  if (event.target.matches?.(TYPING) || document.querySelector("dialog[open]")) return;
  // A key that is held down must not decide one review after another.
  if (event.repeat && !REPEATABLE.has(event.key)) return;
  const key = (event.timeStamp - pressedG < CHORD ? "g " : "") + event.key.toLowerCase();
  pressedG = key === "g" ? event.timeStamp : -CHORD;
  if (!bus.dispatchEvent(new Event(key, { cancelable: true }))) event.preventDefault();
});

/** `keys` is from a key, or a chord such as "g q", to what it does. */
export function onKeys(keys, signal) {
  for (const [key, action] of Object.entries(keys)) {
    const run = (event) => {
      event.preventDefault();
      action();
    };
    bus.addEventListener(key, run, { signal });
  }
}

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
