"""The audit log: who changed what, and when."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select

from collector.store.db import Db
from collector.store.reads.filters import Patterns, matches
from collector.store.tables.people import changes


class ChangeRow(NamedTuple):
    id: int
    at: int
    who: str
    action: str
    subject: str
    edge_id: int | None
    detail: str | None
    undo: str | None = None


def record_change(db: Db, change: ChangeRow, search_names: Sequence[str]) -> None:
    """The change's own id is ignored. `search_names` are of the one or two assets concerned."""
    row = change._asdict() | {"id": db.new_ids(changes.name, 1)[0]}
    if search_names:
        row |= {"first_asset": search_names[0], "second_asset": search_names[-1]}
    db.insert_named(changes, [row])


def recent_changes(
    db: Db, patterns: Patterns, *, admin: bool, edge_id: int | None, offset: int, limit: int
) -> list[ChangeRow]:
    c = changes.c
    rows = select(*(c[name] for name in ChangeRow._fields))
    rows = rows.where(matches(c.first_asset, patterns), matches(c.second_asset, patterns))
    if not admin:
        rows = rows.where(c.first_asset.is_not(None))
    if edge_id is not None:
        rows = rows.where(c.edge_id == edge_id)
    found = db.execute(rows.order_by(c.id.desc()).offset(offset).limit(limit))
    return [ChangeRow(*row) for row in found]
