"""Storing flows with their edges, and noting that they were seen."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select

from collector.model.flows import Example, Flow
from collector.model.keys import asset_key, key_of, storable_json
from collector.model.names import AssetKind, AssetName
from collector.model.records import ComputedBy, Job
from collector.model.steps import Write
from collector.store.db import Db
from collector.store.merge.interning import EdgeEnds, asset_ids, column_ids, edge_ids, job_ids
from collector.store.merge.paths import join_paths
from collector.store.tables.lineage import (
    NO_EDGE,
    edges,
    flow_edges,
    flows,
    indirect_uses,
    supersessions,
)


class Writer(NamedTuple):
    """The source and sync that a change is recorded under, and the collector's time."""

    source_id: int
    sync_id: int
    now: int


class Seen(NamedTuple):
    """When a flow was seen in one batch, and the latest statement that showed it."""

    flow: Flow
    first: int
    last: int
    example: Example
    # Set for static lineage.
    owner_key: int | None = None


@dataclass(slots=True)
class StoredFlows:
    ids: dict[int, int] = field(default_factory=dict)
    new_edges: list[int] = field(default_factory=list)


def store_flows(db: Db, writer: Writer, seen: Collection[Seen]) -> StoredFlows:
    """Add the flows that are new, and widen the times of the others. `ids` is by flow key."""
    if not seen:
        return StoredFlows()
    [revision] = db.new_ids("revision", 1)
    keys = [entry.flow.key for entry in seen]
    times = select(flows.c.key, flows.c.id, flows.c.first_seen, flows.c.last_seen)
    known = {row.key: row for row in db.execute(times.where(db.among(flows.c.key, keys)))}
    stored = StoredFlows({key: row.id for key, row in known.items()})
    new = [entry for entry in seen if entry.flow.key not in known]
    said = [e.flow.job for e in seen if e.flow.key not in known or _may_change(e.flow.job)]
    jobs = job_ids(db, filter(None, said))
    new_ids = db.new_ids(flows.name, len(new))
    stored.ids.update(zip((entry.flow.key for entry in new), new_ids, strict=True))
    db.insert_named(
        flows,
        (
            _flow_row(entry, writer, revision)
            | {"id": id_, "job_id": jobs[entry.flow.job] if entry.flow.job else None}
            for entry, id_ in zip(new, new_ids, strict=True)
        ),
    )
    if new:
        stored.new_edges = _link(db, {stored.ids[e.flow.key]: e.flow for e in new})

    later, earlier = [], []
    for entry in seen:
        if row := known.get(entry.flow.key):
            change = {"id": row.id, "first_seen": min(row.first_seen, entry.first)}
            change |= {"last_sync": writer.sync_id, "revision": revision}
            if entry.last >= row.last_seen:
                later.append(change | {"last_seen": entry.last} | _example_row(entry.example))
            else:
                earlier.append(change)
    db.update(flows, later)
    db.update(flows, earlier)
    return stored


def _may_change(job: Job | None) -> bool:
    """A scheduler may give its job a new label, owner or link. A statement's shape has none."""
    return job is not None and job.kind != "statement"


def restore_deleted(db: Db, seen_at: Mapping[int, int]) -> list[int]:
    """Bring back edges whose flows (by id) were seen after a person deleted them."""
    if not seen_at:
        return []
    found = db.execute(
        select(edges.c.id, edges.c.deleted_at, flow_edges.c.flow_id)
        .join(flow_edges, flow_edges.c.edge_id == edges.c.id)
        .where(edges.c.deleted_at.is_not(None), edges.c.deleted_at < max(seen_at.values()))
    )
    back = {row.id for row in found if seen_at.get(row.flow_id, 0) > row.deleted_at}
    db.update(edges, [{"id": id_, "deleted_at": None} for id_ in back])
    return list(back)


def edges_of_flows(db: Db, flow_ids: Collection[int]) -> dict[int, set[int]]:
    held: dict[int, set[int]] = {flow_id: set() for flow_id in flow_ids}
    if held:
        pairs = select(flow_edges.c.flow_id, flow_edges.c.edge_id)
        for flow_id, edge_id in db.rows(pairs.where(db.among(flow_edges.c.flow_id, held))):
            held[flow_id].add(edge_id)
    return held


def _example_row(example: Example) -> dict[str, Any]:
    return {
        "statement_id": example.statement_id,
        "sql": example.sql,
        "user_name": example.user,
        "via": storable_json(example.via) if example.via else None,
    }


def _flow_row(entry: Seen, writer: Writer, revision: int) -> dict[str, Any]:
    flow = entry.flow
    return {
        **flow.provenance._asdict(),
        **_example_row(entry.example),
        "key": flow.key,
        "source_id": writer.source_id,
        "all_sources": all(write.all_sources for write in flow.writes),
        "all_columns": all(write.all_columns for write in flow.writes),
        "subject": entry.owner_key,
        "standing": entry.owner_key is not None,
        "first_seen": entry.first,
        "last_seen": entry.last,
        "first_sync": writer.sync_id,
        "last_sync": writer.sync_id,
        "revision": revision,
    }


def _link(db: Db, new: Mapping[int, Flow]) -> list[int]:
    """Store the edges of new flows. Returns the ids of edges that did not exist."""
    writes = [(i, w) for i, flow in new.items() for w in flow.writes]
    writes = [(i, w) for i, w in writes if w.sources or w.columns or w.own_uses]
    kinds, named = _named_in(write for _, write in writes)
    asset = asset_ids(db, kinds)
    column = column_ids(db, named, asset)

    links: dict[tuple[EdgeEnds, int], tuple[str | None, str | None]] = {}
    uses: set[tuple[EdgeEnds, int, str, int]] = set()
    own_uses: set[tuple[int, int, str, int]] = set()
    for flow_id, write in writes:
        target, written = asset[write.target], column.get(write.target, {})
        # A column edge brings its table edge.
        read = (*write.sources, *(f.source for f in write.columns + write.indirect))
        tables = {s: (asset[s], 0, target, 0) for s in dict.fromkeys(read) if s != write.target}
        links.update(((ends, flow_id), (None, None)) for ends in tables.values())
        for source, source_column, target_column, how, expression in write.columns:
            ends = asset[source], column[source][source_column], target, written[target_column]
            if ends[1] != ends[3]:
                links.setdefault((ends, flow_id), (str(how), expression))
        for source, name, kind in write.indirect:
            if source in tables:
                uses.add((tables[source], column[source][name], str(kind), flow_id))
        own_uses.update((NO_EDGE, written[u.column], str(u.kind), flow_id) for u in write.own_uses)
    edge, new_edges = edge_ids(db, dict.fromkeys(ends for ends, _ in links))
    db.insert(flow_edges, [(edge[ends], i, *how) for (ends, i), how in links.items()])
    db.insert(indirect_uses, sorted([(edge[use[0]], *use[1:]) for use in uses] + [*own_uses]))
    db.insert(supersessions, {row for i, flow in new.items() for row in _supersessions(i, flow)})
    return new_edges + join_paths(db, asset)


def _named_in(
    writes: Iterable[Write],
) -> tuple[dict[AssetName, AssetKind | None], dict[AssetName, dict[str, None]]]:
    """Each asset's kind where it is given, and its columns in the order of their first mention."""
    kinds: dict[AssetName, AssetKind | None] = {}
    columns: defaultdict[AssetName, dict[str, None]] = defaultdict(dict)
    for write in writes:
        kinds[write.target] = write.kind or kinds.get(write.target)
        for source in write.sources:
            kinds.setdefault(source, None)
        for source, source_column, target_column, _, _ in write.columns:
            columns[source][source_column] = columns[write.target][target_column] = None
        for source, name, _ in write.indirect:
            columns[source][name] = None
        for use in write.own_uses:
            columns[write.target][use.column] = None
    return kinds | {name: None for name in columns if name not in kinds}, columns


def _supersessions(flow_id: int, flow: Flow) -> Iterator[tuple[int, int, str, int]]:
    for name, column in flow.dropped:
        yield asset_key(name), flow_id, "dropped", key_of(column) if column else 0
    # Native lineage is often incomplete, so an edge that it lacks is not superseded.
    if flow.provenance.computed_by is not ComputedBy.WAREHOUSE:
        for write in flow.writes:
            if write.replaces and write.all_sources:
                kind = "columns" if write.all_columns else "sources"
                yield asset_key(write.target), flow_id, kind, 0
