"""Steps and other plain values as JSON, for the shape cache and the sessions' state.

Stores hold this form. Fields may be added at the end of a class, with a default.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from functools import lru_cache, partial
from itertools import count, starmap
from operator import attrgetter
from sys import intern
from typing import Any

import orjson

from collector.model import steps
from collector.model.keys import storable_json
from collector.model.names import AssetKind, AssetName
from collector.model.problems import Problem
from collector.model.reads import TableRead
from collector.model.routines import EarlierQuery, RoutineDefinition, SessionMemory
from collector.model.steps import ColumnFlow, IndirectKind, IndirectUse, Transformation, Write
from collector.model.tuples import all_as

_TAGGED: dict[str, type] = {
    "name": AssetName,
    "problem": Problem,
    "schema": steps.TableSchema,
    "analysis": steps.Analysis,
    "rename": steps.Rename,
    "swap": steps.Swap,
    "drop": steps.Drop,
    "alter": steps.AlterColumns,
    "use": steps.Use,
    "locate": steps.Locate,
    "branches": steps.Branches,
    "task": steps.Task,
    "file": steps.FileReference,
    "write": Write,
    "read": steps.Read,
    "table_read": TableRead,
    "kind": AssetKind,
    "memory": SessionMemory,
    "routine": RoutineDefinition,
    "query": EarlierQuery,
    "field": steps.FieldFlow,
    "field_use": steps.FieldUse,
    "window": steps.WindowUse,
    "how": Transformation,
    "used_for": IndirectKind,
}
_TRANSFORMATIONS = {how.value: how for how in Transformation}
_INDIRECT_KINDS = {kind.value: kind for kind in IndirectKind}


def encode(value: Any) -> str:
    """Tuples may hold any of the tagged classes, text, numbers and None."""
    return storable_json(_packed([value])[0])


def decode(text: str) -> Any:
    return _unpacked([orjson.loads(text)])[0]


def _packed(values: Iterable[Any]) -> list[Any]:
    packed = list(values)
    for place, value in enumerate(packed):
        if value and (pack := _PACKERS.get(type(value))):
            packed[place] = pack(value)
    return packed


def _packer(tag: str, kind: type) -> Callable[[Any], Any]:
    if kind is AssetName or kind is steps.TableSchema:
        # They hold nothing that needs a tag.
        return lambda value: {tag: value[:]}
    if not is_dataclass(kind):
        return lambda value: {tag: [value] if isinstance(value, str) else _packed(value)}
    names = [field.name for field in fields(kind)]
    parts = attrgetter(*names)
    return lambda value: {tag: _packed(parts(value) if len(names) > 1 else [parts(value)])}


def _packed_tuple(values: tuple[Any, ...]) -> Any:
    kind = type(values[0])
    if kind is not ColumnFlow and kind is not IndirectUse:
        return _packed(values)
    # These are most of the bulk, so they are written field by field, and each table once.
    sources, *rest = zip(*values, strict=True)
    places = dict(zip(dict.fromkeys(sources), count()))
    parts = [*map(tuple, places)], [*map(places.get, sources)], *rest
    return {"flows_by_field" if kind is ColumnFlow else "uses_by_field": parts}


_PACKERS = {kind: _packer(tag, kind) for tag, kind in _TAGGED.items()} | {tuple: _packed_tuple}


def _unpacked(values: list[Any]) -> list[Any]:
    """In place. It recurses less than `_packed`, so whatever could be written can be read."""
    for place, value in enumerate(values):
        if type(value) is list:
            values[place] = tuple(_unpacked(value)) if value else ()
        elif type(value) is dict:
            [(tag, parts)] = value.items()
            read = _READERS.get(tag)
            values[place] = read(*parts) if read else _TAGGED[tag](*_unpacked(parts))
    return values


# Thousands of parses name the same few tables and columns, and share one copy of each.
_name = lru_cache(maxsize=4096)(AssetName)


def _schema(columns: list[str], *rest: Any) -> steps.TableSchema:
    return steps.TableSchema(tuple(map(intern, columns)), *_unpacked([*rest]))


def _by_field(kind: type, names: list[list[str]], places: list[int], *rest: Iterable[Any]) -> Any:
    sources = map([*starmap(_name, names)].__getitem__, places)
    return all_as(kind, zip(sources, *rest, strict=True))


def _flows(names: list[list[str]], places: list[int], *parts: list[str]) -> Any:
    read, written, hows, expressions = parts
    rest = map(intern, read), map(intern, written), map(_TRANSFORMATIONS.get, hows), expressions
    return _by_field(ColumnFlow, names, places, *rest)


def _uses(names: list[list[str]], places: list[int], columns: list[str], kinds: list[str]) -> Any:
    rest = map(intern, columns), map(_INDIRECT_KINDS.get, kinds)
    return _by_field(IndirectUse, names, places, *rest)


def _by_row(read: Callable[..., Any], *rows: list[Any]) -> Any:
    """Format 1 wrote each flow or use as one list, which starts with its table's two parts."""
    _, _, *rest = zip(*rows, strict=True)
    return read([row[:2] for row in rows], range(len(rows)), *rest)


_READERS: dict[str, Callable[..., Any]] = {
    "name": _name,
    "schema": _schema,
    "flows_by_field": _flows,
    "uses_by_field": _uses,
    "flows": partial(_by_row, _flows),
    "uses": partial(_by_row, _uses),
}
