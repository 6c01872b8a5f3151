"""Jobs and their runs."""

from collections.abc import Collection, Sequence
from typing import Any, cast

from collector.graph.errors import Ambiguous, NotFound
from collector.graph.inquiry import RESTRICTED, Inquiry, Paging, placeholder_name, web_address
from collector.graph.names import Named, as_id, find
from collector.graph.permissions.shield import allowed_message, shown_flows, shown_jobs
from collector.graph.questions.timing import SECOND, Timing, timings
from collector.graph.replies.lineage import Analysis, Job, JobDetail, Page, Run
from collector.model.names import search_key
from collector.model.records import RunStatus
from collector.model.times import iso
from collector.store.reads import jobs as stored
from collector.store.reads.jobs import JobRow, Reading
from collector.store.reads.links import Direction
from collector.store.reads.runs import RunRow, latest_runs

_MOST_WARNINGS = 50
# A time that a client's date type can still hold.
_LATEST_TIME = 253_402_300_799 * SECOND


def describe_jobs(ask: Inquiry, ids: Collection[int]) -> dict[int, Job]:
    return {id_: job for id_, (job, _) in jobs_with_timings(ask, ids).items()}


def jobs_with_timings(ask: Inquiry, ids: Collection[int]) -> dict[int, tuple[Job, Timing]]:
    """In the order of `ids`. A job that the caller may not see keeps its status and times."""
    if not ids:
        return {}
    rows = {row.id: row for row in stored.jobs_by_id(ask.db, ids)}
    timing, shown = timings(ask, rows.values()), shown_jobs(ask, rows)
    return {
        id_: (_job(ask, rows[id_], timing[id_], id_ in shown), timing[id_])
        for id_ in ids
        if id_ in rows
    }


def _job(ask: Inquiry, row: JobRow, timing: Timing, is_shown: bool) -> Job:
    if not is_shown:
        name = placeholder_name(row.id)
        row = JobRow(row.id, 0, name, RESTRICTED, RESTRICTED, RESTRICTED, None, None)
    last_run = _run(ask, timing.last_run, row.name, is_shown) if timing.last_run else None
    return {
        "id": row.id,
        "name": row.name,
        "namespace": row.namespace,
        "label": row.label or row.name,
        "kind": row.kind,
        "owner": row.owner or (timing.user if is_shown else None),
        "url": web_address(row.url),
        "parent": ask.allowed(row.parent),
        "restricted": not is_shown,
        "status": last_run["status"] if last_run else "never_run",
        "last_run": last_run,
        "usual_interval_seconds": timing.interval and round(timing.interval / SECOND),
        "next_expected": iso(min(timing.expected, _LATEST_TIME)) if timing.expected else None,
        "overdue": timing.overdue,
    }


def _run(ask: Inquiry, run: RunRow, job_name: str, is_shown: bool) -> Run:
    return {
        "job_id": run.job_id,
        "job": job_name,
        "run_id": ask.allowed(run.run_id) if is_shown else None,
        "status": cast(Any, run.status),
        "started_at": iso(run.started_at),
        "ended_at": None if run.status == RunStatus.RUNNING else iso(run.ended_at),
        "error": allowed_message(ask, run.error) if is_shown else None,
    }


def find_job(ask: Inquiry, typed: str) -> JobRow:
    """By id, or by name as assets are."""
    id_ = as_id(typed)
    rows = stored.jobs_by_id(ask.db, [id_]) if id_ else stored.jobs_named(ask.db, typed)
    shown = shown_jobs(ask, [row.id for row in rows])
    rows = [row for row in rows if row.id in shown]
    rows = [row for row in rows if search_key(row.name) == search_key(typed)] or rows
    if not rows:
        raise NotFound(f"there is no job {typed}")
    if len(rows) > 1:
        listed = ", ".join(f"{row.name} (id {row.id})" for row in rows[:20])
        raise Ambiguous(
            f"{typed} may mean several jobs: {listed}. Give its id.",
            [{"id": str(r.id), "namespace": r.namespace, "name": r.name} for r in rows[:20]],
        )
    return rows[0]


def search_jobs(ask: Inquiry, text: str | None, kind: str | None, paging: Paging) -> Page[Job]:
    def describe(rows: Sequence[JobRow]) -> list[Job]:
        jobs = describe_jobs(ask, [row.id for row in rows]).values()
        return [job for job in jobs if not job["restricted"]]

    rows = stored.search_jobs(ask.db, text, kind, ask.access.patterns, paging.offset, paging.fetch)
    return paging.page(rows, describe)


def job_detail(ask: Inquiry, typed: str) -> JobDetail:
    row = find_job(ask, typed)
    links = stored.links_of_job(ask.db, row.id)
    inputs, outputs = [link.near[0] for link in links], [link.far[0] for link in links]
    inputs += stored.assets_without_edges(ask.db, row.id, Direction.DOWNSTREAM)
    outputs += stored.assets_without_edges(ask.db, row.id, Direction.UPSTREAM)
    readings = stored.readings_of(ask.db, row.id, _MOST_WARNINGS)
    shown = shown_flows(ask, [reading.flow_id for reading in readings])
    sql = next((r.sql for r in readings if r.sql and r.flow_id in shown), None)
    return {
        **describe_jobs(ask, [row.id])[row.id],
        "inputs": list(ask.nodes(inputs).values()),
        "outputs": list(ask.nodes(outputs).values()),
        "analysis": _analysis(ask, row, readings, has_edges=bool(links or readings)),
        "sql": ask.allowed(sql),
    }


def _analysis(ask: Inquiry, job: JobRow, readings: list[Reading], has_edges: bool) -> Analysis:
    warnings = stored.warnings_of(ask.db, job, _MOST_WARNINGS)
    analysis: Analysis = {
        "status": "complete" if has_edges else "none",
        "warnings": [
            # A message may quote a statement of which nothing else is known.
            {"code": code, "message": None if ask.access.is_limited else message}
            for code, message in warnings
        ],
    }
    if warnings and not has_edges:
        analysis["status"] = "failed"
    elif any(reading.fallback for reading in readings):
        analysis["status"] = "fallback"
    elif warnings or not all(r.all_sources and r.all_columns for r in readings):
        analysis["status"] = "partial"
    return analysis


def list_runs(
    ask: Inquiry, job: str | None, writing: Named | None, status: str | None, paging: Paging
) -> Page[Run]:
    """Of one job, of the jobs that write an asset, or of all. Latest first."""
    ids = [find_job(ask, job).id] if job else None
    if writing:
        writers = stored.jobs_beside(ask.db, find(ask, writing).asset.id, Direction.UPSTREAM)
        ids = [id_ for id_ in writers if ids is None or id_ in ids]

    def describe(runs: Sequence[RunRow]) -> list[Run]:
        shown = shown_jobs(ask, {run.job_id for run in runs})
        names = {row.id: row.name for row in stored.jobs_by_id(ask.db, shown)}
        return [_run(ask, run, names[run.job_id], True) for run in runs if run.job_id in names]

    runs = latest_runs(ask.db, ids, status, ask.access.patterns, paging.offset + paging.fetch)
    return paging.page(runs[paging.offset :], describe)
