"""Merging lineage that needs no execution: definitions, code, catalogs and declarations."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, select

from collector.model.flows import StaticLineage
from collector.store.db import Db
from collector.store.merge.flows import (
    Seen,
    Writer,
    refine_earlier_flows,
    restore_deleted,
    store_flows,
)
from collector.store.merge.ledger import Merged
from collector.store.tables.history import sightings
from collector.store.tables.lineage import flows


def merge_static_lineage(db: Db, writer: Writer, batch: Collection[StaticLineage]) -> Merged:
    """Unchanged lineage keeps its times. A new version is dated after the one it replaces."""
    if not batch:
        return Merged()
    refined = refine_earlier_flows(db, (item.flow for item in batch))
    owners = {item.owner_key for item in batch}
    versions: dict[int, list[Any]] = {}
    earlier = select(flows.c.id, flows.c.key, flows.c.subject, flows.c.last_seen, flows.c.last_sync)
    for row in db.execute(earlier.where(db.among(flows.c.subject, owners))):
        versions.setdefault(row.subject, []).append(row)

    ids, changed = [], []
    for item in {item.flow.key: item for item in batch}.values():
        known = versions.get(item.owner_key, [])
        own = next((row for row in known if row.key == item.flow.key), None)
        at = _date(item, own, [row for row in known if row is not own], writer)
        if own and at == own.last_seen:
            ids.append(own.id)
        else:
            changed.append(Seen(item.flow, at, at, item.example, item.owner_key))
    stored = store_flows(db, writer, changed)
    db.insert(
        sightings,
        [
            (stored.ids[seen.flow.key], seen.last, 0, 0, writer.sync_id, None, None)
            for seen in changed
        ],
    )
    ids += stored.ids.values()
    replacing = {item.owner_key for item in batch if item.replaces}
    replaced = db.among(flows.c.subject, replacing) & (flows.c.last_sync != writer.sync_id)
    db.execute(flows.update().where(replaced, ~db.among(flows.c.id, ids)).values(standing=False))
    return Merged(refined + stored.new_edges + keep_current(db, writer, ids), ids)


def keep_current(db: Db, writer: Writer, flow_ids: Collection[int]) -> list[int]:
    """Notes that this sync has read them. Returns the deleted edges that this brings back."""
    if flow_ids:
        current = flows.update().where(db.among(flows.c.id, flow_ids))
        db.execute(current.values(standing=True, last_sync=writer.sync_id))
    return restore_deleted(db, dict.fromkeys(flow_ids, writer.now))


def standing_flows(db: Db, keys: Collection[int]) -> list[int]:
    """The ids of those that are current."""
    found = select(flows.c.id).where(db.among(flows.c.key, keys), flows.c.standing)
    return list(db.execute(found).scalars())


def _date(item: StaticLineage, own: Any, others: list[Any], writer: Writer) -> int:
    # Versions that were last read in the same sync are all current, and replace nothing.
    replaced_at = [
        row.last_seen
        for row in others
        if row.last_sync != writer.sync_id and (own is None or row.last_sync > own.last_sync)
    ]
    dates = [at for at in (item.changed_at, own and own.last_seen) if at is not None]
    if dates and max(dates) > max(replaced_at, default=-1):
        return int(max(dates))
    return int(max([writer.now, *(at + 1 for at in replaced_at)]))


def current_owners(db: Db, source_id: int, relation: str) -> set[int]:
    """The `owner_key` of all current lineage from one relation."""
    return {
        row.subject
        for row in db.execute(select(flows.c.subject).where(_current(source_id, relation)))
    }


def unread_places(db: Db, writer: Writer, relation: str) -> list[tuple[int, str]]:
    """The `owner_key` and statement id of the current lineage that this sync has not given."""
    rows = select(flows.c.subject, flows.c.statement_id).where(
        _current(writer.source_id, relation), flows.c.last_sync != writer.sync_id
    )
    return [(owner, place or "") for owner, place in db.execute(rows)]


def withdraw_unread(db: Db, writer: Writer, relation: str, kept: Collection[int] = ()) -> None:
    """After a complete read, marks what it did not include as not current. The edges stay.

    `kept` has the `owner_key` of what the read left out as unchanged.
    """
    unread = flows.update().where(
        _current(writer.source_id, relation), flows.c.last_sync != writer.sync_id
    )
    if kept:
        unread = unread.where(~db.among(flows.c.subject, kept))
    db.execute(unread.values(standing=False))


def _current(source_id: int, relation: str) -> ColumnElement[bool]:
    return (flows.c.source_id == source_id) & (flows.c.relation == relation) & flows.c.standing
