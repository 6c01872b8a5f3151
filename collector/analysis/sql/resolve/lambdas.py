"""Functions that apply a lambda to the elements of an array or a map."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.json_paths import is_known
from collector.analysis.sql.resolve import nesting, structs
from collector.analysis.sql.resolve.functions import arguments_of, name_of
from collector.analysis.sql.resolve.positions import either
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import COMPUTED, NOTHING, Text, Value, merged

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

# Where an identifier gives a name, and stands for no value.
_LABELS = (
    (exp.Dot, "expression"),
    (exp.Alias, "alias"),
    (exp.PropertyEQ, "this"),
    (exp.Lambda, "expressions"),
)


class Lambdas:
    def __init__(self, resolver: "Resolver", scope: Scope, text: Text) -> None:
        self._resolver = resolver
        self._scope = scope
        self._text = text

    def call(self, name: str, given: Sequence[exp.Expr]) -> Value | None:
        """None unless the function is one of `structs.WITH_LAMBDAS`, in a form that is known."""
        plain = [node for node in given if not isinstance(node, exp.Lambda)]
        functions = [node for node in given if isinstance(node, exp.Lambda)]
        if name in structs.OF_MAPS:
            value = self._of_map(name, plain, functions)
        elif name in structs.MAPPINGS and functions:
            value = self._on_elements(functions[0], plain).as_array()
        elif name in structs.FOLDS and functions and len(plain) == 2:
            value = self._folded(plain[0], plain[1], functions)
        elif name in structs.TESTS and functions:
            value = self._on_elements(functions[0], plain)
        else:
            return None
        return value.transformed((COMPUTED, self._text))

    def applied(self, function: exp.Lambda, arguments: Sequence[Value] = ()) -> Value:
        scope = Scope(self._scope)
        names = [parameter.name.lower() for parameter in function.expressions]
        scope.parameters = dict.fromkeys(names, NOTHING) | dict(zip(names, arguments, strict=False))
        if any(argument.flows or argument.fields for argument in arguments):
            _restore_columns(function, names)
        return self._resolver.value(function.this, scope, self._text)

    def tested(self, function: exp.Lambda, array: Value, name: str) -> Value:
        """`filter(a, x -> x.f > 0)` keeps a's fields, and also comes from `f` if a is stored."""
        is_stored = array.is_stored_struct or not array.fields
        elements = [array.as_element()] * (2 if "SORT" in name else 1) if is_stored else []
        test = self.applied(function, elements).transformed((COMPUTED, self._text))
        # A test of the whole element adds nothing to the array itself.
        others = Value(
            {origin: how for origin, how in test.flows.items() if origin not in array.flows}
        )
        return structs.decided_by(array, [others])

    def _value(self, node: exp.Expr) -> Value:
        return self._resolver.value(node, self._scope, self._text)

    def _on_elements(self, function: exp.Lambda, arrays: Sequence[exp.Expr]) -> Value:
        """`transform(a, x -> x.f)` comes from `f` alone."""
        values = [self._value(array) for array in arrays]
        elements = [value.as_element() for value in values]
        return structs.mapped(self.applied(function, elements), values)

    def _folded(self, array: exp.Expr, start: exp.Expr, functions: Sequence[exp.Lambda]) -> Value:
        """`aggregate(a, start, (sum, x) -> …, finish)`."""
        element, total = self._value(array).as_element(), self._value(start)
        # Each round may carry an origin into one more field.
        for _ in range(len(total.fields.values) if total.fields else 1):
            total = either([total, self.applied(functions[0], [total, element])])
        total = structs.mapped(total, [element])
        return self.applied(functions[1], [total]) if functions[1:] else total

    def _of_map(
        self, name: str, plain: Sequence[exp.Expr], functions: Sequence[exp.Lambda]
    ) -> Value:
        if entries := _constant_entries(name, plain):
            held = [self._resolver.field_value(v, k, self._scope, self._value) for k, v in entries]
            if any(value.fields and not value.is_stored_struct for value in held):
                return structs.map_of(held)
            keys = (key.name for key, _ in entries)
            pairs = zip(keys, held, strict=True)
            return merged([nesting.under((k,), v) if is_known(k) else v.flat() for k, v in pairs])
        parts = [self._value(node) for node in plain]
        if name == "MAP_FROM_ENTRIES" and parts and parts[0].fields:
            entry = structs.fields_of(parts[0])
            parts = [parts[0].flat(), *entry.values]
        return structs.map_of([*parts, *map(self.applied, functions)])


def _constant_entries(name: str, given: Sequence[exp.Expr]) -> list[tuple[exp.Expr, exp.Expr]]:
    """Those of `map('k', x)` and `map(ARRAY['k'], ARRAY[x])`. Empty if any key is no string."""
    if name not in ("MAP", "VAR_MAP", "MAP_FROM_ARRAYS"):
        return []
    keys, values = given[::2], given[1::2]
    if len(given) == 2 and all(name_of(side) == "ARRAY" for side in given):
        keys, values = map(arguments_of, given)
    is_constant = len(keys) == len(values) and all(key.is_string for key in keys)
    return list(zip(keys, values, strict=True)) if is_constant else []


def _restore_columns(function: exp.Lambda, parameters: list[str]) -> None:
    """sqlglot turns each use of a lambda's parameter from a column into a bare identifier."""
    for name in list(function.this.find_all(exp.Identifier)):
        around = type(name.parent), name.arg_key
        if (
            name.name.lower() in parameters
            and around[0] is not exp.Column
            and around not in _LABELS
        ):
            name.replace(exp.Column(this=name.copy()))
