"""What a warehouse's stand-in gives the contract suite.

A warehouse takes part with a module `tests/connectors/<type>/contract.py` that has a context
manager `serve()`. It starts the stand-in on loopback, once for the whole run, and gives a
`StandIn`.

Names here are neutral: lower case, in three parts, always in the database `shop`. They are valid
as they stand in all three dialects. A name without dots is a temporary object of its session.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal, NamedTuple, Protocol

# Stand-ins serve at most this many rows a page.
PAGE_ROWS = 100
# The credential in `settings()`, which no output and no store may hold.
SECRET = "s3cret-t0ken-for-the-stand-in"


class Flow(NamedTuple):
    source: str
    source_column: str
    target_column: str | None = None


@dataclass(frozen=True)
class Execution:
    """One statement. All but `text` is there to fill the warehouse's other columns."""

    id: str
    text: str
    ended: datetime
    kind: Literal["insert", "create", "create_temp", "select"] = "insert"
    target: str | None = None
    # Those of a select have no target column.
    flows: tuple[Flow, ...] = ()
    took: timedelta = timedelta(seconds=5)
    # None for a statement outside any session that the user opened.
    session: int | None = 1
    user: str = "etl"
    # Set when it failed.
    error: str | None = None
    # The query tag (as JSON), the labels or the query tags, as the warehouse has them.
    tags: dict[str, str] = field(default_factory=dict)
    # The warehouse's query hash, where it has one. None, as for a cached result.
    hash: str | None = None


class Fault(StrEnum):
    """Each strikes reads of the query history alone; other relations go on working."""

    # Once: HTTP 429 or 503, or the warehouse's own rate error.
    RATE_LIMIT = "rate_limit"
    # Once: the session or token has expired, and renewing it works.
    EXPIRED_TOKEN = "expired_token"
    # Once: the first page arrives, and the connection breaks inside the next.
    LOST_MID_PAGE = "lost_mid_page"
    # Once: no answer comes within the deadline in `settings()`.
    STALL = "stall"
    # Until `heal`: the history, and any fallback for it, is not granted.
    MISSING_GRANT = "missing_grant"
    # Until `heal`, and for every call: the credential is refused.
    BAD_LOGIN = "bad_login"


class Query(NamedTuple):
    """A statement that the connector sent."""

    sql: str
    # It carries `connectors.markers.OWN_TAG`.
    tagged: bool


class StandIn(Protocol):
    # The relation that evidence from the query history names.
    history_relation: str
    # What goes before `name AS SELECT` to make a temporary object, such as "create temp table".
    create_temp: str
    # Whether `add_native` gives column edges for a statement, under its id.
    has_native_lineage: bool

    def reset(self) -> None:
        """Forget all tables, rows, faults and queries."""

    def settings(self) -> dict:
        """The source's settings, `type` included, with SECRET and a deadline of 30 s or so."""

    def impatient_settings(self) -> dict:
        """The same with a deadline of a second or two."""

    def add_table(self, name: str, columns: Sequence[str]) -> None: ...

    def add_view(self, name: str, columns: Sequence[str], select: str) -> None: ...

    def add_history(self, executions: Sequence[Execution]) -> None:
        """Rows of the query history appear."""

    def add_native(self, executions: Sequence[Execution]) -> None:
        """The warehouse's own lineage for these appears, perhaps long after their history."""

    def inject(self, fault: Fault) -> None: ...

    def heal(self) -> None: ...

    def strikes(self) -> int:
        """How many requests an injected fault has struck since `reset`."""

    def queries(self) -> list[Query]:
        """Every statement received since `reset`, refused ones included."""
