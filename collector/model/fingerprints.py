"""How a file computes its tables, in a form that can be compared and that holds no literal."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from collector.model.names import AssetName
from collector.model.problems import Problem
from collector.model.steps import Context, TableSchema

# A table and one of its columns, folded by the dialect's rule. The column is empty for the table.
Origin: TypeAlias = tuple[AssetName, str]


class Fingerprint(NamedTuple):
    """The stored columns that a value comes from, and a digest of each expression on the way."""

    origins: frozenset[Origin] = frozenset()
    digests: frozenset[str] = frozenset()

    def merged(self, other: "Fingerprint") -> "Fingerprint":
        return Fingerprint(self.origins | other.origins, self.digests | other.digests)


class Star(NamedTuple):
    """A `*` over tables whose columns are unknown: each passes on under its own name."""

    tables: tuple[AssetName, ...]
    # In lower case.
    excluded: frozenset[str] = frozenset()
    extra: Fingerprint = Fingerprint()


class Position(NamedTuple):
    """A line of one of a file's statements. The first statement is 0, and its first line 1."""

    statement: int
    line: int


class Fault(NamedTuple):
    """A reason for the warehouse to reject a statement. `subject` is a column's name, if any."""

    kind: Literal["missing", "ambiguous", "count"]
    subject: str
    message: str


def missing(name: str) -> Fault:
    return Fault("missing", name.lower(), f"needs column {name}, which none of its tables has")


class Computation(NamedTuple):
    """One write. `rows` digests its joins, filters and grouping, which read `row_origins`."""

    target: AssetName
    columns: dict[str, Fingerprint]
    stars: tuple[Star, ...]
    sources: frozenset[AssetName]
    rows: str
    row_origins: frozenset[Origin]


@dataclass(slots=True)
class StatementPrint:
    """`needs` holds all that the statement names, also where that reaches no output."""

    computations: list[Computation] = field(default_factory=list)
    needs: dict[Origin, Position] = field(default_factory=dict)
    faults: dict[Fault, Position] = field(default_factory=dict)


class FilePrint(NamedTuple):
    statements: list[StatementPrint]
    # The columns of the tables that the file creates or alters. None: dropped, or unknown.
    tables: dict[AssetName, TableSchema | None]
    problems: tuple[Problem, ...]


class FileTask(NamedTuple):
    """A file's statements, and the known tables that they may name."""

    texts: tuple[str, ...]
    contexts: tuple[Context, ...]
    tables: dict[AssetName, TableSchema]


# The target of a query that fills no table.
NO_TARGET = AssetName("result", "query")
