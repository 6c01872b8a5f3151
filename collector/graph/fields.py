"""The fields of a column: which are known, and which one a typed path means."""

import difflib
import re
from collections.abc import Collection, Iterator

from collector.graph.errors import NoSuchColumn
from collector.graph.permissions.transaction import Transaction
from collector.model.fields import MOST_PATH_PARTS, is_within
from collector.model.names import match_typed, search_key
from collector.model.steps import FieldPath
from collector.model.types import ColumnType, may_hold, parse_type
from collector.store.reads.assets import AssetRow, ColumnRow
from collector.store.reads.columns import column_types, named_fields

_NAME = re.compile(r'"([^"]*)"|`([^`]*)`|\[\d*\]|([^."`\[]+)')


def typed_path(text: str) -> FieldPath:
    """The names in `items[0]."unit price"`. Steps into arrays are left out."""
    return tuple(filter(None, map("".join, _NAME.findall(text))))


def known_fields(type_text: str | None, named: Collection[FieldPath]) -> list[FieldPath]:
    """Those of the type in its order, then those that only statements name, with their parents."""
    parents = {path[:end] for path in named for end in range(1, len(path) + 1)}
    found: dict[FieldPath, FieldPath] = {}
    for path in (*_fields_in(parse_type(type_text or ""), ()), *sorted(parents)):
        found.setdefault(tuple(map(str.casefold, path)), path)
    return list(found.values())


def _fields_in(kind: ColumnType, parent: FieldPath) -> Iterator[FieldPath]:
    for name, inner in kind.fields or ():
        if name and len(parent) < MOST_PATH_PARTS:
            yield (*parent, name)
            yield from _fields_in(inner, (*parent, name))


def field_meant(tx: Transaction, asset: AssetRow, column: ColumnRow, typed: FieldPath) -> FieldPath:
    """The path in its known spelling. Any field may exist, unless the column's type has none such
    and no statement has named it."""
    type_text = column_types(tx.db, asset.id).get(search_key(column.name))
    named = named_fields(tx.db, asset.id).get(column.id, set())
    known = known_fields(type_text, named)
    if typed not in known:
        # Replies spell the field `v."a.b"` as `v.a.b`, and may be quoted back.
        typed = next((field for field in known if ".".join(field) == ".".join(typed)), typed)
    path: FieldPath = ()
    for name in typed:
        # JSON keys may differ in case alone, which `known` does not tell.
        spelt = (*known, *(field[: len(path) + 1] for field in sorted(named)))
        inside = [field[-1] for field in spelt if field[:-1] == path]
        path += (next(iter(match_typed(name, inside)), name),)
    if may_hold(type_text, path) or any(is_within(field, path) for field in named):
        return path
    labels = {search_key(".".join(field)): ".".join((column.name, *field)) for field in known}
    close = difflib.get_close_matches(search_key(".".join(path))[:200], labels)
    raise NoSuchColumn(
        f"{asset.name.label}.{column.name} has no field {'.'.join(typed)}: "
        f"its type is {(type_text or '')[:200]}",
        [labels[key] for key in close],
        asset.name,
    )
