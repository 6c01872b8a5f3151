"""Edges as they were at an earlier time, as far as the retained sightings tell."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import func, select

from collector.model.edges import Edge, Evidence
from collector.store.db import Db
from collector.store.reads.filters import EdgeFilter, last_seen_by
from collector.store.reads.links import passing
from collector.store.tables.catalog import columns
from collector.store.tables.history import sightings
from collector.store.tables.lineage import flow_edges, flows, indirect_uses

_f, _s, _held = flows.c, sightings.c, flow_edges.c


def edges_as_of(db: Db, edges: Sequence[Edge], moment: int) -> list[Edge]:
    """The edges must have been seen by `moment`."""
    superseded = passing(db, [e.id for e in edges], EdgeFilter(superseded=True, as_of=moment))
    seen_since = [e for e in edges if any(item.last_seen > moment for item in e.evidence)]
    ids = [edge.id for edge in seen_since]
    evidence = _evidence(db, {i.flow_id: i for e in seen_since for i in e.evidence}, moment)
    later, told = _executions_after(db, seen_since, moment), _transformations(db, ids)
    used = _indirect_uses(db, ids, moment)

    def rewound(edge: Edge) -> Edge:
        known = (evidence[item.flow_id] for item in edge.evidence if item.flow_id in evidence)
        items = sorted(known, key=lambda item: -item.last_seen)
        ways = (told[edge.id, item.flow_id] for item in items)
        transformation, expression = min(ways, key=lambda way: way[0] == "unknown")
        return replace(
            edge,
            transformation=transformation,
            expression=expression,
            count=edge.count - later[edge.id] if any(item.observed for item in items) else 0,
            indirect=tuple(use for use in edge.indirect if (edge.id, *use) in used),
            evidence=tuple(items),
        )

    return [
        replace(rewound(edge) if edge.id in later else edge, superseded=edge.id in superseded)
        for edge in edges
    ]


def _evidence(db: Db, today: dict[int, Evidence], moment: int) -> dict[int, Evidence]:
    """By flow, less those that came later."""
    at = last_seen_by(moment)
    statement = select(_s.statement_id).where(_s.flow_id == _f.id, _s.at <= moment)
    statement = statement.order_by(_s.at.desc()).limit(1)
    rows = select(_f.id, at, statement.scalar_subquery())
    found = {}
    for id_, last_seen, statement_id in db.execute(
        rows.where(db.among(_f.id, today), _f.first_seen <= moment)
    ):
        found[id_] = today[id_]
        if last_seen != today[id_].last_seen:
            found[id_] = replace(today[id_], last_seen=last_seen, statement_id=statement_id)
    return found


def _executions_after(db: Db, edges: Sequence[Edge], moment: int) -> dict[int, int]:
    """Edges with the same flows have the same executions, so one is counted for them all."""
    flows_of = {edge.id: frozenset(item.flow_id for item in edge.evidence) for edge in edges}
    representative = {flow_ids: id_ for id_, flow_ids in flows_of.items()}
    later = (
        select(_held.edge_id)
        .where(db.among(_held.edge_id, representative.values()), _s.flow_id == _held.flow_id)
        .where(_s.execution != 0)
        .group_by(_held.edge_id, _s.execution)
        .having(func.min(_s.at) > moment)
        .subquery()
    )
    counts = dict(db.execute(select(later.c.edge_id, func.count()).group_by(later.c.edge_id)).all())
    return {id_: counts.get(representative[flow_ids], 0) for id_, flow_ids in flows_of.items()}


def _transformations(
    db: Db, ids: Collection[int]
) -> dict[tuple[int, int], tuple[str | None, str | None]]:
    rows = db.execute(select(flow_edges).where(db.among(_held.edge_id, ids)))
    return {(row.edge_id, row.flow_id): (row.transformation, row.expression) for row in rows}


def _indirect_uses(db: Db, ids: Collection[int], moment: int) -> set[tuple[object, ...]]:
    u = indirect_uses.c
    rows = select(u.edge_id, columns.c.name, u.kind).where(
        db.among(u.edge_id, ids),
        columns.c.id == u.column_id,
        _f.id == u.flow_id,
        _f.first_seen <= moment,
    )
    return set(map(tuple, db.execute(rows)))
