"""A neighbourhood as a reply: nodes, edges with evidence, the jobs between, and a summary."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import cast

from collector.graph.permissions.redaction import column_labels, shown_edges
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.assets import MOST_JOBS
from collector.graph.questions.fields import add_field_flows, windows_into
from collector.graph.questions.jobs import describe_jobs
from collector.graph.questions.neighbourhood import Neighbourhood, View, neighbourhood
from collector.graph.replies.lineage import Graph, GraphEdge, GraphJob, GraphNode, Job, Summary
from collector.store.reads.evidence import EvidencePage
from collector.store.reads.filters import EdgeFilter
from collector.store.reads.jobs import jobs_beside, jobs_on_edges, links_of_job
from collector.store.reads.links import Direction, Link, column_edge_counts

_JOBS_AN_EDGE = 10
_EVIDENCE = EvidencePage(limit=10)


def graph(tx: Transaction, view: View) -> Graph:
    found = neighbourhood(tx, view)
    nodes = _nodes(tx, found)
    edges = _edges(tx, found, nodes, view.wanted)
    writers = [found.job_id] if found.job_id else []
    if found.place:
        writers = jobs_beside(tx.db, found.place.asset.id, Direction.UPSTREAM)
        # Today's last writer may not have run by then.
        del writers[MOST_JOBS if view.wanted.is_past else 1 :]
    job_ids = {id_ for edge in edges for id_ in edge["job_ids"]}
    job_ids.update(filter(None, (found.job_id, *(job_id for _, job_id in found.written_by))))
    jobs = describe_jobs(tx, sorted({*job_ids, *writers}), view.wanted)
    writer = max((jobs[id_] for id_ in writers), key=_last_start, default=None)
    external = {node["id"]: node for node in nodes.values() if node["external"]}
    inner: list[GraphEdge] = []
    outer: list[GraphEdge] = []
    for edge in edges:
        is_external = edge["source_node_id"] in external or edge["target_node_id"] in external
        (outer if is_external else inner).append(edge)
    return {
        "root": nodes[found.place.asset.id]["id"] if found.place else None,
        "column": found.place.column_name if found.place else None,
        "job": found.job_id,
        "nodes": [node for node in nodes.values() if not node["external"]],
        "edges": inner,
        "external_nodes": list(external.values()),
        "external_edges": outer,
        "jobs": _jobs_between([jobs[id_] for id_ in sorted(job_ids)], edges, found, nodes),
        "windows": windows_into(tx, found.depths, view.wanted),
        "truncated": bool(found.points_left_out or found.edges_left_out),
        "left_out": {"nodes": found.points_left_out, "edges": found.edges_left_out},
        "summary": _summary(nodes.values(), len(edges), len(job_ids), writer),
    }


def _last_start(job: Job) -> str:
    return job["last_run"]["started_at"] if job["last_run"] else ""


def _nodes(tx: Transaction, found: Neighbourhood) -> dict[int, GraphNode]:
    depths, siblings = found.depths, found.siblings
    points = sorted(depths, key=lambda point: (point in siblings, abs(depths[point])))
    plain = tx.nodes([point[0] for point in points])
    # Around a column, one edge may be several links.
    shown_in = Counter([end[0] for _, end in {(id_, far) for id_, _, far in found.links}])
    shown_out = Counter([end[0] for _, end in {(id_, near) for id_, near, _ in found.links}])
    nodes: dict[int, GraphNode] = {}
    for point in points:
        if (id_ := point[0]) not in nodes:
            incoming, outgoing = found.incoming.get(id_, 0), found.outgoing.get(id_, 0)
            nodes[id_] = {
                **plain[id_],
                "depth": depths[point],
                "sibling": point in siblings,
                "upstream_count": incoming,
                "downstream_count": outgoing,
                "more_upstream": incoming - shown_in.get(id_, 0),
                "more_downstream": outgoing - shown_out.get(id_, 0),
                "columns": [],
                "fields": [],
            }
    columns = column_labels(tx, [*points, *found.fields])
    for point in filter(columns.__contains__, points):
        if columns[point] not in nodes[point[0]]["columns"]:
            nodes[point[0]]["columns"].append(columns[point])
    for point in found.fields:
        if not nodes[point[0]]["restricted"]:
            nodes[point[0]]["fields"].append(columns[point])
    return nodes


def _edges(
    tx: Transaction, found: Neighbourhood, nodes: Mapping[int, GraphNode], wanted: EdgeFilter
) -> list[GraphEdge]:
    ids = [link.edge_id for link in found.links]
    if not ids:
        return []
    job_ids = jobs_on_edges(tx.db, ids, wanted)
    if found.job_id:
        # Around a statement that another has replaced, its own edges still name it.
        for id_, _, _ in links_of_job(tx.db, found.job_id):
            job_ids[id_] = list(dict.fromkeys([found.job_id, *job_ids.get(id_, ())]))
    column_counts = column_edge_counts(tx.db, ids, wanted)
    replies = []
    for edge in shown_edges(tx, ids, wanted.as_of, _EVIDENCE):
        reply = edge.as_json()
        reply["source_node_id"] = nodes[edge.source.asset_id]["id"]
        reply["target_node_id"] = nodes[edge.target.asset_id]["id"]
        reply["job_ids"] = job_ids.get(edge.id, [])[:_JOBS_AN_EDGE]
        reply["column_count"] = column_counts.get(edge.id, 0)
        replies.append(cast(GraphEdge, reply))
    add_field_flows(tx, replies, wanted)
    return (
        _between_points(tx, replies, found.links) if found.place and found.place.column else replies
    )


def _between_points(tx: Transaction, edges: list[GraphEdge], links: list[Link]) -> list[GraphEdge]:
    """A column edge comes once for each pair of points that it joins, which may be fields."""
    names = column_labels(tx, {point for link in links for point in link[1:]})
    ends: dict[int, dict[tuple[str, str], None]] = {}
    for id_, source, target in links:
        ends.setdefault(id_, {})[names[source], names[target]] = None
    return [
        {
            **edge,
            "source": {**edge["source"], "column": source},
            "target": {**edge["target"], "column": target},
        }
        for edge in edges
        for source, target in ends[edge["id"]]
    ]


def _jobs_between(
    jobs: Collection[Job],
    edges: Collection[GraphEdge],
    found: Neighbourhood,
    nodes: Mapping[int, GraphNode],
) -> list[GraphJob]:
    inputs: dict[int, dict[str, None]] = {job["id"]: {} for job in jobs}
    outputs: dict[int, dict[str, None]] = {job["id"]: {} for job in jobs}
    for edge in edges:
        for id_ in edge["job_ids"]:
            inputs[id_][edge["source_node_id"]] = outputs[id_][edge["target_node_id"]] = None
    for ends, uses in ((inputs, found.read_by), (outputs, found.written_by)):
        for asset_id, job_id in uses:
            ends[job_id][nodes[asset_id]["id"]] = None
    return [
        {**job, "inputs": list(inputs[job["id"]]), "outputs": list(outputs[job["id"]])}
        for job in jobs
    ]


def _summary(nodes: Collection[GraphNode], edges: int, jobs: int, writer: Job | None) -> Summary:
    return {
        "upstream": sum(node["depth"] < 0 for node in nodes),
        "downstream": sum(node["depth"] > 0 for node in nodes),
        "external": sum(node["external"] for node in nodes),
        "edges": edges,
        "jobs": jobs,
        "last_run": writer["last_run"] if writer else None,
        "usual_interval_seconds": writer["usual_interval_seconds"] if writer else None,
        "next_expected": writer["next_expected"] if writer else None,
        "overdue": writer["overdue"] if writer else False,
    }
