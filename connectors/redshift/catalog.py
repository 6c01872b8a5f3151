"""Tables, views, routines and users, from the SVV views and pg_catalog."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import zip_longest

from collector.model.plugin import (
    Asset,
    AssetKind,
    AssetName,
    Column,
    ConnectorError,
    Definition,
    NativeLineage,
    Notice,
    Problem,
    ProblemCode,
    Record,
    Routine,
    Stored,
    Unreadable,
    WindowTooLarge,
    Write,
)
from connectors.redshift.client import Client, Query
from connectors.redshift.settings import REDSHIFT, RedshiftSettings
from connectors.routines import create_statement
from connectors.warehouse import (
    NotGranted,
    Row,
    UnknownColumn,
    attempt,
    concerns_one_query,
    literal,
)

COLUMNS = "SVV_ALL_COLUMNS"
EXTERNAL_TABLES = "SVV_EXTERNAL_TABLES"

_REFUSALS = (NotGranted, UnknownColumn)
_SYSTEM_DATABASES = ("template0", "template1", "padb_harvest", "sys:internal", "awsdatacatalog")
_MATERIALIZED = re.compile(r"\s*create\s+materialized\s+view\b", re.IGNORECASE)
_SEARCH_PATH = re.compile(r"(?:^|\|)search_path=([^|]*)")
_HIDDEN = Problem(ProblemCode.HIDDEN_DEFINITION, "Redshift gives no definition for the view")


def _of_users(schema: str) -> str:
    return (
        f"SUBSTRING({schema}, 1, 3) <> 'pg_'"
        f" AND {schema} NOT IN ('information_schema', 'catalog_history')"
    )


_COLUMNS = f"""SELECT database_name, schema_name, table_name, column_name, ordinal_position,
    data_type FROM svv_all_columns WHERE {_of_users("schema_name")}"""
_TABLES = Query(
    "SVV_REDSHIFT_TABLES",
    "SELECT database_name, schema_name, table_name, table_type FROM svv_redshift_tables",
)
_EXTERNAL_TABLES = Query(
    EXTERNAL_TABLES,
    """SELECT e.redshift_database_name AS database_name, e.schemaname, e.tablename, e.location
    FROM svv_external_tables e""",
    ["e.redshift_database_name"],
)
_DATABASES = Query(
    "SVV_REDSHIFT_DATABASES",
    "SELECT d.database_name, d.database_type AS kind FROM svv_redshift_databases d",
    ["d.database_type"],
)
_USERS = Query(
    "SVV_USER_INFO",
    "SELECT u.user_id, u.user_name, u.syslog_access AS sees, u.superuser AS is_super"
    " FROM svv_user_info u",
    ["u.syslog_access", "u.superuser"],
)
_USER_SETTINGS = Query(
    "pg_user", "SELECT usename, array_to_string(useconfig, '|') AS config FROM pg_catalog.pg_user"
)
# A definition leaves out the schemas that are on the path of whoever asks for it.
_VIEWS = f"""SELECT n.nspname AS schema_name, c.relname AS view_name,
        CASE WHEN c.relkind = 'm' THEN 1 ELSE 0 END AS is_materialized,
        pg_get_viewdef(c.oid, true) AS definition,
        array_to_string(current_schemas(false), ',') AS path
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('v', 'm') AND {_of_users("n.nspname")}"""
_ROUTINES = f"""SELECT n.nspname AS schema_name, p.proname, l.lanname, p.prosrc,
        oidvectortypes(p.proargtypes) AS types, format_type(p.prorettype, NULL) AS result,
        array_to_string(p.proargnames, ',') AS names, {{modes}} AS modes
    FROM {{relation}} p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
    JOIN pg_catalog.pg_language l ON l.oid = p.prolang
    WHERE l.lanname IN ('plpgsql', 'sql') AND {_of_users("n.nspname")}"""


class Catalog:
    """What one sync learns of the catalog. History needs it to place names without a schema."""

    def __init__(self, client: Client, settings: RedshiftSettings) -> None:
        self._client = client
        self._settings = settings
        self._views: dict[str, list[Row]] = {}
        self._schemas: set[tuple[str, str]] = set()
        self._by_bare_name: dict[tuple[str, str], set[AssetName]] = defaultdict(set)
        self._unreadable: set[str] = set()
        self._notices: list[Notice] = []
        self.view_names: set[str] = set()
        self.databases = list(settings.databases) or [settings.database]

    def optional(self, query: Query, loss: str | None = None) -> list[Row]:
        """No rows, if the relation cannot be read. `loss` then says what that costs."""
        if query.relation in self._unreadable:
            return []
        try:
            return self._client.rows(query)
        except ConnectorError as error:
            if not concerns_one_query(error) or isinstance(error, WindowTooLarge):
                raise
            self._unreadable.add(query.relation)
            if loss:
                message = f"{query.relation} cannot be read ({error}), so {loss}."
                self._notices.append(
                    Notice("relation_not_read", f"{message} {error.remedy or ''}".strip())
                )
            return []

    def notices(self) -> Iterator[Notice]:
        while self._notices:
            yield self._notices.pop(0)

    def tables(self) -> Iterator[Record]:
        if not self._settings.databases:
            self.databases = list(dict.fromkeys([*self.databases, *self._local_databases()]))
        listed = self._client.rows(Query(COLUMNS, _COLUMNS))
        # Some node types list the connected database alone.
        for database in set(self.databases) - {row["database_name"] for row in listed}:
            sql = f"{_COLUMNS} AND database_name = {literal(database)}"
            listed += self.optional(Query(f"{database}.{COLUMNS}", sql, database=database))
        columns: dict[tuple[str, str, str], dict[Column, None]] = defaultdict(dict)
        for row in sorted(listed, key=lambda row: row["ordinal_position"] or 0):
            table = row["database_name"], row["schema_name"], row["table_name"]
            columns[table][Column(REDSHIFT.column(row["column_name"]), row["data_type"])] = None
        kinds = self._kinds()
        for (database, schema, bare), its_columns in columns.items():
            if bare.startswith("mv_tbl__"):
                continue
            name = REDSHIFT.table(database, schema, bare)
            kind = kinds.get(name, AssetKind.TABLE)
            self._schemas.add((database, schema))
            if kind is AssetKind.TABLE:
                self._by_bare_name[database, bare].add(name)
            else:
                self.view_names.add(bare)
            yield Asset(name, kind, tuple(its_columns))
        yield from self.notices()

    def external_tables(self, _since: datetime | None, stored: Stored) -> Iterator[Record]:
        """The edge from its files to each Spectrum table, as its CREATE would give it."""
        for row in self.optional(_EXTERNAL_TABLES, "external tables are not tied to their files"):
            database = row["database_name"] or self._settings.database
            name = REDSHIFT.table(database, row["schemaname"], row["tablename"])
            if (files := AssetName(row["location"] or "")).is_location:
                yield NativeLineage(name.name, (Write(name, (files,), all_columns=False),))
        stored.keeps_all = EXTERNAL_TABLES in self._unreadable
        yield from self.notices()

    def views(self, database: str) -> Iterator[Record]:
        for row in self._view_rows(database):
            name = REDSHIFT.table(database, row["schema_name"], row["view_name"])
            self.view_names.add(row["view_name"])
            if not row["definition"] or row["definition"] == "Not a view":
                yield Unreadable(_HIDDEN, name.name)
            else:
                yield Definition(name, row["definition"], _kind(row), database, row["path"] or None)

    def routines(self, database: str) -> Iterator[Record]:
        """Only PG_PROC_INFO tells a procedure's output parameters from its inputs."""
        modes = "array_to_string(p.proargmodes, ',')"
        try:
            sql = _ROUTINES.format(relation="pg_proc_info", modes=modes)
            rows = self._client.rows(Query("pg_proc_info", sql, database=database))
        except _REFUSALS:
            sql = _ROUTINES.format(relation="pg_catalog.pg_proc", modes="''")
            rows = self._client.rows(Query("pg_proc", sql, database=database))
        for row in rows:
            yield Routine(_create_routine(database, row), database, row["schema_name"])

    def only_table(self, database: str, bare_name: str) -> AssetName | None:
        """The table of that name, if one schema alone has it."""
        found = self._by_bare_name.get((database, bare_name), ())
        return next(iter(found)) if len(found) == 1 else None

    def search_path(self, database: str | None, user: str | None) -> str:
        """That with which the user's sessions start, as in `sales,public`."""
        path = self._user_paths.get(user or "", self._settings.search_path)
        has_schema = (database, user) in self._schemas
        named = (user if schema == "$user" and has_schema else schema for schema in path)
        return ",".join(schema for schema in named if schema and schema != "$user") or "public"

    @cached_property
    def users(self) -> dict[int, Row]:
        return {row["user_id"]: row for row in self.optional(_USERS)}

    @cached_property
    def _user_paths(self) -> dict[str, tuple[str, ...]]:
        return {
            row["usename"]: tuple(REDSHIFT.typed(part.strip(" '")) for part in found[1].split(","))
            for row in self.optional(_USER_SETTINGS, "a user's own search_path is not followed")
            if (found := _SEARCH_PATH.search(row["config"] or ""))
        }

    def _local_databases(self) -> Iterator[str]:
        loss = f"views and procedures are read in {self._settings.database} alone"
        for row in self.optional(_DATABASES, loss):
            name, is_local = row["database_name"], (row["kind"] or "local").lower() == "local"
            if not is_local or name in (*_SYSTEM_DATABASES, self._settings.database):
                continue
            if isinstance(error := attempt(self._view_rows, name), ConnectorError):
                message = f"the views and procedures of {name} are not read: {error}"
                self._notices.append(
                    Notice("database_not_read", f"{message}. {error.remedy or ''}")
                )
            else:
                yield name

    def _view_rows(self, database: str) -> list[Row]:
        if database not in self._views:
            self._views[database] = self._client.rows(Query("pg_class", _VIEWS, database=database))
        return self._views[database]

    def _kinds(self) -> dict[AssetName, AssetKind]:
        kinds = {
            REDSHIFT.table(row["database_name"], row["schema_name"], row["table_name"]): (
                AssetKind.VIEW
            )
            for row in self.optional(_TABLES)
            if "VIEW" in (row["table_type"] or "").upper()
        }
        for database in self.databases:
            # The feed of views reports a failure.
            with suppress(ConnectorError):
                for row in self._view_rows(database):
                    name = REDSHIFT.table(database, row["schema_name"], row["view_name"])
                    kinds[name] = _kind(row)
        return kinds


def _kind(view: Row) -> AssetKind:
    is_materialized = view["is_materialized"] or _MATERIALIZED.match(view["definition"] or "")
    return AssetKind.MATERIALIZED_VIEW if is_materialized else AssetKind.VIEW


def _create_routine(database: str, row: Row) -> str:
    """In Redshift, whatever is written in PL/pgSQL is a procedure."""
    names, modes = ((row[key] or "").split(",") for key in ("names", "modes"))
    inputs = [name for name, mode in zip_longest(names, modes) if mode != "o"]
    types = row["types"].split(", ") if row["types"] else []
    parameters = ", ".join(
        f'"{name}" {type_}' if name else type_
        for name, type_ in zip_longest(inputs[: len(types)], types)
    )
    is_procedure = row["lanname"] == "plpgsql"
    head = create_statement(
        REDSHIFT,
        "PROCEDURE" if is_procedure else "FUNCTION",
        (database, row["schema_name"], row["proname"]),
        f"({parameters})",
        None if is_procedure else row["result"],
        row["lanname"],
        body=None,
    )
    return f"{head} AS $definition${row['prosrc']}\n$definition$" if row["prosrc"] else head
