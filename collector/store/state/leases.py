"""Holding a source, so that one sync at a time collects it."""

import fcntl
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import IO

from sqlalchemy import BigInteger, ColumnElement, Update, cast, func, select

from collector.model.errors import LineageError
from collector.model.times import span_micros
from collector.store.db import Db
from collector.store.store import Store, StoreError
from collector.store.tables.progress import sources

_RENEWALS_PER_TERM = 4


class SourceBusy(LineageError):
    """Another sync holds the source."""


class LeaseLost(LineageError):
    """Another sync took the source over while this one was paused."""


@dataclass(frozen=True, slots=True)
class Lease:
    """Another process may act for the holder, with a lease of the same fields."""

    store: Store
    source_id: int
    name: str
    holder: str

    @contextmanager
    def writing(self, *, repeatable: bool = False) -> Iterator[Db]:
        """A transaction that begins only if the source is still ours."""
        with self.store.writing(repeatable=repeatable) as db:
            if _holder(db, self.source_id) != self.holder:
                raise LeaseLost(f"source {self.name} was taken over by another sync")
            yield db


@contextmanager
def hold_source(store: Store, source_id: int, name: str, term: timedelta) -> Iterator[Lease]:
    """A dead holder is replaced at once. On PostgreSQL, a stalled one is after `term`."""
    holder = f"{socket.gethostname()} pid {os.getpid()} ({uuid.uuid4().hex[:8]})"
    lease = Lease(store, source_id, name, holder)
    with _renewed(lease, term) if store.file is None else _file_locked(lease, store.file):
        try:
            yield lease
        finally:
            with suppress(StoreError, LeaseLost), lease.writing() as db:
                db.update(sources, [{"id": source_id, "holder": None, "held_until": None}])


def live_holder(store: Store, db: Db, source_id: int) -> str | None:
    """Who holds the source now."""
    if store.file is None:
        holder = _holder(db, source_id, sources.c.held_until > _server_time())
        return holder if holder and store.is_present(db, holder) else None
    if holder := _holder(db, source_id):
        with suppress(OSError), _lock_file(store.file, source_id).open() as lock:
            return None if _lock(lock, fcntl.LOCK_SH) else holder
    return None


def _holder(db: Db, source_id: int, *conditions: ColumnElement[bool]) -> str | None:
    found: str | None = db.execute(
        select(sources.c.holder).where(sources.c.id == source_id, *conditions)
    ).scalar()
    return found


def _busy(name: str, holder: str | None) -> SourceBusy:
    by = f" by {holder}" if holder else ""
    return SourceBusy(f"source {name} is already being synced{by}; try again when that ends")


def _lock_file(store_file: Path, source_id: int) -> Path:
    return Path(f"{store_file.resolve()}.locks", str(source_id))


def _lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _file_locked(lease: Lease, file: Path) -> Iterator[None]:
    store, path = lease.store, _lock_file(file, lease.source_id)
    try:
        path.parent.mkdir(exist_ok=True)
        lock = path.open("a+")
    except OSError as error:
        raise StoreError(f"store {store.label}: cannot lock {path}: {error.strerror}") from error
    with lock:
        while not _lock(lock, fcntl.LOCK_EX):
            # A lock that can be shared is only `live_holder` looking, and is soon gone.
            if not _lock(lock, fcntl.LOCK_SH):
                with store.reading() as db:
                    raise _busy(lease.name, _holder(db, lease.source_id))
            fcntl.flock(lock, fcntl.LOCK_UN)
            time.sleep(0.01)
        with store.writing() as db:
            db.update(sources, [{"id": lease.source_id, "holder": lease.holder}])
        yield


def _server_time() -> ColumnElement[int]:
    # Replicas' clocks differ, so terms are measured on the server's.
    return cast(func.extract("epoch", func.clock_timestamp()) * 1_000_000, BigInteger)


@contextmanager
def _renewed(lease: Lease, term: timedelta) -> Iterator[None]:
    """Renews the term in the background, with a connection open as a sign of life."""
    store = lease.store

    def refuse_if_held(db: Db) -> None:
        if holder := live_holder(store, db, lease.source_id):
            raise _busy(lease.name, holder)

    # Asked twice, so that a refusal does not wait for the writer's lock.
    with store.reading() as db:
        refuse_if_held(db)
    ours = sources.update().where(sources.c.id == lease.source_id)
    extended = ours.values(held_until=_server_time() + span_micros(term))
    with ExitStack() as opening:
        line = opening.enter_context(store.presence(lease.holder))
        with store.writing() as db:
            refuse_if_held(db)
            db.execute(extended.values(holder=lease.holder))
        renewal = extended.where(sources.c.holder == lease.holder)
        heartbeat = _Heartbeat(lease, renewal, term / _RENEWALS_PER_TERM, opening.pop_all(), line)
    heartbeat.start()
    try:
        yield
    finally:
        heartbeat.stop.set()


class _Heartbeat(threading.Thread):
    def __init__(
        self, lease: Lease, renewal: Update, every: timedelta, presence: ExitStack, line: Db
    ) -> None:
        super().__init__(name=f"lease {lease.name}", daemon=True)
        self._lease = lease
        self._renewal = renewal
        self._seconds = every.total_seconds()
        self._first = presence, line
        self.stop = threading.Event()

    def run(self) -> None:
        presence, line = self._first
        with suppress(StoreError), presence:
            self._beat(line)
        # The server was restarted, or the connection cut.
        while not self.stop.wait(min(self._seconds, 1)):
            with suppress(StoreError), self._lease.store.presence(self._lease.holder) as line:
                self._beat(line)

    def _beat(self, line: Db) -> None:
        while not self.stop.is_set():
            line.execute(self._renewal)
            self.stop.wait(self._seconds)
