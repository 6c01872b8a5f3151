"""What a statement does to tables, before temporary ones are bridged.

The SQL reader, the Python reader and the warehouses' own lineage all speak in these steps.
"""

from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from collector.model.names import AssetKind, AssetName
from collector.model.problems import Problem
from collector.model.reads import TableRead
from collector.model.routines import Earlier


class Transformation(StrEnum):
    IDENTITY = "identity"
    TRANSFORMATION = "transformation"
    AGGREGATION = "aggregation"
    UNKNOWN = "unknown"

    def combined(self, other: "Transformation") -> "Transformation":
        """The kind of two steps in a row, or of two branches side by side."""
        return self if _STRENGTH[self] >= _STRENGTH[other] else other


_STRENGTH = {
    Transformation.IDENTITY: 0,
    Transformation.UNKNOWN: 1,
    Transformation.TRANSFORMATION: 2,
    Transformation.AGGREGATION: 3,
}


class IndirectKind(StrEnum):
    JOIN = "join"
    FILTER = "filter"
    GROUP_BY = "group_by"
    WINDOW = "window"
    SORT = "sort"


class ColumnFlow(NamedTuple):
    """`source.source_column` is in the expression that computes `target_column`."""

    source: AssetName
    source_column: str
    target_column: str
    transformation: Transformation = Transformation.UNKNOWN
    expression: str | None = None


class IndirectUse(NamedTuple):
    """`source.column` decides which rows are written, not what they hold."""

    source: AssetName
    column: str
    kind: IndirectKind


# The names that lead from a column to a field in it, without steps into arrays. () is the column.
FieldPath: TypeAlias = tuple[str, ...]


class FieldFlow(NamedTuple):
    """One of the flows that make up a `ColumnFlow`, between the finest paths that are certain.

    A `ColumnFlow` without any goes from the whole column to the whole column, and carries its
    fields if it is an identity. One that has some goes only through them. So `f(v.email, v)`
    has two, of which one has no path at either end.
    """

    source: AssetName
    source_column: str
    source_path: FieldPath
    target_column: str
    target_path: FieldPath
    # What is done to the field itself: `device.os AS os` is an identity.
    transformation: Transformation = Transformation.UNKNOWN
    # Each field below the source arrives under its own name below the target. That is so for a
    # copy, and also for `COALESCE(s, t)` and `ARRAY_AGG(s)`.
    carries_fields: bool = False
    # The fields below the source that give nothing, as after `OBJECT_DELETE(v, 'email')`. The
    # empty path stands for all of them: an element's position tells nothing of its fields.
    omitted: tuple[FieldPath, ...] = ()


class FieldUse(NamedTuple):
    """One of the fields through which an `IndirectUse` goes. Without any, it uses the column."""

    source: AssetName
    column: str
    path: FieldPath
    kind: IndirectKind


class WindowUse(NamedTuple):
    """`source.column`, or a field of it, orders or partitions what computes `target_column`."""

    source: AssetName
    column: str
    path: FieldPath
    target_column: str
    # WINDOW for `OVER (…)`, and SORT for an aggregate's own ORDER BY.
    kind: IndirectKind = IndirectKind.WINDOW


class TableSchema(NamedTuple):
    """Column names in order. When not `complete`, others exist and positions mean nothing."""

    columns: tuple[str, ...]
    complete: bool = True
    # (column, type) for the columns whose type is known, in a spelling that `parse_type` reads.
    types: tuple[tuple[str, str], ...] = ()
    # The URL of its files, where its CREATE gave one. Sync sets it.
    location: str = ""


class Catalog(Protocol):
    """The tables known when a statement ran, its session's temporary ones included."""

    def get(self, name: AssetName, /) -> TableSchema | None: ...


@dataclass(frozen=True, slots=True)
class Write:
    """Rows go into `target`, or it is created.

    `sources` are all tables read. It may hold the target, for flows inside one table.
    """

    target: AssetName
    sources: tuple[AssetName, ...] = ()
    columns: tuple[ColumnFlow, ...] = ()
    indirect: tuple[IndirectUse, ...] = ()
    kind: AssetKind | None = None
    # The target is defined anew (CREATE without IF NOT EXISTS), so its earlier inputs end.
    replaces: bool = False
    # Its earlier rows are gone but it keeps its definition (INSERT OVERWRITE, TRUNCATE).
    empties: bool = False
    temporary: bool = False
    # The target's columns, when this step creates it.
    schema: TableSchema | None = None
    # Tables with unknown columns that a `*` copies into the target under the same names.
    passthrough: tuple[AssetName, ...] = ()
    # False when a source table, or some column flow, was left out as uncertain.
    all_sources: bool = True
    all_columns: bool = True
    # The target's columns were unknown, so the select list's names stand in for them.
    assumed_columns: bool = False
    # The columns that an UPDATE sets in every row, so that they hold nothing of what they did.
    overwrites: tuple[str, ...] = ()
    # The target's own columns that choose its rows, as the key of a MERGE does. Sync sets it.
    own_uses: tuple[IndirectUse, ...] = ()
    # The fields that `columns` and `indirect` go through, for those that go through any.
    fields: tuple[FieldFlow, ...] = ()
    field_uses: tuple[FieldUse, ...] = ()
    # The written columns that no flow reaches, such as a constant or a rank.
    sourceless: tuple[str, ...] = ()
    windows: tuple[WindowUse, ...] = ()
    # For the stages that have no URL: the folder that is read in each, and the one that is written.
    source_folders: tuple[tuple[AssetName, str], ...] = ()
    target_folder: str = ""
    # The columns of the target that it renames, as (old, new). Sync sets it.
    renamed: tuple[tuple[str, str], ...] = ()
    # The URL at which the table that it creates keeps its files.
    location: str = ""

    @property
    def fills_alone(self) -> bool:
        """It puts constants into a table that exists, as `INSERT … VALUES` does."""
        return bool(self.sourceless) and not self.sources and self.schema is None


_WRITE_FIELDS = attrgetter(*Write.__match_args__)
_WRITE_PLACES = {name: place for place, name in enumerate(Write.__match_args__)}

if TYPE_CHECKING:
    from dataclasses import replace

    amended = replace
else:

    def amended(write: Write, /, **changes: object) -> Write:
        """`dataclasses.replace` in half the time, for the writes of every new statement."""
        values = list(_WRITE_FIELDS(write))
        for name, value in changes.items():
            values[_WRITE_PLACES[name]] = value
        return Write(*values)


@dataclass(frozen=True, slots=True)
class Read:
    """A query ran, and its result went to no table. `problems` may hide further tables."""

    tables: tuple[TableRead, ...]
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class Rename:
    old: AssetName
    new: AssetName


@dataclass(frozen=True, slots=True)
class Swap:
    first: AssetName
    second: AssetName


@dataclass(frozen=True, slots=True)
class Drop:
    name: AssetName


@dataclass(frozen=True, slots=True)
class AlterColumns:
    name: AssetName
    added: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()
    # All columns afterwards, when the statement sets their order (FIRST, AFTER, REPLACE COLUMNS).
    result: TableSchema | None = None
    # (column, type) for the columns that it adds or gives another type. "" is an unknown type.
    types: tuple[tuple[str, str], ...] = ()
    # (column, old path, new path) for the fields of structs that it renames.
    renamed_fields: tuple[tuple[str, FieldPath, FieldPath], ...] = ()


@dataclass(frozen=True, slots=True)
class Locate:
    """A stage stands for `url` from here on. None: it is internal, or gone."""

    stage: AssetName
    url: str | None
    # The stage had another URL until now.
    moved: bool = False


@dataclass(frozen=True, slots=True)
class Use:
    """The session's defaults from here on, both as stored names."""

    database: str | None
    schema: str | None


@dataclass(frozen=True, slots=True)
class Branches:
    """One of `arms` ran. A part that may not run at all has an empty arm beside it."""

    arms: tuple[tuple["Step", ...], ...]


Step: TypeAlias = Write | Read | Rename | Swap | Drop | AlterColumns | Locate | Use | Branches


class FileReference(NamedTuple):
    """A file that a text names, and the folders to look in after the text's own."""

    name: str
    folders: tuple[str, ...] = ()
    # The job only reads its text, and may or may not run it.
    is_opened: bool = False


class Task(NamedTuple):
    """The part of a file that one Airflow task does. An id that is not known is empty."""

    dag: str
    name: str
    owner: str | None
    analysis: "Analysis"


@dataclass(frozen=True, slots=True)
class Analysis:
    """What was read from one text. No steps and no problems means that it moves no data."""

    steps: tuple[Step, ...] = ()
    problems: tuple[Problem, ...] = ()
    # For a text that is not SQL: what it writes at which line, masked, to be shown as evidence.
    outline: str = ""
    # For a file of several jobs: all of the above, divided among them.
    tasks: tuple[Task, ...] = ()
    # The other files that it runs or includes.
    files: tuple[FileReference, ...] = ()


class Connection(NamedTuple):
    """Where the query of an EXTERNAL_QUERY with this id runs."""

    id: str
    dialect: str
    namespace: str
    database: str


@dataclass(frozen=True, slots=True)
class Context:
    """Everything beside the text and the catalog that decides what a text means."""

    dialect: str
    database: str | None = None
    schema: str | None = None
    # Where the result of a bare query goes: a view's own name, or a job's destination.
    target: AssetName | None = None
    target_kind: AssetKind | None = None
    target_replaced: bool = False
    # The text is `target`'s stored definition: a CREATE in it may carry an older name.
    is_definition: bool = False
    # Tables that the warehouse says were touched; a short name may match exactly one.
    hints: tuple[AssetName, ...] = ()
    # `database` and `schema` are not the warehouse's word, so a matching hint outranks them.
    defaults_assumed: bool = False
    # Snowflake's QUOTED_IDENTIFIERS_IGNORE_CASE.
    fold_quoted: bool = False
    earlier: Earlier | None = None
    # The text ran, so its bare queries give `Read` steps.
    reads: bool = False
    # The values that the user gave to widgets and other variables.
    vars: tuple[tuple[str, str], ...] = ()
    # The texts of the files that an earlier reading asked for.
    files: tuple[tuple[FileReference, str], ...] = ()
    connections: tuple[Connection, ...] = ()


def altered(schema: TableSchema, change: AlterColumns, *, exact_case: bool) -> TableSchema:
    """The columns after an ALTER TABLE. Applying it twice changes nothing more."""

    def key(column: str) -> str:
        return column if exact_case else column.lower()

    dropped = {key(column) for column in change.dropped}
    renamed = {key(old): new for old, new in change.renamed}
    types = {key(renamed.get(key(c), c)): kind for c, kind in schema.types if key(c) not in dropped}
    types |= {key(column): kind for column, kind in change.types}
    columns = [renamed.get(key(c), c) for c in schema.columns if key(c) not in dropped]
    present = {key(column) for column in columns}
    added = [column for column in change.added if key(column) not in present]
    after = change.result or TableSchema(tuple(dict.fromkeys(columns + added)), schema.complete)
    return after._replace(
        types=tuple((c, types[key(c)]) for c in after.columns if types.get(key(c))),
        location=schema.location,
    )
