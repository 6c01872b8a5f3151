import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";

import { get, type Params } from "../api/client";
import type { Page } from "../api/types";
import type { Found } from "./Results";

/** What can be searched, with its key in the reply of /search. */
export const SCOPES = { tables: "assets", columns: "columns", jobs: "jobs", tags: "tags" } as const;
export type Scope = keyof typeof SCOPES;

/** Few enough that the first screen holds something of each. */
const OF_EACH = 5;
const PAGE_SIZE = 50;

type Matches = Record<(typeof SCOPES)[Scope], Page<Found>>;

export interface Section {
  scope: Scope;
  items: Found[];
  hasMore: boolean;
}

/** The best of every scope, or one scope a page at a time. Old results stay while new ones load. */
export function useSearch(only: Scope | null, params: Params) {
  const key = only && SCOPES[only];
  return useInfiniteQuery({
    queryKey: ["/search", key, params],
    queryFn: ({ pageParam: cursor }) =>
      get<Matches>("/search", { ...params, only: key, limit: key ? PAGE_SIZE : OF_EACH, cursor }),
    initialPageParam: null as string | null,
    getNextPageParam: (last) => key && last[key].next,
    select: ({ pages }) => sectionsOf(pages),
    placeholderData: keepPreviousData,
  });
}

function sectionsOf(replies: readonly Matches[]): Section[] {
  return (Object.keys(SCOPES) as Scope[]).flatMap((scope) => {
    const pages = replies.map((reply) => reply[SCOPES[scope]]);
    const items = pages.flatMap((page) => page.items);
    return items.length ? { scope, items, hasMore: Boolean(pages.at(-1)?.next) } : [];
  });
}
