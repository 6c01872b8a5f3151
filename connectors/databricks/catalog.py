"""Tables and columns from Unity Catalog's information schema."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import orjson

from collector.model.plugin import (
    DATABRICKS,
    Asset,
    AssetName,
    Column,
    Notice,
    Record,
    WindowTooLarge,
    from_micros,
    utc_now,
)
from connectors.databricks import queries
from connectors.databricks.objects import is_internal, object_kind
from connectors.databricks.session import Session
from connectors.warehouse import NotGranted, Row

_EVER = datetime(1970, 1, 1, tzinfo=UTC)
_CLOCK_SKEW = timedelta(minutes=5)


class Table(NamedTuple):
    asset: Asset
    type: str
    created: datetime | None


class Catalog:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._tables: dict[AssetName, Table] | None = None

    def tables(self) -> Mapping[AssetName, Table]:
        if self._tables is None:
            listed = map(_table, self._session.query(queries.LIST_TABLES, [queries.TABLES]))
            self._tables = {t.asset.name: t for t in listed if not is_internal(t.asset.name)}
        return self._tables

    def tables_if_granted(self) -> Mapping[AssetName, Table]:
        try:
            return self.tables()
        except NotGranted:
            return {}

    def read_tables(self, _since: datetime | None) -> Iterator[Record]:
        self._tables = None
        yield from (table.asset for table in self.tables().values())
        if not self._tables:
            yield Notice("empty_catalog", f"No table is visible. Remedy: {self.browse_grant()}")

    def browse_grant(self) -> str:
        return f"GRANT BROWSE ON CATALOG <catalog> TO {self._session.quoted_principal()};"

    def read_columns(self, last_read: datetime | None) -> Iterator[Asset]:
        """Those of changed tables; once a day all, since a new grant changes no table's time."""
        is_fresh = last_read is not None and last_read.date() == utc_now().date()
        since = last_read - _CLOCK_SKEW if last_read and is_fresh else _EVER
        changed: dict[str, set[str]] = {}
        for name, table in self.tables().items():
            if (table.asset.changed_at or since) >= since:
                catalog, schema, _ = DATABRICKS.parts(name)
                changed.setdefault(catalog, set()).add(schema)
        for catalog, schemas in changed.items():
            try:
                yield from self._with_columns({"catalog": catalog, "since": since})
            except WindowTooLarge:
                for schema in sorted(schemas):
                    yield from self._with_columns(
                        {"catalog": catalog, "schema": schema, "since": since}
                    )

    def _with_columns(self, parameters: dict[str, str | datetime]) -> Iterator[Asset]:
        sql = queries.list_columns(one_schema="schema" in parameters)
        for row in self._session.query(sql, [queries.COLUMNS, queries.TABLES], parameters):
            if table := self.tables().get(listed_name(row)):
                listed = sorted(orjson.loads(row["columns"]), key=lambda c: c.get("position") or 0)
                columns = tuple(Column(column["name"], column.get("type")) for column in listed)
                yield replace(table.asset, columns=columns)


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
