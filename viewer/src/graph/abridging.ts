/** Shortening long names without losing what tells them apart. */

import { append } from "./paths";

/** Each name in about `most` characters. One that is cut keeps its two ends, and where another has
 * the same ends, the part in which they differ: `FCT_ORD…EMEA…NAPSHOT`. */
export function abridged(names: readonly string[], most: number): Map<string, string> {
  const alike = new Map<string, string[]>();
  for (const name of new Set(names)) append(alike, ends(name, most), name);
  const short = new Map<string, string>();
  for (const [plain, twins] of alike) {
    if (twins.length === 1) twins.forEach((name) => short.set(name, plain));
    else differences(twins, most).forEach((text, name) => short.set(name, text));
  }
  return short;
}

function ends(name: string, most: number): string {
  const [letters, half] = [Array.from(name), Math.ceil(most / 2)];
  if (letters.length <= most + 1) return name;
  return `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}

function differences(twins: readonly string[], most: number): Map<string, string> {
  // Whole words read better, but a name may have none.
  const byWord = middles(twins.map(wordsOf));
  const differing = byWord.some((middle, index) => middle !== twins[index])
    ? byWord
    : middles(twins.map((name) => Array.from(name)));
  const short = abridged(differing, most / 2);
  const frame = (name: string) => ends(name, most / 2).split("…");
  return new Map(
    twins.map((name, index) => {
      const middle = short.get(differing[index] ?? "");
      return [name, [frame(name)[0], middle, frame(name).at(-1)].join("…")];
    }),
  );
}

/** What is left of each without the pieces with which all start and end. */
function middles(lists: readonly string[][]): string[] {
  const shortest = Math.min(...lists.map((list) => list.length));
  const isShared = (at: number) => new Set(lists.map((list) => list.at(at))).size === 1;
  let [first, last] = [0, 0];
  while (first < shortest && isShared(first)) first++;
  while (first + last < shortest && isShared(-1 - last)) last++;
  return lists.map((list) => list.slice(first, list.length - last).join(""));
}

/** The pieces between which a name may wrap. */
export function wordsOf(name: string): string[] {
  return name.split(/(?<=[_./\s-])/);
}
