"""Which tables and columns exist, and who last wrote them, for many tables at once."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import exists, func, or_, select

from collector.model.names import AssetKind
from collector.model.records import EvidenceKind
from collector.store.db import Db
from collector.store.reads.assets import ColumnRow
from collector.store.reads.filters import WRITES_TARGET, Patterns, matches, was_replaced
from collector.store.tables.catalog import assets, columns, schema_versions
from collector.store.tables.lineage import (
    NO_EDGE,
    edges,
    flow_edges,
    flows,
    indirect_uses,
    supersessions,
)

_a, _c, _e, _f, _n, _v = assets.c, columns.c, edges.c, flows.c, supersessions.c, schema_versions.c
_LIVE = _e.deleted_at.is_(None)


class Written(NamedTuple):
    job_id: int | None
    # None where only code or a definition says so.
    at: int | None


def known_assets(db: Db, kinds: Collection[str], *patterns: Patterns) -> list[int]:
    """Those that a catalog, an edge or a CREATE tells of, and that match each set of patterns."""
    is_known = or_(
        ~_a.external,
        exists().where(_e.source_asset == _a.id, _LIVE),
        exists().where(_e.target_asset == _a.id, _LIVE),
        exists().where(_v.asset_id == _a.id, _v.columns.is_not(None)),
    )
    matching = (matches(_a.search_name, each) for each in patterns)
    rows = select(_a.id).where(db.among(_a.kind, kinds), is_known, *matching)
    return list(db.execute(rows).scalars())


def dropped(db: Db, asset_ids: Collection[int]) -> dict[int, int]:
    """When each asset was dropped, unless a statement has created or written it since."""
    ending = (_n.asset_key == _a.key, _n.column_key == 0, _f.id == _n.flow_id, _f.observed)
    drops = select(_a.id, func.max(_f.last_seen)).where(*ending, _n.kind == "dropped")
    found: dict[int, int] = dict(db.rows(drops.where(db.among(_a.id, asset_ids)).group_by(_a.id)))
    if not found:
        return found
    created = select(_v.asset_id, func.max(_v.at)).where(_v.from_ddl, _v.columns.is_not(None))
    later = db.rows(created.where(db.among(_v.asset_id, found)).group_by(_v.asset_id))
    later += [(id_, w.at or 0) for id_, own in writes(db, found).items() for w in own]
    back = {id_ for id_, at in later if at > found[id_]}
    return {id_: at for id_, at in found.items() if id_ not in back}


def writes(db: Db, asset_ids: Collection[int]) -> dict[int, list[Written]]:
    """Each asset's writers with their last run, latest first, whether or not they have a source."""
    by_edge = select(_e.target_asset, _f.job_id, _f.observed, _f.last_seen).where(
        db.among(_e.target_asset, asset_ids),
        WRITES_TARGET,
        _LIVE,
        flow_edges.c.edge_id == _e.id,
        _f.id == flow_edges.c.flow_id,
    )
    replacing = select(_a.id, _f.job_id, _f.observed, _f.last_seen).where(
        db.among(_a.id, asset_ids),
        _n.asset_key == _a.key,
        _n.kind != "dropped",
        _f.id == _n.flow_id,
    )
    latest: dict[int, dict[int | None, int]] = {}
    for rows in (by_edge, replacing):
        for asset_id, job_id, observed, at in db.rows(rows.where(_f.observed | _f.standing)):
            own = latest.setdefault(asset_id, {})
            own[job_id] = max(own.get(job_id, 0), at if observed else 0)
    return {
        asset_id: [Written(job, own[job] or None) for job in sorted(own, key=lambda j: -own[j])]
        for asset_id, own in latest.items()
    }


def columns_of_all(db: Db, asset_ids: Collection[int]) -> list[ColumnRow]:
    rows = select(_c.id, _c.asset_id, _c.name).where(db.among(_c.asset_id, asset_ids))
    return sorted(map(ColumnRow._make, db.rows(rows)))


def choosing_own_rows(
    db: Db, asset_ids: Collection[int]
) -> list[tuple[int, int, int | None, str | None]]:
    """The columns by which statements join or filter the table that they write.

    Each comes as the ids of its table, itself and the statement's job, and the `fields` used.
    """
    u = indirect_uses.c
    rows = select(_c.asset_id, _c.id, _f.job_id, u.fields)
    rows = rows.where(u.edge_id == NO_EDGE, _c.id == u.column_id)
    rows = rows.where(_f.observed | _f.standing)
    rows = rows.where(_f.id == u.flow_id, ~was_replaced(_c.asset_id, ("columns",)))
    return db.rows(rows.where(db.among(_c.asset_id, asset_ids)))


def jobs_of_dashboards(db: Db, job_ids: Collection[int]) -> set[int]:
    """Those of the jobs that fill a dashboard."""
    rows = select(_f.job_id).where(db.among(_f.job_id, job_ids), flow_edges.c.flow_id == _f.id)
    rows = rows.where(_e.id == flow_edges.c.edge_id, _a.id == _e.target_asset)
    return set(db.execute(rows.where(_a.kind == AssetKind.DASHBOARD.value)).scalars())


def sources_of_statements(db: Db, source_ids: Collection[int]) -> set[int]:
    """Those of the sources that have given lineage from a query history."""
    ran = exists().where(_f.kind == EvidenceKind.QUERY_HISTORY.value)
    return {
        id_ for id_ in source_ids if db.execute(select(ran.where(_f.source_id == id_))).scalar()
    }
