"""A row of system.query.history as a record. Needs no driver, so exports use it too."""

import re

from collector.model.plugin import AssetKind, Ignored, Problem, ProblemCode, RunStatus, Statement
from connectors.databricks.entities import Entity, read_entity
from connectors.markers import Markers, read_markers
from connectors.warehouse import Struct, struct

# The full list of statement types is not published, so only known reads are left out.
READS = ("SELECT", "SHOW", "DESCRIBE", "EXPLAIN", "LIST")

REDACTED = Problem(
    ProblemCode.REDACTED,
    "Databricks redacted the statement's text. To read it, add the principal to the account "
    "group databricks_pii_access",
)
ENCRYPTED = Problem(
    ProblemCode.REDACTED,
    "the statement's text is empty, as it is in workspaces with customer-managed keys. Ask an "
    "account admin to make the text readable in system tables",
)
_CUT = Problem(ProblemCode.TRUNCATED, "Databricks cut the statement's text short")

_STATUSES = {
    "FINISHED": RunStatus.SUCCEEDED,
    "FAILED": RunStatus.FAILED,
    "CANCELED": RunStatus.CANCELLED,
    "CANCELLED": RunStatus.CANCELLED,
}
_UNFINISHED = ("QUEUED", "STARTED", "COMPILING", "COMPILED", "RUNNING")
# Neither the limit nor its marker is published, and a cut statement may still parse.
_CUT_MARKER = re.compile(
    r"(?:\.\.\.|…|\.\.\. ?\(truncated\)|[\[<]truncated[\]>]|\(\d+ more \w+\))$", re.IGNORECASE
)
_LIKELY_LIMITS = frozenset([2**n for n in range(15, 25)] + [10**n for n in range(5, 8)])
_FIRST_WORD = re.compile(r"(?:\s|--[^\n]*+|/\*.*?\*/|\()*+(\w*+)(.{0,200})", re.DOTALL)
_SQL_WORDS = re.compile(
    "ALTER|ANALYZE|APPLY|BEGIN|CACHE|CALL|COMMENT|COMMIT|CONVERT|COPY|CREATE|DECLARE|DELETE|DESC"
    "|DESCRIBE|DROP|EXECUTE|EXPLAIN|FROM|GRANT|INSERT|LOAD|MERGE|MSCK|OPTIMIZE|REFRESH|REPLACE"
    "|RESET|RESTORE|REVOKE|ROLLBACK|SELECT|SET|SHOW|TABLE|TRUNCATE|UNDROP|UPDATE|USE|VACUUM"
    "|VALUES|WITH",
    re.IGNORECASE,
)
_PYTHON_AFTER_A_SQL_WORD = re.compile(r"\s*[=.]|\s+[\w.]+\s+import\b|\s+[\w.]+\(.*:\s*\n")


def history_record(row: Struct) -> Statement | Ignored:
    """Any column may be missing."""
    text = row.get("statement_text") or ""
    markers = statement_markers(row)
    if markers.is_own:
        return Ignored("own_query")
    state = (row.get("execution_status") or "FINISHED").upper()
    if state in _UNFINISHED:
        return Ignored("unfinished")
    status = _STATUSES.get(state, RunStatus.FAILED)
    source = struct(row.get("query_source"))
    entity = _entity(source, row.get("workspace_id"), markers)
    kind = row.get("statement_type")
    dashboard = entity.dashboard if kind in (None, "", "SELECT") else None
    statement = Statement(
        id=row.get("statement_id") or "",
        text=text,
        at=row.get("end_time") or row.get("start_time"),
        session=row.get("session_id") or None,
        user=row.get("executed_by") or row.get("executed_as") or None,
        status=status,
        error=row.get("error_message") or None,
        job=entity.job,
        run_id=entity.run_id,
        target=dashboard,
        target_kind=AssetKind.DASHBOARD if dashboard else None,
        reader=markers.reader,
        is_use=markers.is_use,
    )
    fails_a_run = status is not RunStatus.SUCCEEDED and statement.job
    if kind in READS and kind != "SELECT" and not fails_a_run:
        return Ignored()
    if problem := text_problem(text):
        return statement._replace(problem=problem)
    if _may_run_python(row, source):
        text = text.strip().removeprefix("%sql")
        return statement._replace(text=text) if _is_sql(text) else Ignored("not_sql")
    return statement


def statement_markers(row: Struct) -> Markers:
    text, tags = row.get("statement_text") or "", struct(row.get("query_tags"))
    return read_markers(text, tags, row.get("client_application"))


def _entity(source: Struct, workspace: object, markers: Markers) -> Entity:
    """A dbt model or an Airflow task says more than the Databricks job around it."""
    entity = read_entity(source, workspace)
    dashboard = entity.dashboard or markers.dashboard
    if markers.job and not (entity.job and markers.job.kind == "databricks_job"):
        return Entity(markers.job, markers.run_id, dashboard)
    return entity._replace(dashboard=dashboard)


def text_problem(text: str) -> Problem | None:
    stripped = text.strip()
    if not stripped:
        return ENCRYPTED
    if stripped[:11].upper() == "<REDACTED>":
        return REDACTED
    last_line = stripped[-200:].rpartition("\n")[2]
    if "--" not in last_line and _CUT_MARKER.search(last_line):
        return _CUT
    return _CUT if len(text) in _LIKELY_LIMITS else None


def _may_run_python(row: Struct, source: Struct) -> bool:
    compute = struct(row.get("compute")).get("type")
    return compute != "WAREHOUSE" and bool(compute or source.get("notebook_id"))


def _is_sql(text: str) -> bool:
    found = _FIRST_WORD.match(text)
    assert found  # Every part of the pattern is optional.
    return bool(_SQL_WORDS.fullmatch(found[1])) and not _PYTHON_AFTER_A_SQL_WORD.match(found[2])
