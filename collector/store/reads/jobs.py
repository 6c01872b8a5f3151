"""Jobs, and what they read and write."""

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, exists, func, select

from collector.model.keys import storable
from collector.store.db import Db
from collector.store.reads.filters import (
    WITHDRAWN,
    WRITES_TARGET,
    EdgeFilter,
    Patterns,
    both_ends_match,
    flow_conditions,
    last_seen_by,
    like,
    matches,
    was_replaced,
)
from collector.store.reads.links import Direction, Link
from collector.store.tables.catalog import assets
from collector.store.tables.exchange import job_uses
from collector.store.tables.lineage import edges, flow_edges, flows, jobs
from collector.store.tables.progress import problems

# The kind of a job that is only a statement's shape.
STATEMENT = "statement"

_j, _f, _e, _u = jobs.c, flows.c, edges.c, job_uses.c
_HOLDS = (flow_edges.c.flow_id == _f.id, flow_edges.c.edge_id == _e.id)
_LIVE = _e.deleted_at.is_(None)
_USED = _u.asset_key == assets.c.key


class JobRow(NamedTuple):
    id: int
    key: int
    name: str
    namespace: str
    kind: str
    label: str | None
    owner: str | None
    url: str | None
    parent: str | None = None


class ParseStatus(NamedTuple):
    """How well one of a job's flows was understood."""

    flow_id: int
    all_sources: bool
    all_columns: bool
    fallback: bool
    sql: str | None
    observed: bool
    last_seen: int


def _rows(db: Db, query: Select[*tuple[Any, ...]]) -> list[JobRow]:
    return list(map(JobRow._make, db.rows(query)))


_ROWS = select(*(_j[name] for name in JobRow._fields))


def jobs_by_id(db: Db, ids: Collection[int]) -> list[JobRow]:
    return _rows(db, _ROWS.where(db.among(_j.id, ids)))


def jobs_named(db: Db, name: str) -> list[JobRow]:
    named = like(_j.search_name, name) | like(_j.search_name, f"*.{name}")
    return _rows(db, _ROWS.where(named | (_j.label == storable(name))).order_by(_j.id).limit(100))


def is_shown(patterns: Patterns) -> ColumnElement[bool]:
    """A job is shown if it is known to touch assets, and all of them match."""
    touches = exists().where(_f.job_id == _j.id, *_HOLDS).correlate(jobs)
    uses = exists().where(_u.job_id == _j.id, _USED).correlate(jobs)
    hidden = touches.where(~both_ends_match(_e, patterns))
    return (touches | uses) & ~hidden & ~uses.where(~matches(assets.c.search_name, patterns))


def shown_among(db: Db, ids: Collection[int], patterns: Patterns) -> list[JobRow]:
    return _rows(db, _ROWS.where(db.among(_j.id, ids), is_shown(patterns)))


def search_jobs(
    db: Db, text: str | None, kind: str | None, patterns: Patterns, offset: int, limit: int
) -> list[JobRow]:
    rows = _ROWS.where(is_shown(patterns)) if patterns else _ROWS
    for word in (text or "").split():
        anywhere = f"*{word}*"
        rows = rows.where(like(_j.search_name, anywhere) | like(func.lower(_j.label), anywhere))
    if kind:
        rows = rows.where(_j.kind == storable(kind))
    ordered = rows.order_by(_j.kind == STATEMENT, _j.search_name, _j.id)
    return _rows(db, ordered.offset(offset).limit(limit))


def jobs_on_edges(db: Db, edge_ids: Collection[int], wanted: EdgeFilter) -> dict[int, list[int]]:
    """Each edge's jobs, latest first, without withdrawn code and statements since replaced."""
    rows = select(_e.id, _f.job_id, _f.last_seen).where(db.among(_e.id, edge_ids), *_HOLDS)
    rows = rows.where(_j.id == _f.job_id, *flow_conditions(wanted))
    if not wanted.is_past:
        replaced = was_replaced(_e.target_asset, ("columns", "sources"))
        rows = rows.where((_j.kind != STATEMENT) | ~replaced, ~WITHDRAWN)
    found: dict[int, dict[int, None]] = {}
    for edge_id, job_id, _ in sorted(db.rows(rows), key=lambda row: (-row[2], row[1])):
        found.setdefault(edge_id, {})[job_id] = None
    return {edge_id: list(job_ids) for edge_id, job_ids in found.items()}


def jobs_beside(db: Db, asset_id: int, direction: Direction) -> list[int]:
    """The jobs that write (upstream) or read an asset. Those that ran last come first."""
    rows = select(_f.job_id).where(*_HOLDS, _LIVE, _f.job_id.is_not(None), ~WITHDRAWN)
    if direction is Direction.UPSTREAM:
        rows = rows.where(_e.target_asset == asset_id, WRITES_TARGET)
    else:
        rows = rows.where(_e.source_asset == asset_id, _e.source_column == 0)
    ordered = rows.order_by(_f.observed.desc(), _f.last_seen.desc(), _f.id)
    others = (job_id for _, job_id in jobs_without_edges(db, [asset_id], direction))
    return list(dict.fromkeys([*db.execute(ordered).scalars(), *others]))


@cache
def _uses(direction: Direction) -> Select[int, int]:
    """Reads and writes known only from events. Any edge of the job, even deleted, overrides."""
    writes = direction is Direction.UPSTREAM
    end = _e.target_asset if writes else _e.source_asset
    has_edge = exists().where(_f.job_id == _u.job_id, *_HOLDS, end == assets.c.id)
    rows = select(assets.c.id, _j.id).where(_USED, _j.id == _u.job_id, _u.writes == writes)
    return rows.where(~has_edge.correlate(job_uses, assets))


def jobs_without_edges(
    db: Db, asset_ids: Collection[int], direction: Direction
) -> list[tuple[int, int]]:
    """Pairs of asset and job, where events say that the job uses the asset but no edge does."""
    rows = _uses(direction).where(db.among(assets.c.id, asset_ids))
    return sorted((asset_id, job_id) for asset_id, job_id in db.execute(rows))


def jobs_within(db: Db, asset_ids: Collection[int]) -> list[tuple[int, int]]:
    """Each asset with the jobs that make one of its columns from another, as an UPDATE does."""
    rows = select(_e.target_asset, _f.job_id).where(db.among(_e.target_asset, asset_ids), *_HOLDS)
    rows = rows.where(_e.source_asset == _e.target_asset, _LIVE, _f.job_id.is_not(None))
    return sorted((asset_id, job_id) for asset_id, job_id in db.execute(rows.distinct()))


def assets_without_edges(db: Db, job_id: int, direction: Direction) -> list[int]:
    """Assets that the job reads or writes without a table edge: by its events, or an UPDATE."""
    found = db.execute(_uses(direction).where(_u.job_id == job_id)).scalars().all()
    inside = select(_e.target_asset).where(_f.job_id == job_id, *_HOLDS, _LIVE)
    inside = inside.where(_e.source_asset == _e.target_asset)
    is_written = direction is Direction.UPSTREAM
    return sorted({*found, *(db.execute(inside).scalars() if is_written else ())})


def links_of_job(db: Db, job_id: int) -> list[Link]:
    rows = select(_e.id, _e.source_asset, _e.target_asset).where(_f.job_id == job_id, *_HOLDS)
    found = db.execute(rows.where(_LIVE, _e.source_column == 0).distinct())
    return sorted(Link(id_, (source, 0), (target, 0)) for id_, source, target in found)


def edges_last_run(db: Db, job_ids: Collection[int], as_of: int | None) -> dict[int, int]:
    """The time by which every edge of a job had last been run, by it or by another."""
    latest = select(func.max(_f.last_seen if as_of is None else last_seen_by(as_of)))
    latest = latest.where(*_HOLDS, _f.subject.is_(None), *flow_conditions(EdgeFilter(as_of=as_of)))
    of_edges = select(_f.job_id, latest.correlate(edges).scalar_subquery().label("at"))
    own = of_edges.where(db.among(_f.job_id, job_ids), *_HOLDS, WRITES_TARGET).subquery()
    rows = select(own.c.job_id, func.min(own.c.at)).group_by(own.c.job_id)
    return {id_: at for id_, at in db.execute(rows) if at is not None}


def parse_statuses(db: Db, job_id: int, limit: int) -> list[ParseStatus]:
    """For the job's current static lineage and the flows of its latest sync, latest first."""
    latest = select(func.max(_f.last_sync)).where(_f.job_id == job_id).correlate(None)
    rows = select(
        _f.id, _f.all_sources, _f.all_columns, _f.fallback, _f.sql, _f.observed, _f.last_seen
    )
    rows = rows.where(_f.job_id == job_id, _f.standing | (_f.last_sync == latest.scalar_subquery()))
    rows = rows.where(exists().where(flow_edges.c.flow_id == _f.id))
    rows = rows.where(_f.kind != "declaration", _f.fallback | (_f.computed_by != "warehouse"))
    ordered = rows.order_by(_f.last_seen.desc(), _f.id).limit(limit)
    return [ParseStatus(*row) for row in db.execute(ordered)]


def incomplete_flows(db: Db, flow_ids: Collection[int]) -> set[int]:
    """The flows that our parser understood only in part."""
    partial = (_f.computed_by == "collector") & ~(_f.all_sources & _f.all_columns)
    rows = select(_f.id).where(db.among(_f.id, flow_ids), partial | _f.fallback)
    return set(db.execute(rows).scalars())


def warnings_of(db: Db, job: JobRow, limit: int) -> list[tuple[str, str]]:
    """Codes and messages, unless a later sync has read the job without them."""
    p = problems.c
    read = select(_f.source_id, func.max(_f.last_sync).label("sync_id"))
    last = read.where(_f.job_id == job.id).group_by(_f.source_id).subquery()
    rows = select(p.code, p.message).outerjoin(last, last.c.source_id == p.source_id)
    rows = rows.where(p.job_key == job.key, p.sync_id >= func.coalesce(last.c.sync_id, 0))
    ordered = rows.group_by(p.code, p.message).order_by(func.max(p.id).desc()).limit(limit)
    return [(code, message) for code, message in db.execute(ordered)]
