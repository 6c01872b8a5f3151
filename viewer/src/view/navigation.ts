/** The address is the only copy of the view, so links and the back button cannot disagree. */

import { useSyncExternalStore } from "react";

import { readView, type Selection, type View, writeSelection, writeView } from "./view";

let view = readView(location.search);
const listeners = new Set<() => void>();

function readAddress(): void {
  view = readView(location.search, view);
  listeners.forEach((listener) => listener());
}

window.addEventListener("popstate", readAddress);

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useView(): View {
  return useSyncExternalStore(subscribe, () => view);
}

/** Apart from `useView`, so that a new selection draws again only the two that it concerns. */
export function useIsSelected(selection: Selection): boolean {
  return useSyncExternalStore(subscribe, () => view.details === writeSelection(selection));
}

export function currentView(): View {
  return view;
}

/** A step that the back button undoes. */
export function go(change: Partial<View>): void {
  const address = writeView({ ...view, ...change });
  if (address !== writeView(view)) history.pushState(null, "", address);
  readAddress();
}

/** A change too small to be a step, such as opening a tab. */
export function adjust(change: Partial<View>): void {
  history.replaceState(null, "", writeView({ ...view, ...change }));
  readAddress();
}

export function select(selection: Selection | null): void {
  adjust(selection ? { details: writeSelection(selection) } : { details: null, tab: null });
}

/** From one panel of details to another, as a step that the back button undoes. */
export function follow(selection: Selection): void {
  go({ details: writeSelection(selection) });
}

export function selectEdges(ids: readonly number[]): void {
  follow({ type: "edge", id: ids.join(",") });
}

/** `owner` is the id of its asset, which the centre does not need. */
export function traceColumn(column: string, owner: string | null): void {
  go({ column, column_of: owner });
}

export function releaseColumn(): void {
  go({ column: null, column_of: null });
}
