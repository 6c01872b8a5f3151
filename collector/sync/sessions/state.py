"""What each session's temporary tables held over time, for the batch in hand."""

from bisect import bisect_left, insort
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

from collector.store.state.sessions import StoredTemp, load_temps
from collector.store.store import Store
from collector.sync.sessions.contents import Content, load_contents

# A place in a session: the time, then the statement's id in natural order.
Order = tuple[Any, ...]
# A statement on the way through a temporary table: its id, and the key of its shape's text.
Via = tuple[tuple[str, int], ...]

PARSED = 0
# A session's default database and schema are kept as if they were one more table.
DEFAULTS = 0
_ORDER = attrgetter("order")
# Sorts before any character of an id.
_THEN = "\x01"


def order_of(at: int, statement_id: str) -> Order:
    return at, len(statement_id), statement_id


def just_after(order: Order, statement_id: str) -> Order:
    """A place for a statement that has to follow another one of the same instant."""
    at, length, leader = order
    return at, length, f"{leader}{_THEN}{statement_id}"


def stored_order(at: int, ids: str) -> Order:
    """The order whose last part is `ids`, whichever of the two functions above made it."""
    return at, len(ids.partition(_THEN)[0]), ids


class Version(NamedTuple):
    order: Order
    execution: int
    # When it was last created, emptied or rewritten. Native lineage from before then is void.
    born_at: int
    # None once dropped.
    content: Content | None
    via: Via


class Place(NamedTuple):
    scope: int
    name_key: int
    lane: int


@dataclass(slots=True)
class Sessions:
    """Without a store, sessions last for one batch: that is how files of code are read."""

    store: Store | None
    lifetime: int
    since: int = 0
    until: int = 0
    pending: list[tuple[Place, Version]] = field(default_factory=list)
    # For each scope, name and lane: the versions in order.
    scopes: dict[int, dict[tuple[int, int], list[Version]]] = field(default_factory=dict)
    _loaded: set[int] = field(default_factory=set)
    _contents: dict[int, Content] = field(default_factory=dict)

    def load(self, scopes: Iterable[int]) -> None:
        wanted = set(scopes) - self._loaded
        self._loaded |= wanted
        if not wanted or self.store is None:
            return
        with self.store.reading() as db:
            rows = load_temps(db, wanted, self.since - self.lifetime, self.until)
            load_contents(db, {row.content for row in rows if row.content}, self._contents)
        for row in rows:
            content = self._contents.get(row.content or 0)
            via = tuple((statement_id, key) for statement_id, key in orjson.loads(row.via))
            order = stored_order(row.at, row.statement_id)
            version = Version(order, row.execution, row.born_at, content, via)
            insort(self._versions(Place(row.scope, row.name_key, row.lane)), version, key=_ORDER)

    def before(self, scope: int, name_key: int, lane: int, order: Order) -> Version | None:
        """The latest version before `order`, dropped or not, unless it has expired."""
        if scope not in self._loaded:
            self.load([scope])
        held = self.scopes.get(scope)
        versions = held.get((name_key, lane)) if held else None
        if not versions:
            return None
        place = bisect_left(versions, order, key=_ORDER)
        if place == 0 or order[0] - versions[place - 1].order[0] > self.lifetime:
            return None
        return versions[place - 1]

    def at_instant(self, place: Place, at: int) -> list[Version]:
        versions = self.scopes.get(place.scope, {}).get(place[1:], [])
        return versions[
            bisect_left(versions, (at,), key=_ORDER) : bisect_left(versions, (at + 1,), key=_ORDER)
        ]

    def add(self, place: Place, version: Version) -> None:
        insort(self._versions(place), version, key=_ORDER)
        self.pending.append((place, version))

    def rewind(self) -> None:
        for place, version in reversed(self.pending):
            versions = self._versions(place)
            start = bisect_left(versions, version.order, key=_ORDER)
            del versions[versions.index(version, start)]
        self.pending = []

    def to_store(self) -> tuple[list[StoredTemp], Collection[Content]]:
        rows = [
            StoredTemp(
                place.scope,
                version.order[0],
                version.execution,
                place.name_key,
                place.lane,
                version.order[2],
                version.born_at,
                version.content.key if version.content else None,
                orjson.dumps(version.via).decode(),
            )
            for place, version in self.pending
        ]
        return rows, {version.content for _, version in self.pending if version.content}

    def _versions(self, place: Place) -> list[Version]:
        return self.scopes.setdefault(place.scope, {}).setdefault(place[1:], [])
