"""Why a table or dashboard may be wrong: what failed, is late or changed upstream of it."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from collector.graph.inquiry import Inquiry
from collector.graph.names import Place
from collector.graph.permissions.shield import allowed_message, column_labels
from collector.graph.questions.jobs import jobs_with_timings
from collector.graph.questions.sources import start_of_last_week
from collector.graph.questions.timing import SECOND, Timing
from collector.graph.questions.versions import describe_change, schema_versions
from collector.graph.replies.lineage import Job, SchemaVersion
from collector.graph.replies.questions import Cause, RootCause
from collector.graph.walking.influences import influences
from collector.graph.walking.walks import WHOLE_WAY, Arrival, paths
from collector.graph.words import counted, every
from collector.model.names import search_key
from collector.model.times import iso
from collector.store.admin.checks import checks_of
from collector.store.reads.assets import dropped_once
from collector.store.reads.links import (
    Direction,
    Point,
)


class _Suspect(NamedTuple):
    at: int
    kind: Literal["failed_job", "overdue_job", "schema_change", "dropped", "quality"]
    message: str
    arrival: Arrival
    error: str | None = None
    job: Job | None = None
    change: SchemaVersion | None = None


def root_cause(
    ask: Inquiry, place: Place, since: int | None = None, depth: int = WHOLE_WAY
) -> RootCause:
    since = start_of_last_week(ask) if since is None else since
    walked, written = influences(ask, place.point, depth, since)
    assets = {point[0]: arrival for point, arrival in reversed(walked.reached.items())}
    nodes = ask.nodes(assets)
    suspects = [
        suspect
        for id_, (job, timing) in jobs_with_timings(ask, written).items()
        for suspect in _job_trouble(ask, job, timing, written[id_])
    ]
    suspects += [*_schema_changes(ask, walked.reached, since), *_drops(ask, assets, since)]
    suspects += _anomalies(ask, assets)
    suspects.sort(key=lambda suspect: (suspect.at, -suspect.arrival.depth))
    causes = _causes(ask, suspects)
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
    }


def _job_trouble(ask: Inquiry, job: Job, timing: Timing, arrival: Arrival) -> Iterator[_Suspect]:
    node = ask.node(arrival.point[0])
    target = "a restricted asset" if node["restricted"] else node["label"]
    subject = f"Job {job['label']}, which writes {target},"
    if job["restricted"] or job["kind"] == "statement":
        subject = f"A {'restricted job' if job['restricted'] else 'statement'} that writes {target}"
    if timing.failure and timing.failing_since is not None:
        error = None if job["restricted"] else allowed_message(ask, timing.failure.error)
        verb = "failed" if timing.failing_since == timing.failure.ended_at else "keeps failing"
        yield _Suspect(
            timing.failing_since, "failed_job", f"{subject} {verb}.", arrival, error, job
        )
    elif timing.overdue and timing.expected and timing.interval:
        message = f"{subject} is overdue: it usually runs {every(timing.interval // SECOND)}."
        yield _Suspect(timing.expected, "overdue_job", message, arrival, job=job)


def _schema_changes(
    ask: Inquiry, reached: Mapping[Point, Arrival], since: int
) -> Iterator[_Suspect]:
    """Any change to a table that counts as a whole, and otherwise those to the columns that do."""
    names = column_labels(ask, reached)
    places: dict[int, list[Point]] = {}
    for point in reached:
        places.setdefault(point[0], []).append(point)
    for id_, versions in schema_versions(ask, places).items():
        for at, change in versions[1:]:
            retyped = (column["name"] for column in change["changed"])
            changed = set(map(search_key, [*change["added"], *change["removed"], *retyped]))
            hit = [p for p in places[id_] if not p[1] or search_key(names[p]) in changed]
            if hit and at >= since:
                message = f"The schema of {ask.node(id_)['label']} changed: "
                message += f"{describe_change(change)}."
                yield _Suspect(at, "schema_change", message, reached[hit[0]], change=change)


def _seen(ask: Inquiry, assets: dict[int, Arrival]) -> dict[int, int]:
    """The ids of those that the caller may see, by key."""
    return {row.key: row.id for row in ask.assets(assets).values() if ask.access.sees(row.name)}


def _drops(ask: Inquiry, assets: dict[int, Arrival], since: int) -> Iterator[_Suspect]:
    seen = _seen(ask, assets)
    for key, at in dropped_once(ask.db, seen, since).items():
        message = f"{ask.node(seen[key])['label']} was dropped."
        yield _Suspect(at, "dropped", message, assets[seen[key]])


def _anomalies(ask: Inquiry, assets: dict[int, Arrival]) -> Iterator[_Suspect]:
    seen = _seen(ask, assets)
    for key, checks in checks_of(ask.db, seen).items():
        for check in checks:
            if check.anomalies:
                found = "1 anomaly" if check.anomalies == 1 else f"{check.anomalies:,} anomalies"
                message = f"A check found {found} in {ask.node(seen[key])['label']}."
                detail = allowed_message(ask, check.detail)
                yield _Suspect(check.checked_at, "quality", message, assets[seen[key]], detail)


def _causes(ask: Inquiry, suspects: list[_Suspect]) -> list[Cause]:
    ways = paths(ask, [suspect.arrival for suspect in suspects], Direction.UPSTREAM)
    return [
        {
            "kind": suspect.kind,
            "at": iso(suspect.at),
            "message": suspect.message,
            "error": suspect.error,
            "asset": ask.node(suspect.arrival.point[0]),
            "job": suspect.job,
            "schema_change": suspect.change,
            "distance": suspect.arrival.depth,
            "path": path,
        }
        for suspect, path in zip(suspects, ways, strict=True)
    ]
