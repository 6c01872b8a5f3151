"""The entry point for resolving a statement's queries, and the state that they share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache, partial

from sqlglot import exp

from collector.analysis.sql.resolve import nesting, pipes, queries
from collector.analysis.sql.resolve.expressions import OPERATORS, Evaluation
from collector.analysis.sql.resolve.functions import (
    Function,
    constant_text,
    identifier_argument,
)
from collector.analysis.sql.resolve.lookup import Lookup
from collector.analysis.sql.resolve.scope import Precedence, Scope, Source
from collector.analysis.sql.resolve.select_shape import bare_names
from collector.analysis.sql.resolve.session import UNKNOWN_COLUMNS, Session
from collector.analysis.sql.resolve.user_functions import called_function
from collector.analysis.sql.resolve.values import (
    AS_IS,
    Flows,
    Reads,
    Row,
    Text,
    Transform,
    Value,
    Wildcard,
    ordering,
)
from collector.analysis.sql.syntax.cursor import Cursor, Part
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.marks import CALL_SUFFIX
from collector.analysis.sql.syntax.trees import Trees
from collector.dialects import DIALECTS
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import IndirectKind, TableSchema
from collector.model.types import parse_type

_ALIASES_FIRST = Precedence.ALIASES


class Resolver:
    def __init__(self, session: Session, statement: Cursor) -> None:
        self.session = session
        self.dialect = session.dialect
        self.traits = session.dialect.queries
        self.trees = Trees(statement)
        self.lookup = Lookup(session)
        # Where the query being resolved records what it reads.
        self.reads = Reads()
        self._unquoted = _column_names(self.dialect.name, False)
        self._quoted = _column_names(self.dialect.name, not session.context.fold_quoted)
        # The tables that each name as written means, the qualifiers that reach it, and its row.
        self.found: dict[tuple[Part, ...], tuple[list[AssetName], tuple[str, ...], Row]] = {}
        self._rows: dict[AssetName, Row] = {}
        self._is_in_query = False

    def read_query(self, cursor: Cursor, scope: Scope) -> Row:
        """The columns of the query in a range of tokens."""
        # sqlglot reads a bracketed query as an expression, and stops early in some.
        while cursor.is_one_bracket():
            cursor = cursor.copy().bracket()
        if pipes.has_pipes(cursor):
            return self._with_second_pass(lambda: pipes.resolve(self, cursor.copy(), scope))
        return self.query(self.trees.query(cursor), scope)

    def _with_second_pass(self, read: Callable[[], Row]) -> Row:
        """Reads an outermost query a second time if a later clause settles an ambiguous name.

        In `SELECT a FROM t, u ORDER BY t.a`, only the last clause shows whose `a` it is.
        """
        if self._is_in_query:
            return read()
        self._is_in_query = True
        with self.apart() as reads:
            row = read()
        if self.lookup.inferred.settled_an_ambiguity():
            row = read()
        else:
            self.reads.linked.append(reads)
        self._is_in_query = False
        return row

    def read_text(self, text: str) -> Row:
        """The columns of a query that is given as a string."""
        return self.read_elsewhere(Cursor.first_statement(text, self.trees.tokens.grammar), Scope())

    def read_elsewhere(self, cursor: Cursor, scope: Scope) -> Row:
        """The columns of a query whose tokens are not this statement's."""
        inner = type(self)(self.session, cursor)
        self.reads.linked.append(inner.reads)
        return inner.read_query(cursor, scope)

    def read_value(self, cursor: Cursor, scope: Scope) -> Value:
        """The origins of the expression in a range of tokens."""
        start, end = cursor.at, cursor.end
        node = self.trees.expression(cursor)
        return self.value(node, scope, lambda: self.trees.text.span(start, end))

    def query(self, node: exp.Expr, outer: Scope) -> Row:
        if self._is_in_query:
            return queries.resolve(self, node, outer)
        return self._with_second_pass(partial(queries.resolve, self, node, outer))

    def value(self, node: exp.Expr, scope: Scope, text: Text = None) -> Value:
        return self.plain_column(node, scope) or Evaluation(self, scope, text).value(node)

    def plain_column(self, node: exp.Expr, scope: Scope) -> Value | None:
        """A short cut for the commonest expression: a column that has no fields after it."""
        if type(node) is not exp.Column or scope.precedence is _ALIASES_FIRST:
            return None
        args = node.args
        this = args["this"]
        if type(this) is not exp.Identifier:
            return None
        key = this.args["this"].lower()
        if (table := args.get("table")) is not None:
            qualifier = None if args.get("db") else self.qualifier(table)
            for source in scope.sources:
                if source.name == qualifier and source.shortest == 1:
                    row = source.row
                    if key in row.index and row.has_unique_names and not source.element:
                        return row.values[row.index[key]]
                    break
            return None
        owner = None
        for row in scope.visible:
            if key in row.index:
                if owner is not None:
                    return None
                owner = row
        is_also_alias = key in scope.aliases or (self.traits.alias_is_row and scope.named((key,)))
        if owner and owner.has_unique_names and not is_also_alias:
            return owner.values[owner.index[key]]
        return self.lookup.column(self.name(this), scope)

    def column(self, node: exp.Expr, names: list[str], scope: Scope, transform: Transform) -> Value:
        """What a reference means. `names` are its parts: any qualifier, a column, then fields."""
        return self.lookup.path(names, scope, transform)

    def field_value(
        self,
        node: exp.Expr,
        key: exp.Expr | str,
        scope: Scope,
        read: Callable[[exp.Expr], Value],
    ) -> Value:
        """What is put into a struct or an object under `key`, as `read` resolves it."""
        return read(node)

    def after_removed_key(self, key: exp.Expr) -> None:
        """For subclasses: the field that this argument names was taken out of an object."""

    def after_from_item(
        self, node: exp.Expr, scope: Scope, first_source: int, first_row: int
    ) -> None:
        """For subclasses: the item has added the scope's sources and rows from these on."""

    def after_select(self, node: exp.Select, scope: Scope) -> None:
        """For subclasses: all of the SELECT's clauses have been read."""

    @cached_property
    def bare_names(self) -> Callable[[exp.Expr], set[str]]:
        """The unqualified names in a tree, cached because each UNNEST asks for them."""
        return lru_cache(maxsize=1)(bare_names)

    def defined(self, call: exp.Expr) -> Function | None:
        """The user-defined function that a call means, if its definition is known."""
        return called_function(self.session, call) if self.session.functions else None

    def use(self, node: exp.Expr | None, scope: Scope, kind: IndirectKind) -> Flows:
        """Records an expression's columns as indirect inputs, such as those of WHERE or ON."""
        if node is None:
            return {}
        # Operators are taken apart here, since what they do to a value does not matter.
        pending = [node]
        used: Flows = {}
        while pending:
            part = pending.pop()
            form = type(part)
            if form in OPERATORS:
                args = part.args
                for key in OPERATORS[form]:
                    pending.append(args[key])
            elif form is exp.In:
                pending += part.iter_expressions(True)
            elif form is not exp.Literal:
                value = self.plain_column(part, scope) or Evaluation(self, scope, None).value(part)
                used |= value.flows
        self.reads.use(Value(used), kind)
        return used

    def use_window(self, window: exp.Expr, scope: Scope) -> list[Value]:
        order = window.args.get("order")
        keys = [*(window.args.get("partition_by") or ()), *(order.expressions if order else ())]
        return self.use_keys(keys, scope, IndirectKind.WINDOW)

    def use_keys(self, keys: Iterable[exp.Expr], scope: Scope, kind: IndirectKind) -> list[Value]:
        """Records what orders or partitions a value, and gives it as origins for that value."""
        return [ordering(self.use(key, scope, kind), kind) for key in keys]

    def use_subqueries(self, clauses: Iterable[exp.Expr | None], scope: Scope) -> None:
        """Reads the subqueries of LIMIT, OFFSET or time travel: `LIMIT (SELECT n FROM t)`."""
        for clause in clauses:
            if clause is None or type(clause.expression) is exp.Literal:
                continue
            if subquery := clause.find(exp.Query):
                self.use(subquery, scope.sibling(), IndirectKind.FILTER)

    @contextmanager
    def apart(self, *linked: Reads) -> Iterator[Reads]:
        """Records reads separately from the query around them."""
        around, self.reads = self.reads, Reads(*linked)
        try:
            yield self.reads
        finally:
            self.reads = around

    def source(self, node: exp.Expr, row: Row, path: tuple[str, ...] = ()) -> Source:
        """A FROM item's row under its alias and column list, if any: `(…) AS t(a, b)`."""
        alias = node.args.get("alias")
        if not alias:
            return Source(path, row)
        if columns := alias.args.get("columns"):
            row = row.renamed([self.name(column) for column in columns])
        return Source((self.qualifier(alias.this),) if alias.this else path, row)

    def table(self, name: AssetName) -> Row:
        """Records that a table is read, and gives its columns."""
        self.reads.tables[name] = None
        return self.columns_of(name)

    def files(self, places: Sequence[AssetName], *, has_names: bool = True) -> Row:
        """Records that files are read. Their columns are followed only if they have names."""
        self.reads.tables.update(dict.fromkeys(places))
        return Row.unlisted(Wildcard(files=tuple(places) if has_names else ()))

    def columns_of(self, name: AssetName) -> Row:
        row = self._rows.get(name)
        if row is None:
            schema = self.session.columns_of(name)
            if schema is None and (name.is_location or name.is_stage):
                return Row.unlisted(Wildcard())
            row = self._rows[name] = _stored_row(
                name, schema or UNKNOWN_COLUMNS, self.traits.has_structs
            )
        return row

    def forget_columns(self) -> None:
        """Call it once the statement has changed the columns of a table that it may have read."""
        self._rows.clear()

    def name(self, identifier: exp.Expr) -> str:
        """A column's or an alias's name as the warehouse stores it."""
        args = identifier.args
        text = args["this"] if type(identifier) is exp.Identifier else identifier.name
        return (self._quoted if args.get("quoted") else self._unquoted)(text)[0]

    def qualifier(self, identifier: exp.Expr) -> str:
        """A table alias, in the letter case of `Source.path`."""
        args = identifier.args
        text = args["this"] if type(identifier) is exp.Identifier else identifier.name
        return (self._quoted if args.get("quoted") else self._unquoted)(text)[1]

    def alias(self, node: exp.Expr) -> str:
        if alias := node.args.get("alias"):
            return self.name(alias)
        raise Unreadable("expected AS and a name")

    def path(self, node: exp.Expr) -> list[str]:
        """The parts of a column reference, without any star."""
        if type(node) is not exp.Column:
            if type(node) is exp.Dot:
                return [*self.path(node.this), self.name(node.expression)]
            return [self.name(node)]
        args = node.args
        if not args.get("table"):
            return [self.name(args["this"])]
        parts = (args.get("catalog"), args.get("db"), args["table"], args["this"])
        return [self.name(part) for part in parts if part and type(part) is not exp.Star]

    def own_name(self, item: exp.Expr) -> str | None:
        """A select item's alias or implied name: `b` for `t.b`, and None for `a + 1`."""
        kind = type(item)
        if kind is exp.Alias:
            return self.alias(item)
        if kind is exp.Column and type(item.this) is exp.Identifier:
            return self.name(item.this)
        if kind is exp.Dot and type(item.expression) is exp.Identifier:
            return self.name(item.expression) if self.traits.names_from_fields else None
        if kind is exp.Paren or (kind is exp.Cast and self.traits.names_from_casts):
            return self.own_name(item.this)
        if kind is exp.JSONExtract and self.traits.names_from_json_paths:
            last = item.expression.expressions[-1:]
            return last[0].name if last and isinstance(last[0], exp.JSONPathKey) else None
        if text := constant_text(identifier_argument(item), self.session.variables):
            return self.session.column(*self.session.parts_of(text)[-1])
        return None


@lru_cache(maxsize=256)
def _stored_row(table: AssetName, schema: TableSchema, has_structs: bool) -> Row:
    """Shared between statements, as rows and values never change."""
    types = dict(schema.types)
    values = [
        nesting.stored((table, column), parse_type(types[column]), lists_fields=has_structs)
        if column in types
        else Value({(table, column): AS_IS})
        for column in schema.columns
    ]
    wildcards = () if schema.complete else (Wildcard((table,), gap=unknown_columns(table)),)
    return Row(schema.columns, values, wildcards)


@cache
def _column_names(dialect: str, quoted: bool) -> Callable[[str], tuple[str, str]]:
    """From a name's text to the name as stored, and its `column_key`."""

    @lru_cache(maxsize=8192)
    def stored(text: str) -> tuple[str, str]:
        name = DIALECTS[dialect].column(text.removesuffix(CALL_SUFFIX), quoted=quoted)
        return name, DIALECTS[dialect].column_key(name)

    return stored


def unknown_columns(table: AssetName) -> Problem:
    return Problem(ProblemCode.UNKNOWN_COLUMNS, f"the columns of {table.name} are not known")
