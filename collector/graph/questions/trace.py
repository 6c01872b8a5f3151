"""Every place to which a column, such as `email`, is copied or transformed."""

from collections import deque
from collections.abc import Sequence
from typing import Literal

from collector.graph.errors import NotFound
from collector.graph.inquiry import Inquiry
from collector.graph.names import Named, find
from collector.graph.permissions.shield import shown_edges
from collector.graph.questions.assets import without_alias
from collector.graph.replies.questions import Place, Trace
from collector.graph.walking.walks import Arrival, Walk, paths, walk
from collector.model.steps import Transformation
from collector.store.reads.assets import Search, search_columns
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
    ask: Inquiry,
    column: str,
    asset: str | None = None,
    namespace: str | None = None,
    limit: int = USUAL_PLACES,
) -> Trace:
    """From one asset's column, or from every column of that name (`*` is any text).
    Superseded edges are followed too, since the copies that they made may still be there."""
    if asset:
        starts = [find(ask, Named(asset, column, namespace)).point]
    else:
        starts = _starts(ask, column, namespace, limit + 1)
    walked = walk(ask, map(Arrival, starts[:limit]), Direction.DOWNSTREAM, EVERY_EDGE, limit=limit)
    arrivals = _from_origins(starts[:limit], walked)
    edges = {e.id: e for e in shown_edges(ask, [a.edge_id for a in arrivals if a.edge_id])}
    nodes = ask.nodes(arrival.point[0] for arrival in arrivals)
    places: list[Place] = []
    for arrival, path in zip(arrivals, paths(ask, arrivals, Direction.DOWNSTREAM), strict=True):
        way = [edges[step.edge_id] for step in arrival.back_to_start() if step.edge_id]
        how = None
        for edge in way:
            kind = Transformation(edge.transformation or Transformation.UNKNOWN)
            how = kind.combined(how or kind)
        places.append(
            {
                "asset": nodes[arrival.point[0]],
                "column": path[-1]["column"] or "",
                "how": _HOW[how],
                "expression": way[0].expression if way else None,
                "superseded": any(edge.superseded for edge in way),
                "distance": arrival.depth,
                "path": path,
            }
        )
    places.sort(key=lambda place: [(step["label"], step["column"]) for step in place["path"]])
    left_out = len({*starts[limit:], *(link.far for link in walked.cut)})
    return {"column": column, "places": places, "truncated": left_out > 0, "left_out": left_out}


def _starts(ask: Inquiry, column: str, namespace: str | None, limit: int) -> list[Point]:
    search = without_alias(ask, Search(namespace=namespace, column=column))
    named = search_columns(ask.db, search, ask.access.patterns, 0, limit)
    if named:
        return [(row.asset_id, row.id) for row, _ in named]
    if "." in column and (place := find(ask, Named(column, None, namespace))).column:
        return [place.point]
    similar = search_columns(
        ask.db, Search(column, namespace=search.namespace), ask.access.patterns, 0, 50
    )
    where = f" in {namespace}" if namespace else ""
    suggestions = sorted({row.name for row, _ in similar})[:5]
    raise NotFound(f"no column is named {column}{where}", suggestions)


def _from_origins(starts: Sequence[Point], walked: Walk) -> list[Arrival]:
    """A column of that name which is itself made from another is a copy, not an origin."""
    leaving: dict[Point, list[Link]] = {}
    for link in walked.links:
        leaving.setdefault(link.near, []).append(link)
    fed = {link.far for link in walked.links}
    reached: dict[Point, Arrival] = {}
    # Columns that only feed each other in a circle have no origin, so one stands in.
    for origins in ([start for start in starts if start not in fed], *([s] for s in starts)):
        waiting = deque(Arrival(point) for point in origins)
        while waiting:
            arrival = waiting.popleft()
            if reached.setdefault(arrival.point, arrival) is arrival:
                waiting.extend(map(arrival.along, leaving.get(arrival.point, ())))
    return list(reached.values())
