"""Opening a store, its transactions, and the lock that admits one writer at a time."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from sqlalchemy import (
    URL,
    BigInteger,
    ColumnElement,
    Engine,
    NullPool,
    create_engine,
    event,
    func,
    literal,
    make_url,
    select,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from collector.model.errors import LineageError, UsageError
from collector.model.keys import key_of
from collector.store import migrations
from collector.store.db import Db

_LOCK_WAIT_SECONDS = 120
PATIENCE = timedelta(seconds=30)

_WRITER_LOCK = 0x6C696E65616765
_LOCK_NOT_AVAILABLE = "55P03"
# The idle timeout is for a paused writer of another role, which we may not end.
_TAKE_WRITER_LOCK = (
    "SELECT set_config('idle_in_transaction_session_timeout', '60s', true), "
    f"set_config('lock_timeout', '1s', true), pg_advisory_xact_lock({_WRITER_LOCK}), "
    "set_config('lock_timeout', '0', true)"
)
# No timeout of the server's ends a client that was paused in the middle of a COPY.
_END_SILENT_WRITER = text(f"""
SELECT pg_terminate_backend(a.pid)
FROM pg_locks l JOIN pg_stat_activity a ON a.pid = l.pid
WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 1
  AND l.classid = {_WRITER_LOCK >> 32} AND l.objid = {_WRITER_LOCK & 0xFFFFFFFF}
  AND a.datname = current_database() AND a.wait_event_type = 'Client'
  AND a.state_change < clock_timestamp() - :patience
""")


class StoreError(LineageError):
    """The store cannot be reached, read or written just now."""


class NoStore(UsageError):
    """The SQLite file has not been made yet."""


class Store:
    """A SQLite or PostgreSQL store, migrated to this version. Safe to share between threads."""

    def __init__(
        self,
        url: str,
        *,
        create: bool = True,
        patience: timedelta = PATIENCE,
        may_be_down: bool = False,
        read_only: bool = False,
    ) -> None:
        """With `create` off, a SQLite file that does not exist is an error, and one that may not
        be written is opened for reading.

        On PostgreSQL, a writer that keeps this one waiting is cut off once it has been silent for
        `patience`, and a server that `may_be_down` is migrated when it first answers.

        A `read_only` store is neither made nor migrated. An older SQLite file is read from a copy.
        """
        self._patience = patience
        self._is_migrated = False
        address = _address(url)
        self.label = address.set(query={}).render_as_string(hide_password=True)
        self.file = Path(address.database or "") if address.drivername == "sqlite" else None
        self._errors: tuple[type[Exception], ...] = (DBAPIError, sqlite3.Error)
        self._copy_folder: TemporaryDirectory[str] | None = None
        self._is_read_only = read_only or (
            not create and self.file is not None and _is_read_only(self.file)
        )
        if read_only and self.file is not None and not self.file.exists():
            raise NoStore(f"there is no store at {self.file}")
        if self.file is None:
            self._engine = self._postgres_engine(address)
        elif self._is_read_only:
            self._engine = _read_only_engine(self.file)
        else:
            self._engine = _sqlite_engine(address, self.file, create)
        try:
            self._migrate()
        except BaseException as error:
            # A SQLite file that cannot be opened will not mend itself.
            if not (may_be_down and self.file is None and isinstance(error, StoreError)):
                self.close()
                raise

    def _postgres_engine(self, address: URL) -> Engine:
        try:
            import psycopg
        except ImportError:
            raise UsageError(
                'a PostgreSQL store needs its driver: pip install "lineage-collector[postgres]"'
            ) from None
        self._errors += (psycopg.Error,)
        defaults = {"connect_timeout": 10, "keepalives_idle": 30, "application_name": "lineage"}
        engine = create_engine(
            address,
            pool_pre_ping=True,
            max_overflow=40,
            hide_parameters=True,
            connect_args={k: v for k, v in defaults.items() if k not in address.query},
        )
        event.listen(engine, "connect", _prepare_postgres)
        return engine

    def _migrate(self) -> None:
        if self._is_migrated:
            return
        with self._reading() as db:
            is_current = migrations.is_current(db, self.label)
        if not is_current and self._is_read_only:
            self._read_migrated_copy()
        elif not is_current:
            with self._writing(repeatable=False) as db:
                if not migrations.is_current(db, self.label):
                    migrations.upgrade(db)
        self._is_migrated = True

    def _read_migrated_copy(self) -> None:
        if self.file is None:
            raise StoreError(
                f"store {self.label} is empty or has an older format; run a sync first"
            )
        self._copy_folder = TemporaryDirectory(prefix="lineage-")
        copy = Path(self._copy_folder.name, "store.db")
        with self._connected() as db, closing(sqlite3.connect(copy)) as target:
            db.connection.connection.backup(target)
        Store(f"sqlite:///{copy}").close()
        self._engine = _read_only_engine(copy)

    def reading(self) -> AbstractContextManager[Db]:
        """One consistent view of the store, which writers do not hold up."""
        self._migrate()
        return self._reading()

    @contextmanager
    def asking(self) -> Iterator[Db]:
        """As `reading`, for the short queries that a server makes again and again."""
        with self.autocommitting() as db:
            db.begin_asking()
            yield db
            # The PostgreSQL driver drops its prepared statements at a rollback.
            db.connection.commit()

    @contextmanager
    def autocommitting(self) -> Iterator[Db]:
        """For a look-up that needs no consistent view, and so no round trips to begin and end."""
        self._migrate()
        with self._connected() as db:
            if db.is_postgres:
                db.connection.execution_options(isolation_level="AUTOCOMMIT")
            yield db

    def writing(self, *, repeatable: bool = False) -> AbstractContextManager[Db]:
        """All or nothing, and one writer at a time across all processes.

        SQLite does not wait for the disk after `repeatable` work. A power cut may undo the last
        such transactions, whole, and the next sync then does them again.
        """
        self._migrate()
        return self._writing(repeatable=repeatable)

    @contextmanager
    def _reading(self) -> Iterator[Db]:
        with self._connected() as db:
            if db.is_postgres:
                db.connection.execution_options(isolation_level="REPEATABLE READ")
            else:
                db.connection.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def _writing(self, *, repeatable: bool) -> Iterator[Db]:
        with self._connected() as db:
            if not db.is_postgres:
                level = "NORMAL" if repeatable else "FULL"
                db.connection.exec_driver_sql(f"PRAGMA synchronous = {level}")
            _take_writer_lock(db, self._patience)
            yield db
            db.connection.commit()

    @contextmanager
    def presence(self, holder: str) -> Iterator[Db]:
        """On PostgreSQL: a lock that the server drops as soon as this process dies.

        Statements on its connection commit at once, and do not wait for the writer's lock.
        """
        with self._connected() as db:
            db.connection.execution_options(isolation_level="AUTOCOMMIT")
            db.execute(select(func.pg_advisory_lock(_presence_key(holder))))
            try:
                yield db
            finally:
                db.connection.invalidate()

    def is_present(self, db: Db, holder: str) -> bool:
        free = db.execute(select(func.pg_try_advisory_xact_lock_shared(_presence_key(holder))))
        return not free.scalar()

    @contextmanager
    def _connected(self) -> Iterator[Db]:
        try:
            with self._engine.connect() as connection:
                yield Db(connection)
        except self._errors as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise StoreError(f"store {self.label}: {cause}") from error

    def close(self) -> None:
        self._engine.dispose()
        if self._copy_folder:
            self._copy_folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _presence_key(holder: str) -> ColumnElement[int]:
    return literal(key_of(holder), BigInteger)


def _address(url: str) -> URL:
    expected = "use sqlite:///lineage.db or postgresql://user@host/database"
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        raise UsageError(f"the store's address is not a URL; {expected}") from None
    kind = address.get_backend_name()
    if re.fullmatch("postgres(ql)?", kind):
        return address.set(drivername="postgresql+psycopg")
    if kind != "sqlite":
        raise UsageError(f"{kind} is not a kind of store; {expected}")
    if address.host or address.database in (None, "", ":memory:"):
        raise UsageError(f"a SQLite store needs a file after three slashes; {expected}")
    file = address.database or ""
    # No shell expands it after the slashes.
    file = str(Path.home() / file[2:]) if file.startswith("~/") else file
    return address.set(drivername="sqlite", database=file)


def _sqlite_engine(address: URL, file: Path, create: bool) -> Engine:
    if not file.parent.is_dir():
        raise UsageError(f"the store's folder {file.parent} does not exist")
    if not create and not file.exists():
        raise NoStore(f"there is no store at {file}; run `lineage sync` or `lineage demo` first")
    engine = create_engine(
        address,
        max_overflow=-1,
        hide_parameters=True,
        connect_args={"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None},
    )
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _is_read_only(file: Path) -> bool:
    return os.access(file, os.R_OK) and not all(
        os.access(p, os.W_OK) for p in (file, file.resolve().parent)
    )


def _read_only_engine(file: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        # SQLite makes side files even to read, unless told that the file does not change. Where
        # they exist, a writer has left data in them. Hence no connection is kept for later.
        real = file.resolve()
        mode = "mode=ro" if Path(f"{real}-wal").exists() else "mode=ro&immutable=1"
        return sqlite3.connect(
            f"{real.as_uri()}?{mode}",
            _LOCK_WAIT_SECONDS,
            isolation_level=None,
            uri=True,
            check_same_thread=False,
        )

    return create_engine("sqlite://", creator=connect, poolclass=NullPool, hide_parameters=True)


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # Only a new file takes it.
    connection.execute("PRAGMA page_size = 16384")
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # Two processes making one new file are refused at once, whatever the timeout.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    connection.execute("PRAGMA cache_size = -12000")
    # Each batch rewrites much of the ledger; fewer checkpoints copy those pages fewer times.
    connection.execute("PRAGMA wal_autocheckpoint = 4000")


def _prepare_postgres(connection: Any, _: object) -> None:
    # Compiling a plan costs more than any of our short queries takes to run.
    connection.execute("SET jit = off")
    connection.commit()


def _take_writer_lock(db: Db, patience: timedelta) -> None:
    """Begins a transaction. On PostgreSQL, ends a lock holder that is silent for `patience`."""
    if not db.is_postgres:
        db.connection.exec_driver_sql("BEGIN IMMEDIATE")
        return
    while True:
        try:
            db.connection.exec_driver_sql(_TAKE_WRITER_LOCK)
            return
        except OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                raise
        db.connection.rollback()
        db.execute(_END_SILENT_WRITER, {"patience": patience})
        db.connection.rollback()
