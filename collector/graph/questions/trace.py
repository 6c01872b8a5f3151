"""Every place to which a column, such as `email`, is copied or transformed."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Literal

from collector.graph.errors import NotFound
from collector.graph.names import Named, find, find_field
from collector.graph.permissions.redaction import shown_edges
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.assets import without_alias
from collector.graph.questions.blind_spots import blind_spots, cut_short_by
from collector.graph.questions.fields import revealing_uses
from collector.graph.replies.questions import BlindSpot, Place, Trace
from collector.graph.walking.values import value_links
from collector.graph.walking.walks import WHOLE_WAY, Visit, Walk, paths, walk_along
from collector.graph.words import listed
from collector.model.steps import Transformation
from collector.store.reads.assets import Search, search_columns
from collector.store.reads.fields import FlowLink
from collector.store.reads.filters import EVERY_EDGE
from collector.store.reads.links import Direction, Link, Point

USUAL_PLACES = 1000
_HOW: dict[
    Transformation | None, Literal["origin", "copied", "transformed", "aggregated", "unknown"]
]
_HOW = {
    None: "origin",
    Transformation.IDENTITY: "copied",
    Transformation.TRANSFORMATION: "transformed",
    Transformation.AGGREGATION: "aggregated",
    Transformation.UNKNOWN: "unknown",
}


def trace(
    tx: Transaction,
    column: str,
    asset: str | None = None,
    namespace: str | None = None,
    limit: int = USUAL_PLACES,
) -> Trace:
    """From one asset's column, or from every column of that name (`*` is any text).
    Superseded edges are followed too, since the copies that they made may still be there."""
    if asset:
        starts = [find(tx, Named(asset, column, namespace)).point]
    else:
        starts = _starts(tx, column, namespace, limit + 1)
    flows: dict[Link, FlowLink] = {}

    def links_at(points: list[Point]) -> list[Link]:
        found = value_links(tx, points, Direction.DOWNSTREAM, EVERY_EDGE)
        flows.update((flow.link, flow) for flow in found)
        return [flow.link for flow in found]

    walked = walk_along(links_at, map(Visit, starts[:limit]), limit=limit)
    visits = _from_origins(starts[:limit], walked)
    edges = {e.id: e for e in shown_edges(tx, [a.edge_id for a in visits if a.edge_id])}
    nodes = tx.nodes(visit.point[0] for visit in visits)
    places: list[Place] = []
    for visit, path in zip(visits, paths(tx, visits, Direction.DOWNSTREAM), strict=True):
        steps = [
            flows[Link(step.edge_id, step.previous.point, step.point)]
            for step in visit.back_to_start()
            if step.edge_id and step.previous
        ]
        way = [edges[step.link.edge_id] for step in steps]
        places.append(
            {
                "asset": nodes[visit.point[0]],
                "column": path[-1]["column"] or "*",
                "how": _HOW[_how(steps)],
                "expression": way[0].expression if way else None,
                "superseded": any(e.superseded for e in way) or any(s.superseded for s in steps),
                "distance": visit.depth,
                "path": path,
            }
        )
    places.sort(key=lambda place: [(step["label"], step["column"] or "") for step in place["path"]])
    left_out = len({*starts[limit:], *(link.far for link in walked.cut)})
    beyond = links_at(walked.points_at(WHOLE_WAY))
    cut = cut_short_by(limit if left_out else None, WHOLE_WAY if walked.leads_on(beyond) else None)
    joins, windows = revealing_uses(tx, [point for point in walked.reached if point[1]])
    return {
        "column": column,
        "places": places,
        "joins": joins,
        "windows": windows,
        "truncated": left_out > 0,
        "left_out": left_out,
        "blind_spots": [
            *_unknown_files(tx, walked),
            *blind_spots(tx, nodes, of_columns=True, cut_short=cut),
        ],
    }


def _how(steps: Sequence[FlowLink]) -> Transformation | None:
    if not all(step.link.far[1] for step in steps):
        return Transformation.UNKNOWN
    return reduce(Transformation.combined, (step.how for step in steps)) if steps else None


def _unknown_files(tx: Transaction, walked: Walk) -> Iterator[BlindSpot]:
    lost = [link for link in walked.links if link.near[1] and not link.far[1]]
    ends = tx.nodes(end[0] for link in lost for end in (link.near, link.far))
    ways = {f"{ends[near[0]]['label']} to {ends[far[0]]['label']}" for _, near, far in lost}
    if ways:
        yield {
            "code": "unread_statements",
            "message": f"It is not known which columns go from {listed(sorted(ways), 5)}, so all "
            "that lies beyond is listed as unknown. Load and unload by column name, or declare "
            "the column edges with `lineage edge add`.",
        }


def _starts(tx: Transaction, column: str, namespace: str | None, limit: int) -> list[Point]:
    search = without_alias(tx, Search(namespace=namespace, column=column))
    named = search_columns(tx.db, search, tx.access.patterns, 0, limit)
    if named:
        return [(row.asset_id, row.id) for row, _ in named]
    if "." in column:
        try:
            place = find(tx, Named(column, None, namespace))
        except NotFound:
            if fields := _fields_named(tx, search, limit):
                return fields
            raise
        if place.column:
            return [place.point]
    similar = search_columns(
        tx.db, Search(column, namespace=search.namespace), tx.access.patterns, 0, 50
    )
    where = f" in {namespace}" if namespace else ""
    suggestions = sorted({row.name for row, _ in similar})[:5]
    raise NotFound(f"no column is named {column}{where}", suggestions)


def _fields_named(tx: Transaction, search: Search, limit: int) -> list[Point]:
    """For `device.os`: that field of each column `device` that may have it."""
    name, _, rest = (search.column or "").partition(".")
    named = search_columns(tx.db, replace(search, column=name), tx.access.patterns, 0, limit)
    assets, points = tx.assets({row.asset_id for row, _ in named}), []
    for row, _ in named:
        with suppress(NotFound):
            points.append(find_field(tx, assets[row.asset_id], f"{row.name}.{rest}").point)
    return points


def _from_origins(starts: Sequence[Point], walked: Walk) -> list[Visit]:
    """A column of that name which is itself made from another is a copy, not an origin."""
    leaving: dict[Point, list[Link]] = {}
    for link in walked.links:
        leaving.setdefault(link.near, []).append(link)
    fed = {link.far for link in walked.links}
    reached: dict[Point, Visit] = {}
    # Columns that only feed each other in a circle have no origin, so one of them is taken as it.
    for origins in ([start for start in starts if start not in fed], *([s] for s in starts)):
        waiting = deque(Visit(point) for point in origins)
        while waiting:
            visit = waiting.popleft()
            if reached.setdefault(visit.point, visit) is visit:
                waiting.extend(map(visit.along, leaving.get(visit.point, ())))
    return list(reached.values())
