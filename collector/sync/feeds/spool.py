"""Putting a feed's records in time order, on disk when they do not fit in memory."""

import heapq
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain, pairwise, repeat
from operator import attrgetter, itemgetter
from typing import IO, Any, NamedTuple, Self

from collector.model.errors import LineageError
from collector.model.problems import future_time
from collector.model.records import (
    Asset,
    Code,
    Column,
    Definition,
    JobRun,
    NativeLineage,
    Record,
    Routine,
    Statement,
    Unreadable,
)
from collector.model.times import from_micros, latest_credible, to_micros
from collector.model.tuples import all_as
from collector.sync.plan.rows import Timed

_CHUNK_ROWS = 10_000
_BATCH_CHARACTERS = 30_000_000
_BLOCK_ROWS = 100
_AT = itemgetter(0)
_TIME_FIELD = Statement._fields.index("at")
_ASSET_FIELDS = attrgetter(*Asset.__match_args__)


class _SortedChunk(NamedTuple):
    first: int
    last: int
    offsets: list[int]


class Spool:
    """Holds one complete read of a feed, so that a read that fails half-way stores nothing.

    Executions without a time get `now` and keep their order; other records come first.
    """

    def __init__(self, records: Iterable[Record], now: int, *, by_time: bool = True) -> None:
        self._by_time = by_time
        self._file: IO[bytes] | None = None
        self._chunks: list[_SortedChunk] = []
        self._held: list[Timed] = []
        self.rows = 0
        # The first and last time of its executions; empty when it has none.
        self.span: tuple[int, ...] = ()
        try:
            timed = _timed(records, now) if by_time else _untimed(records, now)
            for batch in _batches(timed, lambda: _CHUNK_ROWS):
                self._spill()
                self._held = sorted(batch, key=_AT)
                self.rows += len(batch)
                if first := next((at for at, _ in self._held if at), None):
                    self.span = min((first, *self.span)), max((self._held[-1][0], *self.span))
        except BaseException:
            self.close()
            raise

    def _spill(self) -> None:
        if not self._held:
            return
        offsets = []
        try:
            # It holds SQL with its literals, so it has no name that another process could open.
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            for start in range(0, len(self._held), _BLOCK_ROWS):
                offsets.append(self._file.tell())
                block = _packed(self._held[start : start + _BLOCK_ROWS])
                pickle.dump(block, self._file, protocol=5)
            self._file.flush()
        except OSError as error:
            folder = tempfile.gettempdir()
            raise LineageError(f"cannot sort rows in {folder} (TMPDIR): {error.strerror}") from None
        self._chunks.append(_SortedChunk(self._held[0][0], self._held[-1][0], offsets))
        self._held = []

    def batches(self, size: Callable[[], int]) -> Iterator[list[Timed]]:
        """At least one batch, each of about as many rows as `size` then gives."""
        if not self.rows:
            return iter([[]])
        batches = self._in_order(size)
        return batches if self._by_time else chain.from_iterable(map(_catalog_first, batches))

    def _in_order(self, size: Callable[[], int]) -> Iterator[list[Timed]]:
        if not self._chunks:
            return _batches(self._held, size)
        self._spill()
        chunks = sorted(self._chunks, key=itemgetter(0, 1))
        if all(one.last <= other.first for one, other in pairwise(chunks)):
            return _batches(chain.from_iterable(map(self._read, chunks)), size)
        return _batches(heapq.merge(*map(self._read, self._chunks), key=_AT), size)

    def _read(self, chunk: _SortedChunk) -> Iterator[Timed]:
        return chain.from_iterable(map(self._block_at, chunk.offsets))

    def _block_at(self, offset: int) -> Iterable[Timed]:
        assert self._file is not None
        self._file.seek(offset)
        return _unpacked(*pickle.load(self._file))

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _catalog_first(batch: list[Timed]) -> Iterator[list[Timed]]:
    """A snapshot's catalog entries are a batch of their own, so that the rest can use them."""
    assets = [timed for timed in batch if isinstance(timed[1], Asset)]
    return filter(None, [assets, [timed for timed in batch if not isinstance(timed[1], Asset)]])


def _packed(block: list[Timed]) -> tuple[object, ...]:
    """Statements and columns pickle several times as fast field by field, and without times."""
    times, records = zip(*block, strict=True)
    others = [(n, _plain(r)) for n, r in enumerate(records) if type(r) is not Statement]
    statements = [r for r in records if type(r) is Statement] if others else records
    fields = list(zip(*statements, strict=True))
    if fields:
        fields[_TIME_FIELD] = (None,) * len(statements)
    return times, fields, others


def _plain(record: Record) -> object:
    if type(record) is not Asset or not record.columns:
        return record
    name, kind, columns, *rest = _ASSET_FIELDS(record)
    return [name, kind, tuple(zip(*columns, strict=True)), *rest]


def _unpacked(
    times: tuple[int, ...], fields: list[tuple[Any, ...]], others: list[tuple[int, Any]]
) -> Iterable[Timed]:
    records: list[Any] = list(all_as(Statement, zip(*fields, strict=True)))
    for place, record in others:
        if type(record) is list:
            name, kind, columns, *rest = record
            columns = all_as(Column, zip(*columns, strict=True))
            records.insert(place, Asset(name, kind, columns, *rest))
        else:
            records.insert(place, record)
    return zip(times, records, strict=True)


def _credible(records: Iterable[Record], latest: datetime) -> Iterator[Record]:
    """An execution dated after `latest` is only a problem. A description just loses its date."""
    for record in records:
        if isinstance(record, Statement | NativeLineage):
            at, where = record.at, record.id
        elif isinstance(record, JobRun):
            times = filter(None, (record.started_at, record.ended_at))
            at, where = max(times, default=None), record.run_id
        else:
            at, where = getattr(record, "changed_at", None), type(record).__name__
        if at is None or at <= latest:
            yield record
            continue
        where = record.name.name if isinstance(record, Asset | Definition) else where
        yield Unreadable(future_time(to_micros(at)), where)
        if isinstance(record, Asset | Definition | Routine | Code):
            yield replace(record, changed_at=None)


def _untimed(records: Iterable[Record], now: int) -> Iterator[Timed]:
    return zip(repeat(0), _credible(records, from_micros(latest_credible(now))))


def _timed(records: Iterable[Record], now: int) -> Iterator[Timed]:
    limit = latest_credible(now)
    latest = from_micros(limit)
    for record in records:
        if not isinstance(record, (Statement, NativeLineage)):
            yield from zip(repeat(0), _credible([record], latest))
        elif record.at is None:
            now += 1
            yield now, record
        elif (at := to_micros(record.at)) <= limit:
            yield at, record
        else:
            yield 0, Unreadable(future_time(at), record.id)


def _batches(timed: Iterable[Timed], size: Callable[[], int]) -> Iterator[list[Timed]]:
    """A repository's files are never parted, since any of them may need any other."""
    batch: list[Timed] = []
    characters, rows, has_files = 0, size(), False
    for item in timed:
        record = item[1]
        if type(record) is Code and record.template is not None:
            has_files = True
        if (len(batch) >= rows or characters >= _BATCH_CHARACTERS) and not has_files:
            # Rows of one instant stay together, up to twice the size, so they can be reordered.
            is_cut = item[0] != batch[-1][0] or not item[0] or len(batch) >= 2 * rows
            if is_cut or characters >= 2 * _BATCH_CHARACTERS:
                yield batch
                batch, characters, rows = [], 0, size()
        batch.append(item)
        characters += len(getattr(record, "text", ""))
    if batch:
        yield batch
