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
    for table, columns, unknown in reads:
        before = found.get(table, TableRead(table))
        names = tuple(sorted({*before.columns, *columns}))
        found[table] = TableRead(table, names, unknown or before.unknown_columns)
    return tuple(sorted(found.values()))
