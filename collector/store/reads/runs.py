"""When jobs ran. A statement's successful runs are the sightings of its flows."""

from collections.abc import Collection
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Text, and_, any_, cast, func, select

from collector.model.keys import storable
from collector.model.records import RunStatus
from collector.store.db import Db
from collector.store.reads.filters import (
    RAN_BY,
    EdgeFilter,
    Patterns,
    flow_conditions,
    sighting_conditions,
)
from collector.store.reads.jobs import STATEMENT, is_shown
from collector.store.tables.history import runs, sightings
from collector.store.tables.lineage import flows, jobs

_r, _s, _f, _j = runs.c, sightings.c, flows.c, jobs.c
_other = runs.alias().c
# Two weekends of a job that runs on weekdays.
_RECENT = 13
_FLOWS_A_JOB = 4


class RunRow(NamedTuple):
    job_id: int
    run_id: str | None
    status: str
    started_at: int
    ended_at: int
    error: str | None
    source_id: int


class Outcome(NamedTuple):
    ended_at: int
    id: int
    status: str


class FlowTimes(NamedTuple):
    last_seen: int
    statement_id: str | None
    user: str | None
    source_id: int
    times: list[int]


_ROWS = select(*(_r[name] for name in RunRow._fields))


def _latest(value: Any, owned: ColumnElement[bool], time: Any, outer: Any) -> ColumnElement[str]:
    """The last few values for each outer row, joined by commas: SQLite has no lateral join."""
    few = select(value.label("value")).where(owned).order_by(time.desc()).limit(_RECENT)
    listed = few.correlate(outer).subquery()
    return select(func.aggregate_strings(listed.c.value, ",")).scalar_subquery()


def _ended_in(past: EdgeFilter, run: Any = _r) -> list[ColumnElement[bool]]:
    conditions = [] if past.as_of is None else [run.ended_at <= past.as_of]
    if past.run is not None:
        conditions.append(run.run_id == storable(past.run))
    return conditions


def last_runs(db: Db, job_ids: Collection[int], past: EdgeFilter) -> dict[int, RunRow]:
    own = select(_other.id).where(_other.job_id == _j.id, *_ended_in(past, _other))
    last = own.order_by(_other.ended_at.desc(), _other.id.desc()).limit(1).scalar_subquery()
    rows = db.rows(_ROWS.join_from(jobs, runs, _r.id == last).where(db.among(_j.id, job_ids)))
    return {row[0]: RunRow._make(row) for row in rows}


def recent_outcomes(db: Db, job_ids: Collection[int], past: EdgeFilter) -> dict[int, list[Outcome]]:
    """Oldest first."""
    owned = and_(_r.job_id == _j.id, *_ended_in(past))
    packed = cast(_r.ended_at, Text) + " " + cast(_r.id, Text) + " " + _r.status
    rows = select(_j.id, _latest(packed, owned, _r.ended_at, jobs))
    return {
        job_id: sorted(
            Outcome(int(at), int(id_), status)
            for at, id_, status in map(str.split, listed.split(","))
        )
        for job_id, listed in db.rows(rows.where(db.among(_j.id, job_ids)))
        if listed
    }


def recent_sightings(
    db: Db, job_ids: Collection[int], past: EdgeFilter
) -> dict[int, list[FlowTimes]]:
    """For each job's latest flows, latest first."""
    by_then = sighting_conditions(past)
    seen_at: ColumnElement[int] = _f.last_seen
    statement: ColumnElement[str] = _f.statement_id
    if by_then:
        last = select(_s.at).where(_s.flow_id == _f.id, *by_then).order_by(_s.at.desc()).limit(1)
        # Retention may have removed the sighting.
        seen_at = func.coalesce(last.scalar_subquery(), _f.first_seen)
        statement = last.with_only_columns(_s.statement_id).scalar_subquery()
    of_job = _f.observed, *flow_conditions(past)
    latest = select(_f.id).where(_f.job_id == _j.id, *of_job).correlate(jobs)
    latest = latest.order_by(seen_at.desc(), _f.id).limit(_FLOWS_A_JOB)
    times = _latest(cast(_s.at, Text), and_(_s.flow_id == _f.id, *by_then), _s.at, flows)
    rows = select(seen_at, _f.id, _j.id, statement, RAN_BY, _f.source_id, times)
    # With IN, PostgreSQL would run the subquery for every flow, not for every job.
    listed_ids = any_(func.array(latest.scalar_subquery()))
    is_latest = _f.id == listed_ids if db.is_postgres else _f.id.in_(latest)
    rows = rows.join_from(jobs, flows, is_latest).where(db.among(_j.id, job_ids))
    found: dict[int, list[FlowTimes]] = {}
    for last_seen, _, job_id, statement_id, user, source_id, listed in sorted(
        db.rows(rows), key=lambda row: (-row[0], row[1])
    ):
        seen = sorted(orjson.loads(f"[{listed}]")) if listed else [last_seen]
        found.setdefault(job_id, []).append(
            FlowTimes(last_seen, statement_id, user, source_id, seen)
        )
    return found


def last_successes(db: Db, job_ids: Collection[int]) -> dict[int, int]:
    """Among all retained runs. A statement's successes are not runs, but sightings."""
    rows = select(_r.job_id, func.max(_r.ended_at)).where(db.among(_r.job_id, job_ids))
    succeeded = rows.where(_r.status == RunStatus.SUCCEEDED.value).group_by(_r.job_id)
    return dict(db.execute(succeeded).all())


def failures_after(db: Db, job_id: int, moment: int) -> tuple[int, int]:
    """When the first of them ended, and how many there are. There must be one."""
    rows = select(func.min(_r.ended_at), func.count()).where(_r.job_id == job_id)
    failed = rows.where(_r.status == RunStatus.FAILED.value, _r.ended_at > moment)
    first, count = db.execute(failed).one()
    return first, count


def runs_by_id(db: Db, ids: Collection[int]) -> list[RunRow]:
    return list(map(RunRow._make, db.rows(_ROWS.where(db.among(_r.id, ids)))))


def latest_runs(
    db: Db, job_ids: Collection[int] | None, status: str | None, patterns: Patterns, limit: int
) -> list[RunRow]:
    """Latest first."""
    chosen = [is_shown(patterns)] if patterns else []
    if job_ids is not None:
        chosen.append(db.among(_j.id, job_ids))
    rows = _ROWS.where(_j.id == _r.job_id, *chosen)
    if status:
        rows = rows.where(_r.status == storable(status))
    ordered = rows.order_by(_r.ended_at.desc(), _r.job_id.desc(), _r.run_id.desc()).limit(limit)
    found = [RunRow(*row) for row in db.execute(ordered)]
    if status in (None, RunStatus.SUCCEEDED):
        found += _statement_runs(db, chosen, limit)
    return sorted(found, key=lambda run: (-run.ended_at, -run.job_id))[:limit]


def _statement_runs(db: Db, chosen: list[ColumnElement[bool]], limit: int) -> list[RunRow]:
    # The latest n sightings are among those of the n flows that were seen last.
    recent = select(_f.id).where(_j.id == _f.job_id, _j.kind == STATEMENT, _f.observed, *chosen)
    flow_ids = db.execute(recent.order_by(_f.last_seen.desc()).limit(limit)).scalars().all()
    rows = select(_f.job_id, _s.statement_id, func.max(_s.at).label("at"), func.min(_f.source_id))
    rows = rows.where(db.among(_s.flow_id, flow_ids), _f.id == _s.flow_id)
    rows = rows.group_by(_f.job_id, _s.statement_id)
    ordered = rows.order_by(func.max(_s.at).desc(), _f.job_id.desc(), _s.statement_id.desc())
    return [
        RunRow(job_id, statement_id, RunStatus.SUCCEEDED.value, at, at, None, source_id)
        for job_id, statement_id, at, source_id in db.execute(ordered.limit(limit))
    ]
