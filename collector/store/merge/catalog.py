"""What catalogs list, and the versions of each table's columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from sys import intern
from typing import NamedTuple

import orjson
from sqlalchemy import literal, select

from collector.model.keys import asset_key, key_of, storable_json
from collector.model.lookups import url_answer
from collector.model.names import AssetName
from collector.model.records import Asset, Column
from collector.model.times import to_micros
from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.merge.interning import asset_ids, column_ids
from collector.store.tables.catalog import assets, indexed, listings, namespaces, schema_versions
from collector.store.tables.progress import FROM_EVENTS


class DdlVersion(NamedTuple):
    """A table's columns from `at` on, as a statement left them. None: no longer known."""

    at: int
    columns: tuple[str, ...] | None
    # The columns until then. A last "*" stands for others, and for an unknown order.
    earlier: tuple[str, ...] | None = None
    types: tuple[tuple[str, str], ...] = ()


@dataclass(slots=True)
class TableHistory:
    """All that the store knows of one table's columns."""

    listed: bool = False
    columns: tuple[str, ...] | None = None
    # When a catalog first showed these columns.
    listed_at: int = 0
    ddl: list[DdlVersion] = field(default_factory=list)
    # The catalog's (column, type), where it gives one.
    types: tuple[tuple[str, str], ...] = ()


def merge_assets(
    db: Db, writer: Writer, listed: Sequence[Asset], *, only_new: bool = False
) -> None:
    """Names carry their namespace. Entries that have not changed cost no write."""
    if not listed:
        return
    by_name = {asset.name: with_url_as_version(asset) for asset in listed}
    ids = asset_ids(db, dict.fromkeys(by_name))
    own = select(listings).where(listings.c.source_id == writer.source_id)
    found = db.execute(own.where(db.among(listings.c.asset_id, list(ids.values()))))
    before = {row.asset_id: row for row in found}
    entries, changed, reshaped = [], [], []
    for name, asset in by_name.items():
        old = before.get(ids[name])
        described = (asset.kind, asset.owner, asset.label, asset.url, asset.location)
        entry_key = key_of(*[part or "" for part in described])
        old_columns = old.columns_key if old else None
        columns_key = key_of(storable_json(asset.columns)) if asset.columns else old_columns
        if old and (only_new or (old.entry_key, old.columns_key) == (entry_key, columns_key)):
            continue
        location = asset_key(AssetName(asset.location).within("")) if asset.location else None
        entries.append(
            (ids[name], writer.source_id, writer.sync_id, entry_key, columns_key, location)
        )
        changed.append(asset)
        if columns_key != old_columns:
            reshaped.append(asset)
    db.upsert(listings, entries, update=("entry_key", "columns_key", "location_key"))
    _describe(db, {ids[asset.name]: asset for asset in changed})
    _add_catalog_versions(db, writer, reshaped, ids)


def with_url_as_version(asset: Asset) -> Asset:
    """A stage's versions hold its URL. Unlike a table's location, it is no other name for it."""
    if not asset.name.is_stage:
        return asset
    url = AssetName(asset.location).within("").label if asset.location else None
    return replace(asset, columns=tuple(map(Column, url_answer(url).columns)), location=None)


def _describe(db: Db, listed: dict[int, Asset]) -> None:
    changes = []
    a = assets.c
    found = select(a.id, a.kind, a.owner, a.label, a.url).where(db.among(a.id, listed))
    for id_, *stored in db.rows(found):
        asset = listed[id_]
        # A list of columns alone calls everything a table; it does not unmake a view.
        kind = None if asset.kind == "table" and asset.changed_at is None else str(asset.kind)
        given = kind, asset.owner, asset.label, asset.url
        if (described := [new or old for new, old in zip(given, stored, strict=True)]) != stored:
            changes.append(dict(zip(found.selected_columns.keys(), (id_, *described), strict=True)))
    db.update(assets, changes)
    if listed:
        db.execute(assets.update().where(db.among(a.id, listed), a.external).values(external=False))


def _add_catalog_versions(
    db: Db, writer: Writer, reshaped: Sequence[Asset], ids: dict[AssetName, int]
) -> None:
    if not reshaped:
        return
    tables = [asset for asset in reshaped if not asset.name.is_stage]
    column_ids(db, {a.name: [c.name for c in a.columns or ()] for a in tables}, ids)
    v = schema_versions.c
    # Columns known from events are dropped once a catalog lists the table.
    stand_ins = v.source_id.in_(FROM_EVENTS) & literal(writer.source_id).not_in(FROM_EVENTS)
    own = db.among(v.asset_id, [ids[a.name] for a in reshaped])
    db.execute(schema_versions.delete().where(own, stand_ins))
    dated = (
        select(v.asset_id, v.at).where(~v.from_ddl, v.source_id == writer.source_id).order_by(v.at)
    )
    latest = dict(db.execute(dated.where(own)).all())
    rows = []
    for asset, id_ in zip(reshaped, db.new_ids(schema_versions.name, len(reshaped)), strict=True):
        at = to_micros(asset.changed_at) if asset.changed_at else writer.now
        if at <= latest.get(ids[asset.name], -1):
            at = max(writer.now, latest[ids[asset.name]] + 1)
        described = storable_json(asset.columns)
        rows.append((id_, ids[asset.name], at, False, described, None, *writer[:2], None))
    db.insert(schema_versions, rows)


def add_ddl_versions(
    db: Db, writer: Writer, versions: Sequence[tuple[AssetName, DdlVersion]]
) -> None:
    ids = asset_ids(db, dict.fromkeys(name for name, _ in versions)) if versions else {}
    # So that a column which nothing reads or writes can be asked about.
    created = {name: list(v.columns) for name, v in versions if v.columns and not name.is_stage}
    column_ids(db, created, ids)
    new_ids = db.new_ids(schema_versions.name, len(versions))
    db.insert(
        schema_versions,
        [
            (
                id_,
                ids[name],
                version.at,
                True,
                storable_json([(c, None) for c in version.columns]) if version.columns else None,
                storable_json(version.earlier) if version.earlier else None,
                *writer[:2],
                storable_json(version.types) if version.types else None,
            )
            for (name, version), id_ in zip(versions, new_ids, strict=True)
        ],
    )


def tables_ending_in(db: Db, last_parts: Collection[str]) -> dict[AssetName, TableHistory]:
    """Tables that a catalog or DDL tells of, by the `last_part` of their names."""
    v = schema_versions.c
    # An event may list only some columns, in its own order, so SQL is not read against them.
    versions = (v.asset_id == assets.c.id) & v.source_id.not_in(FROM_EVENTS)
    rows = db.execute(
        select(assets.c.name, assets.c.namespace, assets.c.external)
        .add_columns(v.at, v.from_ddl, v.columns, v.earlier, v.types)
        .select_from(assets)
        .outerjoin(schema_versions, versions)
        .where(db.among(assets.c.last_part, [indexed(part) for part in last_parts]))
        .order_by(v.at, v.id)
    )
    found: dict[AssetName, TableHistory] = {}
    for name, namespace, external, at, from_ddl, described, earlier, typed in rows:
        if external and at is None:
            continue
        table = found.setdefault(AssetName(name, namespace), TableHistory(listed=not external))
        listed = orjson.loads(described) if described else []
        names = tuple([intern(column) for column, _ in listed]) or None
        types = tuple([(c, kind) for c, kind in (orjson.loads(typed) if typed else listed) if kind])
        if from_ddl:
            before = earlier and tuple(orjson.loads(earlier))
            table.ddl.append(DdlVersion(at, names, before, types))
        elif names and names != table.columns:
            table.columns, table.listed_at, table.types = names, at, types
        elif types:
            table.types = types
    return found


def table_at(db: Db, path: AssetName) -> AssetName | None:
    """The table whose files hold `path`: the longest location that it lies within."""
    parts = path.name.split("/")
    within = [AssetName("/".join(parts[:n]), path.namespace) for n in range(len(parts), 0, -1)]
    keys = [asset_key(location) for location in within]
    rows = db.execute(
        select(listings.c.location_key, assets.c.name, assets.c.namespace)
        .join(assets, assets.c.id == listings.c.asset_id)
        .where(db.among(listings.c.location_key, keys))
    ).all()
    for key in keys:
        if tables := {AssetName(*row[1:]) for row in rows if row.location_key == key}:
            return tables.pop() if len(tables) == 1 else None
    return None


def register_namespace(db: Db, name: str, dialect: str | None, aliases: Sequence[str]) -> None:
    """Lets lineage from elsewhere find this namespace's assets, under its case rules."""
    if dialect is not None:
        db.upsert(namespaces, [(name, dialect, None)], update=("dialect", "alias_of"))
    rows = [(alias, dialect, name) for alias in aliases if alias != name]
    db.upsert(namespaces, rows, update=("dialect", "alias_of"))


def namespace_aliases(db: Db) -> dict[str, str]:
    """Every known namespace and alias, with the namespace that it stands for."""
    found = db.execute(select(namespaces.c.name, namespaces.c.alias_of))
    return {name: alias_of or name for name, alias_of in found}
