"""Snowflake's SEMANTIC_VIEW(…) in FROM, which reads a semantic view's columns."""

from functools import partial
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve.scope import Scope, Source
from collector.analysis.sql.resolve.values import AS_IS, Row, Value, Wildcard
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import IndirectKind

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

_CLAUSES = ("metrics", "dimensions", "facts")
_STAR = Problem(ProblemCode.UNKNOWN_COLUMNS, "the columns of a semantic view's * are not known")


def columns(resolver: "Resolver", node: exp.Expr, view: Row, outer: Scope) -> Row:
    """The metrics, dimensions and facts that are asked for, in the order of their clauses."""
    scope = outer.sibling()
    scope.visible.append(view)
    asked = [item for clause in _CLAUSES for item in node.args.get(clause) or ()]
    qualifiers = (column.args.get("table") for column in node.find_all(exp.Column))
    for table in dict.fromkeys(resolver.name(name) for name in qualifiers if name):
        # A name that two logical tables define is stored with its table, as ORDERS.NAME.
        scope.sources.append(
            Source((table,), view.with_names([n.removeprefix(f"{table}.") for n in view.names]))
        )
    resolver.use(node.args.get("where"), scope, IndirectKind.FILTER)
    rows = []
    for item in sorted(asked, key=_offset):
        if item.is_star:
            rows.append(Row.unlisted(Wildcard(extra=Value({_STAR: AS_IS}), gap=_STAR)))
        else:
            value = resolver.value(item, scope, partial(resolver.trees.text.aliased, item))
            rows.append(Row([resolver.own_name(item) or ""], [value]))
    return Row.joined(rows)


def _offset(item: exp.Expr) -> int:
    return max((name.meta.get("start", 0) for name in item.find_all(exp.Identifier)), default=0)
