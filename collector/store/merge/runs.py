"""Merging reports of jobs' runs. The result does not depend on their order."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from collector.model.flows import RunReport
from collector.model.keys import job_key, key_of
from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.merge.interning import ids_by_key, job_ids
from collector.store.tables.history import runs
from collector.store.tables.lineage import jobs


def merge_runs(db: Db, writer: Writer, reports: Sequence[RunReport]) -> None:
    if not reports:
        return
    job_id = job_ids(db, (report.job for report in reports if not report.needs_job))
    unnamed = {report.job: job_key(report.job) for report in reports if report.needs_job}
    known = ids_by_key(db, jobs, list(unnamed.values()))
    job_id.update({job: known[key] for job, key in unnamed.items() if key in known})

    keyed = [(key_of(str(job_id[r.job]), r.run_id), r) for r in reports if r.job in job_id]
    found = db.execute(select(runs).where(db.among(runs.c.key, {key for key, _ in keyed})))
    stored = {row.key: row._asdict() for row in found}
    rows = {key: dict(row) for key, row in stored.items()}
    for key, report in keyed:
        if key not in rows:
            rows[key] = {
                "key": key,
                "job_id": job_id[report.job],
                "run_id": report.run_id,
                "weight": -1,
                "decided_at": 0,
                "started_at": report.started_at,
                "ended_at": report.ended_at,
                "source_id": writer.source_id,
                "sync_id": writer.sync_id,
            }
        _apply(rows[key], report)
    new = [row for key, row in rows.items() if key not in stored]
    ids = db.new_ids(runs.name, len(new))
    db.insert_named(runs, ({**row, "id": id_} for row, id_ in zip(new, ids, strict=True)))
    db.update(runs, [row for key, row in rows.items() if stored.get(key, row) != row])


def _apply(row: dict[str, Any], report: RunReport) -> None:
    row["started_at"] = min(row["started_at"], report.started_at)
    row["ended_at"] = max(row["ended_at"], report.ended_at)
    if (report.weight, report.ended_at) >= (row["weight"], row["decided_at"]):
        kept_error = row.get("error") if row.get("status") == report.status else None
        row.update(weight=report.weight, decided_at=report.ended_at)
        row.update(status=report.status.value, error=report.error or kept_error)
