"""Steps and other plain values as JSON, for the shape cache and the sessions' state.

Stores hold this form. Fields may be added at the end of a class, with a default.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from operator import attrgetter
from typing import Any

import orjson

from collector.model import steps
from collector.model.keys import storable_json
from collector.model.names import AssetKind, AssetName
from collector.model.problems import Problem
from collector.model.reads import TableRead
from collector.model.routines import EarlierQuery, RoutineDefinition, SessionMemory
from collector.model.steps import ColumnFlow, IndirectKind, IndirectUse, Transformation, Write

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
_TAGS = {kind: tag for tag, kind in _TAGGED.items()}
_PLAIN = (str, bool)


def encode(value: Any) -> str:
    """Tuples may hold any of the tagged classes, text, numbers and None."""
    return storable_json(_packed(value))


def decode(text: str) -> Any:
    return _unpacked(orjson.loads(text))


@cache
def _parts_of(kind: type) -> Callable[[Any], Any]:
    if not is_dataclass(kind):
        return (lambda value: (value.value,)) if issubclass(kind, str) else tuple
    names = [field.name for field in fields(kind)]
    return attrgetter(*names) if len(names) > 1 else lambda value: (getattr(value, names[0]),)


def _packed(value: Any) -> Any:
    kind: type = type(value)
    if kind is AssetName or kind is steps.TableSchema:
        # They hold nothing that needs a tag.
        return {_TAGS[kind]: value[:]}
    if kind is tuple:
        # Column flows are most of the bulk, so they are written without a tag each.
        if value and type(value[0]) is ColumnFlow:
            return {"flows": [flow[0] + flow[1:] for flow in value]}
        if value and type(value[0]) is IndirectUse:
            return {"uses": [use[0] + use[1:] for use in value]}
        return _all_packed(value)
    return {_TAGS[kind]: _all_packed(_parts_of(kind)(value))} if kind in _TAGS else value


def _all_packed(values: Any) -> list[Any]:
    return [_packed(value) if value and type(value) not in _PLAIN else value for value in values]


def _unpacked(value: Any) -> Any:
    if type(value) is list:
        return tuple([item if type(item) is str else _unpacked(item) for item in value])
    if type(value) is not dict:
        return value
    [(tag, parts)] = value.items()
    if tag == "flows":
        return tuple(
            ColumnFlow(AssetName(name, namespace), source, target, Transformation(how), expression)
            for name, namespace, source, target, how, expression in parts
        )
    if tag == "uses":
        return tuple(
            IndirectUse(AssetName(name, namespace), column, IndirectKind(kind))
            for name, namespace, column, kind in parts
        )
    return _TAGGED[tag](*map(_unpacked, parts))
