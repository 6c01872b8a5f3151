"""Assets, edges, jobs and graphs."""

from typing import Generic, Literal, NotRequired, TypeVar

from typing_extensions import TypedDict

from collector.graph.replies.fields import FieldFlow, Window

T = TypeVar("T")


class Page(TypedDict, Generic[T]):
    """Pass `next` as `cursor` for the following page. It is null on the last."""

    items: list[T]
    next: str | None


class Quality(TypedDict):
    """The latest word of every checker, added up."""

    status: Literal["clean", "anomalies", "unchecked"]
    anomalies: int | None
    checked_at: str | None


class Node(TypedDict):
    """An asset. `id` is digits, `ext:<source_type>:<fqn>` or, if restricted, `restricted:<n>`."""

    id: str
    name: str
    namespace: str
    # For display: a dashboard's title, a path's whole URI, otherwise the name.
    label: str
    # An `AssetKind`, or `restricted`.
    kind: str
    source_type: str
    external: bool
    restricted: bool
    url: str | None
    quality: Quality


class Asset(Node):
    """`owner` is null for an unowned asset."""

    owner: str | None
    owner_from: Literal["job", "catalog"] | None
    has_lineage: bool
    last_observed: str | None


class TagOrigin(TypedDict):
    node_id: str
    label: str
    column: str | None


class HeldTag(TypedDict):
    """A tag that a place has or inherits, or a stop of one. `origin` is where it was put."""

    tag: str
    # The whole path, such as `device.os`, if it is on a field.
    field: str | None
    inherited: bool
    how: Literal["origin", "copied", "transformed", "aggregated", "unknown", "stopped"]
    superseded: bool
    origin: TagOrigin
    set_by: str | None


class Description(TypedDict):
    """What a source says of a column or field, or with no `column` of the asset."""

    column: str | None
    text: str
    source: str


class Column(TypedDict):
    """`upstream` and `downstream` count column edges; `indirect` counts joins, filters and such."""

    name: str
    type: str | None
    position: int | None
    has_lineage: bool
    upstream: int
    downstream: int
    indirect: int
    # Lineage names it, but the latest schema does not.
    removed: bool
    # The paths of the fields that its type or some statement names, such as `device.os`.
    fields: list[str]
    windows: list[Window]
    description: str | None
    tags: list[HeldTag]


class ColumnMatch(TypedDict):
    asset: Node
    column: str
    has_lineage: bool


class TypedColumn(TypedDict):
    name: str
    type: str | None


class ChangedColumn(TypedDict):
    name: str
    before: str
    after: str


class SchemaVersion(TypedDict):
    """Version 1 is the first that was seen, and lists no changes."""

    version: int
    at: str
    seen_in: Literal["catalog", "ddl"]
    columns: list[TypedColumn]
    added: list[str]
    removed: list[str]
    changed: list[ChangedColumn]


class Run(TypedDict):
    """Pass `run_id` as a graph's `run` to see what it moved."""

    job_id: int
    job: str
    run_id: str | None
    status: Literal["running", "succeeded", "failed", "cancelled", "skipped"]
    started_at: str
    ended_at: str | None
    error: str | None


class Timing(TypedDict):
    """`overdue` is judged at the time up to which history has been read."""

    last_run: Run | None
    usual_interval_seconds: int | None
    next_expected: str | None
    overdue: bool


class Job(Timing):
    """A job of kind `statement` is the shape of a statement that no tool claimed."""

    id: int
    name: str
    namespace: str
    label: str
    kind: str
    owner: str | None
    url: str | None
    parent: str | None
    restricted: bool
    status: Literal["running", "succeeded", "failed", "cancelled", "skipped", "never_run"]


class AnalysisWarning(TypedDict):
    code: str
    message: str | None


class Analysis(TypedDict):
    """`partial`: some edges were left out. `fallback`: the text could not be read, so a coarser
    account stands in. `failed`: no edges are known. `none`: there was nothing to analyse."""

    status: Literal["complete", "partial", "fallback", "failed", "none"]
    warnings: list[AnalysisWarning]


class JobDetail(Job):
    """`sql` is its code or, with `sql_ran_at`, the last of its statements that succeeded."""

    inputs: list[Node]
    outputs: list[Node]
    analysis: Analysis
    sql: str | None
    sql_ran_at: str | None


class Check(TypedDict):
    checker: str
    anomalies: int
    checked_at: str
    detail: str | None


class AssetDetail(Asset):
    """Columns with lineage come first, schema versions newest first, and jobs latest first."""

    description: str | None
    descriptions: list[Description]
    tags: list[HeldTag]
    # A limit ended the search for inherited tags.
    tags_truncated: bool
    sources: list[str]
    columns: list[Column]
    schema_versions: list[SchemaVersion]
    written_by: list[Job]
    read_by: list[Job]
    jobs_left_out: int
    checks: list[Check]


class End(TypedDict):
    namespace: str
    name: str
    column: NotRequired[str]


class Passed(TypedDict):
    """A statement on the way through a temporary table."""

    statement_id: str
    sql: str | None


class Evidence(TypedDict):
    """`statement_id`, `sql`, `via` and `user` are of the latest execution alone."""

    provider: str
    kind: str
    computed_by: str
    relation: str
    source: str
    fallback: bool
    statement_id: str | None
    sql: str | None
    via: list[Passed]
    user: str | None
    job: str | None
    first_sync: int
    last_sync: int
    first_seen: str
    last_seen: str


class Indirect(TypedDict):
    column: str
    kind: str


class Edge(TypedDict):
    """Both ends have a `column`, or neither has. Only a table edge has `indirect`.

    `evidence` is the latest. For the rest, pass `evidence_next` to `/edges/{id}/evidence`.
    """

    id: int
    source: End
    target: End
    transformation: Literal["identity", "transformation", "aggregation", "unknown"] | None
    expression: str | None
    renamed: bool
    origins: list[str]
    observed: bool
    superseded: bool
    first_seen: str
    last_seen: str
    count: int
    note: str | None
    note_withheld: NotRequired[bool]
    evidence: list[Evidence]
    evidence_left_out: int
    evidence_next: str | None
    indirect: NotRequired[list[Indirect]]
    # On a column edge that goes through fields. Exports leave it out.
    fields: NotRequired[list[FieldFlow]]


class GraphEdge(Edge):
    """`column_count` is the column edges within a table edge."""

    source_node_id: str
    target_node_id: str
    job_ids: list[int]
    column_count: int


class GraphNode(Node):
    """`depth` is negative upstream. `*_count` are all its edges that pass the filter, and `more_*`
    those of them that are not shown."""

    depth: int
    sibling: bool
    upstream_count: int
    downstream_count: int
    more_upstream: int
    more_downstream: int
    # In a column's graph: this asset's columns on the chain, and the fields in them.
    columns: list[str]
    fields: list[str]


class GraphJob(Job):
    """`inputs` and `outputs` are ids of nodes in this graph."""

    inputs: list[str]
    outputs: list[str]


class LeftOut(TypedDict):
    """What the limit cut off next to the nodes that are shown. More may lie beyond those."""

    nodes: int
    edges: int


class Summary(Timing):
    """Counts are of this graph. The times are of the job that last wrote its centre."""

    upstream: int
    downstream: int
    external: int
    edges: int
    jobs: int


class Graph(TypedDict):
    """`root` is the id of the node at the centre, and null around a job."""

    root: str | None
    column: str | None
    job: int | None
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    external_nodes: list[GraphNode]
    external_edges: list[GraphEdge]
    jobs: list[GraphJob]
    # In a column's graph: what orders or partitions the columns in it.
    windows: list[Window]
    truncated: bool
    left_out: LeftOut
    summary: Summary
