"""The events that a warehouse posts to its source, in the warehouse's own format.

They hold SQL with its literals, so they are never queued: each is planned and stored before its
sender gets a reply.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from queue import SimpleQueue
from threading import Event, Lock
from typing import Self

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from collector.exchange.openlineage.receiving import POSTS_A_SYNC
from collector.exchange.openlineage.storing import report_so_far
from collector.graph.errors import Conflict, NotFound
from collector.model.connector import EventReader, Export, InputError
from collector.model.errors import UsageError
from collector.model.records import Record
from collector.model.times import Clock, span_micros, to_micros, utc_now
from collector.settings.schema import Settings
from collector.store.db import Db
from collector.store.merge.catalog import register_namespace
from collector.store.merge.flows import Writer
from collector.store.merge.reads import save_read_period
from collector.store.state.leases import Lease, SourceBusy, hold_source
from collector.store.state.problems import open_rows_by_code
from collector.store.state.progress import (
    cursors_of,
    is_enabled,
    recent_syncs,
    register_source,
    save_report,
    start_sync,
)
from collector.store.state.reader import StateReader
from collector.store.store import Store
from collector.sync.commit import Committer
from collector.sync.feeds.posted import events_source
from collector.sync.feeds.reader import FeedReader
from collector.sync.plan.planner import Planner
from collector.sync.report import RelationReport, Report
from collector.sync.sources import Source, open_source
from collector.workers.workers import Workers

_PATIENCE_SECONDS = 20


class PostedEvents:
    """Safe to share between threads."""

    def __init__(self, store: Store, settings: Settings, clock: Clock = utc_now) -> None:
        self._store = store
        self._settings = settings
        self._clock = clock
        self._opening = Lock()
        self._open = ExitStack()
        self._workers: Workers | None = None
        self._inlets: dict[str, _Inlet] = {}

    def receive(self, name: str, event: object) -> None:
        """What the event says is committed when this returns."""
        inlet = self._inlet(name)
        with self._store.reading() as db:
            if not (is_enabled(db, name) and is_enabled(db, inlet.source.name)):
                raise Conflict(f"source {name} is switched off")
        try:
            records = list(inlet.reader.read_event(event))
        except InputError as error:
            raise UsageError(inlet.source.without_secrets(str(error))) from None
        inlet.commit(records)

    def _inlet(self, name: str) -> "_Inlet":
        with self._opening:
            if name not in self._inlets:
                if name not in self._settings.sources:
                    raise NotFound(f"this server's settings have no source named {name}")
                source = open_source(name, self._settings)
                reader = self._open.enter_context(closing(source.connector))
                if not isinstance(reader, EventReader):
                    raise Conflict(f"a source of type {source.settings.type} takes no events")
                if self._workers is None:
                    workers = Workers.configured(self._settings.parsing)
                    self._workers = self._open.enter_context(workers)
                source = replace(source, name=events_source(name))
                self._inlets[name] = _Inlet(
                    self._store, self._settings, self._clock, self._workers, source, reader
                )
            return self._inlets[name]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()
        self._workers, self._inlets = None, {}


@dataclass
class _Inlet:
    """One source's events. Those that arrive during a commit share the next one."""

    _store: Store
    _settings: Settings
    _clock: Clock
    _workers: Workers
    source: Source
    reader: EventReader

    def __post_init__(self) -> None:
        self._waiting: SimpleQueue[tuple[Sequence[Record], Future[None]]] = SimpleQueue()
        self._committing = Lock()

    def commit(self, records: Sequence[Record]) -> None:
        stored: Future[None] = Future()
        self._waiting.put((records, stored))
        with self._committing:
            if not stored.done():
                self._commit_waiting()
        stored.result()

    def _commit_waiting(self) -> None:
        group = [self._waiting.get() for _ in range(self._waiting.qsize())]
        try:
            with self._held() as lease:
                self._sync(lease, [record for records, _ in group for record in records])
        except Exception as error:
            for _, stored in group:
                stored.set_exception(error)
        else:
            for _, stored in group:
                stored.set_result(None)

    @contextmanager
    def _held(self) -> Iterator[Lease]:
        """Replicas take turns, since one event may name a scratch table that another filled."""
        source, term = self.source, self._settings.daemon.lease
        with self._store.writing() as db:
            id_ = register_source(db, source.name, source.settings.type, source.namespace)
        attempts = Retrying(
            retry=retry_if_exception_type(SourceBusy),
            stop=stop_after_delay(_PATIENCE_SECONDS),
            wait=wait_fixed(0.02),
            reraise=True,
        )
        with ExitStack() as stack:
            yield attempts(
                lambda: stack.enter_context(hold_source(self._store, id_, source.name, term))
            )

    def _sync(self, lease: Lease, records: Sequence[Record]) -> None:
        source, relation = self.source, self.reader.event_relation
        with lease.writing() as db:
            writer, report = self._this_hours_sync(db, lease.source_id)
        planner = Planner(
            StateReader(self._store), source, self._settings, self._workers, writer.now
        )
        committer = Committer(planner, writer, report, partial(lease.writing, repeatable=True))
        feeds = FeedReader(
            self._store, source, committer, _nothing, None, None, Event(), progress=_nothing
        )
        report.relations = [RelationReport(relation, rows=report.read)]
        feeds.read(Export(relation, lambda: records), report.relations[0])
        with lease.writing() as db:
            # A listener reports every query, so the time between two events is covered too.
            if cursor := cursors_of(db, lease.source_id).get(relation):
                span = cursor.start, cursor.position
                save_read_period(db, writer, relation, *span, collected=source.settings.reads)
            report.open_problems = open_rows_by_code(db, source.name)
            save_report(db, writer.sync_id, report.as_json(), report.status, writer.now)

    def _this_hours_sync(self, db: Db, source_id: int) -> tuple[Writer, Report]:
        source, now = self.source, to_micros(self._clock())
        for last in recent_syncs(db, source=source.name, limit=1):
            if last.status == "succeeded" and last.started_at > now - span_micros(POSTS_A_SYNC):
                report = report_so_far(last.id, source.name, last.report)
                report.reads = last.report["reads"]
                report.disagreements = last.report["disagreements"]["executions"]
                return Writer(source_id, last.id, now), report
        dialect = source.connector.info.dialect
        register_namespace(db, source.namespace, dialect, source.settings.aliases)
        writer = start_sync(db, source_id, now)
        return writer, Report(writer.sync_id, source.name, "succeeded")


def _nothing(*_: object, **__: object) -> None:
    """A post is short: it is not stopped, and shows no progress."""
