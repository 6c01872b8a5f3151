"""Taking reads out of the store, for `lineage forget` and for retention."""

from collections.abc import Collection

from sqlalchemy import exists, func, select

from collector.store.db import Db
from collector.store.merge.removal import remove_unused_assets
from collector.store.packing import pack_totals, unpack_totals
from collector.store.tables.reads import (
    read_ledger,
    read_periods,
    read_sets,
    read_targets,
    read_totals,
    readers,
)


def first_read_by(db: Db, sync_id: int, since: int) -> int | None:
    """The earliest time from `since` on at which the sync may have counted a read."""
    c = read_ledger.c
    own = select(func.min(c.first_at)).where(c.sync_id == sync_id, c.last_at >= since)
    first: int | None = db.execute(own).scalar()
    return None if first is None else max(first, since)


def forget_reads(db: Db, source_id: int, sync_id: int | None = None) -> set[int]:
    """Those of a source, or of one of its syncs. Returns the assets that lost any."""
    r = read_totals.c
    own = r.set_id.in_(select(read_sets.c.id).where(read_sets.c.source_id == source_id))
    if sync_id is None:
        db.execute(read_totals.delete().where(own))
    else:
        touched = select(r.set_id).where(own, r.last_sync >= sync_id).distinct()
        for set_id in db.execute(touched).scalars().all():
            _take_back(db, set_id, sync_id)
    for table in (read_ledger, read_periods):
        rows = table.delete().where(table.c.source_id == source_id)
        db.execute(rows if sync_id is None else rows.where(table.c.sync_id == sync_id))
    asset_ids = remove_unread_sets(db)
    remove_idle_readers(db)
    return asset_ids


def _take_back(db: Db, set_id: int, sync_id: int) -> None:
    r = read_totals.c
    touched = read_totals.delete().where(r.set_id == set_id, r.last_sync >= sync_id)
    rows = []
    for row in db.execute(touched.returning(*r)).all():
        if left := [t for t in unpack_totals(row.totals, row.first_day) if t[0] != sync_id]:
            packed = pack_totals(left, row.first_day)
            sync_ids, _, times, _ = zip(*left, strict=True)
            rows.append((*row[:3], max(times), max(sync_ids), len(packed), packed))
    db.insert(read_totals, rows)


def remove_unread_sets(db: Db) -> set[int]:
    """Removes the sets without totals, and the assets that only they named. Returns all theirs."""
    empty = read_sets.delete().where(~exists().where(read_totals.c.set_id == read_sets.c.id))
    set_ids: Collection[int] = db.execute(empty.returning(read_sets.c.id)).scalars().all()
    if not set_ids:
        return set()
    theirs = read_targets.delete().where(db.among(read_targets.c.set_id, set_ids))
    asset_ids = set(db.execute(theirs.returning(read_targets.c.asset_id)).scalars())
    remove_unused_assets(db, asset_ids)
    return asset_ids


def remove_idle_readers(db: Db) -> None:
    """A person's name goes with their last read."""
    idle = set(db.execute(select(readers.c.id)).scalars())
    rows = select(read_totals.c.totals, read_totals.c.first_day).execution_options(yield_per=1000)
    with db.execute(rows) as found:
        for packed, first_day in found:
            idle.difference_update(id_ for _, id_, _, _ in unpack_totals(packed, first_day))
            if not idle:
                return
    db.execute(readers.delete().where(db.among(readers.c.id, idle)))


def join_periods(db: Db, before_sync: int) -> None:
    """Adds each period of an earlier sync to its relation's next one, where the two touch."""
    latest: dict[tuple[int, str, bool], tuple[int, int, int]] = {}
    joined, widened = [], []
    for row in db.execute(select(read_periods).order_by(read_periods.c.sync_id)).all():
        key, start, end = (row.source_id, row.relation, row.collected), row.start, row.end
        earlier = latest.get(key)
        if earlier and earlier[0] < before_sync and earlier[1] <= end and start <= earlier[2]:
            start, end = min(start, earlier[1]), max(end, earlier[2])
            joined.append((earlier[0], row.relation))
            widened.append(row._asdict() | {"start": start, "end": end})
        latest[key] = row.sync_id, start, end
    db.update(read_periods, widened)
    db.delete(read_periods, ("sync_id", "relation"), joined)
