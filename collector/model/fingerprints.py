"""How a file computes its tables, in a form that can be compared and that holds no literal."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from collector.model.fields import is_within
from collector.model.names import AssetName
from collector.model.problems import Problem
from collector.model.steps import Context, FieldPath, TableSchema

# A table, one of its columns folded by the dialect's rule, and the folded names of any fields.
# The column is empty for the table.
Origin: TypeAlias = tuple[AssetName, str, *tuple[str, ...]]


def folded(path: FieldPath) -> FieldPath:
    return tuple(map(str.casefold, path))


class Input(NamedTuple):
    """An origin, and the field of a value that it goes `into`."""

    origin: Origin
    into: FieldPath = ()
    # The origin's own fields arrive under their names, except for the `omitted` ones.
    carries: bool = True
    omitted: frozenset[FieldPath] = frozenset()


class Fingerprint(NamedTuple):
    """What a value comes from, and a digest of each expression on the way, by field."""

    inputs: frozenset[Input] = frozenset()
    digests: frozenset[tuple[FieldPath, str]] = frozenset()

    @property
    def origins(self) -> frozenset[Origin]:
        return frozenset(each.origin for each in self.inputs)

    @property
    def is_empty(self) -> bool:
        return not (self.inputs or self.digests)

    def merged(self, other: "Fingerprint") -> "Fingerprint":
        return Fingerprint(self.inputs | other.inputs, self.digests | other.digests)

    def outermost(self) -> "Fingerprint":
        """What makes the value as a whole, and no one field of it."""
        inputs = (each._replace(omitted=frozenset()) for each in self.inputs if not each.into)
        return Fingerprint(frozenset(inputs), frozenset(d for d in self.digests if not d[0]))

    def names(self) -> dict[str, str]:
        """The spellings of the fields that it sets or leaves out, by their folded names."""
        paths = [path for path, _ in self.digests]
        paths += (each.into + left for each in self.inputs for left in each.omitted or [()])
        return {path[0].casefold(): path[0] for path in sorted(paths) if path}

    def field(self, name: str) -> "Fingerprint":
        """What is put into one field, or copied there with a stored struct or object."""
        inputs = set()
        for each in self.inputs:
            if each.into and is_within(each.into, (name,)):
                inputs.add(each._replace(into=each.into[1:]))
            elif each.carries and not each.into:
                left = frozenset(path[1:] for path in each.omitted if is_within(path, (name,)))
                if () not in left:
                    inputs.add(Input((*each.origin, name.casefold()), omitted=left))
        digests = ((path[1:], made) for path, made in self.digests if is_within(path, (name,)))
        return Fingerprint(frozenset(inputs), frozenset(digests))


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
    # (column, type) for the structs that it builds or copies.
    types: tuple[tuple[str, str], ...] = ()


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
