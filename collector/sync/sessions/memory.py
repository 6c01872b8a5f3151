"""What a session holds beside temporary tables, and the form in which that is stored."""

from collections.abc import Callable
from typing import NamedTuple

from collector.model.keys import key_of
from collector.model.routines import SessionMemory
from collector.sync.cache.codec import encode
from collector.sync.sessions.contents import Content
from collector.sync.sessions.state import PARSED, Order, Sessions, TempKey, Version

# Like a session's defaults, each is kept as if it were one more table.
DECLARATIONS, LAST_ROWS = 1, 2
_EMPTY = SessionMemory()


class Position(NamedTuple):
    scope: int
    order: Order
    execution: int


def recalled(sessions: Sessions, what: int, scope: int | None, order: Order) -> SessionMemory:
    version = (
        sessions.before(scope, what, PARSED, order) if scope in sessions.scopes and scope else None
    )
    held = version.content.part if version and version.content else None
    return held if isinstance(held, SessionMemory) else _EMPTY


def remember(
    sessions: Sessions,
    what: int,
    position: Position,
    memory: SessionMemory,
    storable_value: Callable[[str], str | None] = lambda _: None,
) -> None:
    """The replay keeps all values. The store gets what `storable_value` leaves of each."""
    variables = tuple((name, value and storable_value(value)) for name, value in memory.variables)
    text = encode(memory._replace(variables=variables))
    content = Content(key_of(text), text, memory, key_of(text))
    version = Version(position.order, position.execution, position.order[0], content, ())
    sessions.add(TempKey(position.scope, what, PARSED), version)
