// The difference between two texts, word by word.

const MAX_CELLS = 1_000_000;
const words = (text) => text.match(/[\p{L}\p{N}\p{M}]+|\s+|./gsu) ?? [];

/** The longest common subsequence, as steps. Past a size, all of `old` gives way to all of `now`. */
function align(old, now) {
  const width = now.length + 1;
  if (old.length * width > MAX_CELLS)
    return [
      ["del", old.join("")],
      ["ins", now.join("")],
    ];
  const common = new Uint16Array((old.length + 1) * width);
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = old[i] === now[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const steps = [];
  for (let i = 0, j = 0; i < old.length || j < now.length; ) {
    if (old[i] === now[j]) {
      steps.push(["same", old[i++]]);
      j++;
    } else if (j === now.length || (i < old.length && common[(i + 1) * width + j] >= common[i * width + j + 1])) {
      steps.push(["del", old[i++]]);
    } else steps.push(["ins", now[j++]]);
  }
  return steps;
}

/** Runs of `{ same }` and `{ del, ins }`. A space between two changes joins them, which reads as one phrase. */
export function diff(before, after) {
  const [old, now] = [words(before), words(after)];
  const shortest = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === now[head]) head++;
  while (tail < shortest - head && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const steps = align(old.slice(head, old.length - tail), now.slice(head, now.length - tail));
  const runs = [{ same: old.slice(0, head).join("") }];
  for (const [at, [kind, text]] of steps.entries()) {
    const changing = "del" in runs.at(-1);
    if (kind === "same" && !(changing && text === " " && steps[at + 1] && steps[at + 1][0] !== "same")) {
      if (changing) runs.push({ same: "" });
      runs.at(-1).same += text;
      continue;
    }
    if (!changing) runs.push({ del: "", ins: "" });
    if (kind !== "ins") runs.at(-1).del += text;
    if (kind !== "del") runs.at(-1).ins += text;
  }
  return [...runs, { same: old.slice(old.length - tail).join("") }];
}
