"""ALTER, DROP, TRUNCATE and USE."""

from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.session import UNKNOWN_COLUMNS
from collector.analysis.sql.statements import (
    column_types,
    generated_columns,
    mapping,
    metric_views,
    schemas,
    signatures,
    stages,
    tables,
)
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor, Part
from collector.analysis.sql.syntax.tokens import STRING, is_word
from collector.model.names import AssetKind, AssetName
from collector.model.steps import AlterColumns, Drop, Rename, Swap, TableSchema, Use, Write, altered

_MODIFIERS = frozenset(
    {"MATERIALIZED", "DYNAMIC", "EXTERNAL", "ICEBERG", "SNAPSHOT", "STREAMING", "HYBRID", "EVENT"}
    | {"TEMP", "TEMPORARY", "SEMANTIC", "FOREIGN"}
)
# What ADD and DROP may be followed by that is no column: by its first word, or by its second.
_NO_COLUMN = frozenset(
    {
        "CONSTRAINT",
        "PRIMARY KEY",
        "FOREIGN KEY",
        "UNIQUE",
        "PARTITION",
        "FILES",
        "ALL",
        "CHECK",
        "EXCLUDE",
        "ROW",
    }
)
_NO_TYPE = frozenset({"METRIC", "OPTIMIZATION", "KEY", "POLICY", "LIFECYCLE"})


def _takes_table(cursor: Cursor) -> str:
    """Takes the words that say what kind of object is meant, if it holds rows."""
    while cursor.take_any(_MODIFIERS):
        pass
    what = "" if cursor.sees("TABLE", "FUNCTION") else cursor.take_any(("TABLE", "VIEW", "STREAM"))
    cursor.take("IF", "EXISTS")
    return what


def _takes_schema(cursor: Cursor) -> str:
    """DATABASE ROLE and CATALOG INTEGRATION are other kinds of object."""
    is_other = cursor.peek(1) in ("ROLE", "INTEGRATION") and cursor.peek(2) not in ("", ".")
    return "" if is_other else cursor.take_any(schemas.KINDS)


def drop(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect("DROP")
    if _takes_table(cursor):
        for item in cursor.split() or [cursor]:
            name = statement.table(item)
            if not statement.session.is_one_of_many(name):
                drop_table(statement, name)
    elif what := _takes_schema(cursor):
        schemas.drop(statement, cursor, what)
    elif cursor.take("STAGE"):
        stages.drop(statement, cursor)
    elif cursor.peek() in ("FUNCTION", "PROCEDURE") or cursor.take("TABLE"):
        signatures.drop_routine(statement, cursor)


def drop_table(statement: Statement, name: AssetName) -> None:
    statement.session.drop(name)
    statement.steps.append(Drop(name))


def discard(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    if cursor.peek(1) in ("TEMP", "TEMPORARY", "ALL"):
        for name in [*statement.session.state.temps]:
            drop_table(statement, name)


def undrop(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect("UNDROP")
    if _takes_table(cursor) and not cursor.sees("WITH", "ID"):
        statement.session.state.tables.pop(statement.table(cursor), None)


def truncate(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect("TRUNCATE")
    _takes_table(cursor)
    name = statement.table(cursor)
    if not cursor:
        statement.write(Write(name, empties=True), ColumnMapping())


def truncate_many(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """`TRUNCATE a, b RESTART IDENTITY CASCADE`."""
    cursor.expect("TRUNCATE")
    cursor.take("TABLE")
    for item in cursor.split():
        statement.write(Write(statement.table(item), empties=True), ColumnMapping())


def _append(statement: Statement, target: AssetName, source: AssetName) -> None:
    """Redshift moves the rows, and matches columns by name."""
    with statement.resolver.apart():
        row = statement.resolver.table(source)
        statement.write(Write(target), mapping.by_target_names(statement, target, row, []))
    statement.write(Write(source, empties=True), ColumnMapping())


def alter(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect("ALTER")
    what = _takes_table(cursor)
    if not what:
        _alter_other(statement, cursor)
        return
    name = statement.table(cursor)
    if cursor.take("RENAME", "TO"):
        _rename(statement, name, statement.name_parts(cursor))
    elif cursor.take("SET", "SCHEMA"):
        own = Part(statement.dialect.parts(name)[-1], quoted=True)
        _rename(statement, name, [cursor.identifier(), own])
    elif cursor.take("APPEND", "FROM"):
        _append(statement, name, statement.table(cursor))
    elif cursor.take("SWAP", "WITH"):
        _swap(statement, name, statement.table(cursor))
    elif what == "VIEW" and cursor.take("AS"):
        write = Write(
            name, kind=AssetKind.VIEW, replaces=True, temporary=statement.session.is_temp(name)
        )
        if cursor.peek() == STRING:
            row = metric_views.columns(statement, cursor)
        else:
            row = statement.resolver.read_query(cursor, scope)
        tables.fill_new(statement, write, row, [])
    elif cursor.take("REPLACE", "COLUMNS"):
        old = statement.session.columns_of(name) or UNKNOWN_COLUMNS
        listed = cursor.bracket()
        new, types = (
            tuple(statement.column_definitions(listed)),
            statement.declared_types(listed.split()),
        )
        gone = tuple(c for c in old.columns if c.lower() not in map(str.lower, new))
        _apply(statement, AlterColumns(name, dropped=gone, result=TableSchema(new), types=types))
    elif all(item.sees("RENAME", "COLUMN") for item in cursor.split()) and cursor:
        # They happen at once, so two columns may trade names.
        _apply(statement, _renaming(statement, name, cursor.split()))
    else:
        _alter_columns(statement, name, cursor)


def _renaming(statement: Statement, name: AssetName, items: list[Cursor]) -> AlterColumns:
    """`RENAME COLUMN s.a TO b` renames a field of a struct, to `s.b`."""
    columns, fields = [], []
    for item in items:
        item.expect("RENAME", "COLUMN")
        item.take("IF", "EXISTS")
        old, *path = (statement.session.column(*part) for part in item.path())
        if not item.take("TO"):
            continue
        new = statement.column(item)
        if path:
            old = mapping.catalog_spelling(statement, name, old)
            fields.append((old, tuple(path), (*path[:-1], new)))
        else:
            columns.append((old, new))
    types = tuple((column, "") for column, _, _ in fields)
    return AlterColumns(name, renamed=tuple(columns), types=types, renamed_fields=tuple(fields))


def _alter_other(statement: Statement, cursor: Cursor) -> None:
    if cursor.take("TASK") and (body := cursor.after("MODIFY", "AS")):
        cursor.take("IF", "EXISTS")
        statement.owner = statement.session.new(statement.name_parts(cursor))
        statement.runs = body
    elif what := _takes_schema(cursor):
        schemas.alter(statement, cursor, what)
    elif cursor.take("STAGE"):
        stages.alter(statement, cursor)


def _rename(statement: Statement, old: AssetName, parts: list[Part]) -> None:
    session = statement.session
    temporary = session.is_temp(old)
    given = parts
    if (
        statement.dialect.statements.rename_keeps_schema
        and not temporary
        and "." not in parts[0].text
    ):
        given = [Part(part, quoted=True) for part in session.dialect.parts(old)[: -len(parts)]]
        given += parts
    new = session.new(given, temporary=temporary)
    session.rename(old, new)
    statement.steps.append(Rename(old, new))


def _swap(statement: Statement, first: AssetName, second: AssetName) -> None:
    statement.session.swap(first, second)
    statement.steps.append(Swap(first, second))


def _alter_columns(statement: Statement, name: AssetName, cursor: Cursor) -> None:
    action = ""
    for item in cursor.split():
        # A verb carries on over commas until another comes.
        action = (
            item.take_any(("ADD", "DROP", "RENAME", "CHANGE", "ALTER", "MODIFY", "SET")) or action
        )
        says_column = bool(item.take_any(("COLUMN", "COLUMNS")))
        if not item.take("IF", "EXISTS"):
            item.take("IF", "NOT", "EXISTS")
        if not says_column and _is_no_column(statement, item):
            return
        if action == "ALTER" and (kind := item.after("TYPE")) and (using := kind.after("USING")):
            _convert(statement, name, statement.column(item.copy()), using)
        for column in item.bracket().split() if item.peek() == "(" else [item]:
            if change := _column_change(statement, name, action, column.copy()):
                _apply(statement, change)
                if change.added:
                    generated_columns.write(statement, name, [column])


def _convert(statement: Statement, name: AssetName, column: str, using: Cursor) -> None:
    """`ALTER COLUMN a TYPE int USING b + 1` fills a anew."""
    resolver, scope = statement.resolver, Scope()
    scope.add(Source(statement.dialect.parts(name)[-1:], resolver.columns_of(name)))
    value = resolver.read_value(using, scope)
    column = mapping.catalog_spelling(statement, name, column)
    if value.flows.keys() - {(name, column)}:
        statement.write(Write(name), ColumnMapping([(column, value)]))


def _is_no_column(statement: Statement, item: Cursor) -> bool:
    if not statement.dialect.statements.column_keyword_optional:
        return item.peek() != "(" and item.peek(-1) in ("ADD", "DROP", "EXISTS")
    return item.peek() in _NO_COLUMN or item.peek(1) in _NO_TYPE


def _placed(statement: Statement, name: AssetName, column: str, item: Cursor) -> TableSchema | None:
    """The table's columns once FIRST or AFTER has put this one in its place."""
    before, previous = statement.session.columns_of(name), item.after("AFTER")
    if before is None or (previous is None and item.after("FIRST") is None):
        return None
    names = [each for each in before.columns if each.lower() != column.lower()]
    keys = ["", *(each.lower() for each in names)]
    key = statement.column(previous).lower() if previous else ""
    names.insert(keys.index(key) if key in keys else len(names), column)
    return TableSchema(tuple(names), before.complete and key in keys)


def _column_change(
    statement: Statement, name: AssetName, action: str, item: Cursor
) -> AlterColumns | None:
    if not is_word(item.peek()):
        return None
    column = statement.column(item)
    if item.peek() == ".":
        return _retyped(statement, name, column, "")
    result = _placed(statement, name, column, item)
    if action == "ADD":
        kind = column_types.declared(statement.session, item)
        return AlterColumns(name, (column,), result=result, types=((column, kind),) if kind else ())
    if action == "DROP":
        return AlterColumns(name, dropped=(column,))
    if action == "RENAME" and item.take("TO"):
        return AlterColumns(name, renamed=((column, statement.column(item)),))
    if action in ("ALTER", "CHANGE") and result:
        return AlterColumns(name, result=result)
    new = item.after("TYPE")
    return (
        _retyped(statement, name, column, column_types.declared(statement.session, new))
        if new
        else None
    )


def _retyped(statement: Statement, name: AssetName, column: str, kind: str) -> AlterColumns | None:
    """A known type must not outlive a change to it or to one of its fields."""
    known = statement.session.columns_of(name) or UNKNOWN_COLUMNS
    has_type = any(own.lower() == column.lower() for own, _ in known.types)
    return AlterColumns(name, types=((column, kind),)) if has_type else None


def add_missing(statement: Statement, name: AssetName, filled: ColumnMapping) -> None:
    """Adds the written columns that the target's known columns lack."""
    known = statement.resolver.columns_of(name)
    added = dict.fromkeys(c for c, _ in filled.columns if c and known.position(c) is None)
    if added and not filled.assumed:
        _apply(statement, AlterColumns(name, added=tuple(added)))


def _apply(statement: Statement, change: AlterColumns) -> None:
    session = statement.session
    if schema := session.columns_of(change.name) or change.result:
        after = altered(schema, change, exact_case=session.dialect.quotes_keep_case)
        session.define(change.name, after, temporary=session.is_temp(change.name))
    statement.steps.append(change)


def use(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect_any(("USE", "SET"))
    if cursor.peek(1) and cursor.peek() in ("ROLE", "WAREHOUSE", "SECONDARY"):
        return
    words = ("CATALOG", "DATABASE", "SCHEMA", "NAMESPACE")
    what = cursor.take_any(words) if cursor.peek(1) not in ("", ".") else ""
    enter(statement, cursor, what)


def enter(statement: Statement, cursor: Cursor, what: str) -> None:
    """Makes the catalog, database or schema that comes next the default."""
    session, traits = statement.session, statement.dialect.tables
    previous = session.state.database
    # If the name turns out to be unknown, so are the defaults.
    set_defaults(statement, None, None)
    parts = (
        session.parts_of(cursor.string())
        if cursor.peek() == STRING
        else statement.name_parts(cursor)
    )
    names = [session.fold(part) for part in parts]
    statement.steps.pop()
    if len(names) > 1:
        set_defaults(statement, names[-2], names[-1])
    elif what == "CATALOG" or (traits.use_means_database and what != "SCHEMA"):
        set_defaults(statement, names[0], traits.default_schema)
    else:
        set_defaults(statement, previous, names[0])


def set_defaults(statement: Statement, database: str | None, schema: str | None) -> None:
    statement.session.state.database, statement.session.state.schema = database, schema
    statement.steps.append(Use(database, schema))
