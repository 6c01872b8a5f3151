"""The YAML of a Databricks metric view, reduced to what its lineage depends on."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, TypeAlias

import yaml

MAX_ENTRIES = 20_000

Definition: TypeAlias = dict[str, Any]

_SQL = frozenset({"source", "filter", "on", "expr"})
_NAMES = frozenset({"name", "order", "using"})
_LISTS = frozenset({"joins", "dimensions", "fields", "measures", "window", "parameters"})


def load(text: str, convert: Callable[[str], str] = str) -> Definition | None:
    """Names, and SQL passed through `convert`; no comments or formats. None if it is invalid."""
    try:
        # The base loader keeps every scalar a string, so the key `on` is not read as true.
        return _reduced(yaml.load(text, yaml.BaseLoader), convert, count())
    except (yaml.YAMLError, ValueError, RecursionError):
        return None


def dump(definition: Definition) -> str:
    return "\n" + yaml.safe_dump(definition, sort_keys=False, allow_unicode=True, width=1000)


def _reduced(entry: object, convert: Callable[[str], str], entries: Iterator[int]) -> Definition:
    # Aliases can make a short text stand for any number of entries.
    if not isinstance(entry, dict) or next(entries) > MAX_ENTRIES:
        raise ValueError("not a metric view's entry")
    kept: Definition = {}
    for key, value in entry.items():
        items = value if isinstance(value, list) else [value] if value else []
        if key in _LISTS:
            kept[key] = [_reduced(item, convert, entries) for item in items]
        elif items and (key in _SQL or key in _NAMES):
            if not all(isinstance(item, str) for item in items):
                raise ValueError("expected text")
            kept[key] = items if key == "using" else convert(items[0]) if key in _SQL else items[0]
    return kept
