"""The resolver's results: a `Value` for a column, a `Row` of them, and a query's `Reads`."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import count
from operator import itemgetter
from typing import NamedTuple, TypeAlias, TypeVar

from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import FieldPath, IndirectKind

# From weakest to strongest. A column that passes through several counts as the strongest.
# A value is MOVED into or out of a field: the field is a copy, and its column is not.
COPIED, MOVED, COMPUTED, AGGREGATED = range(4)
# The most fields that one value tells apart. Objects that nest each other double them each time.
MAX_PLACES = 5000

# A stored column or field: its table, its column, and then the names of any fields.
Origin: TypeAlias = tuple[AssetName, str, *tuple[str, ...]]
# An expression's text is made only if it reaches a written column.
Text: TypeAlias = Callable[[], str | None] | None
# How a value was changed: one of the strengths above, and the expression that did it.
Transform: TypeAlias = tuple[int, Text]
# A problem is passed on like an origin, so it is reported only if it reaches a written column.
Flows: TypeAlias = dict[Origin | Problem, Transform]

AS_IS: Transform = (COPIED, None)
_STRENGTH = itemgetter(0)


class Form(Enum):
    """What is left of an origin's own fields in a value."""

    # It went through `UPPER(a)` or the like.
    LOST = auto()
    # It has them under the same names, if it has any.
    KEPT = auto()
    # The same, and its type or a JSON function says that it has some.
    NESTED = auto()
    # The same, and it is an array of numbers, dates or text.
    SCALARS = auto()


class Place(NamedTuple):
    """Where an origin is in a value: `a` is `into` ("x",) in `OBJECT_CONSTRUCT('x', a)`."""

    origin: Origin | Problem
    into: FieldPath
    form: Form
    # The origin's fields that were removed or replaced. The empty path stands for all.
    omitted: frozenset[FieldPath] = frozenset()


Places: TypeAlias = dict[Place, Transform]
_Key = TypeVar("_Key")


class Value:
    """The origins of one value, each with the strongest transform on its way. Immutable.

    A struct, or an array of structs, also has its `fields` in order if they are known.
    `transform` is what was done to it since it was built, and `is_struct` is False for the
    array. `places` is None wherever `placed` can work them out.
    """

    __slots__ = ("fields", "flows", "is_struct", "places", "transform", "worked_out")

    def __init__(
        self,
        flows: Flows,
        fields: "Row | None" = None,
        transform: Transform = AS_IS,
        is_struct: bool = False,
        places: Places | None = None,
    ) -> None:
        self.flows = flows
        self.fields = fields
        self.transform = transform
        self.is_struct = is_struct
        self.places = self.worked_out = places

    @property
    def is_aggregated(self) -> bool:
        return AGGREGATED in map(_STRENGTH, self.flows.values())

    @property
    def is_copy(self) -> bool:
        return COPIED in map(_STRENGTH, self.flows.values())

    @property
    def is_unresolved(self) -> bool:
        return any(isinstance(origin, Problem) for origin in self.flows)

    @property
    def is_stored_struct(self) -> bool:
        """Whether its `fields` are those of a stored column's type."""
        places = self.places if self.fields and self.places else ()
        return any(place.form is Form.NESTED and not place.into for place in places)

    @property
    def holds_scalars(self) -> bool:
        return bool(self.places and all(place.form is Form.SCALARS for place in self.places))

    @property
    def columns(self) -> set[Origin | Problem]:
        """Its origins without their fields."""
        return {o if isinstance(o, Problem) else o[:2] for o in self.flows if not is_ordering(o)}

    def placed(self) -> Places:
        """Where each origin is in it. Without `fields`, only a copy keeps an origin's own."""
        if self.worked_out is None:
            self.worked_out = (self.fields and _places_in(self, self.fields)) or {
                Place(origin, (), Form.LOST if how[0] else Form.KEPT): how
                for origin, how in self.flows.items()
            }
        return self.worked_out

    def flat(self) -> "Value":
        """A value with the same origins, and nothing known of its fields."""
        if not self.is_copy:
            return Value(self.flows)
        return Value(self.flows, places=_lost(self.flows))

    def coarse(self) -> "Value":
        """The same from whole columns, for a value whose paths are not certain."""
        flows: Flows = {}
        for origin, how in self.flows.items():
            column = origin if isinstance(origin, Problem) or is_ordering(origin) else origin[:2]
            add_flows(flows, {column: how})
        return Value(flows).flat()

    def transformed(self, transform: Transform) -> "Value":
        """The value after a step that leaves its fields as they are."""
        if transform[0] == COPIED:
            return self
        flows: Flows = {}
        add_flows(flows, self.flows, transform)
        places: Places | None = None
        if self.places or (self.fields is None and self.is_copy):
            places = {}
            add_flows(places, self.placed(), transform)
        stronger = _after(self.transform, transform)
        return Value(flows, self.fields, stronger, self.is_struct, places)

    def taken_from(self, struct: "Value", text: Text) -> "Value":
        """This field of a struct, after all that was done to the struct."""
        value = self.transformed(struct.transform)
        is_stored = (
            any(not isinstance(o, Problem) and len(o) > 2 for o in self.flows) and self.is_copy
        )
        return value.transformed((MOVED, text)) if is_stored and (text or value.is_copy) else value

    def as_array(self) -> "Value":
        return Value(self.flows, self.fields, self.transform, False, self.places)

    def as_element(self) -> "Value":
        """BigQuery has no arrays of arrays, so an element with fields is a struct."""
        return Value(self.flows, self.fields, self.transform, self.fields is not None, self.places)


NOTHING = Value({})


def unresolved(code: ProblemCode, message: str) -> Value:
    """A value whose origins cannot be told, with the reason."""
    return Value({Problem(code, message): AS_IS})


def ordering(keys: Flows, kind: IndirectKind) -> Value:
    """The keys of a window or an aggregate. They travel with its value, and give no edge."""
    origins = (o for o in keys if not isinstance(o, Problem))
    return Value({o if is_ordering(o) else (*o, kind): (COMPUTED, None) for o in origins})


def is_ordering(origin: Origin | Problem) -> bool:
    """Such an origin has its `IndirectKind` after its path."""
    return not isinstance(origin, Problem) and type(origin[-1]) is IndirectKind


def with_places(places: Places) -> Value:
    flows: Flows = {}
    for place, how in places.items():
        add_flows(flows, {place.origin: how})
    return Value(flows, places=places if len(places) <= MAX_PLACES else _lost(flows))


def _lost(flows: Flows) -> Places:
    return {Place(origin, (), Form.LOST): how for origin, how in flows.items()}


def _places_in(struct: Value, row: "Row") -> Places:
    places: Places = {}
    for name, value in row:
        inner = value.placed() if name else _lost(value.flows)
        if name:
            inner = {place._replace(into=(name, *place.into)): how for place, how in inner.items()}
        add_flows(places, inner, struct.transform)
    for wildcard in row.wildcards:
        if wildcard.of_struct:
            add_flows(places, wildcard.extra.placed(), struct.transform)
    seen = {place.origin for place in places}
    places |= _lost({origin: how for origin, how in struct.flows.items() if origin not in seen})
    return places if len(places) <= MAX_PLACES else _lost(struct.flows)


def _after(earlier: Transform, transform: Transform) -> Transform:
    """Two steps in a row. The later one gives the expression, unless the earlier aggregates."""
    if transform[0] == MOVED and earlier[0] == COMPUTED:
        return COMPUTED, transform[1]
    return transform if transform[0] and transform[0] >= earlier[0] else earlier


def add_flows(
    flows: dict[_Key, Transform], more: dict[_Key, Transform], transform: Transform = AS_IS
) -> None:
    """Adds `more`, passed through one further transform."""
    strength = transform[0]
    for origin, earlier in more.items():
        if strength == MOVED:
            stronger = _after(earlier, transform)
        else:
            stronger = transform if strength and strength >= earlier[0] else earlier
        present = flows.get(origin)
        if present is None or stronger[0] > present[0]:
            flows[origin] = stronger


def merged(values: Sequence[Value]) -> Value:
    """A value that is any one of these."""
    if len(values) == 1:
        return values[0]
    flows: Flows = {}
    for value in values:
        add_flows(flows, value.flows)
    shaped = [value for value in values if value.flows or value.fields]
    if len(shaped) == 1:
        return shaped[0]
    transform = max(values, key=_strength, default=NOTHING).transform
    if not any(value.fields or value.places for value in shaped):
        return Value(flows, None, transform)
    fields, is_struct = _merged_fields(shaped), any(value.is_struct for value in shaped)
    alike = [value for value in shaped if _has_same_names(shaped[0], value)]
    if fields and len(alike) < len(shaped):
        return Value(flows, fields, transform, is_struct)
    places = all_places([value if value in alike else value.flat() for value in shaped])
    return Value(flows, fields, transform, is_struct, places)


def all_places(values: Sequence[Value]) -> Places:
    places: Places = {}
    for value in values:
        add_flows(places, value.placed())
    if len(places) > MAX_PLACES:
        return _lost({place.origin: how for place, how in places.items()})
    return places


def _has_same_names(first: Value, other: Value) -> bool:
    """Whether fields at one position have one name. Stored ones are taken to, if one is unknown."""
    ours, theirs = first.fields, other.fields
    if ours is theirs:
        return True
    if ours is None or theirs is None:
        return first.is_stored_struct or other.is_stored_struct
    return ours.index == theirs.index and all(
        _has_same_names(a, b)
        for a, b in zip(ours.values, theirs.values, strict=False)
        if a.fields and b.fields
    )


def _strength(value: Value) -> int:
    return value.transform[0]


def _merged_fields(values: Sequence[Value]) -> "Row | None":
    rows = [value.fields for value in values if value.fields and not value.fields.wildcards]
    if not rows or len(rows) < len(values) or len({len(row.values) for row in rows}) > 1:
        return None
    if all(row is rows[0] for row in rows):
        return rows[0]
    columns = zip(*(row.values for row in rows), strict=True)
    return Row(rows[0].names, [merged(column) for column in columns])


class WildcardKind(Enum):
    """Where unlisted columns come from, which decides whether an outer query's column wins."""

    # `FROM t`: a name that an outer query also has is ambiguous.
    TABLE = auto()
    # `FROM UNNEST(a)`: the same, as the fields can only be named bare.
    FIELDS = auto()
    # `FROM UNNEST(a) AS x`, with x never used: an outer query's listed column wins.
    UNUSED_ALIAS = auto()
    # The same with x used, or `FROM f()`: an outer query's unlisted columns compete too.
    ALIASED = auto()


@dataclass(frozen=True, slots=True)
class Wildcard:
    """The columns of a row that we cannot list, as in `SELECT *` from an unknown table.

    Each comes from the column of its name in all `tables`, and from `extra`. `gap` is the
    problem to report when all of them are written.
    """

    tables: tuple[AssetName, ...] = ()
    extra: Value = NOTHING
    gap: Problem | None = None
    excluded: frozenset[str] = frozenset()
    kind: WildcardKind = WildcardKind.TABLE
    # What was done to them as fields of a struct.
    transform: Transform = AS_IS
    # Equal for the fields of arrays that have one type.
    struct: Hashable = None
    # One side of UNION BY NAME, where a column that it lacks is filled with NULL.
    is_padded: bool = False
    # They are the fields of `extra`, so each comes from its field of that name.
    of_struct: bool = False
    # They are the named columns of these files.
    files: tuple[AssetName, ...] = ()

    @property
    def owner(self) -> Hashable:
        """The table or struct type under which inferred columns are recorded."""
        return self.tables[0] if self.tables else self.files or self.struct

    def without(self, keys: Iterable[str]) -> "Wildcard":
        return replace(self, excluded=self.excluded.union(keys))

    def whole(self) -> Value:
        """What an expression over all these columns is known to come from."""
        if self.tables and self.gap:
            return Value({**self.extra.flows, self.gap: AS_IS})
        return self.extra


def gaps(wildcards: Iterable[Wildcard]) -> Value:
    """A column that may be any of these unlisted ones: it has their problems and no origin."""
    return Value({wildcard.gap: AS_IS for wildcard in wildcards if wildcard.gap})


class Row:
    """Named values in order.

    With `wildcards`, only the first `placed` have a known position, and the last `tail` a known
    distance from the end: both are 1 in `SELECT a, t.*, b` when t's columns are unknown.
    """

    __slots__ = ("has_unique_names", "index", "names", "placed", "tail", "values", "wildcards")

    def __init__(
        self,
        names: Sequence[str],
        values: Sequence[Value],
        wildcards: Sequence[Wildcard] = (),
        placed: int = 0,
        tail: int = 0,
    ) -> None:
        self.names = names
        self.values = values
        self.wildcards = wildcards
        self.placed = placed if wildcards else len(names)
        self.tail = tail if wildcards else len(names)
        # Positions by lower-case name. Of two that differ only in case, it has the last.
        self.index = dict(zip(map(str.lower, names), count()))
        self.has_unique_names = len(self.index) == len(names)

    @classmethod
    def unlisted(cls, wildcard: Wildcard) -> "Row":
        return cls((), (), (wildcard,))

    @classmethod
    def joined(cls, rows: Sequence["Row"]) -> "Row":
        if len(rows) == 1:
            return rows[0]
        names: list[str] = []
        values: list[Value] = []
        wildcards: list[Wildcard] = []
        placed = tail = 0
        for row in rows:
            if not wildcards:
                placed += row.placed
            tail = row.tail if row.wildcards else tail + row.tail
            names += row.names
            values += row.values
            wildcards += row.wildcards
        return cls(names, values, wildcards, placed, tail)

    def __iter__(self) -> Iterator[tuple[str, Value]]:
        return zip(self.names, self.values, strict=True)

    def position(self, name: str) -> int | None:
        """Where a name is listed: as spelt if possible, else in any case."""
        at = self.index.get(name.lower())
        if at is not None and not self.has_unique_names and name in self.names:
            return self.names.index(name)
        return at

    def find(self, name: str) -> Value | None:
        at = self.index.get(name.lower()) if self.has_unique_names else self.position(name)
        return None if at is None else self.values[at]

    def without(self, names: Sequence[str]) -> "Row":
        keys = {name.lower() for name in names}
        spelt = set(names).intersection(self.names)
        # Snowflake may hold "a" beside "A", and then only the one named goes.
        loose = keys - {name.lower() for name in spelt}
        kept = [
            at
            for at, name in enumerate(self.names)
            if name not in spelt and name.lower() not in loose
        ]
        return self.only(kept, [w.without(keys) for w in self.wildcards])

    def only(self, positions: Sequence[int], wildcards: Sequence[Wildcard]) -> "Row":
        names, values = [self.names[at] for at in positions], [self.values[at] for at in positions]
        placed = sum(at < self.placed for at in positions)
        tail = sum(at >= len(self.names) - self.tail for at in positions)
        return Row(names, values, wildcards, placed, tail)

    def with_names(self, names: Sequence[str]) -> "Row":
        """The same row with other names for its listed columns."""
        return Row(names, self.values, self.wildcards, self.placed, self.tail)

    def with_values(self, values: Sequence[Value]) -> "Row":
        """The same row with other values in its listed columns."""
        return Row(self.names, values, self.wildcards, self.placed, self.tail)

    def renamed(self, names: Sequence[str]) -> "Row":
        """The row under a column list, which names by position."""
        if not names:
            return self
        if not self.wildcards:
            size = len(self.values)
            return Row([*names[:size], *self.names[len(names) :]], self.values)
        return Row(names, [self.at(position, len(names)) for position in range(len(names))])

    def at(self, position: int, width: int | None = None) -> Value:
        """The value at a position, in a row that has `width` columns if that is known."""
        if position < self.placed:
            return self.values[position]
        if self.wildcards and width and width - position <= self.tail:
            return self.values[position - width]
        if not self.wildcards:
            return unresolved(ProblemCode.COLUMN_COUNT_MISMATCH, "a query has too few columns")
        if len(self.wildcards) == 1 and not self.wildcards[0].tables and self._is_between(width):
            return self.wildcards[0].extra.flat()
        return gaps(self.wildcards)

    def _is_between(self, width: int | None) -> bool:
        """Whether every position that is not known must be an unlisted column's."""
        return self.placed + (self.tail if width else 0) == len(self.values)

    def whole(self) -> Value:
        """The row as one struct."""
        flows: Flows = {}
        for value in (*self.values, *(w.whole() for w in self.wildcards)):
            add_flows(flows, value.flows)
        return Value(flows, self, is_struct=True)


class Reads:
    """The tables that a query reads, and the columns that choose its rows.

    A CTE has its own, which counts only once a query that uses the CTE links to it.
    """

    __slots__ = ("linked", "problems", "tables", "uses")

    def __init__(self, *linked: "Reads") -> None:
        self.tables: dict[AssetName, None] = {}
        self.uses: dict[IndirectKind, Flows] = {}
        self.problems: list[Problem] = []
        self.linked = list(linked)

    def use(self, value: Value, kind: IndirectKind) -> None:
        if value.flows:
            self.uses.setdefault(kind, {}).update(value.flows)

    def use_all(self, values: Iterable[Value], kind: IndirectKind) -> None:
        flows: Flows = {}
        for value in values:
            flows |= value.flows
        self.use(Value(flows), kind)

    def closure(self) -> list["Reads"]:
        """This and all that it links to, directly or not."""
        found, seen = [self], {id(self)}
        for reads in found:
            for other in reads.linked:
                if id(other) not in seen:
                    seen.add(id(other))
                    found.append(other)
        return found
