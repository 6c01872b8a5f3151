"""Functions that turn one value into rows: FLATTEN, explode and the like."""

from functools import partial
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve import nesting, structs
from collector.analysis.sql.resolve.functions import argument, arguments_of, name_of
from collector.analysis.sql.resolve.json_values import JsonValues
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import COMPUTED, NOTHING, Row, Text, Value, merged
from collector.dialects.traits.fields import PathSyntax
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

FLATTENED = ("SEQ", "KEY", "PATH", "INDEX", "VALUE", "THIS")
_FIXED_COLUMNS = {
    "FLATTEN": FLATTENED,
    "SPLIT_TO_TABLE": ("SEQ", "INDEX", "VALUE"),
    "STRTOK_SPLIT_TO_TABLE": ("SEQ", "INDEX", "VALUE"),
    "VARIANT_EXPLODE": ("pos", "key", "value"),
}
_IN_SELECT_LISTS = frozenset({"EXPLODE", "POSEXPLODE", "INLINE", "STACK", "JSON_TUPLE"})


def in_select_list(resolver: "Resolver", item: exp.Expr, scope: Scope, text: Text) -> Row | None:
    """The columns of a Databricks select item that gives several, or names its own."""
    if isinstance(item, exp.QueryTransform):
        schema = item.args.get("schema")
        names = [column.name for column in schema.expressions] if schema else ["key", "value"]
        value = merged([resolver.value(given, scope) for given in item.expressions])
        return Row(names, [value.flat().transformed((COMPUTED, text))] * len(names))
    call = item.this if isinstance(item, exp.Alias | exp.Aliases) else item
    if name_of(call).removesuffix("_OUTER") not in _IN_SELECT_LISTS:
        return None
    aliases = item.expressions if isinstance(item, exp.Aliases) else [item.args.get("alias")]
    names = [resolver.name(alias) for alias in aliases if alias]
    row = columns(resolver, call, scope, text, len(names))
    if row is None:
        return None
    row = row.renamed(names)
    scope.aliases.update((name.lower(), value) for name, value in row if names)
    return row


def unnested_struct(resolver: "Resolver", item: exp.Expr, scope: Scope, text: Text) -> Row | None:
    """DuckDB's `unnest(struct)` gives a column for each field, as does a recursive unnest."""
    call = item.unalias()
    if name_of(call) not in ("UNNEST", "EXPLODE") or not (given := arguments_of(call)):
        return None
    value = resolver.value(given[0], scope, text).transformed((COMPUTED, text))
    is_recursive = any(option.expression == exp.true() for option in given[1:])
    if value.fields is None or not (value.is_struct or is_recursive):
        return None
    return _innermost_fields(value) if is_recursive else structs.fields_of(value)


def _innermost_fields(struct: Value) -> Row:
    row = structs.fields_of(struct)
    if row.wildcards:
        return row
    return Row.joined([_innermost_fields(v) if v.is_struct else Row([n], [v]) for n, v in row])


def columns(
    resolver: "Resolver", call: exp.Expr, scope: Scope, text: Text, count: int
) -> Row | None:
    """A generator's columns, given `count` column aliases. None if the call is no generator."""
    name = name_of(call).removesuffix("_OUTER")
    arguments = arguments_of(call)
    if not arguments or (name not in _FIXED_COLUMNS and name not in _IN_SELECT_LISTS):
        return None

    def value_of(node: exp.Expr | None) -> Value:
        return resolver.value(node, scope, text).transformed((COMPUTED, text)) if node else NOTHING

    if name == "STACK":
        return _stacked(arguments[0], [value_of(given) for given in arguments[1:]], count)
    json = JsonValues(resolver, partial(resolver.value, scope=scope, text=text), scope, text)
    if name == "JSON_TUPLE":
        values = [json.get(value_of(arguments[0]), [key], PathSyntax.KEY) for key in arguments[1:]]
        return Row([f"c{at}" for at in range(len(values))], values)
    given = [argument(call, 0, "INPUT")] if name == "FLATTEN" else [*arguments]
    element = merged([value_of(node) for node in given])
    if name == "FLATTEN" and (path := argument(call, 1, "PATH")) and path.sql() != "''":
        element = json.get(element, [path], PathSyntax.BARE_PATH)
    resolver.reads.use(nesting.as_rows(element), IndirectKind.JOIN)
    if name in _FIXED_COLUMNS:
        keeps_fields = name in ("FLATTEN", "VARIANT_EXPLODE") and _walks_an_array(resolver, call)
        own = {"SEQ": NOTHING, "THIS": element, **({"VALUE": element} if keeps_fields else {})}
        if name in ("FLATTEN", "VARIANT_EXPLODE"):
            own["INDEX"] = own["POS"] = nesting.position_in(element)
        names = _FIXED_COLUMNS[name]
        return Row(names, [own.get(column.upper()) or element.flat() for column in names])
    if name == "INLINE":
        return structs.fields_of(element, struct_type=(frozenset(element.flows), call))
    if name == "EXPLODE" and isinstance(arguments[0], exp.VarMap):
        return Row(["key", "value"], [value_of(side) for side in arguments_of(arguments[0])])
    leading = ["pos"] if name == "POSEXPLODE" else []
    # With no names given, an array's column is `col`, and a map's are `key` and `value`.
    mentions = resolver.trees.mentions
    has_keys = not mentions["col"] and bool(mentions["key"] or mentions["value"])
    of_map = not count and has_keys and not element.is_stored_struct
    flat, positions = element.flat(), [nesting.position_in(element) for _ in leading]
    if of_map or count - len(leading) == 2:
        held = element if structs.is_from_map(element) else flat
        return Row([*leading, "key", "value"], [*positions, flat, held])
    return Row([*leading, "col"], [*positions, element.as_element()])


def _walks_an_array(resolver: "Resolver", call: exp.Expr) -> bool:
    """False if the values may be those of an object, whose keys would be missing from a path."""
    recursive, mode = argument(call, 3, "RECURSIVE"), argument(call, 4, "MODE")
    if recursive and recursive != exp.false():
        return False
    if mode and mode.name.upper() != "BOTH":
        return mode.name.upper() == "ARRAY"
    if not resolver.trees.mentions["key"]:
        return True
    owners = ("", call.parent.alias.lower() if call.parent else "")
    columns = (call.parent_select or call).find_all(exp.Column)
    return not any(c.name.lower() == "key" and c.table.lower() in owners for c in columns)


def _stacked(rows: exp.Expr, cells: list[Value], count: int) -> Row:
    height = int(rows.name) if rows.is_int else 0
    width = count or -(-len(cells) // max(height, 1))
    return Row(
        [f"col{at}" for at in range(width)], [merged(cells[at::width]) for at in range(width)]
    )
