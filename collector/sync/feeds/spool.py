"""Putting a feed's records in time order, on disk when they do not fit in memory."""

import heapq
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from operator import itemgetter
from typing import IO, NamedTuple, Self

from collector.model.errors import LineageError
from collector.model.problems import future_time
from collector.model.records import (
    Asset,
    Code,
    Definition,
    JobRun,
    NativeLineage,
    Record,
    Routine,
    Statement,
    Unreadable,
)
from collector.model.times import from_micros, latest_credible, to_micros
from collector.sync.plan.rows import Timed

_CHUNK_ROWS = 10_000
_BATCH_CHARACTERS = 30_000_000
_BLOCK_ROWS = 100
_AT = itemgetter(0)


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
            records = _credible(records, latest_credible(now))
            timed = _timed(records, now) if by_time else ((0, record) for record in records)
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
                block = [_flat(*timed) for timed in self._held[start : start + _BLOCK_ROWS]]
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
        assert self._file is not None
        for offset in chunk.offsets:
            self._file.seek(offset)
            for at, record in pickle.load(self._file):
                yield at, Statement._make(record) if type(record) is tuple else record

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


def _flat(at: int, record: Record) -> tuple[int, object]:
    """A plain tuple pickles several times as fast, and the time is kept beside it already."""
    return at, (*record[:2], None, *record[3:]) if type(record) is Statement else record


def _credible(records: Iterable[Record], limit: int) -> Iterator[Record]:
    """An execution dated after `limit` is only a problem. A description just loses its date."""
    latest = from_micros(limit)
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


def _timed(records: Iterable[Record], now: int) -> Iterator[Timed]:
    for record in records:
        if not isinstance(record, (Statement, NativeLineage)):
            yield 0, record
        elif record.at is None:
            now += 1
            yield now, record
        else:
            yield to_micros(record.at), record


def _batches(timed: Iterable[Timed], size: Callable[[], int]) -> Iterator[list[Timed]]:
    """A repository's files are never parted, since any of them may need any other."""
    batch: list[Timed] = []
    characters, rows, has_files = 0, size(), False
    for item in timed:
        has_files = has_files or (type(item[1]) is Code and item[1].template is not None)
        if not has_files and (len(batch) >= rows or characters >= _BATCH_CHARACTERS):
            # Rows of one instant stay together, up to twice the size, so they can be reordered.
            is_cut = item[0] != batch[-1][0] or not item[0] or len(batch) >= 2 * rows
            if is_cut or characters >= 2 * _BATCH_CHARACTERS:
                yield batch
                batch, characters, rows = [], 0, size()
        batch.append(item)
        characters += len(getattr(item[1], "text", ""))
    if batch:
        yield batch
