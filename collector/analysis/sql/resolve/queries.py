"""SELECT and WITH."""

from collections.abc import Callable
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve import (
    column_patterns,
    default_names,
    generators,
    set_operations,
    sources,
    stars,
    structs,
)
from collector.analysis.sql.resolve.functions import name_of
from collector.analysis.sql.resolve.scope import Cte, Precedence, Scope
from collector.analysis.sql.resolve.select_shape import SelectShape
from collector.analysis.sql.resolve.values import Reads, Row, Text, Value
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.marks import place_of
from collector.model.problems import ProblemCode
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

# For a column whose name we cannot know: `SELECT a + 1` is named after a literal that is masked.
UNNAMED = ""
_ROUNDS_FOR_PATHS = 3
_SPARE_ROUNDS = 100


def resolve(resolver: "Resolver", node: exp.Expr, outer: Scope) -> Row:
    if with_ := node.args.get("with_"):
        outer = with_ctes(resolver, with_, outer)
    if type(node) is exp.Select:
        pipe = resolver.trees.pipes.get(place_of(node) or -1) if resolver.trees.pipes else None
        return resolver.read_query(pipe, outer) if pipe else select(resolver, node, Scope(outer))
    if isinstance(node, exp.SetOperation):
        return _sorted(resolver, set_operations.resolve(resolver, node, outer), node, outer)
    if isinstance(node, exp.Subquery | exp.Paren):
        return _sorted(resolver, resolve(resolver, node.this, outer), node, outer)
    if isinstance(node, exp.Values | exp.Table | exp.Pivot):
        scope = Scope(outer)
        sources.add(resolver, node, scope)
        return scope.star()
    raise Unreadable("this kind of query is not supported", ProblemCode.UNSUPPORTED)


def _sorted(resolver: "Resolver", row: Row, node: exp.Expr, outer: Scope) -> Row:
    if node.args.get("order"):
        scope = Scope(outer)
        scope.visible.append(row)
        sort(resolver, node, row, scope)
    return row


def with_ctes(resolver: "Resolver", with_: exp.Expr, outer: Scope) -> Scope:
    """Resolves each CTE once, in order, and gives the scope that sees them all."""
    scope = Scope(outer, dict(outer.ctes))
    may_recur = with_.args.get("recursive") or resolver.traits.implicit_recursion
    looks_ahead = with_.args.get("recursive") and resolver.traits.forward_cte_references
    for node in _in_dependency_order(with_.expressions) if looks_ahead else with_.expressions:
        alias, body = node.args["alias"], node.this.unnest()
        key = resolver.dialect.column_key(resolver.name(alias.this))
        names = [resolver.name(column) for column in alias.columns]
        with resolver.apart() as reads:
            if may_recur and isinstance(body, exp.Union):
                row = _recursive(resolver, body, key, names, scope)
            else:
                row = resolve(resolver, node.this, scope).renamed(names)
        scope.ctes[key] = Cte(row, reads)
    return scope


def _in_dependency_order(ctes: list[exp.Expr]) -> list[exp.Expr]:
    """Each CTE after those that it reads, or as written if they form a cycle."""
    by_name = {cte.alias.lower(): cte for cte in ctes}
    needs = {
        name: [
            read
            for table in cte.find_all(exp.Table)
            if not table.db and (read := table.name.lower()) in by_name and read != name
        ]
        for name, cte in by_name.items()
    }
    try:
        return [by_name[name] for name in TopologicalSorter(needs).static_order()]
    except CycleError:
        return ctes


def _recursive(
    resolver: "Resolver", body: exp.Union, key: str, names: list[str], outer: Scope
) -> Row:
    """Resolves a recursive CTE repeatedly, until its columns gain no new origin."""
    inner_ctes = body.args.get("with_")
    scope = with_ctes(resolver, inner_ctes, outer) if inner_ctes else outer
    first, operations = set_operations.flatten(body)
    anchor = resolve(resolver, first, scope)
    itself = Cte(anchor.renamed(names), Reads())
    # In `WITH t AS (SELECT … FROM t UNION …)`, t is a table: an anchor cannot read its own CTE.
    if not any(not t.db and t.name.lower() == key.lower() for t in first.find_all(exp.Table)):
        scope.ctes[key] = itself
    spare_rounds = _ROUNDS_FOR_PATHS
    # An origin moves on by a column or field each round. Only the digests of `diff` may never end.
    for _ in range(_SPARE_ROUNDS + len(anchor.values)):
        row = set_operations.combine(resolver, anchor, operations, scope).renamed(names)
        if not itself.used:
            return _sorted(resolver, row, body, scope)
        if _origin_count(row) <= _origin_count(itself.row):
            pairs = list(zip(row.values, itself.row.values, strict=False))
            is_settled = [new.flows.keys() == old.flows.keys() for new, old in pairs]
            if not spare_rounds or all(is_settled):
                # A path that grows each round, as with `node:child`, falls back to its column.
                values = [
                    v if ok else v.coarse() for v, ok in zip(row.values, is_settled, strict=False)
                ]
                return _sorted(resolver, row.with_values(values), body, scope)
            spare_rounds -= 1
        itself.row = row
    return _sorted(resolver, itself.row, body, scope)


def _origin_count(row: Row) -> int:
    return sum(len(value.columns) for value in row.values)


def select(resolver: "Resolver", node: exp.Select, scope: Scope) -> Row:
    args, traits = node.args, resolver.traits
    scope.shape = shape = SelectShape(node)
    if traits.aliases_in_from:
        scope.later_item = partial(_later_item, resolver, node, shape, scope)
    sources.add_all(resolver, node, scope)
    scope.later_item = None
    if connect := args.get("connect"):
        scope.hierarchical = True
        resolver.use(connect.args.get("start"), scope, IndirectKind.FILTER)
        resolver.use(connect.args.get("connect"), scope, IndirectKind.JOIN)
    if windows := args.get("windows"):
        scope.windows = {window.name.lower(): window for window in windows}
    if traits.time_window_functions and (group := args.get("group")):
        _add_time_windows(resolver, group, scope)
    if not traits.aliases_in_where:
        resolver.use(args.get("where"), scope, IndirectKind.FILTER)
    row = project(resolver, node, scope)
    scope.precedence = Precedence.KNOWN_COLUMNS
    if traits.aliases_in_where:
        resolver.use(args.get("where"), scope, IndirectKind.FILTER)
    _after_projection(resolver, node, row, scope)
    resolver.after_select(node, scope)
    if args.get("kind") == "VALUE" and row.values:
        return structs.fields_of(
            row.values[0], partial(resolver.trees.text.item, place_of(node), 0, 1, False)
        )
    return row


def _later_item(
    resolver: "Resolver", node: exp.Select, shape: SelectShape, scope: Scope, key: str
) -> Callable[[], Value] | None:
    """A select item that FROM names by its alias, if it needs only the tables read so far."""
    at, items = shape.aliased.get(key), node.expressions
    if at is None:
        return None
    for column in items[at].find_all(exp.Column):
        name, table = column.name.lower(), column.table and resolver.name(column.args["table"])
        needs_itself = not table and shape.aliased.get(name, -1) >= at
        is_later = not scope.named([table]) if table else name.upper() in generators.FLATTENED
        if name == key or needs_itself or is_later:
            return None
    text = partial(resolver.trees.text.item, place_of(node), at, len(items), True)
    return partial(resolver.value, items[at], scope, text)


def _add_time_windows(resolver: "Resolver", group: exp.Expr, scope: Scope) -> None:
    """GROUP BY window(ts, …) makes a column called `window`."""
    for key in group.expressions:
        if (name := name_of(key)) in resolver.traits.time_window_functions:
            value = resolver.value(key, scope, partial(resolver.trees.text.call, key))
            scope.visible.append(Row([name.lower()], [value]))


def project(resolver: "Resolver", node: exp.Select, scope: Scope) -> Row:
    """The row that the select list gives."""
    items, place = node.expressions, place_of(node)
    if not items:
        raise Unreadable("a SELECT has no columns")
    text_of = resolver.trees.text.item
    rows: list[Row] = []
    names: list[str] = []
    values: list[Value] = []
    for position, item in enumerate(items):
        if copied := resolver.plain_column(item, scope):
            values.append(copied)
            names.append(resolver.name(item.args["this"]))
            continue
        aliased = type(item) in (exp.Alias, exp.Aliases)
        text = partial(text_of, place, position, len(items), aliased)
        several = None
        if stars.is_star(item):
            several = stars.expand(resolver, item, scope, text)
        elif type(item) is exp.Aliases and stars.is_star(item.this):
            # `t.* AS (a, b)`
            row = stars.expand(resolver, item.this, scope, text)
            several = row.renamed([resolver.name(alias) for alias in item.expressions])
        elif resolver.traits.generators_in_select:
            several = generators.in_select_list(resolver, item, scope, text)
        elif resolver.traits.column_patterns:
            several = column_patterns.in_select_list(resolver, item, scope, text)
        if several is not None:
            rows += [Row(names, values), several] if names else [several]
            names, values = [], []
            continue
        values.append(resolver.value(item, scope, text))
        names.append(resolver.own_name(item) or _default_name(resolver, item, text))
        if aliased and resolver.traits.lateral_aliases:
            scope.aliases[names[-1].lower()] = scope.spelt_aliases[names[-1]] = values[-1]
    row = Row.joined([*rows, Row(names, values)] if names else rows)
    return default_names.told_apart(row) if resolver.traits.numbers_duplicates else row


def _default_name(resolver: "Resolver", item: exp.Expr, text: Text) -> str:
    traits = resolver.traits
    if traits.names_from_functions:
        return default_names.from_calls(resolver, item)
    if not (traits.names_from_text or traits.names_from_plain_calls):
        return UNNAMED
    name = (text and text()) or UNNAMED
    if traits.names_from_plain_calls and not default_names.PLAIN_CALL_TEXT.fullmatch(name):
        return UNNAMED
    if "?" in name or name.endswith("…"):
        return UNNAMED
    return resolver.dialect.column_key(name)


def _after_projection(resolver: "Resolver", node: exp.Select, row: Row, scope: Scope) -> None:
    args = node.args
    if resolver.traits.grouping_prefers_aliases:
        scope.precedence = Precedence.ALIASES
        scope.aliases = {key: row.values[at] for key, at in row.index.items()}
    if group := args.get("group"):
        _use_keys(resolver, group, row, scope, IndirectKind.GROUP_BY)
        if group.args.get("all"):
            grouped = [value for value in row.values if not value.is_aggregated]
            resolver.reads.use_all(grouped, IndirectKind.GROUP_BY)
    for clause in ("having", "qualify"):
        if condition := args.get(clause):
            resolver.use(condition, scope, IndirectKind.FILTER)
    if distinct := args.get("distinct"):
        scope.precedence = Precedence.ALIASES
        if keys := distinct.args.get("on"):
            _use_keys(resolver, keys, row, scope, IndirectKind.GROUP_BY)
        else:
            resolver.reads.use_all(row.values, IndirectKind.GROUP_BY)
    scope.precedence = Precedence.ALIASES
    sort(resolver, node, row, scope)
    resolver.use_subqueries((args.get("limit"), args.get("offset")), scope)


def sort(resolver: "Resolver", node: exp.Expr, row: Row, scope: Scope) -> None:
    for clause in ("order", "sort", "cluster", "distribute"):
        if keys := node.args.get(clause):
            _use_keys(resolver, keys, row, scope, IndirectKind.SORT)


_KEY_GROUPS = frozenset({exp.Ordered, exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren})


def _use_keys(
    resolver: "Resolver", clause: exp.Expr, row: Row, scope: Scope, kind: IndirectKind
) -> None:
    """Grouping or sorting keys, which may be ordinals or the row's own names."""
    pending = [*clause.iter_expressions(True)]
    while pending:
        key = pending.pop()
        if type(key) in _KEY_GROUPS:
            pending += key.iter_expressions(True)
        elif type(key) is exp.Column and not key.table:
            resolver.reads.use(_key_value(resolver, key, row, scope), kind)
        elif type(key) is exp.Literal and key.is_int:
            resolver.reads.use(row.at(max(int(key.name) - 1, 0)), kind)
        else:
            resolver.use(key, scope, kind)


def _key_value(resolver: "Resolver", key: exp.Column, row: Row, scope: Scope) -> Value:
    own = row.find(resolver.name(key.this))
    if own and scope.precedence is Precedence.ALIASES:
        return own
    has_aliases = resolver.traits.lateral_aliases
    if own and not has_aliases and not any(key.name.lower() in r.index for r in scope.visible):
        return own
    if not own and key.name.upper() == "ALL":
        return row.whole()
    value = resolver.value(key, scope)
    return own if own and own is not value and value.is_unresolved else value
