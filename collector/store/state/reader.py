"""Everything that planning reads from the store."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from collector.model.names import AssetName
from collector.store.merge.catalog import TableHistory, table_at, tables_ending_in
from collector.store.merge.ledger import Entry, first_release_flows, ledger_entries, sighting_times
from collector.store.merge.reads import counted_reads
from collector.store.state import sessions
from collector.store.state.members import Member, tables_starting
from collector.store.state.routines import RoutineVersion, load_routines, routine_words
from collector.store.state.sessions import PendingStatement, StoredTemp
from collector.store.store import Store

_Found = TypeVar("_Found")


class StateReader:
    """Without a store, it answers as an empty one would."""

    def __init__(self, store: Store | None = None) -> None:
        self.store = store

    def tables(self, last_parts: Collection[str]) -> dict[AssetName, TableHistory]:
        return self._read(tables_ending_in, last_parts) or {}

    def tables_starting(self, prefix: str) -> dict[AssetName, Member]:
        return self._read(tables_starting, prefix) or {}

    def table_at(self, path: AssetName) -> AssetName | None:
        return self._read(table_at, path)

    def routine_words(self, namespace: str) -> set[str]:
        return self._read(routine_words, namespace) or set()

    def routines(self, words: Collection[str]) -> list[RoutineVersion]:
        return self._read(load_routines, words) or []

    def ledger(self, executions: Collection[int]) -> dict[int, list[Entry]]:
        return self._read(ledger_entries, executions) or {}

    def counted_reads(self, keys: Collection[int], first: int, last: int) -> Mapping[int, int]:
        return self._read(counted_reads, keys, first, last) or {}

    def first_release_flows(self, executions: Collection[int]) -> set[tuple[int, int, int | None]]:
        return self._read(first_release_flows, executions) or set()

    def sighting_times(self, executions: Collection[int]) -> dict[tuple[int, int], int]:
        return self._read(sighting_times, executions) or {}

    def temps(self, scopes: Collection[int], since: int, until: int) -> list[StoredTemp]:
        return self._read(sessions.load_temps, scopes, since, until) or []

    def has_session_state(self, source: str) -> bool:
        return bool(self._read(sessions.has_session_state, source))

    def pending(self, since: Mapping[int, int], span: int) -> list[PendingStatement]:
        return self._read(sessions.load_pending, since, span) or []

    def texts(self, keys: Collection[int]) -> dict[int, str]:
        return self._read(sessions.load_texts, keys) or {}

    def parses(self, shapes: Collection[int]) -> list[tuple[int, int, str]]:
        return self._read(sessions.load_analyses, shapes) or []

    def _read(self, query: Callable[..., _Found], wanted: object, *more: int) -> _Found | None:
        if self.store is None or not wanted:
            return None
        with self.store.reading() as db:
            return query(db, wanted, *more)
