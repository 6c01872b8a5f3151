"""UNNEST in FROM, and its shorthand `FROM t, t.items`."""

from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve import nesting, structs
from collector.analysis.sql.resolve.functions import CHOICES, SCALAR_ARRAYS, SCALARS, name_of
from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.select_shape import bare_names, first_key
from collector.analysis.sql.resolve.values import COMPUTED, Row, Text, Value, WildcardKind, merged
from collector.analysis.sql.syntax.marks import place_of
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

_OPERATIONS = (exp.Predicate, exp.Connector, exp.Not, exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div)


def unnest(resolver: "Resolver", node: exp.Unnest, scope: Scope) -> None:
    text = partial(resolver.trees.text.call, node)
    arrays = [_array(resolver, array, scope, text) for array in node.expressions]
    alias = node.args.get("alias")
    names = [resolver.name(name) for name in (*alias.columns, alias.this) if name] if alias else []
    array = merged(arrays)
    element = array.transformed((COMPUTED, text))
    _add_elements(resolver, node, array, element, names[0] if names else _implied(node), scope)
    if offset := node.args.get("offset"):
        name = resolver.name(offset) if isinstance(offset, exp.Expr) else "offset"
        scope.visible.append(Row([name], [nesting.position_in(element)]))


def _array(resolver: "Resolver", node: exp.Expr, scope: Scope, text: Text) -> Value:
    """In `FROM tags, UNNEST(tags)`, the argument is a column, since a row is no array."""
    source = scope.named([first_key(node)]) if type(node) is exp.Column and not node.table else None
    if source and not source.element and source.row.wildcards:
        return resolver.lookup.in_row(scope.star(), node.name)
    return resolver.value(node, scope, text)


def _implied(node: exp.Unnest) -> str:
    """The implied alias `items` of `FROM t, t.items`, which sqlglot turns into an UNNEST."""
    is_implicit = "offset" not in node.args and node.expressions
    return node.expressions[0].name if is_implicit else ""


def quoted_table(resolver: "Resolver", node: exp.Unnest) -> exp.Table | None:
    """sqlglot takes `dataset.table` for an array when an alias is spelt like the dataset."""
    column = node.expressions[0] if node.expressions else None
    if not isinstance(column, exp.Column) or not column.table:
        return None
    parts, tokens = column.parts, resolver.trees.tokens
    offsets = {part.meta.get("start") for part in parts}
    if (
        len(offsets) > 1
        or None in offsets
        or tokens.words[tokens.at_offset(parts[0].meta["start"]) - 1] == "("
    ):
        return None
    alias = node.args.get("alias")
    names = dict(zip(("this", "db", "catalog"), reversed(parts), strict=False))
    table = exp.Table(**names, alias=alias and exp.TableAlias(this=alias.columns[0]))
    table.meta["quoted_table"] = True
    return table


def _is_scalar(item: exp.Expr) -> bool:
    if isinstance(item, exp.Cast):
        return not item.to.is_type("struct")
    return isinstance(item, (exp.Literal, exp.Boolean, *_OPERATIONS)) or name_of(item) in SCALARS


def _holds_scalars(array: exp.Expr) -> bool:
    if isinstance(array, exp.Cast) and array.to.expressions:
        return not array.to.expressions[0].is_type("struct")
    if isinstance(array, exp.Array):
        return any(map(_is_scalar, array.expressions))
    if isinstance(array, exp.If):
        return any(map(_holds_scalars, array.iter_expressions()))
    if name_of(array) in CHOICES:
        return any(map(_holds_scalars, array.expressions))
    return name_of(array) in SCALAR_ARRAYS


def is_path(resolver: "Resolver", node: exp.Table, scope: Scope) -> bool:
    """Whether what looks like a table is an array of an earlier FROM item: `FROM t, t.items`."""
    if not resolver.traits.array_paths_in_from or not node.db or node.meta.get("quoted_table"):
        return False
    first = [node.parts[0].name]
    return any(level.named(first) for level in scope.levels)


def add_path(resolver: "Resolver", node: exp.Table, scope: Scope) -> None:
    names = [part.name for part in node.parts]
    path = ".".join(names)
    transform = (COMPUTED, lambda: f"UNNEST({path})")
    array = resolver.lookup.path(names, scope, transform)
    _add_elements(
        resolver, node, array, array.transformed(transform), node.alias or names[-1], scope
    )


class _Use(Enum):
    """How a query uses the alias of `UNNEST(a) AS x`: not at all, as `x.f`, or only as `x`."""

    NONE = auto()
    AS_STRUCT = auto()
    AS_WHOLE = auto()


def _use_of(resolver: "Resolver", key: str, node: exp.Expr) -> _Use:
    mentions = resolver.trees.mentions
    if mentions[key] == 1:
        return _Use.NONE
    select = node.parent_select
    if select is None or place_of(select) is None:
        return _Use.AS_STRUCT if mentions[key + "."] else _Use.AS_WHOLE
    args = select.args
    clauses = [*select.expressions, args.get("where"), *(args.get("joins") or ())]
    # In GROUP BY and later clauses, a select item of the same name hides the alias.
    is_hidden = any(item.alias.lower() == key for item in select.expressions)
    if not is_hidden:
        clauses += map(args.get, ("group", "having", "qualify", "order"))
    found = _Use.NONE
    for clause in filter(None, clauses):
        for column in clause.walk(prune=lambda inner: inner is node):
            if isinstance(column, exp.Column) and first_key(column) == key:
                if column.table:
                    return _Use.AS_STRUCT
                found = _Use.AS_WHOLE
    # `*` expands a struct into its fields, so if an outer query reads `x`, it is a scalar.
    if not is_hidden and any(type(item) is exp.Star for item in select.expressions):
        is_read = key not in bare_names(node) and key in resolver.bare_names(select.root())
        return _Use.AS_WHOLE if is_read else found
    return found


def _add_elements(
    resolver: "Resolver", node: exp.Expr, array: Value, element: Value, alias: str, scope: Scope
) -> None:
    resolver.reads.use(nesting.as_rows(element), IndirectKind.JOIN)
    key = alias.lower()
    use = _use_of(resolver, key, node) if alias and not element.fields else _Use.NONE
    aliased = WildcardKind.UNUSED_ALIAS if use is _Use.NONE else WildcardKind.ALIASED
    # Two arrays have one type if they are the same column, or equal expressions.
    same = frozenset(array.flows), None if array.is_copy else node
    fields = structs.fields_of(element, None, aliased if alias else WildcardKind.FIELDS, same)
    if array.holds_scalars or (node.expressions and all(map(_holds_scalars, node.expressions))):
        row = Row([alias], [element])
    elif element.fields or not alias or use is _Use.AS_STRUCT:
        row = fields
    elif use is _Use.AS_WHOLE:
        # Used, and never before a dot: the elements are taken for scalars.
        row = Row([alias], [element])
        scope.fallback_fields += fields.wildcards
    else:
        row = Row([alias], [element], fields.wildcards, 1)
    scope.add(Source((key,) if alias else (), row, element.as_element()))
