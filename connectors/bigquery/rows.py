"""A row of INFORMATION_SCHEMA.JOBS as a record. Needs no driver, so exports use it too."""

import re
from collections.abc import Iterable

from collector.model.plugin import (
    AssetKind,
    Ignored,
    NativeLineage,
    Problem,
    ProblemCode,
    RunStatus,
    Statement,
    Write,
)
from connectors.bigquery.references import Reference, read_by, reference
from connectors.bigquery.scope import Scope, find_scope
from connectors.bigquery.transfers import TRANSFERS, read_transfer
from connectors.markers import Markers, read_markers
from connectors.warehouse import Struct, string_map, struct

# Each statement that these run is a job of its own.
_PARENTS = ("SCRIPT", "CALL")
_LEGACY_NAME = re.compile(r"\b(?:FROM|JOIN)\s*\[", re.IGNORECASE)
_LEGACY = Problem(ProblemCode.UNSUPPORTED, "legacy SQL is not parsed")
_HIDDEN = Problem(
    ProblemCode.UNKNOWN_TEMP, "the text names a temporary or anonymous table by its hidden dataset"
)
_NO_TEXT = Problem(ProblemCode.REDACTED, "the job has no query text")


def history_record(row: Struct) -> Statement | NativeLineage | Ignored:
    """Any column may be missing.

    Beside the view's columns, `configuration` and `parent_configuration` may hold what jobs.get
    returns under that name for the job and for its script.
    """
    markers = job_markers(row)
    if markers.is_own:
        return Ignored("own_query")
    if row.get("state") not in (None, "", "DONE"):
        return Ignored("unfinished")
    statement = _statement(row, markers)
    if row.get("job_type") in TRANSFERS:
        return _transfer(row, statement)
    succeeded = statement.status is RunStatus.SUCCEEDED
    if row.get("statement_type") in _PARENTS:
        # What a failed script wrote is in its children; its own row only fails the run.
        return Ignored("script_parent") if succeeded else statement
    if succeeded and "materialized_view_refresh_" in statement.id:
        return Ignored()
    return _query(row, statement, markers)


def rolled_back(statement: Statement) -> Statement:
    """A statement of a transaction that was rolled back still looks successful."""
    if statement.status is not RunStatus.SUCCEEDED:
        return statement
    return statement._replace(status=RunStatus.CANCELLED, error="the transaction was rolled back")


def job_markers(row: Struct) -> Markers:
    """A script's statements belong to the job that the script's comment or labels name."""
    parent = row.get("parent_configuration") or {}
    labels = {**(parent.get("labels") or {}), **string_map(row.get("labels"))}
    own = read_markers(row.get("query") or "", labels)
    if not parent:
        return own
    script = read_markers(parent.get("query", {}).get("query") or "", labels)
    return own if own != read_markers("", labels) else script


def _statement(row: Struct, markers: Markers) -> Statement:
    error = struct(row.get("error_result"))
    status = RunStatus.SUCCEEDED
    if any(error.values()):
        status = RunStatus.CANCELLED if error.get("reason") == "stopped" else RunStatus.FAILED
    session = struct(row.get("session_info")).get("session_id") or row.get("session_id")
    return Statement(
        id=row.get("job_id") or "",
        text=row.get("query") or "",
        at=row.get("end_time") or row.get("start_time") or row.get("creation_time"),
        database=row.get("project_id") or None,
        session=session or row.get("parent_job_id") or None,
        user=row.get("user_email") or row.get("principal_subject") or None,
        status=status,
        error=error.get("message") or error.get("reason") or None,
        job=markers.job,
        run_id=markers.run_id,
        script_text=(row.get("parent_configuration") or {}).get("query", {}).get("query"),
        reader=markers.reader,
        is_use=markers.is_use,
    )


def _transfer(row: Struct, statement: Statement) -> Statement | NativeLineage:
    destination = reference(row.get("destination_table"))
    if statement.status is not RunStatus.SUCCEEDED:
        target = destination.name if destination and not destination.is_hidden else None
        return statement._replace(target=target)
    config = struct(row.get("configuration")).get(row["job_type"].lower()) or {}
    steps, problems = read_transfer(row["job_type"], destination, config)
    return NativeLineage(
        statement.id,
        steps,
        statement.at,
        session=statement.session,
        user=statement.user,
        job=statement.job,
        run_id=statement.run_id,
        problems=problems,
    )


def _query(row: Struct, statement: Statement, markers: Markers) -> Statement:
    kind = row.get("statement_type") or ""
    config = struct(row.get("configuration")).get("query") or {}
    destination = reference(row.get("destination_table"))
    if destination and destination.is_anonymous:
        destination = None
    if kind in ("SELECT", ""):
        statement = _with_target(statement, destination, config, markers)
    read = read_by(row)
    scope = find_scope(
        statement.text, kind, statement.database, _default(config), destination, read
    )
    statement = statement._replace(
        database=scope.project,
        schema=scope.dataset,
        hints=scope.hints,
        problem=_problem(statement.text, row.get("query_dialect") or "", (*read, destination)),
    )
    return statement._replace(fallback=_fallback(statement, destination, scope))


def _default(config: Struct) -> tuple[str | None, str] | None:
    dataset = config.get("defaultDataset") or {}
    return (dataset.get("projectId"), dataset["datasetId"]) if dataset.get("datasetId") else None


def _problem(text: str, dialect: str, touched: Iterable[Reference | None]) -> Problem | None:
    if not text.strip():
        return _NO_TEXT
    # Parsed, such a name would be stored as a table's.
    if any(r and r.is_hidden and r.dataset != "_SESSION" and r.dataset in text for r in touched):
        return _HIDDEN
    return _LEGACY if dialect.endswith("LEGACY_SQL") and _LEGACY_NAME.search(text) else None


def _with_target(
    statement: Statement, destination: Reference | None, config: Struct, markers: Markers
) -> Statement:
    """A bare query writes to the job's destination, or else feeds the dashboard that ran it."""
    if destination:
        configured = reference(config.get("destinationTable")) or destination
        overwrites = config.get("writeDisposition") == "WRITE_TRUNCATE"
        replaced = overwrites and configured.is_whole and destination.is_whole
        return statement._replace(target=destination.name, target_replaced=replaced)
    if markers.dashboard:
        return statement._replace(target=markers.dashboard, target_kind=AssetKind.DASHBOARD)
    return statement


def _fallback(
    statement: Statement, destination: Reference | None, scope: Scope
) -> tuple[Write, ...]:
    target = statement.target or (destination.name if destination else None)
    sources = tuple(name for name in scope.named if name != target)
    if target is None or not sources or (destination and destination.is_hidden):
        return ()
    return (
        Write(target, sources, kind=statement.target_kind, all_sources=False, all_columns=False),
    )
