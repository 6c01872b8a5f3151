"""GET_LINEAGE: Snowflake's graph, asked for one table or column at a time."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from itertools import islice

from collector.model.plugin import (
    SNOWFLAKE,
    AssetName,
    ColumnFlow,
    Ignored,
    NativeLineage,
    Notice,
    Problem,
    Record,
    Unreadable,
    Write,
    is_scratch,
)
from connectors.snowflake.catalog import Catalog, name_parts
from connectors.snowflake.client import OBJECT_VIEWER, Query
from connectors.snowflake.objects import domain_of, kind_of, object_name
from connectors.snowflake.settings import GetLineageSettings
from connectors.snowflake.sql import ACCOUNT_USAGE, spelled
from connectors.warehouse import NotGranted, Row

GET_LINEAGE = "SNOWFLAKE.CORE.GET_LINEAGE"

_NAME_PARTS = ("object_database", "object_schema", "object_name")
_COLUMNS = ", ".join(
    f"{end}_{column}".upper()
    for end in ("source", "target")
    for column in (*_NAME_PARTS, "object_domain", "column_name", "status")
)
_NEEDS = "RESOLVE ALL ON ACCOUNT"
_LATELY_WRITTEN = f"""SELECT TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME FROM {ACCOUNT_USAGE}.TABLES
    WHERE DELETED IS NULL AND TABLE_TYPE = 'BASE TABLE' AND TABLE_CATALOG <> 'SNOWFLAKE'
    ORDER BY LAST_ALTERED DESC NULLS LAST, TABLE_ID"""
_COLUMNS_OF = f"""SELECT COLUMN_NAME FROM {ACCOUNT_USAGE}.COLUMNS
    WHERE DELETED IS NULL AND TABLE_CATALOG = ? AND TABLE_SCHEMA = ? AND TABLE_NAME = ?
    ORDER BY ORDINAL_POSITION"""


class LineageGraph:
    def __init__(self, catalog: Catalog, settings: GetLineageSettings, account_usage: bool) -> None:
        self._catalog = catalog
        self._client = catalog.client
        self._settings = settings
        self._account_usage = account_usage

    def read(self, _since: datetime | None) -> Iterator[Record]:
        cap = self._settings.max_calls
        objects = list(islice(self._objects(), cap + 1))
        refused: list[tuple[str, NotGranted]] = []
        for parts in objects[:cap]:
            try:
                rows = list(self._client.rows(_call(parts)))
            except NotGranted as error:
                refused.append((spelled(*parts), error))
            else:
                yield from map(self._record, rows) if rows else [Ignored()]
        if refused and len(refused) == len(objects[:cap]):
            raise refused[0][1]
        for name, refusal in refused:
            message = f"the object is gone, or the role may not see it. {refusal.remedy}"
            yield Unreadable(Problem("not_granted", message), name)
        if len(objects) > cap:
            yield Notice(
                "get_lineage_capped",
                f"GET_LINEAGE stopped after {cap} calls. Raise `get_lineage.max_calls`, "
                "or name the tables that matter in `get_lineage.tables`.",
            )

    def _objects(self) -> Iterator[tuple[str, ...]]:
        for parts in self._tables():
            yield parts
            if self._settings.columns:
                rows = self._client.rows(Query(_COLUMNS_OF, parts, OBJECT_VIEWER))
                yield from dict.fromkeys((*parts, row["column_name"]) for row in rows)

    def _tables(self) -> list[tuple[str, ...]]:
        if self._settings.tables:
            return [SNOWFLAKE.parts(SNOWFLAKE.parse(table)) for table in self._settings.tables]
        listed = map(name_parts, self._client.rows(Query(_LATELY_WRITTEN, needs=OBJECT_VIEWER)))
        lasting = (parts for parts in listed if not is_scratch(SNOWFLAKE.table(*parts)))
        return list(islice(lasting, self._settings.max_calls + 1))

    def _record(self, row: Row) -> Record:
        if "MASKED" in (domain_of(row["source_status"]), domain_of(row["target_status"])):
            return Ignored("masked")
        source, target = _name(row, "source"), _name(row, "target")
        if source is None or target is None:
            return Ignored()
        if self._is_temporary(source) or self._is_temporary(target):
            return Ignored("temporary")
        columns = (row["source_column_name"], row["target_column_name"])
        flows = (ColumnFlow(source, *columns),) if all(columns) and not source.is_stage else ()
        write = Write(target, (source,), flows, all_sources=False, all_columns=False)
        ends = (source.name, columns[0], ">", target.name, columns[1])
        return NativeLineage(" ".join(filter(None, ends)), (write,))

    def _is_temporary(self, name: AssetName) -> bool:
        """Snowflake bridges a temporary object only once it is dropped."""
        return is_scratch(name) or (self._account_usage and name in self._temporary_names)

    @cached_property
    def _temporary_names(self) -> set[AssetName]:
        return {name for name, _ in self._catalog.temporaries}


def _call(parts: tuple[str, ...]) -> Query:
    # By position: the name of the last argument has changed between releases.
    domain = "TABLE" if len(parts) == 3 else "COLUMN"
    sql = f"SELECT {_COLUMNS} FROM TABLE({GET_LINEAGE}(?, '{domain}', 'UPSTREAM', 1))"
    return Query(sql, [spelled(*parts)], _NEEDS)


def _name(row: Row, end: str) -> AssetName | None:
    domain = domain_of(row[f"{end}_object_domain"])
    kind = kind_of("TABLE" if domain == "COLUMN" else domain)
    return object_name(kind, [row[f"{end}_{part}"] for part in _NAME_PARTS])
