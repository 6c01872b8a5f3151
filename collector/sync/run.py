"""One sync of one source, from taking its lease to storing its report."""

import time
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from threading import Event
from traceback import extract_tb

import structlog

from collector.analysis.sql.masking import mask_message
from collector.model.connector import ConnectorError, Feed, InputError, LoginError
from collector.model.errors import LineageError, UsageError
from collector.model.times import Clock, to_micros, utc_now
from collector.settings.schema import Settings
from collector.store.merge.catalog import register_namespace
from collector.store.state.leases import Lease, LeaseLost, hold_source
from collector.store.state.problems import open_rows_by_code
from collector.store.state.progress import register_source, save_report, start_sync
from collector.store.state.reader import StateReader
from collector.store.store import Store, StoreError
from collector.sync.commit import Committer
from collector.sync.feeds.known_batches import KnownBatches
from collector.sync.feeds.known_files import KnownFiles
from collector.sync.feeds.reader import FeedReader, Progress
from collector.sync.next_steps import next_steps
from collector.sync.plan.planner import Planner
from collector.sync.report import RelationReport, Report
from collector.sync.retention import apply_retention
from collector.sync.sources import Source
from collector.workers.workers import Workers

log = structlog.get_logger()


class Stopped(LineageError):
    """The sync was told to stop. What it had committed stands, and the next one carries on."""


def sync_source(
    store: Store,
    source: Source,
    settings: Settings,
    workers: Workers,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    reread: bool = False,
    stop: Event | None = None,
    progress: Progress = lambda relation, rows, fraction: None,
    clock: Clock = utc_now,
    held: Lease | None = None,
) -> Report:
    """A feed that fails is in the report. Wrong input, a store's failure and a stop are raised.

    `held` is the lease of a caller that already holds the source.
    """
    stopping = stop or Event()

    def check_stop() -> None:
        if stopping.is_set():
            raise Stopped(f"the sync of {source.name} was stopped; the next one carries on")

    with nullcontext(held) if held else _hold(store, source, settings) as lease:
        with lease.writing() as db:
            dialect = source.connector.info.dialect
            register_namespace(db, source.namespace, dialect, source.settings.aliases)
            writer = start_sync(db, lease.source_id, to_micros(clock()))
        report, began = Report(writer.sync_id, source.name), time.monotonic()
        known = KnownFiles(store, source, settings, writer, reread=reread)
        stored, snapshots = StateReader(store), KnownBatches(known).plan
        planner = Planner(stored, source, settings, workers, writer.now, check_stop, snapshots)
        committer = Committer(planner, writer, report, partial(lease.writing, repeatable=True))
        reader = FeedReader(
            store, source, committer, check_stop, since, until, stopping, progress, known
        )
        try:
            with structlog.contextvars.bound_contextvars(source=source.name, sync=writer.sync_id):
                _read_feeds(reader)
        except BaseException as error:
            was_stopped = isinstance(error, Stopped | KeyboardInterrupt | SystemExit)
            report.status = "interrupted" if was_stopped else "failed"
            report.error = described(error, source)
            raise
        finally:
            planner.close()
            report.next_steps = next_steps(report, source)
            report.seconds = time.monotonic() - began
            # When the store itself failed, the next sync marks this one as interrupted.
            with suppress(StoreError, LeaseLost), lease.writing() as db:
                report.open_problems = open_rows_by_code(db, source.name)
                save_report(db, writer.sync_id, report.as_json(), report.status, to_micros(clock()))
    summary = {key: report.as_json()[key] for key in ("status", "seconds", "rows", "edges")}
    log.info("sync finished", source=source.name, sync=writer.sync_id, **summary)
    apply_retention(store, settings.retention, clock, stopping)
    return report


def _hold(store: Store, source: Source, settings: Settings) -> AbstractContextManager[Lease]:
    with store.writing() as db:
        source_id = register_source(db, source.name, source.settings.type, source.namespace)
    return hold_source(store, source_id, source.name, settings.daemon.lease)


def _read_feeds(reader: FeedReader) -> None:
    source, report = reader.source, reader.committer.report
    try:
        with closing(source.connector):
            if reader.known and (recall := getattr(source.connector, "recall_files", None)):
                recall(reader.known.relation_of)
            read = []
            for feed in filter(reader.is_needed, source.connector.feeds()):
                report.relations.append(relation := RelationReport(feed.relation))
                _read_feed(reader, feed, relation)
                read.append((feed, relation))
            for feed, relation in read:
                if relation.status == "ok" and reader.committer.planner.has_new_routines(feed):
                    _read_feed(reader, feed, relation)
    except InputError as error:
        raise UsageError(described(error, source)) from None
    except ConnectorError as error:
        report.error = described(error, source)
    worked = any(relation.status == "ok" or relation.rows for relation in report.relations)
    failed = report.error or any(relation.status != "ok" for relation in report.relations)
    report.status = "succeeded" if not failed else "partial" if worked else "failed"


def _read_feed(reader: FeedReader, feed: Feed, relation: RelationReport) -> None:
    try:
        reader.read(feed, relation)
    except Exception as error:
        relation.status, relation.error = "failed", described(error, reader.source)
        relation.remedy = getattr(error, "remedy", None)
        if isinstance(error, LineageError | InputError):
            raise
        log.error("relation not read", relation=feed.relation, error=relation.error)
        if isinstance(error, LoginError):
            raise
    else:
        log.info("relation read", relation=feed.relation, rows=relation.rows)


def described(error: BaseException, source: Source) -> str:
    if isinstance(error, ConnectorError):
        return source.explained(str(error))
    message = source.without_secrets(str(error))
    if isinstance(error, LineageError):
        return message
    # Nobody wrote this message to be shown, so it may quote SQL.
    frames = extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {mask_message(message)[:500]}".removesuffix(": ")
