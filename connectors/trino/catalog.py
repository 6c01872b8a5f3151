"""The tables, columns and views of Trino's catalogs."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from collector.model.plugin import (
    Asset,
    AssetKind,
    AssetName,
    Column,
    ConnectorError,
    Definition,
    Notice,
    Problem,
    ProblemCode,
    Record,
    Unreadable,
)
from connectors.trino.event_format import TRINO
from connectors.trino.session import Session, literal
from connectors.trino.settings import TrinoSettings
from connectors.trino.view_defaults import ViewDefaults
from connectors.warehouse import attempt, quoted

CATALOGS = "system.metadata.catalogs"
MATERIALIZED_VIEWS = "system.metadata.materialized_views"
_OF_THE_SERVER = ("system", "jmx")
_HIDDEN = Problem(ProblemCode.HIDDEN_DEFINITION, "Trino does not show this view's definition")


class Catalogs:
    """Serves one sync. All tables are listed before any view is read."""

    def __init__(self, session: Session, settings: TrinoSettings) -> None:
        self._session = session
        self._settings = settings
        self._listed: set[AssetName] = set()
        self._materialized: dict[str, dict[AssetName, str | None]] = {}

    def names(self) -> list[str]:
        """Those to list. A catalog that stands for another source is listed by that source."""
        settings = self._settings
        rows = self._session.rows(f"SELECT catalog_name FROM {CATALOGS}")
        found = {row["catalog_name"] for row in rows}
        wanted = found - {*_OF_THE_SERVER} if settings.catalogs is None else {*settings.catalogs}
        return sorted(wanted - settings.catalog_sources.keys())

    def tables(self, catalog: str) -> Iterator[Record]:
        kinds: dict[str, dict[str, AssetKind]] = defaultdict(dict)
        for row in self._session.rows(
            f"SELECT table_schema, table_name, table_type FROM {_relation(catalog, 'tables')} "
            "WHERE table_schema <> 'information_schema'"
        ):
            kind = AssetKind.VIEW if row["table_type"] == "VIEW" else AssetKind.TABLE
            kinds[row["table_schema"]][row["table_name"]] = kind
        materialized = self._materialized_views(catalog)
        for schema, tables in sorted(kinds.items()):
            columns = attempt(self._columns, catalog, schema)
            if isinstance(columns, ConnectorError):
                yield Notice("columns_not_listed", f"{catalog}.{schema}: {columns}")
                columns = {}
            for table, kind in tables.items():
                name = TRINO.table(catalog, schema, table)
                self._listed.add(name)
                shown = AssetKind.MATERIALIZED_VIEW if name in materialized else kind
                yield Asset(name, shown, columns.get(table))

    def _columns(self, catalog: str, schema: str) -> dict[str, tuple[Column, ...]]:
        """By schema, because one broken table fails its query, and a whole lake takes too long."""
        found: dict[str, list[Column]] = defaultdict(list)
        for row in self._session.rows(
            f"SELECT table_name, column_name, data_type FROM {_relation(catalog, 'columns')} "
            f"WHERE table_schema = {literal(schema)} ORDER BY table_name, ordinal_position"
        ):
            found[row["table_name"]].append(Column(row["column_name"], row["data_type"]))
        return {table: tuple(columns) for table, columns in found.items()}

    def views(self, catalog: str) -> Iterator[Record]:
        for row in self._session.rows(
            f"SELECT table_schema, table_name, view_definition FROM {_relation(catalog, 'views')}"
        ):
            name = TRINO.table(catalog, row["table_schema"], row["table_name"])
            yield self._definition(name, row["view_definition"], AssetKind.VIEW)
        for name, text in self._materialized_views(catalog).items():
            yield self._definition(name, text, AssetKind.MATERIALIZED_VIEW)

    def _materialized_views(self, catalog: str) -> dict[AssetName, str | None]:
        if catalog not in self._materialized:
            rows = self._session.rows(
                f"SELECT schema_name, name, definition FROM {MATERIALIZED_VIEWS} "
                f"WHERE catalog_name = {literal(catalog)}"
            )
            self._materialized[catalog] = {
                TRINO.table(catalog, row["schema_name"], row["name"]): row["definition"]
                for row in rows
            }
        return self._materialized[catalog]

    @cached_property
    def _defaults(self) -> ViewDefaults:
        return ViewDefaults(self._listed)

    def _definition(self, name: AssetName, text: str | None, kind: AssetKind) -> Record:
        if not text:
            return Unreadable(_HIDDEN, name.name)
        return Definition(name, text, kind, *self._defaults.of(name, text))


def _relation(catalog: str, name: str) -> str:
    return f"{quoted(catalog)}.information_schema.{name}"
