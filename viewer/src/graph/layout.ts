/** Places cards left to right. We choose the columns; dagre orders and spaces each of them. */

import dagre from "@dagrejs/dagre";

import { append } from "./paths";
import { type Pair, ranksOf } from "./ranks";

/** dagre's time grows with the columns that lines cross. Past this it sees only the short ones. */
const MOST_CROSSINGS = 420;

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** A level stretch on which a long line crosses a column, clear of its cards. */
export interface Passage {
  left: number;
  right: number;
  y: number;
}

export interface Plan {
  root: string;
  cards: { id: string; width: number; height: number; last: boolean }[];
  /** `gap` is the room that the line's label needs after its source. */
  pairs: (Pair & { gap: number })[];
  spacing: number;
}

export interface Layout {
  boxes: Map<string, Box>;
  /** By `pairKey`. */
  passages: Map<string, Passage[]>;
}

export function pairKey({ source, target }: Pair): string {
  return JSON.stringify([source, target]);
}

export function layOut(plan: Plan): Layout {
  const rank = ranking(plan);
  const span = (pair: Pair) => rank(pair.target) - rank(pair.source);
  const columns = columnsOf(plan, rank);
  const forward = [...new Map(plan.pairs.map((pair) => [pairKey(pair), pair])).values()].filter(
    (pair) => span(pair) > 0,
  );
  const pairs = affordable(forward, span);
  const placed = runDagre(plan, pairs, span);

  const boxes = new Map<string, Box>();
  for (const { id, width, height } of plan.cards) {
    const { left = 0, right = 0 } = columns[rank(id)] ?? {};
    boxes.set(id, { x: (left + right - width) / 2, y: placed.y(id) - height / 2, width, height });
  }
  const stacks = new Map<number, Box[]>();
  for (const [id, box] of boxes) append(stacks, rank(id), box);
  if (pairs.length < forward.length) {
    // Too tangled to route around cards, so the room left for lines would be wasted.
    stacks.forEach((stack) => pack(stack, plan.spacing));
    return { boxes, passages: new Map() };
  }
  stacks.forEach((stack) => separate(stack, plan.spacing));

  const passages = new Map<string, Passage[]>();
  for (const pair of pairs) {
    const crossed = columns.slice(rank(pair.source) + 1, rank(pair.target));
    // dagre gives a point at each end, in each gap and in each column crossed.
    const levels = placed.levels(pair);
    passages.set(
      pairKey(pair),
      crossed.map((column, index) => ({ ...column, y: levels[2 * index + 2] ?? 0 })),
    );
  }
  return { boxes, passages };
}

/** Known without laying it out. */
export function widthOf(plan: Plan): number {
  return columnsOf(plan, ranking(plan)).at(-1)?.right ?? 0;
}

function ranking(plan: Plan): (id: string) => number {
  const ids = plan.cards.map((card) => card.id);
  const last = new Set(plan.cards.filter((card) => card.last).map((card) => card.id));
  const ranks = ranksOf(ids, plan.pairs, plan.root, last);
  return (id) => ranks.get(id) ?? 0;
}

function columnsOf(plan: Plan, rank: (id: string) => number) {
  const widths: number[] = [];
  const gaps: number[] = [];
  for (const { id, width } of plan.cards) widths[rank(id)] = Math.max(widths[rank(id)] ?? 0, width);
  for (const { source, gap } of plan.pairs) {
    gaps[rank(source)] = Math.max(gaps[rank(source)] ?? 0, gap);
  }
  let left = 0;
  return Array.from(widths, (width = 0, index) => {
    const column = { left, right: left + width };
    left = column.right + (gaps[index] ?? 3 * plan.spacing);
    return column;
  });
}

/** The pairs, shortest first, within the budget. Each card keeps at least one. */
function affordable(pairs: readonly Pair[], span: (pair: Pair) => number): Pair[] {
  const byLength = pairs.toSorted((a, b) => span(a) - span(b));
  const joinedTo = new Map<string, string>();
  const head = (id: string): string => {
    const next = joinedTo.get(id);
    return next === undefined ? id : head(next);
  };
  const spanning = new Set(
    byLength.filter((pair) => {
      const [a, b] = [head(pair.source), head(pair.target)];
      if (a !== b) joinedTo.set(b, a);
      return a !== b;
    }),
  );
  let spent = [...spanning].reduce((sum, pair) => sum + span(pair), 0);
  return byLength.filter((pair) => spanning.has(pair) || (spent += span(pair)) <= MOST_CROSSINGS);
}

function runDagre(plan: Plan, pairs: readonly Pair[], span: (pair: Pair) => number) {
  // dagre keeps ids as keys of plain objects, so it gets numbers in place of names.
  const keys = new Map(plan.cards.map((card, index) => [card.id, `n${index}`]));
  const key = (id: string) => keys.get(id) ?? "";
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranker: "tight-tree", nodesep: plan.spacing, edgesep: 22 });
  for (const { id, width, height } of plan.cards) graph.setNode(key(id), { width, height });
  for (const pair of pairs) {
    graph.setEdge(key(pair.source), key(pair.target), { minlen: span(pair) });
  }
  dagre.layout(graph);
  // dagre stacks equals bottom up; mirrored, they read top down in the order given.
  return {
    y: (id: string) => -(graph.node(key(id)) as Point).y,
    levels(pair: Pair) {
      const { points } = graph.edge(key(pair.source), key(pair.target)) as { points: Point[] };
      return points.map(({ y }) => -y);
    },
  };
}

/** dagre starts each unconnected part at the left, so moved to its own column it may overlap. */
function separate(stack: readonly Box[], spacing: number): void {
  let floor = -Infinity;
  for (const box of stack.toSorted((a, b) => a.y - b.y)) {
    box.y = Math.max(box.y, floor);
    floor = box.y + box.height + spacing;
  }
}

/** Keeps the order, closes the gaps, and centres the stack. */
function pack(stack: readonly Box[], spacing: number): void {
  let floor = -stack.reduce((sum, box) => sum + box.height + spacing, 0) / 2;
  for (const box of stack.toSorted((a, b) => a.y - b.y)) {
    box.y = floor;
    floor += box.height + spacing;
  }
}

export function boundsOf(boxes: readonly Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}
