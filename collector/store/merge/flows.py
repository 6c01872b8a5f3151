"""Storing flows with their edges, and noting that they were seen."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select

from collector.model.flows import Example, Flow
from collector.model.keys import storable_json
from collector.model.records import Job
from collector.store.db import Db
from collector.store.merge.interning import job_ids
from collector.store.merge.links import LINK_TABLES, link_flows
from collector.store.tables.base import counters
from collector.store.tables.lineage import (
    FLOWS_BEFORE_FIELDS,
    edges,
    flow_edges,
    flows,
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
    refined = refine_earlier_flows(db, (entry.flow for entry in seen))
    keys = [entry.flow.key for entry in seen]
    times = select(flows.c.key, flows.c.id, flows.c.first_seen, flows.c.last_seen)
    known = {row.key: row for row in db.execute(times.where(db.among(flows.c.key, keys)))}
    stored = StoredFlows({key: row.id for key, row in known.items()}, refined)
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
        stored.new_edges += link_flows(db, {stored.ids[e.flow.key]: e.flow for e in new})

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


def refine_earlier_flows(db: Db, seen: Iterable[Flow]) -> list[int]:
    """Gives their fields and keys to the flows that were stored before fields were kept, so that
    they stay one piece of evidence. Returns the ids of the edges that this adds."""
    wanted = {flow.earlier_key: flow for flow in seen if flow.earlier_key is not None}
    if not wanted:
        return []
    last = select(counters.c.value).where(counters.c.name == FLOWS_BEFORE_FIELDS)
    earlier = select(flows.c.key, flows.c.id).where(flows.c.id <= last.scalar_subquery())
    found = {id_: wanted[key] for key, id_ in db.rows(earlier.where(db.among(flows.c.key, wanted)))}
    if not found:
        return []
    db.update(flows, [{"id": id_, "key": flow.key} for id_, flow in found.items()])
    for table in LINK_TABLES:
        db.execute(table.delete().where(db.among(table.c.flow_id, found)))
    return link_flows(db, found)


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


def edges_held(db: Db, flow_ids: Collection[int]) -> set[int]:
    """The edges of any of the flows."""
    held = select(flow_edges.c.edge_id).where(db.among(flow_edges.c.flow_id, flow_ids))
    return {edge_id for (edge_id,) in db.rows(held)} if flow_ids else set()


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
