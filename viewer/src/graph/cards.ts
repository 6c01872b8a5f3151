/** What is drawn: cards, and the lines between them. */

import type { Edge, FieldFlow, GraphEdge, GraphNode, Job, Quality } from "../api/types";
import { isWithheld } from "../ui/words";
import type { Direction, Selection } from "../view/view";

export type Trouble = "failed" | "overdue";

export interface AssetCard {
  type: "asset";
  id: string;
  node: GraphNode;
  /** Of a job that writes it. */
  trouble: Trouble | null;
  /** Null in a view of the past, as only the latest check is kept. */
  quality: Quality | null;
  /** A filter hides its kind, but lines pass through it, so a small mark stands in its place. */
  filtered?: boolean;
}

export interface JobCard {
  type: "job";
  id: string;
  job: Job;
}

export interface GroupCard {
  type: "group";
  id: string;
  direction: Direction;
  members: AssetCard[];
  /** Assets that are out of sight because only its members lead to them. */
  beyond: number;
}

export type Card = AssetCard | JobCard | GroupCard;

/** A line to a job or a group may stand for several edges, or for none. */
export interface Line {
  id: string;
  source: string;
  target: string;
  edges: GraphEdge[];
  /** Set on a link of a column's chain. */
  columns?: { source: string; target: string };
  /** The stretch from a job to what it wrote; the stretches before the job carry the labels. */
  bare?: boolean;
}

export interface Drawing {
  cards: Card[];
  lines: Line[];
}

export function troubleOf(job: Job): Trouble | null {
  if (job.status === "failed") return "failed";
  return job.overdue ? "overdue" : null;
}

export function nameOf(card: Card): string {
  if (card.type === "group") return `${card.members.length} more ${card.direction}`;
  if (card.type === "job") return card.job.restricted ? "Restricted job" : card.job.label;
  return card.node.restricted ? "Restricted asset" : card.node.label;
}

export function kindOf(card: Card): string {
  return card.type === "asset" ? card.node.kind : card.type;
}

export function selectionOf(card: Card): Selection {
  return { type: card.type, id: card.type === "job" ? String(card.job.id) : card.id };
}

/** Lines with the same ends become one. */
export function joined(lines: readonly Omit<Line, "id">[]): Line[] {
  const found = new Map<string, Line>();
  for (const line of lines) {
    const id = JSON.stringify([line.source, line.target, line.columns]);
    const edges = new Set([...(found.get(id)?.edges ?? []), ...line.edges]);
    found.set(id, { ...line, id, edges: [...edges] });
  }
  return [...found.values()];
}

export function within(cards: Card[], lines: readonly Line[]): Drawing {
  const ids = new Set(cards.map((card) => card.id));
  return { cards, lines: lines.filter((line) => ids.has(line.source) && ids.has(line.target)) };
}

export function styleOf({ edges }: Line): { derived: boolean; superseded: boolean } {
  return {
    derived: edges.length > 0 && !edges.some((edge) => edge.observed),
    superseded: edges.length > 0 && edges.every((edge) => edge.superseded),
  };
}

/** A column edge as one of its field flows has it. */
export function alongFlow<T extends Edge>(edge: T, flow: FieldFlow): T {
  const lastName = (path: string) => path.split(".").at(-1)?.toLowerCase();
  return {
    ...edge,
    transformation: flow.transformation,
    renamed: lastName(flow.source) !== lastName(flow.target),
    superseded: edge.superseded || flow.superseded,
  };
}

export type LinkKind = "direct" | "renamed" | "copied" | "transformed" | "unknown";

export function linkKind(edge: Edge): LinkKind {
  if (edge.transformation === "identity") {
    // Whether the name changed would give a withheld name away.
    if ([edge.source, edge.target].some(isWithheld)) return "copied";
    return edge.renamed ? "renamed" : "direct";
  }
  return (edge.transformation ?? "unknown") === "unknown" ? "unknown" : "transformed";
}
