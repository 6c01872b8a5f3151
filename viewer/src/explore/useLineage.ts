import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { ApiError, type Params } from "../api/client";
import { assetDetail, cache, reply } from "../api/queries";
import type { Graph } from "../api/types";
import { type Chain, chainOf, type Lineage, merge, nodesOf } from "../graph/lineage";
import { tagReport } from "../tags/useTags";
import { adjust } from "../view/navigation";
import { centreParams, filterParams } from "../view/requests";
import { MOST_DEPTH, readExpansions, type View } from "../view/view";

/** More than a view draws: a group holds any number, and they are counted, found and exported. */
const MOST_NODES = 1000;

function fetchGraph(params: Params, path = "/graph"): Promise<Graph> {
  return cache.fetchQuery(reply<Graph>(path, { ...params, limit: MOST_NODES }));
}

/** The graph around the view's centre, with its expansions and all that its tag reaches. The last
 * one stays while it loads. */
export function useLineage(view: View) {
  const [centre, filters] = [centreParams(view), filterParams(view)];
  return useQuery({
    queryKey: ["lineage", centre, filters, view.expand, view.tag],
    queryFn: ({ signal }) => loadLineage(centre, filters, view, signal),
    placeholderData: keepPreviousData,
  });
}

async function loadLineage(
  centre: Params,
  filters: Params,
  extras: Pick<View, "expand" | "tag">,
  signal: AbortSignal,
): Promise<Lineage> {
  const { expand, tag } = extras;
  if (tag !== null && !centre.asset && !centre.job) {
    const origin = await originOf(tag);
    if (!signal.aborted) adjust(origin);
    return loadLineage({ ...centre, ...origin }, filters, extras, signal);
  }
  const first = await fetchGraph({ ...centre, ...filters });
  const root = nodesOf(first).find((node) => node.id === first.root);
  if (root && first.column !== null) {
    // The name ended in a column: open its table, with that column traced.
    const table = { asset: root.name, namespace: root.namespace };
    if (!signal.aborted) adjust({ ...table, column: first.column });
    return loadLineage({ ...centre, ...table }, filters, extras, signal);
  }
  // Should this fail, the lens's notice says why, or counts the assets that are not drawn.
  const tagged = tag && (await fetchGraph({ tag, ...filters }, "/tagged/graph").catch(() => null));
  const more = tagged ? [tagged] : [];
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

async function originOf(tag: string) {
  const { items, message } = await cache.fetchQuery(tagReport(tag));
  const place = items.find((item) => !item.inherited) ?? items[0];
  if (!place) throw new ApiError(404, { detail: message });
  return { asset: place.name, namespace: place.namespace };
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
      const whole = { upstream: MOST_DEPTH, downstream: MOST_DEPTH, fields: true };
      return chainOf(await fetchGraph({ ...place, ...whole, ...filters }));
    },
    placeholderData: (before) => (column === null ? undefined : before),
  });
}
