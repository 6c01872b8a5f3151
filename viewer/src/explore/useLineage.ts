import { keepPreviousData, useQuery } from "@tanstack/react-query";

import type { Params } from "../api/client";
import { assetDetail, cache, reply } from "../api/queries";
import type { Graph } from "../api/types";
import { type Chain, chainOf, type Lineage, merge, nodesOf } from "../graph/lineage";
import { adjust } from "../view/navigation";
import { centreParams, filterParams } from "../view/requests";
import { MOST_DEPTH, readExpansions, type View } from "../view/view";

/** More than a view draws: a group holds any number, and they are counted, found and exported. */
const MOST_NODES = 1000;

function fetchGraph(params: Params): Promise<Graph> {
  return cache.fetchQuery(reply<Graph>("/graph", { ...params, limit: MOST_NODES }));
}

/** The graph around the view's centre with its expansions. The last one stays while it loads. */
export function useLineage(view: View) {
  const [centre, filters] = [centreParams(view), filterParams(view)];
  return useQuery({
    queryKey: ["lineage", centre, filters, view.expand],
    queryFn: ({ signal }) => loadLineage(centre, filters, view.expand, signal),
    placeholderData: keepPreviousData,
  });
}

async function loadLineage(
  centre: Params,
  filters: Params,
  expand: readonly string[],
  signal: AbortSignal,
): Promise<Lineage> {
  const first = await fetchGraph({ ...centre, ...filters });
  const root = nodesOf(first).find((node) => node.id === first.root);
  if (root && first.column !== null) {
    // The name ended in a column: open its table, with that column traced.
    const table = { asset: root.name, namespace: root.namespace };
    if (!signal.aborted) adjust({ ...table, column: first.column });
    return loadLineage({ ...centre, ...table }, filters, expand, signal);
  }
  const more: Graph[] = [];
  for (const { direction, depth, node: id } of readExpansions(expand)) {
    // Each may start at a node that an earlier one brought, or that a filter has since removed.
    const node = [first, ...more].flatMap(nodesOf).find((other) => other.id === id);
    if (!node || node.restricted) continue;
    const reach = { upstream: 0, downstream: 0, [direction]: depth };
    more.push(
      await fetchGraph({ asset: node.name, namespace: node.namespace, ...reach, ...filters }),
    );
  }
  return merge(first, more);
}

export function useChain(view: View) {
  const { column, column_of: id, asset, namespace } = view;
  const filters = filterParams(view);
  return useQuery({
    queryKey: ["chain", column, id, asset, namespace, filters],
    enabled: column !== null,
    queryFn: async (): Promise<Chain | null> => {
      const owner = id ? await cache.fetchQuery(assetDetail(id)) : { name: asset, namespace };
      const place = { asset: owner.name, namespace: owner.namespace, column };
      const whole = { upstream: MOST_DEPTH, downstream: MOST_DEPTH };
      return chainOf(await fetchGraph({ ...place, ...whole, ...filters }));
    },
    placeholderData: (before) => (column === null ? undefined : before),
  });
}
