"""Totals of reads: by asset, column, reader and day."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from sqlalchemy import ColumnElement, func, select

from collector.model.reads import Reader, ReaderKind
from collector.store.db import Db
from collector.store.packing import DAY, unpack_keys, unpack_numbers, unpack_totals
from collector.store.reads.links import Point, by_column, touches
from collector.store.tables.base import counters
from collector.store.tables.reads import (
    READS_FROM,
    THE_TABLE,
    UNKNOWN_COLUMNS,
    read_ledger,
    read_periods,
    read_targets,
    read_totals,
    readers,
)

# An asset's id with a column's id, THE_TABLE or UNKNOWN_COLUMNS.
Target = tuple[int, int]
_Key = TypeVar("_Key")


class DailyReads(NamedTuple):
    reader: Reader
    # Days since 1970, in UTC.
    day: int
    reads: int
    last_read: int


class Reads(NamedTuple):
    reads: int
    last_read: int


class ReadCoverage(NamedTuple):
    """What a source has collected of reads."""

    # Its latest sync of history collected them.
    collects: bool
    # The stretches of history whose reads it collected, apart and in order.
    periods: tuple[tuple[int, int], ...]
    # The stretches that it read only with `reads: false`.
    missed: tuple[tuple[int, int], ...]


# By reader's id, day and `grouped`: the count and the last time.
_Sums = dict[tuple[int, int, bool], tuple[int, int]]


def count_reads(db: Db) -> int:
    """All that were ever counted. Scans their ledger."""
    batches = select(read_ledger.c["keys"], read_ledger.c.counts).execution_options(yield_per=10)
    return sum(
        len(unpack_keys(keys)) if counts is None else sum(unpack_numbers(counts))
        for keys, counts in db.execute(batches)
    )


def daily_reads(db: Db, targets: Collection[Point], since: int | None = None) -> list[DailyReads]:
    """The statements that read any of the targets, each counted once.

    A column's possible reads are included. A day counts whole if its last read is after `since`.
    """
    set_ids = set[int]().union(*_sets_reading(db, targets).values())
    days = _days((sums for _, sums in _sums(db, set_ids, since)), since)
    named = _readers(db, {reader_id for reader_id, _ in days})
    return [DailyReads(named[id_], day, *total) for (id_, day), total in sorted(days.items())]


def readers_by_target(db: Db, targets: Collection[Point]) -> dict[Point, set[Reader]]:
    """Who has read each of the targets, or may have."""
    sets = _sets_reading(db, targets)
    reader_ids: dict[int, set[int]] = {}
    for set_id, sums in _sums(db, set[int]().union(*sets.values()), None):
        reader_ids.setdefault(set_id, set()).update(key[0] for key in sums)
    named = _readers(db, set[int]().union(*reader_ids.values()))
    return {
        target: {named[id_] for id_ in set[int]().union(*(reader_ids.get(s, ()) for s in own))}
        for target, own in sets.items()
    }


def _sets_reading(db: Db, targets: Collection[Point]) -> dict[Point, set[int]]:
    wanted = by_column(targets)
    for target in targets:
        if target[1] != THE_TABLE:
            wanted[target[0], UNKNOWN_COLUMNS].append(target)
    rows = select(read_targets).where(db.among(read_targets.c.asset_id, {t[0] for t in targets}))
    found: dict[Point, set[int]] = {}
    for asset_id, column_id, set_id, fields in db.rows(rows):
        for target in wanted.get((asset_id, column_id), ()):
            if touches(fields, target):
                found.setdefault(target, set()).add(set_id)
    return found


def _readers(db: Db, ids: Collection[int]) -> dict[int, Reader]:
    found = db.execute(select(readers).where(db.among(readers.c.id, ids)))
    return {row.id: Reader(ReaderKind(row.kind), row.name, row.user) for row in found}


def reads_by_reader(
    db: Db, targets: Collection[Point], since: int | None = None
) -> dict[Reader, Reads]:
    totals: dict[Reader, Reads] = {}
    for reader, _, reads, last_read in daily_reads(db, targets, since):
        before = totals.get(reader, Reads(0, last_read))
        totals[reader] = Reads(before.reads + reads, max(before.last_read, last_read))
    return totals


def reads_by_column(db: Db, asset_id: int, since: int | None = None) -> dict[int, Reads]:
    """By column id, THE_TABLE and UNKNOWN_COLUMNS. A column's count includes its possible reads."""
    sets = _sets_by_target(db, [asset_id])
    possible = sets.get((asset_id, UNKNOWN_COLUMNS), set())
    return _totals(db, {target[1]: own | possible for target, own in sets.items()}, since)


def reads_by_field(
    db: Db, asset_id: int, fields: Collection[Point], since: int | None = None
) -> dict[Point, Reads]:
    """For fields of one asset. A read of the whole column, or of unknown columns, counts."""
    t = read_targets.c
    rows = db.rows(select(t.column_id, t.set_id, t.fields).where(t.asset_id == asset_id))
    possible = {set_id for column_id, set_id, _ in rows if column_id == UNKNOWN_COLUMNS}
    set_ids = {
        point: possible | {s for c, s, read in rows if c == point[1] and touches(read, point)}
        for point in fields
    }
    return _totals(db, set_ids, since)


def _totals(db: Db, set_ids: Mapping[_Key, set[int]], since: int | None) -> dict[_Key, Reads]:
    """The reads of each group of sets, for the groups that have any."""
    sums = list(_sums(db, set().union(*set_ids.values()), since))
    totals = {}
    for key, own in set_ids.items():
        if days := _days((each for set_id, each in sums if set_id in own), since).values():
            totals[key] = Reads(sum(d.reads for d in days), max(d.last_read for d in days))
    return totals


def last_reads(
    db: Db, asset_ids: Collection[int] | None = None, since: int | None = None
) -> dict[Target, int]:
    """When each target that has reads was last read. It is quick, also for all assets (None)."""
    t, r = read_targets.c, read_totals.c
    latest = select(r.set_id, func.max(r.last_at).label("at")).where(*_since(since))
    of_sets = latest.group_by(r.set_id).subquery()
    found = select(t.asset_id, t.column_id, func.max(of_sets.c.at)).join(
        of_sets, of_sets.c.set_id == t.set_id
    )
    if asset_ids is not None:
        found = found.where(db.among(t.asset_id, asset_ids))
    rows = db.rows(found.group_by(t.asset_id, t.column_id))
    return {(asset_id, column_id): at for asset_id, column_id, at in rows}


def read_coverage(db: Db) -> dict[int, ReadCoverage]:
    """By source id. A source that is absent has never collected reads."""
    p = read_periods.c
    spans: dict[int, dict[bool, list[tuple[int, int]]]] = {}
    collects = {}
    rows = select(p.source_id, p.collected, p.start, p.end).order_by(p.sync_id)
    for source_id, collected, start, end in db.execute(rows):
        spans.setdefault(source_id, {True: [], False: []})[collected].append((start, end))
        collects[source_id] = collected
    # The ledger keeps expired reads from counting again, so reading them again covers nothing.
    kept_from = db.execute(select(counters.c.value).where(counters.c.name == READS_FROM)).scalar()
    coverage = {}
    for source_id, own in spans.items():
        periods = _joined(
            (max(a, kept_from or a), b) for a, b in own[True] if b >= (kept_from or b)
        )
        missed = (s for s in own[False] if not any(a <= s[0] and s[1] <= b for a, b in periods))
        coverage[source_id] = ReadCoverage(collects[source_id], periods, _joined(missed))
    return coverage


def _joined(spans: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)


def _since(since: int | None) -> list[ColumnElement[bool]]:
    return [] if since is None else [read_totals.c.last_at >= since]


def _sets_by_target(db: Db, asset_ids: Collection[int]) -> dict[Target, set[int]]:
    found: dict[Target, set[int]] = {}
    rows = select(read_targets).where(db.among(read_targets.c.asset_id, asset_ids))
    for asset_id, column_id, set_id, _ in db.rows(rows):
        found.setdefault((asset_id, column_id), set()).add(set_id)
    return found


def _sums(db: Db, set_ids: Collection[int], since: int | None) -> Iterator[tuple[int, _Sums]]:
    r = read_totals.c
    rows = select(r.set_id, r.first_day, r.grouped, r.totals).where(
        db.among(r.set_id, set_ids), *_since(since)
    )
    for set_id, first_day, grouped, packed in db.execute(rows):
        sums: _Sums = {}
        for _, reader_id, at, reads in unpack_totals(packed, first_day):
            _add(sums, (reader_id, at // DAY, grouped), reads, at)
        yield set_id, sums


def _add(sums: _Sums, key: tuple[int, int, bool], reads: int, at: int) -> None:
    before = sums.get(key)
    sums[key] = (before[0] + reads, max(before[1], at)) if before else (reads, at)


def _days(parts: Iterable[_Sums], since: int | None) -> dict[tuple[int, int], Reads]:
    """A reader's day that came both in groups and row by row has the larger of the two counts."""
    sums: _Sums = {}
    for part in parts:
        for key, (reads, at) in part.items():
            if since is None or at >= since:
                _add(sums, key, reads, at)
    days: dict[tuple[int, int], Reads] = {}
    for (reader_id, day, _), (reads, at) in sums.items():
        other = days.get((reader_id, day), Reads(reads, at))
        days[reader_id, day] = Reads(max(reads, other.reads), max(at, other.last_read))
    return days
