"""What the names in one SELECT can mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from sqlglot import exp

from collector.analysis.sql.resolve.select_shape import SelectShape
from collector.analysis.sql.resolve.values import Reads, Row, Value, Wildcard
from collector.dialects import Dialect


class Precedence(Enum):
    """Which wins when a name is both a select item's alias and a column."""

    # In the select list: the column. If the table's columns are unknown, the name is ambiguous.
    COLUMNS = auto()
    # In GROUP BY or HAVING: the column, but only if it is known to exist.
    KNOWN_COLUMNS = auto()
    # In ORDER BY: the alias.
    ALIASES = auto()


@dataclass(slots=True)
class Cte:
    row: Row
    reads: Reads
    used: bool = False


@dataclass(slots=True)
class Source:
    """One item of a FROM clause."""

    # Its alias, or else the table's full name: `t.a` and `s.t.a` both reach `db.s.t`.
    # In lower case, unless the dialect tells "t" from T.
    path: tuple[str, ...]
    row: Row
    # The value of the alias itself, where it names an array's element: `UNNEST(a) AS x`.
    element: Value | None = None
    # The fewest parts that a qualifier must have.
    shortest: int = 1
    # The value of the alias itself, where it names a function that gives one column.
    scalar: Value | None = None
    # The last part of its path.
    name: str = field(init=False)
    lower_path: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.name = self.path[-1] if self.path else ""
        self.lower_path = tuple(map(str.lower, self.path))


class Scope:
    """The sources, aliases and CTEs that one query can name. `parent` is the query around it."""

    __slots__ = (
        "_around",
        "aliases",
        "ctes",
        "fallback_fields",
        "hierarchical",
        "later_item",
        "parameters",
        "parent",
        "precedence",
        "shape",
        "sources",
        "spelt_aliases",
        "visible",
        "windows",
    )

    def __init__(self, parent: "Scope | None" = None, ctes: dict[str, Cte] | None = None) -> None:
        self.parent = parent
        self._around: tuple[Scope, ...] = ()
        if parent is not None:
            holds_names = parent.sources or parent.visible or parent.aliases or parent.parameters
            self._around = parent.levels if holds_names else parent._around
        self.ctes: dict[str, Cte] = ctes if ctes is not None else parent.ctes if parent else {}
        self.sources: list[Source] = []
        # The rows that `*` and unqualified names see.
        self.visible: list[Row] = []
        # The unknown fields of UNNEST elements that we took for scalars. They are tried last.
        self.fallback_fields: list[Wildcard] = []
        self.aliases: dict[str, Value] = {}
        # The select items by their exact names, since "a" may stand beside "A".
        self.spelt_aliases: dict[str, Value] = {}
        # Set while FROM is read, if it may use a select alias: `SELECT a AS k … JOIN u ON k = b`.
        self.later_item: Callable[[str], Callable[[], Value] | None] | None = None
        self.shape: SelectShape | None = None
        self.precedence = Precedence.COLUMNS
        self.windows: dict[str, exp.Expr] = {}
        # Whether the query has CONNECT BY.
        self.hierarchical = False
        # The parameters of the function or lambda whose body this is.
        self.parameters: dict[str, Value] = {}

    def add(self, source: Source) -> None:
        self.sources.append(source)
        self.visible.append(source.row)

    def item(self, alias: str) -> Value | None:
        """The select item of this alias: as spelt if possible, else in any case."""
        return self.spelt_aliases.get(alias) or self.aliases.get(alias.lower())

    def sibling(self) -> "Scope":
        """An empty scope with the same parent and CTEs."""
        return Scope(self.parent, self.ctes)

    def copy(self) -> "Scope":
        scope = self.sibling()
        scope.sources += self.sources
        scope.visible += self.visible
        scope.fallback_fields += self.fallback_fields
        return scope

    @property
    def levels(self) -> tuple["Scope", ...]:
        """This scope, then those around it that hold any name."""
        return (self, *self._around)

    @property
    def is_nested(self) -> bool:
        return any(level.visible for level in self._around)

    def star(self) -> Row:
        return Row.joined(self.visible)

    def named(self, path: Sequence[str]) -> Source | None:
        """The source that this qualifier means: as spelt if any level has it, else in any case."""
        size, last = len(path), path[-1]
        wanted = (last.lower(),) if size == 1 else tuple(map(str.lower, path))
        for source in self.sources:
            if source.lower_path[-size:] != wanted or size < source.shortest:
                continue
            if source.name == last or not self._spells(last):
                return source
        return None

    def _spells(self, name: str) -> bool:
        return any(name == source.name for level in self.levels for source in level.sources)


def body_scope(
    dialect: Dialect, function: str, values: dict[str, Value], tables: dict[str, Row]
) -> Scope:
    """The scope of a function's body, in which table parameters act as CTEs."""
    scope = Scope(ctes={name: Cte(row, Reads()) for name, row in tables.items()})
    scope.parameters = values
    if dialect.queries.function_qualified_parameters:
        scope.sources.append(Source((function.lower(),), Row(list(values), list(values.values()))))
    return scope
