"""Tables and columns from Unity Catalog's information schema."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

import orjson

from collector.model.plugin import (
    DATABRICKS,
    Asset,
    AssetName,
    Column,
    ConnectorError,
    Notice,
    Record,
    Unreadable,
    from_micros,
    utc_now,
)
from connectors.databricks import queries
from connectors.databricks.listing import list_catalog, list_metastore
from connectors.databricks.objects import HIVE, is_internal, is_user_schema, object_kind
from connectors.databricks.session import Session
from connectors.warehouse import Row, attempt, concerns_one_query

_EVER = datetime(1970, 1, 1, tzinfo=UTC)
_CLOCK_SKEW = timedelta(minutes=5)


class Table(NamedTuple):
    asset: Asset
    type: str
    created: datetime | None


class Catalog:
    """Keeps the list of tables, or the error that it ended in: other feeds need it again."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._tables: dict[AssetName, Table] | None = None
        self._failure: ConnectorError | None = None
        self._missed: list[Unreadable] = []
        self._known_catalogs: set[str] = set()

    def tables(self) -> Mapping[AssetName, Table]:
        if self._failure:
            raise self._failure
        if self._tables is None:
            try:
                listing = list_metastore(self._session, queries.LIST_TABLES, [queries.TABLES])
            except ConnectorError as error:
                self._failure = error if concerns_one_query(error) else None
                raise
            listed, self._missed = map(_table, listing.rows), listing.missed
            self._tables = {t.asset.name: t for t in listed if not is_internal(t.asset.name)}
            self._known_catalogs |= {row["table_catalog"].lower() for row in listing.rows}
        return self._tables

    def tables_if_listed(self) -> Mapping[AssetName, Table]:
        tables = attempt(self.tables)
        return {} if isinstance(tables, ConnectorError) else tables

    def read_tables(self) -> Iterator[Record]:
        self._tables = self._failure = None
        yield from (table.asset for table in self.tables().values())
        yield from self._missed
        if not self._tables:
            yield Notice("empty_catalog", f"No table is visible. Remedy: {self.browse_grant()}")

    def unlisted(self, names: Iterable[AssetName]) -> Iterator[Notice]:
        """Says once which catalogs lineage names and the information schema does not list."""
        named = {DATABRICKS.parts(name)[0] for name in names if _is_table(name)}
        named = {catalog for catalog in named - {HIVE} if is_user_schema(catalog, "")}
        if named and self.tables_if_listed() and (unknown := named - self._known_catalogs):
            self._known_catalogs |= unknown
            yield Notice(
                "catalog_not_visible",
                f"Lineage names tables in {', '.join(sorted(unknown))}, which the information "
                "schema does not list, so their columns and views are unknown and `SELECT *` "
                "over them is not expanded. It lists only the catalogs that are bound to this "
                "workspace and granted. Bind each to this workspace, or connect through one that "
                f"sees them all, and run: {self.browse_grant()}",
            )

    def browse_grant(self) -> str:
        return f"GRANT BROWSE ON CATALOG <catalog> TO {self._session.quoted_principal()};"

    def read_columns(self, last_read: datetime | None) -> Iterator[Record]:
        """Those of changed tables; once a day all, since a new grant changes no table's time."""
        is_fresh = last_read is not None and last_read.date() == utc_now().date()
        since = last_read - _CLOCK_SKEW if last_read and is_fresh else _EVER
        changed: dict[str, set[str]] = {}
        for name, table in self.tables().items():
            if (table.asset.changed_at or since) >= since:
                catalog, schema, _ = DATABRICKS.parts(name)
                changed.setdefault(catalog, set()).add(schema)
        for catalog, schemas in changed.items():
            listing = list_catalog(partial(self._column_rows, since), catalog, sorted(schemas))
            yield from self._with_columns(listing.rows)
            yield from listing.missed

    def _column_rows(self, since: datetime, **within: str) -> list[Row]:
        sql = queries.list_columns(one_schema="schema" in within)
        relations = [queries.COLUMNS, queries.TABLES]
        return list(self._session.query(sql, relations, {**within, "since": since}))

    def _with_columns(self, rows: Iterable[Row]) -> Iterator[Asset]:
        for row in rows:
            if table := self.tables().get(listed_name(row)):
                listed = sorted(orjson.loads(row["columns"]), key=lambda c: c.get("position") or 0)
                columns = tuple(Column(column["name"], column.get("type")) for column in listed)
                yield replace(table.asset, columns=columns)


def _is_table(name: AssetName) -> bool:
    return not name.is_location and len(DATABRICKS.parts(name)) == 3


def listed_name(row: Row) -> AssetName:
    return DATABRICKS.table(row["table_catalog"], row["table_schema"], row["table_name"])


def _table(row: Row) -> Table:
    asset = Asset(
        listed_name(row),
        object_kind(row["table_type"]),
        owner=row["table_owner"],
        changed_at=_time(row["altered_micros"]),
        location=row["storage_path"] or None,
    )
    return Table(asset, row["table_type"], _time(row["created_micros"]))


def _time(micros: int | None) -> datetime | None:
    return None if micros is None else from_micros(micros)
