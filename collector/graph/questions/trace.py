"""Every place to which a column, such as `email`, is copied or transformed."""

from collections import deque
from collections.abc import Sequence
from typing import Literal

from collector.graph.errors import NotFound
from collector.graph.names import Named, find
from collector.graph.permissions.redaction import shown_edges
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.assets import without_alias
from collector.graph.questions.blind_spots import blind_spots, cut_short_by
from collector.graph.replies.questions import Place, Trace
from collector.graph.walking.walks import WHOLE_WAY, Visit, Walk, paths, walk
from collector.model.steps import Transformation
from collector.store.reads.assets import Search, search_columns
from collector.store.reads.filters import EVERY_EDGE
from collector.store.reads.links import Direction, Link, Point, links_from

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
    walked = walk(tx, map(Visit, starts[:limit]), Direction.DOWNSTREAM, EVERY_EDGE, limit=limit)
    visits = _from_origins(starts[:limit], walked)
    edges = {e.id: e for e in shown_edges(tx, [a.edge_id for a in visits if a.edge_id])}
    nodes = tx.nodes(visit.point[0] for visit in visits)
    places: list[Place] = []
    for visit, path in zip(visits, paths(tx, visits, Direction.DOWNSTREAM), strict=True):
        way = [edges[step.edge_id] for step in visit.back_to_start() if step.edge_id]
        how = None
        for edge in way:
            kind = Transformation(edge.transformation or Transformation.UNKNOWN)
            how = kind.combined(how or kind)
        places.append(
            {
                "asset": nodes[visit.point[0]],
                "column": path[-1]["column"] or "",
                "how": _HOW[how],
                "expression": way[0].expression if way else None,
                "superseded": any(edge.superseded for edge in way),
                "distance": visit.depth,
                "path": path,
            }
        )
    places.sort(key=lambda place: [(step["label"], step["column"]) for step in place["path"]])
    left_out = len({*starts[limit:], *(link.far for link in walked.cut)})
    beyond = links_from(tx.db, walked.points_at(WHOLE_WAY), Direction.DOWNSTREAM, EVERY_EDGE)
    cut = cut_short_by(limit if left_out else None, WHOLE_WAY if walked.leads_on(beyond) else None)
    return {
        "column": column,
        "places": places,
        "truncated": left_out > 0,
        "left_out": left_out,
        "blind_spots": blind_spots(tx, nodes, of_columns=True, cut_short=cut),
    }


def _starts(tx: Transaction, column: str, namespace: str | None, limit: int) -> list[Point]:
    search = without_alias(tx, Search(namespace=namespace, column=column))
    named = search_columns(tx.db, search, tx.access.patterns, 0, limit)
    if named:
        return [(row.asset_id, row.id) for row, _ in named]
    if "." in column and (place := find(tx, Named(column, None, namespace))).column:
        return [place.point]
    similar = search_columns(
        tx.db, Search(column, namespace=search.namespace), tx.access.patterns, 0, 50
    )
    where = f" in {namespace}" if namespace else ""
    suggestions = sorted({row.name for row, _ in similar})[:5]
    raise NotFound(f"no column is named {column}{where}", suggestions)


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
