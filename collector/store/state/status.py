"""Each source's status, and when its next sync is due."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import func, select

from collector.store.db import Db
from collector.store.state.leases import live_holder
from collector.store.state.problems import open_rows_by_code
from collector.store.state.progress import Cursor, SyncRow, cursors_of, recent_syncs
from collector.store.store import Store
from collector.store.tables.lineage import edges
from collector.store.tables.progress import sources, syncs


class Turn(NamedTuple):
    """A source's place in the schedule, which all replicas share."""

    source_id: int
    enabled: bool
    next_run_at: int | None


class SourceStatus(NamedTuple):
    name: str
    type: str
    enabled: bool
    next_run_at: int | None
    holder: str | None
    # The latest sync that has ended.
    last_sync: SyncRow | None
    last_success_at: int | None
    cursors: list[Cursor]
    # Rows by problem code.
    open_problems: Mapping[str, int] = {}

    @property
    def read_to(self) -> int | None:
        """The earliest cursor of its history relations; without any, its last snapshot."""
        for mode in ("history", "export", "snapshot"):
            if positions := [c.position for c in self.cursors if c.mode == mode]:
                return min(positions)
        return None


def turn_of(db: Db, name: str) -> Turn | None:
    found = select(sources.c.id, sources.c.enabled, sources.c.next_run_at)
    row = db.execute(found.where(sources.c.name == name)).first()
    return Turn(*row) if row else None


def set_next_run(db: Db, source_id: int, at: int | None) -> None:
    db.update(sources, [{"id": source_id, "next_run_at": at}])


def failures_in_a_row(db: Db, source_id: int, most: int) -> int:
    latest = select(syncs.c.status).where(syncs.c.source_id == source_id)
    found = db.execute(latest.order_by(syncs.c.id.desc()).limit(most)).scalars().all()
    worked = (i for i, status in enumerate(found) if status in ("succeeded", "partial"))
    return next(worked, len(found))


def source_statuses(store: Store, db: Db) -> list[SourceStatus]:
    found = []
    synced = select(sources).where(sources.c.type != "declared").order_by(sources.c.name)
    for row in db.execute(synced).all():
        holder = live_holder(store, db, row.id)
        last = _last_ended(db, row.name, is_held=holder is not None)
        succeeded = select(syncs.c.finished_at).where(
            syncs.c.source_id == row.id, syncs.c.status == "succeeded"
        )
        success_at = db.execute(succeeded.order_by(syncs.c.id.desc()).limit(1)).scalar()
        cursors = _in_use(cursors_of(db, row.id).values(), last)
        schedule = row.enabled, row.next_run_at, holder
        problems = open_rows_by_code(db, row.name)
        found.append(
            SourceStatus(row.name, row.type, *schedule, last, success_at, cursors, problems)
        )
    return found


def _last_ended(db: Db, source: str, *, is_held: bool) -> SyncRow | None:
    for sync in recent_syncs(db, source=source, limit=2):
        if sync.status != "running":
            return sync
        if not is_held:
            return sync._replace(status="interrupted")
    return None


def _in_use(cursors: Collection[Cursor], last: SyncRow | None) -> list[Cursor]:
    """Leaves out relations that a complete sync skipped: they would seem to lag for ever."""
    whole = last.report.get("relations", ()) if last and last.status == "succeeded" else ()
    read = {relation["relation"] for relation in whole}
    return [cursor for cursor in cursors if cursor.relation in read or not read]


def count_edges(db: Db) -> dict[str, int]:
    """By level, without those that a person deleted."""
    of_tables = func.count().filter(edges.c.source_column == 0)
    counted = select(of_tables, func.count()).where(edges.c.deleted_at.is_(None))
    tables, total = db.execute(counted).one()
    return {"table": tables, "column": total - tables}
