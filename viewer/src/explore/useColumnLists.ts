import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import { useCallback, useMemo, useState } from "react";

import { assetDetail } from "../api/queries";
import type { AssetDetail } from "../api/types";
import { type Browsing, type ColumnList, columnList, FIRST_PAGE } from "../graph/columns";
import type { Chain } from "../graph/lineage";
import { isFiltered, type Scene } from "../graph/scene";
import type { Lens } from "../graph/tags";

function columnsIn(results: UseQueryResult<AssetDetail>[]) {
  return results.map(({ data, error }) => data?.columns ?? (error ? "failed" : "loading"));
}

/** The rows of every card that is open, on the chain or in the lens, and a way to search and page in them. */
export function useColumnLists(
  scene: Scene,
  chain: Chain | null,
  lens: Lens | null,
  open: readonly string[],
) {
  const [browsing, setBrowsing] = useState<ReadonlyMap<string, Browsing>>(new Map());
  const opened = useMemo(
    () => open.filter((id) => scene.cards.some((card) => card.id === id)),
    [open, scene],
  );
  const columns = useQueries({ queries: opened.map(assetDetail), combine: columnsIn });
  const lists = useMemo(() => {
    const found = new Map<string, ColumnList>();
    for (const { id } of scene.cards.filter((card) => !isFiltered(card))) {
      const own = columns[opened.indexOf(id)] ?? "closed";
      const onChain = [...new Set(chain?.nodes.get(id)?.columns)];
      const inLens = lens?.reached.get(id) ?? [];
      const list = columnList(own, { onChain, inLens }, browsing.get(id) ?? FIRST_PAGE);
      if (list) found.set(id, list);
    }
    return found;
  }, [scene, chain, lens, opened, columns, browsing]);
  const browse = useCallback((id: string, next: Browsing) => {
    setBrowsing((before) => new Map(before).set(id, next));
  }, []);
  return { lists, browse };
}
