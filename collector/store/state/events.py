"""What taking OpenLineage events needs of the store."""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, select

from collector.model.keys import key_of
from collector.model.names import AssetName
from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.merge.interning import ids_by_key
from collector.store.merge.removal import remove_idle_jobs
from collector.store.state.progress import register_source, start_sync
from collector.store.tables.catalog import assets
from collector.store.tables.exchange import event_runs, job_uses
from collector.store.tables.history import runs, sightings
from collector.store.tables.lineage import edges, flow_edges, flows, jobs
from collector.store.tables.progress import EVENT_SOURCE, FROM_EVENTS, syncs


def load_runs(db: Db, keys: Collection[int]) -> dict[int, tuple[bytes, int | None]]:
    """Each known run's facts and execution."""
    r = event_runs.c
    found = db.execute(select(r.key, r.facts, r.execution).where(db.among(r.key, keys)))
    return {key: (facts, execution) for key, facts, execution in found}


def runs_naming(db: Db, folders: Collection[AssetName]) -> list[str]:
    """The ids of the runs whose events gave an edge to or from a path within these folders."""
    a, e, s = assets.c, edges.c, sightings.c
    paths: set[int] = set()
    for name, namespace in folders:
        within = (a.name == name) | a.name.startswith(f"{name}/", autoescape=True)
        paths.update(db.execute(select(a.id).where(a.namespace == namespace, within)).scalars())
    if not paths:
        return []
    touching = (
        select(flow_edges.c.flow_id)
        .join(edges, e.id == flow_edges.c.edge_id)
        .join(flows, flows.c.id == flow_edges.c.flow_id)
        .where(db.among(e.source_asset, paths) | db.among(e.target_asset, paths))
        .where(flows.c.source_id.in_(FROM_EVENTS))
    )
    found = select(s.run_id).where(s.flow_id.in_(touching), s.run_id.is_not(None)).distinct()
    return sorted(db.execute(found).scalars())


def save_runs(db: Db, writer: Writer, rows: Collection[tuple[int, bytes, int | None]]) -> None:
    dated = [(*row, writer.sync_id) for row in rows]
    db.upsert(event_runs, dated, update=("facts", "execution", "sync_id"))


def save_uses(db: Db, writer: Writer, uses: Collection[tuple[int, bool, int]]) -> None:
    """Each is an asset's key, whether it is written, and a job's id."""
    db.upsert(job_uses, [(*use, writer.sync_id) for use in uses], update=("sync_id",))


def remove_run(db: Db, job_key: int, run_id: str) -> None:
    for job_id in ids_by_key(db, jobs, [job_key]).values():
        db.execute(runs.delete().where(runs.c.key == key_of(str(job_id), run_id)))
        remove_idle_jobs(db, [job_id])


def sync_since(db: Db, source: str, since: int, now: int) -> tuple[Writer, dict[str, Any]]:
    """The source's sync that began after `since`, or a new one; with its report so far."""
    return _sync(db, source, syncs.c.started_at > since, now)


def sync_numbered(db: Db, source: str, id_: int | None, now: int) -> tuple[Writer, dict[str, Any]]:
    """A new sync, if there is none with this id."""
    return _sync(db, source, syncs.c.id == (id_ or 0), now)


def _sync(
    db: Db, source: str, wanted: ColumnElement[bool], now: int
) -> tuple[Writer, dict[str, Any]]:
    source_id = register_source(db, source, EVENT_SOURCE, None)
    own = select(syncs.c.id, syncs.c.report).where(syncs.c.source_id == source_id, wanted)
    if row := db.execute(own.order_by(syncs.c.id.desc()).limit(1)).first():
        return Writer(source_id, row.id, now), json.loads(row.report)
    return start_sync(db, source_id, now), {}
