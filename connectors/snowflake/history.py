"""Query history, from ACCOUNT_USAGE or from the INFORMATION_SCHEMA function."""

from collections.abc import Iterable, Iterator

from collector.model.plugin import Record, Window, WindowTooLarge
from connectors.markers import DASHBOARD_CLUES, OWN_TAG
from connectors.read_groups import single_read, uncounted
from connectors.snowflake.client import GOVERNANCE_VIEWER, Client, Query
from connectors.snowflake.rows import REFRESH_TYPE, history_record, statement_markers
from connectors.snowflake.sql import (
    ACCOUNT_USAGE,
    TIME,
    from_millis,
    literals,
    millis_of,
    spelled,
    to_millis,
    within,
)
from connectors.warehouse import Dashboards, Row, literal, quoted

QUERY_HISTORY = f"{ACCOUNT_USAGE}.QUERY_HISTORY"
FUNCTION_LIMIT = 10_000

# The list of types is open, so known noise is left out and the rest is read.
NOISE_TYPES = (
    "ALTER_SESSION",
    "ALTER_WAREHOUSE_RESUME",
    "ALTER_WAREHOUSE_SUSPEND",
    "DESCRIBE",
    "DESCRIBE_QUERY",
    "EXPLAIN",
    "GET_FILES",
    "GRANT",
    "LIST_FILES",
    "PUT_FILES",
    "REMOVE_FILES",
    "REVOKE",
    "SHOW",
    "USE",
    REFRESH_TYPE,
)

IS_READ = "QUERY_TYPE = 'SELECT' AND UPPER(EXECUTION_STATUS) = 'SUCCESS'"

_OPTIONAL = ("ERROR_CODE", "ERROR_MESSAGE")
_COLUMNS = f"""QUERY_ID, QUERY_TEXT, QUERY_TYPE, QUERY_TAG, DATABASE_NAME, SCHEMA_NAME, SESSION_ID,
    USER_NAME, EXECUTION_STATUS, ERROR_CODE AS FAILURE_CODE, ERROR_MESSAGE AS FAILURE,
    {millis_of("END_TIME")} AS ENDED"""
_NAMES_DASHBOARD = " OR ".join(
    f"CONTAINS({column}, {literal(clue)})"
    for column in ("QUERY_TAG", "QUERY_TEXT")
    for clue in DASHBOARD_CLUES
)
# RESULT_SCAN counts back over every statement of its session, so none of those is left out.
_SCANS = """MAX(IFF(QUERY_TYPE <> 'SELECT' AND CONTAINS(UPPER(QUERY_TEXT), 'RESULT_SCAN'), 1, 0))
    OVER (PARTITION BY SESSION_ID) AS SCANS"""
_IN_WINDOW = f"{within('END_TIME')} AND COALESCE(QUERY_TAG, '') <> {literal(OWN_TAG)}"
_SETS_AUTOCOMMIT = "QUERY_TYPE = 'ALTER_SESSION' AND CONTAINS(UPPER(QUERY_TEXT), 'AUTOCOMMIT')"
_WANTED = f"""SCANS = 1 OR {_SETS_AUTOCOMMIT}
    OR COALESCE(QUERY_TYPE, '') NOT IN {literals(NOISE_TYPES)}
    AND (COALESCE(QUERY_TYPE, '') <> 'SELECT' OR UPPER(EXECUTION_STATUS) <> 'SUCCESS'
        OR {_NAMES_DASHBOARD})"""


def read_history(client: Client, window: Window) -> Iterator[Record]:
    sql = f"SELECT {_COLUMNS}, {_SCANS} FROM {QUERY_HISTORY} WHERE {_IN_WINDOW} QUALIFY {_WANTED}"
    binds = [*map(to_millis, window)]
    return _records(client.rows(Query(sql, binds, GOVERNANCE_VIEWER, _OPTIONAL, sliced=True)))


def read_recent_history(client: Client, database: str, window: Window) -> Iterator[Record]:
    return _records(_recent_rows(client, database, window, _WANTED))


def read_recent_reads(client: Client, database: str, window: Window) -> Iterator[Record]:
    """One by one: the function's limit leaves no room for a day's groups."""
    for row in _recent_rows(client, database, window, IS_READ):
        yield single_read(_record(row))


def _recent_rows(client: Client, database: str, window: Window, wanted: str) -> Iterator[Row]:
    """The function spans the account, whichever database it is called in."""
    # Its limit applies before WHERE, so a full answer must show even when no row is wanted.
    sql = f"""SELECT {_COLUMNS}, {_SCANS}, COUNT(*) OVER () AS LISTED
        FROM TABLE({quoted(database)}.INFORMATION_SCHEMA.QUERY_HISTORY(
            END_TIME_RANGE_START => {TIME}, END_TIME_RANGE_END => {TIME},
            RESULT_LIMIT => {FUNCTION_LIMIT}))
        QUALIFY LISTED >= {FUNCTION_LIMIT} OR ({_IN_WINDOW} AND ({wanted}))"""
    binds = [*map(to_millis, window)] * 2
    needs = f"USAGE ON DATABASE {spelled(database)}"
    return _unless_full(client.rows(Query(sql, binds, needs, _OPTIONAL, sliced=True)))


def _unless_full(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        if row["listed"] >= FUNCTION_LIMIT:
            raise WindowTooLarge(f"the slice holds {FUNCTION_LIMIT:,} queries or more")
        yield row


def _records(rows: Iterable[Row]) -> Iterator[Record]:
    dashboards = Dashboards(statement_markers)
    for row in rows:
        record = _record(row)
        if row["query_type"] == "SELECT":
            record = uncounted(record, is_needed=bool(row["scans"]))
        yield from dashboards.beside(record, row)


def _record(row: Row) -> Record:
    row["end_time"] = from_millis(row["ended"])
    row["error_code"], row["error_message"] = row["failure_code"], row["failure"]
    return history_record(row, exported=False)
