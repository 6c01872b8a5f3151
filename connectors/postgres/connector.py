"""The feeds and checks of a `postgres` source."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import ClassVar

from collector.model.plugin import (
    AssetName,
    Check,
    ConnectorError,
    ConnectorSettings,
    Feed,
    History,
    Notice,
    Record,
    Snapshot,
    SourceInfo,
    Window,
    utc_now,
)
from connectors.checks import Probe, run_probes
from connectors.postgres import queries, statistics
from connectors.postgres.catalog import Catalog
from connectors.postgres.foreign_tables import read_foreign_tables
from connectors.postgres.log import history
from connectors.postgres.log.files import LogFile, find_logs, first_time
from connectors.postgres.log.setup import LOG_STATEMENTS, WRITE_LOGS, LogSetup
from connectors.postgres.server import Server
from connectors.postgres.settings import PostgresSettings
from connectors.postgres.sql import POSTGRES
from connectors.warehouse import read_whole

# Every slice would read the files from their start, so there is only one.
_ONE_SLICE = timedelta(days=36_500)
# A sync stays some minutes short of a retention, and must still reach the first record.
_MARGIN = timedelta(minutes=11)
_NO_HISTORY = Notice(
    "no_history",
    "Only the catalog is read. For history, set `logs`, or install pg_stat_statements.",
)


class PostgresConnector:
    Settings: ClassVar[type[ConnectorSettings]] = PostgresSettings

    def __init__(self, settings: PostgresSettings) -> None:
        self._settings = settings
        self._server = Server(settings)
        self._catalog = Catalog(self._server)
        self._statistics = statistics.Statistics(self._server, self._catalog)

    @property
    def info(self) -> SourceInfo:
        address = self._settings.address
        return SourceInfo("postgres", POSTGRES.name, address.namespace, database=address.database)

    def feeds(self) -> Iterator[Feed]:
        for relation, read in self._snapshots().items():
            yield read_whole(relation, read)
        if logs := self._settings.logs:
            read_log = partial(self._read_log, logs)
            yield History(history.RELATION, read_log, history.DELAY, _retention(logs), _ONE_SLICE)
        elif self._has_statistics():
            read_counters = self._statistics.read
            yield History(
                statistics.RELATION, read_counters, timedelta(), slice=_ONE_SLICE, reads=False
            )
        else:
            yield Snapshot("history", lambda _: [_NO_HISTORY])

    def parent_of(self, table: AssetName) -> AssetName | None:
        return self._catalog.parents.get(table)

    def check(self) -> Iterator[Check]:
        return run_probes(self._probes())

    def why_empty(self, relation: str) -> str | None:
        if relation == history.RELATION:
            return f"no statement of this database was logged in that time: {LOG_STATEMENTS}"
        return "the URL's database has no tables" if relation == queries.TABLES else None

    def close(self) -> None:
        self._server.close()

    def _snapshots(self) -> dict[str, Callable[[], Iterable[Record]]]:
        catalog = self._catalog
        return {
            queries.TABLES: catalog.tables,
            queries.ROUTINES: catalog.routines,
            queries.VIEWS: catalog.views,
            queries.GENERATED: catalog.generated_columns,
            queries.FOREIGN_TABLES: partial(read_foreign_tables, self._server),
            queries.DEPENDENCIES: catalog.dependencies,
        }

    def _has_statistics(self) -> bool:
        try:
            return self._statistics.extension() is not None
        except ConnectorError:
            # The feed will meet the error again, and report it.
            return True

    def _read_log(self, folder: Path, window: Window) -> Iterator[Record]:
        paths = {name: self._catalog.paths(name) for name in self._settings.all_databases}
        # Asked first, so that whatever has ended by now has its last record in the files.
        locks = self._server.rows(queries.LIST_OPEN_TRANSACTIONS)
        open_transactions = {row["pid"]: row["virtualxid"] for row in locks}
        files = history.needed_files(_log_files(folder), window.start)
        yield from LogSetup(self._server).notices()
        log = history.LogHistory(paths.get, self._catalog.partitions(), window, open_transactions)
        yield from log.records(files)

    def _probes(self) -> Iterator[Probe]:
        yield Probe("login", self._try_login)
        for relation, read in self._snapshots().items():
            yield Probe(relation, partial(_count, read))
        if logs := self._settings.logs:
            yield Probe(history.RELATION, lambda: f"files: {len(_log_files(logs))}")
        elif self._has_statistics():
            yield Probe(statistics.RELATION, self._statistics.probe)

    def _try_login(self) -> str:
        [(_, login), *_] = self._server.each_database(queries.LOGIN)
        return f"as {login['role']}, to PostgreSQL {login['version']}"


def _count(read: Callable[[], Iterable[Record]]) -> str:
    return f"entries: {sum(not isinstance(record, Notice) for record in read())}"


def _retention(folder: Path) -> timedelta | None:
    """How far back the files go. If they cannot be read, the feed itself will say so."""
    with suppress(ConnectorError):
        if starts := [at for file in find_logs(folder) if (at := first_time(file.path))]:
            return max(utc_now() - min(starts), timedelta()) + _MARGIN
    return None


def _log_files(folder: Path) -> list[LogFile]:
    if files := find_logs(folder):
        return files
    raise ConnectorError(f"{folder} holds no jsonlog or csvlog file", remedy=WRITE_LOGS)
