"""Undoing one sync's work on cursors, claims and the ledger, while other syncs' work stays."""

import json
from collections import Counter
from typing import NamedTuple, Self

from sqlalchemy import func, select

from collector.store.db import Db
from collector.store.merge.execution_counts import Reporters, adjust_execution_counts, reporters
from collector.store.merge.ledger import ledger_entries
from collector.store.merge.removal import settle_flows
from collector.store.state.progress import Cursor, cursors_of, save_cursor
from collector.store.tables.history import ledger, sightings
from collector.store.tables.lineage import flows
from collector.store.tables.progress import cursor_marks, cursors, syncs

_PAGE = 20_000


class Undone(NamedTuple):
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


def rewind_cursors(db: Db, sync: Undone) -> None:
    """The next sync reads again what this one read, but for a backfill before the first start."""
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


def _rewound(db: Db, sync: Undone, cursor: Cursor, mark: Cursor | None) -> Cursor:
    if mark is None:
        return cursor._replace(position=cursor.start)
    start, s = max(cursor.start, mark.start), sightings.c
    # It may have found rows behind the cursor: late ones, or ones that it understood better.
    found = select(func.min(s.at)).where(s.sync_id == sync.id, s.execution != 0, s.at >= start)
    position = min(cursor.position, mark.position, db.execute(found).scalar() or mark.position)
    return cursor._replace(start=min(start, position), position=position)


def withdraw_claims(db: Db, sync: Undone) -> None:
    """A claim that a later sync repeated stays. One that this sync replaced stands again."""
    s, f = sightings.c, flows.c
    claims = (f.source_id == sync.source_id) & f.subject.is_not(None)
    made = (s.sync_id == sync.id) & (s.execution == 0)
    touched = select(f.id, f.subject, f.last_sync).where(f.id.in_(select(s.flow_id).where(made)))
    found = db.execute(touched).all()
    if repeated := [flow.id for flow in found if flow.last_sync > sync.id]:
        heir = func.coalesce(sync.next, sync.id)
        db.execute(
            sightings.update().where(made, db.among(s.flow_id, repeated)).values(sync_id=heir)
        )
        first = flows.update().where(db.among(f.id, repeated), f.first_sync == sync.id)
        db.execute(first.values(first_sync=heir))
    db.execute(sightings.delete().where(made))
    withdrawn = [flow for flow in found if flow.last_sync <= sync.id]
    settle_flows(db, [flow.id for flow in withdrawn])
    if sync.previous is not None:
        reread = flows.update().where(claims, f.last_sync == sync.id)
        db.execute(reread.values(last_sync=sync.previous))
    if sync.next is None:
        unread = flows.update().where(claims, f.last_sync == sync.previous)
        db.execute(unread.values(standing=True))
        versions = flows.alias()
        newest = select(func.max(versions.c.last_sync)).where(versions.c.subject == f.subject)
        replaced = flows.update().where(db.among(f.subject, {flow.subject for flow in withdrawn}))
        db.execute(replaced.values(standing=f.last_sync == newest.scalar_subquery()))


def withdraw_rows(db: Db, sync: Undone) -> None:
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
