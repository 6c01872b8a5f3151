"""What each session's temporary tables held over time: as stored, and during a replay."""

from bisect import bisect_left, insort
from collections.abc import Container, Iterable
from operator import attrgetter
from typing import Any, NamedTuple, Self

import orjson

from collector.store.state.reader import StateReader
from collector.store.state.sessions import StoredTemp
from collector.sync.sessions.contents import Content, load_contents

# A row's position in its session: the time, then the statement's id in natural order.
Order = tuple[Any, ...]
# A statement on the way through a temporary table: its id, and the key of its shape's text.
Via = tuple[tuple[str, int], ...]

# The `reporter` of what we parsed ourselves. Each relation of native lineage has its own.
PARSED = 0
# A session's default database and schema are kept as if they were one more table.
DEFAULTS = 0
_ORDER = attrgetter("order")
# Sorts before any character of an id.
_THEN = "\x01"


def order_of(at: int, statement_id: str) -> Order:
    return at, len(statement_id), statement_id


def just_after(order: Order, statement_id: str) -> Order:
    """A position for a statement that has to follow another one of the same instant."""
    at, length, leader = order
    return at, length, f"{leader}{_THEN}{statement_id}"


def _stored_order(at: int, ids: str) -> Order:
    """The order whose last part is `ids`, whichever of the two functions above made it."""
    return at, len(ids.partition(_THEN)[0]), ids


class Version(NamedTuple):
    """A temporary table as one statement left it."""

    order: Order
    execution: int
    # When it was last created, emptied or rewritten. Native lineage from before then is void.
    born_at: int
    # None once dropped.
    content: Content | None
    via: Via


class TempKey(NamedTuple):
    scope: int
    name_key: int
    reporter: int


# One scope's versions in order, by name key and reporter.
_Versions = dict[tuple[int, int], list[Version]]


class StoredSessions:
    """The stored versions that rows from `since` to `until` can see. Each scope is read once."""

    def __init__(
        self,
        stored: StateReader,
        lifetime: int,
        since: int = 0,
        until: int = 0,
        rolled_back: Container[int] = (),
    ) -> None:
        self._stored = stored
        self._rolled_back = rolled_back
        self.lifetime = lifetime
        self._since, self._until = since, until
        self._loaded: set[int] = set()
        self._scopes: dict[int, _Versions] = {}
        self._contents: dict[int, Content] = {}

    @classmethod
    def none(cls) -> Self:
        """For code, whose sessions start empty and never expire."""
        return cls(StateReader(), lifetime=2**62)

    def covering(self, since: int, until: int) -> "StoredSessions":
        if self._since <= since and until <= self._until:
            return self
        return StoredSessions(self._stored, self.lifetime, since, until, self._rolled_back)

    def copies(self, scopes: set[int]) -> dict[int, _Versions]:
        """The caller's own lists, for those of the scopes that have any versions."""
        wanted = scopes - self._loaded
        self._loaded |= wanted
        rows = self._stored.temps(wanted, self._since - self.lifetime, self._until)
        rows = [row for row in rows if row.execution not in self._rolled_back]
        load_contents(self._stored, {row.content for row in rows if row.content}, self._contents)
        for row in rows:
            content = self._contents.get(row.content or 0)
            via = tuple((statement_id, key) for statement_id, key in orjson.loads(row.via))
            order = _stored_order(row.at, row.statement_id)
            held = self._scopes.setdefault(row.scope, {})
            version = Version(order, row.execution, row.born_at, content, via)
            insort(held.setdefault((row.name_key, row.reporter), []), version, key=_ORDER)
        return {
            scope: {key: [*versions] for key, versions in self._scopes[scope].items()}
            for scope in scopes & self._scopes.keys()
        }


class Sessions:
    """The stored versions, with those that one replay adds."""

    def __init__(self, stored: StoredSessions) -> None:
        self._stored = stored
        self.lifetime = stored.lifetime
        self._loaded: set[int] = set()
        # Only the scopes that have any versions.
        self.scopes: dict[int, _Versions] = {}
        self.added: list[tuple[TempKey, Version]] = []

    def load(self, scopes: Iterable[int]) -> None:
        if wanted := set(scopes) - self._loaded:
            self._loaded |= wanted
            self.scopes |= self._stored.copies(wanted)

    def before(self, scope: int, name_key: int, reporter: int, order: Order) -> Version | None:
        """The latest version before `order`, dropped or not, unless it has expired."""
        if scope not in self._loaded:
            self.load([scope])
        held = self.scopes.get(scope)
        versions = held.get((name_key, reporter)) if held else None
        if not versions:
            return None
        place = bisect_left(versions, order, key=_ORDER)
        if place == 0 or order[0] - versions[place - 1].order[0] > self.lifetime:
            return None
        return versions[place - 1]

    def at_instant(self, key: TempKey, at: int) -> list[Version]:
        versions = self.scopes.get(key.scope, {}).get(key[1:], [])
        return versions[
            bisect_left(versions, (at,), key=_ORDER) : bisect_left(versions, (at + 1,), key=_ORDER)
        ]

    def add(self, key: TempKey, version: Version) -> None:
        if key.scope not in self._loaded:
            self.load([key.scope])
        insort(self.scopes.setdefault(key.scope, {}).setdefault(key[1:], []), version, key=_ORDER)
        self.added.append((key, version))

    def to_store(self) -> tuple[list[StoredTemp], dict[int, str]]:
        """The added versions, and their contents as texts by key."""
        rows = [
            StoredTemp(
                key.scope,
                version.order[0],
                version.execution,
                key.name_key,
                key.reporter,
                version.order[2],
                version.born_at,
                version.content.key if version.content else None,
                orjson.dumps(version.via).decode(),
            )
            for key, version in self.added
        ]
        return rows, {v.content.key: v.content.text for _, v in self.added if v.content}
