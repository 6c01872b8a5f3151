"""Impact, traces, root causes and insights."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from collector.graph.replies.fields import Join, Window
from collector.graph.replies.lineage import Edge, Job, Node, SchemaVersion
from collector.graph.replies.readers import Reader


class Step(TypedDict):
    """A place on a path, with the edge that leads to it. Paths run the way that data flows."""

    node_id: str
    label: str
    column: str | None
    edge_id: int | None
    # Before this one, where a very large answer has shortened the path.
    steps_left_out: NotRequired[int]


class BlindSpot(TypedDict):
    """One reason why an answer may be incomplete. The message says what to do."""

    code: Literal[
        "reads_not_collected",
        "unread_statements",
        "no_history",
        "source_behind",
        "cut_short",
        "unknown_tag",
    ]
    message: str


class Affected(Node):
    """`usage` is `table` for a reader of the table; `column` where a value is derived from the
    column; `indirect` where it only joins, filters, groups or sorts on the way; and `possible`
    where the columns that are read on the way are not known."""

    owner: str | None
    distance: int
    usage: Literal["table", "column", "indirect", "possible"]
    columns: list[str]
    # For `indirect`: join, filter, group_by, window or sort.
    used_for: list[str]
    path: list[Step]


class AffectedJob(Job):
    """`path` ends at what it writes or, with `only_reads`, at what it reads."""

    distance: int
    only_reads: bool
    path: list[Step]


class Coverage(TypedDict):
    """How much history stands behind an answer."""

    history_from: str | None
    history_to: str | None
    statements: int
    # Queries that write nothing. Most are not among `statements`.
    reads: int
    not_understood: int
    definitions_not_understood: int


class Impact(TypedDict):
    """`total` counts assets, and jobs that only read. `superseded` is reached only through
    superseded edges, and is not in it. Nor are `readers`. `coverage` is given when nothing
    depends on it."""

    asset: Node
    column: str | None
    total: int
    message: str
    assets: list[Affected]
    dashboards: list[Affected]
    ml_models: list[Affected]
    definitions: list[Affected]
    jobs: list[AffectedJob]
    readers: list[Reader]
    superseded: list[Affected]
    truncated: bool
    left_out: int
    coverage: Coverage | None
    blind_spots: list[BlindSpot]


class Place(TypedDict):
    """`how` is what happened to the value on the whole way from its origin. `column` is `*`
    in and after a file whose columns are not known."""

    asset: Node
    column: str
    how: Literal["origin", "copied", "transformed", "aggregated", "unknown"]
    expression: str | None
    superseded: bool
    distance: int
    path: list[Step]


class Trace(TypedDict):
    column: str
    places: list[Place]
    # The uses of those places that pass on none of their values, but may reveal them.
    joins: list[Join]
    windows: list[Window]
    truncated: bool
    left_out: int
    blind_spots: list[BlindSpot]


class Cause(TypedDict):
    """`at` is when the trouble began. `path` runs from `asset` to what was asked about.
    A failed job has `failures` in a row from `first_failure` on."""

    kind: Literal["failed_job", "skipped_job", "overdue_job", "schema_change", "dropped", "quality"]
    at: str
    message: str
    error: str | None
    asset: Node
    job: Job | None
    failures: int | None
    first_failure: str | None
    last_success: str | None
    schema_change: SchemaVersion | None
    distance: int
    path: list[Step]


class RootCause(TypedDict):
    """Causes are earliest first. Schema changes and drops count from `since`."""

    asset: Node
    column: str | None
    since: str
    message: str
    causes: list[Cause]
    assets_checked: int
    jobs_checked: int
    truncated: bool
    blind_spots: list[BlindSpot]


class Insight(TypedDict):
    kind: Literal["summary", "impact", "transformation", "schema_drift", "evidence_gap"]
    severity: Literal["info", "warning"]
    message: str
    edge_ids: list[int]


class Insights(TypedDict):
    asset: Node
    column: str | None
    items: list[Insight]


class Why(TypedDict):
    """The edge between two places with the column edges in it, or else the shortest path."""

    direct: bool
    edges: list[Edge]
    column_edges: list[Edge]
    blind_spots: list[BlindSpot]
