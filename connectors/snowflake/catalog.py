"""Tables, columns, views and pipes, for the whole account or for one database."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter

from collector.model.plugin import (
    SNOWFLAKE,
    Asset,
    AssetKind,
    AssetName,
    Column,
    Definition,
    Ignored,
    Problem,
    ProblemCode,
    Record,
    Routine,
    Unreadable,
    WindowTooLarge,
    utc_now,
)
from connectors.routines import create_statement
from connectors.snowflake.client import OBJECT_VIEWER, Client, Query
from connectors.snowflake.objects import kind_of, object_name
from connectors.snowflake.sql import (
    ACCOUNT_USAGE,
    TIME,
    creates_temporary,
    from_millis,
    millis_of,
    spelled,
    to_millis,
)
from connectors.warehouse import NotGranted, Row, quoted

# Twice the documented lag of the object views.
_LAG = timedelta(hours=3)
_TEMPORARY = Ignored("temporary")
_CHANGED = "COALESCE(t.LAST_DDL, t.LAST_ALTERED, t.CREATED)"
_NAME = "t.TABLE_CATALOG, t.TABLE_SCHEMA, t.TABLE_NAME"
_USERS_OWN = "t.TABLE_SCHEMA <> 'INFORMATION_SCHEMA' AND t.TABLE_CATALOG <> 'SNOWFLAKE'"
name_parts = itemgetter("table_catalog", "table_schema", "table_name")


def hidden_definition(name: AssetName, remedy: str) -> Unreadable:
    message = f"the role may not see the definition. {remedy}"
    return Unreadable(Problem(ProblemCode.HIDDEN_DEFINITION, message), name.name)


@dataclass
class Catalog:
    """ACCOUNT_USAGE, or with `database` that database's INFORMATION_SCHEMA. Lives for one sync."""

    client: Client
    full_read_every: timedelta
    database: str | None = None

    def relation(self, view: str) -> str:
        if self.database is None:
            return f"{ACCOUNT_USAGE}.{view}"
        return f"{spelled(self.database)}.INFORMATION_SCHEMA.{view}"

    def tables(self, since: datetime | None) -> Iterator[Record]:
        if self.database is None:
            same_table = "c.TABLE_ID = t.TABLE_ID AND c.DELETED IS NULL"
        else:
            same_table = "c.TABLE_SCHEMA = t.TABLE_SCHEMA AND c.TABLE_NAME = t.TABLE_NAME"
        select = f"""SELECT {_NAME}, t.TABLE_TYPE, t.TABLE_OWNER AS OWNER, c.COLUMN_NAME,
            c.DATA_TYPE, {self._id} AS ID, {millis_of(_CHANGED)} AS CHANGED
            FROM {self._view("TABLES")} AS t LEFT JOIN {self._view("COLUMNS")} AS c ON {same_table}
            WHERE NOT CONTAINS(t.TABLE_TYPE, 'TEMPORARY') AND"""
        order = f"ORDER BY {_NAME}, CHANGED, ID, c.ORDINAL_POSITION"
        temporary_views = self._temporary_views
        rows = self._changed(select, order, since)
        for (parts, table_id), group in groupby(rows, lambda row: (name_parts(row), row["id"])):
            name, columns = SNOWFLAKE.table(*parts), list(group)
            if (name, table_id) in temporary_views:
                yield _TEMPORARY
            else:
                yield _asset(name, columns)

    def views(self, since: datetime | None) -> Iterator[Record]:
        select = f"""SELECT {_NAME}, t.VIEW_DEFINITION, {millis_of(_CHANGED)} AS CHANGED
            FROM {self._view("VIEWS")} AS t WHERE"""
        for row in self._changed(select, "ORDER BY CHANGED", since):
            database, schema, _ = parts = name_parts(row)
            name, text = SNOWFLAKE.table(*parts), row["view_definition"]
            if creates_temporary(text):
                yield _TEMPORARY
            elif not text:
                yield hidden_definition(name, self.client.grant(OBJECT_VIEWER))
            else:
                changed_at = from_millis(row["changed"])
                yield Definition(name, text, _view_kind(text), database, schema, changed_at)

    def comments(self) -> Iterator[Row]:
        """Read whole, so that one which was removed is seen to be gone."""
        for view, column in (("TABLES", "NULL"), ("COLUMNS", "t.COLUMN_NAME")):
            sql = f"""SELECT {_NAME}, {column} AS COLUMN_NAME, t.COMMENT
                FROM {self._view(view)} AS t
                WHERE {self._live} AND {_USERS_OWN} AND t.COMMENT <> ''"""
            yield from self.client.rows(Query(sql, needs=self._needs))

    def stages(self, _since: datetime | None) -> Iterator[Record]:
        sql = f"""SELECT t.STAGE_CATALOG, t.STAGE_SCHEMA, t.STAGE_NAME, t.STAGE_URL,
            t.STAGE_OWNER, {millis_of("t.LAST_ALTERED")} AS CHANGED
            FROM {self._view("STAGES")} AS t WHERE {self._live}
            AND NOT CONTAINS(UPPER(COALESCE(t.STAGE_TYPE, '')), 'TEMPORARY')"""
        for row in self.client.rows(Query(sql, needs=self._needs)):
            parts = row["stage_catalog"], row["stage_schema"], row["stage_name"]
            if name := object_name(AssetKind.STAGE, parts):
                owner, changed_at = row["stage_owner"], from_millis(row["changed"])
                yield Asset(name, AssetKind.STAGE, None, owner, changed_at, row["stage_url"])

    def pipes(self, _since: datetime | None) -> Iterator[Record]:
        sql = f"""SELECT t.PIPE_CATALOG, t.PIPE_SCHEMA, t.PIPE_NAME, t.DEFINITION
            FROM {self._view("PIPES")} AS t WHERE {self._live}"""
        for row in self.client.rows(Query(sql, needs=self._needs)):
            database, schema = row["pipe_catalog"], row["pipe_schema"]
            name = SNOWFLAKE.table(database, schema, row["pipe_name"])
            if row["definition"]:
                yield Definition(name, row["definition"], None, database, schema)
            else:
                pipe = spelled(database, schema, row["pipe_name"])
                yield hidden_definition(name, self.client.grant(f"MONITOR ON PIPE {pipe}"))

    def routines(self, _since: datetime | None, kind: str) -> Iterator[Record]:
        """A new body needs CREATE OR REPLACE, so CREATED tells since when it holds."""
        sql = f"""SELECT t.{kind}_CATALOG AS IN_DATABASE, t.{kind}_SCHEMA AS IN_SCHEMA,
            t.{kind}_NAME AS NAME, t.ARGUMENT_SIGNATURE, t.DATA_TYPE, t.{kind}_LANGUAGE AS LANG,
            t.{kind}_DEFINITION AS BODY, {millis_of("t.CREATED")} AS CHANGED
            FROM {self._view(f"{kind}S")} AS t
            WHERE {self._live} AND t.{kind}_CATALOG <> 'SNOWFLAKE'"""
        for row in self.client.rows(Query(sql, needs=self._needs)):
            name = row["in_database"], row["in_schema"], row["name"]
            parts = row["argument_signature"], row["data_type"], row["lang"], row["body"]
            text = create_statement(SNOWFLAKE, kind, name, *parts)
            yield Routine(text, *name[:2], from_millis(row["changed"]))

    @cached_property
    def temporaries(self) -> frozenset[tuple[AssetName, int | None]]:
        """Names and ids of temporary objects that relations with more lag may still list."""
        sql = f"""SELECT {_NAME}, {self._id} AS ID FROM {self._view("TABLES")} AS t
            WHERE CONTAINS(t.TABLE_TYPE, 'TEMPORARY') AND {self._lately_live}"""
        rows = self.client.rows(Query(sql, needs=self._needs))
        return self._temporary_views | {(SNOWFLAKE.table(*name_parts(r)), r["id"]) for r in rows}

    @cached_property
    def _temporary_views(self) -> frozenset[tuple[AssetName, int | None]]:
        sql = f"""SELECT {_NAME}, {self._id} AS ID, LEFT(t.VIEW_DEFINITION, 500) AS HEAD
            FROM {self._view("VIEWS")} AS t WHERE {self._lately_live}
            AND (HEAD ILIKE '%temp%' OR HEAD ILIKE '%volatile%')"""
        try:
            rows = [row for row in self.client.rows(Query(sql)) if creates_temporary(row["head"])]
        except NotGranted:
            # The feed of views reports that.
            return frozenset()
        return frozenset((SNOWFLAKE.table(*name_parts(row)), row["id"]) for row in rows)

    def _changed(self, select: str, order: str, since: datetime | None) -> Iterator[Row]:
        where, binds = f"{self._live} AND {_USERS_OWN}", []
        if since is not None and not self._full_read_is_due(since):
            where += f" AND ({_CHANGED} >= {TIME} OR t.CREATED >= {TIME})"
            binds = [to_millis(since - _LAG)] * 2
        query = Query(
            f"{select} {where} {order}", binds, self._needs, ("t.TABLE_OWNER",), sliced=True
        )
        try:
            yield from self.client.rows(query)
        except WindowTooLarge:
            # A refusal of a big answer, like a timeout, comes before the first row.
            in_schema = query._replace(sql=f"{select} {where} AND t.TABLE_SCHEMA = ? {order}")
            yield from chain.from_iterable(
                self.client.rows(in_schema._replace(binds=[*binds, schema]))
                for schema in self._schemas()
            )

    def _full_read_is_due(self, since: datetime) -> bool:
        """Renaming a schema, or undropping a table, moves none of the table's own times."""
        period = self.full_read_every.total_seconds()
        return since.timestamp() // period != utc_now().timestamp() // period

    def _schemas(self) -> list[str]:
        if self.database:
            sql = f"SELECT DISTINCT SCHEMA_NAME FROM {self._view('SCHEMATA')}"
        else:
            sql = f"""SELECT DISTINCT t.TABLE_SCHEMA AS SCHEMA_NAME
                FROM {self._view("TABLES")} AS t WHERE {self._live}"""
        return [row["schema_name"] for row in self.client.rows(Query(sql, needs=self._needs))]

    def _view(self, view: str) -> str:
        if self.database is None:
            return self.relation(view)
        return f"{quoted(self.database)}.INFORMATION_SCHEMA.{view}"

    @property
    def _needs(self) -> str:
        return f"USAGE ON DATABASE {spelled(self.database)}" if self.database else OBJECT_VIEWER

    @property
    def _id(self) -> str:
        return "0" if self.database else "t.TABLE_ID"

    @property
    def _live(self) -> str:
        return "TRUE" if self.database else "t.DELETED IS NULL"

    @property
    def _lately_live(self) -> str:
        lately = "(t.DELETED IS NULL OR t.DELETED > DATEADD(HOUR, -6, CURRENT_TIMESTAMP()))"
        return "TRUE" if self.database else lately


def _asset(name: AssetName, rows: list[Row]) -> Asset:
    columns = tuple(Column(r["column_name"], r["data_type"]) for r in rows if r["column_name"])
    return Asset(
        name,
        kind_of(rows[0]["table_type"]) or AssetKind.TABLE,
        # COLUMNS may lag behind TABLES.
        columns or None,
        owner=rows[0]["owner"],
        changed_at=from_millis(rows[0]["changed"]),
    )


def _view_kind(text: str) -> AssetKind:
    words = text[:200].lower().split()
    is_materialized = words[:1] == ["create"] and "materialized" in words[1:5]
    return AssetKind.MATERIALIZED_VIEW if is_materialized else AssetKind.VIEW
