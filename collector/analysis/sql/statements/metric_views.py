"""Databricks' metric views. Each dimension and measure is a column of the view."""

from collector.analysis.sql import metric_yaml
from collector.analysis.sql.metric_yaml import Definition
from collector.analysis.sql.resolve import queries
from collector.analysis.sql.resolve.resolver import Resolver
from collector.analysis.sql.resolve.scope import Precedence, Scope, Source
from collector.analysis.sql.resolve.values import NOTHING, Row, Value
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import STRING
from collector.model.steps import IndirectKind


def yaml_in(options: Cursor) -> Cursor | None:
    """The string after `WITH METRICS LANGUAGE YAML … AS`."""
    rest = options.after("LANGUAGE", "YAML")
    body = rest.after("AS") if rest else None
    return body if body and body.peek() == STRING else None


def columns(statement: Statement, body: Cursor) -> Row:
    definition = metric_yaml.load(body.string())
    if definition is None or "source" not in definition:
        raise body.error("a metric view needs valid YAML with a source")
    return _MetricView(statement, body, definition).columns()


class _MetricView:
    def __init__(self, statement: Statement, body: Cursor, definition: Definition) -> None:
        self._statement = statement
        self._grammar = body.tokens.grammar
        self._definition = definition
        self._lookup = statement.resolver.lookup
        self._source = self._table(definition["source"])
        self._scope = scope = Scope()
        scope.add(Source(("source",), self._source))
        scope.precedence = Precedence.KNOWN_COLUMNS
        names = (entry.get("name", "") for entry in definition.get("parameters", ()))
        scope.parameters = dict.fromkeys(map(str.lower, names), NOTHING)

    def columns(self) -> Row:
        definition = self._definition
        self._join(definition, self._source, ())
        keys = ("dimensions", "fields", "measures")
        row = Row.joined([self._column(entry) for key in keys for entry in definition.get(key, ())])
        if "filter" in definition:
            self._use(self._value(definition["filter"], self._scope), IndirectKind.FILTER)
        return row

    def _reader(self, sql: str) -> tuple[Resolver, Cursor]:
        """Each piece of SQL has its own tokens, and shares the rest with the statement."""
        cursor = Cursor.first_statement(sql, self._grammar)
        resolver = Resolver(self._statement.session, cursor)
        resolver.reads, resolver.lookup = self._statement.resolver.reads, self._lookup
        return resolver, cursor

    def _table(self, sql: str) -> Row:
        resolver, cursor = self._reader(sql)
        if cursor.sees_query():
            return resolver.read_query(cursor, Scope())
        return resolver.table(self._statement.table(cursor))

    def _value(self, sql: str, scope: Scope) -> Value:
        resolver, cursor = self._reader(sql)
        return resolver.read_value(cursor, scope)

    def _use(self, value: Value, kind: IndirectKind) -> None:
        self._statement.resolver.reads.use(value, kind)

    def _join(self, parent: Definition, left: Row, path: tuple[str, ...]) -> None:
        """A nested join's columns are named through its parents: `customer.nation.name`."""
        for join in parent.get("joins", ()):
            row, own = self._table(join.get("source", "")), (*path, join.get("name", "").lower())
            self._scope.sources.append(Source(own, row))
            if not self._source.wildcards:
                self._scope.visible.append(row.without(self._source.names))
            if "on" in join:
                # Here a bare name is the joined table's.
                scope = Scope(self._scope)
                scope.add(Source(own, row))
                self._use(self._value(join["on"], scope), IndirectKind.JOIN)
            for key in join.get("using", ()):
                for side in (left, row):
                    self._use(self._lookup.in_row(side, key), IndirectKind.JOIN)
            self._join(join, row, own)

    def _column(self, entry: Definition) -> Row:
        resolver, cursor = self._reader(entry.get("expr", ""))
        if "name" not in entry:
            return queries.project(resolver, resolver.trees.select_list(cursor), self._scope.copy())
        value = resolver.read_value(cursor.copy(), self._with_measures(cursor))
        for window in entry.get("window", ()):
            order = self._scope.aliases.get(window.get("order", "").lower(), NOTHING)
            self._use(order, IndirectKind.WINDOW)
        name = self._statement.session.column(entry["name"], True)
        self._scope.aliases[name.lower()] = value
        return Row([name], [value])

    def _with_measures(self, expression: Cursor) -> Scope:
        """In `MEASURE(fare)`, an earlier measure wins over a column of that name."""
        tokens, earlier = expression.tokens, self._scope.aliases
        calls = (at for at in range(expression.end - 2) if tokens.words[at] == "MEASURE")
        keys = {tokens.items[at + 2].text.lower() for at in calls}
        scope = Scope(self._scope)
        scope.parameters = {key: earlier[key] for key in keys if key in earlier}
        return scope
