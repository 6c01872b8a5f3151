"""Which relations are read, and in what order."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import ClassVar

from collector.model.plugin import (
    Check,
    ConnectorError,
    ConnectorSettings,
    History,
    Notice,
    Snapshot,
    SourceInfo,
    Stored,
    Window,
    utc_now,
)
from connectors.checks import Probe, run_probes
from connectors.read_groups import reads_relation
from connectors.redshift.catalog import COLUMNS, EXTERNAL_TABLES, Catalog
from connectors.redshift.client import Client, Query
from connectors.redshift.history import TRANSACTIONS, QueryHistory
from connectors.redshift.reads import read_groups
from connectors.redshift.rows import QUERY_HISTORY, QUERY_TEXT
from connectors.redshift.settings import RedshiftSettings
from connectors.redshift.touched import LOAD_HISTORY, QUERY_DETAIL, UNLOAD_HISTORY, read_loads
from connectors.warehouse import NotGranted, read_whole

_RETENTION = timedelta(days=7)
_DELAY = timedelta(hours=1)
_WHY_EMPTY = {
    COLUMNS: "the user sees only the tables of schemas on which it has USAGE",
    QUERY_HISTORY: "nothing ran, or the user lacks SYSLOG ACCESS UNRESTRICTED",
}


class RedshiftConnector:
    Settings: ClassVar[type[ConnectorSettings]] = RedshiftSettings

    def __init__(self, settings: RedshiftSettings) -> None:
        self._settings = settings
        self._client = Client(settings)

    @property
    def info(self) -> SourceInfo:
        settings = self._settings
        return SourceInfo("redshift", "redshift", settings.namespace, database=settings.database)

    def feeds(self) -> Iterator[Snapshot | History]:
        catalog = Catalog(self._client, self._settings)
        history = QueryHistory(self._client, catalog)
        yield read_whole(COLUMNS, catalog.tables)
        for database in catalog.databases:
            yield read_whole(f"{database}.pg_proc", catalog.routines, database)
        for database in catalog.databases:
            yield read_whole(f"{database}.pg_views", catalog.views, database)
        whole = partial(catalog.external_tables, stored=Stored())
        yield Snapshot(EXTERNAL_TABLES, whole, update=catalog.external_tables)
        yield History(QUERY_HISTORY, history.read, _DELAY, _RETENTION, reads=False)
        loads = partial(read_loads, catalog, self._settings.database)
        yield History(LOAD_HISTORY, loads, _DELAY, _RETENTION, reads=False)
        if self._settings.reads:
            groups = partial(read_groups, history)
            yield History(reads_relation(QUERY_HISTORY), groups, _DELAY, _RETENTION)

    def check(self) -> Iterator[Check]:
        return run_probes(self._probes())

    def why_empty(self, relation: str) -> str | None:
        return _WHY_EMPTY.get(relation)

    def close(self) -> None:
        self._client.close()

    def _probes(self) -> Iterator[Probe]:
        yield Probe("login", self._log_in)
        for feed in self.feeds():
            yield Probe(feed.relation, partial(_try, feed))
        yield Probe("other users' statements", self._see_others)
        yield Probe(QUERY_TEXT, partial(self._reach, QUERY_TEXT))
        for relation in (QUERY_DETAIL, UNLOAD_HISTORY, TRANSACTIONS):
            yield Probe(relation, partial(self._reach_optional, relation))

    def _log_in(self) -> str:
        return f"{self._client.user()} at {self._settings.host}"

    def _see_others(self) -> None:
        history = QueryHistory(self._client, Catalog(self._client, self._settings))
        if remedy := history.remedy_for_own_rows():
            raise ConnectorError("the history shows only this user's own", remedy=remedy)

    def _reach(self, relation: str) -> None:
        self._client.rows(Query(relation, f"SELECT 1 AS found FROM {relation} LIMIT 1"))

    def _reach_optional(self, relation: str) -> str | None:
        try:
            self._reach(relation)
        except NotGranted as error:
            return f"optional, and not read: {error}. {error.remedy}"
        return None


def _try(feed: Snapshot | History) -> str | None:
    """Runs the feed's real SQL."""
    now = utc_now()
    records = feed.read(Window(now - _DELAY, now)) if isinstance(feed, History) else feed.read(now)
    return " ".join(record.message for record in records if isinstance(record, Notice))
