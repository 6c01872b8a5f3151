"""What the names in one SELECT can mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve.values import Reads, Rest, Row, Value

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.clues import Clues


class Precedence(Enum):
    """What a name means that is a select item's alias, and may be a column too."""

    COLUMNS = auto()
    KNOWN_COLUMNS = auto()
    ALIASES = auto()


@dataclass(slots=True)
class Cte:
    row: Row
    reads: Reads
    used: bool = False


@dataclass(slots=True)
class Source:
    """One item of a FROM clause."""

    # An alias, or else the table's whole name, of which any tail will do. In lower case, but
    # as stored in Snowflake, where "t" may stand beside T.
    path: tuple[str, ...]
    row: Row
    # What the alias stands for when it names an array's element.
    element: Value | None = None
    # The fewest parts that a qualifier must have.
    shortest: int = 1
    lower_path: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.lower_path = tuple(map(str.lower, self.path))


class Scope:
    __slots__ = (
        "_around",
        "aliases",
        "clues",
        "coming",
        "ctes",
        "hierarchical",
        "last_resorts",
        "parameters",
        "parent",
        "precedence",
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
        # Fields of elements that look like scalars, for names that nothing else can hold.
        self.last_resorts: list[Rest] = []
        self.aliases: dict[str, Value] = {}
        # The select items by their exact names, since Snowflake may have "a" beside "A".
        self.spelt_aliases: dict[str, Value] = {}
        # While Snowflake's FROM is read: the way to the value of a select item, by its alias.
        self.coming: Callable[[str], Callable[[], Value] | None] | None = None
        self.clues: Clues | None = None
        self.precedence = Precedence.COLUMNS
        self.windows: dict[str, exp.Expr] = {}
        self.hierarchical = False
        # Those of the function or lambda whose body this is.
        self.parameters: dict[str, Value] = {}

    def add(self, source: Source) -> None:
        self.sources.append(source)
        self.visible.append(source.row)

    def item(self, alias: str) -> Value | None:
        """The select item of this alias: as spelt if possible, else in any case."""
        return self.spelt_aliases.get(alias) or self.aliases.get(alias.lower())

    def beside(self) -> "Scope":
        """An empty scope with the same surroundings."""
        return Scope(self.parent, self.ctes)

    def copy(self) -> "Scope":
        scope = self.beside()
        scope.sources += self.sources
        scope.visible += self.visible
        scope.last_resorts += self.last_resorts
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
        wanted, size, last = tuple(map(str.lower, path)), len(path), path[-1]
        for source in self.sources:
            is_match = source.lower_path[-size:] == wanted and size >= source.shortest
            if is_match and (source.path[-1] == last or not self._spells(last)):
                return source
        return None

    def _spells(self, name: str) -> bool:
        return any(name in source.path[-1:] for level in self.levels for source in level.sources)
