"""The expressions that build a struct: STRUCT, ROW, `named_struct` and the like."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.json_paths import is_known
from collector.analysis.sql.resolve import nesting, stars, structs
from collector.analysis.sql.resolve.functions import name_of
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import MOVED, Row, Text, Value, merged

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver


class Constructors:
    """`value_of` resolves an argument."""

    def __init__(
        self, resolver: "Resolver", scope: Scope, value_of: Callable[[exp.Expr], Value], text: Text
    ) -> None:
        self._resolver = resolver
        self._scope = scope
        self._value = value_of
        self._text = text

    def struct(self, node: exp.Expr) -> Value:
        # ROW(a, b) takes no names from its columns. Trino's is parsed as a STRUCT.
        is_named = name_of(node) in self._resolver.traits.struct_constructors - {"ROW"}
        is_named |= type(node) is exp.Tuple and self._resolver.dialect.fields.named_tuples
        struct = (
            self._row_of(node.expressions, is_named=is_named)
            .whole()
            .transformed((MOVED, self._text))
        )
        is_object = type(node) is exp.Struct and not self._resolver.traits.has_structs
        return nesting.as_json(struct) if is_object else struct

    def _row_of(self, fields: list[exp.Expr], *, is_named: bool = True) -> Row:
        rows = []
        for at, field in enumerate(fields):
            if stars.is_star(field):
                rows.append(stars.expand(self._resolver, field, self._scope, self._text))
            elif isinstance(field, exp.PropertyEQ):
                name = field.this.name if is_known(field.this.name) else ""
                rows.append(Row([name], [self._field(field.expression, field.this)]))
            else:
                has_name = is_named or type(field) is exp.Alias
                name = (has_name and self._resolver.own_name(field)) or ""
                rows.append(Row([name], [self._field(field, name or str(at))]))
        return Row.joined(rows)

    def _field(self, node: exp.Expr, key: exp.Expr | str) -> Value:
        return self._resolver.field_value(node, key, self._scope, self._value)

    def with_fields(self, given: list[exp.Expr]) -> Value:
        """`struct_insert(s, a := x)` and `struct_update(s, a := x)`."""
        struct, new = self._value(given[0]), self._row_of(given[1:])
        rest = struct
        for name in new.names:
            rest = nesting.without(rest, (name,))
        whole = merged([nesting.as_json(rest), nesting.as_json(new.whole())])
        if struct.fields and not struct.fields.wildcards:
            row = stars.replaced(structs.fields_of(struct, self._text), dict(new))
            whole = Value(whole.flows, row, is_struct=True, places=whole.places)
        return whole.transformed((MOVED, self._text))

    def named_struct(self, function: str, given: list[exp.Expr]) -> Value | None:
        if function == "ARRAYS_ZIP":
            names = [self._resolver.own_name(array) or str(at) for at, array in enumerate(given)]
            values = list(map(self._field, given, names))
        elif len(given) % 2 == 0 and all(key.is_string for key in given[::2]):
            names = [key.name if is_known(key.name) else "" for key in given[::2]]
            values = list(map(self._field, given[1::2], given[::2]))
        else:
            return None
        struct = Row(names, values).whole()
        return (struct.as_array() if function == "ARRAYS_ZIP" else struct).transformed(
            (MOVED, self._text)
        )
