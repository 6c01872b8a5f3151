"""Structs, arrays and maps: nested in JSON, written into one cell, or flattened to `a.b`."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from collector.model.plugin import BIGQUERY, AssetName
from connectors.files.rows import BadRow, Numbered, is_null, word
from connectors.warehouse import Row, string_map

_REPEATED = ("referenced_tables.", "labels.")
_LONGEST_LITERAL = 100_000


def nested(field: str, value: object) -> Any:
    """A cell's struct or array. Text that is neither stays text."""
    if not isinstance(value, dict | list):
        text = word(value)
        if text is None or text[0] not in "[{":
            return text
        value = _decode(text)
    # BigQuery's console wraps each cell in an object named after its column.
    return value[field] if isinstance(value, dict) and list(value) == [field] else value


def _decode(text: str) -> object:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass
    try:
        # A data frame writes Python's spelling, and its arrays have no commas.
        return ast.literal_eval(re.sub(r"\}\s+\{", "}, {", text[:_LONGEST_LITERAL]))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text


def table_struct(field: str, value: object) -> Any:
    """A table of BigQuery's. One that cannot be read is an error, since it may be the target."""
    found = nested(field, value)
    if found is None or isinstance(found, dict):
        return found
    parts = BIGQUERY.parts(AssetName(str(found)))
    if len(parts) == 2 and ":" in parts[0]:
        parts = (*parts[0].rsplit(":", 1), parts[1])
    if len(parts) != 3 or not isinstance(found, str) or found[0] in "[{":
        raise BadRow(f"{field} is neither a struct nor project.dataset.table")
    return dict(zip(("project_id", "dataset_id", "table_id"), parts, strict=True))


def labels(field: str, value: object) -> dict[str, str]:
    """Also as Spark prints a map, `{a -> b, c -> d}`, and as tags are set, `a:b,c:d`."""
    found = nested(field, value)
    if isinstance(found, str):
        between = " -> " if " -> " in found else ":"
        pairs = (entry.partition(between) for entry in found.strip("{}").split(","))
        found = {key.strip(): text.strip() for key, sign, text in pairs if sign}
    return string_map(found)


def unflattened(rows: Iterable[Numbered]) -> Iterator[Numbered]:
    """Puts `a.b` fields back into structs. An array's later items each have a row of their own."""
    held: tuple[int, Row] | None = None
    for line, row in rows:
        if isinstance(row, BadRow):
            yield line, row
            continue
        filled = [field for field, value in row.items() if not is_null(value)]
        # None is filled where only an array that we do not read goes on.
        if held and all(field.startswith(_REPEATED) for field in filled):
            _nest({field: row[field] for field in filled}, held[1])
            continue
        if held:
            yield held
        whole = {field: value for field, value in row.items() if "." not in field}
        _nest({field: value for field, value in row.items() if "." in field}, whole)
        held = line, whole
    if held:
        yield held


def _nest(members: Row, row: Row) -> None:
    structs: Row = {}
    for field, value in members.items():
        *path, last = field.split(".")
        struct = structs
        for name in path:
            struct = struct.setdefault(name, {})
        struct[last] = None if isinstance(value, dict | list) else word(value)
    for name, struct in structs.items():
        if f"{name}." in _REPEATED:
            earlier = row.get(name)
            row[name] = [*earlier, struct] if isinstance(earlier, list) else [struct]
        elif not row.get(name):
            row[name] = struct
