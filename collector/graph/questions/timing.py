"""When a job last ran, how often it runs, and whether it is late."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import attrgetter

from collector.graph.permissions.transaction import Transaction
from collector.model.records import RunStatus
from collector.store.reads.filters import EdgeFilter
from collector.store.reads.jobs import STATEMENT, JobRow, edges_last_run
from collector.store.reads.runs import (
    FlowTimes,
    Outcome,
    RunRow,
    last_runs,
    recent_outcomes,
    recent_sightings,
    runs_by_id,
)
from collector.store.reads.sources import history_spans

SECOND = 1_000_000
# Statements closer together than this belong to one run.
_SHORTEST_INTERVAL = 30 * SECOND
_FEWEST_GAPS = 2
_TIMES = attrgetter("times")
_FAILED, _SUCCEEDED = RunStatus.FAILED.value, RunStatus.SUCCEEDED.value
# Shorter intervals than this come about by chance, as someone tries a statement out.
_BY_HAND = 1800 * SECOND


@dataclass(slots=True)
class Timing:
    last_run: RunRow | None = None
    # The latest failure, while no success has followed.
    failure: RunRow | None = None
    # The last success that only the sightings of its statements show.
    sighted_at: int | None = None
    interval: int | None = None
    expected: int | None = None
    overdue: bool = False
    user: str | None = None


def timings(tx: Transaction, jobs: Collection[JobRow], wanted: EdgeFilter) -> dict[int, Timing]:
    """From the runs up to the filter's `as_of`, or from its one `run`, which has no schedule."""
    if not jobs:
        return {}
    ids = [job.id for job in jobs]
    past = EdgeFilter(as_of=wanted.as_of, run=wanted.run)
    now = tx.now if past.as_of is None else min(tx.now, past.as_of)
    last, flows = last_runs(tx.db, ids, past), recent_sightings(tx.db, ids, past)
    gaps = {id_: _gaps(map(_TIMES, own)) for id_, own in flows.items()}
    # After a success, earlier runs matter only for a schedule that the statements do not show.
    unsettled = [id_ for id_, run in last.items() if run.status != _SUCCEEDED or not gaps.get(id_)]
    outcomes = recent_outcomes(tx.db, unsettled, past) if unsettled else {}
    failed = [failure.id for failure in map(_open_failure, outcomes.values()) if failure]
    failures = {run.job_id: run for run in runs_by_id(tx.db, failed)} if failed else {}
    # Nothing is known of the time after the history that was read.
    read_to = {id_: min(end, now) for id_, (_, end) in history_spans(tx.db).items()}
    found = {}
    for job in jobs:
        id_ = job.id
        run, own_flows = last.get(id_), flows.get(id_, ())
        timing = found[id_] = _from_runs(job, run, failures.get(id_), own_flows)
        if past.run is not None or not timing.last_run:
            continue
        successes = [run.ended_at] if run else []
        if id_ in outcomes:
            successes = [o.ended_at for o in outcomes[id_] if o.status == _SUCCEEDED]
        latest = successes[-1] if successes else 0
        horizon = read_to.get(timing.last_run.source_id, now)
        for seen_at, _, _, source_id, times in own_flows:
            latest = max(latest, seen_at, times[-1])
            horizon = max(horizon, read_to.get(source_id, now))
        # One statement recurs once a run, whereas run ids may be one for each statement.
        if own_gaps := gaps.get(id_) or _gaps(
            [successes, sorted(chain(successes, *map(_TIMES, own_flows)))]
        ):
            _add_schedule(timing, own_gaps, latest, horizon)
    statements = {job.id: found[job.id] for job in jobs if job.kind == STATEMENT}
    _clear_rewritten(tx, statements, past.as_of)
    return found


def _open_failure(outcomes: Sequence[Outcome]) -> Outcome | None:
    """The latest failure, unless a success has followed."""
    since = max((o.ended_at for o in outcomes if o.status == _SUCCEEDED), default=-1)
    return next((o for o in reversed(outcomes) if o.status == _FAILED and o.ended_at > since), None)


def _from_runs(
    job: JobRow, run: RunRow | None, failure: RunRow | None, flows: Sequence[FlowTimes]
) -> Timing:
    timing = Timing(run, failure)
    if flows:
        at, statement_id, user, source_id, _ = flows[0]
        timing.user = user or next((flow.user for flow in flows if flow.user), None)
        # A tool's run may fail after one of its statements succeeded, so the run's status wins.
        if job.kind == STATEMENT or not run:
            timing.sighted_at = at
            if not run or at > run.ended_at:
                timing.last_run = RunRow(job.id, statement_id, _SUCCEEDED, at, at, None, source_id)
            if failure and at >= failure.ended_at:
                timing.failure = None
    return timing


def _gaps(series: Iterable[list[int]]) -> list[int] | None:
    """Between the times of the first series that has enough for a schedule, shortest first."""
    for times in series:
        gaps = [b - a for a, b in pairwise(times) if b - a >= _SHORTEST_INTERVAL]
        if len(gaps) >= _FEWEST_GAPS:
            return sorted(gaps)
    return None


def _add_schedule(timing: Timing, gaps: list[int], latest: int, horizon: int) -> None:
    timing.interval = interval = gaps[(len(gaps) - 1) // 2]
    timing.expected = latest + interval
    # A long gap that has come twice, such as a weekend, is part of the schedule.
    due = latest + max(interval, gaps[-2]) + interval // 2
    timing.overdue = horizon > due and _is_regular(gaps, interval)


def _is_regular(gaps: Sequence[int], interval: int) -> bool:
    """A person who runs a statement a few times has no schedule to fall behind."""
    slack = interval // 3
    on_time = bisect_right(gaps, interval + slack) - bisect_left(gaps, interval - slack)
    fewest = _FEWEST_GAPS if interval >= _BY_HAND else 2 * _FEWEST_GAPS
    return on_time >= max(fewest, len(gaps) / 2)


def _clear_rewritten(tx: Transaction, statements: dict[int, Timing], as_of: int | None) -> None:
    """If you edit a failed or overdue statement and the new version runs, the old one is cleared.

    The edit makes a new job, so the two are matched by the edges that they write.
    """
    troubled = {id_: t for id_, t in statements.items() if t.overdue or t.failure}
    if not troubled:
        return
    for id_, at in edges_last_run(tx.db, troubled, as_of).items():
        timing = troubled[id_]
        if timing.expected and timing.interval and at > timing.expected - timing.interval // 2:
            timing.overdue, timing.expected = False, None
        if timing.failure and at > timing.failure.ended_at:
            timing.failure = None
