"""The `trino` source."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import partial
from typing import ClassVar
from urllib.parse import urlsplit

from collector.model.plugin import (
    Check,
    ConnectorSettings,
    Feed,
    History,
    LinkedDatabase,
    Record,
    SourceInfo,
)
from connectors.checks import Probe, run_probes
from connectors.trino.catalog import CATALOGS, MATERIALIZED_VIEWS, Catalogs
from connectors.trino.event_format import TRINO
from connectors.trino.events import EVENTS, event_records
from connectors.trino.polling import LOSSY, QUERIES, read_queries
from connectors.trino.session import Session, literal
from connectors.trino.settings import TrinoSettings
from connectors.warehouse import quoted, read_whole

# Only an idle coordinator remembers a query for this long.
_REMEMBERED = timedelta(days=7)


class TrinoConnector:
    Settings: ClassVar[type[ConnectorSettings]] = TrinoSettings
    event_relation = EVENTS

    def __init__(self, settings: TrinoSettings) -> None:
        self._settings = settings
        self._session = Session(settings)

    @property
    def info(self) -> SourceInfo:
        settings = self._settings
        return SourceInfo(
            provider="trino",
            dialect=TRINO.name,
            namespace=f"trino://{urlsplit(settings.url).netloc}",
            linked_databases={
                catalog: LinkedDatabase(other.source, other.database)
                for catalog, other in settings.catalog_sources.items()
            },
        )

    def read_event(self, event: object) -> Iterable[Record]:
        return event_records(event)

    def feeds(self) -> Iterator[Feed]:
        """Each catalog has its own feeds, so that one that is down holds up no other."""
        catalogs = Catalogs(self._session, self._settings)
        names = catalogs.names()
        for relation, read in (("columns", catalogs.tables), ("views", catalogs.views)):
            for name in names:
                yield read_whole(f"{name}.information_schema.{relation}", read, name)
        if self._settings.poll:
            yield History(
                QUERIES,
                partial(read_queries, self._session, self._settings),
                retention=_REMEMBERED,
                slice=_REMEMBERED,
                lossy=LOSSY,
            )

    def why_empty(self, relation: str) -> str | None:
        if relation == QUERIES:
            return "nothing ran lately, or the user may not view other users' queries"
        if relation.endswith(".columns"):
            return "the catalog is empty, or Trino hides the tables that the user may not select"
        return None

    def check(self) -> Iterator[Check]:
        return run_probes(self._probes())

    def _probes(self) -> Iterator[Probe]:
        names: list[str] = []

        def list_catalogs() -> str:
            names.extend(Catalogs(self._session, self._settings).names())
            return ", ".join(names) or "none to list"

        yield Probe("login", self._version)
        yield Probe(CATALOGS, list_catalogs)
        for name in names:
            tables = f"SELECT table_name FROM {quoted(name)}.information_schema.tables"
            yield Probe(f"{name}.information_schema", partial(self._try, tables))
        for name in names[:1]:
            views = f"SELECT name FROM {MATERIALIZED_VIEWS} WHERE catalog_name = {literal(name)}"
            yield Probe(MATERIALIZED_VIEWS, partial(self._try, views))
        if self._settings.poll:
            detail = "lossy, and read only while no events arrive"
            yield Probe(QUERIES, partial(self._try, f"SELECT query_id FROM {QUERIES}", detail))

    def _version(self) -> str:
        [row] = self._session.rows("SELECT version() AS version")
        return f"Trino {row['version']}, as {self._settings.user}"

    def _try(self, query: str, detail: str = "") -> str:
        list(self._session.rows(f"{query} LIMIT 1"))
        return detail

    def close(self) -> None:
        self._session.close()
