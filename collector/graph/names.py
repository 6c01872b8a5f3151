"""Finding what a person means by a name: in any case, or by a suffix that only one asset has."""

import difflib
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from collector.dialects import DIALECTS
from collector.graph.errors import Ambiguous, NoSuchColumn, NotFound
from collector.graph.fields import field_meant, typed_path
from collector.graph.permissions.transaction import Transaction, external_id
from collector.model.fields import MOST_PATH_PARTS
from collector.model.keys import storable
from collector.model.names import last_part, match_typed, search_key
from collector.model.steps import FieldPath
from collector.store.reads import assets as stored
from collector.store.reads.assets import AssetRow, ColumnRow
from collector.store.reads.links import Point

_MOST_SUGGESTIONS = 5
_MOST_CANDIDATES = 20
_LARGEST_ID = 2**63 - 1


class Named(NamedTuple):
    """As typed. Without `column`, the name may end in one."""

    name: str
    column: str | None = None
    namespace: str | None = None


class Place(NamedTuple):
    asset: AssetRow
    column: ColumnRow | None = None
    # Of a field in the column.
    path: FieldPath = ()

    @property
    def point(self) -> Point:
        return self.asset.id, self.column.id if self.column else 0, *self.path

    @property
    def column_name(self) -> str | None:
        return ".".join((self.column.name, *self.path)) if self.column else None

    @property
    def label(self) -> str:
        label = self.asset.title or self.asset.name.label
        return f"{label}.{self.column_name}" if self.column else label


def find(tx: Transaction, named: Named) -> Place:
    """An asset that the caller may not see is not found, exactly like one that is not there."""
    name = storable(named.name.strip())
    if asset := find_asset(tx, name, named.namespace):
        return find_field(tx, asset, storable(named.column)) if named.column else Place(asset)
    parts = name.split(".")
    for cut in range(1, 1 if named.column else min(len(parts), MOST_PATH_PARTS + 2)):
        column = ".".join(parts[-cut:])
        try:
            asset = find_asset(tx, ".".join(parts[:-cut]), named.namespace)
        except Ambiguous as error:
            error.candidates = [{**each, "column": column} for each in error.candidates]
            raise
        if asset:
            return find_field(tx, asset, column)
    raise no_such_asset(tx, name, named.namespace)


def find_asset(
    tx: Transaction, name: str, namespace: str | None, *, by_suffix: bool = True
) -> AssetRow | None:
    homes = (namespace, tx.directory.namespaces.meant(namespace)) if namespace else ()

    def seen(rows: Sequence[AssetRow]) -> list[AssetRow]:
        visible = (row for row in rows if tx.access.sees(row.name))
        return [row for row in visible if not homes or row.name.namespace in homes]

    # Daily shards are stored under one name.
    folded = (dialect.parse(name).name for dialect in DIALECTS.values() if dialect.folds_shards)
    for typed in dict.fromkeys((name, *folded)):
        ending_alike = seen(stored.assets_ending_in(tx.db, [last_part(typed), ""]))
        if meant := _closest(typed, ending_alike, by_suffix):
            return _only(tx, name, meant)
    titled = seen(stored.assets_titled(tx.db, name))
    return _only(tx, name, titled) if titled else None


def _closest(typed: str, rows: Sequence[AssetRow], by_suffix: bool) -> list[AssetRow]:
    key = search_key(typed).rstrip("/")
    whole: tuple[Callable[[str], bool], ...] = (
        lambda name: name == typed,
        lambda name: search_key(name).rstrip("/") == key,
    )
    suffixes: tuple[Callable[[str], bool], ...] = (
        lambda name: search_key(name).endswith(f".{key}") and not name.startswith("@"),
        # A stage or a folder is often named after the table that it loads.
        lambda name: search_key(name).endswith(tuple(mark + key for mark in "./@:")),
    )
    # A path's name lacks its bucket, yet `orders` means SHOP.RAW.ORDERS before s3://out/orders.
    tables: Sequence[AssetRow] = [row for row in rows if not row.name.is_file]
    tries = [(test, tables) for test in (*whole, suffixes[0])] if by_suffix else []
    tries += [(test, rows) for test in (whole + suffixes if by_suffix else whole)]
    for test, among in tries:
        if meant := [row for row in among if test(row.name.name) or test(row.name.label)]:
            return meant
    return []


def _only(tx: Transaction, typed: str, meant: list[AssetRow]) -> AssetRow:
    if len(meant) > 1:
        linked = stored.with_lineage(tx.db, [row.id for row in meant])
        meant = [row for row in meant if not row.external or row.id in linked] or meant
    keys = {search_key(row.name.name) for row in meant}
    namespaces = {row.name.namespace for row in meant}
    if len(keys) == len(namespaces) == 1:
        # Case decides only between names that differ in nothing else, such as orders and ORDERS.
        ending = _spelled_ending(typed)
        meant = [row for row in meant if _spelled_ending(row.name.name) == ending] or meant
    if len(meant) == 1:
        return meant[0]
    shown = sorted(row.name for row in meant)[:_MOST_CANDIDATES]
    listed = (f"{n.label} in {n.namespace}" if len(namespaces) > 1 else n.label for n in shown)
    remedies = ["more of its name"] * (len(keys) > 1) + ["its namespace"] * (len(namespaces) > 1)
    raise Ambiguous(
        f"{typed} may mean {len(meant)} assets: {', '.join(listed)}. "
        f"Give {', or '.join(remedies) or 'its whole name in its exact case'}.",
        [{"namespace": name.namespace, "name": name.name} for name in shown],
    )


def _spelled_ending(name: str) -> str:
    return name.rpartition(".")[2].strip('"`')


def no_such_asset(tx: Transaction, name: str, namespace: str | None) -> NotFound:
    patterns = tx.access.patterns
    similar: set[str] = set()
    # The last part may be a column.
    for part in {last_part(name), last_part(name.rpartition(".")[0])} - {""}:
        alike = stored.similar_last_parts(tx.db, part[:200], patterns)
        similar.update(difflib.get_close_matches(part[:200], alike, _MOST_SUGGESTIONS, 0.7))
    rows = stored.assets_ending_in(tx.db, similar)
    if not rows and name:
        containing = stored.Search(last_part(name)[:200])
        rows = stored.search_assets(tx.db, containing, patterns, 0, _MOST_SUGGESTIONS)
    rows = [row for row in rows if tx.access.sees(row.name)]
    if namespace and (elsewhere := _closest(name, rows, by_suffix=True)):
        homes = ", ".join(sorted({row.name.namespace for row in elsewhere}))
        return NotFound(f"no asset is named {name} in {namespace}; there is one in {homes}")
    labels, key = {row.name.label for row in rows}, search_key(name)[:200]

    def distance(label: str) -> tuple[float, str]:
        return -difflib.SequenceMatcher(None, key, search_key(label)[-len(key) :]).ratio(), label

    where = f" in {namespace}" if namespace else ""
    suggestions = sorted(labels, key=distance)[:_MOST_SUGGESTIONS]
    return NotFound(f"no asset is named {name}{where}", suggestions)


def find_field(tx: Transaction, asset: AssetRow, typed: str) -> Place:
    """A column, or a field in one. A column's own name may hold dots, and the longest counts."""
    known = {search_key(column.name) for column in stored.columns_of(tx.db, asset.id)}
    ends = [found.start() for found in re.finditer(r"[.\[]", typed)] + [len(typed)]
    end = next((at for at in reversed(ends) if search_key(typed[:at]) in known), len(typed))
    column, path = find_column(tx, asset, typed[:end]), typed_path(typed[end:])
    return Place(asset, column, path and field_meant(tx, asset, column, path))


def find_column(tx: Transaction, asset: AssetRow, typed: str) -> ColumnRow:
    columns = {column.name: column for column in stored.columns_of(tx.db, asset.id)}
    meant = match_typed(typed, columns)
    if len(meant) > 1:
        meant = match_typed(typed.strip('"`'), meant)
    if len(meant) == 1:
        return columns[meant[0]]
    if meant:
        raise Ambiguous(
            f"{typed} may mean {' or '.join(meant)} in {asset.name.label}. Give its exact case.",
            [{**asset.name._asdict(), "column": name} for name in meant],
        )
    keys = {search_key(name): name for name in columns}
    close = difflib.get_close_matches(search_key(typed)[:200], keys, _MOST_SUGGESTIONS)
    message = f"{asset.name.label} has no known column {typed}"
    raise NoSuchColumn(message, [keys[key] for key in close], asset.name)


def as_id(text: str) -> int | None:
    is_number = text.isascii() and text.isdigit() and len(text) < 20
    return int(text) if is_number and int(text) <= _LARGEST_ID else None


def asset_with_node_id(tx: Transaction, node_id: str) -> AssetRow:
    rows = []
    if id_ := as_id(node_id):
        rows = list(tx.assets([id_]).values())
    elif node_id.startswith("ext:"):
        plain, _, number = node_id.rpartition("#")
        endings = [last_part(node_id), last_part(node_id.split(":", 2)[-1]), ""]
        rows = [r for r in stored.assets_ending_in(tx.db, endings) if external_id(r) == node_id]
        if not rows and (id_ := as_id(number)):
            rows = [row for row in tx.assets([id_]).values() if external_id(row) == plain]
    # An external asset that a catalog has since listed still answers to its earlier id.
    for row in sorted(rows, key=lambda row: not row.external):
        if tx.access.sees(row.name):
            return row
    raise NotFound(f"there is no asset {node_id}")
