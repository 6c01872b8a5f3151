"""Takes fields out of a column's inputs and puts them in, as the SQL reader's `nesting` does."""

from collections.abc import Collection, Iterable, Iterator

from collector.analysis.python.state.columns import Input, Inputs, flat, keeping_fields
from collector.analysis.sql.resolve.values import MAX_PLACES, Form
from collector.model.fields import MOST_PATH_PARTS, is_within, paths_overlap
from collector.model.problems import Problem
from collector.model.steps import FieldPath
from collector.model.types import ColumnType


def field(inputs: Iterable[Input], path: FieldPath) -> Inputs:
    """What a field comes from: the same field of a copied origin, or what was put there."""
    found = set()
    for each in inputs:
        if not paths_overlap(each.into, path):
            continue
        below, each = path[len(each.into) :], each._replace(into=each.into[len(path) :])
        if not below or each.form is Form.LOST or isinstance(each.origin, Problem):
            found.add(each)
        elif len(each.path + below) > MOST_PATH_PARTS:
            found |= flat([each])
        elif not any(is_within(below, left) for left in each.omitted):
            left = frozenset(p[len(below) :] for p in each.omitted if is_within(p, below))
            found.add(each._replace(path=each.path + below, form=Form.KEPT, omitted=left))
    return frozenset(found)


def under(path: FieldPath, inputs: Iterable[Input]) -> Inputs:
    """A struct that holds the value at this path."""
    return limited([each._replace(into=path + each.into) for each in inputs])


def limited(inputs: Collection[Input]) -> Inputs:
    """Structs that nest each other double their fields each time. Past a limit, they are whole."""
    fits = len(inputs) <= MAX_PLACES and all(len(e.into) <= MOST_PATH_PARTS for e in inputs)
    return frozenset(inputs) if fits else flat(inputs)


def without(inputs: Iterable[Input], path: FieldPath) -> Inputs:
    return frozenset(
        each._replace(omitted=each.omitted | {path[len(each.into) :]})
        if is_within(path, each.into) and each.form is not Form.LOST
        else each
        for each in inputs
        if not is_within(each.into, path)
    )


def nested(inputs: Iterable[Input]) -> Inputs:
    """The same for a value that is known to have fields."""
    return frozenset(e._replace(form=Form.NESTED) if e.form is Form.KEPT else e for e in inputs)


def substituted(each: Input, inputs: Inputs) -> Inputs:
    """What an input becomes once its origin turns out to be made of `inputs`."""
    if each == Input(each.origin):
        return inputs
    inputs = field(inputs, each.path) if each.path else inputs
    for path in sorted(each.omitted):
        inputs = without(inputs, path)
    if each.orders:
        inputs = frozenset(
            each._replace(
                origin=key.origin, path=key.path, into=(), orders=key.orders or each.orders
            )
            for key in inputs
            if not isinstance(key.origin, Problem)
        )
    inputs = keeping_fields(inputs, each.kind, each.expression)
    if each.form is not Form.KEPT:
        inputs = flat(inputs) if each.form is Form.LOST else nested(inputs)
    return under(each.into, inputs) if each.into else inputs


def names_below(fields: tuple[str, ...], path: FieldPath) -> tuple[str, ...]:
    """Of the dotted paths of a struct's fields, those of the struct at `path`."""
    prefix = "".join(f"{name}." for name in path).lower()
    return tuple(each[len(prefix) :] for each in fields if each.lower().startswith(prefix))


def outermost(fields: tuple[str, ...]) -> list[str]:
    return [name for name in fields if "." not in name]


def of_type(kind: ColumnType) -> tuple[str, ...]:
    """Dotted paths, such as ("id", "home", "home.city"). None if they are not all known."""
    return tuple(_paths(kind))


def _paths(kind: ColumnType) -> Iterator[str]:
    if all(name and "." not in name for name, _ in kind.fields or ()):
        for name, inner in kind.fields or ():
            yield from (name, *(f"{name}.{path}" for path in _paths(inner)))
