"""Removing what is kept only for a while. The ledger, flows and edges are never touched.

Age is counted from the start of the sync that collected a row. Sync ids rise with time, so each
setting comes down to a horizon: the first sync whose rows stay.
"""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import (
    ColumnElement,
    Row,
    Table,
    bindparam,
    exists,
    func,
    literal_column,
    or_,
    select,
    tuple_,
)

from collector.store.db import Db
from collector.store.maintenance.reads import join_periods, remove_idle_readers, remove_unread_sets
from collector.store.maintenance.syncs import unneeded_syncs
from collector.store.store import Store
from collector.store.tables.base import counters
from collector.store.tables.exchange import event_runs, job_uses
from collector.store.tables.history import (
    analyses,
    pending_statements,
    runs,
    sightings,
    temp_versions,
    texts,
)
from collector.store.tables.lineage import flows
from collector.store.tables.progress import cursor_marks, cursors, problems, syncs
from collector.store.tables.reads import READS_FROM, read_totals

ROWS_PER_TRANSACTION = 5_000
_REPORTS_PER_TRANSACTION = 200
# Counters that hold the first sync whose sightings, and whose report, are still whole.
_SIGHTINGS_FROM = "sightings_from_sync"
_REPORTS_FROM = "reports_from_sync"
# The horizon at the last look for syncs to remove.
_SYNCS_FROM = "syncs_from_sync"

# These keep only the details of a sync, and lose them with its sightings.
_DETAILS = (pending_statements, analyses, cursor_marks, event_runs, job_uses)
_EXPIRING = (sightings, *_DETAILS, temp_versions, texts, runs, problems)
_AGES = (syncs.c.id, read_totals.c.last_sync, *(table.c.sync_id for table in _EXPIRING))
# In a young store nothing has aged, and one query tells that sooner than one for each table.
_HAS_OLDER_ROWS = select(or_(*(exists().where(age < bindparam("horizon")) for age in _AGES)))

Condition = ColumnElement[bool]
Removed = Iterator[tuple[str, int]]


class Cutoffs(NamedTuple):
    """What was collected before these times expires. `temp_lifetime` is a span."""

    sightings: int
    runs: int
    problems: int
    reads: int
    syncs: int
    temp_lifetime: int


def expire(store: Store, cutoffs: Cutoffs) -> Removed:
    """Yields a table's name and a count after each transaction. The caller may stop there."""
    with store.reading() as db:
        if not db.execute(_HAS_OLDER_ROWS, {"horizon": _horizon(db, max(cutoffs[:5]))}).scalar():
            return
        detail, run, problem, read, sync = (_horizon(db, cutoff) for cutoff in cutoffs[:5])
        closed_temps = _closed_temps(db, detail, cutoffs.temp_lifetime)
        is_new_horizon = detail > _counter(db, _SIGHTINGS_FROM)
        has_older_sync = db.execute(select(exists().where(syncs.c.id < detail))).scalar()
    if is_new_horizon and has_older_sync:
        with store.writing() as db:
            _raise_counter(db, _SIGHTINGS_FROM, detail)
    yield from _delete(store, sightings, [sightings.c.sync_id < detail], _fold)
    for table in _DETAILS:
        yield from _delete(store, table, [table.c.sync_id < detail])
    for closed in closed_temps:
        yield from _delete(store, temp_versions, closed)
    yield from _expire_texts(store, detail)
    yield from _delete(store, runs, [runs.c.sync_id < run, _has_later_run()])
    yield from _delete(store, problems, [problems.c.sync_id < problem, _is_outdated()])
    if is_new_horizon and has_older_sync:
        with store.writing() as db:
            join_periods(db, detail)
    yield from _expire_reads(store, read)
    # A sync can be forgotten for as long as it has its sightings.
    yield from _expire_syncs(store, min(sync, detail))
    yield from _trim_reports(store, problem)


def has_all_sightings(db: Db, sync_id: int) -> bool:
    return sync_id >= _counter(db, _SIGHTINGS_FROM)


def _horizon(db: Db, cutoff: int) -> int:
    first = select(syncs.c.id).where(syncs.c.started_at >= cutoff).order_by(syncs.c.id).limit(1)
    return db.execute(first).scalar() or _counter(db, syncs.name) + 1


def _counter(db: Db, name: str) -> int:
    return db.execute(select(counters.c.value).where(counters.c.name == name)).scalar() or 0


def _raise_counter(db: Db, name: str, value: int) -> None:
    db.upsert(counters, [(name, max(value, _counter(db, name)))], update=("value",))


def _delete(
    store: Store,
    table: Table,
    conditions: Sequence[Condition],
    then: Callable[[Db, Sequence[Row[Any]]], None] | None = None,
) -> Removed:
    """`then` gets the deleted rows, in the transaction that deletes them."""
    with store.reading() as db:
        if not db.execute(select(exists().where(*conditions).select_from(table))).scalar():
            return
        row_address: ColumnElement[Any] = literal_column("ctid" if db.is_postgres else "rowid")
    key: list[ColumnElement[Any]] = [*table.primary_key] or [row_address]
    some = select(*key).select_from(table).where(*conditions).limit(ROWS_PER_TRANSACTION)
    statement = table.delete().where(tuple_(*key).in_(some.correlate(None)))
    count = ROWS_PER_TRANSACTION
    while count == ROWS_PER_TRANSACTION:
        with store.writing() as db:
            rows = db.execute(statement.returning(*(table.c if then else key))).all()
            if then:
                then(db, rows)
        count = len(rows)
        yield table.name, count


def _fold(db: Db, gone: Sequence[Row[Any]]) -> None:
    """Keeps the first and last time of expired sightings on their flow, for `lineage forget`."""
    seen: dict[int, list[tuple[int, int]]] = {}
    for row in gone:
        seen.setdefault(row.flow_id, []).append((row.at, row.sync_id))
    names = [f"expired_{end}_{what}" for what in ("seen", "sync") for end in ("first", "last")]
    spans = select(flows.c.id, *(flows.c[name] for name in names))
    folded = []
    for id_, first_seen, last_seen, first_sync, last_sync in db.execute(
        spans.where(db.among(flows.c.id, seen))
    ).all():
        if first_seen is not None:
            seen[id_] += (first_seen, first_sync), (last_seen, last_sync)
        times, sync_ids = zip(*seen[id_], strict=True)
        span = min(times), max(times), min(sync_ids), max(sync_ids)
        folded.append({"id": id_, **dict(zip(names, span, strict=True))})
    db.update(flows, folded)


def _expire_reads(store: Store, horizon: int) -> Removed:
    def note_gap(db: Db, gone: Sequence[Row[Any]]) -> None:
        _raise_counter(db, READS_FROM, max((row.last_at + 1 for row in gone), default=0))

    removed = 0
    for name, count in _delete(store, read_totals, [read_totals.c.last_sync < horizon], note_gap):
        removed += count
        yield name, count
    if removed:
        with store.writing() as db:
            remove_unread_sets(db)
            remove_idle_readers(db)


def _expire_syncs(store: Store, horizon: int) -> Removed:
    """Finding what names a sync scans several tables, so it waits until a twentieth have aged."""
    with store.reading() as db:
        has_aged = (syncs.c.id >= _counter(db, _SYNCS_FROM)) & (syncs.c.id < horizon)
        aged, total = db.execute(
            select(func.count().filter(has_aged), func.count(syncs.c.id))
        ).one()
        if not aged or aged * 20 < total:
            return
        unneeded = db.among(syncs.c.id, unneeded_syncs(db, horizon))
    yield from _delete(store, syncs, [unneeded])
    with store.writing() as db:
        _raise_counter(db, _SYNCS_FROM, horizon)


def _closed_temps(db: Db, horizon: int, lifetime: int) -> list[list[Condition]]:
    """For each source, the old temporary tables that no row after its cursors can still read."""
    t = temp_versions.c
    is_old = t.sync_id < horizon
    if not db.execute(select(exists().where(is_old))).scalar():
        return []
    positions: dict[int, list[int]] = {}
    timed = select(cursors.c.source_id, cursors.c.position).where(cursors.c.mode != "snapshot")
    for source_id, position in db.execute(timed):
        positions.setdefault(source_id, []).append(position)
    # A lagging cursor keeps only the temporary tables near its own position.
    return [
        [is_old, t.source_id == source_id, t.at < max(found) - lifetime]
        + [~t.at.between(at - lifetime, at + lifetime) for at in set(found)]
        for source_id, found in positions.items()
    ]


def _has_later_run() -> Condition:
    later = runs.alias()
    return exists().where(
        later.c.job_id == runs.c.job_id,
        later.c.ended_at >= runs.c.ended_at,
        (later.c.ended_at > runs.c.ended_at) | (later.c.id > runs.c.id),
    )


def _is_outdated() -> Condition:
    """A problem that is mended, or that a later sync has met again. Blind spots need the others."""
    p = problems.alias().c
    alike = p.source_id, p.relation, p.code, p.message, func.coalesce(p.sql, p.statement_id)
    latest = select(func.max(p.id)).where(p.mended_by.is_(None)).group_by(*alike)
    return problems.c.id.not_in(latest)


def _expire_texts(store: Store, horizon: int) -> Removed:
    running = select(syncs.c.id).where(syncs.c.status == "running")
    old = [texts.c.sync_id < horizon, texts.c.sync_id.not_in(running)]
    with store.reading() as db:
        keys = set(db.execute(select(texts.c.key).where(*old)).scalars())
        needed = needed_texts(db, keys)
        unneeded = db.among(texts.c.key, keys - needed)
    if needed:
        # Stamped with the newest sync, so that the next run does not check them again.
        with store.writing() as db:
            newest = select(func.max(syncs.c.id)).scalar_subquery()
            kept = texts.update().where(db.among(texts.c.key, needed), newest.is_not(None))
            db.execute(kept.values(sync_id=newest))
    if keys - needed:
        yield from _delete(store, texts, [unneeded, *old])


def needed_texts(db: Db, keys: Collection[int]) -> set[int]:
    """Those of the keys that a temporary table or a pending statement still names."""
    needed: set[int] = set()
    if not keys:
        return needed
    temps = select(temp_versions.c.content, temp_versions.c.via)
    for content, via in db.execute(temps.execution_options(yield_per=ROWS_PER_TRANSACTION)):
        needed.update(k for k in (content, *(key for _, key in orjson.loads(via))) if k in keys)
    rows = select(pending_statements.c.row).execution_options(yield_per=ROWS_PER_TRANSACTION)
    # A pending statement is a JSON list that starts with the key of its text.
    needed.update(key for (row,) in db.execute(rows) if (key := orjson.loads(row)[0]) in keys)
    return needed


def _trim_reports(store: Store, horizon: int) -> Removed:
    while True:
        with store.reading() as db:
            whole = select(syncs.c.id).where(
                syncs.c.id >= _counter(db, _REPORTS_FROM), syncs.c.id < horizon
            )
            page = whole.order_by(syncs.c.id).limit(_REPORTS_PER_TRANSACTION)
            ids = db.execute(page).scalars().all()
        if not ids:
            return
        with store.writing() as db:
            found = db.execute(select(syncs.c.id, syncs.c.report).where(db.among(syncs.c.id, ids)))
            db.update(syncs, [{"id": id_, "report": _trimmed(text)} for id_, text in found.all()])
            _raise_counter(db, _REPORTS_FROM, ids[-1] + 1)
        yield "report_details", len(ids)


def _trimmed(text: str) -> str:
    """The counts and errors stay; the examples go."""
    report = json.loads(text)
    if "rows" in report:
        report.update(problems=[], notices=[])
        report["relations"] = [r for r in report.get("relations", ()) if r["error"]]
        report["disagreements"] = report.get("disagreements", {}) | {"examples": []}
    return json.dumps(report)
