"""Reads: what a statement that writes nothing takes from its tables, and who asked."""

from enum import StrEnum
from typing import NamedTuple

from collector.model.names import AssetName


class ReaderKind(StrEnum):
    USER = "user"
    TOOL = "tool"
    DASHBOARD = "dashboard"


class Reader(NamedTuple):
    kind: ReaderKind
    # The user's, the tool's, or the name of the dashboard's asset.
    name: str
    # The person behind a tool, where it says.
    user: str | None = None


class TableRead(NamedTuple):
    """`SELECT count(*) FROM t` reads the table and no column."""

    table: AssetName
    columns: tuple[str, ...] = ()
    # It needs columns that could not be told, so every column is possibly read.
    unknown_columns: bool = False
