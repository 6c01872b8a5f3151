"""ACCESS_HISTORY: the warehouse's own account of what each statement read and wrote."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from collector.model.plugin import (
    ConnectorError,
    Drop,
    Ignored,
    NativeLineage,
    Notice,
    Problem,
    ProblemCode,
    Record,
    Rename,
    Step,
    Swap,
    Unreadable,
    Window,
    Write,
)
from connectors.snowflake.access_steps import AccessRow
from connectors.snowflake.client import GOVERNANCE_VIEWER, Client, Query
from connectors.snowflake.dependencies import DEPENDENCIES
from connectors.snowflake.function_reads import FunctionReads
from connectors.snowflake.history import NOISE_TYPES, QUERY_HISTORY
from connectors.snowflake.rows import WRAPPER_TYPES, statement_markers
from connectors.snowflake.sql import (
    ACCOUNT_USAGE,
    TIME,
    from_millis,
    literals,
    millis_of,
    to_millis,
    within,
)
from connectors.warehouse import Row

ACCESS_HISTORY = f"{ACCOUNT_USAGE}.ACCESS_HISTORY"

_EMPTY = Notice(
    "access_history_empty",
    "QUERY_HISTORY shows writes but ACCESS_HISTORY is empty, as it always is on Standard edition. "
    "Lineage comes from parsing alone. Set `skip: [access_history]` to save the scan.",
)
_NOT_JSON = Problem(ProblemCode.BAD_INPUT, "an access record is not JSON")
# The two views need not agree on a start to the millisecond.
_SLACK = timedelta(minutes=5)
_LONGEST_QUERY = timedelta(days=7)

_MAY_WRITE = f"""{within("END_TIME")} AND UPPER(EXECUTION_STATUS) = 'SUCCESS'
    AND COALESCE(QUERY_TYPE, '') NOT IN {literals((*NOISE_TYPES, *WRAPPER_TYPES, "SELECT"))}"""
_WRITES = f"""SELECT {millis_of("MIN(START_TIME)")} AS FIRST_START,
    COUNT_IF(QUERY_TYPE IN ('INSERT', 'MERGE', 'UPDATE', 'CREATE_TABLE_AS_SELECT')) AS WRITES
    FROM {QUERY_HISTORY} WHERE {_MAY_WRITE}"""
# Only QUERY_HISTORY has the session and the end. Other engines' writes have no row there.
_ROWS = f"""SELECT a.QUERY_ID, a.USER_NAME, a.DIRECT_OBJECTS_ACCESSED, a.OBJECTS_MODIFIED,
    a.BASE_OBJECTS, a.OBJECT_MODIFIED_BY_DDL, q.QUERY_TEXT, q.QUERY_TYPE, q.QUERY_TAG, q.SESSION_ID,
    q.DATABASE_NAME, q.SCHEMA_NAME, {millis_of("COALESCE(q.END_TIME, a.QUERY_START_TIME)")} AS ENDED
    FROM (
        SELECT QUERY_ID, QUERY_START_TIME, USER_NAME, DIRECT_OBJECTS_ACCESSED, OBJECTS_MODIFIED,
            OBJECT_MODIFIED_BY_DDL, BASE_OBJECTS_ACCESSED AS BASE_OBJECTS, EVENT_SOURCE AS ENGINE
        FROM {ACCESS_HISTORY} WHERE {within("QUERY_START_TIME")}
            AND (ARRAY_SIZE(OBJECTS_MODIFIED) > 0 OR OBJECT_MODIFIED_BY_DDL IS NOT NULL)
    ) AS a
    LEFT JOIN (
        SELECT QUERY_ID, QUERY_TEXT, QUERY_TYPE, QUERY_TAG, SESSION_ID, DATABASE_NAME, SCHEMA_NAME,
            END_TIME
        FROM {QUERY_HISTORY} WHERE {_MAY_WRITE}
    ) AS q ON q.QUERY_ID = a.QUERY_ID
    WHERE q.QUERY_ID IS NOT NULL
        OR (LOWER(a.ENGINE) = 'horizon_irc' AND {within("a.QUERY_START_TIME")})"""
_OPTIONAL = ("EVENT_SOURCE", "BASE_OBJECTS_ACCESSED")
_ANY_ROW = f"SELECT QUERY_ID FROM {ACCESS_HISTORY} WHERE QUERY_START_TIME >= {TIME} LIMIT 1"


class AccessHistory:
    """Reads the slices of one sync, oldest first."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._is_empty: bool | None = None
        self._said_empty = False
        self._function_reads = FunctionReads(self._dependencies())

    def read(self, window: Window) -> Iterator[Record]:
        has_records = self.has_records(window)
        if self._said_empty:
            return
        bounds = [*map(to_millis, window)]
        [seen] = self._rows(_WRITES, bounds)
        if has_records:
            # The view is filed by start, so the longest query in the slice says how far to reach.
            first_start = min(from_millis(seen["first_start"]) or window.start, window.start)
            reach = [to_millis(first_start - _SLACK), to_millis(window.end + _SLACK)]
            for row in self._rows(_ROWS, reach + bounds + bounds):
                yield access_record(row, self._function_reads)
        elif seen["writes"]:
            self._said_empty = True
            yield _EMPTY

    def has_records(self, window: Window) -> bool:
        """Scanning the empty view of a Standard account takes minutes, so it is done once."""
        if self._is_empty is None:
            self._is_empty = not [*self._rows(_ANY_ROW, [to_millis(window.start - _LONGEST_QUERY)])]
        return not self._is_empty

    def _dependencies(self) -> Iterator[Row]:
        # Their own feed reports a failure. Without them, less is put down to functions.
        with suppress(ConnectorError):
            yield from list(self._client.rows(DEPENDENCIES))

    def _rows(self, sql: str, binds: list[int]) -> Iterator[Row]:
        query = Query(sql, binds, GOVERNANCE_VIEWER, _OPTIONAL, sliced=True)
        return self._client.rows(query)


def access_record(row: Row, function_reads: FunctionReads | None = None) -> Record:
    reader = AccessRow(row, function_reads or FunctionReads())
    try:
        steps = reader.steps()
    except ValueError:
        return Unreadable(_NOT_JSON, row["query_id"])
    if not steps and not reader.problems:
        return Ignored()
    markers = statement_markers(row)
    return NativeLineage(
        row["query_id"],
        steps,
        at=from_millis(row["ended"]),
        part=" ".join(map(_subject, steps)),
        session=None if row["session_id"] is None else str(row["session_id"]),
        user=row["user_name"],
        job=markers.job,
        run_id=markers.run_id,
        problems=reader.problems,
    )


def _subject(step: Step) -> str:
    """One statement may have a row for each object that it changed."""
    match step:
        case Write(target=name) | Rename(old=name) | Swap(first=name) | Drop(name=name):
            return f"{type(step).__name__}:{name.name}"
    return ""
