"""INSERT with ON CONFLICT, and the writes in a WITH clause, whose RETURNING gives its rows."""

from collections.abc import Callable
from dataclasses import replace

from collector.analysis.sql.resolve import queries
from collector.analysis.sql.resolve.scope import Cte, Scope, Source
from collector.analysis.sql.resolve.values import NOTHING, Reads, Row, Wildcard, merged
from collector.analysis.sql.statements import mapping, variables
from collector.analysis.sql.statements.changes import Change
from collector.analysis.sql.statements.statement import ColumnMapping, Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.model.steps import IndirectKind, Write

_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE")


def insert(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect("INSERT")
    if cursor.take("OR"):
        cursor.expect_any(("REPLACE", "IGNORE"))
    cursor.expect("INTO")
    change = Change(statement, cursor, scope, needs_as=True)
    if conflict := cursor.after("ON", "CONFLICT"):
        cursor.end = conflict.at - 2
    by_name = cursor.take("BY", "NAME")
    cursor.take("BY", "POSITION")
    listed = statement.column_list(cursor)
    if cursor.take("OVERRIDING"):
        cursor.at += 2
    if not cursor.take("DEFAULT", "VALUES"):
        row = statement.resolver.read_query(cursor, scope)
        if by_name:
            change.add(mapping.by_name(statement, change.target, row))
        else:
            change.add(mapping.inserted(statement, change.target, row, listed))
    if conflict:
        _on_conflict(change, conflict)
    change.finish()


def _on_conflict(change: Change, cursor: Cursor) -> None:
    proposed, resolver = _proposed(change.mapping, change.own.row), change.resolver
    keys = cursor.bracket().split() if cursor.peek() == "(" else []
    for name in (change.statement.column(key) for key in keys if not key.peek(1)):
        sides = [resolver.lookup.in_row(row, name) for row in (change.own.row, proposed)]
        resolver.reads.use(merged(sides), IndirectKind.JOIN)
    cursor.until("DO")
    if cursor.take("DO", "NOTHING"):
        return
    cursor.expect("DO", "UPDATE", "SET")
    scope = change.scope.copy()
    scope.sources.append(Source(("excluded",), proposed))
    change.assign(cursor.until("WHERE"), scope)
    if cursor.take("WHERE"):
        change.condition(cursor, scope, IndirectKind.FILTER)


def _proposed(filled: ColumnMapping, target: Row) -> Row:
    """EXCLUDED. A column that is not given holds its default, which has no source."""
    names, values = [name for name, _ in filled.columns], [value for _, value in filled.columns]
    given = Row(names, values, [Wildcard()])
    if target.wildcards:
        return given
    return target.with_values([given.find(name) or NOTHING for name in target.names])


def cut_returning(statement: Statement, cursor: Cursor) -> Cursor | None:
    """Ends the cursor before a RETURNING clause, and gives that clause's items."""
    items = cursor.after("RETURNING")
    if items is None:
        return None
    cursor.end = items.at - 1
    if targets := items.after("INTO"):
        variables.forget(statement.session, targets)
    return items


def has_writing_ctes(cursor: Cursor) -> bool:
    words = cursor.tokens.words
    opened = (at for at in cursor.tokens.level(cursor.at, cursor.end) if words[at] == "(")
    return any(
        words[at + 1] in _WRITES and words[at - 1] in ("AS", "MATERIALIZED") for at in opened
    )


def writing_ctes(
    statement: Statement, cursor: Cursor, outer: Scope, read: Callable[[Cursor, Scope], None]
) -> Scope:
    """Takes a WITH clause. `read` reads one write."""
    resolver, scope = statement.resolver, Scope(outer, dict(outer.ctes))
    cursor.expect("WITH")
    recursive = cursor.take("RECURSIVE")
    while True:
        whole = cursor.copy()
        name, names = statement.column(cursor), statement.column_list(cursor)
        cursor.expect("AS")
        cursor.take("NOT")
        cursor.take("MATERIALIZED")
        body, whole.end = cursor.bracket(), cursor.at
        if body.peek() in _WRITES:
            row, reads = _returned(statement, body, scope, read)
            scope.ctes[statement.dialect.column_key(name)] = Cte(row.renamed(names), reads)
        else:
            scope = queries.with_ctes(resolver, resolver.trees.cte(whole, recursive), scope)
        if not cursor.take(","):
            return scope


def _returned(
    statement: Statement, body: Cursor, scope: Scope, read: Callable[[Cursor, Scope], None]
) -> tuple[Row, Reads]:
    """The rows come from the written table, and from those that an UPDATE or DELETE joins."""
    resolver, first, is_insert = statement.resolver, len(statement.steps), body.peek() == "INSERT"
    items = cut_returning(statement, body)
    with resolver.apart() as chosen:
        read(body, scope)
    # The rest of the statement still sees the rows as they were.
    statement.steps[first:] = (
        replace(step, empties=False, overwrites=()) if isinstance(step, Write) else step
        for step in statement.steps[first:]
    )
    with resolver.apart(*([] if is_insert else [chosen])) as reads:
        if not (items and statement.target and statement.changed):
            return Row((), ()), reads
        reads.tables[statement.target] = None
        node = resolver.trees.select_list(items)
        return queries.project(resolver, node, statement.changed.copy()), reads
