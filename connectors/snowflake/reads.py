"""The successful SELECTs of the query history, in groups, with their access records."""

from collections.abc import Iterator
from datetime import timedelta

from collector.model.plugin import Record, TableRead, Window
from connectors.markers import OWN_TAG
from connectors.read_groups import PER_RUN_ID, SESSION_REACH, from_midnight, read_group
from connectors.snowflake.access import ACCESS_HISTORY, AccessHistory
from connectors.snowflake.access_steps import AccessRow
from connectors.snowflake.client import GOVERNANCE_VIEWER, Client, Query
from connectors.snowflake.function_reads import FunctionReads
from connectors.snowflake.history import IS_READ, QUERY_HISTORY
from connectors.snowflake.rows import history_record
from connectors.snowflake.sql import TIME, from_millis, millis_of, to_millis, within
from connectors.warehouse import Row, literal

_DAY_MILLIS = timedelta(days=1) // timedelta(milliseconds=1)
_REACH_MILLIS = SESSION_REACH // timedelta(milliseconds=1)
# Snowflake's patterns have no lazy repeats.
_COMMENT = "/[*]([^*]|[*]+[^*/])*[*]+/|(--|//).*"
_MAKES_TEMPORARY = """QUERY_TYPE LIKE 'CREATE%' AND UPPER(EXECUTION_STATUS) = 'SUCCESS'
    AND REGEXP_LIKE(QUERY_TEXT,
        '.*[[:space:]](temp|temporary|volatile)[[:space:]]+(table|view)[[:space:]].*', 'is')"""
# The hash ignores comments, where tools leave their marks.
_MARKS = f"""REGEXP_REPLACE(COALESCE(QUERY_TAG, '') || COALESCE(ARRAY_TO_STRING(
    REGEXP_SUBSTR_ALL(QUERY_TEXT, '{_COMMENT}'), ' '), ''), '{PER_RUN_ID}', '')"""
_SCANNED = f"""SELECT QUERY_ID, QUERY_TEXT, QUERY_TYPE, QUERY_TAG, DATABASE_NAME, SCHEMA_NAME,
        SESSION_ID, USER_NAME, QUERY_PARAMETERIZED_HASH AS SHAPE, {millis_of("END_TIME")} AS ENDED,
        MAX(IFF(QUERY_TYPE = 'SELECT', NULL, {millis_of("END_TIME")}))
            OVER (PARTITION BY SESSION_ID ORDER BY END_TIME) AS TEMP_MADE,
        MAX(IFF(QUERY_TYPE = 'SELECT', {millis_of("END_TIME")}, NULL))
            OVER (PARTITION BY SESSION_ID) AS LAST_READ
    FROM {QUERY_HISTORY}
    WHERE {within("END_TIME")} AND COALESCE(QUERY_TAG, '') <> {literal(OWN_TAG)}
        AND ({IS_READ} OR {_MAKES_TEMPORARY})"""
# A bound IDENTIFIER(?) may name another table each time, so such a read stands alone.
_KEYED = f"""SELECT QUERY_ID, QUERY_TEXT, QUERY_TYPE, QUERY_TAG, DATABASE_NAME, SCHEMA_NAME,
        SESSION_ID, USER_NAME, ENDED, LAST_READ,
        IFF(ENDED - TEMP_MADE <= {_REACH_MILLIS}, TEMP_MADE, 0) AS AFTER_TEMP,
        MD5(CONCAT_WS('|', TO_VARCHAR(ENDED - MOD(ENDED, {_DAY_MILLIS})),
            IFF(QUERY_TYPE <> 'SELECT' OR CONTAINS(UPPER(QUERY_TEXT), 'IDENTIFIER('), QUERY_ID, ''),
            COALESCE(NULLIF(SHAPE, ''), MD5(QUERY_TEXT), ''), COALESCE(USER_NAME, ''),
            COALESCE(DATABASE_NAME, ''), COALESCE(SCHEMA_NAME, ''), {_MARKS},
            IFF(ENDED - TEMP_MADE <= {_REACH_MILLIS},
                TO_VARCHAR(SESSION_ID) || ' ' || TO_VARCHAR(TEMP_MADE), ''))) AS GROUP_KEY
    FROM ({_SCANNED}) AS scanned"""
_ACCESSED = f"""LEFT JOIN (
        SELECT QUERY_ID, MAX(TO_JSON(DIRECT_OBJECTS_ACCESSED)) AS NAMED,
            MAX(TO_JSON(BASE_OBJECTS)) AS BENEATH
        FROM (
            SELECT QUERY_ID, DIRECT_OBJECTS_ACCESSED, BASE_OBJECTS_ACCESSED AS BASE_OBJECTS
            FROM {ACCESS_HISTORY}
            WHERE QUERY_START_TIME >= {TIME} AND QUERY_START_TIME < {TIME}
                AND ARRAY_SIZE(DIRECT_OBJECTS_ACCESSED) > 0
        ) AS records GROUP BY QUERY_ID
    ) AS a ON a.QUERY_ID = q.QUERY_ID"""
_SHARED = "QUERY_ID QUERY_TEXT QUERY_TYPE QUERY_TAG DATABASE_NAME SCHEMA_NAME SESSION_ID USER_NAME"
_OPTIONAL = ("QUERY_PARAMETERIZED_HASH", "BASE_OBJECTS_ACCESSED")


def _groups(*, with_access: bool) -> str:
    """Each group with a read in the slice, and the temporary objects that its session made."""
    shared = ", ".join(f"ANY_VALUE(q.{column}) AS {column}" for column in _SHARED.split())
    named, beneath = (
        f"MAX_BY(a.{column}, IFF(a.NAMED IS NULL, NULL, q.ENDED))" if with_access else "NULL"
        for column in ("NAMED", "BENEATH")
    )
    return f"""SELECT q.GROUP_KEY, COUNT(*) AS GROUP_SIZE, MAX(q.ENDED) AS LAST_ENDED, {shared},
        MAX(q.AFTER_TEMP) AS IN_SESSION, {named} AS DIRECT_OBJECTS, {beneath} AS BASE_OBJECTS
    FROM ({_KEYED}) AS q {_ACCESSED if with_access else ""}
    GROUP BY q.GROUP_KEY
    HAVING MAX(IFF(q.QUERY_TYPE = 'SELECT', q.ENDED, q.LAST_READ)) >= ?"""


def read_groups(client: Client, access: AccessHistory | None, window: Window) -> Iterator[Record]:
    days = from_midnight(window)
    with_access = access is not None and access.has_records(window)
    times = [days.start - SESSION_REACH, days.end, *(days if with_access else ()), window.start]
    sql, binds = _groups(with_access=with_access), [*map(to_millis, times)]
    for row in client.rows(Query(sql, binds, GOVERNANCE_VIEWER, _OPTIONAL, sliced=True)):
        one = history_record(row | {"end_time": from_millis(row["last_ended"])}, exported=False)
        if row["query_type"] != "SELECT":
            # Sync may have forgotten the session by now, and would take the name for a table's.
            yield one
            continue
        in_session = bool(row["in_session"])
        # An access record names a temporary table like any other.
        native = () if in_session else _tables_read(row)
        key, size = row["group_key"], row["group_size"]
        yield read_group(one, key, size, in_session=in_session, native=native)


def _tables_read(row: Row) -> tuple[TableRead, ...]:
    return AccessRow(
        row | {"direct_objects_accessed": row["direct_objects"]}, FunctionReads()
    ).reads()
