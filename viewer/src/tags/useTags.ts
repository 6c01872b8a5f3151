import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { reply } from "../api/queries";
import type { Tagged, TagsOfAssets } from "../api/types";
import type { Scene } from "../graph/scene";
import type { CardTags } from "../graph/tags";

export const NO_TAGS: CardTags = new Map();

export function tagReport(tag: string) {
  return reply<Tagged>("/tagged", { tag });
}

export function useTagReport(tag: string | null) {
  return useQuery({ ...tagReport(tag ?? ""), enabled: tag !== null });
}

function byNode({ items, truncated }: TagsOfAssets) {
  return { tags: new Map(items.map((item) => [item.node_id, item])), truncated };
}

export function useCardTags(scene: Scene) {
  const node = scene.cards.flatMap((card) =>
    card.type === "asset" && !card.node.restricted ? card.id : [],
  );
  return useQuery({
    ...reply<TagsOfAssets>("/tags/assets", { node: node.toSorted() }),
    select: byNode,
    placeholderData: keepPreviousData,
  });
}
