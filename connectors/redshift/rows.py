"""One row of SYS_QUERY_HISTORY as a record, whether it was queried or exported."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from collector.model.plugin import AssetKind, Ignored, Problem, ProblemCode, RunStatus, Statement
from connectors.markers import Markers, read_markers
from connectors.redshift.settings import REDSHIFT
from connectors.redshift.text import looks_cut, split_at_comment, unescaped

QUERY_HISTORY = "SYS_QUERY_HISTORY"
QUERY_TEXT = "SYS_QUERY_TEXT"
# Redshift's own user, rdsdb.
SYSTEM_USER_ID = 1

_UNFINISHED = frozenset({"planning", "queued", "running", "returning"})
_ENDINGS = {
    "": RunStatus.SUCCEEDED,
    "success": RunStatus.SUCCEEDED,
    "canceled": RunStatus.CANCELLED,
    "cancelled": RunStatus.CANCELLED,
}
# What Redshift runs in a user's name: sampling, and filling its work tables and materialized views.
_INTERNAL = re.compile(
    r"padb_fetch_sample:|(?:COPY ANALYZE|Small table validation|Vacuum )"
    r'|(?:CREATE|INSERT|DELETE|UPDATE|ALTER|DROP)\b[\w\s".]{0,300}?\b(?:volt_tt_|mv_tbl__)',
    re.IGNORECASE,
)
_READS_A_TABLE = re.compile(r'\b(?:from|join)\s+"?\w+"?\.\S|\bselect\b.{1,2000}?\bfrom\b', re.I)
_CUT = Problem(
    ProblemCode.TRUNCATED, f"Redshift cut the text at 4,000 characters: {QUERY_TEXT} has the rest"
)
_NO_BREAKS = Problem(
    ProblemCode.TRUNCATED, "the text has lost its line breaks, so a -- comment hides a part of it"
)


def history_record(row: Mapping[str, Any], scanned: Collection[str] = ()) -> Statement | Ignored:
    """Keys are those of an export. `is_whole` says whether `query_text` is, where that is known.

    `scanned` are the bare names of the tables that the statement is known to have read.
    """
    get = row.get
    written = (get("query_text") or "").rstrip(" ")
    text = unescaped(written)
    markers = read_markers(text, get("query_tag"))
    if markers.is_own:
        return Ignored("own_query")
    state = (get("execution_status") or "").lower()
    if state in _UNFINISHED:
        return Ignored("unfinished")
    is_system = str(get("user_id")) == str(SYSTEM_USER_ID) or get("user_name") == "rdsdb"
    if is_system or _INTERNAL.match(text):
        return Ignored()
    status, session = _ENDINGS.get(state, RunStatus.FAILED), get("session_id")
    statement = Statement(
        str(row["query_id"]),
        text,
        get("end_time"),
        get("database_name") or None,
        # No column gives the search path.
        get("schema_name") or REDSHIFT.tables.default_schema,
        None if session is None else str(session),
        get("user_name") or None,
        job=markers.job,
        run_id=markers.run_id,
        target=markers.dashboard,
        target_kind=markers.dashboard and AssetKind.DASHBOARD,
        reader=markers.reader,
        is_use=markers.is_use,
    )
    if status is not RunStatus.SUCCEEDED:
        return statement._replace(status=status, error=get("error_message") or None)
    if not get("is_whole", not looks_cut(written)):
        return statement._replace(problem=_CUT)
    return statement._replace(problem=_NO_BREAKS) if _hides_code(text, scanned) else statement


def statement_markers(row: Mapping[str, Any]) -> Markers:
    return read_markers(unescaped(row.get("query_text") or ""), row.get("query_tag"))


def _hides_code(text: str, scanned: Collection[str]) -> bool:
    code, comment = split_at_comment(text)
    if not comment or code.rstrip().endswith(";"):
        return False
    hidden = set(re.findall(r"\w+", comment.lower())) - set(re.findall(r"\w+", code.lower()))
    return not code or not hidden.isdisjoint(scanned) or bool(_READS_A_TABLE.search(comment))
