"""Streams, each of which hands on the columns of the table or view that it watches."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter

from collector.model.plugin import (
    SNOWFLAKE,
    Asset,
    AssetKind,
    AssetName,
    Column,
    ColumnFlow,
    NativeLineage,
    Notice,
    Problem,
    ProblemCode,
    Record,
    Transformation,
    Unreadable,
    Write,
)
from connectors.snowflake.catalog import name_parts
from connectors.snowflake.client import Client, Query
from connectors.snowflake.objects import kind_of, object_name, parts_of
from connectors.snowflake.shown import show, shown_parts
from connectors.snowflake.sql import ACCOUNT_USAGE
from connectors.warehouse import NotGranted, Row

STREAMS = f"{ACCOUNT_USAGE}.STREAMS"
SHOW_STREAMS = "SHOW STREAMS"

_OWN_COLUMNS = (
    Column("METADATA$ACTION", "TEXT"),
    Column("METADATA$ISUPDATE", "BOOLEAN"),
    Column("METADATA$ROW_ID", "TEXT"),
)
_NO_SOURCE = Problem(
    ProblemCode.UNRESOLVED_NAME, "the stream's source is dropped, or the role may not see it"
)
_STREAMS = f"""SELECT STREAM_CATALOG, STREAM_SCHEMA, STREAM_NAME, TABLE_NAME, SOURCE_TYPE
    FROM {STREAMS} WHERE DELETED IS NULL"""
_WATCHED_COLUMNS = f"""SELECT t.TABLE_CATALOG, t.TABLE_SCHEMA, t.TABLE_NAME, c.COLUMN_NAME,
    c.DATA_TYPE FROM {ACCOUNT_USAGE}.TABLES AS t
    JOIN {ACCOUNT_USAGE}.COLUMNS AS c ON c.TABLE_ID = t.TABLE_ID AND c.DELETED IS NULL
    WHERE t.DELETED IS NULL AND NOT CONTAINS(t.TABLE_TYPE, 'TEMPORARY')
        AND t.TABLE_CATALOG || '.' || t.TABLE_SCHEMA || '.' || t.TABLE_NAME IN (
            SELECT REPLACE(TABLE_NAME, '"', '') FROM {STREAMS} WHERE DELETED IS NULL)
    ORDER BY c.ORDINAL_POSITION"""
_stream_parts = itemgetter("stream_catalog", "stream_schema", "stream_name")


def read_streams(client: Client, since: datetime | None) -> Iterator[Record]:
    try:
        streams = list(client.rows(Query(_STREAMS)))
    except NotGranted:
        # Snowflake names no database role for this view, so least privilege may not reach it.
        yield Notice(
            "streams_not_granted",
            f"{STREAMS} cannot be read, so {SHOW_STREAMS} and OBJECT_DEPENDENCIES stand in for it. "
            "To read it: " + client.grant("IMPORTED PRIVILEGES ON DATABASE SNOWFLAKE"),
        )
        yield from read_shown_streams(client, since)
        return
    columns: dict[AssetName, list[Column]] = defaultdict(list)
    for row in client.rows(Query(_WATCHED_COLUMNS)) if streams else ():
        column = Column(row["column_name"], row["data_type"])
        columns[SNOWFLAKE.table(*name_parts(row))].append(column)
    for row in streams:
        yield from _records(SNOWFLAKE.table(*_stream_parts(row)), row, columns)


def read_shown_streams(client: Client, _since: datetime | None) -> Iterator[Record]:
    for row in show(client, SHOW_STREAMS):
        yield from _records(SNOWFLAKE.table(*shown_parts(row)), row, {})


def _records(name: AssetName, row: Row, columns: dict[AssetName, list[Column]]) -> Iterator[Record]:
    source = object_name(kind_of(row["source_type"] or "TABLE"), parts_of(row["table_name"] or ""))
    if source is None:
        yield Unreadable(_NO_SOURCE, name.name)
        return
    handed_on = columns.get(source, [])
    yield Asset(name, AssetKind.STREAM, (*handed_on, *_OWN_COLUMNS) if handed_on else None)
    flows = tuple(ColumnFlow(source, c.name, c.name, Transformation.IDENTITY) for c in handed_on)
    write = Write(name, (source,), flows, kind=AssetKind.STREAM, all_columns=bool(flows))
    yield NativeLineage(name.name, (write,))
