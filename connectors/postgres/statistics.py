"""`pg_stat_statements` as history, where there is no log.

It has counters, with no times, order, sessions or search paths. A row whose count has risen is
taken as one run, at the time of the sync that sees it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from collector.model.plugin import (
    AssetName,
    ConnectorError,
    Ignored,
    Notice,
    Problem,
    ProblemCode,
    Record,
    Statement,
    Window,
    key_of,
    utc_now,
)
from connectors.markers import OWN_TAG
from connectors.postgres import queries
from connectors.postgres.catalog import Catalog, name_of
from connectors.postgres.server import Server
from connectors.postgres.sql import Sql, unquoted
from connectors.warehouse import NotGranted, Row

RELATION = "pg_stat_statements"

_FIND = """
SELECT quote_ident(n.nspname) AS schema, quote_ident(current_user) AS role,
       pg_has_role('pg_read_all_stats', 'USAGE') AS sees_all,
       has_schema_privilege(n.oid, 'USAGE') AS sees_schema,
       EXISTS (SELECT FROM pg_class c WHERE c.relnamespace = n.oid
               AND c.relname = 'pg_stat_statements_info') AS has_info
FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
WHERE e.extname = 'pg_stat_statements'"""
# The extension's version decides which columns there are, so the later ones are read as JSON.
_LIST = """
SELECT d.datname AS database, pg_get_userbyid(s.userid) AS role, s.queryid, s.calls, s.query,
       to_jsonb(s) ->> 'toplevel' AS toplevel, to_jsonb(s) ->> 'stats_since' AS since
FROM {schema}.pg_stat_statements s JOIN pg_database d ON d.oid = s.dbid"""
_RESET = "SELECT extract(epoch FROM stats_reset)::text AS at FROM {schema}.pg_stat_statements_info"
_INSTALL = (
    "set `logs`, or add pg_stat_statements to shared_preload_libraries, restart, and run "
    "CREATE EXTENSION pg_stat_statements in this database"
)
_LOSSY = Notice(
    "lossy_history",
    "History comes from pg_stat_statements, which has no times or sessions, counts statements "
    "that were rolled back, and drops rare ones. Set `logs` for the whole history.",
)
# From this version on, statements whose tables differ only by schema share a row.
_MERGES_SCHEMAS = 180000
# Without order, a DROP or ALTER could undo what came after it.
_TAKEN = frozenset(
    {"insert", "update", "delete", "merge", "select", "with", "table", "(", "copy", "call", "do"}
)
# A constant has become $1, also where the grammar allows only a string, as in `date $1`.
_TYPED_CONSTANT = re.compile(
    r"(?i)\b((?:date|time|timestamp|timestamptz|zone|interval|uuid|jsonb?|text|numeric)\s+"
    r"|extract\s*\(\s*)\$\d+"
)
_RECENT = timedelta(hours=6)


class Statistics:
    def __init__(self, server: Server, catalog: Catalog) -> None:
        self._server = server
        self._catalog = catalog

    def extension(self) -> Row | None:
        """None if it is not installed. Other roles' rows are hidden without any error."""
        found = next(iter(self._server.rows(_FIND)), None)
        if found and not (found["sees_all"] and found["sees_schema"]):
            grant = (
                f"USAGE ON SCHEMA {found['schema']}" if found["sees_all"] else "pg_read_all_stats"
            )
            raise NotGranted(
                "this role may not see all of pg_stat_statements",
                remedy=f"GRANT {grant} TO {found['role']};",
            )
        return found

    def probe(self) -> str:
        if not (extension := self.extension()):
            raise ConnectorError("there is no history to read", remedy=_INSTALL)
        return f"statements: {len(self._rows(extension))}"

    def read(self, window: Window) -> Iterator[Record]:
        # The counters say nothing about an earlier time.
        if window.end < utc_now() - _RECENT or not (extension := self.extension()):
            return
        yield _LOSSY
        rows = self._rows(extension)
        reset = self._server.rows(_RESET.format(**extension)) if extension["has_info"] else None
        merges = self._server.rows(queries.LOGIN)[0]["version_number"] >= _MERGES_SCHEMAS
        tables: dict[tuple[str, str], list[AssetName]] = defaultdict(list)
        for database, table in self._catalog.relations:
            tables[database, table["name"]].append(name_of(database, table))
        statements = [(row, Sql(row["query"] or "")) for row in rows]
        for row, sql in statements:
            if name := sql.temporary_table:
                tables[row["database"], name].append(AssetName(f"pg_temp.{name}"))
        for row, sql in statements:
            if row["database"] not in self._server.settings.all_databases:
                yield Ignored("excluded")
            else:
                yield statement_of(row, sql, tables, str(reset), window.end, merges_schemas=merges)

    def _rows(self, extension: Row) -> list[Row]:
        try:
            return self._server.rows(_LIST.format(**extension))
        except ConnectorError as error:
            error.remedy = error.remedy or (None if error.transient else _INSTALL)
            raise


def statement_of(
    row: Row,
    sql: Sql,
    tables: Mapping[tuple[str, str], list[AssetName]],
    reset: str,
    at: datetime,
    *,
    merges_schemas: bool,
) -> Record:
    """`tables` has those of each database and short name, temporary ones too."""
    if OWN_TAG in sql.text[:40]:
        return Ignored("own_query")
    # A routine's variables would look like columns. Its CALL is read through its definition.
    if row["toplevel"] == "false":
        return Ignored("excluded")
    creates = sql.head[0] == "create" and "table" in sql.head[:3] and "as" in sql.words
    if not (creates or sql.head[0] in _TAKEN) or sql.browses_catalog:
        return Ignored()
    words = dict.fromkeys(map(unquoted, sql.words))
    namesakes = {word: found for word in words if (found := tables.get((row["database"], word)))}
    shared = [word for word, found in namesakes.items() if len(found) > 1]
    problem = None
    if merges_schemas and shared:
        message = f"{', '.join(shared)}: several schemas have this, and the row may be of any"
        problem = Problem(ProblemCode.UNRESOLVED_NAME, f"{message}; set `logs`")
    identity = (row["database"], row["role"], str(row["queryid"]), row["since"] or reset)
    return Statement(
        id=f"{key_of(*identity):x}:{row['calls']}",
        text=_TYPED_CONSTANT.sub(r"\1'1'", sql.text),
        # A table is created before it is filled.
        at=at - timedelta(seconds=2 if creates else 1),
        database=row["database"],
        user=row["role"],
        hints=tuple(found[0] for found in namesakes.values() if len(found) == 1),
        problem=problem,
    )
