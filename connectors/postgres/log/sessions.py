"""Follows one session through the log, to tell which of its statements took effect.

A write is held until its transaction ends. PostgreSQL rolls DDL back too, has savepoints, and
turns the COMMIT of a failed transaction into a ROLLBACK, so the text of a row alone cannot tell.
"""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from enum import Enum
from typing import NamedTuple

from connectors.postgres.log.files import Entry
from connectors.postgres.search_path import PathSettings, change_in
from connectors.postgres.sql import Sql, split, unquoted

# With a duration it is written after the run, and otherwise before. Parse and bind are no runs.
_STATEMENT = re.compile(r"(duration: [\d.]+ ms  )?(statement|execute (?!fetch from ).*?): ")
_DURATION = re.compile(r"duration: [\d.]+ ms")
_TWO_PHASE = re.compile(r"(?i)\s*(?:prepare\s+transaction|(?:commit|rollback)\s+prepared)\b")
_FAILURES = ("ERROR", "FATAL", "PANIC")
_NO_TRANSACTION, _SYNTAX_ERROR = "25P01", "42601"
_COMMITS, _ROLLBACKS = ("commit", "end"), ("rollback", "abort")
_CONTROL = frozenset({"begin", "start", "savepoint", "release", *_COMMITS, *_ROLLBACKS})
_TICK = timedelta(microseconds=1)


class Fate(Enum):
    DONE = "done"
    # It only steers the session, as BEGIN and SET do.
    CONTROL = "control"
    FAILED = "failed"
    ROLLED_BACK = "rolled_back"
    UNFINISHED = "unfinished"
    # A later statement of its message failed, and the log does not say which.
    UNKNOWN = "unknown"


class Execution(NamedTuple):
    id: str
    sql: Sql
    at: datetime
    entry: Entry
    # The whole message, whose comments may name a job.
    message: str
    settings: PathSettings
    # The scope of its temporary tables.
    scope: str
    error: str | None = None


# Gets each run once, with its fate and the time at which that became certain.
Settle = Callable[[Execution, Fate, datetime], None]


class _Message(NamedTuple):
    entry: Entry
    text: str
    is_extended: bool = False
    is_logged_before: bool = False


class _Savepoint(NamedTuple):
    name: str
    held: int
    settings: PathSettings
    lasting: PathSettings


class Session:
    def __init__(self, id_: str, settle: Settle, two_phase: dict[str, list[Execution]]) -> None:
        """`two_phase` has the server's prepared transactions, which any session may end."""
        self._id = self._scope = id_
        self._settle = settle
        self._two_phase = two_phase
        self._last_at: datetime | None = None
        # The message that was logged before its run, until the next record shows how it went.
        self._running: _Message | None = None
        self._prepared: dict[str, Sql] = {}
        # The settings in force, those that a COMMIT leaves, and those that a ROLLBACK does.
        self._settings = self._lasting = self._committed = PathSettings()
        self._vxid: str | None = None
        self._held: list[Execution] = []
        self._savepoints: list[_Savepoint] = []
        self._has_begun = self._has_failed = self._has_defined = False

    def take(self, entry: Entry) -> None:
        if entry.severity in _FAILURES:
            self._take_failure(entry)
        elif entry.state == _NO_TRANSACTION:
            self._end()
        elif entry.severity != "LOG" or entry.context:
            # With a context it comes from RAISE LOG, which can say anything.
            return
        elif found := _STATEMENT.match(entry.message):
            self._finish_running()
            text, is_extended = entry.message[found.end() :], found[2] != "statement"
            message = _Message(entry, text, is_extended, is_logged_before=not found[1])
            # Another session may take up a prepared transaction before this one's next record.
            if message.is_logged_before and not _TWO_PHASE.match(text):
                self._running = message
            else:
                self._ran(message, split(text), entry.at)
        elif _DURATION.fullmatch(entry.message):
            self._finish_running(entry.at if self._is_running_for(entry) else None)

    def close(self) -> None:
        """The client has gone, which rolls back what it had begun."""
        self._finish_running()
        self._end(commits=not self._has_begun)

    def end_of_log(self, is_open: Callable[[str, datetime], bool]) -> None:
        """`is_open` tells whether to wait for the transaction of this vxid and last record."""
        last = (
            self._running.entry if self._running else self._held[-1].entry if self._held else None
        )
        waits = last is not None and is_open(last.vxid, last.at)
        if waits and (running := self._running):
            self._enter(running, ())
            self._held += [self._run(running, sql, running.entry.at) for sql in split(running.text)]
        else:
            self._finish_running()
        if (waits or self._has_begun) and not self._has_failed:
            self._release(0, Fate.UNFINISHED)
        self._end()

    def _is_running_for(self, duration: Entry) -> bool:
        """A bare duration may also be that of the next statement's parse step."""
        line = self._running.entry.line if self._running else ""
        return line.isdecimal() and duration.line == str(int(line) + 1)

    def _finish_running(self, at: datetime | None = None) -> None:
        if message := self._running:
            self._running = None
            self._ran(message, split(message.text), at or message.entry.at)

    def _ran(self, message: _Message, statements: Sequence[Sql], at: datetime) -> None:
        self._enter(message, statements)
        for sql in statements:
            self._apply(self._run(message, sql, at))
        if self._vxid and self._vxid.endswith("/0") and not self._has_begun:
            self._end()

    def _enter(self, message: _Message, statements: Sequence[Sql]) -> None:
        """Another vxid shows that a transaction has ended, where its COMMIT is not logged."""
        vxid = message.entry.vxid
        first = next((sql.head[0] for sql in statements if _controls(sql)), "begin")
        # The record after a COMMIT, and any in a failed transaction, has lost the vxid.
        is_inside = first not in ("begin", "start") and not message.is_logged_before
        is_inside |= self._has_begun and vxid.endswith("/0")
        if not is_inside:
            if self._vxid not in (None, vxid):
                self._end()
            self._vxid = vxid

    def _run(self, message: _Message, sql: Sql, at: datetime) -> Execution:
        # The log counts in milliseconds, and one may hold many statements.
        at = self._last_at = max(at, self._last_at + _TICK) if self._last_at else at
        id_ = f"{self._id}:{message.entry.line}" + (f":{sql.start}" if sql.start else "")
        return Execution(id_, sql, at, message.entry, message.text, self._settings, self._scope)

    def _apply(self, run: Execution) -> None:
        sql = run.sql
        if _controls(sql):
            self._control(run)
        elif change := change_in(sql, run.entry.detail):
            self._settings = change.applied(self._settings)
            self._lasting = self._lasting if change.is_local else change.applied(self._lasting)
        elif sql.head[0] == "prepare":
            self._prepared[unquoted(sql.head[1])] = Sql(sql.after("as"))
        elif sql.head[0] not in ("set", "reset", "show", "deallocate", "discard"):
            self._hold(run._replace(sql=self._executed(run)) if sql.head[0] == "execute" else run)
            return
        if sql.head[0] == "discard" and sql.head[1] in ("all", "temp", "temporary"):
            self._scope = run.id
        self._settle(run, Fate.CONTROL, run.at)

    def _executed(self, run: Execution) -> Sql:
        """The record's detail has the PREPARE too, for when its own record is gone."""
        name, detail = unquoted(run.sql.head[1]), run.entry.detail
        if detail.startswith("prepare: "):
            for sql in split(detail.removeprefix("prepare: ")):
                if sql.head[0] == "prepare" and unquoted(sql.head[1]) == name:
                    return Sql(sql.after("as"))
        return self._prepared.get(name, run.sql)

    def _hold(self, run: Execution) -> None:
        # Nothing runs in a failed transaction, so a savepoint that is not logged has mended it.
        self._has_failed = False
        self._has_defined |= run.sql.head[0] in ("create", "alter")
        if run.sql.only_reads_tables and not self._has_defined:
            # A ROLLBACK takes back no read, and many drivers end every query with one.
            self._settle(run, Fate.DONE, run.at)
        else:
            self._held.append(run)

    def _control(self, run: Execution) -> None:
        verb, words = run.sql.head[0], run.sql.words
        name = unquoted(words[-1])
        if verb in ("begin", "start"):
            self._has_begun = True
        elif verb == "savepoint":
            self._savepoints.append(
                _Savepoint(name, len(self._held), self._settings, self._lasting)
            )
        elif verb == "release" or "to" in words:
            self._leave_savepoint(name, rolls_back=verb != "release")
        elif verb == "prepare":
            if not self._has_failed:
                self._two_phase[name], self._held = self._held, []
            self._end()
        else:
            if "prepared" in words:
                self._held += self._two_phase.pop(name, ())
            self._end(run.at, commits=verb in _COMMITS)
            self._has_begun = words[-2:] == ["and", "chain"]

    def _leave_savepoint(self, name: str, *, rolls_back: bool) -> None:
        places = [n for n, savepoint in enumerate(self._savepoints) if savepoint.name == name]
        if rolls_back:
            # One that the log lacks was set before all that it shows.
            unseen = _Savepoint(name, 0, self._committed, self._committed)
            _, held, self._settings, self._lasting = (
                self._savepoints[places[-1]] if places else unseen
            )
            self._release(held, Fate.ROLLED_BACK)
            self._has_failed = False
        del self._savepoints[places[-1] + rolls_back if places else 0 :]

    def _end(self, at: datetime | None = None, *, commits: bool = True) -> None:
        commits = commits and not self._has_failed
        self._release(0, Fate.DONE if commits else Fate.ROLLED_BACK, at)
        self._settings = self._lasting = self._lasting if commits else self._committed
        self._committed, self._vxid, self._savepoints = self._lasting, None, []
        self._has_begun = self._has_failed = self._has_defined = False

    def _release(self, start: int, fate: Fate, at: datetime | None = None) -> None:
        for run in self._held[start:]:
            self._settle(run, fate, at or self._held[-1].at)
        del self._held[start:]

    def _take_failure(self, error: Entry) -> None:
        message = self._running
        if message and _is_about(error, message):
            self._running = None
        else:
            self._finish_running()
            message = _Message(error, error.statement)
        statements = split(message.text)
        ran = _certainly_ran(statements, message.entry, error)
        self._enter(message._replace(is_logged_before=message.is_logged_before or not ran), ())
        for sql in statements[:ran]:
            self._apply(self._run(message, sql, error.at))
        self._fail([self._run(message, sql, error.at) for sql in statements[ran:]], error)
        if error.severity != "ERROR":
            self.close()

    def _fail(self, runs: list[Execution], error: Entry) -> None:
        """One of these failed, or none of them ran."""
        may_commit = [n for n, run in enumerate(runs[:-1]) if run.sql.head[0] in _COMMITS]
        unknown = may_commit[-1] if may_commit and error.state != _SYNTAX_ERROR else 0
        for number, run in enumerate(runs):
            fate = Fate.UNKNOWN if number < unknown else Fate.FAILED
            fate = Fate.CONTROL if _controls(run.sql) else fate
            self._settle(run._replace(error=error.message), fate, run.at)
        self._has_failed, self._vxid = True, self._vxid or error.vxid
        if runs and runs[0].sql.head[0] in _COMMITS:
            self._end()


def logged_statements(entry: Entry) -> Sequence[Sql]:
    found = (
        _STATEMENT.match(entry.message) if entry.severity == "LOG" and not entry.context else None
    )
    return split(entry.message[found.end() :]) if found else ()


def _controls(sql: Sql) -> bool:
    return sql.head[0] in _CONTROL or sql.head[:2] == ("prepare", "transaction")


def _is_about(error: Entry, message: _Message) -> bool:
    """A prepared statement may fail at its next bind step, with the same text and a new vxid."""
    if error.statement and error.statement != message.text:
        return False
    return error.vxid == message.entry.vxid or bool(error.statement and not message.is_extended)


def _certainly_ran(statements: Sequence[Sql], logged: Entry, error: Entry) -> int:
    """How many of a failed message's statements come before the earliest that may have failed."""
    if len(statements) < 2 or error.state == _SYNTAX_ERROR:
        return 0
    if error.position.isdecimal():
        return max(sum(sql.start < int(error.position) for sql in statements) - 1, 0)
    # The second number of a vxid goes up by one with each transaction of the session.
    before, after = (entry.vxid.partition("/")[2] for entry in (logged, error))
    ended = int(after) - int(before) if before.isdecimal() and after.isdecimal() else 0
    command = error.command.partition(" ")[0].lower()
    for number, sql in enumerate(statements):
        verb = sql.head[0]
        # Another verb may hide the command, as WITH does, or end transactions, as CALL does.
        is_plain = _controls(sql) or verb in ("insert", "update", "delete", "create", "drop", "set")
        is_cleared = is_plain and command not in ("", verb) and verb not in ("end", "abort")
        if verb in ("call", "do") or (ended <= 0 and not is_cleared):
            return number
        ended -= verb in (*_COMMITS, *_ROLLBACKS) and "to" not in sql.head
    return 0
