"""Rows without a time: they are dated when first collected, not when they are read again."""

from operator import attrgetter

from collector.model.flows import Sighting
from collector.store.merge.ledger import sighting_times
from collector.store.store import Store
from collector.sync.plan.rows import Row
from collector.sync.sessions.state import order_of


class FirstDates:
    def __init__(self, store: Store, rows: list[Row], now: int) -> None:
        """`rows` are in the order of play. Those without a time lie just after `now`."""
        self._times: dict[tuple[int, int], int] = {}
        if rows and rows[-1].at > now:
            again = {row.execution for row in rows if row.earlier_gaps is not None}
            with store.reading() as db:
                self._times = sighting_times(db, again) if again else {}

    def put_back(self, rows: list[Row]) -> None:
        """Played today, a row would see the tables that the rest of its file went on to make."""
        if not self._times:
            return
        # A row that follows a new one of its session has to be played after it.
        changed: set[int | None] = set()
        for row in rows:
            at = self._times.get((row.execution, row.record))
            if at is None:
                changed.add(row.scope)
            elif row.scope is None or row.scope not in changed:
                row.at, row.order = at, order_of(at, row.id)
        rows.sort(key=attrgetter("order"))

    def dated(self, sightings: list[Sighting]) -> list[Sighting]:
        if not self._times:
            return sightings
        dated = (s._replace(at=self._times.get((s.execution, s.record), s.at)) for s in sightings)
        return sorted(dated, key=attrgetter("at"))
