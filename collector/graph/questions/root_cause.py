"""Why a table or dashboard may be wrong: what failed, is late or changed upstream of it."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

from collector.graph.names import Place
from collector.graph.permissions.redaction import allowed_message, column_labels
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.assets import checker_name
from collector.graph.questions.blind_spots import blind_spots, cut_short_by
from collector.graph.questions.jobs import jobs_with_timings
from collector.graph.questions.sources import start_of_last_week
from collector.graph.questions.timing import SECOND, Timing
from collector.graph.questions.versions import describe_change, schema_versions
from collector.graph.replies.lineage import Job, SchemaVersion
from collector.graph.replies.questions import Cause, RootCause
from collector.graph.walking.influences import influences
from collector.graph.walking.walks import MOST_NODES, WHOLE_WAY, Visit, paths
from collector.graph.words import counted, every
from collector.model.names import search_key
from collector.model.records import RunStatus
from collector.model.times import iso, iso_or_none
from collector.store.admin.checks import checks_of
from collector.store.reads.assets import dropped_once
from collector.store.reads.links import Direction, Point
from collector.store.reads.runs import failures_after, last_successes


class _Finding(NamedTuple):
    at: int
    kind: Literal["failed_job", "skipped_job", "overdue_job", "schema_change", "dropped", "quality"]
    message: str
    visit: Visit
    error: str | None = None
    job: Job | None = None
    change: SchemaVersion | None = None
    failures: int | None = None
    last_success: int | None = None


def root_cause(
    tx: Transaction, place: Place, since: int | None = None, depth: int = WHOLE_WAY
) -> RootCause:
    asked_since, since = since, start_of_last_week(tx) if since is None else since
    walked, written, goes_deeper = influences(tx, place.point, depth, since)
    assets = {point[0]: visit for point, visit in reversed(walked.reached.items())}
    nodes = tx.nodes(assets)
    troubled = {
        id_: (job, timing)
        for id_, (job, timing) in jobs_with_timings(tx, written).items()
        if timing.failure or timing.overdue or _skipped_at(timing)
    }
    successes = last_successes(tx.db, troubled)
    findings = [
        finding
        for id_, (job, timing) in troubled.items()
        for finding in _job_trouble(tx, job, timing, written[id_], successes.get(id_))
    ]
    findings += [*_schema_changes(tx, walked.reached, since), *_drops(tx, assets, since)]
    findings += _anomalies(tx, assets)
    findings.sort(key=lambda finding: (finding.at, -finding.visit.depth))
    causes = _causes(tx, findings)
    cut = cut_short_by(MOST_NODES if walked.cut else None, depth if goes_deeper else None)
    spots = blind_spots(tx, assets, since=asked_since, upstream=True, cut_short=cut)
    looked_at = f"{counted(len(written), 'job')} and {counted(len(assets), 'asset')}"
    message = f"No failed or overdue job and no recent schema change among {looked_at}."
    if causes:
        found = counted(len(causes), "possible cause")
        message = f"{found} among {looked_at}. The earliest: {causes[0]['message']}"
    return {
        "asset": nodes[place.asset.id],
        "column": place.column_name,
        "since": iso(since),
        "message": message,
        "causes": causes,
        "assets_checked": len(assets),
        "jobs_checked": len(written),
        "truncated": bool(walked.cut),
        "blind_spots": spots,
    }


def _skipped_at(timing: Timing) -> int | None:
    last = timing.last_run
    return last.ended_at if last and last.status == RunStatus.SKIPPED else None


def _job_trouble(
    tx: Transaction, job: Job, timing: Timing, visit: Visit, ran_well_at: int | None
) -> Iterator[_Finding]:
    node = tx.node(visit.point[0])
    target = "a restricted asset" if node["restricted"] else node["label"]
    subject = f"Job {job['label']}, which writes {target},"
    if job["restricted"] or job["kind"] == "statement":
        subject = f"A {'restricted job' if job['restricted'] else 'statement'} that writes {target}"
    success = max(filter(None, (timing.sighted_at, ran_well_at)), default=None)
    succeeded = f"It last succeeded at {iso(success)}." if success else "No success is known."
    of_job = partial(_Finding, visit=visit, job=job, last_success=success)
    if timing.failure:
        error = None if job["restricted"] else allowed_message(tx, timing.failure.error)
        first, failures = failures_after(tx.db, job["id"], success or -1)
        verb = (
            "failed" if failures == 1 else f"keeps failing: {failures:,} times since {iso(first)}"
        )
        message = f"{subject} {verb}. {succeeded}"
        yield of_job(first, "failed_job", message, error=error, failures=failures)
    elif skipped_at := _skipped_at(timing):
        yield of_job(skipped_at, "skipped_job", f"{subject} was skipped. {succeeded}")
    elif timing.expected and timing.interval:
        message = f"{subject} is overdue: it usually runs {every(timing.interval // SECOND)}."
        yield of_job(timing.expected, "overdue_job", message)


def _schema_changes(
    tx: Transaction, reached: Mapping[Point, Visit], since: int
) -> Iterator[_Finding]:
    """Any change to a table that was reached whole; else only changes to the columns reached."""
    names = column_labels(tx, reached)
    places: dict[int, list[Point]] = {}
    for point in reached:
        places.setdefault(point[0], []).append(point)
    for id_, versions in schema_versions(tx, places).items():
        for at, change in versions[1:]:
            retyped = (column["name"] for column in change["changed"])
            changed = set(map(search_key, [*change["added"], *change["removed"], *retyped]))
            hit = [p for p in places[id_] if not p[1] or search_key(names[p]) in changed]
            if hit and at >= since:
                message = f"The schema of {tx.node(id_)['label']} changed: "
                message += f"{describe_change(change)}."
                yield _Finding(at, "schema_change", message, reached[hit[0]], change=change)


def _seen(tx: Transaction, assets: dict[int, Visit]) -> dict[int, int]:
    """The ids of those that the caller may see, by key."""
    return {row.key: row.id for row in tx.assets(assets).values() if tx.access.sees(row.name)}


def _drops(tx: Transaction, assets: dict[int, Visit], since: int) -> Iterator[_Finding]:
    seen = _seen(tx, assets)
    for key, at in dropped_once(tx.db, seen, since).items():
        message = f"{tx.node(seen[key])['label']} was dropped."
        yield _Finding(at, "dropped", message, assets[seen[key]])


def _anomalies(tx: Transaction, assets: dict[int, Visit]) -> Iterator[_Finding]:
    seen = _seen(tx, assets)
    for key, checks in checks_of(tx.db, seen).items():
        for check in checks:
            if check.anomalies:
                found = "1 anomaly" if check.anomalies == 1 else f"{check.anomalies:,} anomalies"
                message = f"A check found {found} in {tx.node(seen[key])['label']}"
                name = check.source_id and checker_name(tx, check)
                message += f": {name}." if name else "."
                detail = allowed_message(tx, check.detail)
                yield _Finding(check.checked_at, "quality", message, assets[seen[key]], detail)


def _causes(tx: Transaction, findings: list[_Finding]) -> list[Cause]:
    ways = paths(tx, [finding.visit for finding in findings], Direction.UPSTREAM)
    return [
        {
            "kind": finding.kind,
            "at": iso(finding.at),
            "message": finding.message,
            "error": finding.error,
            "asset": tx.node(finding.visit.point[0]),
            "job": finding.job,
            "failures": finding.failures,
            "first_failure": iso(finding.at) if finding.failures else None,
            "last_success": iso_or_none(finding.last_success),
            "schema_change": finding.change,
            "distance": finding.visit.depth,
            "path": path,
        }
        for finding, path in zip(findings, ways, strict=True)
    ]
