"""What a SELECT's clauses imply about its names, given that the statement ran without error.

Used only when the catalog does not list the columns of the tables in scope.
"""

from collections.abc import Iterator
from functools import cached_property

from sqlglot import exp

from collector.analysis.sql.resolve.functions import AGGREGATES, name_of

_AROUND_A_CALL = (exp.IgnoreNulls, exp.RespectNulls, exp.Filter, exp.WithinGroup)
_AROUND_A_NAME = (exp.Alias, exp.Paren, exp.Cast, exp.Dot, exp.Order, exp.Limit, exp.IgnoreNulls)


class SelectShape:
    def __init__(self, select: exp.Select) -> None:
        self._select = select

    @cached_property
    def only_column(self) -> str | None:
        """The name that is selected or aggregated alone: `day` in `SELECT MAX(day)`."""
        parts = self._select.expressions
        while len(parts) == 1:
            [node] = parts
            if isinstance(node, exp.Column):
                return first_key(node)
            if isinstance(node, _AROUND_A_NAME):
                parts = [node.this]
            elif isinstance(node, exp.Distinct) or name_of(node) in AGGREGATES:
                parts = list(node.iter_expressions())
            else:
                break
        return None

    @cached_property
    def aliased(self) -> dict[str, int]:
        """The position of each item that has an alias."""
        items = enumerate(self._select.expressions)
        return {item.alias.lower(): at for at, item in items if type(item) is exp.Alias}

    @cached_property
    def outer_names(self) -> set[str]:
        """The names that must belong to an outer query, being neither grouped nor aggregated.

        In `(SELECT MAX(a) + b FROM t)`, `b` would be an error if it were a column of `t`.
        """
        if not self._has_explicit_grouping:
            return set()
        # Any call may be an aggregate that we do not know.
        closed = (exp.Anonymous, exp.AggFunc, exp.Query)
        items = self._select.expressions
        nodes = (n for item in items for n in item.walk(prune=lambda n: isinstance(n, closed)))
        names = {first_key(node) for node in nodes if isinstance(node, exp.Column)}
        return names.difference(self._read_before_grouping)

    def is_column(self, alias: str) -> bool | None:
        """Whether a select item's alias is also a column's name; None if either is possible.

        True for `SELECT SUM(x) AS x`; False for `SELECT SUM(y) AS x`, where x is no group key.
        """
        if self._has_explicit_grouping and alias not in self._read_before_grouping:
            return False
        at = self.aliased.get(alias)
        is_aggregate = at is not None and any(_aggregates_in(self._select.expressions[at]))
        if is_aggregate and self._read_before_grouping.get(alias):
            return True
        return False if self._is_beside_a_star(alias) else None

    @cached_property
    def _has_explicit_grouping(self) -> bool:
        """Whether it aggregates without GROUP BY ALL, so that any bare column must be a key."""
        if group := self._select.args.get("group"):
            return not group.args.get("all")
        return any(any(_aggregates_in(item)) for item in self._select.expressions)

    @cached_property
    def _read_before_grouping(self) -> dict[str, bool]:
        """The names read before grouping. `WHERE a.b > 0` gives True for `a`, False for `b`."""
        items, args = self._select.expressions, self._select.args
        clauses = [call for item in items for call in _aggregates_in(item)]
        if group := args.get("group"):
            ordinals = {int(key.name) - 1 for key in group.find_all(exp.Literal) if key.is_int}
            keys = ordinals | {self.aliased.get(key) for key in _keys_in(group)}
            clauses += [group, *(item for at, item in enumerate(items) if at in keys)]
        clauses += filter(None, [args.get("where"), *(args.get("joins") or ())])
        columns = [column for clause in clauses for column in _columns_in(clause)]
        parts = {part.name.lower(): False for column in columns for part in column.parts}
        return parts | dict.fromkeys(map(first_key, columns), True)

    def _is_beside_a_star(self, alias: str) -> bool:
        """In `SELECT *, a + 1 AS b`, a column `b` would come out twice, so we assume none."""
        return any(alias not in dropped for dropped in self._dropped_by_stars)

    @cached_property
    def _dropped_by_stars(self) -> list[set[str]]:
        is_alone = not self._select.args.get("joins")
        items = (i.this if is_alone and type(i) is exp.Column else i for i in self._select.selects)
        stars = (item for item in items if type(item) is exp.Star and not item.args.get("ilike"))
        return [set(_keys_in(star)) for star in stars]


def first_key(column: exp.Column) -> str:
    """The first part of a dotted name, in lower case."""
    parts = column.parts
    return parts[0].name.lower() if parts else ""


def bare_names(node: exp.Expr) -> set[str]:
    return {column.name.lower() for column in node.find_all(exp.Column) if not column.table}


def _own_nodes(node: exp.Expr) -> Iterator[exp.Expr]:
    return node.walk(prune=lambda inner: isinstance(inner, exp.Query))


def _columns_in(node: exp.Expr) -> Iterator[exp.Column]:
    return (inner for inner in _own_nodes(node) if isinstance(inner, exp.Column))


def _keys_in(node: exp.Expr) -> Iterator[str]:
    return map(first_key, _columns_in(node))


def _aggregates_in(item: exp.Expr) -> Iterator[exp.Expr]:
    """The aggregate calls in a select item, except those with OVER."""
    for call in _own_nodes(item):
        if name_of(call) in AGGREGATES:
            whole = call
            while isinstance(whole.parent, _AROUND_A_CALL):
                whole = whole.parent
            if not (isinstance(whole.parent, exp.Window) and whole.arg_key == "this"):
                yield whole
