"""DuckDB's `PIVOT t ON k USING sum(v)` and `UNPIVOT t ON a, b`, which are queries of their own."""

from itertools import product
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve import column_patterns, reshaping, stars
from collector.analysis.sql.resolve.functions import name_of
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import NOTHING, Row, gaps, merged
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver


def columns(resolver: "Resolver", node: exp.Pivot, scope: Scope) -> Row:
    """`scope` has the table that is reshaped."""
    return (_unpivot if node.args.get("unpivot") else _pivot)(resolver, node, scope)


def _pivot(resolver: "Resolver", node: exp.Pivot, scope: Scope) -> Row:
    keys, calls = node.expressions, node.args.get("using") or []
    for key in keys:
        resolver.use(key, scope, IndirectKind.GROUP_BY)
    kept = reshaping.grouped_by(resolver, node, scope, [*keys, *calls])
    values = [reshaping.aggregated(resolver, call, scope) for call in calls] or [NOTHING]
    if not all(isinstance(key, exp.In) and key.expressions for key in keys):
        return Row.joined([kept, reshaping.named_by_data(values)])
    labels = [_label(resolver, call, len(calls) > 1 or not keys) for call in calls] or [""]
    cells = product(*([item.alias_or_name for item in key.expressions] for key in keys), labels)
    names = ["_".join(filter(None, cell)) for cell in cells]
    return Row.joined([kept, Row(names, values * (len(names) // len(values)))])


def _label(resolver: "Resolver", call: exp.Expr, is_needed: bool) -> str:
    if isinstance(call, exp.Alias):
        return resolver.alias(call)
    return (resolver.trees.text.call(call) or "").lower() if is_needed else ""


def _unpivot(resolver: "Resolver", node: exp.Pivot, scope: Scope) -> Row:
    into = node.args.get("into")
    label = into.this.name if into else "name"
    names = [column.name for column in into.expressions] if into else ["value"]
    groups, kept = [], scope.star()
    for item in node.expressions:
        if name_of(item) == "COLUMNS" or stars.is_star(item):
            pick = stars.expand if stars.is_star(item) else column_patterns.picked
            row = pick(resolver, item, scope)
            groups += [[value] for value in (*row.values, gaps(row.wildcards))]
            kept = kept.without(row.names)
        else:
            groups.append([resolver.value(c, scope) for c in reshaping.members(item)])
            kept = kept.without([column.name for column in item.find_all(exp.Column)])
    values = [merged(cells) for cells in zip(*groups, strict=False)][: len(names)]
    resolver.reads.use(merged(values), IndirectKind.FILTER)
    return Row.joined([kept, Row([label, *names[: len(values)]], [NOTHING, *values])])
