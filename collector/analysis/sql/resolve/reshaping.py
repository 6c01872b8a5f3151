"""PIVOT, UNPIVOT and MATCH_RECOGNIZE, which replace their input's columns."""

from functools import partial
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.values import (
    NOTHING,
    Row,
    Value,
    Wildcard,
    WildcardKind,
    merged,
)
from collector.dialects.traits.queries import Pivots
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

_DYNAMIC = Problem(ProblemCode.UNKNOWN_COLUMNS, "a pivot takes its columns from the data")


def apply_pivots(
    resolver: "Resolver", node: exp.Expr, scope: Scope, first_source: int, first_row: int
) -> None:
    """Replaces the scope's sources and rows from these positions on with the pivoted row."""
    for pivot in node.args.get("pivots") or ():
        inner = scope.sibling()
        inner.sources, inner.visible = scope.sources[first_source:], scope.visible[first_row:]
        row = (_unpivot if pivot.args.get("unpivot") else _pivot)(resolver, pivot, inner)
        del scope.sources[first_source:], scope.visible[first_row:]
        path = inner.sources[0].path if len(inner.sources) == 1 else ()
        scope.add(resolver.source(pivot, row, path))


def members(node: exp.Expr) -> list[exp.Expr]:
    node = node.this if isinstance(node, exp.PivotAlias | exp.Alias) else node
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _column_of(resolver: "Resolver", node: exp.Expr, scope: Scope) -> str:
    """The input column that a reference starts from: `a` in both `t.a` and `a.field`."""
    path = resolver.path(node)
    return path[1] if len(path) > 1 and scope.named(path[:1]) else path[0]


def _pivot(resolver: "Resolver", pivot: exp.Expr, scope: Scope) -> Row:
    [field] = pivot.args["fields"]
    aggregates = [(node, aggregated(resolver, node, scope)) for node in pivot.expressions]
    resolver.use(field.this, scope, IndirectKind.GROUP_BY)
    kept = grouped_by(resolver, pivot, scope, [field.this, *pivot.expressions])
    listed = field.expressions
    if not listed or isinstance(listed[0], exp.PivotAny | exp.Query):
        for query in (field.args.get("query"), *listed):
            if isinstance(query, exp.Query):
                resolver.use(query, scope.sibling(), IndirectKind.FILTER)
        return Row.joined([kept, named_by_data([value for _, value in aggregates])])
    several = len(aggregates) > 1
    names = [
        _pivot_name(resolver, item, node, several) for item in listed for node, _ in aggregates
    ]
    return Row.joined([kept, Row(names, [value for _ in listed for _, value in aggregates])])


def aggregated(resolver: "Resolver", node: exp.Expr, scope: Scope) -> Value:
    return resolver.value(node, scope, partial(_first_call, resolver, node))


def grouped_by(resolver: "Resolver", pivot: exp.Expr, scope: Scope, used: list[exp.Expr]) -> Row:
    """The columns that a pivot keeps: those of its GROUP BY, or else all that it does not use."""
    if group := pivot.args.get("group"):
        kept = _row_of(resolver, group.expressions, scope)
    else:
        columns = (column for node in used for column in node.find_all(exp.Column))
        kept = scope.star().without([_column_of(resolver, column, scope) for column in columns])
    resolver.reads.use_all(kept.values, IndirectKind.GROUP_BY)
    return kept


def named_by_data(values: list[Value]) -> Row:
    return Row.unlisted(Wildcard(extra=merged(values), gap=_DYNAMIC, kind=WildcardKind.FIELDS))


def _first_call(resolver: "Resolver", node: exp.Expr) -> str | None:
    return next(filter(None, map(resolver.trees.text.call, node.find_all(exp.Func))), None)


def _pivot_name(resolver: "Resolver", item: exp.Expr, aggregate: exp.Expr, several: bool) -> str:
    """The name that each warehouse gives to one aggregate of one pivoted value."""
    pivots = resolver.traits.pivots
    label = resolver.alias(aggregate) if isinstance(aggregate, exp.Alias) else ""
    aliased = isinstance(item, exp.PivotAlias | exp.Alias)
    name = resolver.alias(item) if aliased else _value_name(pivots, item, bool(label))
    if pivots.names_from_calls and several and not label:
        label = (resolver.trees.text.call(aggregate) or "").lower()
    if not label or not (several or pivots.names_single_aggregate):
        return name
    return (name and f"{label}_{name}") if pivots.aggregate_first else f"{name}_{label}"


def _value_name(pivots: Pivots, value: exp.Expr, prefixed: bool) -> str:
    if isinstance(value, exp.Tuple):
        return "{" + ", ".join(_value_name(pivots, v, prefixed) for v in value.expressions) + "}"
    if isinstance(value, exp.Neg):
        return ("minus_" if pivots.spells_out_numbers else "-") + str(value.this.name)
    if isinstance(value, exp.Boolean | exp.Null):
        word = "NULL" if isinstance(value, exp.Null) else str(value.this).upper()
        return word.lower() if pivots.lower_case_keywords else word
    if pivots.keeps_quotes and value.is_string:
        return f"'{value.name}'"
    if pivots.spells_out_numbers and not value.is_string:
        spelt = value.name.replace(".", "_point_").replace("-", "_")
        return spelt if prefixed else f"_{spelt}"
    return value.name


def _unpivot(resolver: "Resolver", pivot: exp.Expr, scope: Scope) -> Row:
    [field] = pivot.args["fields"]
    groups = [members(item) for item in field.expressions]
    names = [resolver.path(name)[-1] for node in pivot.expressions for name in members(node)]
    values = [
        merged([resolver.value(c, scope) for c in cells]) for cells in zip(*groups, strict=False)
    ]
    kept = scope.star().without([_column_of(resolver, c, scope) for cells in groups for c in cells])
    if not pivot.args.get("include_nulls"):
        resolver.reads.use(merged(values), IndirectKind.FILTER)
    # The name column holds column names, not their data.
    label = Row([resolver.path(field.this)[-1]], [NOTHING])
    measures = Row(names[: len(values)], values[: len(names)])
    added = [measures, label] if resolver.traits.pivots.unpivot_values_first else [label, measures]
    return Row.joined([kept, *added])


def match_recognize(resolver: "Resolver", node: exp.Expr, scope: Scope) -> None:
    """Replaces the sources that the clause follows."""
    whole, inner = scope.star(), scope.copy()
    # A pattern variable qualifies the input's columns, whether or not it is defined.
    qualifiers = {resolver.qualifier(c.args["table"]) for c in node.find_all(exp.Column) if c.table}
    inner.sources += [Source((name,), whole) for name in sorted(qualifiers)]
    keys = node.args.get("partition_by") or []
    resolver.use_window(node, inner)
    for definition in node.args.get("define") or ():
        resolver.use(definition, inner, IndirectKind.FILTER)
    items = [measure.this for measure in node.args.get("measures") or ()]
    rows = node.args.get("rows")
    every_row = rows is not None and rows.name.startswith("ALL")
    leading = whole if every_row else _row_of(resolver, keys, inner)
    row = Row.joined([leading, _row_of(resolver, items, inner)])
    matched = resolver.source(node, row, scope.sources[-1].path)
    scope.sources, scope.visible = [matched], [matched.row]


def _row_of(resolver: "Resolver", items: list[exp.Expr], scope: Scope) -> Row:
    text_of = resolver.trees.text.aliased
    values: list[Value] = [resolver.value(item, scope, partial(text_of, item)) for item in items]
    return Row([resolver.own_name(item) or "" for item in items], values)
