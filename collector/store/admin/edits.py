"""Changes that people make to edges, definitions and sources."""

from collections.abc import Collection

from sqlalchemy import exists, func, select

from collector.model.keys import storable
from collector.model.records import EvidenceKind
from collector.store.db import Db
from collector.store.merge.removal import remove_unused_assets
from collector.store.tables.catalog import listings
from collector.store.tables.lineage import edges, flow_edges, flows
from collector.store.tables.people import descriptions
from collector.store.tables.progress import sources

_e = edges.c


def set_note(db: Db, edge_id: int, note: str | None) -> None:
    db.update(edges, [{"id": edge_id, "note": note}])


def notes_of(db: Db, edge_ids: Collection[int]) -> dict[int, str | None]:
    """Of each edge that exists and is not deleted."""
    rows = select(_e.id, _e.note).where(db.among(_e.id, edge_ids), _e.deleted_at.is_(None))
    return dict(db.execute(rows).all())


def own_declarations(db: Db, edge_ids: Collection[int]) -> dict[int, int]:
    """Each edge's latest declaration. One about columns is not their table edge's own."""
    held, other = flow_edges.c, flow_edges.alias().c
    of_columns = exists().where(other.flow_id == held.flow_id, other.edge_id != held.edge_id)
    rows = select(_e.id, func.max(flows.c.id)).where(db.among(_e.id, edge_ids))
    rows = rows.where(held.edge_id == _e.id, held.flow_id == flows.c.id)
    rows = rows.where(flows.c.kind == EvidenceKind.DECLARATION.value)
    return dict(db.execute(rows.where((_e.source_column != 0) | ~of_columns).group_by(_e.id)).all())


def is_only_evidence(db: Db, edge_id: int, flow_id: int) -> bool:
    others = exists().where(flow_edges.c.edge_id == edge_id, flow_edges.c.flow_id != flow_id)
    return not db.execute(select(others)).scalar()


def declarations_about(db: Db, key: int) -> list[int]:
    return list(db.execute(select(flows.c.id).where(flows.c.subject == key)).scalars())


def declared_edge(db: Db, flow_id: int) -> int:
    """Restores the declaration's edges if deleted. Returns its column edge, or else table edge."""
    held = select(flow_edges.c.edge_id).where(flow_edges.c.flow_id == flow_id)
    db.execute(edges.update().where(_e.id.in_(held)).values(deleted_at=None))
    found = select(_e.id).where(_e.id.in_(held)).order_by(_e.source_column.desc()).limit(1)
    return int(db.execute(found).scalar_one())


def set_description(db: Db, asset_key: int, description: str | None) -> None:
    if description:
        db.upsert(descriptions, [(asset_key, description)], update=("description",))
    else:
        db.delete(descriptions, ("asset_key",), [(asset_key,)])


def unlist(db: Db, asset_id: int) -> None:
    db.delete(listings, ("asset_id",), [(asset_id,)])
    remove_unused_assets(db, [asset_id])


def set_enabled(db: Db, name: str, enabled: bool) -> None:
    db.execute(sources.update().where(sources.c.name == storable(name)).values(enabled=enabled))
