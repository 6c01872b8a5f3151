"""Opens a file of rows, and tells which export it is."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import Protocol

from collector.model.plugin import InputError, Notice, Problem, ProblemCode, Record, Unreadable
from connectors.files.decoding import TextFile, unix_lines
from connectors.files.delimited import DelimitedTable
from connectors.files.headings import ANY_EXPORT, TEXT_HEADINGS
from connectors.files.json_rows import JsonTable, json_start
from connectors.files.rows import BadRow, Fields, NoTable, Numbered
from connectors.files.warehouses import dialect_of_events
from connectors.warehouse import Row

_HEAD = 1 << 18


class Table(Protocol):
    file: TextFile

    @property
    def header(self) -> list[str]: ...

    @property
    def header_line(self) -> int: ...

    def rows(self, fields: Fields) -> Iterator[Numbered]: ...


class Kind(Enum):
    HISTORY = "query history"
    COLUMNS = "columns"
    VIEWS = "view definitions"
    ROUTINES = "routine definitions"
    EVENTS = "Trino's query events"


def open_export(file: TextFile, expected: Kind = Kind.HISTORY) -> tuple[Kind, Table]:
    """Raises `NoTable`, in the terms of what was `expected`, for a file that is no export."""
    head = file.head(_HEAD)
    if not head.strip():
        raise NoTable(f"{file.path} is empty.")
    table = _open_table(file, unix_lines(head))
    if dialect_of_events(table.header):
        return Kind.EVENTS, table
    present = ANY_EXPORT.places(table.header)
    if {"table_name", "column_name"} <= present.keys():
        return Kind.COLUMNS, table
    if {"table_name", "view_definition"} <= present.keys():
        return Kind.VIEWS, table
    if "routine_name" in present and ("routine_definition" in present or "ddl" in present):
        return Kind.ROUTINES, table
    if "text" in present or not table.header:
        return Kind.HISTORY if table.header else expected, table
    raise lacks(table, expected)


def _open_table(file: TextFile, head: str) -> Table:
    start = json_start(head)
    if start is None:
        table = DelimitedTable(file, head, ANY_EXPORT)
        if any(table.header) or (start := json_start(head, below_other_text=True)) is None:
            return table
    return JsonTable(file, head[start:])


def lacks(table: Table, expected: Kind) -> NoTable:
    wanted = (
        "table_name and column_name"
        if expected is Kind.COLUMNS
        else f"a column of SQL text ({', '.join(TEXT_HEADINGS[:2])} or {TEXT_HEADINGS[2]})"
    )
    return NoTable(f"{place(table, table.header_line)}: there is no header with {wanted}.")


def place(table: Table, line: int) -> str:
    return f"{table.file.path}, line {line}"


def read_rows(
    table: Table, rows: Iterable[Numbered], read: Callable[[int, Row], Iterable[Record]]
) -> Iterator[Record]:
    """A bad row is reported and the rest go on, but a file of nothing else is a wrong file.

    `read` is given each row with its line, and may raise `BadRow`.
    """
    any_good, first_bad = False, None
    for line, row in rows:
        try:
            if isinstance(row, BadRow):
                raise row
            records = read(line, row)
        except BadRow as cause:
            first_bad = first_bad or f"{place(table, line)}: {cause}"
            yield Unreadable(Problem(ProblemCode.BAD_INPUT, str(cause)), place(table, line))
        else:
            any_good = True
            yield from records
    if not any_good:
        if first_bad:
            raise InputError(f"{first_bad}. No row of the file could be read.")
        yield Notice("no_rows", f"{table.file.path} has no rows.")
    yield from table.file.notices()
