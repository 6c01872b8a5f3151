"""How the store spells the assets and columns that other tools name in their own way."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import select

from collector.model.names import AssetName
from collector.store.db import Db
from collector.store.merge.catalog import TableHistory, tables_ending_in
from collector.store.tables.catalog import assets, columns, indexed


@dataclass(slots=True)
class Spelling:
    name: AssetName
    # Whether a catalog lists it, and the columns that the catalog and DDL gave it.
    history: TableHistory
    # Every column that an edge or any version of the table has named.
    columns: list[str] = field(default_factory=list)


def spellings_ending_in(db: Db, last_parts: Collection[str]) -> list[Spelling]:
    """Every asset, external ones too, by the `last_part` of its name."""
    histories = tables_ending_in(db, last_parts)
    rows = db.execute(
        select(assets.c.name, assets.c.namespace, columns.c.name)
        .outerjoin(columns, columns.c.asset_id == assets.c.id)
        .where(db.among(assets.c.last_part, [indexed(part) for part in last_parts]))
    )
    found: dict[AssetName, Spelling] = {}
    for name, namespace, column in rows:
        asset = AssetName(name, namespace)
        if asset not in found:
            found[asset] = Spelling(asset, histories.get(asset, TableHistory()))
        if column is not None:
            found[asset].columns.append(column)
    return list(found.values())
