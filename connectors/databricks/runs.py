"""Runs of jobs and pipelines, with their names and how they ended."""

from collections.abc import Iterator

from collector.model.plugin import (
    JobRun,
    Problem,
    Record,
    RunStatus,
    Unreadable,
    Window,
    from_micros,
)
from connectors.databricks import queries
from connectors.databricks.entities import workspace_job
from connectors.databricks.scans import ScanLimit
from connectors.databricks.session import Session
from connectors.warehouse import Row

_STATUSES = {
    "RUNNING": RunStatus.RUNNING,
    "SUCCEEDED": RunStatus.SUCCEEDED,
    "COMPLETED": RunStatus.SUCCEEDED,
    "FAILED": RunStatus.FAILED,
    "ERROR": RunStatus.FAILED,
    "TIMED_OUT": RunStatus.FAILED,
    "CANCELLED": RunStatus.CANCELLED,
    "CANCELED": RunStatus.CANCELLED,
    "SKIPPED": RunStatus.CANCELLED,
    "BLOCKED": RunStatus.CANCELLED,
}
_QUERIES = {
    "job": (queries.LIST_JOB_RUNS, [queries.JOB_RUNS, queries.JOBS]),
    "pipeline": (queries.LIST_PIPELINE_RUNS, [queries.PIPELINE_RUNS, queries.PIPELINES]),
}


def read_runs(session: Session, kind: str, limit: ScanLimit, window: Window) -> Iterator[Record]:
    sql, relations = _QUERIES[kind]
    with limit.reading(window):
        for row in session.query(sql, relations, queries.bounds(window, limit.reach(window))):
            yield _run(kind, row)


def _run(kind: str, row: Row) -> JobRun | Unreadable:
    job = workspace_job(kind, row["workspace_id"], row["id"])
    state, status = row["state"], _STATUSES.get(row["state"])
    if status is None:
        problem = Problem("unknown_run_state", f"the run ended as {state}, which is not known")
        return Unreadable(problem, f"{job.name}, run {row['run_id']}")
    went_wrong = status in (RunStatus.FAILED, RunStatus.CANCELLED)
    return JobRun(
        job._replace(label=row["name"], owner=row["owner"]),
        row["run_id"],
        status,
        from_micros(row["started_micros"]),
        None if status is RunStatus.RUNNING else from_micros(row["ended_micros"]),
        error=f"the run ended as {state}" if went_wrong else None,
    )
