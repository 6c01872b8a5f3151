/** Walks over lines. */

import type { Direction } from "../view/view";

export const DIRECTIONS = ["upstream", "downstream"] as const;

interface Arrow {
  source: string;
  target: string;
}

export class Neighbours<T extends Arrow> {
  readonly #sides = { upstream: new Map<string, T[]>(), downstream: new Map<string, T[]>() };

  constructor(lines: readonly T[]) {
    for (const line of lines) {
      append(this.#sides.upstream, line.target, line);
      append(this.#sides.downstream, line.source, line);
    }
  }

  lines(id: string, direction: Direction): readonly T[] {
    return this.#sides[direction].get(id) ?? [];
  }

  cards(id: string, direction: Direction): string[] {
    const far = direction === "upstream" ? "source" : "target";
    return [...new Set(this.lines(id, direction).map((line) => line[far]))];
  }

  /** `start` and all that it leads to, nearest first. */
  reach(start: string | string[], ...directions: Direction[]): Set<string> {
    return new Set(this.#walk([start].flat(), directions).keys());
  }

  /** `ends`, and the cards on a shortest way to each: one that follows the flow, if there is one. */
  ways(start: string, ends: readonly string[]): Set<string> {
    const walks = [...DIRECTIONS.map((one) => [one]), DIRECTIONS].map((directions) =>
      this.#walk([start], directions),
    );
    const found = new Set<string>();
    for (const end of ends) {
      const walk = walks.find((each) => each.has(end));
      for (let id: string | undefined = end; id !== undefined; id = walk?.get(id)) found.add(id);
    }
    return found;
  }

  /** Each card that is reached, with the one before it. */
  #walk(starts: readonly string[], directions: readonly Direction[]) {
    const previous = new Map<string, string | undefined>(starts.map((id) => [id, undefined]));
    for (const id of previous.keys()) {
      for (const next of directions.flatMap((direction) => this.cards(id, direction))) {
        if (!previous.has(next)) previous.set(next, id);
      }
    }
    return previous;
  }
}

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Ids of the cards and lines that lead to `first`, and that follow from `last`. */
export function pathThrough(
  neighbours: Neighbours<Arrow & { id: string }>,
  first: string,
  last: string,
): Set<string> {
  const side = (start: string, direction: Direction) =>
    [...neighbours.reach(start, direction)].flatMap((id) => [
      id,
      ...neighbours.lines(id, direction).map((line) => line.id),
    ]);
  return new Set([...side(first, "upstream"), ...side(last, "downstream")]);
}
