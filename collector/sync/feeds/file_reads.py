"""Reading only the files that are new or changed, or of which another read could give more."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain

from collector.model.connector import Files
from collector.model.keys import key_of
from collector.model.problems import ProblemCode
from collector.model.records import NativeLineage, Record, RunStatus, Statement, Unreadable
from collector.model.times import latest_credible, span_micros, to_micros
from collector.store.db import Db
from collector.store.state.files import (
    ReadFile,
    catalog_key,
    definitions_key,
    listings_key,
    remove_files,
    save_files,
)
from collector.sync.feeds.blocks import in_blocks
from collector.sync.feeds.known_files import KnownFiles, Summary
from collector.sync.plan.builder import Plan

# Another try may succeed.
WORKER_FAILURES = {ProblemCode.TIMEOUT, ProblemCode.OUT_OF_MEMORY, ProblemCode.WORKER_DIED}
_SUCCEEDED = RunStatus.SUCCEEDED
_ALL_TIME = -(2**62), 2**62


class SnapshotFiles:
    """A snapshot's files complete each other, so all of them are read, or none."""

    def __init__(self, known: KnownFiles, relation: str, files: Files) -> None:
        self._known, self._relation, self._files = known, relation, files
        self._summary = Summary()
        self._is_whole, self._is_parsed = True, False
        self._earlier = [key for key, file in known.stored.items() if file.relation == relation]
        found = [known.unchanged(*each) for each in files.versions.items()]
        same = [file for file in found if file and file.relation == relation]
        with known.store.reading() as db:
            self._definitions = definitions_key(db)
            keys = listings_key(db, known.writer.source_id), self._definitions
        is_same = len(same) == len(found) == len(self._earlier)
        self.left_out = same if is_same and all(file.catalog in keys for file in same) else []

    def begin(self, db: Db) -> None:
        """If the files are read, the store may from here on hold part of another version."""
        if self.left_out:
            return
        remove_files(db, self._known.writer.source_id, self._earlier)
        for key in self._earlier:
            del self._known.stored[key]

    def records(self) -> Iterator[Record]:
        self._summary = Summary()
        yield from self._files.notices()
        for record in () if self.left_out else self._files.read(list(self._files.versions)):
            self._summary.take(record)
            yield record

    def observe(self, plan: Plan) -> None:
        self._is_whole &= not (plan.counts.problem or plan.counts.partial)
        self._is_parsed |= bool(plan.counts.statements)

    def finish(self, db: Db) -> None:
        known, versions = self._known, self._files.versions
        if self.left_out or not (self._is_whole and all(versions.values())):
            return
        source_id = known.writer.source_id
        catalog = self._definitions if self._is_parsed else listings_key(db, source_id)
        # The first file stands for the records of all.
        summary, files = self._summary, []
        for id_, version in versions.items():
            said = known.version(version or ""), None, None, catalog, summary.as_json()
            files.append(ReadFile(key_of(id_), self._relation, *said))
            summary = Summary()
        save_files(db, source_id, files)


@dataclass(slots=True)
class _Reading:
    """What one file of history has given."""

    summary: Summary = field(default_factory=Summary)
    # The first and last time of its rows. A row without one may stand anywhere.
    span: tuple[int, ...] = ()
    is_whole: bool = True
    has_gaps: bool = False

    def watched(self, records: Iterable[Record], latest: int) -> Iterator[list[Record]]:
        """In blocks, each of which is looked over at once."""
        span, is_dated = list[datetime](), True
        for block in in_blocks(records):
            others = [r for r in block if type(r) is not Statement or r.status is not _SUCCEEDED]
            self.summary.take_seen(len(block) - len(others))
            for record in others:
                self.summary.take(record)
                self.is_whole &= not isinstance(record, Unreadable)
            given = [r.at for r in block if isinstance(r, (Statement, NativeLineage))]
            is_dated &= all(given)
            if times := [*filter(None, given), *span]:
                span = [min(times), max(times)]
            yield block
        if span:
            self.span = tuple(map(to_micros, span))
            self.is_whole &= self.span[1] <= latest
        if not is_dated:
            self.span = _ALL_TIME


class ExportFiles:
    """Files of history, each of which is read or left out by itself."""

    def __init__(self, known: KnownFiles, relation: str, files: Files) -> None:
        self._known, self._relation, self._files = known, relation, files
        self._readings: dict[str, _Reading] = {}
        with known.store.reading() as db:
            # What its own history creates is known only to later rows, which `_is_touched` finds.
            self._catalog = catalog_key(db, without_ddl_of=known.writer.source_id)
        found = ((id_, known.unchanged(id_, version)) for id_, version in files.versions.items())
        self._unchanged = {
            id_: file for id_, file in found if file and file.catalog in (None, self._catalog)
        }

    @property
    def left_out(self) -> list[ReadFile]:
        return [file for id_, file in self._unchanged.items() if id_ not in self._readings]

    @property
    def left_out_times(self) -> list[int]:
        times = (at for file in self.left_out for at in (file.first_at, file.last_at))
        return [at for at in times if at is not None and at not in _ALL_TIME]

    def records(self) -> Iterator[Record]:
        return chain.from_iterable(self._parts())

    def _parts(self) -> Iterator[Iterable[Record]]:
        self._readings = {}
        yield self._files.notices()
        changed = [id_ for id_ in self._files.versions if id_ not in self._unchanged]
        if changed and any(file.first_at in _ALL_TIME for file in self._unchanged.values()):
            # Rows without times are in the order of their files, so that order is kept.
            changed = list(self._files.versions)
        for id_ in changed:
            yield self._read(id_)
        spans = [reading.span for reading in self._readings.values() if reading.span]
        read_to = max(self.left_out_times, default=0)
        for id_, file in self._unchanged.items():
            if id_ not in self._readings and any(self._is_touched(file, s, read_to) for s in spans):
                yield self._read(id_)

    def _read(self, id_: str) -> Iterator[Record]:
        reading = self._readings[id_] = _Reading()
        latest = latest_credible(self._known.writer.now)
        return chain.from_iterable(reading.watched(self._files.read([id_]), latest))

    def _is_touched(self, file: ReadFile, span: tuple[int, ...], read_to: int) -> bool:
        """Whether new rows within the `span` may share temporary tables with the file's.

        A new row may change what the rows after it meant. It may also need those before it: the
        further it lies behind `read_to`, the more of their tables retention may have taken.
        """
        if file.first_at is None or file.last_at is None:
            return False
        first, last = span
        lifetime = span_micros(self._known.settings.retention.temp_tables)
        since = first - min(max(read_to - first, 0), lifetime)
        has_gaps = file.catalog is not None
        return file.last_at >= since and (has_gaps or file.first_at <= last + lifetime)

    def observe(self, plan: Plan) -> None:
        """Rows do not know their files, so a gap counts for each file that spans its time."""
        unclear = [played for played in plan.played if played.outcome.gaps]
        gaps = sorted(played.row.at for played in unclear)
        failures = sorted(
            row.at
            for row, outcome, _, _ in unclear
            if any(problem.code in WORKER_FAILURES for problem in outcome.problems)
        )
        for reading in self._readings.values():
            reading.has_gaps |= _any_within(gaps, reading.span)
            reading.is_whole &= not _any_within(failures, reading.span)

    def finish(self, db: Db) -> None:
        known, whole = self._known, []
        for id_, reading in self._readings.items():
            if reading.is_whole and (version := self._files.versions[id_]):
                first, last = reading.span or (None, None)
                catalog = self._catalog if reading.has_gaps else None
                said = known.version(version), first, last, catalog, reading.summary.as_json()
                whole.append(ReadFile(key_of(id_), self._relation, *said))
        remove_files(db, known.writer.source_id, list(map(key_of, self._readings)))
        save_files(db, known.writer.source_id, whole)


def _any_within(times: list[int], span: tuple[int, ...]) -> bool:
    return bool(span) and bisect_left(times, span[0]) < bisect_right(times, span[1])
