"""Loads and exports. Files and stages get table edges only."""

from dataclasses import replace

from collector.analysis.sql.resolve.locations import location
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import UNKNOWN_COLUMNS
from collector.analysis.sql.statements.constants import constant
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import STRING
from collector.model.names import AssetName
from collector.model.problems import ProblemCode
from collector.model.steps import TableSchema, Write


def _places(statement: Statement, cursor: Cursor) -> list[AssetName]:
    """A path, or a stage and the path that it stands for, if one comes next."""
    if cursor.peek() not in ("@", STRING):
        return []
    text = cursor.unspaced() if cursor.peek() == "@" else cursor.string()
    return statement.session.staged(text) if text.startswith("@") else [location(text)]


def _places_or_table(statement: Statement, cursor: Cursor) -> list[AssetName]:
    return _places(statement, cursor) or [statement.table(cursor)]


def stage_named(statement: Statement, cursor: Cursor) -> AssetName:
    return AssetName("@" + statement.session.new(statement.name_parts(cursor)).name)


def copy(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    resolver = statement.resolver
    cursor.expect("COPY")
    cursor.take("FILES")
    cursor.expect("INTO")
    targets = _places_or_table(statement, cursor)
    target = targets[0]
    if cursor.after("VALIDATION_MODE") is not None or cursor.after("VALIDATE") is not None:
        return
    cursor.until("FROM")
    if not cursor.take("FROM"):
        if not statement.dialect.statements.table_stages or target.is_stage or target.is_location:
            raise cursor.error("expected FROM")
        *schema, table = statement.dialect.parts(target)
        resolver.table(AssetName("@" + statement.dialect.table(*schema, "%" + table).name))
    elif cursor.sees_query():
        resolver.read_query(cursor.bracket(), scope)
    else:
        named = cursor.bracket() if cursor.peek() == "(" else cursor
        resolver.reads.tables.update(dict.fromkeys(_places_or_table(statement, named)))
    for target in targets:
        statement.write(Write(target), ColumnMapping())


def load_inpath(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """`LOAD DATA INPATH 'path' INTO TABLE t`."""
    cursor.expect("LOAD", "DATA")
    cursor.until(STRING)
    statement.resolver.reads.tables[location(cursor.string())] = None
    overwrites = cursor.take("OVERWRITE")
    cursor.expect("INTO", "TABLE")
    statement.write(
        Write(statement.table(cursor), empties=overwrites and not cursor), ColumnMapping()
    )


def load_from_files(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """`LOAD DATA INTO t FROM FILES (uris = […])`."""
    cursor.expect("LOAD", "DATA")
    write = _loaded_table(statement, cursor)
    files = cursor.after("FROM", "FILES")
    if files is None:
        raise cursor.error("expected FROM FILES")
    statement.resolver.reads.tables.update(dict.fromkeys(_uris(statement, files.bracket())))
    statement.write(write, ColumnMapping())


def _loaded_table(statement: Statement, cursor: Cursor) -> Write:
    overwrites = cursor.take_any(("OVERWRITE", "INTO")) == "OVERWRITE"
    session = statement.session
    if cursor.take("TEMP", "TABLE") or cursor.take("TEMPORARY", "TABLE"):
        target = session.new(statement.name_parts(cursor), temporary=True)
        schema = _loaded_columns(statement, cursor)
        session.define(target, schema, temporary=True)
        return Write(target, temporary=True, replaces=overwrites, schema=schema or UNKNOWN_COLUMNS)
    target = statement.table(cursor)
    write = Write(target, empties=overwrites and cursor.after("PARTITIONS") is None)
    if session.columns_of(target) is None and (schema := _loaded_columns(statement, cursor)):
        session.define(target, schema, temporary=session.is_temp(target))
        return replace(write, schema=schema)
    return write


def _loaded_columns(statement: Statement, cursor: Cursor) -> TableSchema | None:
    if cursor.peek() != "(":
        return None
    names = tuple(statement.column_definitions(cursor.bracket()))
    return TableSchema(names, complete=cursor.after("WITH", "PARTITION") is None)


def _uris(statement: Statement, options: Cursor) -> list[AssetName]:
    """The paths among a list of options."""
    for option in options.split():
        key = option.tokens.items[option.at].text.lower()
        if key not in ("uri", "uris", "path"):
            continue
        option.skip()
        option.take("=")
        option.take("ARRAY")
        items = option.bracket().split() if option.peek() == "[" else [option]
        texts = [constant(item, statement.session) for item in items]
        if None in texts:
            cause = "a path is built as the statement runs"
            raise option.tokens.error(options.at, cause, ProblemCode.DYNAMIC_SQL)
        return [location(text) for text in texts if text]
    return []


def export(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect("EXPORT")
    if not cursor.take("DATA"):
        return
    cursor.until("OPTIONS")
    cursor.expect("OPTIONS")
    paths = _uris(statement, cursor.bracket())
    cursor.take("AS")
    statement.resolver.read_query(cursor, scope)
    if not paths:
        raise cursor.error("expected the option uri")
    statement.write(Write(paths[0]), ColumnMapping())


def insert_directory(cursor: Cursor) -> AssetName:
    """Takes all between INSERT OVERWRITE DIRECTORY and its query."""
    path = cursor.after("OPTIONS") if cursor.peek() != STRING else None
    paths = path.bracket().strings() if path else [cursor.string()]
    while cursor and not cursor.sees_query():
        cursor.skip()
    return location(next((text for text in paths if "/" in text), ""))


def behind_table(statement: Statement, options: Cursor) -> list[AssetName]:
    """The files behind an external table, from its LOCATION or OPTIONS."""
    if found := options.after("LOCATION"):
        found.take("=")
        return _places(statement, found)
    found = options.after("OPTIONS")
    return _uris(statement, found.bracket()) if found and found.peek() == "(" else []
