import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  queryOptions,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";

import { get, hasStatus, type Params } from "./client";
import type { AssetDetail, Identity, Page, Source } from "./types";

const FRESH_MS = 30_000;

export const cache = new QueryClient({
  defaultOptions: {
    // "always": a server on this machine answers even when the browser thinks it is offline.
    queries: {
      staleTime: FRESH_MS,
      retry: false,
      refetchOnWindowFocus: false,
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError: (error, query) => query.queryKey[0] !== "/me" && recheckIdentity(error),
  }),
  mutationCache: new MutationCache({
    onError: (error, _input, _result, { meta }) => meta?.checksToken ?? recheckIdentity(error),
  }),
});

/** A token may be revoked at any time; asking who we are then brings up the sign-in. */
function recheckIdentity(error: Error): void {
  if (hasStatus(error, 401)) void cache.invalidateQueries({ queryKey: ["/me"] });
}

export function reply<T>(path: string, params: Params = {}) {
  return queryOptions({ queryKey: [path, params], queryFn: () => get<T>(path, params) });
}

export function assetDetail(id: string) {
  return reply<AssetDetail>(`/assets/${encodeURIComponent(id)}`);
}

export function useReply<T>(path: string, params?: Params) {
  return useQuery(reply<T>(path, params));
}

/** A list that grows a page at a time. With `steady`, old items stay while new ones load. */
export function usePages<T>(
  path: string,
  params: Params,
  { steady = false, everyMs = 0, enabled = true } = {},
) {
  return useInfiniteQuery({
    queryKey: [path, params, "pages"],
    queryFn: ({ pageParam }) => get<Page<T>>(path, { ...params, cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (last) => last.next,
    select: (data) => data.pages.flatMap((page) => page.items),
    placeholderData: steady ? keepPreviousData : undefined,
    refetchInterval: everyMs,
    enabled,
  });
}

/** A write. Everything shown is read again afterwards. */
export function useChange<Input, Result>(
  write: (input: Input) => Promise<Result>,
  onDone?: (result: Result) => void,
) {
  return useMutation({
    mutationFn: write,
    onSuccess: (result) => {
      onDone?.(result);
      // A moment later, so that what `onDone` closed is not asked for again.
      setTimeout(() => void cache.invalidateQueries());
    },
  });
}

export function useIdentity() {
  return useQuery({ ...reply<Identity>("/me"), staleTime: Infinity, retryOnMount: false });
}

export function useMayEdit(): boolean {
  const role = useIdentity().data?.role;
  return role === "manager" || role === "admin";
}

export function useSources(everyMs = 60_000) {
  return useQuery({
    ...reply<Page<Source>>("/sources"),
    select: (page) => page.items,
    refetchInterval: everyMs,
  });
}
