"""When ordinary tables were created, read and dropped, which tells a work table from a real one."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple, Self

from collector.model.names import AssetName
from collector.model.steps import AlterColumns, Branches, Drop, Read, Rename, Step, Swap, Write
from collector.store.state.sessions import StoredTemp
from collector.sync.sessions.state import Order, order_of

_HOUR = 3_600_000_000
# Long enough for a nightly job that drops the table of the night before.
LONGEST_LIFE = 36 * _HOUR


class Action(IntEnum):
    """In the order in which one script does them. The values are stored."""

    CREATE = 1
    READ = 2
    DROP = 3


class Mark(NamedTuple):
    """One statement's action on a table. It is stored like a version without content."""

    order: Order
    action: Action
    execution: int
    # A key of the statement without the table's name. 0 until it is computed.
    signature: int = 0

    @property
    def at(self) -> int:
        return int(self.order[0])

    @classmethod
    def from_stored(cls, row: StoredTemp) -> Self:
        order = order_of(row.at, row.statement_id)
        return cls(order, Action(row.reporter), row.execution, row.born_at)

    def to_store(self, scope: int, name_key: int) -> StoredTemp:
        key = scope, self.at, self.execution, name_key, int(self.action)
        return StoredTemp(*key, self.order[2], self.signature, None, "[]")


class Lifespan(NamedTuple):
    # The time of the CREATE, or of a DROP IF EXISTS just before it.
    since: int
    created: Mark
    first_read: Mark | None
    dropped: Mark


def short_lifespans(marks: Iterable[Mark]) -> Iterator[Lifespan]:
    """Replacing a table does not make it young: its life starts at the first CREATE."""
    created = read = cleared = None
    for mark in sorted(marks):
        if mark.action is Action.CREATE:
            created = created or mark
        elif created is None:
            cleared = mark if mark.action is Action.DROP else None
        elif mark.action is Action.READ:
            read = read or mark
        else:
            since = cleared.at if cleared and created.at - cleared.at < _HOUR else created.at
            if mark.at - since <= LONGEST_LIFE:
                yield Lifespan(since, created, read, mark)
            created = read = cleared = None


def actions_of(steps: Iterable[Step]) -> dict[AssetName, set[Action]]:
    """Every table that the steps name. DROP is there only if the table is gone at the end."""
    actions: dict[AssetName, set[Action]] = {}
    for name, action in _actions(steps):
        done = actions.setdefault(name, set())
        if action is Action.CREATE:
            done.discard(Action.DROP)
        if action:
            done.add(action)
    return actions


def _actions(steps: Iterable[Step]) -> Iterator[tuple[AssetName, Action | None]]:
    for step in steps:
        match step:
            case Write(target, sources):
                yield from [(name, Action.READ) for name in sources if name != target]
                if not step.temporary:
                    yield target, Action.CREATE if step.replaces or step.schema else None
            case Read(tables):
                yield from ((read.table, None) for read in tables)
            case Rename(old, new):
                yield from ((old, Action.READ), (old, Action.DROP), (new, Action.CREATE))
            case Swap(first, second):
                yield from ((first, Action.READ), (second, Action.READ))
            case Drop(name):
                yield name, Action.DROP
            case AlterColumns(name):
                yield name, None
            case Branches(arms):
                for arm in arms:
                    yield from _actions(arm)
