"""Which assets' lineage another tool has not been told of yet."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import func, select, union

from collector.model.keys import asset_key
from collector.model.names import AssetName
from collector.model.records import Origin
from collector.store.db import Db
from collector.store.tables.catalog import assets
from collector.store.tables.exchange import forward_cursors, forwarded
from collector.store.tables.lineage import edges, flow_edges, flows, supersessions
from collector.store.tables.progress import sources

_a, _e, _f = assets.c, edges.c, flows.c


class Due(NamedTuple):
    name: AssetName
    # Of the last event that the tool took for it.
    digest: int | None = None
    was_tried: bool = False


class Sent(NamedTuple):
    name: AssetName
    digest: int | None
    # None keeps it due.
    marks: int | None


def begin(db: Db, source_id: int, choice: int, *, afresh: bool) -> int:
    """The revision up to which everything was looked at."""
    c = forward_cursors.c
    own = select(c.revision).where(c.source_id == source_id, c.choice == choice)
    revision: int | None = db.execute(own).scalar()
    if revision is not None and not afresh:
        return revision
    db.delete(forwarded, ("source_id",), [(source_id,)])
    db.upsert(forward_cursors, [(source_id, choice, 0)], update=("choice", "revision"))
    return 0


def move_cursor(db: Db, source_id: int, revision: int) -> None:
    db.update(forward_cursors, [{"source_id": source_id, "revision": revision}])


def latest_revision(db: Db) -> int:
    return db.execute(select(func.max(_f.revision))).scalar() or 0


def due_assets(
    db: Db, source_id: int, since: int, origins: Collection[str], skip: Collection[str]
) -> list[Due]:
    """Assets whose lineage may have changed. Refused ones come last, so they block no other."""
    rows = select(forwarded, _a.id).outerjoin(assets, _a.key == forwarded.c.asset_key)
    tried = {
        AssetName(row.name, row.namespace): row
        for row in db.execute(rows.where(forwarded.c.source_id == source_id))
    }
    marks = edge_marks(db, [row.id for row in tried.values() if row.id])
    names = _touched(db, since, origins, skip)
    names.update(name for name, row in tried.items() if row.marks != marks.get(row.id, 0))
    refused = {name for name, row in tried.items() if row.marks is None}
    return [
        Due(name, tried[name].digest, True) if name in tried else Due(name)
        for name in sorted(names, key=lambda name: (name in refused, name))
    ]


def _touched(db: Db, since: int, origins: Collection[str], skip: Collection[str]) -> set[AssetName]:
    """The targets of flows seen since, and of the edges that those flows end."""
    skipped = select(sources.c.id).where(db.among(sources.c.name, skip))
    sent_by_skipped = (_f.origin == Origin.EVENT.value) & db.among(
        func.coalesce(_f.user_name, ""), skip
    )
    news = select(_f.id).where(
        _f.revision > since,
        db.among(_f.origin, origins),
        _f.source_id.not_in(skipped),
        ~sent_by_skipped,
    )
    held = select(flow_edges.c.edge_id).where(flow_edges.c.flow_id.in_(news))
    ended = select(_a.id).where(
        _a.key == supersessions.c.asset_key, supersessions.c.flow_id.in_(news)
    )
    dropped = ended.where(supersessions.c.kind == "dropped")
    targets = union(
        select(_e.target_asset).where(_e.id.in_(held)),
        select(_e.target_asset).where(_e.source_asset.in_(dropped)),
        ended,
    )
    named = assets.alias()
    found = db.execute(select(named.c.name, named.c.namespace).where(named.c.id.in_(targets)))
    return {AssetName(*row) for row in found}


def edge_marks(db: Db, asset_ids: Collection[int]) -> dict[int, int]:
    """Removing an edge leaves no revision, but it changes this sum."""
    sums = select(_e.target_asset, func.sum(_e.id)).group_by(_e.target_asset)
    live = sums.where(db.among(_e.target_asset, asset_ids), _e.deleted_at.is_(None))
    return {asset_id: int(total) for asset_id, total in db.execute(live)}


def assets_named(db: Db, names: Collection[AssetName]) -> dict[AssetName, tuple[int, str]]:
    """The id and kind of each that exists."""
    rows = select(_a.name, _a.namespace, _a.id, _a.kind)
    found = db.execute(rows.where(db.among(_a.key, [asset_key(name) for name in names])))
    return {AssetName(name, namespace): (id_, kind) for name, namespace, id_, kind in found}


def note_sent(db: Db, source_id: int, sent: Collection[Sent]) -> None:
    rows = [
        (source_id, asset_key(n), n.namespace, n.name, digest, mark) for n, digest, mark in sent
    ]
    db.upsert(forwarded, rows, update=("digest", "marks"))
