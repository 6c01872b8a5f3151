"""What is known of a column besides its edges: its type, its fields and its windows."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import orjson
from sqlalchemy import func, select

from collector.model.names import search_key
from collector.model.steps import FieldPath, IndirectKind
from collector.store.db import Db
from collector.store.reads.filters import EdgeFilter, flow_conditions, was_replaced
from collector.store.reads.links import Point, paths_in
from collector.store.tables.catalog import columns, schema_versions
from collector.store.tables.lineage import (
    HAS_FIELDS,
    edges,
    flow_edges,
    flows,
    indirect_uses,
    written_columns,
)
from collector.store.tables.progress import FROM_EVENTS
from collector.store.tables.reads import read_targets

_c, _e = columns.c, edges.c


class Window(NamedTuple):
    """`source` orders or partitions what computes `target`."""

    source: Point
    target: Point
    kind: str


def column_types(db: Db, asset_id: int) -> dict[str, str]:
    """By search key, from the latest catalog entry or DDL. An event may know only part of one."""
    v = schema_versions.c
    rows = select(v.columns, v.types).where(v.asset_id == asset_id, v.source_id.not_in(FROM_EVENTS))
    latest = db.execute(rows.order_by(v.at.desc(), v.id.desc()).limit(1)).first()
    typed = orjson.loads(latest[1] or latest[0] or "[]") if latest else []
    return {search_key(name): type_ for name, type_ in typed if type_}


def named_fields(db: Db, asset_id: int) -> dict[int, set[FieldPath]]:
    """By column id: the fields that some statement has read, written or used."""
    found: dict[int, set[FieldPath]] = {}
    ends = (_e.source_asset, _e.source_column), (_e.target_asset, _e.target_column)
    for end, (asset, column) in enumerate(ends):
        rows = select(column, flow_edges.c.fields).where(asset == asset_id, HAS_FIELDS)
        rows = rows.where(flow_edges.c.edge_id == _e.id, _e.deleted_at.is_(None))
        for id_, stored in db.rows(rows.distinct()):
            found.setdefault(id_, set()).update(tuple(flow[end]) for flow in orjson.loads(stored))
    u, t = indirect_uses.c, read_targets.c
    used = select(_c.id, u.fields).where(_c.asset_id == asset_id, u.column_id == _c.id)
    read = select(t.column_id, t.fields).where(t.asset_id == asset_id, t.fields.is_not(None))
    for id_, stored in db.rows(used.where(u.fields.is_not(None)).union(read)):
        found.setdefault(id_, set()).update(paths_in(stored))
    return {id_: paths - {()} for id_, paths in found.items()}


def windows_of(db: Db, column_ids: Collection[int], wanted: EdgeFilter) -> list[Window]:
    """What orders or partitions these columns, unless a person deleted the edge that says so."""
    w, u = written_columns.c, indirect_uses.c
    rows = select(_c.asset_id, _c.id, w.windows).where(db.among(w.column_id, column_ids))
    rows = rows.where(w.windows.is_not(None), _c.id == w.column_id, flows.c.id == w.flow_id)
    if wanted.as_of is None:
        rows = rows.where(~was_replaced(_c.asset_id, ("columns",)))
    stored = db.rows(rows.where(*flow_conditions(wanted)).distinct())
    used = [
        ((asset_id, id_), source, kind, path)
        for asset_id, id_, text in stored
        for source, kind, path in orjson.loads(text)
    ]
    if not used:
        return []
    sources = {use[1] for use in used}
    owner = dict(db.rows(select(_c.id, _c.asset_id).where(db.among(_c.id, sources))))
    deleted = select(u.column_id, _e.target_asset).where(db.among(u.column_id, sources))
    gone = set(db.rows(deleted.where(_e.id == u.edge_id, _e.deleted_at.is_not(None))))
    return sorted(
        {
            Window((owner[source], source, *path), target, kind)
            for target, source, kind, path in used
            if source in owner and (source, target[0]) not in gone
        }
    )


def windowed_columns(db: Db, flow_ids: Collection[int]) -> set[int]:
    """The ids of the columns that these flows write through a window."""
    w = written_columns.c
    rows = select(w.column_id).where(db.among(w.flow_id, flow_ids), w.windows.is_not(None))
    return set(db.execute(rows).scalars())


def written_without_edges(db: Db, asset_id: int) -> set[str]:
    """The names of the asset's columns that some statement fills with a constant or a window."""
    rows = select(_c.name).where(_c.asset_id == asset_id, written_columns.c.column_id == _c.id)
    return set(db.execute(rows).scalars())


def join_keys(db: Db, flow_ids: Collection[int]) -> defaultdict[tuple[int, int], set[Point]]:
    """By flow and the asset that it writes. A MERGE's key in that asset is among them."""
    u = indirect_uses.c
    rows = select(u.flow_id, func.coalesce(_e.target_asset, _c.asset_id), _c.asset_id, _c.id)
    rows = rows.add_columns(u.fields).join_from(indirect_uses, columns, _c.id == u.column_id)
    rows = rows.outerjoin(edges, _e.id == u.edge_id).where(_e.deleted_at.is_(None))
    rows = rows.where(db.among(u.flow_id, flow_ids), u.kind == IndirectKind.JOIN.value)
    found: defaultdict[tuple[int, int], set[Point]] = defaultdict(set)
    for flow_id, target, asset_id, column_id, fields in db.rows(rows):
        found[flow_id, target].update((asset_id, column_id, *path) for path in paths_in(fields))
    return found
