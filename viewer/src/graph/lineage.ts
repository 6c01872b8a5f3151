/** Replies of /graph, merged into one body of lineage. */

import type { Graph, GraphEdge, GraphJob, GraphNode, Timing, Window } from "../api/types";
import { alongFlow } from "./cards";
import { isFieldOf } from "./columns";

export interface Lineage {
  root: string | null;
  rootJob: GraphJob | null;
  nodes: Map<string, GraphNode>;
  edges: Map<number, GraphEdge>;
  jobs: Map<number, GraphJob>;
  /** Assets that the server's limit cut off. More may lie beyond them. */
  leftOut: number;
  timing: Timing;
}

/** A column's whole chain. Its edges join columns and fields, so several may share an id. */
export interface Chain {
  root: string;
  column: string;
  nodes: Map<string, GraphNode>;
  edges: GraphEdge[];
  jobs: GraphJob[];
  /** What orders or partitions the column itself. */
  windows: Window[];
  leftOut: number;
}

export function nodesOf(graph: Graph): GraphNode[] {
  return [...graph.nodes, ...graph.external_nodes];
}

function edgesOf(graph: Graph): GraphEdge[] {
  return [...graph.edges, ...graph.external_edges];
}

export function merge(centre: Graph, expansions: readonly Graph[]): Lineage {
  const replies = [centre, ...expansions];
  const edges = new Map(replies.flatMap(edgesOf).map((edge) => [edge.id, edge]));
  const shown = degrees([...edges.values()]);
  const nodes = new Map<string, GraphNode>();
  for (const reply of replies) {
    const inReply = degrees(edgesOf(reply));
    for (const node of nodesOf(reply).filter(({ id }) => !nodes.has(id))) {
      // What lay beyond a node in one reply may have been brought by another.
      const brought = (side: "into" | "outOf") =>
        (shown[side].get(node.id) ?? 0) - (inReply[side].get(node.id) ?? 0);
      nodes.set(node.id, {
        ...node,
        more_upstream: Math.max(0, node.more_upstream - brought("into")),
        more_downstream: Math.max(0, node.more_downstream - brought("outOf")),
      });
    }
  }
  return {
    root: centre.root,
    rootJob: centre.jobs.find((job) => job.id === centre.job) ?? null,
    nodes,
    edges,
    jobs: mergeJobs(replies.flatMap((reply) => reply.jobs)),
    leftOut: Math.max(...replies.map((reply) => stillLeftOut(reply, nodes))),
    timing: centre.summary,
  };
}

/** What one reply's limit cut off, less what others have brought. The limit cuts where a walk
 * went on from a node; what lies past the last step was never counted. */
function stillLeftOut(reply: Graph, merged: ReadonlyMap<string, GraphNode>): number {
  const { into, outOf } = degrees(edgesOf(reply));
  let brought = 0;
  for (const node of nodesOf(reply)) {
    const now = merged.get(node.id) ?? node;
    if (node.depth <= 0 && into.has(node.id)) brought += node.more_upstream - now.more_upstream;
    if (node.depth >= 0 && outOf.has(node.id))
      brought += node.more_downstream - now.more_downstream;
  }
  return Math.max(0, reply.left_out.nodes - brought);
}

function degrees(edges: readonly GraphEdge[]) {
  const [into, outOf] = [new Map<string, number>(), new Map<string, number>()];
  for (const { source_node_id: source, target_node_id: target } of edges) {
    into.set(target, (into.get(target) ?? 0) + 1);
    outOf.set(source, (outOf.get(source) ?? 0) + 1);
  }
  return { into, outOf };
}

function mergeJobs(listed: readonly GraphJob[]): Map<number, GraphJob> {
  const jobs = new Map<number, GraphJob>();
  for (const job of listed) {
    const all = (side: "inputs" | "outputs") => [
      ...new Set([...(jobs.get(job.id)?.[side] ?? []), ...job[side]]),
    ];
    jobs.set(job.id, { ...job, inputs: all("inputs"), outputs: all("outputs") });
  }
  return jobs;
}

/** `v:plan AS plan` transforms the column `v`, but copies its field. A link tells of its own ends. */
function withItsFlow(edge: GraphEdge): GraphEdge {
  const [source = "", target = ""] = [edge.source.column, edge.target.column];
  const flow = edge.fields?.find(
    (each) =>
      (each.source === source && each.target === target) ||
      (each.carries_fields && isFieldOf(source, each.source) && isFieldOf(target, each.target)),
  );
  return flow ? alongFlow(edge, { ...flow, source, target }) : edge;
}

export function chainOf(graph: Graph): Chain | null {
  if (graph.root === null || graph.column === null) return null;
  return {
    root: graph.root,
    column: graph.column,
    nodes: new Map(nodesOf(graph).map((node) => [node.id, node])),
    edges: edgesOf(graph).map(withItsFlow),
    jobs: graph.jobs,
    windows: graph.windows.filter(
      ({ target }) => target.node_id === graph.root && target.column === graph.column,
    ),
    leftOut: graph.left_out.nodes,
  };
}
