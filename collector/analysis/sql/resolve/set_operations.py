"""UNION, INTERSECT and EXCEPT, by position or by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve.positions import by_position, either, has_same_layout
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import Row, Value, Wildcard, gaps, merged
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver


def resolve(resolver: "Resolver", node: exp.SetOperation, scope: Scope) -> Row:
    first, operations = flatten(node)
    return combine(resolver, resolver.query(first, scope), operations, scope)


def flatten(node: exp.SetOperation) -> tuple[exp.Expr, list[exp.SetOperation]]:
    """The first query and the operations after it. A long chain would overflow recursion."""
    operations = [node]
    while isinstance(left := operations[-1].this, exp.SetOperation) and not left.args.get("with_"):
        operations.append(left)
    return left, operations[::-1]


def combine(
    resolver: "Resolver", first: Row, operations: Sequence[exp.SetOperation], scope: Scope
) -> Row:
    rows, removing = [first], False
    # How many of the rows have been through an operation that compares them whole.
    compared = 0
    for operation in operations:
        right = resolver.query(operation.expression, scope)
        # INTERSECT binds tighter, so after EXCEPT it is still part of what is removed.
        removing = isinstance(operation, exp.Except) or (
            removing and isinstance(operation, exp.Intersect)
        )
        if not isinstance(operation, exp.Union):
            for row in (*rows[compared:], right):
                resolver.reads.use_all(row.values, IndirectKind.FILTER)
        if removing:
            continue
        rows.append(right)
        if operation.args.get("distinct") and isinstance(operation, exp.Union):
            for row in rows[compared:]:
                resolver.reads.use_all(row.values, IndirectKind.GROUP_BY)
            compared = len(rows)
        if operation.args.get("by_name"):
            rows, compared = [_by_name(resolver, by_position(rows[:-1]), right, operation)], 0
    rows = _with_same_replacements(resolver, rows) if rows[0].wildcards else rows
    return by_position(rows, fields_by_name=resolver.dialect.fields.match_by_name)


def _with_same_replacements(resolver: "Resolver", rows: list[Row]) -> list[Row]:
    """Lines up `SELECT * REPLACE (x AS a) FROM t UNION SELECT * FROM t` by listing `a` in both."""
    hidden = [dict(list(row)[row.placed : len(row.names) - row.tail]) for row in rows]
    names = {name.lower(): name for listed in hidden for name in listed}
    first = rows[0].wildcards[0]
    for row, listed in zip(rows, hidden, strict=True):
        if len(row.wildcards) != 1 or not first.tables or row.wildcards[0].tables != first.tables:
            return rows
        if row.wildcards[0].excluded & names.keys() != {name.lower() for name in listed}:
            return rows

    def relisted(row: Row) -> Row:
        [wildcard], end = row.wildcards, len(row.names) - row.tail
        values = [resolver.lookup.in_row(row, name) for name in names.values()]
        return Row(
            [*row.names[: row.placed], *names.values(), *row.names[end:]],
            [*row.values[: row.placed], *values, *row.values[end:]],
            [wildcard.without(names)],
            row.placed,
            row.tail,
        )

    return [relisted(row) for row in rows] if names else rows


def _by_name(resolver: "Resolver", left: Row, right: Row, operation: exp.SetOperation) -> Row:
    side, kind = operation.side, operation.kind
    # Whether a column that one side lacks is filled with NULL.
    padded = side == "FULL" or (not side and kind == "OUTER") or resolver.traits.by_name_fills_nulls
    only_right = [name for name in right.names if left.position(name) is None]
    if listed := operation.args.get("on"):
        names = [resolver.path(column)[-1] for column in listed]
    elif kind == "INNER" and not right.wildcards:
        names = [name for name in left.names if right.position(name) is not None]
        names += only_right if left.wildcards else []
    else:
        names = [
            *left.names,
            *(only_right if padded or (left.wildcards and side != "LEFT") else ()),
        ]

    def part(row: Row, name: str, certain: bool) -> Value:
        if certain and row.wildcards:
            return resolver.lookup.in_row(row, name)
        return row.find(name) or gaps(row.wildcards)

    # Whether the statement would fail unless both sides had every column.
    both = not padded and side != "LEFT"

    def column(name: str) -> Value:
        if kind == "INNER" and not listed and not (left.find(name) and right.find(name)):
            # It is kept only if the side whose columns are unknown has it too.
            return merged([gaps(left.wildcards), gaps(right.wildcards)])
        sides = [part(left, name, both), part(right, name, both)]
        return either(sides, by_name=resolver.dialect.fields.match_by_name)

    values = [column(name) for name in names]
    if listed or not (all if both else any)((left.wildcards, right.wildcards)):
        return Row(names, values)
    return Row(names, values, _wildcards_by_name(left, right, both), left.placed)


def _wildcards_by_name(left: Row, right: Row, both_have_all: bool) -> list[Wildcard]:
    if not (left.wildcards and right.wildcards) or has_same_layout(left, right):
        return list(left.wildcards or right.wildcards)
    if not both_have_all or len(left.wildcards) > 1 or len(right.wildcards) > 1:
        is_padded = all(
            len(row.wildcards) == 1 or row.wildcards[0].is_padded for row in (left, right)
        )
        return [replace(w, is_padded=is_padded) for w in (*left.wildcards, *right.wildcards)]
    [ours], [theirs] = left.wildcards, right.wildcards
    tables = tuple(dict.fromkeys(ours.tables + theirs.tables))
    return [replace(ours, tables=tables, extra=merged([ours.extra, theirs.extra]))]
