"""INSERT in all its forms, and a bare query that has a destination."""

from collector.analysis.sql.resolve import pipes, queries, sources
from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.values import NOTHING, Row
from collector.analysis.sql.statements import alters, mapping, reads, tables
from collector.analysis.sql.statements.files import insert_directory
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.model.names import AssetKind, AssetName
from collector.model.steps import IndirectKind, Write


def bare_query(statement: Statement, cursor: Cursor, scope: Scope, *, is_last: bool) -> None:
    context, resolver = statement.session.context, statement.resolver
    if context.target is None or not is_last:
        # It moves no data, provided that it is a query at all.
        if context.reads:
            reads.add_read(statement, resolver.read_query(cursor, scope))
        elif pipes.has_pipes(cursor):
            resolver.read_query(cursor, scope)
        else:
            resolver.trees.query(cursor)
        return
    target, kind = context.target, context.target_kind
    write = Write(target, kind=kind, replaces=context.target_replaced or context.is_definition)
    if context.is_definition:
        with statement.session.inside(target):
            row = resolver.read_query(cursor, scope)
    else:
        row = resolver.read_query(cursor, scope)
    if kind is AssetKind.DASHBOARD:
        reads.write_dashboard(statement, write, row)
        if context.reads:
            reads.add_read(statement, row)
    elif kind is AssetKind.ML_MODEL:
        statement.write(write, ColumnMapping())
    elif write.replaces:
        tables.fill_new(statement, write, row, [])
    else:
        statement.write(write, mapping.by_name(statement, target, tables.numbered(statement, row)))


def insert(statement: Statement, cursor: Cursor, scope: Scope, shared: Scope | None = None) -> None:
    """`shared` is the FROM clause that Databricks lets several inserts read."""
    cursor.expect("INSERT")
    evolves = cursor.take("WITH", "SCHEMA", "EVOLUTION")
    overwrites = cursor.take("OVERWRITE")
    if statement.dialect.statements.multi_table_insert and cursor.peek() in ("ALL", "FIRST"):
        _insert_many(statement, cursor, scope, overwrites)
        return
    if overwrites and (cursor.take("LOCAL", "DIRECTORY") or cursor.take("DIRECTORY")):
        directory = insert_directory(cursor)
        row = _source(statement, cursor, scope, shared)
        statement.write(Write(directory), mapping.unloaded(statement, row))
        return
    if not cursor.take("ONCE", "INTO"):
        cursor.take("INTO")
    while cursor.peek() in ("ONCE", "TABLE") and cursor.peek(1) not in (".", "(", "BY", "SELECT"):
        cursor.skip()
    target = statement.written(cursor)
    head = _Head(statement, cursor)
    row = _source(statement, cursor, scope, shared)
    if head.by_name:
        filled = mapping.by_name(statement, target, row)
    else:
        filled = mapping.inserted(statement, target, row, head.listed, head.fixed)
    statement.write(Write(target, empties=overwrites and not head.partial), filled)
    if evolves:
        alters.add_missing(statement, target, filled)


class _Head:
    """The clauses between an INSERT's table and its query."""

    def __init__(self, statement: Statement, cursor: Cursor) -> None:
        self.listed: list[str] = []
        self.fixed: list[str] = []
        self.by_name = self.partial = False
        while cursor and not self._at_query(cursor):
            if cursor.take("PARTITION"):
                self.partial = True
                items = cursor.bracket().split()
                self.fixed += [statement.column(item) for item in items if item.peek(1) == "="]
            elif cursor.take("BY", "NAME"):
                self.by_name = True
            elif cursor.take("REPLACE"):
                self.by_name |= self._skip_condition(cursor)
                self._drop_alias(cursor)
            elif cursor.take("WITH") or cursor.take("OPTIONS"):
                cursor.bracket()
            elif cursor.take("AS"):
                if not cursor.sees_query():
                    cursor.identifier()
            elif cursor.peek() != "(" and cursor.peek(1) in ("REPLACE", "BY"):
                cursor.identifier()
            elif cursor.peek() == "(":
                self.listed = statement.column_list(cursor)
            elif not cursor.take("IF", "NOT", "EXISTS"):
                raise cursor.error("expected a query")

    @staticmethod
    def _at_query(cursor: Cursor) -> bool:
        return cursor.sees_query() and not cursor.sees("WITH", "(")

    @staticmethod
    def _skip_condition(cursor: Cursor) -> bool:
        """Takes the clauses before the query. True if BY NAME is among them."""
        operators = ("IN", "=", "<", ">", "<=", ">=", "<>", "!=", "EXISTS", "DISTINCT")
        while cursor and not (cursor.sees_query() and cursor.peek(-1) not in operators):
            cursor.skip()
        return (cursor.peek(-2), cursor.peek(-1)) == ("BY", "NAME")

    @staticmethod
    def _drop_alias(cursor: Cursor) -> None:
        """REPLACE ON gives its query an alias, which the condition uses."""
        closing = cursor.tokens.closer.get(cursor.at, cursor.end)
        if closing >= cursor.end - 3:
            cursor.end = min(closing + 1, cursor.end)


def _source(statement: Statement, cursor: Cursor, scope: Scope, shared: Scope | None) -> Row:
    resolver = statement.resolver
    if shared is None:
        return resolver.read_query(cursor, scope)
    cursor.expect("SELECT")
    return queries.select(resolver, resolver.trees.select_list(cursor), shared.copy())


def from_inserts(statement: Statement, cursor: Cursor, outer: Scope) -> None:
    """Databricks' `FROM t INSERT … SELECT … INSERT … SELECT …`."""
    resolver, shared = statement.resolver, Scope(outer)
    cursor.expect("FROM")
    sources.add_all(resolver, resolver.trees.tables(cursor.until("INSERT")), shared)
    while cursor:
        one = cursor.copy()
        cursor.skip()
        one.end = cursor.until("INSERT").end
        with resolver.apart(resolver.reads):
            insert(statement, one, outer, shared)


def _insert_many(statement: Statement, cursor: Cursor, outer: Scope, overwrites: bool) -> None:
    """Snowflake's INSERT ALL and INSERT FIRST."""
    resolver = statement.resolver
    first_only = cursor.take_any(("ALL", "FIRST")) == "FIRST"
    clauses = cursor.copy()
    while cursor and (cursor.peek() == "VALUES" or not cursor.sees_query()):
        if cursor.take("WHEN"):
            cursor.until("THEN")
        cursor.skip()
    clauses.end = cursor.at
    row, scope = resolver.read_query(cursor, outer), Scope(outer)
    scope.add(Source((), row))
    tested, deciding = [], [NOTHING]
    while clauses:
        if clauses.take("WHEN"):
            tested.append(resolver.read_value(clauses.until("THEN"), scope))
            deciding = tested if first_only else tested[-1:]
            clauses.expect("THEN")
        elif clauses.take("ELSE"):
            deciding = tested
        with resolver.apart(resolver.reads) as own:
            for condition in deciding:
                own.use(condition, IndirectKind.FILTER)
            clauses.expect("INTO")
            target = statement.table(clauses)
            filled = values_clause(statement, clauses, target, scope, row)
            statement.write(Write(target, empties=overwrites), filled)


def values_clause(
    statement: Statement, cursor: Cursor, target: AssetName, scope: Scope, row: Row
) -> ColumnMapping:
    """`(a, b) VALUES (x, y)`. Without VALUES, the values are those of `row`."""
    listed = statement.column_list(cursor)
    if cursor.take("OVERRIDING"):
        cursor.at += 2
    if cursor.take("VALUES"):
        items = cursor.bracket()
        node = statement.resolver.trees.select_list(items)
        row = queries.project(statement.resolver, node, scope.copy())
    return mapping.inserted(statement, target, row, listed)
