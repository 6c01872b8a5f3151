"""Rows that an earlier sync has read: when they count again, and at what time."""

from dataclasses import replace
from operator import attrgetter

from collector.model.flows import Sighting
from collector.store.state.reader import StateReader
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.rows import Row
from collector.sync.sessions.state import Sessions, TempKey, order_of


def adds_to_earlier_result(row: Row, outcome: Outcome) -> bool:
    if row.earlier_temps is not None and row.earlier_temps != outcome.temps_key:
        return True
    has_fewer_gaps = row.earlier_gaps is not None and outcome.gaps < row.earlier_gaps
    return has_fewer_gaps and not _may_see_later_columns(row, outcome)


def _may_see_later_columns(row: Row, outcome: Outcome) -> bool:
    """Stored DDL with the row's own timestamp may have run after the row."""
    read = {source for write in outcome.writes for source in write.sources}
    defined = {table for table, _ in outcome.schemas if table.stored_name not in read}
    return any(row.at in t.known_changes and t not in defined for t, _ in outcome.depends)


def has_expired(row: Row, outcome: Outcome, sessions: Sessions) -> bool:
    """Whether retention removed a temporary table that the row filled, which later rows need."""
    for table, _ in outcome.temps:
        if scope := row.scope_of(table):
            sessions.load([scope])
            kept = sessions.at_instant(TempKey(scope, table.key, row.reporter), row.at)
            if all(version.execution != row.execution for version in kept):
                return True
    return False


class FirstDates:
    """A row without a timestamp keeps the time at which it was first collected."""

    def __init__(self, stored: StateReader, rows: list[Row], now: int) -> None:
        """`rows` are in order. Those without a timestamp lie just after `now`."""
        self._times: dict[tuple[int, int], int] = {}
        if rows and rows[-1].at > now:
            again = {row.execution for row in rows if row.earlier_gaps is not None}
            self._times = stored.sighting_times(again)

    def rows(self, rows: list[Row]) -> list[Row]:
        """At today's time, a row would see the tables that the rest of its file went on to make."""
        if not self._times:
            return rows
        # A row that follows a new one of its session has to stay after it.
        with_new_rows: set[int | None] = set()
        dated = []
        for row in rows:
            at = self._times.get((row.execution, row.record))
            if at is None:
                with_new_rows.add(row.scope)
            elif row.scope is None or row.scope not in with_new_rows:
                row = replace(row, at=at, order=order_of(at, row.id))
            dated.append(row)
        return sorted(dated, key=attrgetter("order"))

    def sightings(self, sightings: list[Sighting]) -> list[Sighting]:
        if not self._times:
            return sightings
        dated = (s._replace(at=self._times.get((s.execution, s.record), s.at)) for s in sightings)
        return sorted(dated, key=attrgetter("at"))
