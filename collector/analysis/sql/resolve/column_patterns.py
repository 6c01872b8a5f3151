"""DuckDB's `COLUMNS(…)` and `* LIKE 'a%'`, which repeat a select item for many columns."""

import re
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve import generators, stars
from collector.analysis.sql.resolve.functions import argument, name_of
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.values import AS_IS, Row, Text, Value, Wildcard, gaps
from collector.analysis.sql.syntax.errors import Unreadable
from collector.model.problems import Problem, ProblemCode

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

_EACH = "\0each"
_UNKNOWN = Problem(ProblemCode.UNKNOWN_COLUMNS, "the columns that COLUMNS picks are not known")


def in_select_list(resolver: "Resolver", item: exp.Expr, scope: Scope, text: Text) -> Row | None:
    """None if the item is one column."""
    if isinstance(item, exp.Like | exp.ILike | exp.SimilarTo) and stars.is_star(item.this):
        return _like(resolver, item, scope)
    if not resolver.trees.mentions["columns"] or not (calls := _calls_in(item)):
        return generators.unnested_struct(resolver, item, scope, text)
    row = picked(resolver, calls[0], scope)
    if calls[0] is item:
        return row
    names = [_name(item, calls[0], name) for name in row.names]
    repeated = item.copy()
    for call in _calls_in(repeated):
        call.replace(exp.column(_EACH))
    values = []
    for value in row.values:
        inner = Scope(scope)
        inner.parameters, inner.windows = {_EACH: value}, scope.windows
        values.append(resolver.value(repeated, inner, text))
    return Row.joined([Row(names, values), *_unlisted(row)])


def _calls_in(item: exp.Expr) -> list[exp.Expr]:
    nodes = item.walk(prune=lambda node: isinstance(node, exp.Query) or name_of(node) == "UNPACK")
    return [n for n in nodes if name_of(n) == "COLUMNS" and not n.args.get("unpack")]


def picked(resolver: "Resolver", call: exp.Expr, scope: Scope) -> Row:
    given = argument(call, 0)
    if given is not None and stars.is_star(given):
        return stars.expand(resolver, given, scope)
    if isinstance(given, exp.Like | exp.ILike | exp.SimilarTo) and stars.is_star(given.this):
        return _like(resolver, given, scope)
    if given is not None and given.is_string:
        return _matching(scope.star(), given.name)
    if isinstance(given, exp.Array) and all(name.is_string for name in given.expressions):
        row, names = scope.star(), [name.name for name in given.expressions]
        names.sort(key=lambda name: row.position(name) or 0)
        return Row(names, [resolver.lookup.in_row(row, name) for name in names])
    return Row.unlisted(Wildcard(extra=Value({_UNKNOWN: AS_IS}), gap=_UNKNOWN))


def _like(resolver: "Resolver", test: exp.Expr, scope: Scope) -> Row:
    pattern = test.expression.name
    if not isinstance(test, exp.SimilarTo):
        pattern = re.escape(pattern).replace("%", ".*").replace("_", ".")
    flags = "(?i)" if isinstance(test, exp.ILike) else ""
    whole = f"^(?!(?:{pattern})$)" if test.args.get("negate") else f"^(?:{pattern})$"
    return _matching(stars.expand(resolver, test.this, scope), flags + whole)


def _matching(row: Row, pattern: str) -> Row:
    try:
        search = re.compile(pattern).search
    except re.error:
        raise Unreadable("a pattern for columns cannot be read") from None
    return row.only([at for at, name in enumerate(row.names) if search(name)], row.wildcards)


def _unlisted(row: Row) -> list[Row]:
    unknown = gaps(row.wildcards)
    return [Row.unlisted(Wildcard(extra=unknown, gap=w.gap)) for w in row.wildcards]


def _name(item: exp.Expr, call: exp.Expr, column: str) -> str:
    r"""An alias may hold the column's name as `\0`, and the pattern's groups as `\1` and so on."""
    if not isinstance(item, exp.Alias):
        return column
    given = argument(call, 0)
    found = re.search(given.name, column) if given is not None and given.is_string else None
    groups = dict(enumerate([column, *(found.groups("") if found else ())]))
    return re.sub(r"\\(\d)", lambda mark: groups.get(int(mark[1]), ""), item.alias)
