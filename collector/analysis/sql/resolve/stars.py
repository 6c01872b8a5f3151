"""`*`, `t.*` and `struct.*`, with EXCEPT, EXCLUDE, REPLACE, RENAME and ILIKE."""

from fnmatch import fnmatchcase
from functools import partial
from glob import escape
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.structs import fields_of, without_field
from collector.analysis.sql.resolve.values import COMPUTED, Row, Text, Value

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver


def is_star(node: exp.Expr) -> bool:
    kind = type(node)
    if kind is exp.Column:
        return type(node.this) is exp.Star
    return kind is exp.Star or (kind is exp.Dot and type(node.expression) is exp.Star)


def expand(resolver: "Resolver", node: exp.Expr, scope: Scope, text: Text = None) -> Row:
    if isinstance(node, exp.Star):
        return _modified(resolver, scope.star(), node, scope)
    if isinstance(node, exp.Dot):
        row = fields_of(resolver.value(node.this, scope, text), text)
        return _modified(resolver, row, node.expression, scope)
    names = resolver.path(node)
    source = next(filter(None, (level.named(names) for level in scope.levels)), None)
    if source and not source.element:
        return _modified(resolver, source.row, node.this, scope)
    row = fields_of(resolver.lookup.path(names, scope, (COMPUTED, text)), text)
    return _modified(resolver, row, node.this, scope)


def _modified(resolver: "Resolver", row: Row, star: exp.Expr, scope: Scope) -> Row:
    if pattern := star.args.get("ilike"):
        row = _matching(row, pattern.name)
    if dropped := star.args.get("except_"):
        row = _without(resolver, row, dropped, scope)
    if items := star.args.get("replace"):
        text = resolver.trees.text.aliased
        values = {resolver.alias(i): resolver.value(i, scope, partial(text, i)) for i in items}
        for name in values:
            resolver.lookup.infer(row, name)
        row = replaced(row, values)
    if items := star.args.get("rename"):
        row = renamed(resolver, row, {resolver.path(i.this)[-1]: resolver.alias(i) for i in items})
    return row


def _matching(row: Row, pattern: str) -> Row:
    glob = escape(pattern.lower()).replace("%", "*").replace("_", "?").replace("\\?", "_")
    return row.without([name for name in row.names if not fnmatchcase(name.lower(), glob)])


def _without(resolver: "Resolver", row: Row, dropped: list[exp.Expr], scope: Scope) -> Row:
    names = []
    for item in dropped:
        path = resolver.path(item)
        source = scope.named(path[:-1]) if len(path) > 1 else None
        if source and (value := source.row.find(path[-1])):
            # Of two columns with one name, only that of the table named goes.
            gone = [
                at
                for at, (name, v) in enumerate(row)
                if v is value and name.lower() == path[-1].lower()
            ]
            row = row.only(
                [at for at in range(len(row.names)) if at not in gone[:1]], row.wildcards
            )
        elif source or len(path) == 1:
            resolver.lookup.infer(source.row if source else row, path[-1])
            names.append(path[-1])
        else:
            row = without_field(row, path, partial("* EXCEPT ({})".format, ".".join(path)))
    return row.without(names)


def replaced(row: Row, values: dict[str, Value]) -> Row:
    """The row with new values under old names."""
    names, held = list(row.names), list(row.values)
    unlisted = {name: value for name, value in values.items() if row.position(name) is None}
    for name, value in values.items():
        if (at := row.position(name)) is not None:
            held[at] = value
    names[row.placed : row.placed] = unlisted
    held[row.placed : row.placed] = unlisted.values()
    wildcards = [w.without(name.lower() for name in values) for w in row.wildcards]
    return Row(names, held, wildcards, row.placed, row.tail)


def renamed(resolver: "Resolver", row: Row, new_names: dict[str, str]) -> Row:
    listed = replaced(row, {old: resolver.lookup.in_row(row, old) for old in new_names})
    by_position = {listed.position(old): new for old, new in new_names.items()}
    return listed.with_names([by_position.get(at, name) for at, name in enumerate(listed.names)])
