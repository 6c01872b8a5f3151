"""Column expressions, before and after their names are looked up in a frame."""

import ast
import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from collector.analysis.sql.resolve.values import Form
from collector.model.names import AssetName
from collector.model.problems import Problem
from collector.model.steps import FieldPath, IndirectKind, Transformation

_MAX_EXPRESSION = 300


class PythonExpression(NamedTuple):
    """The Python that computes a column, and which of its strings are column names."""

    node: ast.expr
    names: frozenset[str]

    def __str__(self) -> str:
        try:
            masked = _Masking(self.names).visit(copy.deepcopy(self.node))
            return ast.unparse(masked)[:_MAX_EXPRESSION]
        except RecursionError:
            return "…"


class _Masking(ast.NodeTransformer):
    def __init__(self, names: frozenset[str]) -> None:
        self._names = names

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return node if node.value in self._names else ast.Name("?")

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return ast.Name("?")


class TableColumn(NamedTuple):
    table: AssetName
    # Empty for a file's column that has only a position.
    column: str


@dataclass(frozen=True, slots=True)
class Named:
    """A column of whichever frame the expression is given to."""

    name: str


@dataclass(frozen=True, slots=True)
class Snippet:
    """A SQL expression over that frame."""

    sql: str


class Input(NamedTuple):
    """One source of a column. A problem is carried along too, and reported only if written."""

    origin: TableColumn | Named | Snippet | Problem
    kind: Transformation = Transformation.IDENTITY
    # An identity has one if it is moved into or out of a field.
    expression: PythonExpression | str | None = None
    # The origin's field that is read, and the value's field that it goes into.
    path: FieldPath = ()
    into: FieldPath = ()
    form: Form = Form.KEPT
    # The fields below `path` that were dropped or replaced.
    omitted: frozenset[FieldPath] = frozenset()
    # Set if it only orders or partitions the value, as a window's key does.
    orders: IndirectKind | None = None

    @property
    def is_copy(self) -> bool:
        return self.kind is Transformation.IDENTITY and self.expression is None


Inputs: TypeAlias = frozenset[Input]
Uses: TypeAlias = frozenset[tuple[IndirectKind, Input]]


def only(origin: TableColumn | Named | Snippet | Problem) -> Inputs:
    return frozenset({Input(origin)})


def through(
    inputs: Iterable[Input], kind: Transformation, expression: PythonExpression | str | None
) -> Inputs:
    """The inputs after one more operation, which leaves nothing of their fields."""
    if kind is Transformation.IDENTITY:
        return frozenset(inputs)
    return flat(keeping_fields(inputs, kind, expression))


def keeping_fields(
    inputs: Iterable[Input], kind: Transformation, expression: PythonExpression | str | None
) -> Inputs:
    """The inputs after an operation that hands on fields. An input keeps its strongest kind, and
    the latest expression of that kind: `sum(x) + 1` is still an aggregation."""
    if kind is Transformation.IDENTITY and expression is None:
        return frozenset(inputs)

    def after(each: Input) -> Input:
        stronger = kind.combined(each.kind)
        is_earlier = each.orders or (stronger is Transformation.AGGREGATION and kind != stronger)
        return each if is_earlier else each._replace(kind=stronger, expression=expression)

    return frozenset(map(after, inputs))


def flat(inputs: Iterable[Input]) -> Inputs:
    """Any field of the value may come from any of these."""
    return frozenset(Input(*each[:4], form=Form.LOST, orders=each.orders) for each in inputs)


def used(kind: IndirectKind, inputs: Iterable[Input]) -> Uses:
    return frozenset((kind, Input(e.origin, path=e.path)) for e in inputs if not e.orders)


def ordering(uses: Uses) -> Inputs:
    """The keys of a window or an aggregate. They travel with its value, and give no edge."""
    return frozenset(
        Input(
            each.origin, Transformation.TRANSFORMATION, path=each.path, form=Form.LOST, orders=kind
        )
        for kind, each in uses
        if kind in (IndirectKind.WINDOW, IndirectKind.SORT) and not isinstance(each.origin, Problem)
    )


@dataclass(frozen=True, slots=True)
class Expr:
    """A Column of Spark or Snowpark, a window, or a pandas Series."""

    inputs: Inputs = frozenset()
    name: str | None = None
    uses: Uses = frozenset()
    mentions: frozenset[str] = frozenset()
    # Tables that it reads beside the frame that it is given to.
    tables: frozenset[AssetName] = frozenset()
    is_series: bool = False
    # It is several columns under names that are not known.
    is_many: bool = False
    # Their names, once an alias gives them.
    names: tuple[str, ...] = ()
    # The frame of which it is every column, as in `frame["*"]`.
    whole: object = None
    # For a struct of known fields, their paths: ("id", "home", "home.city").
    fields: tuple[str, ...] = ()
    # Each of its fields is a column, as for `inline(items)`.
    is_opened: bool = False
    # The text of `lit("a")`, which may be a key.
    literal: str | None = None

    def renamed(self, name: str | None) -> "Expr":
        if self.is_opened:
            return replace(self, inputs=flat(self.inputs), fields=(), is_opened=False).renamed(name)
        return replace(self, name=name, is_many=False)


def named(name: str) -> Expr:
    return Expr(only(Named(name)), mentions=frozenset({name}))


def computed(
    parts: Iterable[Expr], node: ast.expr, kind: Transformation = Transformation.TRANSFORMATION
) -> Expr:
    parts = list(parts)
    mentions = frozenset(name for part in parts for name in part.mentions)
    return Expr(
        through(
            (each for part in parts for each in part.inputs), kind, PythonExpression(node, mentions)
        ),
        uses=frozenset(use for part in parts for use in part.uses),
        mentions=mentions,
        tables=frozenset(table for part in parts for table in part.tables),
        is_series=any(part.is_series for part in parts),
    )
