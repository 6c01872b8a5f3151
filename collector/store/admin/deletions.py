"""Deleted edges, and what is kept so that a deletion can be undone."""

from collections.abc import Collection
from typing import NamedTuple

import orjson
from sqlalchemy import select, union

from collector.model.keys import storable_json
from collector.model.records import EvidenceKind
from collector.store.db import Db
from collector.store.merge.removal import remove_flows
from collector.store.tables.catalog import assets, columns
from collector.store.tables.lineage import edges, flow_edges, flows, jobs
from collector.store.tables.people import changes, deleted_declarations

_e, _f = edges.c, flows.c


class DeletedDeclaration(NamedTuple):
    """Stored as a JSON list, so fields may only be added at the end."""

    source_namespace: str
    source: str
    source_column: str | None
    target_namespace: str
    target: str
    target_column: str | None
    target_kind: str
    origin: str
    job: str | None
    transformation: str | None
    expression: str | None
    note: str | None


def delete_edges(db: Db, edge_id: int, edge_ids: Collection[int], now: int) -> None:
    """Marks edges deleted, and sets their declarations aside under `edge_id`. A later sighting
    restores an edge, but not a declaration."""
    db.execute(edges.update().where(db.among(_e.id, edge_ids)).values(deleted_at=now))
    declared = _declarations(db, edge_ids)
    kept = [(edge_id, id_, storable_json(list(said))) for id_, said in declared.items()]
    db.insert(deleted_declarations, kept)
    remove_flows(db, declared)


def _declarations(db: Db, edge_ids: Collection[int]) -> dict[int, DeletedDeclaration]:
    """By flow. One about columns also holds their table edge, which says less."""
    source, target, read, written = assets.alias(), assets.alias(), columns.alias(), columns.alias()
    rows = (
        select(_f.id, source.c.namespace, source.c.name, read.c.name)
        .add_columns(target.c.namespace, target.c.name, written.c.name, target.c.kind)
        .add_columns(_f.origin, jobs.c.name, flow_edges.c.transformation, flow_edges.c.expression)
        .add_columns(_e.note)
        .select_from(edges)
        .join(flow_edges, flow_edges.c.edge_id == _e.id)
        .join(flows, _f.id == flow_edges.c.flow_id)
        .join(source, source.c.id == _e.source_asset)
        .join(target, target.c.id == _e.target_asset)
        .outerjoin(read, read.c.id == _e.source_column)
        .outerjoin(written, written.c.id == _e.target_column)
        .outerjoin(jobs, jobs.c.id == _f.job_id)
        .where(db.among(_e.id, edge_ids), _f.kind == EvidenceKind.DECLARATION.value)
    )
    found = db.execute(rows.order_by(_e.source_column))
    return {row[0]: DeletedDeclaration(*row[1:]) for row in found}


def restorable(db: Db, edge_ids: Collection[int]) -> set[int]:
    """The edges of whose deletion something is left to restore."""
    d, c = deleted_declarations.c, changes.c
    set_aside = select(d.edge_id).where(db.among(d.edge_id, edge_ids))
    marked = select(_e.id).where(db.among(_e.id, edge_ids), _e.deleted_at.is_not(None))
    within = select(c.edge_id).where(db.among(c.edge_id, edge_ids), c.action == "edge_deleted")
    within = within.where(_e.table_edge_id == c.edge_id, _e.deleted_at == c.at)
    return set(db.execute(union(set_aside, marked, within)).scalars())


def table_edge_of(db: Db, edge_id: int) -> int:
    """The edge itself, if it lies in none."""
    return db.execute(select(_e.table_edge_id).where(_e.id == edge_id)).scalar() or edge_id


def restore_edges(db: Db, edge_id: int, deleted_at: Collection[int]) -> int:
    """The edge, the table edge that it lies in, and its column edges deleted at those times."""
    within = (_e.table_edge_id == edge_id) & db.among(_e.deleted_at, deleted_at)
    wanted = db.among(_e.id, [edge_id, table_edge_of(db, edge_id)]) | within
    restored = edges.update().where(wanted, _e.deleted_at.is_not(None)).values(deleted_at=None)
    return db.execute(restored).rowcount


def take_declarations(db: Db, edge_id: int) -> list[DeletedDeclaration]:
    """Those that were set aside with the edge, about tables first. They are kept no longer."""
    d = deleted_declarations.c
    taken = deleted_declarations.delete().where(d.edge_id == edge_id).returning(d.declaration)
    found = [DeletedDeclaration(*orjson.loads(text)) for text in db.execute(taken).scalars()]
    return sorted(found, key=lambda said: said.source_column or "")
