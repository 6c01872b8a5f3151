"""Loads and exports. Columns are followed into a file, and out of it where they go by name."""

import re
from contextlib import suppress
from dataclasses import replace

from collector.analysis.sql.file_formats import WITH_NAMES
from collector.analysis.sql.resolve.locations import have_names, location
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import UNKNOWN_COLUMNS
from collector.analysis.sql.resolve.values import Origin, Row, Value
from collector.analysis.sql.statements import generated_columns, mapping
from collector.analysis.sql.statements.constants import constant
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.tokens import STRING
from collector.model.fields import WHOLE_RECORD, nested_types
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import TableSchema, Write

_POSITION = re.compile(r"c\d+", re.IGNORECASE)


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
    listed = statement.column_list(cursor) if cursor.peek() == "(" and not target.is_file else []
    by_name, options = _matches_by_name(cursor), cursor.copy()
    if cursor.after("FROM") is None:
        if not statement.dialect.statements.table_stages or target.is_file:
            raise cursor.error("expected FROM")
        *schema, table = statement.dialect.parts(target)
        sources = [AssetName("@" + statement.dialect.table(*schema, "%" + table).name)]
    else:
        cursor.until("FROM")
        cursor.expect("FROM")
        if cursor.sees_query():
            row = resolver.read_query(cursor.bracket(), scope)
            if target.is_file:
                filled = _unloaded(statement, row, options)
            else:
                filled = _from_query(statement, target, row, listed)
            for target in targets:
                statement.write(Write(target), filled)
            return
        sources = _places_or_table(statement, cursor.bracket() if cursor.peek() == "(" else cursor)
    resolver.reads.tables.update(dict.fromkeys(sources))
    filled = ColumnMapping()
    if target.is_file and not sources[0].is_file:
        filled = _unloaded(statement, resolver.table(sources[0]), options)
    elif by_name and not target.is_file:
        filled = mapping.loaded(statement, target, sources, listed)
    for target in targets:
        statement.write(Write(target), filled)


def _matches_by_name(options: Cursor) -> bool:
    """Snowflake says so in an option. Databricks does it for every format that has names."""
    if (match := options.after("MATCH_BY_COLUMN_NAME")) is not None:
        return _setting(match) != "NONE"
    return _setting(options.after("FILEFORMAT")) in WITH_NAMES


def _setting(value: Cursor | None) -> str:
    """The word or string after an option's name."""
    if value is not None:
        value.take("=")
    return value.tokens.items[value.at].text.upper() if value else ""


def _unloaded(statement: Statement, row: Row, options: Cursor) -> ColumnMapping:
    """Snowflake writes a lone value as JSON without its name, so its fields are the columns."""
    filled = mapping.unloaded(statement, row)
    if len(row.values) != 1 or row.wildcards or options.after("HEADER") is not None:
        return filled
    [value], settings = row.values, options.after("FILE_FORMAT")
    if settings and settings.take("=") and settings.peek() == "(":
        listed = settings.bracket()
        settings = listed.after("TYPE") or listed.after("FORMAT_NAME")
    form, places = _setting(settings), value.placed()
    is_json = "JSON" in form or (
        form not in ("CSV", "PARQUET") and any(_is_nested(statement, p.origin) for p in places)
    )
    if is_json and not all(place.into for place in places):
        return ColumnMapping([(WHOLE_RECORD, value)])
    return filled


def _is_nested(statement: Statement, origin: Origin | Problem) -> bool:
    if isinstance(origin, Problem):
        return False
    known = statement.session.columns_of(origin[0]) or UNKNOWN_COLUMNS
    return origin[1] in dict(nested_types(known.types))


def _from_query(
    statement: Statement, target: AssetName, row: Row, listed: list[str]
) -> ColumnMapping:
    if statement.dialect.statements.loads_by_name and not listed:
        if row.wildcards and not statement.resolver.columns_of(target).wildcards:
            return mapping.by_target_names(statement, target, row, [])
        return mapping.by_name(statement, target, row.without([""]))
    if not listed and statement.resolver.columns_of(target).wildcards:
        return ColumnMapping()
    return mapping.inserted(statement, target, row, listed)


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
    options = files.bracket()
    paths = _uris(statement, options)
    statement.resolver.reads.tables.update(dict.fromkeys(paths))
    by_name = have_names(paths, _setting(options.after("FORMAT")))
    statement.write(
        write, mapping.loaded(statement, write.target, paths) if by_name else ColumnMapping()
    )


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
    listed = cursor.bracket()
    names, types = statement.column_definitions(listed), statement.declared_types(listed.split())
    return TableSchema(tuple(names), cursor.after("WITH", "PARTITION") is None, types)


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
    row = statement.resolver.read_query(cursor, scope)
    if not paths:
        raise cursor.error("expected the option uri")
    statement.write(Write(paths[0]), mapping.unloaded(statement, row))


def insert_directory(cursor: Cursor) -> AssetName:
    """Takes all between INSERT OVERWRITE DIRECTORY and its query."""
    path = cursor.after("OPTIONS") if cursor.peek() != STRING else None
    paths = path.bracket().strings() if path else [cursor.string()]
    while cursor and not cursor.sees_query():
        cursor.skip()
    return location(next((text for text in paths if "/" in text), ""))


def table_location(options: Cursor) -> str:
    """Empty without one, and for a path that is relative to the schema's."""
    found = options.after("LOCATION")
    with suppress(Unreadable):
        if found and found.peek() == STRING:
            return location(found.string()).name
    return ""


def _behind_table(statement: Statement, options: Cursor) -> list[AssetName]:
    """The files behind an external table, from its LOCATION or OPTIONS."""
    if found := options.after("LOCATION"):
        found.take("=")
        return _places(statement, found)
    found = options.after("OPTIONS")
    return _uris(statement, found.bracket()) if found and found.peek() == "(" else []


def external_columns(
    statement: Statement, options: Cursor, definitions: list[Cursor], schema: TableSchema
) -> ColumnMapping:
    """Reads the files behind an external table. In a format with names, they give its columns."""
    paths = _behind_table(statement, options)
    row = statement.resolver.files(paths)
    settings = options.after("OPTIONS")
    listed = settings.bracket().after("FORMAT") if settings and settings.peek() == "(" else None
    form = _setting(options.after("USING") or options.after("STORED", "AS") or listed)
    if paths and paths[0].is_stage:
        return _cut_from_value(statement, definitions, row)
    if not have_names(paths, form):
        return ColumnMapping()
    columns = [(name, statement.resolver.lookup.in_row(row, name)) for name in schema.columns]
    return ColumnMapping(columns, passthrough=() if schema.complete else tuple(paths))


def _cut_from_value(statement: Statement, definitions: list[Cursor], record: Row) -> ColumnMapping:
    """Snowflake's `email STRING AS (value:email::STRING)`. In CSV, `value:c1` is a position."""
    scope, filled = Scope(), ColumnMapping()
    scope.parameters["value"] = Value({}, record, is_struct=True)
    for item in definitions:
        if expression := generated_columns.expression_of(item):
            with suppress(Unreadable):
                value = statement.resolver.read_value(expression, scope)
                origins = (o for o in value.flows if not isinstance(o, Problem))
                if not value.is_unresolved and not any(_POSITION.fullmatch(o[1]) for o in origins):
                    filled.columns.append((statement.column(item.copy()), value))
    return filled
