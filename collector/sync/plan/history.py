"""Planning a batch of history: each execution becomes a sighting, beside the sessions' state."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from collector.model.flows import Example, Passed, RunReport, Sighting
from collector.model.records import Job, Origin, RunStatus, Statement
from collector.sync.plan.builder import ANY_STATEMENT, DECISIVE_STATEMENT, Plan, PlanBuilder
from collector.sync.plan.calls import remember_last_rows
from collector.sync.plan.failures import match_failures
from collector.sync.plan.fixed_point import replay_until_stable
from collector.sync.plan.identity import add_flows
from collector.sync.plan.intake import Intake
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.pending import add_pending
from collector.sync.plan.reads import add_reads
from collector.sync.plan.replay import Played, Replay
from collector.sync.plan.rereading import FirstDates
from collector.sync.plan.rows import Row, Timed
from collector.sync.plan.rules import HISTORY_RULES
from collector.sync.plan.work_tables import WorkTables
from collector.sync.sessions.state import PARSED, StoredSessions
from collector.sync.sessions.transactions import Rollbacks, find_rollbacks

# A batch is mostly new above this many unparsed shapes for each row.
_MOSTLY_NEW = 0.2
_LARGE_BATCH = 10_000


def plan_history(
    builder: PlanBuilder,
    batch: Sequence[Timed],
    origin: Origin,
    temp_lifetime: int,
    coming: Sequence[Timed],
) -> Plan:
    cache, intake = builder.cache, Intake(builder, origin)
    rows, script_marks = intake.rows(batch)
    rollbacks = _rollbacks(builder, batch, temp_lifetime)
    rows = _without_rolled_back(builder, rows, rollbacks)
    first_dates = FirstDates(cache.stored, rows, builder.now)
    rows = first_dates.rows(rows)

    shapes = set(cache.shapes_of([row.parse_key for row in rows]))
    is_mostly_new = sum(not shape.parses for shape in shapes) > len(rows) * _MOSTLY_NEW
    if coming and is_mostly_new:
        cache.parse_ahead(rows, intake.peek(coming))
    sessions = StoredSessions(cache.stored, temp_lifetime, rolled_back=rollbacks.executions)
    replay = replay_until_stable(cache, rows, sessions, HISTORY_RULES)

    changing = add_reads(builder, replay.played)
    counted = [played for played in changing if played.counts]
    if len(counted) < len(changing):
        seen = (played for played in changing if not (played.counts or played.row.recalled))
        builder.counts.skipped["already_seen"] += sum(1 for _ in seen)
    remember_last_rows(replay, batch, coming)
    _add_state(builder, replay, counted)
    sightings, latest = _sightings(builder, counted)
    match_failures(builder, intake.failures, latest.values())
    builder.changes.sightings = first_dates.sightings(sightings) + script_marks
    _add_rollbacks(builder, rollbacks)
    builder.changes.examples = _examples(builder, latest)
    plan = builder.finish(replay.played)
    return replace(
        plan,
        ddl=replay.catalog.ddl,
        routines=replay.earlier.routines.added,
        is_mostly_new=is_mostly_new,
    )


def _rollbacks(builder: PlanBuilder, batch: Sequence[Timed], lifetime: int) -> Rollbacks:
    cache, source = builder.cache, builder.source
    statements = [(at, r) for at, r in batch if isinstance(r, Statement) and r.session]
    # Asking once costs less than looking up each session of several large batches.
    if cache.has_transactions is None and len(statements) >= _LARGE_BATCH:
        cache.has_transactions = cache.stored.has_session_state(source.name)
    rollbacks = find_rollbacks(
        cache.stored,
        statements,
        cache.dialect,
        source.name,
        source.namespace,
        lifetime,
        any_stored=cache.has_transactions is not False,
    )
    if rollbacks.state:
        cache.has_transactions = True
    return rollbacks


def _without_rolled_back(builder: PlanBuilder, rows: list[Row], rollbacks: Rollbacks) -> list[Row]:
    if not rollbacks.executions:
        return rows
    standing = [row for row in rows if row.execution not in rollbacks.executions]
    builder.counts.skipped["rolled_back"] += len(rows) - len(standing)
    return standing


def _add_rollbacks(builder: PlanBuilder, rollbacks: Rollbacks) -> None:
    changes = builder.changes
    changes.sightings += rollbacks.sightings
    changes.rolled_back = rollbacks.withdrawn
    changes.temps += rollbacks.state
    changes.texts |= rollbacks.texts


def _add_state(builder: PlanBuilder, replay: Replay, counted: Sequence[Played]) -> None:
    """What later batches start from: DDL, temporary tables and pending statements."""
    changes, names = builder.changes, builder.cache.names
    changes.ddl = [(t.stored_name, v) for t, v in replay.catalog.ddl if names.may_store(t.name)]
    changes.routines = builder.cache.routines.rows(replay.earlier.routines.added)
    changes.temps, contents = replay.sessions.to_store()
    fillers = {outcome.shape for outcome in set(map(itemgetter(1), counted)) if outcome.temps}
    changes.texts = {shape.text_key: shape.parse_key.text for shape in fillers} | contents
    work_tables = WorkTables(replay)
    work_tables.add_to(changes)
    add_pending(counted, work_tables.uses.keys(), changes)


def _sightings(
    builder: PlanBuilder, counted: Sequence[Played]
) -> tuple[list[Sighting], dict[int, Played]]:
    """A sighting for each row, and the latest row of each flow by the flow's key."""
    add_flows(builder.cache, map(itemgetter(0, 1), counted), builder.changes)
    again = {played.row.execution for played in counted if played.row.earlier_gaps is not None}
    earlier = builder.cache.stored.first_release_flows(again)
    sightings, latest = [], {}
    for played in counted:
        row, outcome, _, _ = played
        flow = outcome.flows[row.provenance, row.job]
        kept = flow if flow.writes or flow.dropped else None
        if earlier and (row.execution, row.record, kept and kept.key) in earlier:
            builder.counts.skipped["already_seen"] += not row.recalled
        elif not row.recalled:
            builder.count(row, outcome, flow.job)
        if kept:
            latest[flow.key] = played
        run_id = _add_run(builder, row, outcome, row.job) if row.job else None
        corrects = row.earlier_temps is not None and row.earlier_temps != outcome.temps_key
        sightings.append(
            Sighting(
                row.execution, row.record, kept, row.at, row.id, run_id, outcome.gaps, corrects
            )
        )
    return sightings, latest


def _add_run(builder: PlanBuilder, row: Row, outcome: Outcome, job: Job) -> str | None:
    run_id = row.run_id or (row.id if outcome.writes else None)
    if run_id is not None:
        weight = DECISIVE_STATEMENT if outcome.writes and row.reporter == PARSED else ANY_STATEMENT
        run = RunReport(job, run_id, RunStatus.SUCCEEDED, weight, row.at, row.at)
        builder.changes.runs.append(run)
    return run_id


def _examples(builder: PlanBuilder, latest: dict[int, Played]) -> dict[int, Example]:
    """Each flow's evidence: its latest statement, and those that filled the temps it read."""
    passed, planned = {key for p in latest.values() for _, key in p.via}, builder.changes.texts
    texts = {key: planned[key] for key in passed & planned.keys()}
    texts |= builder.cache.stored.texts(passed - texts.keys())
    on_the_way = {key: builder.shown_shape(key, text) for key, text in texts.items() if text}
    return {
        key: Example(
            row.id,
            builder.shown_shape(outcome.shape.text_key, row.text) if row.text else None,
            row.user,
            tuple(Passed(id_, on_the_way.get(text_key)) for id_, text_key in via),
        )
        for key, (row, outcome, _, via) in latest.items()
    }
