"""What connectors yield. Times are timezone-aware, and are the warehouse's own."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple, TypeAlias

from collector.model.names import AssetKind, AssetName
from collector.model.problems import Problem
from collector.model.reads import Reader, TableRead
from collector.model.steps import Step
from collector.model.templates import Template, Vars


class Origin(StrEnum):
    COLLECTED = "collected"
    EVENT = "event"
    CATALOG = "catalog"
    CODE = "code"
    MANAGED = "managed"
    MANUAL = "manual"


class EvidenceKind(StrEnum):
    QUERY_HISTORY = "query_history"
    VIEW_DEFINITION = "view_definition"
    NATIVE_LINEAGE = "native_lineage"
    EVENT = "event"
    CATALOG = "catalog"
    CODE = "code"
    DECLARATION = "declaration"


class ComputedBy(StrEnum):
    WAREHOUSE = "warehouse"
    COLLECTOR = "collector"
    PRODUCER = "producer"


class RunStatus(StrEnum):
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    # Its scheduler did not start it, as something that it needs had failed.
    SKIPPED = "skipped"


class Column(NamedTuple):
    name: str
    type: str | None = None


class Job(NamedTuple):
    """What ran a statement. Its identity is `namespace` (empty: the source's) and `name`."""

    name: str
    # Such as dbt, airflow, scheduled_query, databricks_job, openlineage or file.
    kind: str
    namespace: str = ""
    # A name for people, where `name` is an id.
    label: str | None = None
    owner: str | None = None
    url: str | None = None
    # The name of the job that starts it, such as a task's DAG.
    parent: str | None = None


@dataclass(frozen=True, slots=True)
class Asset:
    """A catalog's entry: a table, view, stage or dashboard, with its columns when known."""

    name: AssetName
    kind: AssetKind = AssetKind.TABLE
    columns: tuple[Column, ...] | None = None
    owner: str | None = None
    changed_at: datetime | None = None
    # Where its files are, so that reads of that path count as reads of the table.
    location: str | None = None
    label: str | None = None
    url: str | None = None


class Statement(NamedTuple):
    """One row of query history. `text` may hold several statements of one session."""

    id: str
    text: str
    # When it ended. Rows without one take the time at which they are first collected.
    at: datetime | None = None
    database: str | None = None
    schema: str | None = None
    # The scope of its temporary tables: a session or a script.
    session: str | None = None
    user: str | None = None
    status: RunStatus = RunStatus.SUCCEEDED
    error: str | None = None
    job: Job | None = None
    run_id: str | None = None
    # Where the result of a bare query went: a destination table, or a dashboard.
    target: AssetName | None = None
    target_kind: AssetKind | None = None
    target_replaced: bool = False
    # Tables that the warehouse says were touched. They resolve short names.
    hints: tuple[AssetName, ...] = ()
    # The warehouse's coarser account, used only when the text cannot be read.
    fallback: tuple[Step, ...] = ()
    # Set when the text is cut off, redacted or otherwise not to be parsed.
    problem: Problem | None = None
    # `database` and `schema` come from a setting, not from the row: hints and USE outrank them.
    defaults_assumed: bool = False
    # Tells apart rows of one feed that may share an id, such as jobs of two projects.
    part: str = ""
    # The id of the script that ran it, where another read may give that script whole instead.
    script: str | None = None
    # That script's text, for the variables and temporary functions that it declares.
    script_text: str | None = None
    # Who its reads count for. None: the dashboard that is its `target`, or else its `user`.
    reader: Reader | None = None
    # False for a test or a collector's own query, whose reads are no sign of use.
    is_use: bool = True
    # Set for a group of reads by one reader on one UTC day: how many there were from midnight up
    # to `at`, the last one. `id` names the group and its day, and stays the same as it grows.
    group_size: int | None = None
    # The warehouse's own record of what it read, which is used in place of the text.
    reads: tuple[TableRead, ...] = ()


@dataclass(frozen=True, slots=True)
class Definition:
    """The current text of a view, dynamic table, pipe or task: a bare query or a statement."""

    name: AssetName
    text: str
    # None for an object that is no node, such as a pipe: only what its text writes counts.
    kind: AssetKind | None = AssetKind.VIEW
    database: str | None = None
    schema: str | None = None
    changed_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Routine:
    """The CREATE statement of a function, table function or procedure, to be read at its calls."""

    text: str
    # They complete the short names in `text`.
    database: str | None = None
    schema: str | None = None
    # When it got this body. Without it, the first body that is read holds for all earlier calls.
    changed_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Code:
    """Text that would move data if it ran: a SQL file, a Python job, a dbt model."""

    # Stable from one read to the next, such as a path within the project.
    id: str
    text: str
    job: Job
    language: Literal["sql", "python", "notebook"] = "sql"
    database: str | None = None
    schema: str | None = None
    # Where the result of a bare query would go.
    target: AssetName | None = None
    target_kind: AssetKind | None = None
    changed_at: datetime | None = None
    # What its author declares, used only when the text cannot be read.
    fallback: tuple[Step, ...] = ()
    # The values that the user gave to variables and widgets.
    vars: Vars = ()
    # Set for a file as its author wrote it. None: the text is what would run.
    template: Template | None = None


@dataclass(frozen=True, slots=True)
class NativeLineage:
    """Lineage that someone else computed: a warehouse, a catalog or an event's producer.

    From a feed of history it is one execution, and `id` is the statement's id where there is
    one, so that it counts once beside the parsed row. From a snapshot feed it is static
    lineage, and `id` is stable from one read to the next.
    """

    id: str
    steps: tuple[Step, ...]
    at: datetime | None = None
    # Tells apart several records of one execution in one feed.
    part: str = ""
    session: str | None = None
    user: str | None = None
    job: Job | None = None
    run_id: str | None = None
    # The namespace of the warehouse that issued `id`, when it is not the source's.
    id_namespace: str = ""
    # For static lineage: the warehouse derived it from real runs.
    observed: bool = False
    # What could not be used of this row.
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class JobRun:
    """A scheduler's own word on a run. It outranks what single statements suggest."""

    job: Job
    run_id: str
    status: RunStatus
    started_at: datetime | None = None
    ended_at: datetime | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class QualityResult:
    """A test of an asset, and its latest result. Not a row.

    `anomalies` is 0 for a pass, and None for a test that has not run since it was last listed.
    """

    asset: AssetName
    checker: str
    anomalies: int | None
    at: datetime | None = None
    detail: str | None = None


@dataclass(frozen=True, slots=True)
class Tag:
    """A tag on a table, a column or a field such as `device.os`. Not a row.

    It belongs in a snapshot, and goes when a later read of that leaves it out.
    """

    asset: AssetName
    column: str | None
    name: str
    value: str | None = None


@dataclass(frozen=True, slots=True)
class Description:
    """What a table, column or field holds, in its author's words. It is kept as a tag is."""

    asset: AssetName
    column: str | None
    text: str


@dataclass(frozen=True, slots=True)
class Ignored:
    """Rows that were read and move no data, or that were skipped for `reason`."""

    reason: str | None = None
    rows: int = 1


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A row that could not be turned into a record. `where` names it: an id, a file and line."""

    problem: Problem
    where: str


@dataclass(frozen=True, slots=True)
class Notice:
    """Something about the feed that its operator should know, with the remedy. Not a row."""

    code: str
    message: str


Record: TypeAlias = (
    Asset
    | Statement
    | Definition
    | Routine
    | Code
    | NativeLineage
    | JobRun
    | QualityResult
    | Tag
    | Description
    | Ignored
    | Unreadable
    | Notice
)
