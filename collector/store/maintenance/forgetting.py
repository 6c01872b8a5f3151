"""Taking back what one source, or one sync, contributed. Both run in the caller's transaction."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, func, select

from collector.model.errors import UsageError
from collector.store.db import Db
from collector.store.maintenance.forgetting_catalog import (
    forget_listings,
    forget_namespace,
    remove_unused_columns,
)
from collector.store.maintenance.forgetting_sync import (
    Undone,
    rewind_cursors,
    withdraw_claims,
    withdraw_rows,
)
from collector.store.maintenance.retention import has_all_sightings, needed_texts
from collector.store.merge.execution_counts import Reporters, adjust_execution_counts, reporters
from collector.store.merge.removal import remove_flows, remove_idle_jobs
from collector.store.reads.edges import ends_of
from collector.store.tables.catalog import assets
from collector.store.tables.exchange import event_runs, job_uses
from collector.store.tables.history import (
    analyses,
    ledger,
    open_rows,
    runs,
    sightings,
    temp_versions,
    texts,
)
from collector.store.tables.lineage import edges, flow_edges, flows, jobs, tallies, tally_flows
from collector.store.tables.progress import cursor_marks, cursors, problems, sources, syncs

_EXAMPLES = 10
_COUNTED: dict[str, Select[int]] = {
    name: select(func.count()).select_from(table).where(*conditions)
    for name, table, *conditions in (
        ("table_edges", edges, edges.c.source_column == 0, edges.c.deleted_at.is_(None)),
        ("column_edges", edges, edges.c.source_column != 0, edges.c.deleted_at.is_(None)),
        ("notes", edges, edges.c.note.is_not(None), edges.c.deleted_at.is_(None)),
        ("evidence", flows),
        ("assets", assets),
        ("jobs", jobs),
        ("runs", runs),
        ("ledger_rows", ledger),
        ("temp_tables", temp_versions),
        ("problems", problems),
        ("cursors", cursors),
        ("syncs", syncs),
    )
}


@dataclass(frozen=True, slots=True)
class Forgotten:
    removed: dict[str, int]
    # Edges that it showed too, and that stay because something else holds them.
    kept_edges: int
    # The ends of some of the table edges that go.
    examples: list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Target:
    """A whole source, or one of its syncs."""

    source_id: int
    source: str
    sync_id: int | None = None


def find_source(db: Db, name: str) -> Target:
    known = dict(db.execute(select(sources.c.name, sources.c.id).order_by(sources.c.name)).all())
    if name not in known:
        names = ", ".join(known) or "none"
        raise UsageError(f"the store has no source named {name}; it has: {names}")
    return Target(known[name], name)


def find_sync(db: Db, sync_id: int) -> Target:
    owner = select(sources.c.id, sources.c.name).join(syncs, syncs.c.source_id == sources.c.id)
    row = db.execute(owner.where(syncs.c.id == sync_id)).first()
    if row is None:
        raise UsageError(f"there is no sync {sync_id}; `lineage syncs` lists them")
    if not has_all_sightings(db, sync_id):
        raise UsageError(
            f"sync {sync_id} is too old to forget: its sightings have expired "
            f"(retention.sightings). `lineage forget --source {row.name}` still can"
        )
    return Target(row.id, row.name, sync_id)


def preview(db: Db, target: Target, *, keep_source: bool) -> Forgotten:
    """Forgets, then rolls the transaction back, so the figures are exact."""
    forgotten = forget(db, target, keep_source=keep_source)
    db.connection.rollback()
    return forgotten


def forget(db: Db, target: Target, *, keep_source: bool) -> Forgotten:
    """`keep_source` leaves a forgotten source's name and switch in the store."""
    if target.sync_id is None:
        own = flows.c.source_id == target.source_id
        return _measured(db, own, lambda: _forget_source(db, target.source_id, keep_source))
    # Retention may have run since it was found.
    find_sync(db, target.sync_id)
    undone = Undone.of(db, target.source_id, target.sync_id)
    seen = flows.c.id.in_(select(sightings.c.flow_id).where(sightings.c.sync_id == target.sync_id))
    return _measured(db, seen, lambda: _forget_sync(db, undone))


def _measured(db: Db, touched: ColumnElement[bool], remove: Callable[[], None]) -> Forgotten:
    held = select(flow_edges.c.edge_id).join(flows, flows.c.id == flow_edges.c.flow_id)
    e = edges.c
    shown = db.execute(
        select(e.id, e.source_asset, e.target_asset, e.source_column, e.deleted_at).where(
            e.id.in_(held.where(touched))
        )
    ).all()
    live = [edge for edge in shown if edge.deleted_at is None]
    table_edges = ends_of(db, [edge.id for edge in live if not edge.source_column])
    before = _counts(db)
    remove()
    remove_unused_columns(db, {asset_id for edge in shown for asset_id in edge[1:3]})
    still = select(e.id).where(db.among(e.id, [edge.id for edge in live]))
    kept = set(db.execute(still).scalars())
    gone = sorted((s.label, t.label) for id_, (s, t) in table_edges.items() if id_ not in kept)
    removed = {name: before[name] - count for name, count in _counts(db).items()}
    return Forgotten(removed, len(kept), gone[:_EXAMPLES])


def _counts(db: Db) -> dict[str, int]:
    return {name: db.execute(counted).scalar_one() for name, counted in _COUNTED.items()}


def _forget_source(db: Db, source_id: int, keep_source: bool) -> None:
    sync_ids = db.execute(select(syncs.c.id).where(syncs.c.source_id == source_id)).scalars().all()
    flow_ids = set(db.execute(select(flows.c.id).where(flows.c.source_id == source_id)).scalars())
    _leave_tallies(db, flow_ids)
    remove_flows(db, flow_ids)
    for table in (ledger, cursors, temp_versions, open_rows, problems):
        db.execute(table.delete().where(table.c.source_id == source_id))
    db.execute(sightings.delete().where(db.among(sightings.c.sync_id, sync_ids)))
    _forget_runs(db, runs.c.source_id == source_id)
    forget_listings(db, source_id)
    _forget_records(db, sync_ids)
    forget_namespace(db, source_id)
    own = sources.c.id == source_id
    if not keep_source:
        # One that was switched off stays so, or a daemon would collect it again at once.
        db.execute(sources.delete().where(own, sources.c.enabled))


def _leave_tallies(db: Db, flow_ids: Collection[int]) -> None:
    """An execution that another source reports too still counts there."""
    theirs = select(tally_flows.c.tally_key).where(db.among(tally_flows.c.flow_id, flow_ids))
    rows = select(tallies.c.key, tallies.c.executions, tally_flows.c.flow_id).join(
        tally_flows, tally_flows.c.tally_key == tallies.c.key
    )
    members: dict[tuple[int, int], list[int]] = {}
    for key, executions, flow_id in db.execute(
        rows.where(tallies.c.key.in_(theirs.correlate(None)))
    ):
        members.setdefault((key, executions), []).append(flow_id)
    changes: Counter[Reporters] = Counter()
    for (_, executions), ids in members.items():
        changes[reporters(ids)] -= executions
        changes[reporters(i for i in ids if i not in flow_ids)] += executions
    adjust_execution_counts(db, changes)


def _forget_sync(db: Db, sync: Undone) -> None:
    rewind_cursors(db, sync)
    withdraw_claims(db, sync)
    withdraw_rows(db, sync)
    for table in (temp_versions, open_rows, problems):
        db.execute(table.delete().where(table.c.sync_id == sync.id))
    _forget_runs(db, runs.c.sync_id == sync.id)
    forget_listings(db, sync.source_id, sync.id, heir=sync.next_with_catalog)
    _forget_records(db, [sync.id])


def _forget_runs(db: Db, own: ColumnElement[bool]) -> None:
    """A run that a remaining sighting belongs to passes to that sighting's sync."""
    found = db.execute(select(runs.c.job_id, runs.c.run_id, runs.c.id).where(own))
    ids = {(job_id, run_id): id_ for job_id, run_id, id_ in found}
    job_ids = {job_id for job_id, _ in ids}
    s = sightings.c
    others = db.execute(
        select(flows.c.job_id, s.run_id, flows.c.source_id, func.min(s.sync_id))
        .join(flows, flows.c.id == s.flow_id)
        .where(db.among(flows.c.job_id, job_ids), s.run_id.is_not(None))
        .group_by(flows.c.job_id, s.run_id, flows.c.source_id)
    )
    heirs = [
        {"id": ids[job_id, run_id], "source_id": source_id, "sync_id": sync_id}
        for job_id, run_id, source_id, sync_id in others
        if (job_id, run_id) in ids
    ]
    db.update(runs, heirs)
    db.execute(runs.delete().where(own))
    remove_idle_jobs(db, job_ids)


def _forget_records(db: Db, sync_ids: Collection[int]) -> None:
    written = select(texts.c.key).where(db.among(texts.c.sync_id, sync_ids))
    keys = set(db.execute(written).scalars())
    db.execute(texts.delete().where(db.among(texts.c.key, keys - needed_texts(db, keys))))
    for table in (analyses, cursor_marks, event_runs, job_uses):
        db.execute(table.delete().where(db.among(table.c.sync_id, sync_ids)))
    db.execute(syncs.delete().where(db.among(syncs.c.id, sync_ids)))
