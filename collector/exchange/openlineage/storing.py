"""Writing the accounts of a batch of runs, and adding them to their sync's report."""

from collections import Counter
from collections.abc import Sequence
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
from collector.store.db import Db
from collector.store.merge.catalog import merge_assets
from collector.store.merge.flows import Writer
from collector.store.merge.interning import job_ids
from collector.store.merge.ledger import merge_sightings
from collector.store.merge.runs import merge_runs
from collector.store.merge.static_lineage import merge_static_lineage
from collector.store.naming.directory import Directory
from collector.store.state import events
from collector.store.state.progress import ProblemRow, add_problems, save_report
from collector.sync.report import Report

RELATION = "OpenLineage"
_RECORD_KEYS = 2**31
_LONGEST_EXAMPLE = 2_000


@dataclass(slots=True)
class Change:
    """A run of which something new was said."""

    key: int
    run_id: str | None
    facts: bytes
    account: Account
    # How many events said something new.
    events: int
    # Where its earlier facts were stored.
    earlier_job: Job | None
    earlier_execution: int | None


def store_changes(
    db: Db, writer: Writer, directory: Directory, changes: Sequence[Change], report: Report
) -> None:
    accounts = [change.account for change in changes]
    report.assets += _describe(db, writer, directory, [a for x in accounts for a in x.assets])
    sightings = sorted((s for change in changes for s in _sightings(change)), key=attrgetter("at"))
    in_order = sorted(accounts, key=attrgetter("last"))
    examples = {a.flow.key: a.example for a in in_order if a.flow}
    merged = merge_sightings(db, writer, sightings, examples)
    claims = [
        StaticLineage(flow.key, flow, a.example, a.last)
        for a in in_order
        for flow in (a.flow if a.execution is None else None, a.derived)
        if flow
    ]
    claimed = merge_static_lineage(db, writer, claims)
    report.edges_new += len(merged.new_edges) + len(claimed.new_edges)
    job_id = job_ids(db, (a.job for a in accounts if a.job))
    uses = {
        (asset_key(n), writes, job_id[a.job]) for a in accounts if a.job for n, writes in a.uses
    }
    events.save_uses(db, writer, uses)
    merge_runs(db, writer, [a.run for a in accounts if a.run])
    for change in changes:
        _forget_earlier_name(db, change)
        for check in change.account.checks:
            # A time in the future would outrank every later report.
            record_check(db, check._replace(checked_at=min(check.checked_at, writer.now)))
        _count(change, report)
    add_problems(db, writer, _problems(writer, accounts, report))
    events.save_runs(db, writer, [(c.key, c.facts, c.account.execution) for c in changes])


def _sightings(change: Change) -> list[Sighting]:
    """They take the place of what fewer of the run's facts gave."""
    account, earlier = change.account, change.earlier_execution
    record = key_of(str(change.key)) % _RECORD_KEYS
    seen = Sighting(0, record, None, account.last, account.example.statement_id or "")
    seen = seen._replace(run_id=change.run_id, corrects=earlier is not None)
    found = []
    if earlier is not None and earlier != account.execution:
        found.append(seen._replace(execution=earlier))
    if account.execution is not None:
        seen = seen._replace(execution=account.execution, flow=account.flow)
        found += [seen._replace(at=at) for at in {account.first, account.last}]
    return found


def _forget_earlier_name(db: Db, change: Change) -> None:
    """Spark may name a run's job otherwise once it knows the output."""
    earlier, job = change.earlier_job, change.account.job
    if earlier and job and change.run_id and job_key(earlier) != job_key(job):
        events.remove_run(db, job_key(earlier), change.run_id)


def _describe(db: Db, writer: Writer, directory: Directory, told: list[Asset]) -> int:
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
    merge_assets(db, writer, listed)
    return len(listed)


def _time(asset: Asset) -> int:
    return to_micros(asset.changed_at) if asset.changed_at else 0


def _count(change: Change, report: Report) -> None:
    account = change.account
    if account.flow:
        report.lineage += change.events
        report.partial += change.events if account.problems else 0
    elif account.run and account.run.status is not RunStatus.SUCCEEDED:
        is_running = account.run.status is RunStatus.RUNNING
        report.skipped["unfinished" if is_running else "failed"] += change.events
    elif account.problems:
        report.problem += change.events
    else:
        report.no_data += change.events


def _problems(writer: Writer, accounts: list[Account], report: Report) -> dict[int, ProblemRow]:
    found: dict[int, ProblemRow] = {}
    for account in accounts:
        job, (statement_id, sql, *_) = account.job, account.example
        for problem in account.problems:
            row = ProblemRow(
                RELATION,
                str(problem.code),
                problem.message[:_LONGEST_EXAMPLE],
                statement_id,
                sql and sql[:_LONGEST_EXAMPLE],
                job and job_key(job),
                account.last or None,
                1,
            )
            report.note_problem(row)
            key = key_of(str(writer.sync_id), row.code, row.message, str(row.job_key))
            found[key] = found[key]._replace(rows=found[key].rows + 1) if key in found else row
    return found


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
            report.note_problem(ProblemRow(**problem, job_key=None, at=None))
    return report


def finish(db: Db, writer: Writer, report: Report) -> None:
    save_report(db, writer.sync_id, report.as_json(), report.status, writer.now)
