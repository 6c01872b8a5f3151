"""Edges as they were at an earlier time, as far as the retained sightings tell."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Text, cast, func, select

from collector.model.edges import Edge
from collector.store.db import Db
from collector.store.reads.filters import EdgeFilter, has_flow, last_seen_by, sighting_conditions
from collector.store.reads.links import passing
from collector.store.tables.catalog import columns
from collector.store.tables.history import sightings
from collector.store.tables.lineage import edges, flow_edges, flows, indirect_uses

_f, _s, _held = flows.c, sightings.c, flow_edges.c


def edges_as_of(db: Db, found: Sequence[Edge], moment: int) -> list[Edge]:
    """Rewinds all but the evidence and its times, which are read as of `moment` already."""
    ids = [edge.id for edge in found]
    superseded = passing(db, ids, EdgeFilter(superseded=True, as_of=moment))
    told = _transformations(db, ids, moment)
    later, used = _executions_after(db, told, moment), _indirect_uses(db, told, moment)

    def rewound(edge: Edge) -> Edge:
        transformation, expression = told[edge.id]
        return replace(
            edge,
            transformation=transformation,
            expression=expression,
            count=edge.count - later[edge.id] if edge.observed else 0,
            indirect=tuple(use for use in edge.indirect if (edge.id, *use) in used),
        )

    return [
        replace(rewound(edge) if edge.id in told else edge, superseded=edge.id in superseded)
        for edge in found
    ]


def last_sighting(db: Db, edge_id: int, past: EdgeFilter) -> int | None:
    rows = select(func.max(_s.at)).where(_held.edge_id == edge_id, _s.flow_id == _held.flow_id)
    return db.execute(rows.where(*sighting_conditions(past))).scalar()


def _transformations(
    db: Db, ids: Collection[int], moment: int
) -> dict[int, tuple[str | None, str | None]]:
    """Only of the edges that have been seen since. The others are as they were."""
    ways = (
        select(column)
        .where(_held.edge_id == edges.c.id, _f.id == _held.flow_id, _f.first_seen <= moment)
        .order_by(_held.transformation == "unknown", last_seen_by(moment).desc(), _f.key)
        .limit(1)
        .correlate(edges)
        .scalar_subquery()
        for column in (_held.transformation, _held.expression)
    )
    seen_since = has_flow(_f.last_seen > moment, edge_id=edges.c.id)
    rows = select(edges.c.id, *ways).where(db.among(edges.c.id, ids), seen_since)
    return {id_: (how, expression) for id_, how, expression in db.execute(rows)}


def _executions_after(db: Db, ids: Collection[int], moment: int) -> dict[int, int]:
    """Edges with the same flows have the same executions, so one is counted for them all."""
    its_flows = func.aggregate_strings(cast(_held.flow_id, Text), ",")
    alike = select(_held.edge_id, func.min(_held.edge_id).over(partition_by=its_flows))
    representative = dict(
        db.execute(alike.where(db.among(_held.edge_id, ids)).group_by(_held.edge_id)).all()
    )
    later = (
        select(_held.edge_id)
        .where(db.among(_held.edge_id, {*representative.values()}), _s.flow_id == _held.flow_id)
        .where(_s.execution != 0)
        .group_by(_held.edge_id, _s.execution)
        .having(func.min(_s.at) > moment)
        .subquery()
    )
    counts = dict(db.execute(select(later.c.edge_id, func.count()).group_by(later.c.edge_id)).all())
    return {id_: counts.get(counted, 0) for id_, counted in representative.items()}


def _indirect_uses(db: Db, ids: Collection[int], moment: int) -> set[tuple[object, ...]]:
    u = indirect_uses.c
    rows = select(u.edge_id, columns.c.name, u.kind).where(
        db.among(u.edge_id, ids),
        columns.c.id == u.column_id,
        _f.id == u.flow_id,
        _f.first_seen <= moment,
    )
    return set(map(tuple, db.execute(rows.distinct())))
