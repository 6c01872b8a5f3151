"""Planning the reads of a batch of history."""

from collections.abc import Iterable

from collector.model.flows import RunReport
from collector.model.keys import key_of, storable
from collector.model.names import AssetKind
from collector.model.reads import CountedRead, Reader, ReaderKind, ReadSet, TableRead
from collector.model.records import RunStatus, Statement
from collector.store.packing import KEY_MASK
from collector.sync.catalog.names import NameMapper
from collector.sync.plan.builder import ANY_STATEMENT, PlanBuilder
from collector.sync.plan.replay import Played

_UNKNOWN_USER = "unknown"


def read_key(execution: int, part: str) -> int:
    """A statement's key in the ledger of reads: the same in every source that reports it."""
    return (key_of(str(execution), part) if part else execution) & KEY_MASK


def add_reads(builder: PlanBuilder, played: Iterable[Played]) -> list[Played]:
    """Adds the rows' reads to the plan, and returns the rows that do more than read.

    The others get no sighting: the ledger of reads alone remembers them.
    """
    rest, counts, reads = [], builder.counts, builder.changes.reads
    names = builder.cache.names
    readers: dict[tuple[object, ...], Reader] = {}
    native: dict[tuple[tuple[TableRead, ...], ReadSet | None], ReadSet | None] = {}
    for each in played:
        row, outcome, _, _ = each
        if row.use is None or not (outcome.reads or row.use[0].reads):
            rest.append(each)
            continue
        statement, key, counted = row.use
        read = outcome.reads
        if statement.reads and not outcome.crossed:
            if (both := (statement.reads, read)) not in native:
                native[both] = names.read_set(statement.reads, fields_from=read)
            read = native[both]
        if read is None:
            rest.append(each)
            continue
        size = statement.group_size or 1
        if size > counted:
            who = statement.reader, statement.target, statement.user
            reader = readers.get(who) or readers.setdefault(who, _reader_of(statement, names))
            reads.append(CountedRead(key, row.at, reader, read, statement.group_size))
            counts.reads += size - counted
        if not outcome.changes_nothing:
            rest.append(each)
        elif size > counted:
            builder.count(row, outcome, row.job)
            if row.job and row.run_id:
                run = RunReport(
                    row.job, row.run_id, RunStatus.SUCCEEDED, ANY_STATEMENT, row.at, row.at
                )
                builder.changes.runs.append(run)
        else:
            counts.skipped["already_seen"] += 1
    return rest


def _reader_of(statement: Statement, names: NameMapper) -> Reader:
    if statement.reader:
        kind, name, user = statement.reader
        return Reader(kind, storable(name), user and storable(user))
    if statement.target and statement.target_kind is AssetKind.DASHBOARD:
        # Two tools may number their dashboards alike.
        board = names.name(statement.target)
        return Reader(ReaderKind.DASHBOARD, f"{board.namespace}:{board.name}")
    return Reader(ReaderKind.USER, storable(statement.user or _UNKNOWN_USER))
