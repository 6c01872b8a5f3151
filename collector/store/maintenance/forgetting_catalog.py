"""Taking back what a source's catalog said."""

from collections.abc import Collection

import orjson
from sqlalchemy import exists, or_, select

from collector.model.keys import key_of
from collector.model.names import search_key
from collector.store.db import Db
from collector.store.merge.interning import KNOWN_BY_MENTION, indexed
from collector.store.merge.removal import remove_unused_assets
from collector.store.tables.catalog import assets, columns, listings, namespaces, schema_versions
from collector.store.tables.lineage import edges, indirect_uses
from collector.store.tables.progress import sources


def forget_listings(
    db: Db, source_id: int, sync_id: int | None = None, *, heir: int | None = None
) -> None:
    """Those of the source, or of one sync. `heir` is a later sync that read a catalog too."""
    if sync_id is not None and heir is not None:
        _hand_over(db, sync_id, heir)
    touched: set[int] = set()
    for table in (listings, schema_versions):
        own = table.delete().where(table.c.source_id == source_id)
        own = own if sync_id is None else own.where(table.c.sync_id == sync_id)
        touched.update(db.execute(own.returning(table.c.asset_id)).scalars())
    _match_columns_keys(db, source_id, touched)
    unlisted = assets.update().where(
        db.among(assets.c.id, touched), ~exists().where(listings.c.asset_id == assets.c.id)
    )
    is_external = assets.c.kind.not_in([kind.value for kind in KNOWN_BY_MENTION])
    db.execute(unlisted.values(external=is_external, owner=None, label=None, url=None))
    remove_unused_assets(db, touched)
    remove_unused_columns(db, touched)


def _hand_over(db: Db, sync_id: int, heir: int) -> None:
    """Listing an asset again leaves no trace, so assets that still have lineage stay listed."""
    for table in (listings, schema_versions):
        ends = edges.c.source_asset, edges.c.target_asset
        has_lineage = or_(*(exists().where(end == table.c.asset_id) for end in ends))
        own = table.update().where(table.c.sync_id == sync_id, has_lineage)
        if table is schema_versions:
            own = own.where(~table.c.from_ddl)
        db.execute(own.values(sync_id=heir))


def _match_columns_keys(db: Db, source_id: int, asset_ids: Collection[int]) -> None:
    """A listing's key must tell of the version that is left, or the next read would skip it."""
    v = schema_versions.c
    left = select(v.asset_id, v.columns).where(v.source_id == source_id, ~v.from_ddl)
    latest = dict(db.execute(left.where(db.among(v.asset_id, asset_ids)).order_by(v.at)).all())
    keys = {id_: key_of(latest[id_]) if id_ in latest else None for id_ in asset_ids}
    listed = select(listings.c.asset_id).where(
        listings.c.source_id == source_id, db.among(listings.c.asset_id, asset_ids)
    )
    db.update(
        listings,
        [
            {"asset_id": id_, "source_id": source_id, "columns_key": keys[id_]}
            for id_ in db.execute(listed).scalars().all()
        ],
    )


def remove_unused_columns(db: Db, asset_ids: Collection[int]) -> None:
    """Columns of these assets that no edge uses and no catalog lists."""
    c, e, v = columns.c, edges.c, schema_versions.c
    versions = select(v.asset_id, v.columns).where(db.among(v.asset_id, asset_ids), ~v.from_ddl)
    listed = {
        (asset_id, indexed(search_key(name)))
        for asset_id, described in db.execute(versions)
        for name, _ in orjson.loads(described)
    }
    unused = select(c.id, c.asset_id, c.search_name).where(
        db.among(c.asset_id, asset_ids),
        ~exists().where(e.source_asset == c.asset_id, e.source_column == c.id),
        ~exists().where(e.target_asset == c.asset_id, e.target_column == c.id),
        ~exists().where(indirect_uses.c.column_id == c.id),
    )
    gone = [row.id for row in db.execute(unused) if row[1:] not in listed]
    db.execute(columns.delete().where(db.among(c.id, gone)))


def forget_namespace(db: Db, source_id: int) -> None:
    """Its aliases and case rules go, unless another source or an asset is left there."""
    name = db.execute(select(sources.c.namespace).where(sources.c.id == source_id)).scalar()
    if name is None:
        return
    db.execute(
        namespaces.delete().where(
            (namespaces.c.name == name) | (namespaces.c.alias_of == name),
            ~exists().where(sources.c.namespace == name, sources.c.id != source_id),
            ~exists().where(assets.c.namespace == name),
        )
    )
