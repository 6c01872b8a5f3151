"""An event of Trino's HTTP event listener as records. Needs no driver, so files use it too."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from collector.model.plugin import (
    AssetKind,
    AssetName,
    ColumnFlow,
    Ignored,
    NativeLineage,
    Record,
    RunStatus,
    Statement,
    TableRead,
    Transformation,
    Write,
)
from connectors.trino.event_format import TRINO, Event, Output, OutputColumn, checked_event
from connectors.trino.statements import markers_of, status_of, with_markers

EVENTS = "query events"
KEYS = ("metadata", "context", "ioMetadata", "failureInfo", "createTime", "endTime")

_TOUCH_NO_ROWS = ("DESCRIBE", "EXPLAIN", "ANALYZE")
_KINDS = {"CREATE VIEW": AssetKind.VIEW, "CREATE MATERIALIZED VIEW": AssetKind.MATERIALIZED_VIEW}
_TRANSFORMATIONS = {kind.name: kind for kind in Transformation}
_STORAGE_SUFFIX = "$materialized_view_storage"
# Trino counts window keys, and what these compare, among a value's sources. We call them indirect.
_HAS_INDIRECT_SOURCES = re.compile(
    r"\b(?:OVER|EXCEPT|MATCH_RECOGNIZE)\b|\b(?:EXISTS|FILTER)\s*\(", re.IGNORECASE
)
_WITH_NO_DATA = re.compile(r"\bWITH\s+NO\s+DATA\b", re.IGNORECASE)
_IF_NOT_EXISTS = re.compile(r"\bIF\s+NOT\s+EXISTS\b", re.IGNORECASE)


def looks_like_event(keys: Collection[str]) -> bool:
    return "metadata" in keys and ("context" in keys or "ioMetadata" in keys)


def event_records(value: object) -> list[Record]:
    """The statement, and Trino's own lineage for it. Raises InputError for what is no event."""
    return list(_records(checked_event(value)))


def _records(event: Event) -> Iterator[Record]:
    query, context, failure = event.metadata, event.context, event.failure_info
    error_code = failure.error_code.name if failure else None
    status = status_of(query.query_state, error_code)
    if status is RunStatus.SUCCEEDED and _did_nothing(event):
        yield Ignored()
        return
    write = _write(event) if status is RunStatus.SUCCEEDED else None
    is_read = context.query_type in ("SELECT", "") and event.io_metadata.output is None
    statement = Statement(
        id=query.query_id,
        text=query.prepared_query or query.query,
        at=event.end_time or event.create_time,
        database=TRINO.fold(context.catalog) if context.catalog else None,
        schema=TRINO.fold(context.schema_name) if context.schema_name else None,
        user=context.user,
        status=status,
        error=(failure.failure_message or error_code) if failure else None,
        fallback=(write,) if write else (),
        reads=_reads(event) if is_read else (),
    )
    markers = markers_of(query.query, context.source, context.client_tags, context.client_info)
    yield from with_markers(statement, markers, is_read=is_read)
    if write and write.columns and not markers.is_own:
        yield NativeLineage(
            statement.id,
            (write,),
            statement.at,
            user=statement.user,
            job=markers.job,
            run_id=markers.run_id,
        )


def _did_nothing(event: Event) -> bool:
    query, output = event.metadata, event.io_metadata.output
    if event.context.query_type in _TOUCH_NO_ROWS:
        return True
    if output is None:
        only_system = query.tables and all(table.catalog == "system" for table in query.tables)
        return bool(only_system) and event.context.query_type == "SELECT"
    # CREATE TABLE IF NOT EXISTS … AS, on a table that exists, succeeds and runs no query.
    return (
        query.update_type == "CREATE TABLE"
        and output.columns == ()
        and not (query.tables or event.io_metadata.inputs)
        and _IF_NOT_EXISTS.search(query.prepared_query or query.query) is not None
    )


def _reads(event: Event) -> tuple[TableRead, ...]:
    """Nothing, if the release does not tell a view from the tables behind it: the text does."""
    tables = event.metadata.tables
    if any(table.directly_referenced is None or table.columns is None for table in tables):
        return ()
    return tuple(
        TableRead(table.name, tuple(sorted(TRINO.column(c.column) for c in table.columns or ())))
        for table in tables
        if table.directly_referenced and table.catalog != "system"
    )


def _write(event: Event) -> Write | None:
    query, output = event.metadata, event.io_metadata.output
    if output is None or not output.columns or (target := _target(event, output)) is None:
        return None
    text = query.prepared_query or query.query
    if query.update_type == "CREATE TABLE" and _WITH_NO_DATA.search(text):
        return None
    columns = _with_direct_sources(output.columns, text)
    flows = {
        ColumnFlow(
            source.name,
            TRINO.column(source.column_name),
            TRINO.column(column.column_name),
            _TRANSFORMATIONS.get(source.transformation_type, Transformation.UNKNOWN),
        )
        for column in columns
        for source in column.source_columns
    }
    # Trino also lists the tables of a CTE that nothing uses, but does not scan them.
    named = {table.name for table in query.tables if table.directly_referenced}
    sources = {flow.source for flow in flows} | named & {t.name for t in event.io_metadata.inputs}
    if not sources:
        return None
    write = Write(target, tuple(sorted(sources)), tuple(sorted(flows)))
    # It gives no source for a column of an UNNEST or a MERGE, just as for a constant.
    is_whole = columns == output.columns and all(c.source_columns for c in columns)
    return replace(
        write,
        kind=_KINDS.get(query.update_type),
        all_sources=bool(named) and named <= sources,
        all_columns=is_whole,
    )


def _with_direct_sources(columns: tuple[OutputColumn, ...], text: str) -> tuple[OutputColumn, ...]:
    """Where some sources may be indirect, only plain copies are taken. The parse has the rest."""
    if not _HAS_INDIRECT_SOURCES.search(text):
        return columns
    return tuple(
        column
        for column in columns
        if [source.column_name for source in column.source_columns] == [column.column_name]
    )


def _target(event: Event, output: Output) -> AssetName | None:
    """A refresh writes the view's storage table, whose name may not tell which view that is."""
    if event.metadata.update_type != "REFRESH MATERIALIZED VIEW":
        return output.name
    view = output.table.removesuffix(_STORAGE_SUFFIX)
    return TRINO.table(output.catalog, output.schema_name, view) if view != output.table else None
