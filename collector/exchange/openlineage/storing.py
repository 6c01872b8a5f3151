"""Writing the accounts of a batch of runs, and adding them to their sync's report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from collector.exchange.openlineage.accounts import Account
from collector.model.flows import Sighting, StaticLineage
from collector.model.keys import asset_key, job_key, key_of
from collector.model.names import AssetKind, AssetName
from collector.model.records import Asset, Job, RunStatus
from collector.model.times import to_micros
from collector.store.admin.checks import record_check
from collector.store.changes import Changes, apply_changes
from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.merge.interning import job_ids
from collector.store.naming.directory import Directory
from collector.store.state import events
from collector.store.state.progress import ProblemRow
from collector.sync.report import Report

RELATION = "OpenLineage"
_RECORD_KEYS = 2**31
_LONGEST_EXAMPLE = 2_000


@dataclass(slots=True)
class UpdatedRun:
    """A run of which something new was said."""

    key: int
    run_id: str | None
    facts: bytes
    account: Account
    # How many events said something new. 0 when only other runs changed what it means.
    events: int
    # Where its earlier facts were stored.
    earlier_jobs: set[Job]
    earlier_execution: int | None


def store_runs(
    db: Db, writer: Writer, directory: Directory, runs: Sequence[UpdatedRun], report: Report
) -> None:
    accounts = [run.account for run in runs]
    changes = _changes(runs, directory, report)
    report.edges_new += len(apply_changes(db, writer, changes).new_edges)
    job_id = job_ids(db, (a.job for a in accounts if a.job))
    uses = {
        (asset_key(n), writes, job_id[a.job]) for a in accounts if a.job for n, writes in a.uses
    }
    for run in runs:
        _forget_earlier_names(db, run)
    events.save_uses(db, writer, uses)
    for run in runs:
        for check in run.account.checks:
            # A time in the future would outrank every later report.
            record_check(db, check._replace(checked_at=min(check.checked_at, writer.now)))
    events.save_runs(db, writer, [(run.key, run.facts, run.account.execution) for run in runs])


def _changes(runs: Sequence[UpdatedRun], directory: Directory, report: Report) -> Changes:
    accounts = [run.account for run in runs]
    in_order = sorted(accounts, key=attrgetter("last"))
    changes = Changes(
        assets=_described(directory, [asset for account in accounts for asset in account.assets]),
        sightings=sorted((s for run in runs for s in _sightings(run)), key=attrgetter("at")),
        examples={a.flow.key: a.example for a in in_order if a.flow},
        static_lineage=[
            StaticLineage(flow.key, flow, a.example, a.last)
            for a in in_order
            for flow in (a.flow if a.execution is None else None, a.derived)
            if flow
        ],
        runs=[a.run for a in accounts if a.run],
        restated=[each for a in accounts for each in a.restated],
    )
    report.assets += len(changes.assets)
    for run in runs:
        if not run.events:
            continue
        _count(run, report)
        for row in _problems(run.account):
            report.note_problem(row)
            changes.add_problem((row.code, row.message, str(row.job_key)), row)
    return changes


def _sightings(updated: UpdatedRun) -> list[Sighting]:
    """They replace the sightings that the run's earlier events gave."""
    account, earlier = updated.account, updated.earlier_execution
    record = key_of(str(updated.key)) % _RECORD_KEYS
    seen = Sighting(0, record, None, account.last, account.example.statement_id or "")
    seen = seen._replace(run_id=updated.run_id, corrects=earlier is not None)
    found = []
    if earlier is not None and earlier != account.execution:
        found.append(seen._replace(execution=earlier))
    if account.execution is not None:
        seen = seen._replace(execution=account.execution, flow=account.flow)
        found += [seen._replace(at=at) for at in {account.first, account.last}]
    return found


def _forget_earlier_names(db: Db, updated: UpdatedRun) -> None:
    """A run's job may be named otherwise once its output or its SQL is known."""
    job = updated.account.job
    if job and updated.run_id:
        for key in set(map(job_key, updated.earlier_jobs)) - {job_key(job)}:
            events.remove_run(db, key, updated.run_id)


def _described(directory: Directory, told: list[Asset]) -> list[Asset]:
    """An event adds to a catalog's entry only an owner or a location that it lacks."""
    latest: dict[AssetName, Asset] = {}
    for asset in sorted(told, key=_time):
        old = latest.get(asset.name, asset)
        kept = {f: getattr(asset, f) or getattr(old, f) for f in ("columns", "owner", "location")}
        latest[asset.name] = replace(asset, **kept)
    listed = []
    for name, asset in latest.items():
        stored = directory.stored(name)
        if stored and stored.in_catalog:
            owner = None if stored.owner else asset.owner
            if owner or asset.location:
                listed.append(Asset(name, owner=owner, location=asset.location))
        elif stored is None:
            listed.append(asset)
        elif (stored.described_at or 0) <= _time(asset):
            is_vague = asset.kind is name.implied_kind
            listed.append(replace(asset, kind=AssetKind(stored.kind)) if is_vague else asset)
    return listed


def _time(asset: Asset) -> int:
    return to_micros(asset.changed_at) if asset.changed_at else 0


def _count(updated: UpdatedRun, report: Report) -> None:
    account = updated.account
    if account.flow:
        report.lineage += updated.events
        report.partial += updated.events if account.problems else 0
    elif account.run and account.run.status is not RunStatus.SUCCEEDED:
        is_running = account.run.status is RunStatus.RUNNING
        report.skipped["unfinished" if is_running else "failed"] += updated.events
    elif account.problems:
        report.problem += updated.events
    else:
        report.no_data += updated.events


def _problems(account: Account) -> Iterator[ProblemRow]:
    job, (statement_id, sql, *_) = account.job, account.example
    for problem in account.problems:
        yield ProblemRow(
            RELATION,
            str(problem.code),
            problem.message[:_LONGEST_EXAMPLE],
            statement_id,
            sql and sql[:_LONGEST_EXAMPLE],
            job and job_key(job),
            account.last or None,
            1,
        )


def report_so_far(sync_id: int, source: str, saved: dict[str, Any]) -> Report:
    """Many requests, to any replica, add to one report."""
    report = Report(sync_id, source, "succeeded")
    if saved:
        rows = saved["rows"]
        report.lineage, report.no_data = rows["lineage"], rows["no_data"]
        report.problem, report.partial = rows["problem"], saved["partial_rows"]
        report.skipped = Counter(saved["skipped"])
        report.assets, report.edges_new = saved["assets"], saved["edges"]["new"]
        for problem in saved["problems"]:
            row = {name: problem.get(name) for name in ProblemRow._fields}
            report.note_problem(ProblemRow(**row))
    return report
