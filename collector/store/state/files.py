"""The files that a source has read whole, and keys for what their results depend on."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Select, func, select

from collector.model.keys import key_of
from collector.store.db import Db
from collector.store.tables.catalog import listings, schema_versions
from collector.store.tables.history import routine_versions
from collector.store.tables.lineage import edges
from collector.store.tables.progress import FROM_EVENTS, read_files

# Keys are added up modulo this, so that their sum fits in 64 bits.
_MODULUS = 2**31
# The `relation` of the rows that stand for a batch of a snapshot, and not for a file.
BATCHES = ""


class ReadFile(NamedTuple):
    """A row of `read_files`, which describes the fields."""

    key: int
    relation: str
    version: int
    first_at: int | None
    last_at: int | None
    catalog: int | None
    summary: str


def files_of(db: Db, source_id: int) -> dict[int, ReadFile]:
    rows = select(*(read_files.c[name] for name in ReadFile._fields))
    return {row.key: ReadFile(*row) for row in db.execute(rows.filter_by(source_id=source_id))}


def save_files(db: Db, source_id: int, files: Collection[ReadFile]) -> None:
    db.upsert(read_files, [(source_id, *file) for file in files], update=ReadFile._fields[1:])


def remove_files(db: Db, source_id: int, keys: Collection[int]) -> None:
    db.delete(read_files, ("source_id", "key"), [(source_id, key) for key in keys])


def listings_key(db: Db, source_id: int) -> int:
    """Changes with the columns that the source lists."""
    own = listings.c.source_id == source_id, listings.c.columns_key.is_not(None)
    return _key(db, _listings().where(*own))


def catalog_key(db: Db, *, without_ddl_of: int | None = None) -> int:
    """Changes with any table's columns or location, and any routine, that a parse may look up."""
    v, r = schema_versions.c, routine_versions.c
    says_more = listings.c.columns_key.is_not(None) | listings.c.location_key.is_not(None)
    return _key(
        db,
        _listings().where(says_more, listings.c.source_id.not_in(FROM_EVENTS)),
        select(func.count(), func.max(v.id)).where(v.from_ddl, v.source_id != without_ddl_of),
        select(func.max(v.id)).where(~v.from_ddl, v.source_id.not_in(FROM_EVENTS)),
        select(func.count(), func.max(r.sync_id), func.sum(func.length(r.definition))),
    )


def definitions_key(db: Db) -> int:
    """Changes with the catalog, and when a person deletes an edge, which a new read restores."""
    deleted = select(func.max(edges.c.deleted_at)).where(edges.c.deleted_at.is_not(None))
    return key_of(str(catalog_key(db)), str(_key(db, deleted)))


def _listings() -> Select[*tuple[Any, ...]]:
    c = listings.c
    keys = c.asset_id, c.columns_key, c.location_key
    return select(func.count(), *(func.sum(key % _MODULUS) for key in keys))


def _key(db: Db, *totals: Select[*tuple[Any, ...]]) -> int:
    return key_of(*(str(value) for each in totals for value in db.execute(each).one()))
