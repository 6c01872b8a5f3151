"""Finds the tables that others depend on most."""

from sqlalchemy import func, select

from collector.store.db import Db
from collector.store.tables.lineage import edges, flow_edges, flows
from collector.store.tables.progress import sources

# A sample is enough, and keeps this quick however large the store is.
_MOST_EDGES = 2000


def most_read(db: Db, source: str, limit: int) -> list[int]:
    """The ids of the assets that feed the most others, by this source's edges."""
    e, f = edges.c, flows.c
    source_id = select(sources.c.id).where(sources.c.name == source).scalar_subquery()
    own_flows = select(f.id).where(f.source_id == source_id).limit(_MOST_EDGES)
    sample = (
        select(e.source_asset, e.target_asset)
        .where(flow_edges.c.flow_id.in_(own_flows), e.id == flow_edges.c.edge_id)
        .where(e.target_column == 0, e.deleted_at.is_(None))
        .distinct()
        .limit(_MOST_EDGES)
        .subquery()
    )
    feeder = sample.c.source_asset
    ranked = select(feeder).group_by(feeder).order_by(func.count().desc(), feeder)
    return list(db.execute(ranked.limit(limit)).scalars())
