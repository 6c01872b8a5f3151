/** From lineage and a view's choices to the cards and lines on screen. */

import type { GraphEdge, GraphNode } from "../api/types";
import type { Direction, View } from "../view/view";
import {
  type AssetCard,
  type Card,
  type Drawing,
  joined,
  type Trouble,
  troubleOf,
  within,
} from "./cards";
import { grouped } from "./grouping";
import { rootJobId, withJobs, withRootJob } from "./jobs";
import type { Chain, Lineage } from "./lineage";
import { DIRECTIONS, Neighbours } from "./paths";
import type { Lens } from "./tags";

export const MOST_CARDS = 250;

export interface Scene extends Drawing {
  root: string;
  /** Cards past the limit, here or on the server. Members of groups are not among them. */
  hidden: number;
  /** Assets of a kind that the filter hides. */
  filtered: number;
  /** All that it stands for, also inside groups and past the limit of cards. */
  edges: GraphEdge[];
}

export type Choices = Pick<View, "jobs" | "movement" | "hide_kind" | "show"> & { past: boolean };

export function sceneOf(
  lineage: Lineage,
  chain: Chain | null,
  lens: Lens | null,
  choices: Choices,
): Scene {
  const { rootJob } = lineage;
  const root = rootJob ? rootJobId(rootJob) : (lineage.root ?? "");
  const cards = assetCards(lineage, chain, choices.past).map((card) => ({
    ...card,
    filtered: card.id !== root && kindsOf(card.node).some((k) => choices.hide_kind.includes(k)),
  }));
  let drawing = within(cards, joined(linesOf(lineage, chain)));
  if (rootJob) drawing = withRootJob(drawing, rootJob);
  drawing = withoutFiltered(drawing, root);
  const all = drawing.lines.flatMap((line) => line.edges);
  const edges = [...new Map(all.map((edge) => [edge.id, edge])).values()];
  const asked = [...choices.show, ...(chain?.nodes.keys() ?? []), ...(lens?.reached.keys() ?? [])];
  const wanted = () => new Neighbours(drawing.lines).ways(root, asked);
  if (!choices.movement) drawing = grouped(drawing, root, wanted());
  // A chain's links run from column to column, and would cross the jobs between them.
  if (showsJobs(choices) && !chain) drawing = withJobs(drawing, lineage.jobs);
  const kept = nearest(drawing, root, wanted());
  const leftOut = Math.max(lineage.leftOut, chain?.leftOut ?? 0);
  const hidden = drawing.cards.length - kept.cards.length + leftOut;
  return { ...kept, root, hidden, filtered: cards.filter(isFiltered).length, edges };
}

export function isFiltered(card: Card): boolean {
  return card.type === "asset" && card.filtered === true;
}

/** A filtered card stays where it is a step between others, which would be islands without it. */
function withoutFiltered({ cards, lines }: Drawing, root: string): Drawing {
  if (!cards.some(isFiltered)) return { cards, lines };
  const neighbours = new Neighbours(lines);
  const shown = cards.filter((card) => !isFiltered(card)).map((card) => card.id);
  const [before, after] = [
    neighbours.reach(shown, "upstream"),
    neighbours.reach(shown, "downstream"),
  ];
  const joining = neighbours.ways(root, shown);
  const kept = cards.filter(({ id }) => joining.has(id) || (before.has(id) && after.has(id)));
  return within(kept, lines);
}

export function showsJobs({ jobs, movement, hide_kind }: Omit<Choices, "past">): boolean {
  return movement ? !hide_kind.includes("job") : jobs;
}

/** The names under which a filter can hide the node. */
export function kindsOf(node: GraphNode): string[] {
  return node.external ? [node.kind, "external"] : [node.kind];
}

function assetCards(lineage: Lineage, chain: Chain | null, past: boolean): AssetCard[] {
  const troubles = new Map<string, Trouble>();
  for (const job of [...lineage.jobs.values(), ...(chain?.jobs ?? [])]) {
    const trouble = troubleOf(job);
    for (const id of job.outputs) {
      if (trouble && troubles.get(id) !== "failed") troubles.set(id, trouble);
    }
  }
  // In a column's graph these counts are of column edges, which expanding does not follow.
  const onChainOnly = [...(chain?.nodes.values() ?? [])]
    .filter((node) => !lineage.nodes.has(node.id))
    .map((node) => ({ ...node, more_upstream: 0, more_downstream: 0 }));
  return [...lineage.nodes.values(), ...onChainOnly].map((node) => ({
    type: "asset",
    id: node.id,
    node,
    trouble: troubles.get(node.id) ?? null,
    quality: past ? null : node.quality,
  }));
}

/** A chain's links take the place of the table lines that they run along. */
function linesOf(lineage: Lineage, chain: Chain | null) {
  const line = (edge: GraphEdge) => ({
    source: edge.source_node_id,
    target: edge.target_node_id,
    edges: [edge],
  });
  const ends = (edge: GraphEdge) => JSON.stringify([edge.source_node_id, edge.target_node_id]);
  const linked = new Set(chain?.edges.map(ends));
  const links = (chain?.edges ?? []).map((edge) => ({
    ...line(edge),
    columns: { source: edge.source.column ?? "", target: edge.target.column ?? "" },
  }));
  const unlinked = [...lineage.edges.values()].filter((edge) => !linked.has(ends(edge)));
  return [...unlinked.map(line), ...links];
}

function nearest(drawing: Drawing, root: string, wanted: ReadonlySet<string>): Drawing {
  if (drawing.cards.length <= MOST_CARDS) return drawing;
  const ids = drawing.cards.map((card) => card.id);
  const byDistance = new Neighbours(drawing.lines).reach(root, ...DIRECTIONS);
  const order = new Set([root, ...ids.filter((id) => wanted.has(id)), ...byDistance, ...ids]);
  const kept = new Set([...order].slice(0, MOST_CARDS));
  const cards = drawing.cards.filter((card) => kept.has(card.id));
  return within(cards, drawing.lines);
}

/** How many assets lie on each side of the centre, whether or not they have a card. */
export function countsOf(lineage: Lineage, view: View) {
  const edges = [...lineage.edges.values()];
  const neighbours = new Neighbours(
    edges.map((edge) => ({ source: edge.source_node_id, target: edge.target_node_id })),
  );
  function side(direction: Direction): { count: number; isExact: boolean } {
    const ofJob = lineage.rootJob?.[direction === "upstream" ? "inputs" : "outputs"];
    const reached = neighbours.reach(ofJob ?? lineage.root ?? "", direction);
    const count = ofJob ? reached.size : reached.size - 1;
    const depth = view.movement ? Infinity : view[direction];
    if (!lineage.leftOut || !depth) return { count, isExact: true };
    // The server's limit cut the walk. It still tells how many neighbours each node lost.
    const lost = (id: string | null) => lineage.nodes.get(id ?? "")?.[`more_${direction}`] ?? 0;
    const isOneStep = depth === 1 && !view.expand.length;
    return {
      count: count + lost(lineage.root),
      isExact: !ofJob && (isOneStep || ![...reached].some(lost)),
    };
  }
  const external = [...lineage.nodes.values()].filter((node) => node.external).length;
  return { upstream: side("upstream"), downstream: side("downstream"), external };
}
