"""Mending the times, well in the future, that an earlier release took from rows and events."""

from sqlalchemy import ColumnElement, Table, func, select

from collector.model.times import latest_credible
from collector.store.db import Db
from collector.store.merge.removal import settle_flows
from collector.store.tables.catalog import schema_versions
from collector.store.tables.history import runs, sightings
from collector.store.tables.lineage import flows
from collector.store.tables.progress import cursors, syncs


def mend_future_times(db: Db, now: int) -> None:
    """Edges stay. A sighting takes its flow's last real time, or else the time of its sync.

    Only a time that was already in the future when it was stored is touched, so a clock that is
    set back does no harm.
    """
    limit, s = latest_credible(now), sightings.c

    def stored_at(table: Table) -> ColumnElement[int]:
        return select(syncs.c.started_at).where(syncs.c.id == table.c.sync_id).scalar_subquery()

    def is_future(table: Table, time: str) -> ColumnElement[bool]:
        return (table.c[time] > limit) & (table.c[time] > stored_at(table) + (limit - now))

    flow_ids = db.execute(select(flows.c.id).where(flows.c.last_seen > limit)).scalars().all()
    for flow_id in flow_ids:
        real = db.execute(
            select(func.max(s.at)).where(s.flow_id == flow_id, s.at <= limit)
        ).scalar()
        wrong = sightings.update().where(s.flow_id == flow_id, is_future(sightings, "at"))
        db.execute(wrong.values(at=real or stored_at(sightings)))
    settle_flows(db, flow_ids)

    ahead = select(cursors).where(cursors.c.mode == "export", cursors.c.position > limit)
    found = db.execute(ahead).all()
    if flow_ids or found:
        db.execute(runs.delete().where(is_future(runs, "ended_at")))
        wrong = schema_versions.update().where(is_future(schema_versions, "at"))
        db.execute(wrong.values(at=stored_at(schema_versions)))
    for cursor in found:
        last = select(func.max(flows.c.last_seen)).where(flows.c.source_id == cursor.source_id)
        position = min(db.execute(last.where(flows.c.observed)).scalar() or cursor.start, now)
        own = (cursors.c.source_id == cursor.source_id) & (cursors.c.relation == cursor.relation)
        db.execute(
            cursors.update().where(own).values(start=min(cursor.start, position), position=position)
        )
