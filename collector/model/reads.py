"""Reads: what a statement that writes nothing takes from its tables, and who asked."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from collector.model.names import AssetName


class ReaderKind(StrEnum):
    USER = "user"
    TOOL = "tool"
    DASHBOARD = "dashboard"


class Reader(NamedTuple):
    kind: ReaderKind
    # The user's, the tool's, or a dashboard's `namespace:name`.
    name: str
    # The person behind a tool, where it says.
    user: str | None = None


class TableRead(NamedTuple):
    """`SELECT count(*) FROM t` reads the table and no column."""

    table: AssetName
    columns: tuple[str, ...] = ()
    # It needs columns that could not be told, so every column is possibly read.
    unknown_columns: bool = False
    # (column, field, …) for the columns of which it reads only these fields, and not the whole.
    fields: tuple[tuple[str, ...], ...] = ()

    @property
    def paths(self) -> set[tuple[str, ...]]:
        """All that it reads: `(column,)` for a whole column, and `(column, field, …)`."""
        in_part = {path[0] for path in self.fields}
        return {*self.fields, *((column,) for column in self.columns if column not in in_part)}


def table_read(table: AssetName, paths: Iterable[tuple[str, ...]], unknown: bool) -> TableRead:
    """The read of these `paths`. A column that is read whole includes its fields."""
    found = set(paths)
    fields = sorted(path for path in found if path[:1] not in found)
    return TableRead(table, tuple(sorted({path[0] for path in found})), unknown, tuple(fields))


@dataclass(frozen=True, slots=True, eq=False)
class ReadSet:
    """All that one statement reads, in stored names. Its repeats share one."""

    key: int
    tables: tuple[TableRead, ...]


class CountedRead(NamedTuple):
    """One statement, or a group of them, as sync hands it to the store."""

    # Its key in the ledger of reads.
    key: int
    at: int
    reader: Reader
    read: ReadSet
    group_size: int | None = None


def by_table(reads: Iterable[TableRead]) -> tuple[TableRead, ...]:
    """One for each table, in order."""
    found: dict[AssetName, TableRead] = {}
    for read in reads:
        before = found.get(read.table, TableRead(read.table))
        unknown = read.unknown_columns or before.unknown_columns
        found[read.table] = table_read(read.table, before.paths | read.paths, unknown)
    return tuple(sorted(found.values()))
