"""Exports of INFORMATION_SCHEMA.ROUTINES, FUNCTIONS and PROCEDURES."""

from collections.abc import Iterable, Iterator
from functools import partial

from collector.model.plugin import Record, Routine
from connectors.files.decoding import unix_lines
from connectors.files.headings import ROUTINES
from connectors.files.rows import BadRow, is_null, squash, word
from connectors.files.spelling import Spelling
from connectors.files.tables import Table, read_rows
from connectors.routines import create_statement
from connectors.warehouse import Row


def read_routines(tables: Iterable[Table], spelling: Spelling) -> Iterator[Record]:
    for table in tables:
        lists_procedures = squash("procedure_name") in map(squash, table.header)
        read = partial(_unless_dropped, "PROCEDURE" if lists_procedures else "FUNCTION", spelling)
        yield from read_rows(table, table.rows(ROUTINES), read)
    yield from spelling.notices()


def _unless_dropped(kind: str, spelling: Spelling, line: int, row: Row) -> list[Routine]:
    routine = _routine(row, kind, spelling)
    return [routine] if not row.get("deleted") or is_null(row["deleted"]) else []


def _routine(row: Row, kind: str, spelling: Spelling) -> Routine:
    written = word(row.get("routine_catalog")), word(row.get("routine_schema"))
    (database, schema), name = spelling.context(*written), word(row.get("routine_name"))
    if not (database and schema and name):
        raise BadRow("the routine's catalog, schema or name is empty")
    if ddl := _text(row.get("ddl")):
        return Routine(ddl, database, schema)
    parameters = word(row.get("argument_signature"))
    if parameters is None and spelling.rules.statements.routine_overloads:
        raise BadRow("argument_signature is empty, so overloads cannot be told apart")
    if parameters and not (parameters.startswith("(") and parameters.endswith(")")):
        raise BadRow("argument_signature is no list in brackets, such as (day DATE)")
    returns = word(row.get("full_data_type")) or word(row.get("data_type"))
    text = create_statement(
        spelling.rules,
        word(row.get("routine_type")) or kind,
        (database, schema, spelling.stored(name, typed=spelling.is_typed(*written))),
        parameters,
        f"TABLE {returns}" if returns and returns.startswith("(") else returns,
        word(row.get("external_language")),
        _text(row.get("routine_definition")),
    )
    return Routine(text, database, schema)


def _text(cell: object) -> str | None:
    return unix_lines(cell) if isinstance(cell, str) and word(cell) else None
