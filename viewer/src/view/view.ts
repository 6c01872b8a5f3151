/** Everything that a link to the viewer says, and how it is written in the address. */

export const MOST_DEPTH = 20;

export interface View {
  page: string | null;
  asset: string | null;
  namespace: string | null;
  job: string | null;
  upstream: number;
  downstream: number;
  /** The complete movement: every hop each way, with jobs and without groups. */
  movement: boolean;
  siblings: boolean;
  jobs: boolean;
  compact: boolean;
  /** Any of observed, derived and superseded. */
  hide: string[];
  hide_origin: string[];
  hide_kind: string[];
  as_of: string | null;
  run: string | null;
  /** Written by `writeExpansion`. */
  expand: string[];
  /** Cards whose columns are shown. */
  open: string[];
  /** Groups that were opened, and cards that were taken out of one. */
  show: string[];
  column: string | null;
  /** The node that `column` belongs to, when it is not the centre. */
  column_of: string | null;
  /** The tag whose lens is on. Without an asset or job, a place where it was put is the centre. */
  tag: string | null;
  /** Written by `writeSelection`. */
  details: string | null;
  tab: string | null;
  sync: string | null;
  /** The period of reads, for usage and for the page of what is unused. */
  since: string | null;
  pattern: string | null;
  level: string | null;
}

export const BLANK: View = {
  page: null,
  asset: null,
  namespace: null,
  job: null,
  upstream: 1,
  downstream: 1,
  movement: false,
  siblings: false,
  jobs: false,
  compact: false,
  hide: [],
  hide_origin: [],
  hide_kind: [],
  as_of: null,
  run: null,
  expand: [],
  open: [],
  show: [],
  column: null,
  column_of: null,
  tag: null,
  details: null,
  tab: null,
  sync: null,
  since: null,
  pattern: null,
  level: null,
};

type Field = View[keyof View];
const FIELDS = Object.keys(BLANK) as (keyof View)[];

/** Lists that did not change keep the identity they had in `before`, so memos hold. */
export function readView(search: string, before: View = BLANK): View {
  const query = new URLSearchParams(search);
  const entries = FIELDS.map((key) => {
    const value = readField(BLANK[key], query.getAll(key));
    return [key, same(value, before[key]) ? before[key] : value];
  });
  return Object.fromEntries(entries) as View;
}

function readField(blank: Field, given: string[]): Field {
  const [first] = given;
  if (Array.isArray(blank)) return [...new Set(given)];
  if (!first) return blank;
  if (typeof blank === "boolean") return first !== "0" && first !== "false";
  if (typeof blank === "string" || blank === null) return first;
  return /^\d+$/.test(first) ? Math.min(Number(first), MOST_DEPTH) : blank;
}

export function writeView(view: View): string {
  const query = new URLSearchParams();
  for (const key of FIELDS.filter((field) => !same(view[field], BLANK[field]))) {
    for (const value of [view[key]].flat()) query.append(key, value === true ? "1" : `${value}`);
  }
  return query.size ? `?${query}` : "./";
}

function same(a: Field, b: Field): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function hasGraph({ asset, job, tag }: View): boolean {
  return (asset ?? job ?? tag) !== null;
}

/** Another centre. Filters and the way of drawing carry over; what was done to the last does not. */
export function centredOn(view: View, centre: Partial<View>): View {
  const { upstream, downstream, movement, siblings, jobs, compact } = view;
  const { hide, hide_origin, hide_kind, as_of, run } = view;
  const drawing = { upstream, downstream, movement, siblings, jobs, compact };
  return { ...BLANK, ...drawing, hide, hide_origin, hide_kind, as_of, run, ...centre };
}

/** Where an entry holds a node's id, the id comes last. */
const EXTERNAL_ID = /(?<=^|:)ext:.*$/s;

export function externalIds({ expand, open, show, column_of, details }: View): string[] {
  const entries = [...expand, ...open, ...show, column_of, details];
  return [...new Set(entries.flatMap((entry) => EXTERNAL_ID.exec(entry ?? "")?.[0] ?? []))];
}

export function withIds(view: View, newIds: ReadonlyMap<string, string>): Partial<View> {
  const renamed = (entry: string) => entry.replace(EXTERNAL_ID, (id) => newIds.get(id) ?? id);
  return {
    expand: view.expand.map(renamed),
    open: view.open.map(renamed),
    show: view.show.map(renamed),
    column_of: view.column_of && renamed(view.column_of),
    details: view.details && renamed(view.details),
  };
}

export function toggled(list: readonly string[], item: string): string[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

export type Direction = "upstream" | "downstream";

export interface Expansion {
  direction: Direction;
  depth: number;
  node: string;
}

export function writeExpansion({ direction, depth, node }: Expansion): string {
  return `${direction}:${depth}:${node}`;
}

export function readExpansions(written: readonly string[]): Expansion[] {
  return written.flatMap((text) => {
    const [, direction, depth, node] = /^(upstream|downstream):(\d+):(.+)$/s.exec(text) ?? [];
    if (!node) return [];
    return { direction: direction as Direction, depth: Math.min(Number(depth), MOST_DEPTH), node };
  });
}

export interface Selection {
  type: "asset" | "job" | "edge" | "group" | "tag";
  /** Several edges are joined by commas. */
  id: string;
}

export function writeSelection({ type, id }: Selection): string {
  return `${type}:${id}`;
}

export function readSelection(written: string | null): Selection | null {
  const [, type, id] = /^(asset|job|edge|group|tag):(.+)$/s.exec(written ?? "") ?? [];
  return id ? { type: type as Selection["type"], id } : null;
}
