"""Merging lineage that stands without a run: definitions, code, catalogs and declarations."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import select

from collector.model.flows import StaticLineage
from collector.store.db import Db
from collector.store.merge.flows import Seen, Writer, restore_deleted, store_flows
from collector.store.merge.ledger import Merged
from collector.store.tables.history import sightings
from collector.store.tables.lineage import flows


def merge_static_lineage(db: Db, writer: Writer, claims: Collection[StaticLineage]) -> Merged:
    """A claim read again keeps its times. A changed one is dated after the one it replaces."""
    if not claims:
        return Merged()
    subjects = {claim.subject for claim in claims}
    versions: dict[int, list[Any]] = {}
    earlier = select(flows.c.id, flows.c.key, flows.c.subject, flows.c.last_seen, flows.c.last_sync)
    for row in db.execute(earlier.where(db.among(flows.c.subject, subjects))):
        versions.setdefault(row.subject, []).append(row)

    ids, changed = [], []
    for claim in {claim.flow.key: claim for claim in claims}.values():
        known = versions.get(claim.subject, [])
        own = next((row for row in known if row.key == claim.flow.key), None)
        at = _date(claim, own, [row for row in known if row is not own], writer)
        if own and at == own.last_seen:
            ids.append(own.id)
        else:
            changed.append(Seen(claim.flow, at, at, claim.example, claim.subject))
    stored = store_flows(db, writer, changed)
    db.insert(
        sightings,
        [
            (stored.ids[seen.flow.key], seen.last, 0, 0, writer.sync_id, None, None)
            for seen in changed
        ],
    )
    ids += stored.ids.values()
    replaced = db.among(flows.c.subject, subjects) & (flows.c.last_sync != writer.sync_id)
    db.execute(flows.update().where(replaced, ~db.among(flows.c.id, ids)).values(standing=False))
    current = flows.update().where(db.among(flows.c.id, ids))
    db.execute(current.values(standing=True, last_sync=writer.sync_id))
    restored = restore_deleted(db, dict.fromkeys(ids, writer.now))
    return Merged(stored.new_edges + restored, ids)


def _date(claim: StaticLineage, own: Any, others: list[Any], writer: Writer) -> int:
    # Versions that were last read together stand side by side, and replace nothing.
    rivals = [
        row.last_seen
        for row in others
        if row.last_sync != writer.sync_id and (own is None or row.last_sync > own.last_sync)
    ]
    dates = [at for at in (claim.changed_at, own and own.last_seen) if at is not None]
    if dates and max(dates) > max(rivals, default=-1):
        return int(max(dates))
    return int(max([writer.now, *(at + 1 for at in rivals)]))


def withdraw_unread(db: Db, writer: Writer, relation: str) -> None:
    """After a complete read: claims that it did not repeat no longer stand. Their edges stay."""
    unread = flows.update().where(
        flows.c.source_id == writer.source_id,
        flows.c.relation == relation,
        flows.c.standing,
        flows.c.last_sync != writer.sync_id,
    )
    db.execute(unread.values(standing=False))
