"""Takes a field out of a value by name, or puts one in. JSON has no order, so names are all."""

from collections.abc import Iterable, Sequence

from collector.analysis.sql.resolve.values import (
    AS_IS,
    MAX_PLACES,
    Form,
    Origin,
    Place,
    Places,
    Row,
    Value,
    add_flows,
    with_places,
)
from collector.model.problems import Problem
from collector.model.steps import FieldPath
from collector.model.types import ColumnType

# Ends the path of an array that is unnested: its length matters, and not each of its fields.
ELEMENTS = ""


def stored(origin: Origin, kind: ColumnType, *, lists_fields: bool) -> Value:
    """A stored column or field of a known type."""
    if kind.is_scalar and not kind.is_array:
        return Value({origin: AS_IS})
    row = None
    if kind.fields and lists_fields and all(name for name, _ in kind.fields):
        values = [stored((*origin, name), of, lists_fields=True) for name, of in kind.fields]
        row = Row([name for name, _ in kind.fields], values)
    place = Place(origin, (), Form.SCALARS if kind.is_scalar else Form.NESTED)
    is_struct = row is not None and not kind.is_array
    return Value({origin: AS_IS}, row, is_struct=is_struct, places={place: AS_IS})


def field(value: Value, name: str, *, exact_case: bool = False) -> Value:
    """What a field comes from: the same field of a copied origin, or what was put there."""
    places = value.placed()
    is_spelt = exact_case or any(place.into[:1] == (name,) for place in places)
    found: Places = {}
    for place, how in places.items():
        origin, into, form, omitted = place
        if into:
            if into[0] == name or (not is_spelt and into[0].lower() == name.lower()):
                add_flows(found, {place._replace(into=into[1:]): how})
        elif form is Form.LOST or isinstance(origin, Problem) or len(found) >= MAX_PLACES:
            add_flows(found, {Place(origin, (), Form.LOST): how})
        elif (name,) not in omitted:
            below = frozenset(path[1:] for path in omitted if path[0] == name)
            add_flows(found, {Place((*origin, name), (), Form.KEPT, below): how})
    return with_places(found)


def under(path: FieldPath, value: Value) -> Value:
    """An object that holds the value at this path."""
    return with_places({p._replace(into=path + p.into): how for p, how in value.placed().items()})


def without(value: Value, path: FieldPath) -> Value:
    """The object without one field."""
    found: Places = {}
    for place, how in value.placed().items():
        depth = len(place.into)
        if depth < len(path) and place.into == path[:depth] and place.form is not Form.LOST:
            found[place._replace(omitted=place.omitted | {path[depth:]})] = how
        elif place.into[: len(path)] != path:
            found[place] = how
    return with_places(found)


def as_json(value: Value) -> Value:
    """The same fields by name alone, in a value that is now known to have fields."""
    return with_places(
        {
            place._replace(form=Form.NESTED) if place.form is Form.KEPT else place: how
            for place, how in value.placed().items()
        }
    )


def as_struct(value: Value, kind: ColumnType, *, exact_case: bool = False) -> Value:
    """The fields that a type lists, each taken by its name, as `from_json` does."""
    if not kind.fields:
        return value
    values = [as_struct(field(value, name, exact_case=exact_case), of) for name, of in kind.fields]
    struct = Row([name for name, _ in kind.fields], values).whole()
    return struct.as_array() if kind.is_array else struct


def as_rows(array: Value) -> Value:
    """What decides how many rows an unnested array gives."""
    return Value(
        {
            place.origin
            if place.form is Form.LOST or place.into or isinstance(place.origin, Problem)
            else (*place.origin, ELEMENTS): how
            for place, how in array.placed().items()
        }
    )


def position_in(array: Value) -> Value:
    """The position of an element, which comes from the array and from none of its fields."""
    found: Places = {}
    for (origin, into, form, _), how in array.placed().items():
        omitted: list[FieldPath] = [] if into or form in (Form.LOST, Form.SCALARS) else [()]
        add_flows(found, {Place(origin, (), Form.LOST, frozenset(omitted)): how})
    return with_places(found)


def narrowed(origin: Origin, named: Iterable[Origin]) -> Sequence[Origin]:
    """An unnested array counts as those of its fields that the statement names, if any."""
    if origin[-1] != ELEMENTS:
        return (origin,)
    path: FieldPath = origin[2:]
    array: Origin = (origin[0], origin[1], *path[:-1])
    below = (other for other in named if other[: len(array)] == array and other[-1] != ELEMENTS)
    return list(dict.fromkeys(below)) or (array,)
