"""Tables, views, routines and their dependencies, from `pg_catalog`."""

from collections.abc import Iterator
from functools import cached_property

from collector.model.plugin import (
    Asset,
    AssetKind,
    AssetName,
    Column,
    Definition,
    NativeLineage,
    Notice,
    Record,
    Routine,
    Write,
)
from connectors.postgres import queries
from connectors.postgres.search_path import DatabasePaths, path_of
from connectors.postgres.server import Server
from connectors.postgres.sql import POSTGRES
from connectors.warehouse import Row

_KINDS = {"v": AssetKind.VIEW, "m": AssetKind.MATERIALIZED_VIEW}
_MOST_NAMED = 5


def name_of(database: str, row: Row) -> AssetName:
    return POSTGRES.table(database, row["schema"], row["name"])


def options_of(pairs: list[str] | None) -> dict[str, str]:
    """The catalog keeps options and settings as `key=value`."""
    return {key: value for key, _, value in (pair.partition("=") for pair in pairs or ())}


class Catalog:
    def __init__(self, server: Server) -> None:
        self._server = server
        # Each partition with the table at the top of its tree. The log adds those that are gone.
        self.parents: dict[AssetName, AssetName] = {}

    @cached_property
    def relations(self) -> list[tuple[str, Row]]:
        """Partitions too, each with its database."""
        return list(self._server.each_database(queries.LIST_TABLES))

    def partitions(self) -> dict[AssetName, AssetName]:
        """`parents`, with all that the catalog lists."""
        for database, row in self.relations:
            if row["root"]:
                self.parents[name_of(database, row)] = POSTGRES.table(database, *row["root"])
        return self.parents

    def tables(self) -> Iterator[Record]:
        vars(self).pop("relations", None)
        partitions = self.partitions()
        for database, row in self.relations:
            if name_of(database, row) not in partitions:
                columns = tuple(Column(*column) for column in row["columns"] or ())
                kind = _KINDS.get(row["kind"], AssetKind.TABLE)
                yield Asset(name_of(database, row), kind, columns, row["owner"])

    def routines(self) -> Iterator[Record]:
        for database, row in self._server.each_database(queries.LIST_ROUTINES):
            if row["text"]:
                yield Routine(row["text"], database, row["schema"])
        yield from self._hidden_writers()

    def views(self) -> Iterator[Record]:
        for database, row in self._server.each_database(queries.LIST_VIEWS):
            # A view that is dropped during the query has no text.
            if row["text"]:
                name, kind = name_of(database, row), _KINDS[row["kind"]]
                yield Definition(name, row["text"], kind, database, "pg_catalog")

    def generated_columns(self) -> Iterator[Record]:
        for database, row in self._server.each_database(queries.LIST_GENERATED):
            yield Definition(name_of(database, row), row["text"], None, database, row["schema"])

    def dependencies(self) -> Iterator[Record]:
        """They name the columns that a view uses, but not for what, so only tables are taken."""
        for database, row in self._server.each_database(queries.LIST_DEPENDENCIES):
            view, kind = name_of(database, row), _KINDS[row["kind"]]
            sources = tuple(POSTGRES.table(database, *source) for source in row["sources"])
            yield NativeLineage(view.name, (Write(view, sources, kind=kind, all_columns=False),))

    def paths(self, database: str) -> DatabasePaths:
        rows = self._server.rows
        by_role = {
            row["role"]: path_of(path)
            for row in rows(queries.LIST_ROLE_SETTINGS, database)
            if (path := options_of(row["settings"]).get("search_path")) is not None
        }
        if None not in by_role:
            [own], [login] = rows(queries.STARTING_PATH, database), rows(queries.LOGIN, database)
            by_role[None] = path_of(own["boot_val" if login["role"] in by_role else "reset_val"])
        homes: dict[str, list[str]] = {}
        for row in (row for its_database, row in self.relations if its_database == database):
            homes.setdefault(row["name"], []).append(row["schema"])
        schemas = {row["name"] for row in rows(queries.LIST_SCHEMAS, database)}
        return DatabasePaths(by_role, schemas, homes=homes)

    def _hidden_writers(self) -> Iterator[Notice]:
        found = self._server.each_database(queries.LIST_HIDDEN_WRITERS)
        if names := [name_of(database, row).name for database, row in found]:
            more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
            yield Notice(
                "triggers_not_followed",
                f"Triggers or rules on {', '.join(names[:_MOST_NAMED])}{more} write to tables, "
                "and give no edges. Declare those that matter.",
            )
