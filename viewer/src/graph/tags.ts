/** The tags that cards hold, and the lens: all that one tag reaches. */

import type { AssetTags, HeldTag, Tagged } from "../api/types";
import type { Line } from "./cards";
import { append } from "./paths";

export type CardTags = ReadonlyMap<string, AssetTags>;

export interface Lens {
  tag: string;
  /** By node id, the columns and fields that the tag reaches. A placeholder on a path has none. */
  reached: ReadonlyMap<string, string[]>;
  /** The pairs of nodes that its paths step between. */
  steps: ReadonlySet<string>;
}

/** What is drawn over a picture, and moves nothing in it. */
export interface Tagging {
  tags: CardTags;
  lens: Lens | null;
}

function stepKey(source: string, target: string): string {
  return JSON.stringify([source, target]);
}

export function lensOf({ tag, items }: Tagged): Lens {
  const [reached, steps] = [new Map<string, string[]>(), new Set<string>()];
  for (const { node_id: id, column, path } of items) {
    if (column !== null) append(reached, id, column);
    let before: string | null = null;
    for (const { node_id: at } of path) {
      if (!reached.has(at)) reached.set(at, []);
      if (before !== null) steps.add(stepKey(before, at));
      before = at;
    }
  }
  return { tag, reached, steps };
}

export function carriesTag({ edges }: Line, { steps }: Lens): boolean {
  return edges.some((edge) => steps.has(stepKey(edge.source_node_id, edge.target_node_id)));
}

/** One entry for each tag, without stops. Own tags come first, and stand for inherited ones. */
export function distinctTags(tags: readonly HeldTag[]): HeldTag[] {
  const ranked = tags
    .filter(({ how }) => how !== "stopped")
    .toSorted((a, b) => +a.inherited - +b.inherited || +a.superseded - +b.superseded);
  const seen = new Set<string>();
  return ranked.filter(({ tag }) => !seen.has(tag) && seen.add(tag));
}

/** Those of the asset as a whole, and of all its columns. */
export function allTags(held: AssetTags | undefined): HeldTag[] {
  return held ? distinctTags([...held.tags, ...Object.values(held.columns).flat()]) : [];
}

/** A column's tags include those of its fields. A field's leave out those of its column. */
export function tagsAt(held: AssetTags | undefined, name: string): HeldTag[] {
  return Object.entries(held?.columns ?? {}).flatMap(([column, tags]) =>
    isSameName(column, name) ? tags : tags.filter(({ field }) => isSameName(field, name)),
  );
}

/** A catalog and a statement may spell one column in different cases. */
export function isSameName(a: string | null, b: string | null): boolean {
  return a?.toLowerCase() === b?.toLowerCase();
}
