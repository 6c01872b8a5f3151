"""When a job last ran, how often it runs, and whether it is late."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from statistics import median_low

from collector.graph.permissions.transaction import Transaction
from collector.model.records import RunStatus
from collector.store.reads.filters import EdgeFilter
from collector.store.reads.jobs import STATEMENT, JobRow, edges_last_run
from collector.store.reads.runs import (
    FlowTimes,
    Outcome,
    RunRow,
    recent_outcomes,
    recent_sightings,
    runs_by_id,
)
from collector.store.reads.sources import history_spans

SECOND = 1_000_000
# Statements closer together than this belong to one run.
_SHORTEST_INTERVAL = 30 * SECOND
_FEWEST_GAPS = 2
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
    outcomes, flows = recent_outcomes(tx.db, ids, past), recent_sightings(tx.db, ids, past)
    needed = [o.id for run in outcomes.values() for o in (run[-1], *_streak(run)[-1:])]
    runs = runs_by_id(tx.db, needed) if needed else {}
    read_to = {id_: end for id_, (_, end) in history_spans(tx.db).items()}
    found = {}
    for job in jobs:
        own_outcomes, own_flows = outcomes.get(job.id, []), flows.get(job.id, [])
        timing = found[job.id] = _from_runs(job, own_outcomes, own_flows, runs)
        reporters = {flow.source_id for flow in own_flows}
        reporters |= {timing.last_run.source_id} if timing.last_run else set()
        # Nothing is known of the time after the history that was read.
        horizon = max((read_to.get(id_, tx.now) for id_ in reporters), default=0)
        if past.run is None:
            _add_schedule(timing, own_outcomes, own_flows, min(horizon, now))
    statements = {job.id: found[job.id] for job in jobs if job.kind == STATEMENT}
    _clear_rewritten(tx, statements, past.as_of)
    return found


def _streak(outcomes: Sequence[Outcome], since: int = -1) -> list[Outcome]:
    """The failures after the last success."""
    if not (failed := [o for o in outcomes if o.status == _FAILED]):
        return []
    since = max([since, *(o.ended_at for o in outcomes if o.status == _SUCCEEDED)])
    return [o for o in failed if o.ended_at > since]


def _from_runs(
    job: JobRow, outcomes: list[Outcome], flows: list[FlowTimes], runs: dict[int, RunRow]
) -> Timing:
    timing = Timing(runs[outcomes[-1].id] if outcomes else None)
    succeeded_at = -1
    if flows:
        at, statement_id, _, source_id, _ = flows[0]
        timing.user = next((flow.user for flow in flows if flow.user), None)
        # A tool's run may fail after one of its statements succeeded, so the run's status wins.
        if job.kind == STATEMENT or not outcomes:
            succeeded_at = timing.sighted_at = at
            if not outcomes or at > outcomes[-1].ended_at:
                status = RunStatus.SUCCEEDED.value
                timing.last_run = RunRow(job.id, statement_id, status, at, at, None, source_id)
    if streak := _streak(outcomes, succeeded_at):
        timing.failure = runs[streak[-1].id]
    return timing


def _add_schedule(
    timing: Timing, outcomes: list[Outcome], flows: list[FlowTimes], horizon: int
) -> None:
    successes = [o.ended_at for o in outcomes if o.status == _SUCCEEDED]
    # One statement recurs once a run, whereas run ids may be one for each statement.
    series = [*(flow.times for flow in flows), successes]
    series.append(sorted(chain(*series)))
    for times in series:
        gaps = sorted([b - a for a, b in pairwise(times) if b - a >= _SHORTEST_INTERVAL])
        if len(gaps) >= _FEWEST_GAPS:
            last = max([series[-1][-1], *(flow.last_seen for flow in flows)])
            timing.interval = median_low(gaps)
            timing.expected = last + timing.interval
            # A long gap that has come twice, such as a weekend, is part of the schedule.
            due = last + max(timing.interval, gaps[-2]) + timing.interval // 2
            timing.overdue = horizon > due and _is_regular(gaps, timing.interval)
            return


def _is_regular(gaps: Sequence[int], interval: int) -> bool:
    """A person who runs a statement a few times has no schedule to fall behind."""
    on_time = sum(abs(gap - interval) <= interval / 3 for gap in gaps)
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
