"""A table's schema versions, from catalog snapshots and the DDL between them."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from collector.graph.permissions.transaction import Transaction
from collector.graph.replies.lineage import ChangedColumn, SchemaVersion
from collector.model.names import AssetKind
from collector.model.times import iso
from collector.store.reads.assets import VersionRow, versions_of


class Version(NamedTuple):
    at: int
    reply: SchemaVersion


def schema_versions(tx: Transaction, asset_ids: Collection[int]) -> dict[int, list[Version]]:
    """Oldest first, for those of the assets that the caller may see."""
    # A stage's versions hold its URL, not columns.
    seen = [
        id_
        for id_, row in tx.assets(asset_ids).items()
        if tx.access.sees(row.name) and row.kind != AssetKind.STAGE
    ]
    return {id_: _versions(rows) for id_, rows in versions_of(tx.db, seen).items()}


def describe_change(version: SchemaVersion) -> str:
    retyped = [f"{c['name']} from {c['before']} to {c['after']}" for c in version["changed"]]
    parts = (("removed", version["removed"]), ("changed", retyped), ("added", version["added"]))
    return "; ".join(f"{verb} {', '.join(names)}" for verb, names in parts if names)


def _versions(rows: Sequence[VersionRow]) -> list[Version]:
    # An event may list only some columns, so it is used only when there is nothing else.
    rows = [row for row in rows if row.columns and not row.from_event] or rows
    # Two catalogs spell types differently, which would look like change after change.
    weights: Counter[int] = Counter()
    for row in rows:
        weights[row.source_id] += 0 if row.from_ddl else len(row.columns or ())
    [(catalog, _)] = weights.most_common(1)
    versions: list[Version] = []
    for row in rows:
        if not row.columns or not (row.from_ddl or row.source_id == catalog):
            continue
        types: dict[str, str | None] = {column[0]: column[1] for column in row.columns}
        if row.earlier and len(versions) <= 1:
            # The first catalog snapshot already showed what this ALTER did.
            first = versions.pop() if versions else None
            known = {c["name"]: c["type"] for c in first.reply["columns"]} if first else {}
            at = min(first.at, row.at) if first else row.at
            _add(versions, row._replace(at=at), {name: known.get(name) for name in row.earlier})
            types = {name: known.get(name) for name in types}
        _add(versions, row, types)
    return versions


def _add(versions: list[Version], row: VersionRow, types: dict[str, str | None]) -> None:
    """Adds a version, or fills in the last one's types where nothing else differs."""
    earlier = versions[-1].reply["columns"] if versions else []
    before = {column["name"].casefold(): column for column in earlier}
    after = {name.casefold() for name in types}
    changed: list[ChangedColumn] = []
    for name, type_ in types.items():
        old = before[name.casefold()]["type"] if name.casefold() in before else None
        # A bare `struct` that gains its fields is the same type.
        if old and type_ and old.casefold() not in (new := type_.casefold(), new.partition("<")[0]):
            changed.append({"name": name, "before": old, "after": type_})
        types[name] = type_ or old
    version: SchemaVersion = {
        "version": len(versions) + 1,
        "at": iso(row.at),
        "seen_in": "ddl" if row.from_ddl else "catalog",
        "columns": [{"name": name, "type": type_} for name, type_ in types.items()],
        "added": [name for name in types if versions and name.casefold() not in before],
        "removed": [column["name"] for key, column in before.items() if key not in after],
        "changed": changed,
    }
    if versions and not describe_change(version):
        versions[-1].reply["columns"] = version["columns"]
    else:
        versions.append(Version(row.at, version))
