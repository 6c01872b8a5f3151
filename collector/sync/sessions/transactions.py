"""Finds the rows of history whose transaction was rolled back.

A write is stored as soon as it is read, so a transaction that never ends hides nothing. The rows
of an open one are remembered beside the temporary tables, and a later ROLLBACK withdraws them.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from collector.analysis.sql.transaction_effects import Effect, effects_of, may_control
from collector.dialects import Dialect
from collector.model.flows import ROLLED_BACK, Sighting
from collector.model.keys import key_of, storable
from collector.model.records import RunStatus, Statement
from collector.store.state.reader import StateReader
from collector.store.state.sessions import StoredTemp
from collector.sync.sessions.state import PARSED, Order, order_of

_ENDS = (Effect.COMMIT, Effect.ROLLBACK)
_AUTOCOMMIT = (Effect.AUTOCOMMIT_ON, Effect.AUTOCOMMIT_OFF)


class _Event(NamedTuple):
    order: Order
    execution: int
    effects: tuple[Effect, ...]
    is_stored: bool = False


@dataclass(slots=True)
class Rollbacks:
    """What a batch's transactions mean for its plan."""

    # Every execution that is taken back, in this batch or an earlier one.
    executions: set[int] = field(default_factory=set)
    # The ledger's entries for those that it does not have as rolled back yet.
    sightings: list[Sighting] = field(default_factory=list)
    # Those of them that an earlier batch stored.
    withdrawn: list[int] = field(default_factory=list)
    # What later batches need to know, with its texts by key.
    state: list[StoredTemp] = field(default_factory=list)
    texts: dict[int, str] = field(default_factory=dict)


def find_rollbacks(
    stored: StateReader,
    statements: Sequence[tuple[int, Statement]],
    dialect: Dialect,
    source: str,
    namespace: str,
    lifetime: int,
    *,
    any_stored: bool,
) -> Rollbacks:
    """`statements` are all of the batch's that have a session, failed and seen ones too.

    `any_stored` is false only if the store is known to hold no transaction of the source.
    """
    controlled = {s.session for _, s in statements if may_control(s.text)}
    if not (statements and (controlled or any_stored)):
        return Rollbacks()
    sessions = {statement.session or "" for _, statement in statements}
    scopes = {session: key_of(source, namespace, "transactions", session) for session in sessions}
    times = [at for at, _ in statements]
    events = _stored_events(stored, scopes.values(), min(times) - lifetime, max(times))
    controlled.update(session for session, scope in scopes.items() if scope in events)
    for at, statement in statements if controlled else ():
        if statement.session in controlled and (effects := _effects(statement, dialect)):
            execution = key_of(namespace, statement.id)
            event = _Event(order_of(at, storable(statement.id)), execution, effects)
            events.setdefault(scopes[statement.session or ""], {}).setdefault(execution, event)
    return _planned(stored, {scope: _Session(sorted(e.values())) for scope, e in events.items()})


def _effects(statement: Statement, dialect: Dialect) -> tuple[Effect, ...]:
    if statement.status is RunStatus.SUCCEEDED:
        return effects_of(statement.text, dialect)
    if statement.status is RunStatus.RUNNING:
        return ()
    if dialect.statements.failure_ends_transaction:
        return (Effect.FAILURE,)
    # DDL commits before it runs, and so also when it fails.
    is_ddl = not may_control(statement.text) and effects_of(statement.text, dialect)[:1]
    return (Effect.COMMIT,) if is_ddl == (Effect.COMMIT,) else ()


def _stored_events(
    stored: StateReader, scopes: Iterable[int], since: int, until: int
) -> dict[int, dict[int, _Event]]:
    rows = stored.temps(set(scopes), since, until)
    texts = stored.texts({row.content for row in rows if row.content})
    events: dict[int, dict[int, _Event]] = {}
    for row in rows:
        effects = tuple(map(Effect, texts.get(row.content or 0, "").split()))
        event = _Event(order_of(row.at, row.statement_id), row.execution, effects, is_stored=True)
        events.setdefault(row.scope, {})[row.execution] = event
    return events


def _planned(stored: StateReader, sessions: Mapping[int, "_Session"]) -> Rollbacks:
    undone = {e.execution: e for session in sessions.values() for e in session.rolled_back()}
    kept = [(scope, e) for scope, s in sessions.items() for e in s.kept if not e.is_stored]
    ledger = stored.ledger({*undone, *(event.execution for _, event in kept)})
    result = Rollbacks(set(undone))
    for (at, _, id_), execution, _, _ in undone.values():
        if all(entry.record != ROLLED_BACK for entry in ledger.get(execution, ())):
            result.withdrawn += [execution] if execution in ledger else []
            result.sightings.append(Sighting(execution, ROLLED_BACK, None, at, id_, corrects=True))
    for scope, ((at, _, id_), execution, effects, _) in kept:
        # A stretch that is read again may end before a COMMIT that was read, and not kept.
        if execution not in ledger and execution not in undone:
            text = " ".join(effects)
            result.texts[key := key_of(text)] = text
            result.state.append(StoredTemp(scope, at, execution, 0, PARSED, id_, at, key, "[]"))
    return result


class _Session:
    """Follows one session's events in order."""

    def __init__(self, events: Sequence[_Event]) -> None:
        self._is_open, self._autocommit = False, True
        # The open transaction's writes, and how many of them came before a failure.
        self._writes: list[_Event] = []
        self._failed = 0
        self._undone: Counter[_Event] = Counter()
        # The events that a later batch needs.
        self.kept: list[_Event] = []
        self._follow(events)

    def rolled_back(self) -> list[_Event]:
        """A row of several statements counts only if nothing of it stands."""
        return [
            event
            for event, undone in self._undone.items()
            if undone == event.effects.count(Effect.WRITE)
            and {Effect.DEFINE, Effect.COMMIT}.isdisjoint(event.effects)
        ]

    def _follow(self, events: Sequence[_Event]) -> None:
        span: list[_Event] = []
        has_ended = False
        for event in events:
            was_open, undone = self._is_open, len(self._undone)
            for effect in event.effects:
                self._apply(effect, event)
            span.append(event)
            if self._is_open:
                continue
            ends = any(effect in _ENDS for effect in event.effects)
            # The first end may be that of a transaction which a backfill has yet to bring.
            if (
                (ends and not was_open and not has_ended)
                or len(self._undone) > undone
                or any(e.is_stored or any(x in _AUTOCOMMIT for x in e.effects) for e in span)
            ):
                self.kept += span
            span, has_ended = [], has_ended or ends
        self.kept += span
        self._undone.update(self._writes[: self._failed])

    def _apply(self, effect: Effect, event: _Event) -> None:
        if effect is Effect.WRITE:
            self._is_open |= not self._autocommit
            if self._is_open:
                self._writes.append(event)
        elif effect is Effect.FAILURE:
            # The warehouse rolls back unless a handler goes on to COMMIT.
            self._failed = self._failed or len(self._writes)
        elif effect is Effect.BEGIN:
            if self._failed:
                self._end(self._writes[: self._failed])
            self._is_open = True
        elif effect is not Effect.DEFINE:
            self._end(self._writes if effect is Effect.ROLLBACK else ())
            if effect in _AUTOCOMMIT:
                self._autocommit = effect is Effect.AUTOCOMMIT_ON

    def _end(self, undone: Iterable[_Event]) -> None:
        self._undone.update(undone)
        self._is_open, self._writes, self._failed = False, [], 0
