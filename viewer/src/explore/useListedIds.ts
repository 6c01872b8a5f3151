import { useQueries } from "@tanstack/react-query";
import { useEffect } from "react";

import { assetDetail } from "../api/queries";
import type { Lineage } from "../graph/lineage";
import { adjust, currentView } from "../view/navigation";
import { externalIds, type View, withIds } from "../view/view";

/** An external asset gets another id once a catalog lists it. This mends a link that was saved
 * before then: the API still answers to the earlier id. */
export function useListedIds(view: View, lineage: Lineage): void {
  const unknown = externalIds(view).filter((id) => !lineage.nodes.has(id));
  const changed = useQueries({
    queries: unknown.map(assetDetail),
    combine: (results) =>
      unknown.flatMap((id, index) => {
        const listed = results[index]?.data?.id ?? id;
        return listed === id ? [] : [[id, listed] as const];
      }),
  });
  useEffect(() => {
    if (changed.length) adjust(withIds(currentView(), new Map(changed)));
  }, [changed]);
}
