"""COPY_HISTORY: what pipes have lately loaded, including pipes that PIPES hides from the role."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from collector.model.plugin import (
    SNOWFLAKE,
    AssetName,
    Ignored,
    NativeLineage,
    Notice,
    Problem,
    Record,
    Unreadable,
    Write,
    utc_now,
)
from connectors.snowflake.client import USAGE_VIEWER, Client, Query
from connectors.snowflake.failures import UNAVAILABLE
from connectors.snowflake.sql import ACCOUNT_USAGE, TIME, from_millis, millis_of, spelled, to_millis
from connectors.warehouse import Row

COPY_HISTORY = f"{ACCOUNT_USAGE}.COPY_HISTORY"

_FIRST_READ = timedelta(days=30)
# The loads of a quiet table show up to two days late.
_LAG = timedelta(days=3)
_LOADS = f"""SELECT PIPE_CATALOG_NAME AS PIPE_DATABASE, PIPE_SCHEMA_NAME AS PIPE_SCHEMA, PIPE_NAME,
    TABLE_CATALOG_NAME, TABLE_SCHEMA_NAME, TABLE_NAME, STAGE_LOCATION,
    {millis_of("MAX(LAST_LOAD_TIME)")} AS LOADED
    FROM {COPY_HISTORY} WHERE LAST_LOAD_TIME >= {TIME} AND PIPE_NAME IS NOT NULL
        AND UPPER(REPLACE(STATUS, '_', ' ')) IN ('LOADED', 'PARTIALLY LOADED')
    GROUP BY 1, 2, 3, 4, 5, 6, 7"""
# Dropped pipes too, as their loads stay in the history.
_PIPES = f"SELECT PIPE_CATALOG, PIPE_SCHEMA, PIPE_NAME FROM {ACCOUNT_USAGE}.PIPES"


def read_pipe_loads(client: Client, since: datetime | None) -> Iterator[Record]:
    start = since - _LAG if since else utc_now() - _FIRST_READ
    optional = ("PIPE_CATALOG_NAME", "PIPE_SCHEMA_NAME")
    try:
        loads = list(client.rows(Query(_LOADS, [to_millis(start)], USAGE_VIEWER, optional)))
    except UNAVAILABLE as error:
        yield Notice(
            "copy_history_not_read",
            f"{COPY_HISTORY} cannot be read, so pipes that the role may not see go unnoticed "
            f"({error}). {client.grant(USAGE_VIEWER)} Or set `skip: [copy_history]`.",
        )
        return
    for pipe in sorted(_unlisted(client, loads)):
        message = (
            f"the pipe {spelled(*pipe)} loads files but is not visible in PIPES. Unless it is "
            f"new in the last 3 hours: {client.grants_on('MONITOR', 'PIPE', pipe)}"
        )
        yield Unreadable(Problem("hidden_pipe", message), SNOWFLAKE.table(*pipe).name)
    yield from map(_lineage, loads)


def _lineage(load: Row) -> Record:
    source = AssetName(load["stage_location"] or "")
    # An internal stage shows as `stages/<id>/`, which names nothing.
    if not source.is_location or "://" not in source.name:
        return Ignored("internal_stage")
    target = SNOWFLAKE.table(
        load["table_catalog_name"], load["table_schema_name"], load["table_name"]
    )
    write = Write(target, (source,), all_sources=False, all_columns=False)
    id_ = f"{source.name} > {target.name}"
    return NativeLineage(id_, (write,), from_millis(load["loaded"]), observed=True)


def _unlisted(client: Client, loads: list[Row]) -> set[tuple[str, str, str]]:
    try:
        rows = list(client.rows(Query(_PIPES))) if loads else []
    except UNAVAILABLE:
        # The feed of pipes reports that.
        return set()
    listed = {(row["pipe_catalog"], row["pipe_schema"], row["pipe_name"]) for row in rows}
    names = {name for _, _, name in listed}
    return {
        (
            load["pipe_database"] or load["table_catalog_name"],
            load["pipe_schema"] or load["table_schema_name"],
            load["pipe_name"],
        )
        for load in loads
        # Where the view gives no database, the bare name must do.
        if load["pipe_database"] or load["pipe_name"] not in names
    } - listed
