"""Snowflake's semantic views. Each fact, dimension and metric is a column of the view."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.values import Row, Value
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import is_word
from collector.model.steps import IndirectKind

_CLAUSES = ("FACTS", "DIMENSIONS", "METRICS")
_OPTIONS = ("WITH", "COMMENT", "SYNONYMS", "TAG", "SAMPLE_VALUES", "IS_ENUM", "LABELS")


class _Name(NamedTuple):
    # Empty for a derived metric, which belongs to no logical table.
    table: str
    column: str


_Expressions: TypeAlias = dict[_Name, Cursor]


def is_defined_in(options: Cursor) -> bool:
    return _clause(options, "TABLES") is not None


def columns(statement: Statement, options: Cursor) -> Row:
    """Reads what follows the view's name."""
    tables = dict(_logical_table(statement, item) for item in _items(options, "TABLES"))
    items = [item for clause in _CLAUSES for item in _items(options, clause)]
    expressions = dict(_expression(statement, item) for item in items)
    model = _Model(statement, tables, expressions)
    for relationship in _items(options, "RELATIONSHIPS"):
        model.join(relationship)
    uses = Counter(name.column for name in expressions)
    names = [".".join(n) if n.table and uses[n.column] > 1 else n.column for n in expressions]
    return Row(names, [model.value(name) for name in expressions])


def _clause(options: Cursor, word: str) -> Cursor | None:
    found = options.after(word)
    return found.bracket() if found and found.peek() == "(" else None


def _items(options: Cursor, word: str) -> list[Cursor]:
    clause = _clause(options, word)
    return clause.split() if clause else []


def _logical_table(statement: Statement, item: Cursor) -> tuple[str, Row]:
    """`[alias AS] table` or `alias AS (query)`, before its keys and options."""
    alias = statement.column(item) if item.peek(1) == "AS" else ""
    item.take("AS")
    if item.sees_query():
        return alias, statement.resolver.read_query(item.bracket(), Scope())
    table = statement.table(item)
    return alias or statement.dialect.parts(table)[-1], statement.resolver.table(table)


def _expression(statement: Statement, item: Cursor) -> tuple[_Name, Cursor]:
    """`[PRIVATE] table.name … AS expression`, before its options."""
    if item.peek(1) not in (".", "AS"):
        item.take_any(("PRIVATE", "PUBLIC"))
    *table, column = (statement.session.column(*part) for part in item.path())
    item.until("AS")
    item.expect("AS")
    start = item.at
    item.skip()
    item.until(*_OPTIONS)
    # After an operator, a word such as COMMENT is a column.
    while item and not (is_word(item.peek(-1)) or item.peek(-1) in (")", "]", "'", "0")):
        item.skip()
        item.until(*_OPTIONS)
    return _Name("".join(table[-1:]), column), Cursor(item.tokens, start, item.at)


class _Model:
    """Resolves expressions, which may use each other in any order."""

    def __init__(
        self, statement: Statement, tables: dict[str, Row], expressions: _Expressions
    ) -> None:
        self._statement = statement
        self._tables = tables
        self._expressions = expressions
        # None while an expression is being resolved.
        self._values: dict[_Name, Value | None] = {}

    def value(self, name: _Name) -> Value:
        value = self._values.get(name)
        if value is None:
            self._values[name] = None
            value = self._read(self._expressions[name].copy(), name.table)
            self._values[name] = value
        return value

    def join(self, relationship: Cursor) -> None:
        """`[name AS] orders (customer_id) REFERENCES customers [(id)]`."""
        sides = relationship.after("AS") or relationship
        for side in sides.split("REFERENCES"):
            table = self._statement.column(side)
            for key in side.bracket().split() if side.peek() == "(" else ():
                key.take_any(("ASOF", "BETWEEN"))
                value = self._read(key.until("EXCLUSIVE"), table)
                self._statement.resolver.reads.use(value, IndirectKind.JOIN)

    def _read(self, expression: Cursor, table: str) -> Value:
        """An expression hides a column of its name, except in its own definition."""
        used = {
            name: self.value(name)
            for name in self._mentioned(expression, table)
            if name in self._expressions and self._values.get(name, True)
        }
        scope = Scope()
        for alias, stored in {"": Row((), ()), **self._tables}.items():
            own = {name.column: value for name, value in used.items() if name.table == alias}
            row = (
                Row.joined([Row([*own], [*own.values()]), stored.without([*own])])
                if own
                else stored
            )
            scope.sources.append(Source((alias,), row))
            if alias == table:
                scope.visible.append(row)
        return self._statement.resolver.read_value(expression, scope)

    def _mentioned(self, expression: Cursor, table: str) -> Iterator[_Name]:
        tokens, column = expression.tokens, self._statement.column
        for at in range(expression.at, expression.end):
            word = Cursor(tokens, at, expression.end)
            if is_word(word.peek()) and word.peek(1) not in ("(", ".") and word.peek(-1) != ":":
                is_qualified = word.peek(-1) == "." and is_word(word.peek(-2))
                owner = column(Cursor(tokens, at - 2, at)) if is_qualified else table
                yield _Name(owner, column(word))
