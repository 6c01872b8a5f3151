"""Which past syncs are still needed, however old they are."""

import pkgutil
from importlib import import_module

from sqlalchemy import func, select

from collector.store import tables
from collector.store.db import Db
from collector.store.reads.filters import WITHDRAWN
from collector.store.tables.base import metadata
from collector.store.tables.lineage import flows
from collector.store.tables.progress import syncs

_s = syncs.c


def unneeded_syncs(db: Db, horizon: int) -> set[int]:
    """Those before the horizon that no row names, and that no source's status rests on."""
    old = select(_s.id).where(_s.id < horizon, _s.status != "running")
    unneeded = set(db.execute(old).scalars())
    latest = select(func.max(_s.id)).group_by(_s.source_id)
    # The one after the last that read some code dates its withdrawal, for questions about the past.
    withdrawn = select(flows.c.source_id, flows.c.last_sync).where(WITHDRAWN).distinct().subquery()
    following = select(func.min(_s.id)).where(
        _s.source_id == withdrawn.c.source_id, _s.id > withdrawn.c.last_sync
    )
    needed = [
        # Forgetting a sync goes back to the one before it.
        latest.where(_s.id < horizon, _s.status != "running"),
        latest.where(_s.status == "succeeded"),
        select(following.scalar_subquery()).select_from(withdrawn),
    ]
    # Every table is asked, so that a new one cannot be overlooked.
    for module in pkgutil.iter_modules(tables.__path__):
        import_module(f"{tables.__name__}.{module.name}")
    for table in metadata.tables.values():
        for column in table.columns:
            if column.name == "sync_id" or column.name.endswith("_sync"):
                needed.append(select(column).where(column < horizon).distinct())
    for rows in needed:
        if unneeded:
            unneeded.difference_update(db.execute(rows).scalars())
    return unneeded
