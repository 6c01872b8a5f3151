"""Trino's query events, saved as JSON."""

from collections.abc import Iterable, Iterator, Sequence

from collector.model.plugin import InputError, Record
from connectors.files.rows import BadRow, Fields
from connectors.files.settings import FilesSettings
from connectors.files.tables import Table, read_rows
from connectors.trino.events import are_events_in, event_records
from connectors.warehouse import Row

_KEYS = ("metadata", "context", "ioMetadata", "failureInfo", "createTime", "endTime")
_FIELDS = Fields(dict.fromkeys(_KEYS, ()))


def read_events(tables: Sequence[Table], settings: FilesSettings) -> Iterator[Record]:
    for table in tables:
        if not are_events_in(settings.rules):
            raise InputError(f"{table.file.path} holds Trino's query events: give --dialect trino.")
        yield from read_rows(table, table.rows(_FIELDS), _records)


def _records(_line: int, row: Row) -> Iterable[Record]:
    try:
        return event_records(row)
    except InputError as error:
        raise BadRow(str(error)) from None
