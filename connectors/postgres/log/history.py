"""The server log as rows of query history."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from collector.model.plugin import (
    AssetKind,
    AssetName,
    Ignored,
    Notice,
    Problem,
    ProblemCode,
    Record,
    RunStatus,
    Statement,
    Unreadable,
    Window,
)
from connectors.markers import OWN_TAG, read_markers
from connectors.postgres.log.files import Entry, HalfWritten, LogFile, read_file, read_logs
from connectors.postgres.log.sessions import Execution, Fate, Session, logged_statements
from connectors.postgres.log.times import session_began
from connectors.postgres.search_path import DatabasePaths, LoggedDefaults, SearchPath
from connectors.postgres.sql import POSTGRES, Sql, unquoted
from connectors.warehouse import first_line

RELATION = "server log"
# How long a statement that was logged before its run is waited for.
DELAY = timedelta(hours=1)

# The clock of the files' host may differ from the server's.
_CLOCK_SLACK = timedelta(minutes=10)
_MAINTENANCE_DATABASES = ("postgres", "template0", "template1")
_UNKNOWN = Problem(
    ProblemCode.BAD_INPUT,
    "a message with a COMMIT inside failed, and the log does not show whether this statement "
    "was committed first; log_statement = 'all' would",
)


def needed_files(files: Collection[LogFile], since: datetime) -> list[Path]:
    """Those written since then, and as many earlier ones as hold the start of their sessions."""
    recent = [file.path for file in files if file.changed_at >= since - _CLOCK_SLACK]
    if len(recent) == len(files):
        return recent
    entries = (item for path in recent for item in read_file(path) if type(item) is Entry)
    sessions = {entry.session for entry in entries if entry.database and entry.at >= since}
    earliest = min([since, *map(session_began, sessions)])
    return [file.path for file in files if file.changed_at >= earliest - _CLOCK_SLACK]


class LogHistory:
    """One pass over a server's log files."""

    def __init__(
        self,
        paths_of: Callable[[str], DatabasePaths | None],
        parents: dict[AssetName, AssetName],
        window: Window | None = None,
        open_transactions: Mapping[int, str] | None = None,
    ) -> None:
        """`paths_of` gives None for a database that is left out. `parents` gains the partitions
        that the log shows. A row is in the `window` in which its transaction ended.
        `open_transactions` has the vxid of each server process that is in one.
        """
        self._paths_of = paths_of
        self._parents = parents
        self._window = window
        self._open = open_transactions or {}
        self._sessions: dict[str, Session] = {}
        self._two_phase: dict[str, list[Execution]] = {}
        self._ready: list[Record] = []
        self._ignored: Counter[str | None] = Counter()
        self._left_out: set[str] = set()
        # The sessions that began with a search path of their own, which no record shows.
        self._own_paths: set[str] = set()
        self._defaults = LoggedDefaults()
        self._starting_paths: dict[str, SearchPath] = {}
        self._dashboards: set[AssetName] = set()

    def records(self, files: Iterable[Path]) -> Iterator[Record]:
        failing = set()
        for item in read_logs(files):
            if isinstance(item, Entry):
                self._take(item)
                yield from self._drained()
            elif isinstance(item, HalfWritten):
                failing.add(item.failing_session)
                self._ignored["unfinished"] += 1
            else:
                yield item
        for id_, session in self._sessions.items():
            session.end_of_log((lambda *_: True) if id_ in failing else self._is_open(id_))
        for run in (run for runs in self._two_phase.values() for run in runs):
            self._settle(run, Fate.UNFINISHED, run.at)
        yield from self._drained()
        yield from (Ignored(reason, rows) for reason, rows in self._ignored.items())
        if others := sorted(self._left_out.difference(_MAINTENANCE_DATABASES)):
            yield Notice(
                "other_databases",
                f"The log also has statements of {', '.join(others[:5])}, which were skipped. "
                "To collect a database, add it to `databases`.",
            )

    def _drained(self) -> list[Record]:
        ready, self._ready = self._ready, []
        return ready

    def _take(self, entry: Entry) -> None:
        if not entry.database:
            return
        if (session := self._sessions.get(entry.session)) is None:
            session = Session(entry.session, self._settle, self._two_phase)
            self._sessions[entry.session] = session
            if path := self._defaults.of(entry.user, entry.database):
                self._starting_paths[entry.session] = path
        if "search_path" in entry.message:
            for sql in logged_statements(entry):
                self._defaults.note(sql)
        if entry.message.startswith("disconnection: ") and not entry.context:
            self._sessions.pop(entry.session).close()
        else:
            session.take(entry)

    def _is_open(self, session: str) -> Callable[[str, datetime], bool]:
        """A record older than `DELAY` is not read again, so it cannot be waited for."""
        open_vxid, window = self._open.get(int(session.partition(".")[2], 16)), self._window
        return lambda vxid, at: vxid == open_vxid and bool(window and at > window.end - DELAY)

    def _settle(self, run: Execution, fate: Fate, settled_at: datetime) -> None:
        entry, window = run.entry, self._window
        paths = self._paths_of(entry.database)
        if paths and fate is Fate.DONE:
            self._note_ddl(run, paths)
            if run.settings.path is None and paths.is_off_path(run.sql, self._schemas(run, paths)):
                self._own_paths.add(entry.session)
        if window and not window.start <= settled_at < window.end:
            return
        if entry.application == OWN_TAG:
            self._ignored["own_query"] += 1
        elif paths is None:
            self._left_out.add(entry.database)
            self._ignored["excluded"] += 1
        elif fate is Fate.CONTROL or (fate is Fate.DONE and run.sql.browses_catalog):
            self._ignored[None] += 1
        elif fate is Fate.UNKNOWN:
            self._ready.append(Unreadable(_UNKNOWN, run.id))
        elif fate in (Fate.DONE, Fate.FAILED):
            self._add_statement(run, paths)
        else:
            self._ignored[fate.value] += 1

    def _add_statement(self, run: Execution, paths: DatabasePaths) -> None:
        entry, sql = run.entry, run.sql
        is_known = run.settings.path is not None or entry.session not in self._own_paths
        markers = read_markers(sql.text, client=entry.application)
        if not markers.job and len(run.message) > len(sql.text):
            markers = read_markers(run.message, client=entry.application)
        if markers.is_own:
            self._ignored["own_query"] += 1
            return
        dashboard = markers.dashboard if sql.only_reads_tables else None
        if dashboard and dashboard not in self._dashboards:
            self._dashboards.add(dashboard)
            self._ready += filter(None, [markers.dashboard_asset()])
        statement = Statement(
            id=run.id,
            text=sql.text,
            at=run.at,
            database=entry.database,
            schema=(",".join(self._schemas(run, paths)) or None) if is_known else None,
            hints=() if is_known else paths.sole_tables(sql, entry.database),
            session=run.scope,
            user=entry.user,
            status=RunStatus.SUCCEEDED if run.error is None else RunStatus.FAILED,
            error=run.error and first_line(run.error),
            job=markers.job,
            run_id=markers.run_id,
            target=dashboard,
            target_kind=AssetKind.DASHBOARD if dashboard else None,
            reader=markers.reader,
            is_use=markers.is_use,
        )
        self._ready.append(statement)

    def _schemas(self, run: Execution, paths: DatabasePaths) -> SearchPath:
        (path, role), user = run.settings, run.entry.user
        if path is None:
            # A catalog has every role's setting, and a log only those that changed in its time.
            logged = self._starting_paths.get(run.entry.session) if paths.listed is None else None
            path = logged or paths.starting(user)
        return paths.schemas(path, role or user)

    def _note_ddl(self, run: Execution, paths: DatabasePaths) -> None:
        """Schemas, tables and partitions that today's catalog may lack."""
        sql = run.sql
        paths.defined.update(_short_names_defined(sql))
        if sql.head[0] not in ("create", "alter", "drop"):
            return
        if sql.head[0] != "alter" and sql.head[1] == "schema":
            name = next(filter(_is_no_keyword, sql.head[2:]), "")
            paths.logged[unquoted(name)] = sql.head[0] == "create"
        elif "table" in sql.head[:3] and (found := _partition_in(sql)):
            defaults = [run.entry.database, *self._schemas(run, paths)[:1]]
            child, parent = (POSTGRES.table(*defaults[: 3 - len(p)], *p) for p in found)
            if (
                root := self._parents.get(parent, parent)
            ) != child and child not in self._parents.values():
                self._parents.setdefault(child, root)


def _short_names_defined(sql: Sql) -> Iterator[str]:
    """The temporary table that it makes, or the words of a DROP or of a rename or move."""
    if name := sql.temporary_table:
        yield name
    elif sql.head[0] == "drop" or (sql.head[0] == "alter" and {"rename", "schema"} & {*sql.words}):
        yield from map(unquoted, sql.words)


def _is_no_keyword(word: str) -> bool:
    return word not in ("if", "not", "exists", "only", "authorization")


def _partition_in(sql: Sql) -> tuple[list[str], list[str]] | None:
    """The partition and its parent, in CREATE TABLE … PARTITION OF or in ATTACH PARTITION."""
    if "partition" not in sql.text.lower():
        return None
    words = sql.words
    start = words.index("table") + 1
    start = next((n for n in range(start, len(words)) if _is_no_keyword(words[n])), start)
    table = sql.name_at(start)
    end = start + 2 * len(table) - 1
    if words[end : end + 2] == ["partition", "of"]:
        return table, sql.name_at(end + 2)
    return (
        (sql.name_at(end + 2), table) if words[end : end + 2] == ["attach", "partition"] else None
    )
