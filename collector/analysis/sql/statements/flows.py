"""Turns the resolver's values into a write's flows, between columns and between fields."""

from collections.abc import Iterable
from itertools import filterfalse
from typing import Any

from collector.analysis.sql.resolve import nesting
from collector.analysis.sql.resolve.values import (
    AGGREGATED,
    AS_IS,
    COMPUTED,
    COPIED,
    MOVED,
    Flows,
    Form,
    Origin,
    Place,
    Reads,
    Text,
    Transform,
    Value,
    is_ordering,
)
from collector.model.names import AssetName
from collector.model.problems import Problem
from collector.model.steps import (
    ColumnFlow,
    FieldFlow,
    FieldPath,
    FieldUse,
    IndirectKind,
    IndirectUse,
    Transformation,
    WindowUse,
    Write,
    amended,
)
from collector.model.tuples import all_as

# What each strength is to a column. To a field that is only moved, it is an identity.
_OF_COLUMN = {
    COPIED: Transformation.IDENTITY,
    MOVED: Transformation.TRANSFORMATION,
    COMPUTED: Transformation.TRANSFORMATION,
    AGGREGATED: Transformation.AGGREGATION,
}
_Column = tuple[AssetName, str]


class WriteFlows:
    """Collects the flows of one write. `problems` are the origins that could not be told."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.problems_of_uses: list[Problem] = []
        self._columns: dict[str, dict[_Column, Transform]] = {}
        self._values: list[tuple[str, Value]] = []
        # The targets that a field is on the way to.
        self._nested: dict[str, None] = {}
        self._windows: dict[WindowUse, None] = {}

    def add(self, target: str, value: Value) -> None:
        sources = self._columns.setdefault(target, {})
        self._values.append((target, value))
        if value.fields or value.places:
            self._nested[target] = None
        for origin, how in value.flows.items():
            if isinstance(origin, Problem):
                self.problems.append(origin)
                continue
            if how is AS_IS and len(origin) == 2:
                sources.setdefault(origin, how)
                continue
            is_field = len(origin) > 2
            if is_field and is_ordering(origin):
                kind = IndirectKind(origin[-1])
                self._windows[WindowUse(origin[0], origin[1], origin[2:][:-1], target, kind)] = None
                continue
            if is_field:
                self._nested[target] = None
            if how[0] == MOVED or (is_field and how[0] == COPIED):
                how = COMPUTED, how[1]
            present = sources.get(column := origin[:2])
            if present is None or how[0] > present[0]:
                sources[column] = how

    def sources(self) -> set[_Column]:
        return set[_Column]().union(*self._columns.values())

    def leave_out(self, columns: set[_Column]) -> None:
        for sources in self._columns.values():
            for column in columns.intersection(sources):
                del sources[column]

    def completed(
        self, write: Write, closure: list[Reads], texts: dict[Text, str | None], **more: Any
    ) -> Write:
        """`texts` keeps the expressions that were already made, and `more` is set as it is."""
        columns = []
        for target, sources in self._columns.items():
            for (table, column), (strength, text) in sources.items():
                if text is not None and text not in texts:
                    texts[text] = text()
                columns.append((table, column, target, _OF_COLUMN[strength], text and texts[text]))
        indirect, field_uses = self._uses(closure)
        return amended(
            write,
            columns=all_as(ColumnFlow, columns),
            indirect=indirect,
            fields=self._all_fields() if self._nested else (),
            field_uses=field_uses,
            sourceless=tuple(filterfalse(self._columns.get, self._columns)),
            windows=tuple(self._windows),
            **more,
        )

    def _uses(self, closure: list[Reads]) -> tuple[tuple[IndirectUse, ...], tuple[FieldUse, ...]]:
        uses: dict[tuple[object, ...], None] = {}
        has_fields = False
        used = [(kind, flows) for reads in closure for kind, flows in reads.uses.items()]
        for kind, flows in used:
            for origin in flows:
                if isinstance(origin, Problem):
                    self.problems_of_uses.append(origin)
                elif len(origin) == 2:
                    uses[origin[0], origin[1], kind] = None
                elif not is_ordering(origin):
                    uses[origin[0], origin[1], kind] = None
                    has_fields = True
        indirect = all_as(IndirectUse, uses)
        if not has_fields:
            return indirect, ()
        every = [value.flows for _, value in self._values]
        every += (flows for _, flows in used)
        found = dict.fromkeys(
            FieldUse(origin[0], origin[1], origin[2:], kind)
            for kind, flows in used
            for origin in needed(flows, every)
        )
        named = {(use.source, use.column, use.kind) for use in found if use.path}
        return indirect, tuple(u for u in found if (u.source, u.column, u.kind) in named)

    def _all_fields(self) -> tuple[FieldFlow, ...]:
        values: dict[str, list[Value]] = {target: [] for target in self._nested}
        for target, value in self._values:
            values.get(target, []).append(value)
        return tuple(flow for each in values.items() for flow in self._fields(*each))

    def _fields(self, target: str, values: list[Value]) -> list[FieldFlow]:
        sources = self._columns[target]
        found: dict[tuple[Origin, FieldPath], tuple[int, bool, frozenset[FieldPath]]] = {}
        detailed: set[_Column] = set()
        for value in values:
            for place, (strength, _) in value.placed().items():
                origin = place.origin
                if isinstance(origin, Problem) or is_ordering(origin) or origin[:2] not in sources:
                    continue
                if _says_more(place, sources[origin[:2]]):
                    detailed.add(origin[:2])
                is_kept = place.form is not Form.LOST
                is_field = len(origin) > 2 or bool(place.into)
                if strength == MOVED and is_kept and is_field:
                    strength = COPIED
                before = found.get((origin, place.into), (COPIED, True, place.omitted))
                omitted = place.omitted & before[2]
                found[origin, place.into] = max(strength, before[0]), is_kept and before[1], omitted
        return [
            FieldFlow(
                *origin[:2], origin[2:], target, into, _OF_COLUMN[how], is_kept, (*sorted(omitted),)
            )
            for (origin, into), (how, is_kept, omitted) in found.items()
            if origin[:2] in detailed
        ]


def _says_more(place: Place, of_column: Transform) -> bool:
    """Whether the column's own flow would hide that this one names, omits or carries fields."""
    is_field = not isinstance(place.origin, Problem) and len(place.origin) > 2
    is_reshaped = bool(place.into or place.omitted)
    return is_field or is_reshaped or (place.form is Form.NESTED and of_column[0] != COPIED)


def needed(flows: Flows, every: list[Flows]) -> Iterable[Origin]:
    """The columns and fields among these origins. `every` has all those of the statement."""
    for origin in flows:
        if isinstance(origin, Problem) or is_ordering(origin):
            continue
        if origin[-1] == nesting.ELEMENTS:
            named = (o for each in every for o in each if not isinstance(o, Problem))
            yield from nesting.narrowed(origin, (o for o in named if not is_ordering(o)))
        else:
            yield origin
