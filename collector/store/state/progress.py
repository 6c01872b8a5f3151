"""Sources, their cursors, and the record of each sync."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import select

from collector.model.keys import storable
from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.state.future_times import mend_future_times
from collector.store.tables.progress import cursor_marks, cursors, sources, syncs


class Cursor(NamedTuple):
    relation: str
    mode: str
    start: int
    position: int


class SyncRow(NamedTuple):
    id: int
    source: str
    started_at: int
    finished_at: int | None
    status: str
    report: dict[str, Any]

    @property
    def error(self) -> str | None:
        """What went wrong, or else the first relation that could not be read."""
        failed = (r for r in self.report.get("relations", ()) if r["error"])
        first = next((f"{r['relation']}: {r['error']}" for r in failed), None)
        return self.report.get("error") or first


class ProblemRow(NamedTuple):
    relation: str
    code: str
    message: str
    statement_id: str | None
    sql: str | None
    job_key: int | None
    at: int | None
    rows: int


def register_source(db: Db, name: str, type_: str, namespace: str | None) -> int:
    found: int | None = db.execute(select(sources.c.id).where(sources.c.name == name)).scalar()
    described = {"type": type_, "namespace": namespace}
    if found is not None:
        db.update(sources, [{"id": found, **described}])
        return found
    [id_] = db.new_ids(sources.name, 1)
    db.insert_named(sources, [{"id": id_, "name": name, "enabled": True, **described}])
    return id_


def is_enabled(db: Db, name: str) -> bool:
    return db.execute(select(sources.c.enabled).where(sources.c.name == name)).scalar() is not False


def cursors_of(db: Db, source_id: int) -> dict[str, Cursor]:
    rows = select(*(cursors.c[name] for name in Cursor._fields))
    found = db.execute(rows.where(cursors.c.source_id == source_id).order_by(cursors.c.relation))
    return {row.relation: Cursor(*row) for row in found}


def save_cursor(db: Db, source_id: int, cursor: Cursor) -> None:
    db.upsert(cursors, [(source_id, *cursor)], update=("mode", "start", "position"))


def remove_cursor(db: Db, source_id: int, relation: str) -> None:
    own = cursors.c.source_id == source_id, cursors.c.relation == relation
    db.execute(cursors.delete().where(*own))


def start_sync(db: Db, source_id: int, now: int) -> Writer:
    """The caller holds the source, so any sync of it that still seems to run has died."""
    dead = syncs.update().where(syncs.c.source_id == source_id, syncs.c.status == "running")
    db.execute(dead.values(status="interrupted"))
    mend_future_times(db, now)
    [id_] = db.new_ids(syncs.name, 1)
    db.insert(syncs, [(id_, source_id, now, None, "running", "{}")])
    db.insert(cursor_marks, [(id_, *cursor) for cursor in cursors_of(db, source_id).values()])
    return Writer(source_id, id_, now)


def save_report(
    db: Db, sync_id: int, report: Mapping[str, Any], status: str, finished_at: int | None = None
) -> None:
    saved = {"report": json.dumps(report), "status": status, "finished_at": finished_at}
    db.update(syncs, [{"id": sync_id, **saved}])


def recent_syncs(
    db: Db, *, source: str | None = None, before: int | None = None, limit: int
) -> list[SyncRow]:
    """Newest first."""
    s = syncs.c
    rows = select(s.id, sources.c.name, s.started_at, s.finished_at, s.status, s.report).join(
        sources, sources.c.id == s.source_id
    )
    if source is not None:
        rows = rows.where(sources.c.name == storable(source))
    if before is not None:
        rows = rows.where(s.id < before)
    found = db.execute(rows.order_by(s.id.desc()).limit(limit))
    return [SyncRow._make((*row[:-1], json.loads(row.report))) for row in found]
