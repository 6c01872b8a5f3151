/** Which column of the picture each card stands in. */

import { Neighbours } from "./paths";

export interface Pair {
  source: string;
  target: string;
}

/** Every pair runs left to right, but for those that close a cycle. Cards in `last` that lead
 * nowhere stand in a column of their own at the right. */
export function ranksOf(
  ids: readonly string[],
  pairs: readonly Pair[],
  root: string,
  last: ReadonlySet<string>,
): Map<string, number> {
  const all = new Neighbours(pairs);
  // Entered from its far end, a cycle upstream breaks at the line that leads away from the centre.
  const farthestFirst = [...all.reach(root, "upstream")].toReversed();
  const order = flowOrder([root, ...farthestFirst, ...ids], all);
  const place = new Map(order.map((id, index) => [id, index]));
  const forward = new Neighbours(
    pairs.filter(({ source, target }) => (place.get(source) ?? 0) < (place.get(target) ?? 0)),
  );
  const ranks = new Map<string, number>();
  const ranksBeside = (id: string, side: "upstream" | "downstream") =>
    forward.cards(id, side).map((other) => ranks.get(other) ?? 0);

  for (const id of order) ranks.set(id, Math.max(-1, ...ranksBeside(id, "upstream")) + 1);
  // What does not follow from the centre moves right, to stand next to what it feeds.
  const follows = forward.reach(root, "downstream");
  for (const id of order.toReversed()) {
    const fed = ranksBeside(id, "downstream");
    if (fed.length && !follows.has(id)) ranks.set(id, Math.min(...fed) - 1);
  }
  const ends = new Set(ids.filter((id) => last.has(id) && !ranksBeside(id, "downstream").length));
  const rightmost = Math.max(-1, ...ids.map((id) => (ends.has(id) ? -1 : (ranks.get(id) ?? 0))));
  ends.forEach((id) => ranks.set(id, rightmost + 1));
  return ranks;
}

/** Sources before their targets, as far as cycles allow. */
function flowOrder(starts: readonly string[], neighbours: Neighbours<Pair>): string[] {
  const seen = new Set<string>();
  const finished: string[] = [];
  const visit = (id: string): void => {
    if (seen.has(id)) return;
    seen.add(id);
    neighbours.cards(id, "downstream").forEach(visit);
    finished.push(id);
  };
  starts.forEach(visit);
  return finished.toReversed();
}
