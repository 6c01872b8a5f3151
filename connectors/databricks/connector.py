"""The feeds and checks of a `databricks` source."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import ClassVar

from collector.model.plugin import (
    DATABRICKS,
    Check,
    ConnectorError,
    ConnectorSettings,
    Feed,
    History,
    ProblemCode,
    Record,
    Snapshot,
    SourceInfo,
    Window,
    utc_now,
)
from connectors.annotations import first_notice
from connectors.checks import Probe, run_probes
from connectors.databricks import queries
from connectors.databricks.catalog import Catalog
from connectors.databricks.history import QueryHistory
from connectors.databricks.hive import Hive
from connectors.databricks.native import Lineage
from connectors.databricks.objects import HIVE
from connectors.databricks.reads import StatementReads, unlisted_reads
from connectors.databricks.routines import read_routines
from connectors.databricks.rows import text_problem
from connectors.databricks.runs import read_runs
from connectors.databricks.scans import ScanLimit
from connectors.databricks.session import Session
from connectors.databricks.settings import DatabricksSettings
from connectors.databricks.tags import Annotations
from connectors.databricks.views import Views
from connectors.read_groups import reads_relation
from connectors.warehouse import read_whole

# No system table says when a row arrived, and none has a bound on its delay.
_DELAY = timedelta(hours=24)
_RETENTION = timedelta(days=365)
_NOT_LISTED = (
    "the information schema lists only the catalogs that are bound to this workspace, and on "
    "which the principal has BROWSE"
)
_NO_LINEAGE = (
    "nothing wrote to a Unity Catalog table in that time (hive_metastore has no native lineage), "
    "or system.access was enabled only lately: its rows can be hours late"
)
_WHY_EMPTY = {
    queries.TABLES: _NOT_LISTED,
    queries.COLUMNS: _NOT_LISTED,
    queries.TABLE_LINEAGE: _NO_LINEAGE,
    queries.COLUMN_LINEAGE: _NO_LINEAGE,
    queries.HISTORY: (
        "nothing wrote through a SQL warehouse or serverless compute in this region in that "
        "time. The history does not cover classic clusters"
    ),
}


class DatabricksConnector:
    Settings: ClassVar[type[ConnectorSettings]] = DatabricksSettings

    def __init__(self, settings: DatabricksSettings) -> None:
        self._settings = settings
        self._session = Session(settings)
        self._catalog = Catalog(self._session)
        self._views = Views(self._session, self._catalog)
        self._hive = Hive(self._session)

    @property
    def info(self) -> SourceInfo:
        host = self._settings.host
        return SourceInfo(
            "databricks",
            DATABRICKS.name,
            f"unitycatalog://{host}",
            database_namespaces={HIVE: f"hive://{host}"},
        )

    def feeds(self) -> list[Feed]:
        hive = Snapshot(HIVE, self._hive.read, update=self._hive.read)
        return [
            read_whole(queries.TABLES, self._catalog.read_tables),
            Snapshot(queries.COLUMNS, self._catalog.read_columns, partial=True),
            read_whole(queries.ROUTINES, read_routines, self._session),
            *([hive] if self._settings.hive_metastore else []),
            Snapshot(queries.VIEWS, self._views.read, update=self._views.read),
            *self._histories(with_reads=self._settings.reads),
            *self._annotations(),
        ]

    def check(self) -> Iterator[Check]:
        return run_probes(self._probes())

    def why_empty(self, relation: str) -> str | None:
        return _WHY_EMPTY.get(relation)

    def close(self) -> None:
        self._session.close()

    def _annotations(self) -> list[Snapshot]:
        return Annotations(self._session, self._catalog).feeds() if self._settings.tags else []

    def _histories(self, *, with_reads: bool) -> list[History]:
        session, settings = self._session, self._settings
        lineage = Lineage(session, settings, self._catalog)
        job_runs, pipeline_runs = (
            partial(read_runs, session, kind, ScanLimit(settings.longest_statement))
            for kind in ("job", "pipeline")
        )
        feeds = (
            (settings.query_history, queries.HISTORY, QueryHistory(session, settings).read),
            (True, queries.TABLE_LINEAGE, lineage.read_tables),
            (True, queries.COLUMN_LINEAGE, lineage.read_columns),
            (
                with_reads and settings.query_history,
                reads_relation(queries.HISTORY),
                StatementReads(session, settings).read,
            ),
            (
                with_reads,
                reads_relation(queries.TABLE_LINEAGE),
                partial(unlisted_reads, session, settings.query_history),
            ),
            (settings.job_runs, queries.JOB_RUNS, job_runs),
            (settings.job_runs, queries.PIPELINE_RUNS, pipeline_runs),
        )
        # Native lineage stands for all reads only where there is no query history to miss.
        covers = reads_relation(
            queries.HISTORY if settings.query_history else queries.TABLE_LINEAGE
        )
        return [
            History(relation, read, _DELAY, _RETENTION, reads=relation == covers)
            for on, relation, read in feeds
            if on
        ]

    def _probes(self) -> Iterator[Probe]:
        yield Probe("login", self._try_login)
        yield Probe(queries.TABLES, self._try_tables)
        yield Probe(queries.COLUMNS, partial(_try_first, self._catalog.read_columns(None)))
        yield Probe(queries.ROUTINES, partial(_try_first, read_routines(self._session)))
        yield Probe(queries.VIEWS, self._try_views)
        # Reads need no grant of their own.
        for feed in self._histories(with_reads=False):
            yield Probe(feed.relation, partial(self._try_history, feed))
        for listing in self._annotations():
            yield Probe(listing.relation, partial(first_notice, listing))

    def _try_login(self) -> str:
        self._session.connect()
        return f"as {self._session.principal()}"

    def _try_tables(self) -> str:
        if count := len(self._catalog.tables()):
            return f"tables and views: {count}"
        raise ConnectorError("no table is visible", remedy=self._catalog.browse_grant())

    def _try_views(self) -> str:
        texts, hidden, _ = self._views.texts()
        return f"definitions: {len(texts)}" + (f", hidden: {len(hidden)}" if hidden else "")

    def _try_history(self, feed: History) -> None:
        now = utc_now()
        _try_first(feed.read(Window(now - timedelta(hours=1), now)))
        if feed.relation == queries.HISTORY:
            self._try_text(now - timedelta(days=7))

    def _try_text(self, since: datetime) -> None:
        """Redaction raises no error, so it shows only in other users' rows."""
        sample: dict[str, str | datetime] = {"since": since, "principal": self._session.principal()}
        rows = self._session.query(queries.TEXT_SAMPLE, [queries.HISTORY], sample)
        problems = [text_problem(row["statement_text"] or "") for row in rows]
        hidden = [p for p in problems if p and p.code == ProblemCode.REDACTED]
        if hidden and len(hidden) == len(problems):
            raise ConnectorError("the statements' text cannot be read", remedy=hidden[0].message)


def _try_first(records: Iterable[Record]) -> None:
    next(iter(records), None)
