"""What sync remembers between slices: temporary tables, pending statements and parses."""

from collections.abc import Collection, Mapping
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import select

from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.tables.history import analyses, pending_statements, temp_versions, texts
from collector.store.tables.progress import sources


class StoredTemp(NamedTuple):
    scope: int
    at: int
    execution: int
    name_key: int
    reporter: int
    statement_id: str
    born_at: int
    content: int | None
    via: str


class PendingStatement(NamedTuple):
    scope: int
    at: int
    execution: int
    record: int
    row: str


def load_temps(db: Db, scopes: Collection[int], since: int, until: int) -> list[StoredTemp]:
    t = temp_versions.c
    rows = select(*list(t)[: len(StoredTemp._fields)])
    found = db.execute(rows.where(db.among(t.scope, scopes), t.at.between(since, until)))
    return [StoredTemp(*row) for row in found]


def has_session_state(db: Db, source: str) -> bool:
    """Whether any session's transaction or defaults are stored. This scans the table."""
    t, own = temp_versions.c, select(sources.c.id).where(sources.c.name == source)
    found = select(t.at).where(t.name_key == 0, t.source_id.in_(own)).limit(1)
    return db.execute(found).first() is not None


def load_pending(db: Db, since: Mapping[int, int], span: int) -> list[PendingStatement]:
    """Each scope's rows from its time in `since`, for as long as a temporary table lasts."""
    o = pending_statements.c
    rows = select(*(o[name] for name in PendingStatement._fields)).where(
        db.among(o.scope, since), o.at.between(min(since.values()), max(since.values()) + span)
    )
    return [PendingStatement(*row) for row in db.execute(rows) if row.at >= since[row.scope]]


def save_sessions(
    db: Db, writer: Writer, temps: Collection[StoredTemp], rows: Collection[PendingStatement]
) -> None:
    """A statement may come again, through any relation. Its new state replaces the old."""
    stamp = writer.source_id, writer.sync_id
    for table, entries in ((temp_versions, temps), (pending_statements, rows)):
        stamped = [(*entry, *stamp) for entry in sorted(entries, key=itemgetter(0))]
        db.upsert(table, stamped, update=[c.name for c in table.c if not c.primary_key])


def withdraw_executions(db: Db, executions: Collection[int]) -> None:
    """Forgets what rolled-back statements put into temporary tables."""
    for table in (temp_versions, pending_statements) if executions else ():
        db.execute(table.delete().where(db.among(table.c.execution, executions)))


def load_texts(db: Db, keys: Collection[int]) -> dict[int, str]:
    found = select(texts.c.key, texts.c.value).where(db.among(texts.c.key, keys))
    return dict(db.execute(found).all())


def save_texts(db: Db, writer: Writer, values: Mapping[int, str]) -> None:
    if values:
        used = texts.update().where(db.among(texts.c.key, values)).values(sync_id=writer.sync_id)
        known = set(db.execute(used.returning(texts.c.key)).scalars())
        db.insert(texts, [(k, v, writer.sync_id) for k, v in values.items() if k not in known])


def load_analyses(db: Db, shapes: Collection[int]) -> list[tuple[int, int, str]]:
    """Rows of key, shape and value."""
    found = select(analyses.c.key, analyses.c.shape, analyses.c.value)
    return [
        (key, shape, value)
        for key, shape, value in db.execute(found.where(db.among(analyses.c.shape, shapes)))
    ]


def save_analyses(
    db: Db, writer: Writer, new: Mapping[int, tuple[int, str]], used: Collection[int]
) -> None:
    """`new` gives the shape and value of each key; `used` are keys to keep from expiring."""
    if new or used:
        kept = analyses.update().where(db.among(analyses.c.key, [*new, *used]))
        known = set(
            db.execute(kept.values(sync_id=writer.sync_id).returning(analyses.c.key)).scalars()
        )
        db.insert(analyses, [(k, *v, writer.sync_id) for k, v in new.items() if k not in known])
