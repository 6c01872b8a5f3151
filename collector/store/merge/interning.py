"""Ids for assets, columns, edges and jobs, made on first use."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from sqlalchemy import Table, select

from collector.dialects import DIALECTS, Dialect, dialect_of
from collector.model.keys import asset_key, job_key, key_of
from collector.model.names import AssetKind, AssetName, last_part, search_key
from collector.model.records import Job
from collector.store.db import Db
from collector.store.tables.catalog import assets, columns, indexed, namespaces
from collector.store.tables.lineage import edges, jobs

_REMEMBERED_COLUMNS = 20_000
_NO_ID_YET = 0
# No catalog lists these, so naming one is as good as listing it.
KNOWN_BY_MENTION = (AssetKind.DASHBOARD, AssetKind.ML_MODEL, AssetKind.DEFINITION)

# The ids of the source's asset and column, then the target's. Columns are 0 on a table edge.
EdgeEnds = tuple[int, int, int, int]


def ids_by_key(db: Db, table: Table, keys: Collection[int]) -> dict[int, int]:
    if not keys:
        return {}
    found = db.execute(select(table.c.key, table.c.id).where(db.among(table.c.key, keys)))
    return dict(found.all())


def asset_ids(db: Db, kinds: Mapping[AssetName, AssetKind | None]) -> dict[AssetName, int]:
    """A kind that is given replaces a guessed one, and never a catalog's."""
    keys = {name: asset_key(name) for name in kinds}
    ids = ids_by_key(db, assets, list(keys.values()))
    new = [name for name, key in keys.items() if key not in ids]
    for given in set(kinds.values()) - {None, AssetKind.TABLE}:
        known = [ids[key] for name, key in keys.items() if kinds[name] is given and key in ids]
        unlisted = assets.update().where(db.among(assets.c.id, known), assets.c.external)
        db.execute(unlisted.values(kind=str(given), external=given not in KNOWN_BY_MENTION))
    rows = []
    for name, id_ in zip(new, db.new_ids(assets.name, len(new)), strict=True):
        ids[keys[name]] = id_
        kind = kinds[name] or name.implied_kind
        if kind is AssetKind.TABLE:
            kind = name.implied_kind
        rows.append(
            {
                "id": id_,
                "key": keys[name],
                "namespace": name.namespace,
                "name": name.name,
                "search_name": search_key(name.label),
                "last_part": indexed(last_part(name.name)),
                "kind": kind.value,
                "external": kind not in KNOWN_BY_MENTION,
            }
        )
    db.insert_named(assets, rows)
    return {name: ids[key] for name, key in keys.items()}


def namespace_dialects(db: Db) -> dict[str, Dialect]:
    found = db.execute(select(namespaces.c.name, namespaces.c.dialect))
    return {name: DIALECTS[dialect] for name, dialect in found if dialect in DIALECTS}


@lru_cache(maxsize=_REMEMBERED_COLUMNS)
def _column_keys(column: str, dialect: str | None) -> tuple[int, str]:
    """Its `key` and `search_name`."""
    folded = DIALECTS[dialect].column_key(column) if dialect else column
    return key_of(folded), indexed(search_key(column))


def column_ids(
    db: Db, wanted: Mapping[AssetName, Iterable[str]], asset_id: Mapping[AssetName, int]
) -> dict[AssetName, dict[str, int]]:
    """Spellings that the asset's warehouse takes for one column get one id."""
    c, known = columns.c, namespace_dialects(db)
    dialects = {n: known.get(n) or dialect_of(n) for n in {asset.namespace for asset in wanted}}
    ids: dict[int, dict[int, int]] = {asset_id[asset]: {} for asset in wanted}
    found = select(c.asset_id, c.key, c.id).where(db.among(c.asset_id, ids))
    for owner, key, id_ in db.rows(found):
        ids[owner][key] = id_
    files = {asset_id[asset] for asset in wanted if asset.is_file}
    spelt = select(c.asset_id, c.search_name, c.key).where(db.among(c.asset_id, files))
    file_keys = {row[:2]: row[2] for row in db.rows(spelt.order_by(c.id.desc()))} if files else {}
    keys: dict[AssetName, dict[str, int]] = {}
    new: list[tuple[int, int, str, str]] = []
    for asset, names in wanted.items():
        owner, dialect = asset_id[asset], dialects[asset.namespace]
        stored, own, rules = ids[owner], keys.setdefault(asset, {}), dialect and dialect.name
        for name in names:
            key, search_name = _column_keys(name, rules)
            if key not in stored:
                if owner in files:
                    # One engine writes EMAIL, and another reads it as email.
                    key = file_keys.setdefault((owner, search_name), key)
                elif dialect and dialect.interop.many_servers:
                    # A store that had no rules for this namespace keyed its columns as spelt.
                    as_spelt = _column_keys(name, None)[0]
                    key = as_spelt if stored.get(as_spelt) else key
                if key not in stored:
                    stored[key] = _NO_ID_YET
                    new.append((key, owner, name, search_name))
            own[name] = key
    rows = [(id_, *row) for id_, row in zip(db.new_ids(columns.name, len(new)), new, strict=True)]
    db.insert(columns, rows)
    for id_, key, owner, _, _ in rows:
        ids[owner][key] = id_
    return {
        asset: dict(zip(own, map(ids[asset_id[asset]].__getitem__, own.values()), strict=True))
        for asset, own in keys.items()
    }


def edge_ids(db: Db, wanted: Collection[EdgeEnds]) -> tuple[dict[EdgeEnds, int], list[int]]:
    """Every wanted edge's id, and the ids that are new. Want each column edge's table edge too."""
    e = edges.c
    stored = select(
        e.id, e.deleted_at, e.source_asset, e.source_column, e.target_asset, e.target_column
    )
    found = db.rows(stored.where(db.among(e.target_asset, {ends[2] for ends in wanted})))
    ids: dict[EdgeEnds, int] = {row[2:]: row[0] for row in found}
    deleted = {row[0]: row[1] for row in found if row[1] is not None}
    new = [ends for ends in wanted if ends not in ids]
    new_ids = db.new_ids(edges.name, len(new))
    ids.update(zip(new, new_ids, strict=True))
    rows = []
    for id_, (source, read, target, written) in zip(new_ids, new, strict=True):
        table_edge = ids.get((source, 0, target, 0))
        # Under a deleted table edge it starts out deleted, and returns when that one does.
        rows.append((id_, source, read, target, written, table_edge, None, deleted.get(table_edge)))
    db.insert(edges, rows)
    return ids, [row[0] for row in rows if row[-1] is None]


def job_ids(db: Db, wanted: Iterable[Job]) -> dict[Job, int]:
    """A job's label, owner, link and parent are the latest that were given."""
    keys = {job: job_key(job) for job in dict.fromkeys(wanted)}
    if not keys:
        return {}
    found = db.execute(select(jobs).where(db.among(jobs.c.key, set(keys.values()))))
    stored = {row.key: row._asdict() for row in found}
    rows: dict[int, dict[str, object]] = {}
    for job, key in keys.items():
        blank = {"key": key, **job._asdict(), "search_name": search_key(job.name)}
        row = rows.setdefault(key, dict(stored.get(key, blank)))
        row.update({f: v for f in ("label", "owner", "url", "parent") if (v := getattr(job, f))})
    new = [row for key, row in rows.items() if key not in stored]
    ids = {key: row["id"] for key, row in stored.items()}
    for row, id_ in zip(new, db.new_ids(jobs.name, len(new)), strict=True):
        row["id"] = ids[row["key"]] = id_
    db.insert_named(jobs, new)
    db.update(jobs, [row for key, row in rows.items() if stored.get(key, row) != row])
    return {job: ids[key] for job, key in keys.items()}
