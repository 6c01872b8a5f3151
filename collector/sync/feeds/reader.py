"""Reading one feed: its slices, its retries and its cursor."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import chain, pairwise
from threading import Event
from typing import Protocol

import structlog
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from collector.model.connector import (
    ConnectorError,
    Export,
    Feed,
    History,
    Snapshot,
    Stored,
    Window,
    WindowTooLarge,
)
from collector.model.keys import key_of
from collector.model.problems import LOSSY_HISTORY
from collector.model.records import Ignored, NativeLineage, Notice, Origin, Record, Statement
from collector.model.times import from_micros, iso, to_micros
from collector.store.db import Db
from collector.store.merge.reads import save_read_period
from collector.store.merge.static_lineage import current_owners
from collector.store.state.problems import mend_covered
from collector.store.state.progress import Cursor, cursors_of, remove_cursor, save_cursor
from collector.store.store import Store
from collector.sync.commit import Committer, Then
from collector.sync.feeds.blocks import in_blocks
from collector.sync.feeds.file_reads import ExportFiles, SnapshotFiles
from collector.sync.feeds.known_files import KnownFiles, report_unchanged
from collector.sync.feeds.outdated import retire_outdated
from collector.sync.feeds.posted import are_events_arriving
from collector.sync.feeds.spool import Spool
from collector.sync.feeds.windows import advanced, next_read
from collector.sync.report import RelationReport
from collector.sync.sources import Source

_SHORTEST_SLICE = timedelta(minutes=1)
_LONGEST_WAIT_SECONDS = 60
# After this many slices in a row have fitted, a halved slice grows again.
_STEADY_SLICES = 4
# A multiple of a block's rows.
_ROWS_PER_UPDATE = 2_000

log = structlog.get_logger()


class Progress(Protocol):
    def __call__(self, relation: str, rows: int, fraction: float | None) -> None: ...


@dataclass(frozen=True, slots=True)
class FeedReader:
    store: Store
    source: Source
    committer: Committer
    check_stop: Callable[[], None]
    since: datetime | None
    until: datetime | None
    stop: Event
    progress: Progress
    # Without it, every file is read.
    known: KnownFiles | None = None

    def is_needed(self, feed: Feed) -> bool:
        return not (isinstance(feed, Snapshot) and feed.is_gone) or self._cursor(feed) is not None

    def _cursor(self, feed: Feed) -> Cursor | None:
        with self.store.reading() as db:
            return cursors_of(db, self.committer.writer.source_id).get(feed.relation)

    def read(self, feed: Feed, report: RelationReport) -> None:
        cursor = self._cursor(feed)
        match feed:
            case Snapshot():
                self._snapshot(feed, cursor, report)
            case History() if feed.lossy:
                self._lossy_history(feed, feed.lossy, cursor, report)
            case History():
                self._history(feed, cursor, report)
            case Export():
                self._export(feed, cursor, report)

    def _snapshot(self, feed: Snapshot, cursor: Cursor | None, report: RelationReport) -> None:
        writer, stored = self.committer.writer, Stored()
        known = self.known
        reread = known is not None and known.reread
        last_read = from_micros(cursor.position) if cursor and not reread else None
        owner_key = partial(key_of, self.source.name, feed.relation)
        read: Callable[[], Iterable[Record]] = partial(feed.read, last_read)
        if feed.update:
            with self.store.reading() as db:
                owners = current_owners(db, writer.source_id, feed.relation)
            stored = Stored(lambda id_: owner_key(id_) in owners)
            read = partial(feed.update, last_read, stored)

        moved = Cursor(
            feed.relation, "snapshot", cursor.start if cursor else writer.now, writer.now
        )
        files = SnapshotFiles(known, feed.relation, feed.files) if known and feed.files else None
        if files:
            with self.committer.writing() as db:
                files.begin(db)
            read = files.records

        def finish(db: Db) -> None:
            whole = not feed.partial and not stored.keeps_all
            retire_outdated(db, writer, feed, is_whole=whole, kept=stored.kept, owner_key=owner_key)
            self._save(moved, db)
            if files:
                files.finish(db)

        with self._spool(read, report, by_time=False) as spool:
            self._store(spool, feed, report, finish, files)

    def _export(self, feed: Export, cursor: Cursor | None, report: RelationReport) -> None:
        # A read within limits leaves out rows, and is how a stretch is asked for again.
        known = None if self.since or self.until else self.known
        files = ExportFiles(known, feed.relation, feed.files) if known and feed.files else None
        read = files.records if files else lambda: self._within_limits(feed.read())
        with self._spool(read, report) as spool:
            offered = [*spool.span, *(files.left_out_times if files else ())]
            times = [*offered, *(cursor[2:] if cursor else ())]

            def finish(db: Db) -> None:
                if times:
                    spanned = Cursor(feed.relation, "export", min(times), max(times))
                    span = (min(offered), max(offered)) if offered else ()
                    self._save_history(feed, spanned, span, db)
                if feed.covers:
                    mend_covered(db, self.committer.writer, feed.relation, feed.covers)
                if files:
                    files.finish(db)

            self._store(spool, feed, report, finish, files)

    def _within_limits(self, records: Iterable[Record]) -> Iterable[Record]:
        if not self.since and not self.until:
            return records
        return (Ignored("outside_window") if self._is_outside(r) else r for r in records)

    def _is_outside(self, record: Record) -> bool:
        at = record.at if isinstance(record, Statement | NativeLineage) else None
        return bool(at and ((self.since and at < self.since) or (self.until and at >= self.until)))

    def _lossy_history(
        self, feed: History, why: str, cursor: Cursor | None, report: RelationReport
    ) -> None:
        committer, writer = self.committer, self.committer.writer
        with committer.writing() as db:
            if are_events_arriving(db, self.source.name, writer.now):
                # A cursor that no longer moves would show the source as ever further behind.
                remove_cursor(db, writer.source_id, feed.relation)
                return
        committer.report.note(feed.relation, Notice(LOSSY_HISTORY, why))
        self._history(feed, cursor, report)

    def _history(self, feed: History, cursor: Cursor | None, report: RelationReport) -> None:
        committer = self.committer
        settings, now = self.source.settings, from_micros(committer.writer.now)
        (first, last), cursor, gap = next_read(feed, settings, cursor, now, self.since, self.until)
        if gap:
            committer.report.note(feed.relation, gap)
        if cursor is None and first < last:
            # Should the first read fail, later syncs still start here, however long that lasts.
            cursor = advanced(None, feed.relation, Window(first, first))
            with committer.writing() as db:
                self._save(cursor, db)
        longest = settings.slice or feed.slice
        start, length, steady = first, longest, 0
        while start < last:
            window = Window(start, min(start + length, last))
            try:
                spool = self._spool(partial(feed.read, window), report)
            except WindowTooLarge:
                length, steady = (window.end - start) / 2, 0
                if length < _SHORTEST_SLICE:
                    raise
                continue
            cursor = advanced(cursor, feed.relation, Window(first, window.end))
            with spool:
                span = to_micros(first), to_micros(window.end)
                finish = partial(self._save_history, feed, cursor, span)
                self._store(spool, feed, report, finish)
            report.since, report.until = iso(to_micros(first)), iso(to_micros(window.end))
            self.progress(feed.relation, report.rows, (window.end - first) / (last - first))
            start, steady = window.end, steady + 1
            if steady % _STEADY_SLICES == 0:
                length = min(length * 2, longest)

    def _save(self, cursor: Cursor, db: Db) -> None:
        save_cursor(db, self.committer.writer.source_id, cursor)

    def _save_history(self, feed: Feed, cursor: Cursor, span: tuple[int, ...], db: Db) -> None:
        """`span` is the first and last time of what this sync has read, if it read anything."""
        self._save(cursor, db)
        writer, collected = self.committer.writer, self.source.settings.reads
        if collected and isinstance(feed, History) and not feed.reads:
            return
        if span and feed.origin is Origin.COLLECTED and self.source.connector.info.dialect:
            save_read_period(db, writer, feed.relation, *span, collected=collected)

    def _spool(
        self, read: Callable[[], Iterable[Record]], report: RelationReport, *, by_time: bool = True
    ) -> Spool:
        settings = self.source.settings
        backoff = settings.backoff.total_seconds()
        attempts = Retrying(
            retry=retry_if_exception(_is_transient),
            stop=stop_after_attempt(settings.attempts),
            wait=wait_random_exponential(backoff * 2, _LONGEST_WAIT_SECONDS, min=backoff),
            sleep=self._wait,
            before_sleep=lambda state: log.warning(
                "retrying", relation=report.relation, attempt=state.attempt_number
            ),
            reraise=True,
        )
        now = self.committer.writer.now
        blocks = partial(self._watched, read, report)
        return attempts(lambda: Spool(chain.from_iterable(blocks()), now, by_time=by_time))

    def _wait(self, seconds: float) -> None:
        self.stop.wait(seconds)
        self.check_stop()

    def _watched(
        self, read: Callable[[], Iterable[Record]], report: RelationReport
    ) -> Iterator[list[Record]]:
        self.check_stop()
        rows = 0
        for block in in_blocks(read()):
            rows += len(block)
            if rows % _ROWS_PER_UPDATE == 0:
                self.check_stop()
                self.progress(report.relation, report.rows + rows, None)
            yield block

    def _store(
        self,
        spool: Spool,
        feed: Feed,
        report: RelationReport,
        finish: Then | None,
        files: ExportFiles | SnapshotFiles | None = None,
    ) -> None:
        observe = files.observe if files else None
        batches = spool.batches(self.committer.batch_rows)
        for batch, coming in pairwise(chain(batches, [[]])):
            self.check_stop()
            self.committer.commit(feed, batch, coming, None if coming else finish, observe)
            report.rows += len(batch)
            if not isinstance(feed, History):
                self.progress(feed.relation, report.rows, report.rows / max(spool.rows, 1))
        if files:
            report_unchanged(files.left_out, self.committer.report, report)


def _is_transient(error: BaseException) -> bool:
    return (
        isinstance(error, ConnectorError) and error.transient and type(error) is not WindowTooLarge
    )
