import { recall, remember } from "../ui/storage";

const TOKEN = "lineage.token";
/**
 * Every signed-in tab holds a copy of the mark that all tabs share. Signing out removes the shared
 * one, so even a tab that was asleep or on another site finds that its copy is stale.
 */
const MARK = "lineage.signed-in";
/** Where a tab keeps its unsaved notes, which go when its token does. */
export const DRAFTS = "lineage.drafts";

if (wasSignedOut()) forgetTab();
let token = recall("sessionStorage", TOKEN) ?? recall("localStorage", TOKEN);
if (token) copyMark();

for (const event of ["storage", "pageshow"]) {
  window.addEventListener(event, () => wasSignedOut() && location.reload());
}

function wasSignedOut(): boolean {
  const copy = recall("sessionStorage", MARK);
  return copy !== null && copy !== recall("localStorage", MARK);
}

function forgetTab(): void {
  for (const key of [TOKEN, MARK, DRAFTS]) remember("sessionStorage", key, null);
}

function copyMark(): void {
  remember("localStorage", MARK, recall("localStorage", MARK) ?? String(Date.now()));
  remember("sessionStorage", MARK, recall("localStorage", MARK));
}

export function currentToken(): string | null {
  return token;
}

/** Kept for this tab alone, unless `lasting`. */
export function keepToken(next: string, lasting = false): void {
  token = next;
  remember("sessionStorage", TOKEN, lasting ? null : next);
  remember("localStorage", TOKEN, lasting ? next : null);
  copyMark();
}

/** In every tab. */
export function signOut(): void {
  forgetTab();
  remember("localStorage", TOKEN, null);
  remember("localStorage", MARK, null);
  // A fresh page holds nothing that this token was shown.
  location.reload();
}
