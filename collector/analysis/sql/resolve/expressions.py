"""The origins of one expression."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from collector.analysis.sql.json_paths import Steps
from collector.analysis.sql.resolve import (
    casts,
    column_patterns,
    functions,
    nesting,
    stars,
    structs,
    table_functions,
)
from collector.analysis.sql.resolve.constructors import Constructors
from collector.analysis.sql.resolve.functions import name_of
from collector.analysis.sql.resolve.json_values import JsonValues
from collector.analysis.sql.resolve.lambdas import Lambdas
from collector.analysis.sql.resolve.positions import either
from collector.analysis.sql.resolve.scope import Precedence, Scope
from collector.analysis.sql.resolve.values import (
    AGGREGATED,
    COMPUTED,
    MOVED,
    NOTHING,
    Flows,
    Row,
    Text,
    Transform,
    Value,
    add_flows,
    merged,
    unresolved,
)
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.marks import (
    FILTER_ARGUMENT,
    GROUP_ARGUMENT,
    WITH_CALL,
)
from collector.dialects.traits.fields import PathSyntax
from collector.model.problems import ProblemCode
from collector.model.steps import IndirectKind
from collector.model.types import ANY_TYPE, ColumnType

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver


class Evaluation:
    """Resolves one expression. It keeps its own stack, as a long chain of ORs is a deep tree."""

    __slots__ = ("_flows", "_pending", "_resolver", "_scope", "_text", "_transform")

    def __init__(self, resolver: "Resolver", scope: Scope, text: Text) -> None:
        self._resolver = resolver
        self._scope = scope
        self._text = text
        self._transform: Transform = (COMPUTED, text)
        self._flows: Flows = {}
        self._pending: list[tuple[exp.Expr, Transform]] = []

    def value(self, node: exp.Expr) -> Value:
        """The node's value. `(a)` stays a copy and a struct keeps its fields; all else computes."""
        while type(node) in (exp.Paren, exp.Alias):
            node = node.this
        evaluate = _EVALUATORS.get(type(node))
        return (evaluate and evaluate(self, node)) or self._computed(node)

    def _computed(self, node: exp.Expr) -> Value:
        """The origins of all columns under the node, without any struct's fields."""
        around = self._flows, self._pending
        flows = self._flows = {}
        pending = self._pending = [(node, self._transform)]
        plain, scope = self._resolver.plain_column, self._scope
        while pending:
            node, transform = pending.pop()
            kind = type(node)
            if kind is exp.Column:
                add_flows(flows, (plain(node, scope) or self._column(node)).flows, transform)
            elif kind in OPERATORS:
                args = node.args
                for key in OPERATORS[kind]:
                    pending.append((args[key], transform))
            elif kind not in _WITHOUT_ORIGIN:
                (_VISITORS.get(kind) or _default_visitor(node))(self, node, transform)
        self._flows, self._pending = around
        return Value(flows)

    def _column(self, node: exp.Expr) -> Value:
        this = node.args["this"]
        if type(this) is exp.Identifier:
            names = self._resolver.path(node)
            return self._resolver.column(node, names, self._scope, self._transform)
        if isinstance(this, exp.Star):
            return self._whole_row(node)
        if isinstance(this, exp.Parameter):
            return self._by_position(this, node.args.get("table"))
        return self._computed(this)

    def _by_position(self, node: exp.Parameter, table: exp.Expr | None = None) -> Value:
        """`$2` is a column in some dialects; any other parameter is a variable."""
        if not node.name.isdigit():
            return NOTHING
        if not self._resolver.traits.positional_columns:
            # In a function's body, it is an argument.
            given = list(self._scope.levels[-1].parameters.values())
            return merged(given[int(node.name) - 1 : int(node.name)])
        source = self._scope.named([self._resolver.name(table)]) if table else None
        row = source.row if source else self._scope.star()
        if node.name == "1" and not row.placed and (files := [w for w in row.wildcards if w.files]):
            # In a file that has named columns, `$1` is the whole row.
            return Value({}, Row((), (), files), is_struct=True)
        return row.at(max(int(node.name) - 1, 0))

    def _numbered_column(self, node: exp.PositionalColumn) -> Value:
        return self._scope.star().at(max(int(node.name) - 1, 0))

    def _comprehension(self, node: exp.Comprehension) -> Value:
        """`[x + 1 FOR x IN a IF x > 0]`."""
        scope, array = Scope(self._scope), self.value(node.args["iterator"])
        names = filter(None, (node.expression, node.args.get("position")))
        scope.parameters = {name.name.lower(): array.as_element() for name in names}
        inner = Evaluation(self._resolver, scope, self._text)
        tests = [inner.value(test) for test in filter(None, [node.args.get("condition")])]
        return structs.mapped(structs.decided_by(inner.value(node.this), tests), [array])

    def _named_by_string(self, node: exp.Expr) -> Value:
        """IDENTIFIER('a')."""
        resolver, session = self._resolver, self._resolver.session
        given = functions.identifier_argument(node)
        if given is None:
            # `IDENTIFIER('f')(a)` names a function.
            return merged([self._computed(argument) for argument in node.expressions])
        text = functions.constant_text(given, session.variables)
        if text is None:
            return unresolved(ProblemCode.UNKNOWN_COLUMN, "a column is named by a variable")
        names = [session.column(*part) for part in session.parts_of(text)]
        return resolver.lookup.path(names, self._scope, self._transform)

    def _whole_row(self, node: exp.Expr) -> Value:
        return stars.expand(self._resolver, node, self._scope, self._text).whole()

    def _dot(self, node: exp.Dot) -> Value | None:
        if isinstance(node.expression, exp.Star):
            return self._whole_row(node)
        names: list[str] = []
        keys: list[str] = []
        base: exp.Expr = node
        while type(base) is exp.Dot and type(base.expression) is exp.Identifier:
            names.insert(0, self._resolver.name(base.expression))
            keys.insert(0, base.expression.name)
            base = base.this
        if not names:
            return None
        if type(base) is exp.Column and type(base.this) is exp.Identifier:
            names = [*self._resolver.path(base), *names]
            return self._resolver.column(node, names, self._scope, self._transform)
        if not self._resolver.traits.has_structs:
            # An object's keys keep their case, with or without quotes.
            return self._json.follow(self.value(base), Steps(tuple(keys)))
        return self._resolver.lookup.fields(self.value(base), names, self._transform)

    @property
    def _constructors(self) -> Constructors:
        return Constructors(self._resolver, self._scope, self.value, self._text)

    @property
    def _json(self) -> JsonValues:
        return JsonValues(self._resolver, self.value, self._scope, self._text)

    def _subscript(self, node: exp.Bracket) -> Value:
        value, indexes = self.value(node.this), node.expressions
        if value.is_struct and not any(index.is_string for index in indexes):
            is_field = self._resolver.traits.fields_by_position or value.is_stored_struct
            value = structs.any_field(value) if is_field else value.as_element()
        elif node.args.get("offset") is None:
            return self._json.get(value, indexes, PathSyntax.KEY)
        found = structs.decided_by(value.as_element(), [self._computed(i) for i in indexes])
        return found.transformed(self._transform)

    def _colon_path(self, node: exp.JSONExtract) -> Value:
        return self._json.colon_path(node)

    def _having_max(self, node: exp.HavingMax) -> Value:
        return structs.decided_by(self.value(node.this), [self._computed(node.expression)])

    def _choice(self, results: list[exp.Expr], tests: list[exp.Expr]) -> Value:
        chosen = either(
            [self.value(result) for result in results],
            by_name=self._resolver.dialect.fields.match_by_name,
        )
        decided = structs.decided_by(chosen, [self._computed(test) for test in tests])
        return decided.transformed(self._transform)

    def _conditional(self, node: exp.Expr) -> Value:
        arms = node.args["ifs"] if isinstance(node, exp.Case) else [node]
        results = [
            *(arm.args["true"] for arm in arms),
            node.args.get("false"),
            node.args.get("default"),
        ]
        tests = [arm.this for arm in arms] + ([node.this] if isinstance(node, exp.Case) else [])
        return self._choice(list(filter(None, results)), list(filter(None, tests)))

    def _struct(self, node: exp.Expr) -> Value:
        return self._constructors.struct(node)

    def _cast(self, node: exp.Cast) -> Value | None:
        kind = node.args["to"]
        if not casts.may_keep_fields(kind):
            return None
        # `STRUCT<a INT64>(x)` is parsed as a cast, and only names the field.
        strength = MOVED if type(node.this) in (exp.Struct, exp.Array) else COMPUTED
        value = casts.cast(self._resolver, self.value(node.this), kind)
        return value.transformed((strength, self._text))

    def _array(self, node: exp.Array) -> Value:
        return self._choice(node.expressions, []).as_array()

    def _subquery(self, node: exp.Expr) -> Value:
        row = self._resolver.query(node, self._scope)
        is_struct = node.unnest().args.get("kind") in ("STRUCT", "VALUE")
        is_scalar = row.placed == 1 and not (is_struct or row.wildcards)
        return row.values[0] if is_scalar else row.whole()

    def _call(self, node: exp.Anonymous) -> Value | None:
        name = name_of(node)
        if name == "IDENTIFIER" and node.expressions:
            return self._named_by_string(node)
        if name in self._resolver.traits.struct_constructors:
            return self._struct(node)
        if name == "COLUMNS" and self._resolver.traits.column_patterns:
            return column_patterns.picked(self._resolver, node, self._scope).whole().flat()
        if name in self._resolver.traits.struct_functions:
            return self._constructors.named_struct(name, node.expressions)
        if node.this == WITH_CALL:
            return self._with_expression(node)
        defined = self._resolver.defined(node)
        if defined and defined.body and len(defined.body.columns) > 1:
            return table_functions.columns(
                self._resolver, node, self._scope, self._transform
            ).whole()
        if name in _STRUCT_SETTERS and node.expressions and not defined:
            return self._constructors.with_fields(node.expressions)
        if (kind := self._schema_of(node, name)).fields and name == "FROM_JSON":
            struct = nesting.as_struct(self.value(node.expressions[0]), kind, exact_case=True)
            return struct.transformed(self._transform)
        if names := [own for own, _ in kind.fields or ()] or self._declared_fields(node, name):
            return structs.typed(self._computed(node), names)
        return self._rearranged(node)

    def _rearranged(self, call: exp.Expr) -> Value | None:
        """The value of a built-in function that picks, orders or maps structs."""
        if self._resolver.defined(call):
            return None
        name, given = name_of(call), functions.arguments_of(call)
        if name in structs.WITH_LAMBDAS:
            return Lambdas(self._resolver, self._scope, self._text).call(name, given)
        value = self._json.call(name, given) or self._passed_on(name, given)
        aggregates = name in functions.AGGREGATES or name in self._resolver.traits.aggregates
        return value.transformed((AGGREGATED, self._text)) if value and aggregates else value

    def _passed_on(self, name: str, given: list[exp.Expr]) -> Value | None:
        passed = structs.PASSED_ON.get(name)
        if passed is None or not given:
            return None
        results = given[passed]
        tests = [node for node in given if not any(node is result for result in results)]
        lambdas = [test for test in tests if isinstance(test, exp.Lambda)]
        value = self._choice(results, [test for test in tests if not isinstance(test, exp.Lambda)])
        for function in lambdas:
            value = Lambdas(self._resolver, self._scope, self._text).tested(function, value, name)
        if name in structs.ALSO_ON_TEXT and value.fields is None:
            return value.flat()
        if name in structs.GIVE_ARRAYS:
            return value.as_array()
        return value.as_element() if name in structs.GIVE_ELEMENTS else value

    def _concatenated(self, node: exp.DPipe) -> Value:
        return self._json.concatenated(node)

    def _subtracted(self, node: exp.Sub) -> Value | None:
        return self._json.subtracted(node) if self._resolver.dialect.fields.minus_removes else None

    def _brace_map(self, node: exp.ToMap) -> Value | None:
        """DuckDB's `MAP {'a': x}`."""
        pairs = node.this.expressions
        if not all(type(pair) is exp.PropertyEQ for pair in pairs):
            return None
        sides = [side for pair in pairs for side in (pair.this, pair.expression)]
        return Lambdas(self._resolver, self._scope, self._text).call("MAP", sides)

    def _distinct(self, node: exp.Distinct) -> Value | None:
        return self.value(node.expressions[0]) if len(node.expressions) == 1 else None

    def _filtered(self, node: exp.Filter) -> Value:
        self._resolver.use(node.expression, self._scope, IndirectKind.FILTER)
        return self.value(node.this)

    def _schema_of(self, call: exp.Anonymous, name: str) -> ColumnType:
        has_one = name in self._resolver.traits.schema_string_functions
        schema = functions.argument(call, 1) if has_one else None
        return structs.schema_type(schema.name) if schema and schema.is_string else ANY_TYPE

    def _declared_fields(self, call: exp.Anonymous, name: str) -> Sequence[str]:
        if name in self._resolver.dialect.fields.with_paths:
            return ()
        known = (self._resolver.traits.row_functions or {}).get(name, ())
        if len(known) > 1:
            return known
        defined = self._resolver.defined(call)
        return defined.fields if defined else ()

    def _with_expression(self, node: exp.Anonymous) -> Value:
        inner = Evaluation(self._resolver, Scope(self._scope), self._text)
        *bindings, result = node.expressions
        inner._scope.precedence = Precedence.ALIASES
        for binding in bindings:
            inner._scope.aliases[binding.this.name.lower()] = inner.value(binding.expression)
        return inner.value(result).transformed(self._transform)

    def _wrapped(self, node: exp.Expr) -> Value:
        """IGNORE NULLS and LIMIT inside an aggregate change no origin."""
        return self.value(node.this)

    def _sorted(self, node: exp.Order) -> Value:
        keys = self._resolver.use_keys(node.expressions, self._scope, IndirectKind.SORT)
        return structs.decided_by(self.value(node.this) if node.this else NOTHING, keys)

    def _within_group(self, node: exp.WithinGroup) -> Value:
        if node.expression is None:
            raise Unreadable("WITHIN GROUP has no ORDER BY")
        if name_of(node.this) not in functions.ORDERED_SETS:
            return structs.decided_by(self.value(node.this), [self._sorted(node.expression)])
        keys = [self._computed(key) for key in node.expression.expressions]
        return merged(
            [self._computed(node.this), merged(keys).transformed((AGGREGATED, self._text))]
        )

    def _window(self, node: exp.Window) -> Value:
        window: exp.Expr | None = node
        named, keys = dict(self._scope.windows), []
        while window is not None:
            keys += self._resolver.use_window(window, self._scope)
            window = named.pop(window.alias.lower(), None)
        return structs.decided_by(self.value(node.this), keys).transformed(self._transform)

    def visit_evaluated(self, node: exp.Expr, transform: Transform) -> None:
        add_flows(self._flows, self.value(node).flows, transform)

    def visit_children(self, node: exp.Expr, transform: Transform) -> None:
        pending = self._pending
        for child in node.iter_expressions(True):
            if type(child) not in _WITHOUT_ORIGIN:
                pending.append((child, transform))

    def visit_aggregate(self, node: exp.Expr, transform: Transform) -> None:
        self.visit_children(node, (AGGREGATED, self._text))

    def visit_right_side(self, node: exp.Expr, transform: Transform) -> None:
        self._pending.append((node.expression, transform))

    def visit_left_side(self, node: exp.Expr, transform: Transform) -> None:
        self._pending.append((node.this, transform))

    def visit_named_argument(self, node: exp.Kwarg, transform: Transform) -> None:
        if kind := _CLAUSE_ARGUMENTS.get(node.this.name):
            self._resolver.use(node.expression, self._scope, kind)
        else:
            self._pending.append((node.expression, transform))

    def visit_dot(self, node: exp.Dot, transform: Transform) -> None:
        if value := self._dot(node):
            add_flows(self._flows, value.flows, transform)
            return
        # A qualified function.
        if self._resolver.traits.method_calls and (receiver := self._receiver(node)):
            add_flows(self._flows, receiver.flows, transform)
        elif not isinstance(node.this, exp.Column):
            self._pending.append((node.this, transform))
        is_sketch = node.this.name.upper() in functions.SKETCH_PREFIXES
        if is_sketch and not name_of(node.expression).startswith("EXTRACT"):
            transform = (AGGREGATED, self._text)
        self._pending.append((node.expression, transform))

    def _receiver(self, call: exp.Dot) -> Value | None:
        """The `t.a` of `t.a.lower()`, unless it is the function's schema."""
        if not all(type(n) in (exp.Identifier, exp.Dot, exp.Column) for n in call.this.walk()):
            return None
        names = self._resolver.path(call.this)
        is_schema = names[-1].lower() in ("main", "pg_catalog") or (
            functions.qualifier_of(call.expression) and self._resolver.defined(call.expression)
        )
        return (
            None if is_schema else self._resolver.lookup.path(names, self._scope, self._transform)
        )

    def visit_call(self, node: exp.Anonymous, transform: Transform) -> None:
        name, arguments = name_of(node), node.expressions
        has_path = name in self._resolver.dialect.fields.with_paths
        if (has_path or name in _EVALUATED_CALLS) and (value := self._call(node)):
            add_flows(self._flows, value.flows, transform)
            return
        if defined := self._resolver.defined(node):
            self._resolver.reads.linked.append(defined.reads)
            add_flows(self._flows, defined.value.flows, transform)
        if name in functions.AGGREGATES or name in self._resolver.traits.aggregates:
            transform = (AGGREGATED, self._text)
            if name == "COUNT":
                arguments = [given for given in arguments if not stars.is_star(given)]
        elif bare := self._resolver.traits.bare_word_arguments.get(name):
            at, least = bare
            is_built_in = not (isinstance(node.parent, exp.Dot) and node.arg_key == "expression")
            if is_built_in and len(arguments) >= least and _is_bare_word(arguments[at], name):
                arguments = arguments[:at] + arguments[at + 1 :]
        self._pending += [(given, transform) for given in reversed(arguments)]

    def visit_parsed_call(self, node: exp.Expr, transform: Transform) -> None:
        if value := self._rearranged(node):
            add_flows(self._flows, value.flows, transform)
        else:
            _default_visitor(node)(self, node, transform)

    def visit_lambda(self, node: exp.Lambda, transform: Transform) -> None:
        value = Lambdas(self._resolver, self._scope, self._text).applied(node)
        add_flows(self._flows, value.flows, transform)

    def visit_exists(self, node: exp.Exists, transform: Transform) -> None:
        if isinstance(node.this, exp.Query) and not node.expression:
            self._resolver.query(node.this, self._scope)
        else:
            self.visit_parsed_call(node, transform)


_WITHOUT_ORIGIN = frozenset(
    {exp.Literal, exp.Identifier, exp.DataType, exp.Var, exp.Placeholder, exp.Null, exp.JSONPath}
    | {exp.SessionParameter}
)
# Plain operators, with their operands from last to first, as they are pushed on a stack.
OPERATORS: dict[type[exp.Expr], tuple[str, ...]] = {
    **dict.fromkeys((exp.Where, exp.Having, exp.Paren, exp.Not), ("this",)),
    **dict.fromkeys(
        (exp.And, exp.Or, exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE), ("expression", "this")
    ),
    **dict.fromkeys((exp.Add, exp.Sub, exp.Mul, exp.Div), ("expression", "this")),
    exp.Between: ("high", "low", "this"),
}
# Calls that keep fields, and that sqlglot gives nodes of their own.
_PARSED_CALLS = (
    *(exp.Transform, exp.ArrayFilter, exp.First, exp.Last, exp.VarMap, exp.Map),
    *(exp.Explode, exp.ArrayAgg, exp.JSONArrayAgg),
)
# Not every origin of their arguments is an origin of these calls.
_EVALUATED_CALLS = structs.WITH_LAMBDAS | {"IDENTIFIER", "WITH", "COLUMNS"}
_STRUCT_SETTERS = ("STRUCT_INSERT", "STRUCT_UPDATE")
_CLAUSE_ARGUMENTS = {FILTER_ARGUMENT: IndirectKind.FILTER, GROUP_ARGUMENT: IndirectKind.GROUP_BY}


def _is_bare_word(node: exp.Expr, function: str) -> bool:
    if isinstance(node, exp.Column):
        # `TRUNC(day, month)` has a date part, but `TRUNC(price, digits)` has a column.
        return not node.table and (function != "TRUNC" or node.name.upper() in functions.DATE_PARTS)
    return name_of(node) == "WEEK"


# Nodes that may be a copy or a struct. A method that gives None leaves it to `_computed`.
_EVALUATORS: dict[type[exp.Expr], Callable[[Evaluation, Any], Value | None]] = {
    exp.Column: Evaluation._column,
    exp.Dot: Evaluation._dot,
    exp.Parameter: Evaluation._by_position,
    exp.DynamicIdentifier: Evaluation._named_by_string,
    exp.PositionalColumn: Evaluation._numbered_column,
    exp.Comprehension: Evaluation._comprehension,
    exp.Star: Evaluation._whole_row,
    exp.Bracket: Evaluation._subscript,
    exp.HavingMax: Evaluation._having_max,
    **dict.fromkeys(_PARSED_CALLS, Evaluation._rearranged),
    exp.DPipe: Evaluation._concatenated,
    exp.Sub: Evaluation._subtracted,
    exp.ToMap: Evaluation._brace_map,
    exp.Distinct: Evaluation._distinct,
    exp.Filter: Evaluation._filtered,
    exp.Struct: Evaluation._struct,
    exp.Tuple: Evaluation._struct,
    exp.Array: Evaluation._array,
    exp.Cast: Evaluation._cast,
    exp.TryCast: Evaluation._cast,
    exp.If: Evaluation._conditional,
    exp.Case: Evaluation._conditional,
    exp.Anonymous: Evaluation._call,
    exp.Order: Evaluation._sorted,
    exp.WithinGroup: Evaluation._within_group,
    exp.JSONExtract: Evaluation._colon_path,
    exp.Window: Evaluation._window,
    **dict.fromkeys((exp.IgnoreNulls, exp.RespectNulls, exp.Limit), Evaluation._wrapped),
    **dict.fromkeys(
        (exp.Subquery, exp.Select, exp.Union, exp.Except, exp.Intersect), Evaluation._subquery
    ),
}
# How `_computed` goes through a node that is no plain operator.
_Visitor = Callable[[Evaluation, Any, Transform], None]
_VISITORS: dict[type[exp.Expr], _Visitor] = {
    **dict.fromkeys(_EVALUATORS, Evaluation.visit_evaluated),
    **dict.fromkeys((exp.PropertyEQ, exp.Extract), Evaluation.visit_right_side),
    **dict.fromkeys((exp.If, exp.Case, exp.Cast, exp.TryCast, exp.In), Evaluation.visit_children),
    exp.Distinct: Evaluation.visit_children,
    **dict.fromkeys(_PARSED_CALLS, Evaluation.visit_parsed_call),
    exp.Collate: Evaluation.visit_left_side,
    exp.Kwarg: Evaluation.visit_named_argument,
    exp.Dot: Evaluation.visit_dot,
    exp.Anonymous: Evaluation.visit_call,
    exp.Lambda: Evaluation.visit_lambda,
    exp.Exists: Evaluation.visit_exists,
}


def _default_visitor(node: exp.Expr) -> _Visitor:
    aggregates = isinstance(node, exp.AggFunc) and name_of(node) in functions.AGGREGATES
    return Evaluation.visit_aggregate if aggregates else Evaluation.visit_children
