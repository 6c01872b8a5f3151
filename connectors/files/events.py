"""A warehouse's query events, saved as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from collector.model.plugin import Dialect, InputError, Record
from connectors.files.rows import BadRow, Fields
from connectors.files.tables import Kind, Table, read_rows
from connectors.files.warehouses import EventFormat, dialect_of_events, layout_of
from connectors.warehouse import Row


def read_events(dialect: Dialect, tables: Sequence[Table]) -> Iterator[Record]:
    events = layout_of(dialect).events
    for table in tables:
        if events is None:
            own = dialect_of_events(table.header) or dialect
            raise InputError(
                f"{table.file.path} holds {Kind.EVENTS.value}: give --dialect {own.name}."
            )
        rows = table.rows(Fields(dict.fromkeys(events.keys, ())))
        yield from read_rows(table, rows, partial(_records, events))


def _records(events: EventFormat, _line: int, row: Row) -> Iterable[Record]:
    try:
        return events.records(row)
    except InputError as error:
        raise BadRow(str(error)) from None
