"""The workspace's own `hive_metastore`, which neither the information schema nor lineage covers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from collector.model.plugin import (
    DATABRICKS,
    Asset,
    AssetKind,
    AssetName,
    Column,
    ConnectorError,
    Definition,
    Notice,
    Problem,
    Record,
    Stored,
    Unreadable,
    utc_now,
)
from connectors.databricks.listing import shown_schemas
from connectors.databricks.objects import HIVE, quoted
from connectors.databricks.session import Session
from connectors.warehouse import Row, attempt

_ABSENT = re.compile("HIVE_METASTORE_DISABLED|NO_SUCH_CATALOG|CATALOG_NOT_FOUND")
# SHOW TABLE EXTENDED prints `Key: value` lines. A view's text and a comment may span several.
_VIEW_TEXT = re.compile(
    r"^View Text: (.*?)(?=\n(?:View [A-Z][\w ]+|SQL Path|Table Properties|Schema): |\Z)",
    re.MULTILINE | re.DOTALL,
)
_TOP_LEVEL_FIELD = re.compile(r"^ ?\|-- (.+): (\S+) \(nullable", re.MULTILINE)
_SQL_TYPES = {"integer": "int", "long": "bigint", "short": "smallint", "byte": "tinyint"}
# What the metastore holds for a Delta table whose columns are only in its log.
_PLACEHOLDER = (Column("col", "array"),)


class Hive:
    def __init__(self, session: Session) -> None:
        self._session = session

    def read(self, last_read: datetime | None, stored: Stored | None = None) -> Iterator[Record]:
        stored = stored or Stored()
        describes = last_read is None or last_read.date() != utc_now().date()
        schemas = attempt(self._schemas)
        if isinstance(schemas, ConnectorError):
            stored.keeps_all = True
            yield Notice("hive_not_read", f"{HIVE} could not be listed: {schemas} {self._remedy()}")
            return
        for schema in schemas:
            rows = attempt(self._tables, schema)
            if isinstance(rows, ConnectorError):
                stored.keeps_all = True
                yield self._unread(f"{HIVE}.{schema}", rows)
                continue
            for row in rows:
                yield from self._records(schema, row, describes=describes)

    def _schemas(self) -> list[str]:
        """Empty in a workspace that has switched legacy access off."""
        try:
            return shown_schemas(self._session, HIVE)
        except ConnectorError as error:
            if _ABSENT.search(str(error)):
                return []
            raise

    def _tables(self, schema: str) -> list[Row]:
        command = f"SHOW TABLE EXTENDED IN {HIVE}.{quoted(schema)} LIKE '*'"
        rows = self._session.query(command, [])
        return [row for row in rows if str(row.get("isTemporary")).lower() != "true"]

    def _remedy(self) -> str:
        grant = (
            f"GRANT USAGE, READ_METADATA ON CATALOG {HIVE} TO {self._session.quoted_principal()};"
        )
        return f"{grant} -- or set hive_metastore: false"

    def _records(self, schema: str, row: Row, *, describes: bool) -> Iterator[Record]:
        name, text = DATABRICKS.table(HIVE, schema, row["tableName"]), row["information"] or ""
        view = _VIEW_TEXT.search(text) if _value(text, "Type") == "VIEW" else None
        asset = Asset(
            name,
            AssetKind.VIEW if view else AssetKind.TABLE,
            _columns(text),
            owner=_value(text, "Owner"),
            location=None if view else _value(text, "Location"),
        )
        if asset.columns is None and describes:
            columns = attempt(self._described, name)
            if isinstance(columns, ConnectorError):
                yield self._unread(name.name, columns)
            else:
                asset = replace(asset, columns=columns)
        yield asset
        if view:
            yield Definition(name, view[1], AssetKind.VIEW, *_defaults(text[view.end() :]))

    def _described(self, name: AssetName) -> tuple[Column, ...] | None:
        command = f"DESCRIBE TABLE {quoted(*DATABRICKS.parts(name))}"
        columns = []
        for row in self._session.query(command, []):
            # A heading such as `# Partition Information` ends the columns.
            if not row["col_name"] or row["col_name"].startswith("# "):
                break
            columns.append(Column(row["col_name"], row["data_type"]))
        return tuple(columns) or None

    def _unread(self, where: str, error: ConnectorError) -> Unreadable:
        return Unreadable(Problem("hive_not_read", f"{error} Remedy: {self._remedy()}"), where)


def _value(information: str, key: str) -> str | None:
    found = re.search(rf"^{key}: (.+)$", information, re.MULTILINE)
    return found[1].strip() if found else None


def _columns(information: str) -> tuple[Column, ...] | None:
    fields = _TOP_LEVEL_FIELD.findall(information.rpartition("Schema: root")[2])
    columns = tuple(Column(name, _SQL_TYPES.get(kind, kind)) for name, kind in fields)
    return None if columns in ((), _PLACEHOLDER) else columns


def _defaults(information: str) -> tuple[str, str | None]:
    """The catalog and schema that were current when a view was made."""
    current = (_value(information, "View Catalog and Namespace") or HIVE).replace("`", "")
    catalog, _, schema = DATABRICKS.fold(current).partition(".")
    return HIVE if catalog == "spark_catalog" else catalog, schema or None
