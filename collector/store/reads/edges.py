"""Reading edges with their evidence."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

import orjson
from sqlalchemy import select

from collector.model.edges import Edge, End, Evidence, Indirect
from collector.model.flows import Passed
from collector.model.names import AssetName
from collector.store.db import Db
from collector.store.tables.catalog import assets, columns
from collector.store.tables.lineage import edges, flow_edges, flows, indirect_uses, jobs
from collector.store.tables.progress import sources
from collector.store.tables.views import edge_states

# A column for each field of `Evidence`. Most have the same name in `flows`.
_COLUMNS = {
    **dict(flows.c.items()),
    "flow_id": flows.c.id,
    "source": sources.c.name,
    "user": flows.c.user_name,
    "job": jobs.c.name,
}
_EVIDENCE = select(*(_COLUMNS[field.name].label(field.name) for field in fields(Evidence)))


def load_edges(db: Db, ids: Collection[int]) -> list[Edge]:
    """The edges among `ids` that are not deleted, by id."""
    if not ids:
        return []
    e = edge_states.c
    states = select(e.id, e.transformation, e.expression, e.superseded, e.executions, e.note)
    rows = db.execute(states.where(db.among(e.id, ids)).order_by(e.id)).all()
    ends, evidence = ends_of(db, ids), _evidence(db, ids)
    indirect = _indirect(db, [id_ for id_, (source, _) in ends.items() if not source.column_id])
    return [
        Edge(
            id_,
            *ends[id_],
            transformation,
            expression,
            superseded,
            count,
            note,
            tuple(indirect.get(id_, ())),
            tuple(evidence[id_]),
        )
        for id_, transformation, expression, superseded, count, note in rows
    ]


def ends_of(db: Db, ids: Collection[int]) -> dict[int, tuple[End, End]]:
    e = edges.c
    ends = select(e.id, e.source_asset, e.source_column, e.target_asset, e.target_column)
    rows = db.execute(ends.where(db.among(e.id, ids))).all()
    asset_ids = {row[i] for row in rows for i in (1, 3)}
    column_ids = {row[i] for row in rows for i in (2, 4)}
    named = select(assets.c.id, assets.c.name, assets.c.namespace)
    asset = {
        id_: AssetName(name, namespace)
        for id_, name, namespace in db.execute(named.where(db.among(assets.c.id, asset_ids)))
    }
    spelled = select(columns.c.id, columns.c.name).where(db.among(columns.c.id, column_ids))
    column = dict(db.execute(spelled).all())
    return {
        id_: (End(sa, asset[sa], sc, column.get(sc)), End(ta, asset[ta], tc, column.get(tc)))
        for id_, sa, sc, ta, tc in rows
    }


def _evidence(db: Db, ids: Collection[int]) -> dict[int, list[Evidence]]:
    pairs = select(flow_edges.c.flow_id, flow_edges.c.edge_id)
    edges_by_flow: dict[int, list[int]] = {}
    for flow_id, edge_id in db.execute(pairs.where(db.among(flow_edges.c.edge_id, ids))):
        edges_by_flow.setdefault(flow_id, []).append(edge_id)
    rows = db.execute(
        _EVIDENCE.select_from(flows)
        .join(sources, sources.c.id == flows.c.source_id)
        .outerjoin(jobs, jobs.c.id == flows.c.job_id)
        .where(db.among(flows.c.id, edges_by_flow))
        .order_by(flows.c.last_seen.desc(), flows.c.key)
    )
    found: dict[int, list[Evidence]] = {}
    for row in rows:
        via = tuple(Passed(*passed) for passed in orjson.loads(row.via)) if row.via else ()
        values: dict[str, Any] = {**row._asdict(), "via": via}
        evidence = Evidence(**values)
        for edge_id in edges_by_flow[row.flow_id]:
            found.setdefault(edge_id, []).append(evidence)
    return found


def _indirect(db: Db, ids: Collection[int]) -> dict[int, list[Indirect]]:
    rows = db.execute(
        select(indirect_uses.c.edge_id, columns.c.name, indirect_uses.c.kind)
        .join(columns, columns.c.id == indirect_uses.c.column_id)
        .where(db.among(indirect_uses.c.edge_id, ids))
        .distinct()
    )
    found: dict[int, list[Indirect]] = {}
    for edge_id, column, kind in sorted(rows):
        found.setdefault(edge_id, []).append(Indirect(column, kind))
    return found
