"""Finds which kind of object a CREATE makes, and calls the reader for it."""

from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.statements import (
    alters,
    changes,
    column_types,
    inserts,
    plpgsql,
    routines,
    schemas,
    stages,
    tables,
)
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import is_word
from collector.model.names import AssetKind
from collector.model.problems import ProblemCode
from collector.model.steps import Write

_MODIFIERS = frozenset(
    {"OR", "REPLACE", "REFRESH", "ALTER", "LOCAL", "GLOBAL", "TEMP", "TEMPORARY", "VOLATILE"}
    | {"TRANSIENT", "SECURE", "RECURSIVE", "MATERIALIZED", "DYNAMIC", "EXTERNAL", "ICEBERG"}
    | {"HYBRID", "EVENT", "STREAMING", "LIVE", "INCREMENTAL", "SNAPSHOT", "PRIVATE", "FORCE"}
    | {"AGGREGATE", "INTERACTIVE", "PUBLIC", "READ", "ONLY", "SCOPED", "SEMANTIC", "UNLOGGED"}
)
_TEMPORARY = ("TEMP", "TEMPORARY")
# The first word of each kind of object that holds no rows.
_WITHOUT_ROWS = frozenset(
    {"ROLE", "USER", "WAREHOUSE", "SEQUENCE", "FILE", "FILE FORMAT", "TAG", "SHARE"}
    | {"MASKING", "ROW", "NETWORK", "PASSWORD", "SESSION", "AUTHENTICATION", "AGGREGATION"}
    | {"PROJECTION", "STORAGE", "STORAGE INTEGRATION", "API", "NOTIFICATION", "SECURITY", "ACCESS"}
    | {"RESOURCE", "SECRET", "CATALOG", "VOLUME", "LOCATION", "CONNECTION", "RECIPIENT", "SERVER"}
    | {"INDEX", "SEARCH", "VECTOR", "BLOOMFILTER", "UNIQUE", "CAPACITY", "RESERVATION", "ACCOUNT"}
    | {"ASSIGNMENT", "FOREIGN", "CREDENTIAL", "APPLICATION", "STREAMLIT", "NOTEBOOK", "COMPUTE"}
    | {"IMAGE", "GIT", "SERVICE", "FAILOVER", "REPLICATION", "MANAGED", "WIDGET", "POLICY", "DATA"}
    | {"NAMESPACE", "GROUP", "LISTING", "DATA_POLICY", "JOIN", "PACKAGES", "CONTACT", "PROVIDER"}
    | {"PRIVACY", "AGENT", "DBT", "ORGANIZATION", "BACKUP", "SET", "CLEAN", "FEATURE", "MCP"}
    | {"DCM"}
)


def _head(cursor: Cursor) -> tuple[set[str], str, bool]:
    """Takes all before the name: the modifiers, the kind of object, and IF NOT EXISTS."""
    # A Snowflake project's DEFINE is carried out as CREATE OR ALTER.
    modifiers = {"ALTER"} if cursor.take_any(("CREATE", "DEFINE")) == "DEFINE" else set()
    while cursor.peek(1) != "." and (word := cursor.take_any(_MODIFIERS)):
        modifiers.add(word)
    if cursor.peek(1) in ("TABLE", "TRIGGER"):
        cursor.take_any(("FOREIGN", "CONSTRAINT"))
    what = cursor.peek()
    if not is_word(what):
        raise cursor.error("expected what to create")
    cursor.skip()
    if what == "TABLE" and cursor.peek() == "FUNCTION" and is_word(cursor.peek(1)):
        what = cursor.take_any(("FUNCTION",))
    return modifiers, what, cursor.take("IF", "NOT", "EXISTS")


def takes_table_head(cursor: Cursor) -> bool:
    """Takes all before the name. True if it makes a table, a view or a stream."""
    modifiers, what, _ = _head(cursor)
    return _kind_of(what, modifiers) is not None


def create_unread(statement: Statement, cursor: Cursor) -> None:
    modifiers, what, if_absent = _head(cursor)
    if kind := _kind_of(what, modifiers):
        creation = tables.Creation(frozenset(modifiers), kind, if_absent)
        tables.create_unread(statement, cursor, creation)


def create(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    modifiers, what, if_absent = _head(cursor)
    if kind := _kind_of(what, modifiers):
        _table(statement, cursor, scope, tables.Creation(frozenset(modifiers), kind, if_absent))
    elif what in ("TASK", "PIPE", "ALERT"):
        routines.task(statement, cursor)
    elif statement.dialect.statements.plpgsql and what in ("FUNCTION", "PROCEDURE"):
        plpgsql.define(statement, cursor, what)
    elif statement.dialect.statements.plpgsql and (what == "TRIGGER" or "AGGREGATE" in modifiers):
        plpgsql.trigger(statement, cursor)
    elif what in ("FUNCTION", "MACRO"):
        routines.function(statement, cursor, temporary=not modifiers.isdisjoint(_TEMPORARY))
    elif what == "PROCEDURE":
        routines.procedure(statement, cursor, temporary=not modifiers.isdisjoint(_TEMPORARY))
    elif what == "TYPE" and "TYPE" in statement.dialect.statements.without_rows:
        _type(statement, cursor)
    elif what == "MODEL":
        _model(statement, cursor, scope, if_absent)
    elif what == "FLOW":
        _flow(statement, cursor, scope)
    elif what == "STAGE":
        temporary = not modifiers.isdisjoint(_TEMPORARY)
        stages.create(statement, cursor, temporary=temporary, if_absent=if_absent)
    elif what in ("SCHEMA", "DATABASE"):
        if cursor.peek() != "ROLE":
            replaces = "REPLACE" in modifiers
            schemas.create(statement, cursor, what, replaces=replaces, if_absent=if_absent)
            if statement.dialect.tables.create_sets_current and not if_absent:
                alters.enter(statement, cursor, what)
    elif what not in _WITHOUT_ROWS and what not in statement.dialect.statements.without_rows:
        raise cursor.tokens.error(cursor.at, "unknown kind of CREATE", ProblemCode.UNSUPPORTED)


def _table(statement: Statement, cursor: Cursor, scope: Scope, creation: tables.Creation) -> None:
    flow = _inline_flow(cursor) if statement.dialect.statements.inline_flows else None
    if flow is None:
        tables.create(statement, cursor, creation)
        return
    target = statement.session.new(statement.name_parts(cursor), temporary=creation.temporary)
    if flow.peek(-1) == "CDC":
        changes.changes_into(statement, target, flow, scope)
    else:
        row = statement.resolver.read_query(flow, scope)
        write = Write(target, kind=creation.kind, temporary=creation.temporary)
        tables.fill_new(statement, write, row, [])


def _inline_flow(cursor: Cursor) -> Cursor | None:
    """What follows AUTO CDC or BY NAME, in a table that is made with its flow."""
    flow = cursor.after("FLOW")
    if flow is None or flow.peek() not in ("AUTO", "INSERT", "REPLACE"):
        return None
    return flow if flow.take("AUTO", "CDC") else flow.after("BY", "NAME")


def _kind_of(what: str, modifiers: set[str]) -> AssetKind | None:
    if what == "VIEW":
        return AssetKind.MATERIALIZED_VIEW if "MATERIALIZED" in modifiers else AssetKind.VIEW
    return {"TABLE": AssetKind.TABLE, "STREAM": AssetKind.STREAM}.get(what)


def _model(statement: Statement, cursor: Cursor, scope: Scope, if_absent: bool) -> None:
    target = statement.session.new(statement.name_parts(cursor))
    if cursor.take("FROM"):
        # Redshift trains on a query or a table. A string names a model that was trained elsewhere.
        if cursor.peek() == "(":
            statement.resolver.read_query(cursor.bracket(), scope)
        elif is_word(cursor.peek()):
            statement.resolver.table(statement.table(cursor))
    elif query := tables.query_in(cursor):
        statement.resolver.read_query(query, scope)
    elif (named := cursor.after("AS")) and named.peek() == "(":
        # Training data and holidays, each as `name AS (query)`.
        for item in named.bracket().split():
            item.identifier()
            item.expect("AS")
            statement.resolver.read_query(item, scope)
    statement.write(Write(target, kind=AssetKind.ML_MODEL, replaces=not if_absent), ColumnMapping())


def _flow(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.until("AS")
    cursor.expect("AS")
    (inserts.insert if cursor.peek() == "INSERT" else changes.apply_changes)(
        statement, cursor, scope
    )


def _type(statement: Statement, cursor: Cursor) -> None:
    """`CREATE TYPE t AS (a int)`, or `AS STRUCT(a int)`."""
    name, body = cursor.path()[-1].text.lower(), cursor.after("AS")
    if body is not None and (body.take("STRUCT") or body.peek() == "("):
        fields = statement.declared_types(body.bracket().split())
        statement.session.types[name] = column_types.struct_of(fields)
