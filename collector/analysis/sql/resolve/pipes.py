"""Pipe syntax: each operator after `|>` changes the scope that the next one sees."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve import (
    queries,
    reshaping,
    set_operations,
    sources,
    stars,
    table_functions,
)
from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.values import COMPUTED, Row
from collector.analysis.sql.syntax.cursor import Cursor
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

_SET_OPERATORS = ("UNION", "INTERSECT", "EXCEPT", "MINUS")


def has_pipes(cursor: Cursor) -> bool:
    tokens = cursor.tokens
    return "|>" in tokens.text and tokens.find(("|>",), cursor.at, cursor.end) < cursor.end


def leading_ctes(resolver: "Resolver", cursor: Cursor, outer: Scope) -> Scope:
    """Consumes any WITH clause at the cursor, and gives the scope that sees its CTEs."""
    if cursor.peek() != "WITH":
        return outer
    clause = cursor.copy()
    while True:
        # Databricks may leave out the AS.
        while cursor and not (cursor.peek() == "(" and cursor.sees_query()):
            cursor.skip()
        cursor.bracket()
        clause.end = cursor.at
        if not cursor.take(",") or not cursor or cursor.sees_query():
            return queries.with_ctes(resolver, resolver.trees.ctes(clause), outer)


def resolve(resolver: "Resolver", cursor: Cursor, outer: Scope) -> Row:
    outer = leading_ctes(resolver, cursor, outer)
    first = cursor.until("|>")
    pipe = _Pipe(resolver, Scope(outer))
    if first.peek() == "FROM" and first.after("SELECT") is None:
        first.skip()
        sources.add_all(resolver, resolver.trees.tables(first), pipe.scope)
    elif _is_aliased_query(first.copy()):
        sources.add_all(resolver, resolver.trees.tables(first), pipe.scope)
    else:
        pipe.start_again(resolver.read_query(first, outer))
    while cursor.take("|>"):
        pipe.apply(cursor.until("|>"))
    return pipe.scope.star()


def _is_aliased_query(cursor: Cursor) -> bool:
    if cursor.peek() != "(":
        return False
    cursor.bracket()
    cursor.take("AS")
    return bool(cursor) and not cursor.peek(1)


def _is_set_operation(cursor: Cursor) -> bool:
    ahead = 0
    while cursor.peek(ahead) in ("INNER", "LEFT", "FULL", "OUTER"):
        ahead += 1
    return cursor.peek(ahead) in _SET_OPERATORS


class _Pipe:
    def __init__(self, resolver: "Resolver", scope: Scope) -> None:
        self.resolver = resolver
        self.scope = scope

    def start_again(self, row: Row, alias: str = "") -> None:
        """Goes on with these columns alone, and no earlier table alias."""
        self.scope = self.scope.sibling()
        self.scope.add(Source((alias.lower(),) if alias else (), row))

    def apply(self, cursor: Cursor) -> None:
        if operator := _OPERATORS.get(cursor.peek()):
            cursor.skip()
            operator(self, cursor)
        elif cursor.peek() == "WITH":
            self.scope.ctes = leading_ctes(self.resolver, cursor, self.scope.sibling()).ctes
        elif _is_set_operation(cursor):
            self._set_operation(cursor)
        else:
            self._clause(cursor)

    def _clause(self, cursor: Cursor) -> None:
        """Joins, pivots and the operators that keep their columns."""
        resolver, scope = self.resolver, self.scope
        node = resolver.trees.clauses(cursor)
        reshaping.apply_pivots(resolver, node.args["from_"].this, scope, 0, 0)
        sources.add_joins(resolver, node, scope)
        resolver.use(node.args.get("where"), scope, IndirectKind.FILTER)
        queries.sort(resolver, node, scope.star(), scope)

    def _set_operation(self, cursor: Cursor) -> None:
        operator = cursor.copy()
        while cursor and not cursor.sees_query():
            cursor.skip()
        operator.end = cursor.at
        operands = cursor.split() if cursor.peek() == "(" else [cursor]
        operations = [self.resolver.trees.set_operation(operator, query) for query in operands]
        outer = self.scope.sibling()
        self.start_again(
            set_operations.combine(self.resolver, self.scope.star(), operations, outer)
        )

    def _items(self, cursor: Cursor) -> Row:
        node = self.resolver.trees.select_list(cursor)
        return queries.select(self.resolver, node, self.scope.copy())

    def select(self, cursor: Cursor) -> None:
        self.start_again(self._items(cursor))

    def extend(self, cursor: Cursor) -> None:
        added = self._items(cursor)
        self.scope.visible.append(added)

    def set(self, cursor: Cursor) -> None:
        seen = self.scope if self.resolver.traits.sequential_pipe_set else self.scope.copy()
        for item in cursor.split():
            name = self._name(item)
            item.expect("=")
            value = self.resolver.read_value(item, seen)
            self.scope.visible = [stars.replaced(self.scope.star(), {name: value})]

    def drop(self, cursor: Cursor) -> None:
        self.scope.visible = [self.scope.star().without([self._name(i) for i in cursor.split()])]

    def rename(self, cursor: Cursor) -> None:
        new_names = {}
        for item in cursor.split():
            old = self._name(item)
            item.take("AS")
            new_names[old] = self._name(item)
        self.scope.visible = [stars.renamed(self.resolver, self.scope.star(), new_names)]

    def alias(self, cursor: Cursor) -> None:
        self.start_again(self.scope.star(), cursor.identifier().text)

    def aggregate(self, cursor: Cursor) -> None:
        measures = cursor.until("GROUP BY", "GROUP")
        rows = [self._listed(measures)] if measures else []
        if cursor.take("GROUP BY") or cursor.take("GROUP", "AND", "ORDER BY"):
            keys = self._grouping(cursor)
            self.resolver.reads.use_all(keys.values, IndirectKind.GROUP_BY)
            rows.insert(0, keys)
        self.start_again(Row.joined(rows))

    def _grouping(self, cursor: Cursor) -> Row:
        """Keys inside ROLLUP, CUBE or GROUPING SETS come out once each."""
        if not cursor.take_any(("ROLLUP", "CUBE", "GROUPING SETS")):
            return self._listed(cursor)
        keys = {}
        for item in cursor.bracket().split():
            inner = item.bracket() if item.peek() == "(" else item
            keys.update(dict(self._listed(inner)) if inner else {})
        return Row(list(keys), list(keys.values()))

    def _listed(self, cursor: Cursor) -> Row:
        """Select items that may each end in a sort order."""
        items = [item.until("ASC", "DESC", "NULLS") for item in cursor.split()]
        return Row.joined([self._item(item) for item in items])

    def _item(self, cursor: Cursor) -> Row:
        [node] = self.resolver.trees.select_list(cursor).expressions
        if isinstance(node, exp.Literal) and node.is_int:
            star, at = self.scope.star(), max(int(node.name) - 1, 0)
            return Row([star.names[at] if at < star.placed else ""], [star.at(at)])
        return self._items(cursor)

    def call(self, cursor: Cursor) -> None:
        """A table function, whose first argument is the rows so far."""
        table = self.resolver.trees.tables(cursor).args["from_"].this
        call = table.this.expression if isinstance(table.this, exp.Dot) else table.this
        if not isinstance(call, exp.Func):
            raise cursor.error("expected a function")
        transform = (COMPUTED, partial(self.resolver.trees.text.call, call))
        row = table_functions.columns(
            self.resolver, call, self.scope, transform, [self.scope.star()]
        )
        self.start_again(row, table.alias)

    def distinct(self, cursor: Cursor) -> None:
        self.resolver.reads.use_all(self.scope.star().values, IndirectKind.GROUP_BY)

    def check(self, cursor: Cursor) -> None:
        """ASSERT and its like change neither rows nor columns."""

    def _name(self, cursor: Cursor) -> str:
        return self.resolver.session.column(*cursor.identifier())


_OPERATORS: dict[str, Callable[[_Pipe, Cursor], None]] = {
    "SELECT": _Pipe.select,
    "EXTEND": _Pipe.extend,
    "WINDOW": _Pipe.extend,
    "SET": _Pipe.set,
    "DROP": _Pipe.drop,
    "RENAME": _Pipe.rename,
    "AS": _Pipe.alias,
    "AGGREGATE": _Pipe.aggregate,
    "CALL": _Pipe.call,
    "DISTINCT": _Pipe.distinct,
    **dict.fromkeys(("ASSERT", "STATIC_DESCRIBE", "LIMIT", "OFFSET"), _Pipe.check),
}
