"""Which relations are read, in what order, and what stands in for one that is refused."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import ClassVar, TypeVar

from collector.model.plugin import (
    Check,
    ConnectorError,
    ConnectorSettings,
    History,
    Notice,
    ProblemCode,
    Record,
    Snapshot,
    SourceInfo,
    Unreadable,
    Window,
    utc_now,
)
from connectors.checks import Probe, run_probes
from connectors.read_groups import reads_relation
from connectors.snowflake.access import ACCESS_HISTORY, AccessHistory
from connectors.snowflake.catalog import Catalog
from connectors.snowflake.client import GOVERNANCE_VIEWER, OBJECT_VIEWER, Client
from connectors.snowflake.dependencies import OBJECT_DEPENDENCIES, read_dependencies
from connectors.snowflake.get_lineage import GET_LINEAGE, LineageGraph
from connectors.snowflake.history import (
    QUERY_HISTORY,
    read_history,
    read_recent_history,
    read_recent_reads,
)
from connectors.snowflake.pipe_loads import COPY_HISTORY, read_pipe_loads
from connectors.snowflake.reads import read_groups
from connectors.snowflake.settings import Part, SnowflakeSettings
from connectors.snowflake.shown import (
    DYNAMIC_TABLES,
    MATERIALIZED_VIEWS,
    Shown,
    list_databases,
    read_definitions,
)
from connectors.snowflake.streams import SHOW_STREAMS, STREAMS, read_shown_streams, read_streams
from connectors.snowflake.tags import comment_feed, tag_feed
from connectors.snowflake.tasks import TASK_HISTORY, TASKS, Tasks
from connectors.warehouse import NotGranted, read_whole

_Feed = Snapshot | History
_Bound = TypeVar("_Bound")
_CatalogReader = Callable[[Catalog, datetime | None], Iterator[Record]]

_YEAR = timedelta(days=365)
# The function refuses a start more than seven days back, and a sync takes time to get there.
_RECENT = timedelta(days=7, hours=-1)
_RECENT_HISTORY = "INFORMATION_SCHEMA.QUERY_HISTORY"
_RECENT_DELAY = timedelta(minutes=10)
# The documented lags, 45 minutes and 3 hours, are approximate.
_HISTORY_DELAY = timedelta(hours=2)
_ACCESS_DELAY = timedelta(hours=4)

_GRANTS = "see `lineage init snowflake --grants`"
_WHY_EMPTY = {
    "COLUMNS": "the account has no tables, or they are under 90 minutes old",
    "PIPES": "the view shows only pipes that the role may MONITOR. If the account has any, "
    f"{_GRANTS}; if not, set `skip: [pipes, copy_history]`",
    "QUERY_HISTORY": "nothing wrote data in the last day, or only in the 45 minutes that the view "
    "lags. Is `account` the right one?",
    "ACCESS_HISTORY": "the view is always empty on Standard edition, and lags by up to 3 hours on "
    "the others",
}


class SnowflakeConnector:
    Settings: ClassVar[type[ConnectorSettings]] = SnowflakeSettings

    def __init__(self, settings: SnowflakeSettings) -> None:
        self._settings = settings
        self._client = Client(settings)

    @property
    def info(self) -> SourceInfo:
        return SourceInfo(
            "snowflake",
            "snowflake",
            f"snowflake://{self._settings.account.lower()}",
            fold_quoted=self._settings.quoted_identifiers_ignore_case,
        )

    def feeds(self) -> Iterator[_Feed]:
        return _Round(self._client, self._settings).feeds()

    def check(self) -> Iterator[Check]:
        return run_probes(self._probes())

    def why_empty(self, relation: str) -> str | None:
        cause = _WHY_EMPTY.get(relation.rpartition(".")[2])
        if cause and "INFORMATION_SCHEMA" in relation:
            return f"INFORMATION_SCHEMA shows only what the role has a privilege on; {_GRANTS}"
        return cause

    def close(self) -> None:
        self._client.close()

    def _probes(self) -> Iterator[Probe]:
        yield Probe("login", self._log_in)
        for feed in self.feeds():
            yield Probe(feed.relation, partial(_try, feed))

    def _log_in(self) -> str:
        self._client.connect()
        return f"{self._settings.user} at {self._settings.account}"


def _try(feed: _Feed) -> str | None:
    """Runs the feed's real SQL. One that reads no rows would pass without a warehouse."""
    now = utc_now()
    if isinstance(feed, History):
        records = feed.read(Window(now - min(feed.slice, timedelta(days=1)), now))
    else:
        records = feed.read(now)
    match next(iter(records), None):
        case Notice(message=message):
            return message
        case Unreadable(problem, where) if problem.code == ProblemCode.HIDDEN_DEFINITION:
            cause, _, remedy = problem.message.partition(". ")
            raise ConnectorError(f"{where}: {cause}", remedy=remedy)
    return None


class _Round:
    """The feeds of one sync. Each is offered after the one before it has been read.

    A refused ACCOUNT_USAGE feed fails, and so keeps its cursor for the day of the grant. What
    INFORMATION_SCHEMA can show meanwhile comes through feeds with cursors of their own.
    """

    def __init__(self, client: Client, settings: SnowflakeSettings) -> None:
        self._client = client
        self._settings = settings
        self._account = Catalog(client, settings.full_catalog_every)
        self._tasks = Tasks(client)
        self._access = AccessHistory(client)
        # How each part's latest read failed.
        self._failures: dict[Part, ConnectorError] = {}
        self._databases: list[str] | None = list(settings.databases) or None

    def feeds(self) -> Iterator[_Feed]:
        parts: dict[Part, Iterator[_Feed]] = {
            "columns": self._catalog("columns", Catalog.tables),
            "stages": self._catalog("stages", Catalog.stages),
            "streams": self._streams(),
            "functions": self._catalog("functions", partial(Catalog.routines, kind="FUNCTION")),
            "procedures": self._catalog("procedures", partial(Catalog.routines, kind="PROCEDURE")),
            "views": self._catalog("views", Catalog.views),
            "materialized_views": self._shown(MATERIALIZED_VIEWS),
            "dynamic_tables": self._shown(DYNAMIC_TABLES),
            "pipes": self._catalog("pipes", Catalog.pipes),
            "copy_history": self._pipe_loads(),
            "tasks": self._task_feeds(),
            "query_history": self._history(),
            "access_history": self._access_history(),
            "object_dependencies": self._dependencies(),
            "tags": self._tags(),
            "comments": self._comments(),
        }
        for part, feeds in parts.items():
            if part not in self._settings.skip:
                yield from feeds
        if self._settings.reads and "query_history" not in self._settings.skip:
            yield self._reads()
        if asked := self._settings.get_lineage:
            graph = LineageGraph(self._account, asked, self._has("columns"))
            yield Snapshot(GET_LINEAGE, graph.read, partial=True)

    def _catalog(self, part: Part, read: _CatalogReader) -> Iterator[_Feed]:
        if self._settings.account_usage:
            whole = self._watched(part, partial(read, self._account))
            yield Snapshot(self._account.relation(part.upper()), whole, partial=True)
        if not self._has(part):
            yield from self._find_databases()
            for database in self._databases or ():
                catalog = Catalog(self._client, self._settings.full_catalog_every, database)
                yield Snapshot(catalog.relation(part.upper()), partial(read, catalog), partial=True)

    def _streams(self) -> Iterator[_Feed]:
        if self._has("columns"):
            yield Snapshot(STREAMS, partial(read_streams, self._client), partial=True)
        else:
            yield Snapshot(SHOW_STREAMS, partial(read_shown_streams, self._client), partial=True)

    def _shown(self, shown: Shown) -> Iterator[_Feed]:
        read = partial(read_definitions, self._client, shown, self._has("columns"))
        yield Snapshot(shown.relation, read, partial=True)

    def _pipe_loads(self) -> Iterator[_Feed]:
        if self._has("pipes") and "pipes" not in self._settings.skip:
            yield Snapshot(COPY_HISTORY, partial(read_pipe_loads, self._client), partial=True)

    def _task_feeds(self) -> Iterator[_Feed]:
        if self._has("columns"):
            yield Snapshot(TASKS, self._tasks.definitions, partial=True)
        # Not offered while it is refused, so that no cursor passes over runs that were not read.
        if self._tasks.has_runs:
            yield History(TASK_HISTORY, self._tasks.runs, _HISTORY_DELAY, _YEAR, reads=False)

    def _read_history(self, window: Window) -> Iterator[Record]:
        return self._tasks.attributed(read_history(self._client, window), window)

    def _history(self) -> Iterator[_Feed]:
        if self._settings.account_usage:
            read = self._watched("query_history", self._read_history)
            yield History(QUERY_HISTORY, read, _HISTORY_DELAY, _YEAR, reads=False)
        if not self._has("query_history"):
            yield from self._find_databases()
            read = partial(self._read_recent_history, [self._own_queries_notice()])
            yield History(_RECENT_HISTORY, read, _RECENT_DELAY, _RECENT, reads=False)

    def _read_recent_history(self, unsaid: list[Notice], window: Window) -> Iterator[Record]:
        yield from read_recent_history(self._client, self._any_database, window)
        while unsaid:
            yield unsaid.pop()

    @property
    def _any_database(self) -> str:
        return self._databases[0] if self._databases else "SNOWFLAKE"

    def _reads(self) -> History:
        if not self._has("query_history"):
            recent = partial(read_recent_reads, self._client, self._any_database)
            return History(reads_relation(_RECENT_HISTORY), recent, _RECENT_DELAY, _RECENT)
        has_access = "access_history" not in {*self._failures, *self._settings.skip}
        read = partial(read_groups, self._client, self._access if has_access else None)
        return History(reads_relation(QUERY_HISTORY), read, _HISTORY_DELAY, _YEAR)

    def _own_queries_notice(self) -> Notice:
        return Notice(
            "information_schema_history",
            "INFORMATION_SCHEMA keeps 7 days, and shows other users' queries only on warehouses "
            f"that the role may MONITOR. For all of them: {self._client.grant(GOVERNANCE_VIEWER)}",
        )

    def _access_history(self) -> Iterator[_Feed]:
        if self._settings.account_usage:
            read = self._watched("access_history", self._read_after_history)
            yield History(ACCESS_HISTORY, read, _ACCESS_DELAY, _YEAR, reads=False)

    def _read_after_history(self, window: Window) -> Iterator[Record]:
        """Only the parsed history tells which views are temporary, so it must come first."""
        if failure := self._failures.get("query_history"):
            message = f"it waits for {QUERY_HISTORY}, which could not be read"
            raise ConnectorError(message, remedy=failure.remedy)
        return self._tasks.attributed(self._access.read(window), window)

    def _dependencies(self) -> Iterator[_Feed]:
        if self._settings.account_usage:
            yield read_whole(OBJECT_DEPENDENCIES, read_dependencies, self._account)

    def _tags(self) -> Iterator[_Feed]:
        if self._settings.account_usage:
            yield tag_feed(self._client)

    def _comments(self) -> Iterator[_Feed]:
        if self._has("columns"):
            yield comment_feed(self._account)
            return
        for database in self._databases or ():
            yield comment_feed(Catalog(self._client, self._settings.full_catalog_every, database))

    def _find_databases(self) -> Iterator[_Feed]:
        """A feed, so that a failure to list them is retried and reported like any other."""
        if self._databases is None:
            self._databases = []
            yield Snapshot("SHOW DATABASES", self._read_databases, partial=True)

    def _read_databases(self, _since: datetime | None) -> Iterator[Record]:
        self._databases = list_databases(self._client)
        if not self._databases:
            raise NotGranted("the role sees no database", remedy=self._client.grant(OBJECT_VIEWER))
        yield Notice(
            "information_schema",
            "INFORMATION_SCHEMA stands in for ACCOUNT_USAGE, and shows only objects on which the "
            "role has a privilege. Set `account_usage: false` if that is meant.",
        )

    def _has(self, part: Part) -> bool:
        refused = isinstance(self._failures.get(part), NotGranted)
        return self._settings.account_usage and not refused

    def _watched(
        self, part: Part, read: Callable[[_Bound], Iterable[Record]]
    ) -> Callable[[_Bound], Iterator[Record]]:
        def read_and_note_failure(bound: _Bound) -> Iterator[Record]:
            self._failures.pop(part, None)
            try:
                yield from read(bound)
            except ConnectorError as error:
                self._failures[part] = error
                raise

        return read_and_note_failure
