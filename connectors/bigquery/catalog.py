"""Tables, columns and definitions, read in bulk from INFORMATION_SCHEMA."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from collector.model.plugin import (
    BIGQUERY,
    Asset,
    AssetKind,
    AssetName,
    Column,
    ColumnFlow,
    ConnectorError,
    Definition,
    NativeLineage,
    Notice,
    Problem,
    ProblemCode,
    Record,
    Routine,
    Transformation,
    Unreadable,
    WindowTooLarge,
    Write,
)
from connectors.bigquery import queries
from connectors.bigquery.client import Client
from connectors.bigquery.errors import Refused, Role
from connectors.bigquery.functions import Definitions, name_key
from connectors.bigquery.references import Reference
from connectors.bigquery.settings import BigQuerySettings, Region
from connectors.warehouse import Row

_KINDS = {"VIEW": AssetKind.VIEW, "MATERIALIZED VIEW": AssetKind.MATERIALIZED_VIEW}
_COLUMN_LIST = re.compile(r"\s*CREATE\s+(?:OR\s+REPLACE\s+)?VIEW\s+(?:`[^`]*`|[\w.-])+\s*\(", re.I)


class Table(NamedTuple):
    """`reference` is the newest shard where `asset` stands for several."""

    reference: Reference
    asset: Asset


class Catalog:
    """Keeps what it read, since clones, short names and the Data Lineage API need it again."""

    def __init__(self, client: Client, settings: BigQuerySettings) -> None:
        self._client, self._settings = client, settings
        self._tables: dict[AssetName, Table] = {}
        self.definitions = Definitions()
        self._listed: dict[Region, list[Table]] = {}
        self._views: dict[str, dict[AssetName, None]] = {}

    def tables_of(self, region: Region) -> Sequence[Table] | None:
        return self._listed.get(region)

    def is_view(self, name: AssetName) -> bool:
        return name in self._tables and self._tables[name].asset.kind is not AssetKind.TABLE

    def views_named_like(self, name: AssetName) -> Sequence[AssetName]:
        return list(self._views.get(BIGQUERY.parts(name)[-1], ()))

    def read_tables(self, region: Region) -> Iterator[Record]:
        rows, remarks = self.newest_rows(queries.columns, region)
        tables = [Table(_reference(row), _asset(row)) for row in rows]
        self._listed[region] = tables
        for table in tables:
            name = table.asset.name
            self._tables[name] = table
            if table.asset.kind is AssetKind.TABLE:
                self.definitions.tables.add(name_key(name))
            elif table.asset.kind is AssetKind.MATERIALIZED_VIEW:
                self.definitions.add_view(name, "", materialized=True)
            else:
                self.definitions.add_view(name, "")
                self._views.setdefault(BIGQUERY.parts(name)[-1], {})[name] = None
            yield table.asset
        yield from remarks
        if region.location == self._settings.location[0]:
            # Only a warning depends on this listing, so it must not cost the catalog.
            with suppress(ConnectorError):
                if warning := self.unread_locations(region.project):
                    yield Notice("unread_location", warning)

    def read_views(self, region: Region) -> Iterator[Record]:
        rows, remarks = self.newest_rows(queries.views, region)
        for record in map(_view, rows):
            yield self._remembered(record)
        yield from remarks

    def read_routines(self, region: Region) -> Iterator[Record]:
        remarks: list[Record] = []
        for row in self.rows(queries.routines, region, remarks):
            self.definitions.add_routine(row["ddl"], row["routine_catalog"])
            yield Routine(row["ddl"], row["routine_catalog"], changed_at=row["last_altered"])
        yield from remarks

    def read_derived(self, region: Region) -> Iterator[Record]:
        rows, remarks = self.newest_rows(queries.derived_tables, region)
        for row in rows:
            if row["base_name"]:
                yield self._copy(row)
            elif row["table_type"] in ("MATERIALIZED VIEW", "EXTERNAL"):
                kind = _KINDS.get(row["table_type"], AssetKind.TABLE)
                yield self._remembered(_definition(row, row["ddl"], kind))
        yield from remarks

    def unread_locations(self, project: str) -> str | None:
        """A warning, if the project has datasets that the settings leave out."""
        found = set(self._client.datasets(project).values())
        missed = ", ".join(sorted(found - {"", *self._settings.location}))
        warning = f"{project} also has datasets in {missed}. To read them, add to `location`."
        return warning if missed else None

    def newest_rows(
        self, query: Callable[[str], str], region: Region
    ) -> tuple[list[Row], list[Record]]:
        """One row for each table: of several shards, the newest."""
        remarks: list[Record] = []
        newest: dict[AssetName, Row] = {}
        for row in self.rows(query, region, remarks):
            name = _reference(row).name
            if name not in newest or row["table_name"] > newest[name]["table_name"]:
                newest[name] = row
        return list(newest.values()), remarks

    def rows(
        self, query: Callable[[str], str], region: Region, remarks: list[Record]
    ) -> Iterator[Row]:
        """The whole region at once; or, if that is refused or too large, each dataset in turn."""
        role = Role("bigquery.metadataViewer", region.project)
        try:
            yield from self._client.query(query(region.schema), region, role)
            return
        except (Refused, WindowTooLarge) as error:
            failure = error
        grant = self._client.grant(role)
        datasets = self._visible_datasets(region)
        refused = []
        for dataset in datasets:
            schema = f"`{region.project}`.`{dataset}`.INFORMATION_SCHEMA"
            try:
                yield from self._client.query(query(schema), region, role)
            except Refused as error:
                problem = Problem("access_denied", f"{error} Remedy: {grant}")
                refused.append(Unreadable(problem, f"{region.project}.{dataset}"))
        if len(refused) == len(datasets):
            raise failure
        remarks += refused
        if isinstance(failure, Refused):
            message = (
                f"The catalog of {region.project} is read one dataset at a time, and only where "
                f"granted. To read it whole: {grant}"
            )
            remarks.append(Notice("catalog_by_dataset", message))

    def _remembered(self, record: Definition | Unreadable) -> Record:
        if isinstance(record, Definition) and record.kind is not AssetKind.TABLE:
            self.definitions.add_view(record.name, record.text)
        return record

    def _visible_datasets(self, region: Region) -> list[str]:
        try:
            locations = self._client.datasets(region.project)
        except Refused:
            return []
        return [
            dataset
            for dataset, location in locations.items()
            if location == region.location and re.fullmatch(r"\w+", dataset)
        ]

    def _copy(self, row: Row) -> NativeLineage:
        """A clone, snapshot or replica holds the columns that it still shares with its base."""
        target = _reference(row).name
        base = BIGQUERY.table(row["base_catalog"], row["base_schema"], row["base_name"])
        in_base = {BIGQUERY.column_key(name): name for name in self._columns(base)}
        flows = tuple(
            ColumnFlow(base, source, name, Transformation.IDENTITY)
            for name in self._columns(target)
            if (source := in_base.get(BIGQUERY.column_key(name)))
        )
        write = Write(
            target, (base,), flows, kind=_KINDS.get(row["table_type"]), all_columns=bool(flows)
        )
        return NativeLineage(target.name, (write,), row["creation_time"], observed=True)

    def _columns(self, name: AssetName) -> list[str]:
        table = self._tables.get(name)
        return [column.name for column in table.asset.columns or ()] if table else []


def _reference(row: Row) -> Reference:
    return Reference(row["table_catalog"], row["table_schema"], row["table_name"])


def _asset(row: Row) -> Asset:
    columns = tuple(Column(column["name"], column["type"]) for column in row["columns"] or ())
    return Asset(
        _reference(row).name, _KINDS.get(row["table_type"], AssetKind.TABLE), columns or None
    )


def _view(row: Row) -> Definition | Unreadable:
    if row["use_standard_sql"] == "NO":
        problem = Problem(ProblemCode.UNSUPPORTED, "the view is in legacy SQL, which is not parsed")
        return Unreadable(problem, _reference(row).name.name)
    # Only the DDL has the view's own column names, where it declares any.
    ddl = row["ddl"] or ""
    text = ddl if _COLUMN_LIST.match(ddl) else row["view_definition"] or ddl
    return _definition(row, text, AssetKind.VIEW)


def _definition(row: Row, text: str | None, kind: AssetKind) -> Definition | Unreadable:
    name = _reference(row).name
    if not text:
        message = "BigQuery shows no definition. Grant roles/bigquery.metadataViewer on its dataset"
        return Unreadable(Problem(ProblemCode.HIDDEN_DEFINITION, message), name.name)
    return Definition(name, text, kind, database=row["table_catalog"])
