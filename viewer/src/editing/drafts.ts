/** Unsaved notes. They outlast the panel that they were typed in, and a reload. */

import { useSyncExternalStore } from "react";

import { useIdentity } from "../api/queries";
import { DRAFTS } from "../api/token";
import { recall, remember } from "../ui/storage";

export interface NoteDraft {
  author: string;
  edge: number;
  subject: string;
  text: string;
  /** The edge's note when the draft was begun. */
  base: string | null;
}

let drafts = JSON.parse(recall("sessionStorage", DRAFTS) ?? "[]") as NoteDraft[];
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Those of whoever is signed in. */
export function useDrafts(): NoteDraft[] {
  const name = useIdentity().data?.name;
  return useSyncExternalStore(subscribe, () => drafts).filter(({ author }) => author === name);
}

/** Null discards the edge's draft. */
export function keepDraft(edge: number, draft: NoteDraft | null): void {
  drafts = drafts.filter((other) => other.edge !== edge).concat(draft ?? []);
  remember("sessionStorage", DRAFTS, drafts.length ? JSON.stringify(drafts) : null);
  listeners.forEach((listener) => listener());
}
