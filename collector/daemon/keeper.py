"""Keeps one source synced.

The time of a source's next sync is in the store, and moves only when a sync has ended. So
replicas do not repeat each other's work, missed runs come to one, and a sync whose daemon died
is still due.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from threading import Event

import structlog

from collector.daemon.sync_process import sync_in_process
from collector.daemon.tasks import Task, every
from collector.graph.errors import Conflict
from collector.model.times import iso, to_micros, utc_now
from collector.settings.schedule import parse_schedule
from collector.settings.schema import Settings
from collector.store.db import Db
from collector.store.state.leases import Lease, LeaseLost, SourceBusy, hold_source, live_holder
from collector.store.state.progress import (
    SyncRow,
    recent_syncs,
    register_source,
    save_report,
    start_sync,
)
from collector.store.state.status import Turn, failures_in_a_row, set_next_run, turn_of
from collector.store.store import Store
from collector.sync.report import Report
from collector.sync.sources import open_source

_LOOK_EVERY = timedelta(seconds=1)
_MOST_DOUBLINGS = 16

log = structlog.get_logger()


class Keeper:
    def __init__(
        self, store: Store, settings: Settings, name: str, count: Callable[[SyncRow], None]
    ) -> None:
        """Raises UsageError for settings that could never work. `count` gets each ended sync."""
        self._store = store
        self._settings = settings
        self._name = name
        self._count = count
        self._own = own = settings.sources[name]
        self._trigger = parse_schedule(own.schedule, own.schedule_timezone, own.jitter)
        # A source that is off may lack its credentials.
        self._namespace = open_source(name, settings).namespace if own.enabled else own.namespace
        self._has_started = False
        self._requested = Event()
        self._not_before = 0.0

    @property
    def task(self) -> Task:
        return Task(f"sync {self._name}", every(_LOOK_EVERY), self._look)

    def request(self) -> None:
        """A sync now, whatever the schedule and the settings' `enabled` say."""
        open_source(self._name, self._settings)
        with self._store.reading() as db:
            turn = turn_of(db, self._name)
            if turn and live_holder(self._store, db, turn.source_id):
                raise Conflict(f"source {self._name} is already being synced")
        self._requested.set()

    def _look(self, stop: Event) -> None:
        turn = self._turn()
        if turn is None or not self._is_due(turn):
            return
        term = self._settings.daemon.lease
        with (
            suppress(SourceBusy),
            hold_source(self._store, turn.source_id, self._name, term) as lease,
        ):
            # Another replica may have finished since we looked.
            turn = self._turn()
            if turn and turn.source_id == lease.source_id and self._is_due(turn):
                self._sync(lease, stop)

    def _is_on(self, turn: Turn) -> bool:
        return self._own.enabled and turn.enabled

    def _is_due(self, turn: Turn) -> bool:
        is_time = (turn.next_run_at or 0) <= to_micros(utc_now())
        is_time = is_time and time.monotonic() >= self._not_before
        return self._requested.is_set() or (self._is_on(turn) and is_time)

    def _turn(self) -> Turn | None:
        """Enters the source in the store, and keeps its next run in step with its switch."""
        with self._store.reading() as db:
            turn = turn_of(db, self._name)
        if turn is None and not (self._own.enabled or self._requested.is_set()):
            return None
        if turn and self._has_started and self._is_on(turn) == (turn.next_run_at is not None):
            return turn
        with self._store.writing() as db:
            if turn is None or self._own.enabled:
                register_source(db, self._name, self._own.type, self._namespace)
            if turn := turn_of(db, self._name):
                turn = turn._replace(
                    next_run_at=to_micros(utc_now()) if self._is_on(turn) else None
                )
                set_next_run(db, turn.source_id, turn.next_run_at)
        self._has_started = True
        return turn

    def _sync(self, lease: Lease, stop: Event) -> None:
        self._requested.clear()
        started = utc_now()
        with self._store.reading() as db:
            before = self._latest(db)
        error = sync_in_process(lease, self._settings, stop)
        if error and not stop.is_set():
            log.error("sync failed", source=self._name, error=error)
        # A store that cannot take the next run's time must not have the warehouse read non-stop.
        self._not_before = time.monotonic() + self._settings.daemon.retry.total_seconds()
        with suppress(LeaseLost), lease.writing() as db:
            sync = self._latest(db)
            if sync is None or (before and sync.id == before.id):
                if stop.is_set():
                    return
                start_sync(db, lease.source_id, to_micros(started))
            sync = self._close(db, error, was_stopped=stop.is_set())
            if not (error and stop.is_set()):
                self._plan_next(db, lease.source_id, started)
            self._count(sync)
            if sync.status == "failed" and not error:
                log.error("sync failed", source=self._name, error=sync.error)
        self._not_before = 0.0

    def _latest(self, db: Db) -> SyncRow | None:
        return next(iter(recent_syncs(db, source=self._name, limit=1)), None)

    def _close(self, db: Db, error: str | None, *, was_stopped: bool) -> SyncRow:
        """Ends the record of a sync whose own process could not."""
        [sync] = recent_syncs(db, source=self._name, limit=1)
        if sync.status != "running":
            return sync
        now, status = to_micros(utc_now()), "interrupted" if was_stopped or not error else "failed"
        report = Report(sync.id, self._name).as_json() | sync.report
        report |= {"status": status, "error": error, "seconds": (now - sync.started_at) / 1e6}
        save_report(db, sync.id, report, status, now)
        return sync._replace(status=status, report=report)

    def _plan_next(self, db: Db, source_id: int, started: datetime) -> None:
        turn, now = turn_of(db, self._name), utc_now()
        if turn is None or not self._is_on(turn):
            return
        at = to_micros(self._trigger.get_next_fire_time(started, now))
        if failures := failures_in_a_row(db, source_id, _MOST_DOUBLINGS):
            wait = self._settings.daemon.retry.total_seconds() * 2 ** (failures - 1)
            at = min(at, to_micros(now) + int(wait * 1e6))
        set_next_run(db, source_id, at)
        log.info("next sync planned", source=self._name, at=iso(at))
