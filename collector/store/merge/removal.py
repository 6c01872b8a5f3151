"""Tidying up after sightings were withdrawn, by a correction or by a person."""

from collections.abc import Collection, Sequence

from sqlalchemy import exists, func, select

from collector.model.keys import asset_key
from collector.model.names import AssetName
from collector.store.db import Db
from collector.store.merge.interning import ids_by_key
from collector.store.merge.links import LINK_TABLES
from collector.store.merge.paths import rejoin_paths
from collector.store.tables.annotations import annotations
from collector.store.tables.catalog import assets, columns, listings, schema_versions
from collector.store.tables.history import runs, sightings
from collector.store.tables.lineage import (
    edges,
    flow_edges,
    flows,
    jobs,
)
from collector.store.tables.reads import read_targets


def settle_flows(db: Db, flow_ids: Collection[int]) -> int:
    """Dates flows by their remaining sightings, or removes them. Returns the edges removed."""
    if not flow_ids:
        return 0
    s = sightings.c
    spans = db.execute(
        select(s.flow_id, func.min(s.at), func.max(s.at), func.min(s.sync_id), func.max(s.sync_id))
        .where(db.among(s.flow_id, flow_ids))
        .group_by(s.flow_id)
    )
    left = {flow_id: tuple(span) for flow_id, *span in spans}
    unseen, dated = [], []
    for flow in db.execute(select(flows).where(db.among(flows.c.id, flow_ids))).all():
        expired = (
            flow.expired_first_seen,
            flow.expired_last_seen,
            flow.expired_first_sync,
            flow.expired_last_sync,
        )
        known = [span for span in (left.get(flow.id), expired) if span and span[0] is not None]
        if not known:
            unseen.append(flow.id)
            continue
        first_seen, last_seen, first_sync, last_sync = zip(*known, strict=True)
        statement_id = flow.statement_id
        if max(last_seen) != flow.last_seen and flow.subject is None:
            latest = select(s.statement_id).where(s.flow_id == flow.id, s.at == max(last_seen))
            statement_id = db.execute(latest.limit(1)).scalar()
        dated.append(
            {
                "id": flow.id,
                "first_seen": min(first_seen),
                "last_seen": max(last_seen),
                "first_sync": min(first_sync),
                "last_sync": max(last_sync),
                "statement_id": statement_id,
            }
        )
    db.update(flows, dated)
    return remove_flows(db, unseen)


def remove_flows(db: Db, flow_ids: Collection[int]) -> int:
    """Remove flows, and the edges, jobs and unlisted assets that only they named."""
    if not flow_ids:
        return 0
    linked = select(flow_edges.c.edge_id).where(db.among(flow_edges.c.flow_id, flow_ids))
    edge_ids = set(db.execute(linked).scalars())
    for table in (*LINK_TABLES, sightings):
        db.execute(table.delete().where(db.among(table.c.flow_id, flow_ids)))
    gone = flows.delete().where(db.among(flows.c.id, flow_ids)).returning(flows.c.job_id)
    remove_idle_jobs(db, {job_id for job_id in db.execute(gone).scalars() if job_id})
    unfounded = edges.delete().where(~exists().where(flow_edges.c.edge_id == edges.c.id))
    ending = unfounded.returning(edges.c.source_asset, edges.c.target_asset)
    # An edge into a stage may stay, and lose the folder in which a load found it.
    targets = select(edges.c.target_asset).where(db.among(edges.c.id, edge_ids))
    written = set(db.execute(targets).scalars())
    removed = list(db.execute(ending.where(db.among(edges.c.id, edge_ids))))
    while joined := rejoin_paths(db, written):
        more = db.execute(ending.where(db.among(edges.c.id, joined))).all()
        removed += more
        written = {target for _, target in more}
    remove_unused_assets(db, {asset_id for ends in removed for asset_id in ends})
    return len(removed)


def remove_work_tables(db: Db, lifespans: Sequence[tuple[AssetName, int, int]]) -> None:
    """Removes work tables' DDL, and the tables themselves unless something else names them."""
    ids, v = (
        ids_by_key(db, assets, {asset_key(name) for name, _, _ in lifespans}),
        schema_versions.c,
    )
    for name, since, until in lifespans:
        if asset_id := ids.get(asset_key(name)):
            its_own = v.asset_id == asset_id, v.from_ddl, v.at.between(since, until)
            db.execute(schema_versions.delete().where(*its_own))
    if ids:
        remove_unused_assets(db, list(ids.values()))


def remove_idle_jobs(db: Db, job_ids: Collection[int]) -> None:
    db.execute(
        jobs.delete().where(
            db.among(jobs.c.id, job_ids),
            ~exists().where(flows.c.job_id == jobs.c.id),
            ~exists().where(runs.c.job_id == jobs.c.id),
        )
    )


def remove_unused_assets(db: Db, asset_ids: Collection[int]) -> None:
    unused = assets.delete().where(
        db.among(assets.c.id, asset_ids),
        ~exists().where(edges.c.source_asset == assets.c.id),
        ~exists().where(edges.c.target_asset == assets.c.id),
        ~exists().where(listings.c.asset_id == assets.c.id),
        ~exists().where(schema_versions.c.asset_id == assets.c.id),
        ~exists().where(read_targets.c.asset_id == assets.c.id),
        ~exists().where(annotations.c.asset_key == assets.c.key),
    )
    gone = db.execute(unused.returning(assets.c.id)).scalars().all()
    db.execute(columns.delete().where(db.among(columns.c.asset_id, gone)))
