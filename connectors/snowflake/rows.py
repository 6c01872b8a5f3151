"""One row of QUERY_HISTORY as a record, whether it was queried or exported."""

import re
from collections.abc import Mapping
from typing import Any

from collector.model.plugin import (
    SNOWFLAKE,
    AssetKind,
    Ignored,
    Problem,
    ProblemCode,
    RunStatus,
    Statement,
    Step,
    Write,
)
from connectors.markers import Markers, read_markers
from connectors.snowflake.sql import temporary_name

# The text of these names no target, so its tables would land on whatever came to hand.
REFRESH_TYPE = "REFRESH_DYNAMIC_TABLE_AT_REFRESH_VERSION"
# The statements inside these have rows of their own, and those tell which branches ran.
WRAPPER_TYPES = ("CALL", "MULTI_STATEMENT")

_ONE_CALL = re.compile(r"(?is)(?>\s|--[^\n]*+|/\*.*?\*/)*+CALL\s[^;]*+[;\s]*+")
_CUT_AT = 100_000
# Line ends grow when a file is saved. Text longer still was plainly never cut.
_LONGEST_CUT_EXPORT = 110_000
_CUT = Problem(ProblemCode.TRUNCATED, "Snowflake cut the text at 100,000 characters")
_REDACTED = Problem(ProblemCode.REDACTED, "Snowflake redacted the text")

_SUCCEEDED = frozenset({"", "SUCCESS", "SUCCEEDED"})
_UNFINISHED = frozenset({"RUNNING", "QUEUED", "BLOCKED", "RESUMING_WAREHOUSE"})
_NO_FAILURE = RunStatus.SUCCEEDED
_CANCELLED_CODE = "604"


def history_record(row: Mapping[str, Any], *, exported: bool = True) -> Statement | Ignored:
    """Keys are lower-case column names. All but `query_text` may be missing or None."""
    get = row.get
    text = get("query_text") or ""
    markers = read_markers(text, get("query_tag"))
    if markers.is_own:
        return Ignored("own_query")
    kind = get("query_type")
    if kind == REFRESH_TYPE:
        return Ignored("dynamic_table_refresh")
    state = (get("execution_status") or "").upper()
    if state in _UNFINISHED:
        return Ignored("unfinished")
    session = get("session_id")
    # By position, which is twice as fast, and most rows need nothing more.
    statement = Statement(
        get("query_id") or "",
        text,
        get("end_time") or get("start_time"),
        get("database_name") or None,
        get("schema_name") or None,
        None if session is None else str(session),
        get("user_name") or None,
        _NO_FAILURE,
        None,
        markers.job,
        markers.run_id,
        markers.dashboard,
        markers.dashboard and AssetKind.DASHBOARD,
    )
    if markers.reader or markers.is_check:
        statement = statement._replace(reader=markers.reader, is_use=markers.is_use)
    if state not in _SUCCEEDED:
        status = _failure(state, get("error_code"))
        statement = statement._replace(status=status, error=get("error_message") or None)
    elif problem := _text_problem(text, exported):
        statement = statement._replace(problem=problem, fallback=_temporary_target(text, row))
    # An export may lack those rows. Sync then reads the CALL through its procedure's definition.
    if kind in WRAPPER_TYPES and not (exported and _ONE_CALL.fullmatch(text)):
        return statement._replace(text="", problem=None, fallback=(), target=None, target_kind=None)
    return statement


def statement_markers(row: Mapping[str, Any]) -> Markers:
    return read_markers(row.get("query_text") or "", row.get("query_tag"))


def _temporary_target(text: str, row: Mapping[str, Any]) -> tuple[Step, ...]:
    """Cut text still tells that its target is temporary, which keeps that name out of the store."""
    written = temporary_name(text)
    if written is None:
        return ()
    parts = SNOWFLAKE.parts(SNOWFLAKE.parse(written))
    context = (row.get("database_name"), row.get("schema_name"))[: 3 - len(parts)]
    target = SNOWFLAKE.table(*context, *parts)
    return (Write(target, replaces=True, temporary=True, all_sources=False, all_columns=False),)


def _failure(state: str, code: object) -> RunStatus:
    if state.startswith("CANCEL") or str(code).lstrip("0") == _CANCELLED_CODE:
        return RunStatus.CANCELLED
    return RunStatus.FAILED


def _text_problem(text: str, exported: bool) -> Problem | None:
    if len(text) >= _CUT_AT and (not exported or len(text) <= _LONGEST_CUT_EXPORT):
        return _CUT
    return _REDACTED if text == "<redacted>" else None
