/** Which of its columns a card lists, and what unfolds under them. */

import type { Column, Window } from "../api/types";

export const PAGE_SIZE = 10;
/** A closed card lists this many of the columns that a tag reaches, and counts the rest. */
const MOST_REACHED = 4;

export interface Browsing {
  search: string;
  page: number;
  /** Columns whose fields and window columns are listed. */
  unfolded: readonly string[];
}

export const FIRST_PAGE: Browsing = { search: "", page: 0, unfolded: [] };

/** A column, a field in one, or a column that orders or partitions one. */
export interface Row {
  /** A field's is its whole path. A window column's names no column, so that no link ends at it. */
  name: string;
  type: string | null;
  description: string | null;
  hasLineage: boolean;
  onChain: boolean;
  /** The lens's tag reaches it, or a field in it. */
  inLens: boolean;
  /** The column that it is listed under. */
  under: string | null;
  window: Window | null;
  /** Null if nothing unfolds under it. */
  isUnfolded: boolean | null;
}

export interface ColumnList {
  /** `chain`: the card is closed, and lists only its columns on the chain or in the lens. */
  state: "chain" | "loading" | "failed" | "open";
  rows: Row[];
  /** Room for rows. It does not shrink during a search, so the picture holds still. */
  slots: number;
  /** Columns in the lens that a closed card has no room for. */
  unlisted: number;
  browsing: Browsing;
  /** Set when there is more than a page: the card then has a search box and a pager. */
  paging: { page: number; matches: number } | null;
}

/** The names of a card's columns and fields that are lit. */
export interface Lit {
  onChain: readonly string[];
  inLens: readonly string[];
}

export function columnList(
  columns: readonly Column[] | "closed" | "loading" | "failed",
  lit: Lit,
  browsing: Browsing,
): ColumnList | null {
  if (typeof columns !== "string") return openList(columns, lit, browsing);
  const names = lit.onChain.length ? lit.onChain : lit.inLens.slice(0, MOST_REACHED);
  const unlisted = lit.onChain.length ? 0 : lit.inLens.length - names.length;
  const rows = names.map((name) => rowOf(name, lit));
  const list = { rows, unlisted, browsing, paging: null };
  if (rows.length) return { ...list, state: "chain", slots: rows.length + Math.sign(unlisted) };
  return columns === "closed" ? null : { ...list, state: columns, slots: 1 };
}

function openList(columns: readonly Column[], lit: Lit, browsing: Browsing): ColumnList {
  const listed = (search: string) =>
    columns.flatMap((column) => rowsOf(column, lit, { ...browsing, search }));
  const [all, matches] = [listed(""), listed(browsing.search)];
  const lastPage = Math.max(0, Math.ceil(matches.length / PAGE_SIZE) - 1);
  const page = Math.min(browsing.page, lastPage);
  const onPage = matches.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  // A link needs a row to end at, whichever page is open.
  const elsewhere = lit.onChain
    .filter((name) => !onPage.some((row) => row.name === name))
    .map((name) => all.find((row) => row.name === name) ?? rowOf(name, lit));
  const rows = [...onPage, ...elsewhere].map((row, index) =>
    index < onPage.length && onPage.some(({ name }) => name === row.under)
      ? row
      : { ...row, under: null },
  );
  const isPaged = all.length > PAGE_SIZE || browsing.search !== "";
  return {
    state: "open",
    rows,
    slots: Math.max(1, rows.length, Math.min(all.length, PAGE_SIZE)),
    unlisted: 0,
    browsing,
    paging: isPaged ? { page, matches: matches.length } : null,
  };
}

/** The column and what is under it. A folded one keeps the fields that are lit or searched for. */
function rowsOf(column: Column, lit: Lit, { search, unfolded }: Browsing): Row[] {
  const { name, type, description, has_lineage: hasLineage, windows } = column;
  const fields = fieldsOf(column, [...lit.onChain, ...lit.inLens]);
  const isUnfolded = unfolded.includes(name);
  const isMatch = matching([name], search, String).length > 0;
  const shown = isMatch
    ? fields.filter((field) => isUnfolded || lit.onChain.includes(field))
    : matching(fields, search, String);
  if (!isMatch && !shown.length) return [];
  const canUnfold = fields.length + windows.length > 0;
  const windowRow = (window: Window, index: number): Row => ({
    ...rowOf(`${name}\0${index}`, lit),
    under: name,
    window,
  });
  return [
    {
      ...rowOf(name, lit),
      type,
      description,
      hasLineage,
      isUnfolded: canUnfold ? isUnfolded : null,
    },
    ...shown.map((field) => ({ ...rowOf(field, lit), under: name })),
    ...(isUnfolded && isMatch ? windows.map(windowRow) : []),
  ];
}

function rowOf(name: string, { onChain, inLens }: Lit): Row {
  return {
    name,
    type: null,
    description: null,
    hasLineage: true,
    onChain: onChain.includes(name),
    inLens: inLens.some((other) => other === name || isFieldOf(other, name)),
    under: null,
    window: null,
    isUnfolded: null,
  };
}

export function isFieldOf(path: string, parent: string): boolean {
  return path.toLowerCase().startsWith(`${parent.toLowerCase()}.`);
}

/** Its known fields, and those among `others`: a whole copy carries fields that nothing names. */
export function fieldsOf({ name, fields, tags }: Column, others: readonly string[]): string[] {
  const named = [...fields, ...tags.flatMap(({ field }) => field ?? []), ...others];
  const paths = named.filter((path) => isFieldOf(path, name));
  return [...new Map(paths.map((path) => [path.toLowerCase(), path])).values()];
}

export function matching<T>(items: readonly T[], search: string, text: (item: T) => string): T[] {
  const wanted = search.trim().toLowerCase();
  return items.filter((item) => text(item).toLowerCase().includes(wanted));
}
