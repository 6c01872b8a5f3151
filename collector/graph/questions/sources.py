"""Sources, their syncs and problems, and how much history has been read."""

from collections.abc import Collection, Sequence
from typing import Any

from collector.graph.errors import Conflict, NotFound
from collector.graph.permissions.transaction import Paging, Transaction
from collector.graph.questions.timing import SECOND
from collector.graph.replies.lineage import Page
from collector.graph.replies.questions import Coverage
from collector.graph.replies.records import Source, Sync, SyncProblem
from collector.model.remedies import remedy_for, with_remedies
from collector.model.times import iso, iso_or_none
from collector.store.admin.edits import set_enabled
from collector.store.reads import sources as stored
from collector.store.reads.sources import SourceRow
from collector.store.reads.usage import count_reads
from collector.store.state import progress
from collector.store.state.problems import StoredProblem, open_rows_by_code, recent_problems
from collector.store.tables.progress import EVENT_SOURCE

# The type of the sources under which manual and managed edges are kept.
DECLARED = "declared"
_WEEK = 7 * 24 * 3600 * SECOND
_MOST_LAG = 24 * 3600 * SECOND
_MOST_DELAY = 3600 * SECOND


def collecting_sources(tx: Transaction) -> list[SourceRow]:
    return [source for source in stored.all_sources(tx.db) if source.type != DECLARED]


def find_source(tx: Transaction, name: str) -> SourceRow:
    sources = {source.name: source for source in collecting_sources(tx)}
    if name not in sources:
        raise NotFound(f"there is no source {name}", list(sources)[:10])
    return sources[name]


def list_sources(tx: Transaction) -> list[Source]:
    return [_source(tx, row) for row in collecting_sources(tx)]


def switch_source(tx: Transaction, name: str, enabled: bool) -> Source:
    row = find_source(tx, name)
    if row.type == EVENT_SOURCE:
        raise Conflict(f"{name} is not collected: events are sent to it; revoke the sender's token")
    set_enabled(tx.db, name, enabled)
    tx.record("source_enabled" if enabled else "source_disabled", name)
    return _source(tx, row._replace(enabled=enabled))


def lateness(tx: Transaction, row: SourceRow) -> int:
    """How far the source is behind, or 0 if by no more than is usual."""
    lag = _lag(tx, progress.cursors_of(tx.db, row.id).values()) or 0
    delay = tx.now - row.next_run_at if row.next_run_at else 0
    return lag if lag > _MOST_LAG else delay if delay > _MOST_DELAY else 0


def _read_to(cursors: Collection[progress.Cursor]) -> int | None:
    return max((c.position for c in cursors if c.mode != "snapshot"), default=None)


def _lag(tx: Transaction, cursors: Collection[progress.Cursor]) -> int | None:
    """Only live history can lag: an export ends where it ends."""
    read_to = _read_to(cursors)
    if read_to is None or all(cursor.mode != "history" for cursor in cursors):
        return None
    return max(tx.now - read_to, 0)


def _source(tx: Transaction, row: SourceRow) -> Source:
    cursors = list(progress.cursors_of(tx.db, row.id).values())
    lag = _lag(tx, cursors)
    syncs = progress.recent_syncs(tx.db, source=row.name, limit=1)
    return {
        "name": row.name,
        "type": row.type,
        "namespace": row.namespace,
        "enabled": row.enabled,
        "read_to": iso_or_none(_read_to(cursors)),
        "lag_seconds": lag and lag // SECOND,
        "behind": row.enabled and lateness(tx, row) > 0,
        "next_run_at": iso_or_none(row.next_run_at),
        "last_sync": _sync(tx, syncs[0]) if syncs else None,
        "open_problems": with_remedies(open_rows_by_code(tx.db, row.name)),
        "relations": [
            {"name": relation, "mode": mode, "read_from": iso(start), "read_to": iso(position)}
            for relation, mode, start, position in ([] if tx.access.is_limited else cursors)
        ],
    }


def list_syncs(tx: Transaction, source: str | None, before: int | None, limit: int) -> Page[Sync]:
    rows = progress.recent_syncs(tx.db, source=source, before=before, limit=limit + 1)
    following = str(rows[limit - 1].id) if len(rows) > limit else None
    return {"items": [_sync(tx, row) for row in rows[:limit]], "next": following}


def find_sync(tx: Transaction, sync_id: int) -> Sync:
    for row in progress.recent_syncs(tx.db, before=sync_id + 1, limit=1):
        if row.id == sync_id:
            return _sync(tx, row)
    raise NotFound(f"there is no sync {sync_id}")


def _sync(tx: Transaction, row: progress.SyncRow) -> Sync:
    return {
        "id": row.id,
        "source": row.source,
        "status": row.status,
        "started_at": iso(row.started_at),
        "finished_at": iso_or_none(row.finished_at),
        "report": _counts_only(row.report) if tx.access.is_limited else row.report,
    }


def _counts_only(report: dict[str, Any]) -> dict[str, Any]:
    problems = [{"code": p["code"], "rows": p["rows"]} for p in report.get("problems", ())]
    counts = {
        key: value for key, value in report.items() if key in ("rows", "edges", "open_problems")
    }
    return {**counts, "problems": problems, "notices": [], "relations": []}


def list_problems(
    tx: Transaction,
    sync_id: int | None,
    source: str | None,
    code: str | None,
    paging: Paging,
    *,
    mended: bool = False,
) -> Page[SyncProblem]:
    """The open ones, unless `mended` or one sync's are asked for. Nobody knows what a statement
    that was not understood touches, so a limited caller gets none of its text."""

    def text(value: str | None) -> str | None:
        return None if tx.access.is_limited else value

    def describe(rows: Sequence[StoredProblem]) -> list[SyncProblem]:
        return [
            {
                "sync_id": found_in,
                "source": source_name,
                "code": problem.code,
                "rows": problem.rows,
                "relation": text(problem.relation),
                "message": text(problem.message),
                "statement_id": text(problem.statement_id),
                "sql": text(problem.sql),
                "at": iso_or_none(problem.at),
                "open": is_open,
                "remedy": remedy_for(problem.code),
            }
            for found_in, source_name, is_open, problem in rows
        ]

    rows = recent_problems(
        tx.db,
        only_open=not mended and sync_id is None,
        sync_id=sync_id,
        source=source,
        code=code,
        limit=paging.offset + paging.fetch,
    )
    return paging.page(rows[paging.offset :], describe)


def start_of_last_week(tx: Transaction) -> int:
    """A week before the end of the history that was read, which may be long before today."""
    read_to = max((end for _, end in stored.history_spans(tx.db).values()), default=tx.now)
    return min(read_to, tx.now) - _WEEK


def coverage(tx: Transaction) -> Coverage:
    spans = stored.history_spans(tx.db).values()
    statements, unclear = stored.count_statements(tx.db)
    return {
        "history_from": iso_or_none(min((start for start, _ in spans), default=None)),
        "history_to": iso_or_none(max((end for _, end in spans), default=None)),
        "statements": statements,
        "reads": count_reads(tx.db),
        "not_understood": unclear,
        "definitions_not_understood": stored.count_unclear_definitions(tx.db),
    }
