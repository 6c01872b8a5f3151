"""The audit log: who changed what, and when."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import exists, func, or_, select

from collector.store.db import Db
from collector.store.reads.filters import Patterns, like, matches
from collector.store.tables.lineage import edges
from collector.store.tables.people import changes

_c = changes.c


class ChangeRow(NamedTuple):
    id: int
    at: int
    who: str
    action: str
    subject: str
    edge_id: int | None
    detail: str | None
    undo: str | None = None


class ChangeChoice(NamedTuple):
    """None lets every change through."""

    ids: Collection[int] | None = None
    edge_ids: Collection[int] | None = None
    subjects: Collection[str] | None = None
    # With `*` for any text, such as edge_*.
    action: str | None = None
    # Words that are all in the subject or in who made it.
    text: str | None = None


def record_change(db: Db, change: ChangeRow, search_names: Sequence[str]) -> None:
    """The change's own id is ignored. `search_names` are of the one or two assets concerned."""
    row = change._asdict() | {"id": db.new_ids(changes.name, 1)[0]}
    if search_names:
        row |= {"first_asset": search_names[0], "second_asset": search_names[-1]}
    db.insert_named(changes, [row])


def recent_changes(
    db: Db, choice: ChangeChoice, patterns: Patterns, *, admin: bool, offset: int, limit: int | None
) -> list[ChangeRow]:
    rows = select(*(_c[name] for name in ChangeRow._fields))
    rows = rows.where(matches(_c.first_asset, patterns), matches(_c.second_asset, patterns))
    if not admin:
        rows = rows.where(_c.first_asset.is_not(None))
    if choice.ids is not None:
        rows = rows.where(db.among(_c.id, choice.ids))
    if choice.edge_ids is not None:
        rows = rows.where(db.among(_c.edge_id, choice.edge_ids))
    if choice.subjects is not None:
        rows = rows.where(db.among(_c.subject, choice.subjects))
    if choice.action:
        rows = rows.where(like(_c.action, choice.action))
    searched = func.lower(_c.subject), func.lower(_c.who), _c.first_asset, _c.second_asset
    for word in (choice.text or "").split():
        rows = rows.where(or_(*(like(column, f"*{word}*") for column in searched)))
    found = db.execute(rows.order_by(_c.id.desc()).offset(offset).limit(limit))
    return [ChangeRow(*row) for row in found]


def deletions_of(db: Db, edge_id: int) -> list[int]:
    """The changes that deleted the edge, on its own or with its table edge."""
    table_edge = select(edges.c.table_edge_id).where(edges.c.id == edge_id).scalar_subquery()
    deleted_at = select(edges.c.deleted_at).where(edges.c.id == edge_id).scalar_subquery()
    with_table = (_c.edge_id == table_edge) & (_c.at == deleted_at)
    # A declared column edge leaves no row behind, so its tables are known from the log alone.
    own = changes.alias()
    with_declared = exists().where(
        own.c.edge_id == edge_id,
        own.c.id < _c.id,
        own.c.first_asset == _c.first_asset,
        own.c.second_asset == _c.second_asset,
        func.lower(_c.subject) == _c.first_asset + " -> " + _c.second_asset,
    )
    deletions = select(_c.id).where(_c.action == "edge_deleted")
    for condition in ((_c.edge_id == edge_id) | with_table, with_declared):
        if found := db.execute(deletions.where(condition)).scalars().all():
            return list(found)
    return []


def successor(db: Db, edge_id: int) -> int | None:
    """The edge that was declared between the same ends after this one was deleted."""
    subject = select(_c.subject).where(_c.edge_id == edge_id).limit(1).scalar_subquery()
    rows = select(func.max(edges.c.id)).where(edges.c.id == _c.edge_id, _c.subject == subject)
    return db.execute(rows.where(edges.c.deleted_at.is_(None))).scalar()
