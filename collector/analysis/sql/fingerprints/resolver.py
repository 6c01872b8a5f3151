"""A resolver that adds digests to values and rows, and notes what a statement needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from sqlglot import exp

from collector.analysis.sql.fingerprints import digests
from collector.analysis.sql.fingerprints.digests import digest, marked, marked_row
from collector.analysis.sql.fingerprints.lookup import CheckingLookup, qualifier_size
from collector.analysis.sql.fingerprints.trees import WholeTrees
from collector.analysis.sql.resolve.functions import AGGREGATES, name_of
from collector.analysis.sql.resolve.resolver import Resolver
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.resolve.stars import is_star
from collector.analysis.sql.resolve.values import (
    AGGREGATED,
    COMPUTED,
    NOTHING,
    Flows,
    Reads,
    Row,
    Text,
    Transform,
    Value,
)
from collector.analysis.sql.syntax.cursor import Cursor
from collector.model.fingerprints import Fault, Origin, Position, StatementPrint
from collector.model.names import AssetName, last_part
from collector.model.steps import Catalog, Context, IndirectKind

# Clauses that may name a select item, whichever columns the tables have.
_AFTER_PROJECTION = (exp.Group, exp.Having, exp.Qualify, exp.Order)
_LIMITS = ("limit", "offset")
_TABLE_OPTIONS = ("sample", "version", "when", "changes")


@dataclass
class Notes:
    """What the statements of one file leave for each other."""

    statements: list[StatementPrint] = field(default_factory=list)
    # Which of the file's texts is being read.
    text: int = 0
    # A temporary table is followed like a CTE.
    temps: dict[AssetName, tuple[Row, Reads]] = field(default_factory=dict)
    # By lower-case name: a digest of the statements that set it.
    variables: dict[str, str] = field(default_factory=dict)
    # By upper-case name: a digest of the statements that define it.
    functions: dict[str, str] = field(default_factory=dict)


class NotingSession(Session):
    def __init__(self, context: Context, catalog: Catalog) -> None:
        super().__init__(context, catalog)
        self.notes = Notes()


class DigestResolver(Resolver):
    trees: WholeTrees

    def __init__(self, session: Session, statement: Cursor) -> None:
        super().__init__(session, statement)
        assert isinstance(session, NotingSession)
        self.notes = session.notes
        self.trees = WholeTrees(statement)
        self.lookup = CheckingLookup(session, self.fail, self.need)
        self._statement = statement.copy()
        self._print = self.notes.statements[-1]
        # The outermost query's columns.
        self.result = Row((), ())
        # What the subqueries and windows inside values read. It decides no rows.
        self.in_values: list[Reads] = []
        self._rows_digests: dict[Reads, str] = {}
        # By a node's id. Each keeps its node, so that the id is not used again.
        self._meanings: dict[int, tuple[exp.Expr, str]] = {}
        self._branches: dict[int, tuple[exp.Expr, int, int | None]] = {}
        self._first_flows: dict[int, list[str]] = {}
        self._reference: exp.Expr | None = None
        # By id: the keys and values of structs and objects, whose digests go to one field each.
        self._of_fields: dict[int, exp.Expr] = {}
        self._outer_digests: dict[int, str] = {}

    def read_query(self, cursor: Cursor, scope: Scope) -> Row:
        self.result = super().read_query(cursor, scope)
        return self.result

    def columns_of(self, name: AssetName) -> Row:
        if name in self.notes.temps and self.session.is_temp(name):
            return self.notes.temps[name][0]
        self.need(name, "")
        return super().columns_of(name)

    def plain_column(self, node: exp.Expr, scope: Scope) -> Value | None:
        self._reference = node
        value = super().plain_column(node, scope)
        if value:
            self._note_reference(node, value, node.name)
        self._reference = None
        return value

    def column(self, node: exp.Expr, names: list[str], scope: Scope, transform: Transform) -> Value:
        self._reference = node
        value = super().column(node, names, scope, transform)
        size = qualifier_size(names, scope)
        sources = [level.named(names[:size]) for level in scope.levels if size]
        is_element = any(source and source.element for source in sources)
        if fields := names[size if is_element else size + 1 :]:
            value = marked(value, digest(*map(str.lower, fields)))
        self._note_reference(node, value, names[-1])
        self._reference = None
        return value

    def _note_reference(self, node: exp.Expr, value: Value, name: str) -> None:
        # A name without origins is a variable, a parameter or a keyword such as USER.
        meaning = digests.of_value(value) if value.flows else self._variable(name)
        if digests.has_fields(value):
            meaning = digest(meaning, name.lower())
        self._meanings.setdefault(id(node), (node, meaning))
        self._need_all(value.flows)

    def _need_all(self, flows: Flows) -> None:
        for origin in sorted(digests.stored_origins(flows, str)):
            self.need(*origin)

    def _variable(self, name: str) -> str:
        return digest(name.lower(), self.notes.variables.get(name.lower()))

    def value(self, node: exp.Expr, scope: Scope, text: Text = None) -> Value:
        return self._with_digest(node, scope, partial(super().value, scope=scope, text=text))

    def field_value(
        self,
        node: exp.Expr,
        key: exp.Expr | str,
        scope: Scope,
        read: Callable[[exp.Expr], Value],
    ) -> Value:
        value = self._with_digest(node, scope, read)
        pair = node.parent if isinstance(node.parent, exp.PropertyEQ) else None
        self._of_fields |= {id(n): n for n in (node, key, pair) if isinstance(n, exp.Expr)}
        if isinstance(key, str):
            return marked(value, digest("key", key.lower()))
        # JSON tells 'a' from 'A', and a struct does not.
        return marked(
            value,
            digest("key", self._of_tree(key, scope) if key.find(exp.Literal) else key.name.lower()),
        )

    def after_removed_key(self, key: exp.Expr) -> None:
        self._of_fields[id(key)] = key

    def _with_digest(
        self, node: exp.Expr, scope: Scope, read: Callable[[exp.Expr], Value]
    ) -> Value:
        with self.apart() as inner:
            value = read(node)
        self.in_values.append(inner)
        self._need_all(value.flows)
        has_fields = digests.has_fields(value)
        bare = self._without_fields(node) if has_fields else _unwrapped(node)
        if value.flows and isinstance(bare, exp.Column | exp.Dot) and id(bare) in self._meanings:
            if bare is not _unwrapped(node):
                self._digest(node, scope)
            return value
        # A window's keys and a subquery's filter decide this value, not the rows.
        used = {o: how for r in inner.closure() for u in r.uses.values() for o, how in u.items()}
        value = digests.with_origins(value, used)
        made = self._digest(node, scope)
        if bare is None:
            return value
        if has_fields:
            # Made once, as `_digest` is.
            outer = self._of_tree(bare, scope, without_fields=True)
            made = self._outer_digests.setdefault(id(node), outer)
        aggregates = any(name_of(call) in AGGREGATES for call in node.find_all(exp.Func))
        return marked(value, made, AGGREGATED if aggregates else COMPUTED)

    def _without_fields(self, node: exp.Expr) -> exp.Expr | None:
        """What fields are put into or taken from: `v` in `OBJECT_DELETE(v, 'a')`.

        None for a struct or an object that is built anew.
        """
        while True:
            node = _unwrapped(node)
            parts = [
                part
                for part in node.iter_expressions()
                if part.arg_key != "this" or not isinstance(node, exp.Anonymous)
            ]
            rest = [part for part in parts if id(part) not in self._of_fields]
            if len(rest) == len(parts) or len(rest) > 1:
                return node
            if not rest:
                return None
            [node] = rest

    def use(self, node: exp.Expr | None, scope: Scope, kind: IndirectKind) -> Flows:
        used = super().use(node, scope, kind)
        self._need_all(used)
        if node is not None and not isinstance(node, exp.Column):
            self.choose_rows(self._digest(node, scope), kind=kind)
        return used

    def choose_rows(self, *parts: object, kind: IndirectKind = IndirectKind.FILTER) -> None:
        self.reads.use(marked(NOTHING, digest(*parts)), kind)

    def _digest(self, node: exp.Expr, scope: Scope) -> str:
        """Made once for a node, or else a recursive CTE would gain new digests for ever."""
        if id(node) not in self._meanings:
            self._meanings[id(node)] = node, self._of_tree(node, scope)
        return self._meanings[id(node)][1]

    def _of_tree(self, node: exp.Expr, scope: Scope, *, without_fields: bool = False) -> str:
        def meaning(part: exp.Expr) -> str | None:
            is_name = isinstance(
                part, exp.Column | exp.Dot | exp.Query | exp.Parameter | exp.Placeholder
            )
            return self._meaning(part) if is_name or not without_fields else None

        left_out = self._of_fields if without_fields else ()
        made = digests.of_tree(node, meaning, scope.windows, left_out)
        calls = node.find_all(exp.Anonymous) if self.notes.functions else ()
        bodies = [body for call in calls if (body := self.notes.functions.get(name_of(call)))]
        return digest(made, bodies) if bodies else made

    def _meaning(self, node: exp.Expr) -> str | None:
        if known := self._meanings.get(id(node)):
            return known[1]
        is_variable = isinstance(node, exp.Parameter | exp.Placeholder)
        return self._variable(node.name) if is_variable else None

    def rows_digest(self, reads: Reads) -> str:
        return digests.of_rows(reads, self._rows_digests)

    def query(self, node: exp.Expr, outer: Scope) -> Row:
        with self.apart() as reads:
            row = super().query(node, outer)
            if isinstance(node, exp.SetOperation | exp.Subquery):
                self._limit(node, outer)
        self.reads.linked.append(reads)
        if isinstance(node.parent, exp.SetOperation):
            return self._branch(node, node.parent, row, outer)
        # Each field of a SELECT AS STRUCT has digests of its own.
        is_apart = isinstance(node.parent, exp.Exists) or (
            node.args.get("kind") == "STRUCT" and all(row.names)
        )
        selected = () if is_apart else row.values
        meaning = digest(self.rows_digest(reads), *map(digests.of_value, selected))
        self._meanings.setdefault(id(node), (node, meaning))
        return row

    def _branch(self, node: exp.Expr, operation: exp.SetOperation, row: Row, scope: Scope) -> Row:
        """Ties each value to its side of a UNION, so that swapping two of them is a change."""
        width = None if row.wildcards else len(row.values)
        if node is operation.this:
            self._branches[id(node)] = node, 0, width
            return row
        _, before, first_width = self._branches.get(id(operation.this), (node, 0, None))
        by_name = bool(operation.args.get("by_name"))
        self._branches[id(operation)] = operation, before + 1, None if by_name else first_width
        if not by_name and width and first_width and width != first_width:
            message = (
                f"the sides of its {operation.key.upper()} have {first_width} and {width} columns"
            )
            self.fail(Fault("count", operation.key, message))
        self.choose_rows(operation.key, before, bool(operation.args.get("distinct")), by_name)
        self._limit(operation, scope)
        # A recursive CTE is read again and again, and must get the same digests each time.
        flows = [*map(digests.of_value, row.values), ""]
        first = self._first_flows.setdefault(id(node), flows)
        return marked_row(row, lambda at: digest(before, first[at if at < len(first) else -1]))

    def after_from_item(
        self, node: exp.Expr, scope: Scope, first_source: int, first_row: int
    ) -> None:
        self._link_tables()
        options = [node.args.get(key) for key in _TABLE_OPTIONS]
        if any(options):
            self.choose_rows(*(self._digest(option, scope) for option in options if option))
        makers = [*(node.args.get("pivots") or ()), *([] if _is_stored_or_query(node) else [node])]
        rows = scope.visible[first_row:]
        tables = {table for row in rows for table in digests.tables_in(row)}
        if (join := node.parent) and isinstance(join, exp.Join) and join.side:
            self.choose_rows(join.side, sorted(tables), kind=IndirectKind.JOIN)
        if makers:
            made = digest(*(self._digest(maker, scope) for maker in makers))
            self.choose_rows(made)
            # VALUES has digests cell by cell, and a pivot's columns are known by their names.
            by_cell = isinstance(node, exp.Values)
            new = [row if by_cell else marked_row(row, lambda at: digest(made, at)) for row in rows]
        else:
            # In a self-join, `a.name` and `b.name` have one origin and differ all the same.
            earlier = scope.sources[:first_source]
            repeats = sum(not tables.isdisjoint(digests.tables_in(s.row)) for s in earlier)
            if not repeats:
                return
            new = [marked_row(row, lambda _: digest("repeat", repeats)) for row in rows]
        replaced = dict(zip(rows, new, strict=True))
        scope.visible[first_row:] = new
        for source in scope.sources[first_source:]:
            source.row = replaced.get(source.row, source.row)
            if source.element and makers:
                source.element = marked(source.element, made)

    def _link_tables(self) -> None:
        """Gives each FROM item reads of its own, so that a table and a CTE over it are alike."""
        for table in self.reads.tables:
            own = Reads()
            if table in self.notes.temps and self.session.is_temp(table):
                own = self.notes.temps[table][1]
            else:
                own.tables[table] = None
            self.reads.linked.append(own)
        self.reads.tables.clear()

    def after_select(self, node: exp.Select, scope: Scope) -> None:
        args = node.args
        for at, join in enumerate(args.get("joins") or ()):
            kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
            if join.side or kind or join.method:
                self.choose_rows(at, join.side, kind, join.method, kind=IndirectKind.JOIN)
        if args.get("distinct"):
            self.choose_rows("distinct")
        if group := args.get("group"):
            subtotals = group.find_all(exp.Rollup, exp.Cube, exp.GroupingSets)
            self.choose_rows("group", *(self._digest(each, scope) for each in subtotals))
        for clause in filter(
            None, (args.get("match"), args.get("sample"), *(args.get("pivots") or ()))
        ):
            self.choose_rows(self._digest(clause, scope))
        for item in node.expressions:
            # Such as explode(), which makes rows.
            if not (
                is_star(item)
                or id(item) in self._meanings
                or id(item.unalias().unnest()) in self._meanings
            ):
                self.choose_rows(self._digest(item, scope))
        self._limit(node, scope)

    def _limit(self, node: exp.Expr, scope: Scope) -> None:
        """With a LIMIT, the order decides which rows there are."""
        if any(node.args.get(key) for key in _LIMITS):
            clauses = (node.args.get(key) for key in ("order", *_LIMITS))
            self.choose_rows(*(self._digest(clause, scope) for clause in clauses if clause))
            self.reads.use(Value(self.reads.uses.get(IndirectKind.SORT, {})), IndirectKind.FILTER)

    def need(self, table: AssetName, column: str, *path: str) -> None:
        path = tuple(filter(None, path))
        origin: Origin = (table, self.dialect.column_key(column), *path)
        if origin not in self._print.needs:
            self._print.needs[origin] = self._position((column, *path)[-1] or last_part(table.name))

    def fail(self, fault: Fault) -> None:
        node = self._reference
        clause = node and node.find_ancestor(*_AFTER_PROJECTION, exp.Select)
        if isinstance(node, exp.Column) and isinstance(clause, _AFTER_PROJECTION):
            select = clause.parent
            items = select.expressions if isinstance(select, exp.Select) else ()
            if not node.table and fault.subject in (item.alias_or_name.lower() for item in items):
                return
        self._print.faults.setdefault(fault, self._position(fault.subject))

    def _position(self, word: str) -> Position:
        """The line of the reference that is being read, or else the word's first."""
        name = self._reference and self._reference.find(exp.Identifier)
        line = (name and name.meta.get("line")) or self._first_lines.get(word.lower())
        return Position(self.notes.text, line or self.trees.tokens.items[self._statement.at].line)

    @cached_property
    def _first_lines(self) -> dict[str, int]:
        tokens = self.trees.tokens.items[self._statement.at : self._statement.end]
        return {token.text.lower().rpartition(".")[2]: token.line for token in reversed(tokens)}


def _unwrapped(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren | exp.Alias):
        node = node.this
    return node


def _is_stored_or_query(node: exp.Expr) -> bool:
    if isinstance(node, exp.Table):
        name = node.this.expression if isinstance(node.this, exp.Dot) else node.this
        return isinstance(name, exp.Identifier)
    return isinstance(node, exp.Query) or isinstance(node.this, exp.Query)
