"""How the fields of one column differ between two versions."""

from collections.abc import Iterator
from functools import reduce
from typing import Literal, NamedTuple

from collector.model.fields import MOST_PATH_PARTS
from collector.model.fingerprints import Fingerprint
from collector.model.steps import FieldPath
from collector.model.types import ANY_TYPE, ColumnType, parse_type

FieldChange = Literal["added", "removed", "changed"]


class RemovedField(NamedTuple):
    # The column and the field's names, as they were spelt.
    path: FieldPath
    # Reading a key that JSON lacks gives null, where a struct gives an error.
    turns_null: bool


def differences(
    before: Fingerprint, after: Fingerprint, path: FieldPath = ()
) -> Iterator[tuple[FieldPath, FieldChange]]:
    """The finest fields that differ. The path () says that all of the value may."""
    if before == after:
        return
    old, new, names = before.outermost(), after.outermost(), before.names() | after.names()
    is_whole = old != new or len(path) >= MOST_PATH_PARTS
    if is_whole:
        yield path, "changed"
    # A key that is worked out, or a value of unknown form, may give any field.
    may_give_any = any(not each.carries for each in new.inputs - old.inputs)
    for name in names.values() if len(path) < MOST_PATH_PARTS else ():
        was, now = before.field(name), after.field(name)
        if now.is_empty and not was.is_empty and after.names() and not may_give_any:
            yield (*path, name), "removed"
        elif was.is_empty and not now.is_empty and before.names():
            yield (*path, name), "added"
        else:
            inner = differences(was, now, (*path, name))
            yield from (each for each in inner if not is_whole or each[1] != "changed")


def at(value: Fingerprint, path: FieldPath) -> Fingerprint:
    return reduce(Fingerprint.field, path, value)


def is_reordered(before: ColumnType, after: ColumnType) -> bool:
    """Unions and inserts match the fields of structs by position, so their order counts."""
    old, new = ({name.casefold(): of for name, of in kind.fields or ()} for kind in (before, after))
    kept = [name for name in old if name in new]
    in_order = kept == [name for name in new if name in old]
    return not in_order or any(is_reordered(old[name], new[name]) for name in kept)


def is_in_struct(type_text: str | None, path: FieldPath) -> bool:
    kind = parse_type(type_text or "")
    for name in path[:-1]:
        kind = (kind.field(name) or (name, ANY_TYPE))[1]
    return bool(kind.fields)
