/** What a view asks of the API's /graph. */

import type { Params } from "../api/client";
import { MOST_DEPTH, type View } from "./view";

export const ORIGINS = ["collected", "event", "catalog", "code", "managed", "manual"];

export function filterParams(view: View): Params {
  const [observed, derived] = [!view.hide.includes("observed"), !view.hide.includes("derived")];
  const origins = ORIGINS.filter((origin) => !view.hide_origin.includes(origin));
  return {
    observed: observed === derived ? null : observed,
    superseded: view.hide.includes("superseded") ? false : null,
    origin: origins.length < ORIGINS.length ? origins : null,
    ...pastParams(view),
  };
}

export function pastParams({ as_of, run }: View): Params {
  return { as_of, run };
}

export function isPast({ as_of, run }: View): boolean {
  return as_of !== null || run !== null;
}

export function centreParams(view: View): Params {
  return {
    ...(view.job ? { job: view.job } : { asset: view.asset, namespace: view.namespace }),
    upstream: view.movement ? MOST_DEPTH : view.upstream,
    downstream: view.movement ? MOST_DEPTH : view.downstream,
    siblings: view.siblings || null,
  };
}

export function filterCount(view: View): number {
  const single = [view.as_of, view.run].filter(Boolean);
  return [view.hide, view.hide_origin, view.hide_kind, single].flat().length;
}

export const NO_FILTERS = { hide: [], hide_origin: [], hide_kind: [], as_of: null, run: null };
