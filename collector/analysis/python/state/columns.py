"""Column expressions, before and after their names are looked up in a frame."""

import ast
import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from collector.model.names import AssetName
from collector.model.problems import Problem
from collector.model.steps import IndirectKind, Transformation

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
    expression: PythonExpression | str | None = None


Inputs: TypeAlias = frozenset[Input]
Uses: TypeAlias = frozenset[tuple[IndirectKind, Input]]


def only(origin: TableColumn | Named | Snippet | Problem) -> Inputs:
    return frozenset({Input(origin)})


def through(
    inputs: Iterable[Input], kind: Transformation, expression: PythonExpression | str | None
) -> Inputs:
    """The inputs after one more operation. An input keeps its strongest kind, and the latest
    expression of that kind: `sum(x) + 1` is still an aggregation."""
    if kind is Transformation.IDENTITY:
        return frozenset(inputs)
    return frozenset(
        Input(each.origin, kind, expression) if kind.combined(each.kind) is kind else each
        for each in inputs
    )


def used(kind: IndirectKind, inputs: Iterable[Input]) -> Uses:
    return frozenset((kind, Input(each.origin)) for each in inputs)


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

    def renamed(self, name: str | None) -> "Expr":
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
