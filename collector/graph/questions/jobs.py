"""Jobs and their runs."""

from collections.abc import Collection, Sequence
from typing import Any, cast

from collector.graph.errors import Ambiguous, NotFound
from collector.graph.names import Named, as_id, find
from collector.graph.permissions.redaction import allowed_message, shown_flows, shown_jobs
from collector.graph.permissions.transaction import (
    RESTRICTED,
    Paging,
    Transaction,
    placeholder_name,
    web_address,
)
from collector.graph.questions.timing import SECOND, Timing, timings
from collector.graph.replies.lineage import Analysis, Job, JobDetail, Page, Run
from collector.model.names import search_key
from collector.model.records import RunStatus
from collector.model.times import iso
from collector.store.reads import jobs as stored
from collector.store.reads.filters import EVERY_EDGE, EdgeFilter
from collector.store.reads.inventory import jobs_of_dashboards
from collector.store.reads.jobs import JobRow, ParseStatus
from collector.store.reads.links import Direction
from collector.store.reads.runs import RunRow, latest_runs

_MOST_WARNINGS = 50
# A time that a client's date type can still hold.
_LATEST_TIME = 253_402_300_799 * SECOND


def describe_jobs(
    tx: Transaction, ids: Collection[int], wanted: EdgeFilter = EVERY_EDGE
) -> dict[int, Job]:
    return {id_: job for id_, (job, _) in jobs_with_timings(tx, ids, wanted).items()}


def jobs_with_timings(
    tx: Transaction, ids: Collection[int], wanted: EdgeFilter = EVERY_EDGE
) -> dict[int, tuple[Job, Timing]]:
    """In the order of `ids`. A job that the caller may not see keeps its status and times."""
    if not ids:
        return {}
    rows = {row.id: row for row in stored.jobs_by_id(tx.db, ids)}
    timing, shown = timings(tx, rows.values(), wanted), shown_jobs(tx, rows)
    # Whoever ran a dashboard's query is a reader, whose name a limited caller is not told.
    for id_ in jobs_of_dashboards(tx.db, shown) if tx.access.is_limited else ():
        timing[id_].user = None
    return {
        id_: (_job(tx, rows[id_], timing[id_], id_ in shown), timing[id_])
        for id_ in ids
        if id_ in rows
    }


def _job(tx: Transaction, row: JobRow, timing: Timing, is_shown: bool) -> Job:
    if not is_shown:
        name = placeholder_name(row.id)
        row = JobRow(row.id, 0, name, RESTRICTED, RESTRICTED, RESTRICTED, None, None)
    last_run = _run(tx, timing.last_run, row.name, is_shown) if timing.last_run else None
    return {
        "id": row.id,
        "name": row.name,
        "namespace": row.namespace,
        "label": row.label or row.name,
        "kind": row.kind,
        "owner": row.owner or (timing.user if is_shown else None),
        "url": web_address(row.url),
        "parent": tx.allowed(row.parent),
        "restricted": not is_shown,
        "status": last_run["status"] if last_run else "never_run",
        "last_run": last_run,
        "usual_interval_seconds": timing.interval and round(timing.interval / SECOND),
        "next_expected": iso(min(timing.expected, _LATEST_TIME)) if timing.expected else None,
        "overdue": timing.overdue,
    }


def _run(tx: Transaction, run: RunRow, job_name: str, is_shown: bool) -> Run:
    return {
        "job_id": run.job_id,
        "job": job_name,
        "run_id": tx.allowed(run.run_id) if is_shown else None,
        "status": cast(Any, run.status),
        "started_at": iso(run.started_at),
        "ended_at": None if run.status == RunStatus.RUNNING else iso(run.ended_at),
        "error": allowed_message(tx, run.error) if is_shown else None,
    }


def find_job(tx: Transaction, typed: str) -> JobRow:
    """By id, or by name as assets are."""
    id_ = as_id(typed)
    rows = stored.jobs_by_id(tx.db, [id_]) if id_ else stored.jobs_named(tx.db, typed)
    shown = shown_jobs(tx, [row.id for row in rows])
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


def search_jobs(tx: Transaction, text: str | None, kind: str | None, paging: Paging) -> Page[Job]:
    def describe(rows: Sequence[JobRow]) -> list[Job]:
        jobs = describe_jobs(tx, [row.id for row in rows]).values()
        return [job for job in jobs if not job["restricted"]]

    rows = stored.search_jobs(tx.db, text, kind, tx.access.patterns, paging.offset, paging.fetch)
    return paging.page(rows, describe)


def job_detail(tx: Transaction, typed: str, past: EdgeFilter = EVERY_EDGE) -> JobDetail:
    """Its status and times follow `past`. The rest is of the present."""
    row = find_job(tx, typed)
    links = stored.links_of_job(tx.db, row.id)
    inputs, outputs = [link.near[0] for link in links], [link.far[0] for link in links]
    inputs += stored.assets_without_edges(tx.db, row.id, Direction.DOWNSTREAM)
    outputs += stored.assets_without_edges(tx.db, row.id, Direction.UPSTREAM)
    parses = stored.parse_statuses(tx.db, row.id, _MOST_WARNINGS)
    shown = shown_flows(tx, [parse.flow_id for parse in parses])
    latest = next((r for r in parses if r.sql and r.flow_id in shown), None)
    sql = tx.allowed_code(latest.sql) if latest else None
    return {
        **describe_jobs(tx, [row.id], past)[row.id],
        "inputs": list(tx.nodes(inputs).values()),
        "outputs": list(tx.nodes(outputs).values()),
        "analysis": _analysis(tx, row, parses, has_edges=bool(links or parses)),
        "sql": sql,
        "sql_ran_at": iso(latest.last_seen) if sql and latest and latest.observed else None,
    }


def _analysis(tx: Transaction, job: JobRow, parses: list[ParseStatus], has_edges: bool) -> Analysis:
    warnings = stored.warnings_of(tx.db, job, _MOST_WARNINGS)
    analysis: Analysis = {
        "status": "complete" if has_edges else "none",
        "warnings": [
            # A message may quote a statement of which nothing else is known.
            {"code": code, "message": None if tx.access.is_limited else message}
            for code, message in warnings
        ],
    }
    if warnings and not has_edges:
        analysis["status"] = "failed"
    elif any(parse.fallback for parse in parses):
        analysis["status"] = "fallback"
    elif warnings or not all(r.all_sources and r.all_columns for r in parses):
        analysis["status"] = "partial"
    return analysis


def list_runs(
    tx: Transaction, job: str | None, writing: Named | None, status: str | None, paging: Paging
) -> Page[Run]:
    """Of one job, of the jobs that write an asset, or of all. Latest first."""
    ids = [find_job(tx, job).id] if job else None
    if writing:
        writers = stored.jobs_beside(tx.db, find(tx, writing).asset.id, Direction.UPSTREAM)
        ids = [id_ for id_ in writers if ids is None or id_ in ids]

    def describe(runs: Sequence[RunRow]) -> list[Run]:
        shown = shown_jobs(tx, {run.job_id for run in runs})
        names = {row.id: row.name for row in stored.jobs_by_id(tx.db, shown)}
        return [_run(tx, run, names[run.job_id], True) for run in runs if run.job_id in names]

    runs = latest_runs(tx.db, ids, status, tx.access.patterns, paging.offset + paging.fetch)
    return paging.page(runs[paging.offset :], describe)
