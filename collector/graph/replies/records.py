"""Sources, syncs, tokens, definitions and the record of changes."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from collector.graph.replies.lineage import Edge, End, Node
from collector.model.remedies import OpenProblems


class Sync(TypedDict):
    """A token that is limited to patterns gets only the counts of a `report`."""

    id: int
    source: str
    status: str
    started_at: str
    finished_at: str | None
    report: dict[str, Any]


class SyncProblem(TypedDict):
    """It is `open` until a later sync understands its statement or file."""

    sync_id: int
    source: str
    code: str
    rows: int
    relation: str | None
    message: str | None
    statement_id: str | None
    sql: str | None
    at: str | None
    open: bool
    remedy: str


class Relation(TypedDict):
    name: str
    mode: str
    read_from: str
    read_to: str


class Source(TypedDict):
    """`behind`: its live history lags by over a day, or its next sync is an hour late."""

    name: str
    type: str
    namespace: str | None
    enabled: bool
    read_to: str | None
    lag_seconds: int | None
    behind: bool
    next_run_at: str | None
    last_sync: Sync | None
    relations: list[Relation]
    open_problems: list[OpenProblems]


class Facets(TypedDict):
    """The values that the search filters can take."""

    sources: list[str]
    kinds: list[str]
    namespaces: list[str]


class Identity(TypedDict):
    """`open` is true while no token has ever been created."""

    name: str
    role: Literal["member", "manager", "admin"]
    patterns: list[str]
    open: bool


class Token(TypedDict):
    id: int
    name: str
    role: str
    patterns: list[str]
    created_at: str
    created_by: str
    revoked_at: str | None


class NewToken(Token):
    """`token` is shown this once."""

    token: str


class Link(End):
    edge_id: int


class Definition(Node):
    description: str | None
    owner: str | None
    links: list[Link]


class EditedEdge(Edge):
    """It has a `warning` if the edit replaced a note, and gave no `expected_note`."""

    warning: NotRequired[str]


class Change(TypedDict):
    """`earlier_note` is the one that it replaced. `undoable` is for this caller, at this time."""

    id: int
    at: str
    who: str
    action: str
    subject: str
    edge_id: int | None
    detail: str | None
    detail_withheld: bool
    earlier_note: str | None
    earlier_note_withheld: bool
    undoable: bool
