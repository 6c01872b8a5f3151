"""`lineage forget`: removes what one source or one sync added, in the caller's transaction."""

import json
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import orjson
from sqlalchemy import ColumnElement, Select, exists, func, or_, select

from collector.model.errors import UsageError
from collector.model.keys import key_of
from collector.model.names import search_key
from collector.store.admin.annotations import IS_TAGGED_BY_A_PERSON, forget_annotations
from collector.store.db import Db
from collector.store.maintenance.reads import first_read_by, forget_reads
from collector.store.maintenance.retention import has_all_sightings, needed_texts
from collector.store.merge.execution_counts import Reporters, adjust_execution_counts, reporters
from collector.store.merge.interning import KNOWN_BY_MENTION
from collector.store.merge.ledger import ledger_entries
from collector.store.merge.removal import (
    remove_flows,
    remove_idle_jobs,
    remove_unused_assets,
    settle_flows,
)
from collector.store.reads.edges import ends_of
from collector.store.state.progress import Cursor, cursors_of, save_cursor
from collector.store.tables.catalog import (
    assets,
    columns,
    indexed,
    listings,
    namespaces,
    schema_versions,
)
from collector.store.tables.exchange import event_runs, job_uses
from collector.store.tables.history import (
    analyses,
    ledger,
    pending_statements,
    routine_versions,
    runs,
    sightings,
    temp_versions,
    texts,
)
from collector.store.tables.lineage import (
    counted_flows,
    edges,
    execution_counts,
    flow_edges,
    flows,
    indirect_uses,
    jobs,
    written_columns,
)
from collector.store.tables.people import checks
from collector.store.tables.progress import (
    cursor_marks,
    cursors,
    problems,
    read_files,
    sources,
    syncs,
)
from collector.store.tables.reads import read_targets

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
_PAGE = 20_000


@dataclass(frozen=True, slots=True)
class Forgotten:
    removed: dict[str, int]
    # Edges that stay, because another source or sync has evidence for them too.
    kept_edges: int
    # The ends of some of the table edges that go.
    examples: list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Target:
    """A whole source, or one of its syncs."""

    source_id: int
    source: str
    sync_id: int | None = None


class _SyncToForget(NamedTuple):
    """The sync to forget, and its neighbours among its source's syncs."""

    id: int
    source_id: int
    previous: int | None
    next: int | None
    next_with_catalog: int | None

    @classmethod
    def of(cls, db: Db, source_id: int, sync_id: int) -> Self:
        own = syncs.c.source_id == source_id
        previous = db.execute(select(func.max(syncs.c.id)).where(own, syncs.c.id < sync_id))
        reports = select(syncs.c.id, syncs.c.report).where(own, syncs.c.id > sync_id)
        later = {id_: json.loads(report).get("assets") for id_, report in db.execute(reports)}
        with_catalog = min((id_ for id_, listed in later.items() if listed), default=None)
        return cls(sync_id, source_id, previous.scalar(), min(later, default=None), with_catalog)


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
    # Of any source: its rows may have been skipped because this one had counted them.
    db.execute(read_files.delete())
    if target.sync_id is None:
        own = flows.c.source_id == target.source_id
        return _measured(db, own, lambda: _forget_source(db, target.source_id, keep_source))
    # Retention may have run since it was found.
    find_sync(db, target.sync_id)
    undone = _SyncToForget.of(db, target.source_id, target.sync_id)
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
    ends = {asset_id for edge in shown for asset_id in edge[1:3]}
    # A table that loads all of a file may have its columns from what was written there.
    loads = select(e.target_asset).where(flow_edges.c.edge_id == e.id, flow_edges.c.by_name)
    ends.update(db.execute(loads.where(db.among(e.source_asset, ends))).scalars().all())
    before = _counts(db)
    remove()
    _remove_unused_columns(db, ends)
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
    _leave_execution_counts(db, flow_ids)
    remove_flows(db, flow_ids)
    for table in (ledger, cursors, routine_versions, temp_versions, pending_statements, problems):
        db.execute(table.delete().where(table.c.source_id == source_id))
    db.execute(checks.delete().where(checks.c.source_id == source_id))
    db.execute(sightings.delete().where(db.among(sightings.c.sync_id, sync_ids)))
    _forget_runs(db, runs.c.source_id == source_id)
    _remove_unused_columns(db, forget_reads(db, source_id))
    forget_annotations(db, source_id)
    _forget_listings(db, source_id)
    _forget_records(db, sync_ids)
    _forget_namespace(db, source_id)
    own = sources.c.id == source_id
    if not keep_source:
        # One that was switched off stays so, or a daemon would collect it again at once.
        db.execute(sources.delete().where(own, sources.c.enabled))


def _leave_execution_counts(db: Db, flow_ids: Collection[int]) -> None:
    """Takes the flows out of the counts. Executions that another source reports still count."""
    theirs = select(counted_flows.c.tally_key).where(db.among(counted_flows.c.flow_id, flow_ids))
    rows = select(
        execution_counts.c.key, execution_counts.c.executions, counted_flows.c.flow_id
    ).join(counted_flows, counted_flows.c.tally_key == execution_counts.c.key)
    members: dict[tuple[int, int], list[int]] = {}
    for key, executions, flow_id in db.execute(
        rows.where(execution_counts.c.key.in_(theirs.correlate(None)))
    ):
        members.setdefault((key, executions), []).append(flow_id)
    changes: Counter[Reporters] = Counter()
    for (_, executions), ids in members.items():
        changes[reporters(ids)] -= executions
        changes[reporters(i for i in ids if i not in flow_ids)] += executions
    adjust_execution_counts(db, changes)


def _forget_sync(db: Db, sync: _SyncToForget) -> None:
    _rewind_cursors(db, sync)
    _withdraw_static_lineage(db, sync)
    _withdraw_rows(db, sync)
    for table in (routine_versions, temp_versions, pending_statements, problems):
        db.execute(table.delete().where(table.c.sync_id == sync.id))
    db.execute(problems.update().where(problems.c.mended_by == sync.id).values(mended_by=None))
    _forget_runs(db, runs.c.sync_id == sync.id)
    _remove_unused_columns(db, forget_reads(db, sync.source_id, sync.id))
    forget_annotations(db, sync.source_id, sync.id)
    _forget_listings(db, sync.source_id, sync.id, successor=sync.next_with_catalog)
    _forget_records(db, [sync.id])


def _forget_runs(db: Db, own: ColumnElement[bool]) -> None:
    """Removes the runs, but reassigns any that another sync's sighting still refers to."""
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
    successors = [
        {"id": ids[job_id, run_id], "source_id": source_id, "sync_id": sync_id}
        for job_id, run_id, source_id, sync_id in others
        if (job_id, run_id) in ids
    ]
    db.update(runs, successors)
    db.execute(runs.delete().where(own))
    remove_idle_jobs(db, job_ids)


def _forget_records(db: Db, sync_ids: Collection[int]) -> None:
    written = select(texts.c.key).where(db.among(texts.c.sync_id, sync_ids))
    keys = set(db.execute(written).scalars())
    db.execute(texts.delete().where(db.among(texts.c.key, keys - needed_texts(db, keys))))
    for table in (analyses, cursor_marks, event_runs, job_uses):
        db.execute(table.delete().where(db.among(table.c.sync_id, sync_ids)))
    db.execute(syncs.delete().where(db.among(syncs.c.id, sync_ids)))


def _rewind_cursors(db: Db, sync: _SyncToForget) -> None:
    """Moves cursors back, so that the next sync reads the same rows. A backfill is not repeated."""
    marked = select(*(cursor_marks.c[name] for name in Cursor._fields))
    marks = {
        row.relation: Cursor(*row)
        for row in db.execute(marked.where(cursor_marks.c.sync_id == sync.id))
    }
    dropped = []
    for cursor in cursors_of(db, sync.source_id).values():
        mark = marks.get(cursor.relation)
        if cursor.mode == "history":
            save_cursor(db, sync.source_id, _rewound(db, sync, cursor, mark))
        elif cursor.mode == "export" and (mark or sync.next):
            save_cursor(db, sync.source_id, cursor if sync.next else mark or cursor)
        else:
            # Without a cursor a snapshot is read whole, not only its changes.
            dropped.append((sync.source_id, cursor.relation))
    db.delete(cursors, ("source_id", "relation"), dropped)


def _rewound(db: Db, sync: _SyncToForget, cursor: Cursor, mark: Cursor | None) -> Cursor:
    if mark is None:
        return cursor._replace(position=cursor.start)
    start, s = max(cursor.start, mark.start), sightings.c
    # It may have found rows behind the cursor: late ones, or ones that it understood better.
    found = select(func.min(s.at)).where(s.sync_id == sync.id, s.execution != 0, s.at >= start)
    late = filter(None, (db.execute(found).scalar(), first_read_by(db, sync.id, start)))
    position = min(cursor.position, mark.position, *late)
    return cursor._replace(start=min(start, position), position=position)


def _withdraw_static_lineage(db: Db, sync: _SyncToForget) -> None:
    """Keeps what a later sync read again, and restores the versions that this sync replaced."""
    s, f = sightings.c, flows.c
    is_static = (f.source_id == sync.source_id) & f.subject.is_not(None)
    made = (s.sync_id == sync.id) & (s.execution == 0)
    touched = select(f.id, f.subject, f.last_sync).where(f.id.in_(select(s.flow_id).where(made)))
    found = db.execute(touched).all()
    if repeated := [flow.id for flow in found if flow.last_sync > sync.id]:
        successor = func.coalesce(sync.next, sync.id)
        db.execute(
            sightings.update().where(made, db.among(s.flow_id, repeated)).values(sync_id=successor)
        )
        first = flows.update().where(db.among(f.id, repeated), f.first_sync == sync.id)
        db.execute(first.values(first_sync=successor))
    db.execute(sightings.delete().where(made))
    withdrawn = [flow for flow in found if flow.last_sync <= sync.id]
    settle_flows(db, [flow.id for flow in withdrawn])
    if sync.previous is not None:
        reread = flows.update().where(is_static, f.last_sync == sync.id)
        db.execute(reread.values(last_sync=sync.previous))
    if sync.next is None:
        unread = flows.update().where(is_static, f.last_sync == sync.previous)
        db.execute(unread.values(standing=True))
        versions = flows.alias()
        newest = select(func.max(versions.c.last_sync)).where(versions.c.subject == f.subject)
        replaced = flows.update().where(db.among(f.subject, {flow.subject for flow in withdrawn}))
        db.execute(replaced.values(standing=f.last_sync == newest.scalar_subquery()))


def _withdraw_rows(db: Db, sync: _SyncToForget) -> None:
    """Takes its rows out of the ledger, so that they count again when they are read again."""
    s = sightings.c
    rows = select(s.execution, s.record, s.flow_id).where(s.sync_id == sync.id)
    flow_ids: set[int] = set()
    for page in db.execute(rows.execution_options(yield_per=_PAGE)).partitions():
        gone = {(execution, record, flow_id) for execution, record, flow_id in page}
        changes: Counter[Reporters] = Counter()
        for execution, entries in ledger_entries(db, {row[0] for row in gone}).items():
            left = (e for e in entries if (execution, e.record, e.flow_id) not in gone)
            changes[reporters(e.flow_id for e in entries)] -= 1
            changes[reporters(e.flow_id for e in left)] += 1
        adjust_execution_counts(db, changes)
        db.delete(ledger, ("execution", "record", "flow_id"), sorted(gone))
        flow_ids.update(flow_id for _, _, flow_id in gone if flow_id)
    db.execute(sightings.delete().where(s.sync_id == sync.id))
    settle_flows(db, flow_ids)


def _forget_listings(
    db: Db, source_id: int, sync_id: int | None = None, *, successor: int | None = None
) -> None:
    """Removes a source's or sync's catalog entries. `successor` is the next sync to read any."""
    if sync_id is not None and successor is not None:
        _hand_over(db, sync_id, successor)
    touched: set[int] = set()
    for table in (listings, schema_versions):
        own = table.delete().where(table.c.source_id == source_id)
        own = own if sync_id is None else own.where(table.c.sync_id == sync_id)
        touched.update(db.execute(own.returning(table.c.asset_id)).scalars())
    _match_columns_keys(db, source_id, touched)
    unlisted = assets.update().where(
        db.among(assets.c.id, touched), ~exists().where(listings.c.asset_id == assets.c.id)
    )
    is_external = assets.c.kind.not_in([kind.value for kind in KNOWN_BY_MENTION])
    db.execute(unlisted.values(external=is_external, owner=None, label=None, url=None))
    remove_unused_assets(db, touched)
    _remove_unused_columns(db, touched)


def _hand_over(db: Db, sync_id: int, successor: int) -> None:
    """A later sync writes nothing for an unchanged asset, so it inherits those with lineage."""
    for table in (listings, schema_versions):
        ends = edges.c.source_asset, edges.c.target_asset
        named = (*ends, read_targets.c.asset_id)
        has_lineage = or_(*(exists().where(end == table.c.asset_id) for end in named))
        own = table.update().where(table.c.sync_id == sync_id, has_lineage)
        if table is schema_versions:
            own = own.where(~table.c.from_ddl)
        db.execute(own.values(sync_id=successor))


def _match_columns_keys(db: Db, source_id: int, asset_ids: Collection[int]) -> None:
    """Resets `columns_key` to the remaining version's, so that the next read sees a change."""
    v = schema_versions.c
    left = select(v.asset_id, v.columns).where(v.source_id == source_id, ~v.from_ddl)
    latest = dict(db.execute(left.where(db.among(v.asset_id, asset_ids)).order_by(v.at)).all())
    keys = {id_: key_of(latest[id_]) if id_ in latest else None for id_ in asset_ids}
    listed = select(listings.c.asset_id).where(
        listings.c.source_id == source_id, db.among(listings.c.asset_id, asset_ids)
    )
    db.update(
        listings,
        [
            {"asset_id": id_, "source_id": source_id, "columns_key": keys[id_]}
            for id_ in db.execute(listed).scalars().all()
        ],
    )


def _remove_unused_columns(db: Db, asset_ids: Collection[int]) -> None:
    """Columns of these assets that no edge, read or person's tag uses and no catalog lists."""
    c, e, v = columns.c, edges.c, schema_versions.c
    versions = select(v.asset_id, v.columns).where(db.among(v.asset_id, asset_ids), ~v.from_ddl)
    listed = {
        (asset_id, indexed(search_key(name)))
        for asset_id, described in db.execute(versions)
        for name, _ in orjson.loads(described)
    }
    unused = select(c.id, c.asset_id, c.search_name).where(
        db.among(c.asset_id, asset_ids),
        ~exists().where(e.source_asset == c.asset_id, e.source_column == c.id),
        ~exists().where(e.target_asset == c.asset_id, e.target_column == c.id),
        ~exists().where(indirect_uses.c.column_id == c.id),
        ~exists().where(written_columns.c.column_id == c.id),
        ~IS_TAGGED_BY_A_PERSON,
        ~exists().where(read_targets.c.asset_id == c.asset_id, read_targets.c.column_id == c.id),
    )
    gone = [row.id for row in db.execute(unused) if row[1:] not in listed]
    db.execute(columns.delete().where(db.among(c.id, gone)))


def _forget_namespace(db: Db, source_id: int) -> None:
    """Removes the source's aliases and case rules, unless a source or asset still uses them."""
    name = db.execute(select(sources.c.namespace).where(sources.c.id == source_id)).scalar()
    if name is None:
        return
    db.execute(
        namespaces.delete().where(
            (namespaces.c.name == name) | (namespaces.c.alias_of == name),
            ~exists().where(sources.c.namespace == name, sources.c.id != source_id),
            ~exists().where(assets.c.namespace == name),
        )
    )
