"""The functions and operators that read, build and change JSON."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.json_paths import UNKNOWN_STEPS, Steps, is_known, is_plain_key, steps_of
from collector.analysis.sql.resolve import nesting, stars, structs
from collector.analysis.sql.resolve.positions import either
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import COMPUTED, MOVED, Form, Row, Text, Value, merged
from collector.analysis.sql.syntax.marks import ARROW_PREFIX
from collector.dialects.traits.fields import PathSyntax
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

# These give their first argument's fields under the same names, as JSON or as its elements.
CONVERSIONS = frozenset(
    {"PARSE_JSON", "TRY_PARSE_JSON", "JSON_PARSE", "JSON", "FROM_JSON", "JSON_TRANSFORM"}
    | {"TO_JSON", "TO_JSONB", "TO_JSON_STRING", "JSON_FORMAT", "JSON_SERIALIZE", "ROW_TO_JSON"}
    | {"TO_VARIANT", "TO_VARIANT_OBJECT", "TO_OBJECT", "TO_ARRAY", "AS_OBJECT", "AS_ARRAY"}
    | {"ARRAY_TO_JSON", "JSON_STRIP_NULLS", "JSONB_STRIP_NULLS", "STRIP_NULL_VALUE"}
    | {f"{kind}_ARRAY_ELEMENTS{text}" for kind in ("JSON", "JSONB") for text in ("", "_TEXT")}
    | {"JSON_AGG", "JSONB_AGG", "JSON_ARRAYAGG", "J_S_O_N_ARRAY_AGG", "JSON_GROUP_ARRAY"}
)
# These give an array of all their arguments.
ARRAYS = frozenset(
    {"ARRAY_CONSTRUCT", "ARRAY_CONSTRUCT_COMPACT", "JSON_ARRAY", "JSON_BUILD_ARRAY"}
    | {"JSONB_BUILD_ARRAY"}
)
_ARITHMETIC = (exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Mod)


def steps_in(node: exp.Expr, syntax: PathSyntax) -> Steps:
    """The field that an argument or a subscript names. A number is a step into an array."""
    while type(node) is exp.Paren or (type(node) is exp.Cast and node.this.is_string):
        node = node.this
    if node.is_string or type(node) is exp.RawString:
        return steps_of(node.name, syntax)
    if type(node) is exp.Array and syntax is PathSyntax.TEXT_ARRAY:
        return _steps_along(node.expressions, PathSyntax.KEYS)
    return (
        Steps() if node.is_number or isinstance(node, (*_ARITHMETIC, exp.Slice)) else UNKNOWN_STEPS
    )


def _steps_along(nodes: Sequence[exp.Expr], syntax: PathSyntax) -> Steps:
    keys: tuple[str, ...] = ()
    for node in nodes:
        steps = steps_in(node, syntax)
        keys += steps.keys
        if not steps.is_whole:
            return Steps(keys, is_whole=False)
    return Steps(keys)


class JsonValues:
    """`value_of` resolves an argument."""

    def __init__(
        self, resolver: "Resolver", value_of: Callable[[exp.Expr], Value], scope: Scope, text: Text
    ) -> None:
        self._resolver = resolver
        self._traits = resolver.dialect.fields
        self._value = value_of
        self._scope = scope
        self._text = text

    def call(self, name: str, given: Sequence[exp.Expr]) -> Value | None:
        """None for any other function."""
        traits = self._traits
        if name in traits.builders:
            return self._built(given)
        if name in ARRAYS:
            items = [nesting.as_json(self._value(item)) for item in given]
            return merged(items).transformed((COMPUTED, self._text))
        syntax = traits.with_paths.get(name)
        if not given or (syntax is None and name not in CONVERSIONS):
            return None
        value, rest = self._value(given[0]), given[1:]
        if syntax is None or (not rest and name in traits.getters):
            value = self._decided(nesting.as_json(value), rest)
        elif name in traits.setters:
            value = self._with_fields(value, rest, syntax)
        elif name in traits.removers:
            value = self._without_fields(value, rest, syntax)
        elif name in traits.selectors:
            fields = [self._at(steps_in(k, syntax), self.get(value, [k], syntax)) for k in rest]
            value = merged(fields)
        else:
            # Further arguments are options, unless each is one key.
            count = (
                sum(type(n) is not exp.Boolean for n in rest) if syntax is PathSyntax.KEYS else 1
            )
            value = self._decided(self.get(value, rest[:count], syntax), rest[count:])
            if name in traits.getters:
                return value
            value = value.flat()
        return value.transformed((COMPUTED, self._text))

    def get(self, value: Value, path: Sequence[exp.Expr], syntax: PathSyntax) -> Value:
        """The field that these arguments name."""
        return self._decided(self.follow(value, _steps_along(path, syntax)), path)

    def follow(self, value: Value, steps: Steps, *, exact_case: bool = True) -> Value:
        transform = (MOVED, self._text)
        if steps.keys:
            value = self._resolver.lookup.fields(value, steps.keys, transform, exact_case)
        elif value.is_struct and not steps.is_whole:
            value = structs.any_field(value)
        elif steps.is_whole or value.fields:
            return value.as_element().transformed((COMPUTED, self._text))
        return value if steps.is_whole else value.flat().transformed((COMPUTED, self._text))

    def colon_path(self, node: exp.JSONExtract) -> Value:
        """`v:a.b[0]`."""
        value, path = self._value(node.this), node.expression
        if not isinstance(path, exp.JSONPath):
            return self.get(value, [path], PathSyntax.BARE_PATH)
        for step in path.expressions:
            if isinstance(step, exp.JSONPathKey):
                is_key = isinstance(step.this, str) and is_known(step.this)
                is_exact = bool(step.args.get("quoted")) or not self._traits.colon_ignores_case
                steps = Steps((step.this,)) if is_key else UNKNOWN_STEPS
                value = self.follow(value, steps, exact_case=is_exact)
            elif not isinstance(step, exp.JSONPathRoot):
                is_index = isinstance(step, exp.JSONPathSubscript)
                value = self.follow(value, Steps(is_whole=is_index))
        return value

    def subtracted(self, node: exp.Sub) -> Value | None:
        """`v - 'a'`. None for arithmetic."""
        key = node.expression
        if not (key.is_string and is_plain_key(key.name)):
            return None
        rest = self._without_fields(self._value(node.this), [key], PathSyntax.KEY)
        return rest.transformed((COMPUTED, self._text))

    def concatenated(self, node: exp.DPipe) -> Value:
        """`a || b` also joins arrays of structs, and objects. `a -> 'b'` is parsed as one."""
        operands = iter(node.flatten(unnest=False))
        values: list[Value] = []
        for operand in operands:
            if operand.is_string and operand.name == f"{ARROW_PREFIX}#-" and values:
                path = [next(operands)]
                rest = self._without_fields(self._joined(values), path, PathSyntax.TEXT_ARRAY)
                values = [rest.transformed((COMPUTED, self._text))]
            elif operand.is_string and operand.name.startswith(ARROW_PREFIX) and values:
                syntax = self._traits.arrows.get(operand.name[1:], PathSyntax.KEY)
                values = [self.get(self._joined(values), [next(operands)], syntax)]
            else:
                values.append(self._value(operand))
        return self._joined(values)

    def _joined(self, values: list[Value]) -> Value:
        if len(values) == 1:
            return values[0]
        value = either(values, by_name=self._traits.match_by_name)
        is_object = any(place.into or place.form is Form.NESTED for place in value.places or ())
        if value.fields is None:
            value = nesting.as_json(value) if is_object else value.flat()
        return value.transformed((COMPUTED, self._text))

    def table(self, value: Value, clause: exp.Expr) -> Row:
        """The columns of `JSON_TABLE(v, path COLUMNS (…))`, or of a NESTED clause in it."""
        element = self.get(value, [clause.args["path"]], PathSyntax.JSON_PATH)
        self._resolver.reads.use(nesting.as_rows(element), IndirectKind.JOIN)
        rows = []
        for column in (clause.args.get("schema") or clause.args["nested_schema"]).expressions:
            if column.args.get("nested_schema"):
                rows.append(self.table(element, column))
                continue
            name = self._resolver.name(column.this)
            if path := column.args.get("path"):
                held = self.get(element, [path], PathSyntax.JSON_PATH)
            elif column.args.get("ordinality"):
                held = nesting.position_in(element)
            else:
                held = self.follow(element, Steps((name,)))
            rows.append(Row([name], [held]))
        return Row.joined(rows)

    def _built(self, given: Sequence[exp.Expr]) -> Value:
        """From keys and values in turn, or from `*`."""
        if len(given) % 2 or any(map(stars.is_star, given)):
            parts = [(self._value(node), stars.is_star(node)) for node in given]
            fields = [nesting.as_json(part) if is_star else part.flat() for part, is_star in parts]
        else:
            fields = [
                self._decided(self._put(steps_in(key, PathSyntax.KEY), key, value), [key])
                for key, value in zip(given[::2], given[1::2], strict=True)
            ]
        return merged(fields).transformed((MOVED, self._text))

    def _with_fields(self, value: Value, given: Sequence[exp.Expr], syntax: PathSyntax) -> Value:
        for path, new in zip(given[::2], given[1::2], strict=False):
            steps = steps_in(path, syntax)
            # With a step into an array, the other elements keep that field.
            is_replaced = syntax is PathSyntax.KEY or not any(map(str.isdigit, path.sql()))
            if steps.keys and steps.is_whole and is_replaced:
                value = nesting.without(value, steps.keys)
            value = merged([nesting.as_json(value), self._put(steps, path, new)])
        return self._decided(value, [*given[::2]])

    def _without_fields(self, value: Value, paths: Sequence[exp.Expr], syntax: PathSyntax) -> Value:
        for path in paths:
            steps = steps_in(path, syntax)
            has_position = "[" in path.name or (
                syntax is PathSyntax.TEXT_ARRAY and any(map(str.isdigit, path.sql()))
            )
            if steps.keys and steps.is_whole and not has_position:
                value = nesting.without(value, steps.keys)
                self._resolver.after_removed_key(path)
        return self._decided(nesting.as_json(value), paths)

    def _put(self, steps: Steps, key: exp.Expr, node: exp.Expr) -> Value:
        return self._at(steps, self._resolver.field_value(node, key, self._scope, self._value))

    def _at(self, steps: Steps, value: Value) -> Value:
        return nesting.under(steps.keys, value if steps.is_whole else value.flat())

    def _decided(self, value: Value, nodes: Sequence[exp.Expr]) -> Value:
        others = [self._value(node) for node in nodes if type(node) is not exp.Literal]
        return structs.decided_by(value, [o.transformed((COMPUTED, self._text)) for o in others])
