"""Maps the names in events and declarations to the names under which assets are stored."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import exists, func, select

from collector.dialects import DIALECTS, Dialect
from collector.model.names import AssetKind, AssetName, last_part, search_key
from collector.model.records import Asset
from collector.store.db import Db
from collector.store.merge.catalog import table_at
from collector.store.naming.namespaces import Namespaces
from collector.store.tables.catalog import assets, columns, indexed, listings, schema_versions
from collector.store.tables.progress import FROM_EVENTS

# Spark names Unity Catalog without saying which workspace's.
_ANY_ACCOUNT = {
    name: dialect
    for dialect in DIALECTS.values()
    if (name := dialect.interop.any_account_namespace)
}
_COLON_NAME = re.compile(r"([^.:]+):([^.:]+\.[^.:]+)")
_PLAIN_COLUMN = re.compile(r"[^\W\d][\w$]*|\".+\"")

_a, _v = assets.c, schema_versions.c
_STORED_ASSETS = select(
    _a.name,
    _a.namespace,
    _a.id,
    _a.kind,
    _a.owner,
    exists().where(listings.c.asset_id == _a.id, listings.c.source_id.not_in(FROM_EVENTS)),
    select(func.max(_v.at)).where(_v.asset_id == _a.id, ~_v.from_ddl).scalar_subquery(),
)


class StoredAsset(NamedTuple):
    name: AssetName
    id: int
    kind: str
    owner: str | None
    # Listed by something other than events.
    in_catalog: bool
    # When its columns were last listed.
    described_at: int | None


class Directory:
    """The store's namespaces, assets and columns, as of one transaction."""

    def __init__(self, db: Db, configured: Mapping[str, str] | None = None) -> None:
        self.db = db
        self.namespaces = Namespaces(db, configured)
        self._assets: dict[str, list[StoredAsset]] = {}
        self._columns: dict[AssetName, dict[str, list[str]]] = {}
        # Tables by their locations, which this transaction has yet to store.
        self._locations: dict[AssetName, AssetName] = {}

    def add_locations(self, tables: Iterable[Asset]) -> list[AssetName]:
        """Returns the locations that were not known to be a table's."""
        found = {AssetName(t.location).within(""): t.name for t in tables if t.location}
        new = {path: name for path, name in found.items() if table_at(self.db, path) is None}
        self._locations |= new
        return list(new)

    def _table_at(self, path: AssetName) -> AssetName | None:
        parts = path.name.split("/")
        folders = (path._replace(name="/".join(parts[:n])) for n in range(len(parts), 0, -1))
        added = (self._locations[folder] for folder in folders if folder in self._locations)
        return table_at(self.db, path) or next(added, None)

    def load(self, names: Iterable[str]) -> None:
        """One query for many names, ahead of their use."""
        if wanted := {last_part(name) for name in names} - self._assets.keys():
            self._assets.update({part: [] for part in wanted})
            for asset in _assets_ending_in(self.db, wanted):
                self._assets.setdefault(last_part(asset.name.name), []).append(asset)

    def _like(self, name: str) -> list[StoredAsset]:
        self.load([name])
        key = search_key(name)
        return [a for a in self._assets[last_part(name)] if search_key(a.name.name) == key]

    def stored(self, name: AssetName) -> StoredAsset | None:
        return next((asset for asset in self._like(name.name) if asset.name == name), None)

    def asset(self, given: AssetName, tables: Iterable[AssetName] = ()) -> AssetName:
        """`tables` are its symlinks. A warehouse's table is preferred to any other name."""
        own = self._plain(given)
        if self.namespaces.dialect(own.namespace):
            return own
        linked = [self._table(table) for table in tables]
        in_warehouse = next(
            (name for name in linked if self.namespaces.dialect(name.namespace)), None
        )
        if in_warehouse or own.implied_kind is not AssetKind.PATH:
            return in_warehouse or own
        return self._table_at(own) or next(iter(linked), own)

    def _plain(self, given: AssetName) -> AssetName:
        name, namespace = given.name.strip(), self.namespaces.meant(given.namespace)
        if not self.namespaces.dialect(namespace) and (path := path_in(namespace, name)):
            return path
        return self._table(given)

    def _table(self, given: AssetName) -> AssetName:
        name, namespace = given.name.strip(), self.namespaces.meant(given.namespace)
        if namespace in _ANY_ACCOUNT or AssetName(namespace).is_location:
            namespace = self._workspace_of(name, namespace)
        dialect = self.namespaces.dialect(namespace)
        if dialect is None:
            return AssetName(name, namespace)
        if dialect.interop.colon_after_database and (legacy := _COLON_NAME.fullmatch(name)):
            name = ".".join(legacy.groups())
        if dialect.interop.many_servers and self.stored(AssetName(name, namespace)):
            return AssetName(name, namespace)
        parsed = dialect.parse(name, stored=_is_exact(name, dialect)).within(namespace)
        return self._as_stored(parsed, dialect) if parsed.name else AssetName(name, namespace)

    def _workspace_of(self, name: str, namespace: str) -> str:
        """For a symlink that names no workspace, or names the table's storage in its place."""
        named = _ANY_ACCOUNT.get(namespace)
        if not named and not (path_in(namespace, "") and name.count(".") == 2):
            return namespace
        holders = {asset.name.namespace for asset in self._like(name)}
        dialects = [named] if named else _ANY_ACCOUNT.values()
        found = [own for d in dialects for own in self.namespaces.of_dialect(d) if own in holders]
        if named and not found:
            found = self.namespaces.homes(named)
        return found[0] if len(found) == 1 else namespace

    def _as_stored(self, name: AssetName, dialect: Dialect) -> AssetName:
        """Producers change the case of names, so a single match in another case is accepted."""
        if self.stored(name):
            return name
        # A workspace's own metastore is collected under a namespace of its own.
        homes = name.namespace, f"hive://{name.namespace.partition('://')[2]}"
        alike = [asset for asset in self._like(name.name) if asset.name.namespace in homes]
        if dialect.table_case == "kept":
            alike = [asset for asset in alike if asset.in_catalog]
        return alike[0].name if len(alike) == 1 else name

    def column(self, asset: AssetName, given: str) -> str:
        dialect = self.namespaces.dialect(asset.namespace)
        if dialect is None:
            return given
        if "." in given and search_key(given) not in self._columns_of(asset):
            # A struct's field counts as its column.
            outer = given.partition(".")[0]
            given = outer if search_key(outer) in self._columns_of(asset) else given
        if not dialect.quotes_keep_case:
            return given.strip(dialect.quote) or given
        folded = dialect.typed(given) if _PLAIN_COLUMN.fullmatch(given) else given
        alike = self._columns_of(asset).get(search_key(given), [])
        if dialect.interop.many_servers and given in alike:
            return given
        if not alike and _is_exact(given, dialect):
            return given.strip(dialect.quote) or given
        if folded in alike or not alike:
            return folded
        return alike[0] if len(alike) == 1 else given if given in alike else folded

    def _columns_of(self, asset: AssetName) -> dict[str, list[str]]:
        if asset not in self._columns:
            stored, found = self.stored(asset), self._columns.setdefault(asset, {})
            for name in _column_names(self.db, stored.id) if stored else ():
                found.setdefault(search_key(name), []).append(name)
        return self._columns[asset]


def _is_exact(given: str, dialect: Dialect) -> bool:
    """Tools read `Orders` from such a server's catalog, where `ORDERS` is a person's spelling."""
    return dialect.interop.many_servers and not given.isupper()


def path_in(namespace: str, name: str) -> AssetName | None:
    """None unless the namespace is a file system's or a bucket's."""
    scheme, _, rest = namespace.partition(":")
    if AssetName(name).is_location and not name.startswith("/"):
        uri = name
    else:
        # The workspace in a DBFS namespace is no part of the collected name.
        root = "" if scheme == "dbfs" and rest.startswith("//") else rest.rstrip("/")
        uri = f"{scheme}:{root}/{name.lstrip('/')}"
    placed = AssetName(uri).within(namespace)
    is_storage = AssetName("", placed.namespace).implied_kind is AssetKind.PATH
    return placed if is_storage else None


def is_session_table(name: AssetName, dialect: Dialect | None) -> bool:
    """Other tools may put the project before the prefix, and change its case."""
    prefix = dialect.temp_prefix if dialect else None
    return prefix is not None and f".{prefix}.".casefold() in f".{name.name}".casefold()


def _assets_ending_in(db: Db, last_parts: Collection[str]) -> list[StoredAsset]:
    rows = _STORED_ASSETS.where(db.among(_a.last_part, [indexed(part) for part in last_parts]))
    return [StoredAsset(AssetName(*row[:2]), *row[2:]) for row in db.execute(rows)]


def _column_names(db: Db, asset_id: int) -> list[str]:
    return list(db.execute(select(columns.c.name).where(columns.c.asset_id == asset_id)).scalars())
