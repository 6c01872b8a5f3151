"""The fields that a column's type holds, read from any warehouse's spelling of the type."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple


class ColumnType(NamedTuple):
    """A type, as far as fields go. An array has the fields of its elements."""

    # A struct's fields in order, or none for a number or a date. None: it may hold any field,
    # as JSON, a map, text with JSON in it and a type that we do not know may.
    fields: "tuple[tuple[str, ColumnType], ...] | None" = None
    is_array: bool = False
    # A number, a date or text: UNNEST of an array of these gives no named fields.
    is_scalar: bool = False

    def field(self, name: str) -> "tuple[str, ColumnType] | None":
        """The field's own spelling and its type, or None if there can be no such field."""
        if self.fields is None:
            return name, ANY_TYPE
        alike = [field for field in self.fields if field[0].lower() == name.lower()]
        return next((field for field in alike if field[0] == name), alike[0] if alike else None)


ANY_TYPE = ColumnType()

_STRUCTS = frozenset({"STRUCT", "ROW", "OBJECT", "RECORD"})
_TEXT = re.compile(r"STRING|TEXT|N?(VAR|BP)?CHAR(ACTER)?2?|BYTE[SA]|(VAR)?BINARY|BLOB")
_WITHOUT_FIELDS = re.compile(
    r"U?(TINY|SMALL|BIG|HUGE|BYTE)?INT(EGER|\d*)|LONG|SHORT|BYTE|(SMALL|BIG)?SERIAL|NUMBER|FIXED"
    r"|(BIG)?(NUMERIC|DECIMAL)|FLOAT\d*|DOUBLE|REAL|MONEY|BOOL(EAN)?|UUID|DATE(TIME)?|INTERVAL"
    r"|TIME(STAMP)?(_?[LN]?TZ)?"
)
_TOKEN = re.compile(r"""`(?:[^`]|``)*`|"(?:[^"]|"")*"|'(?:[^'\\]|\\.)*'|[^\s<>()\[\],:]+|\S""")
_MAX_DEPTH = 100


@lru_cache(maxsize=4096)
def parse_type(text: str) -> ColumnType:
    """Reads `ARRAY<STRUCT<a INT64>>`, `struct<a:int>`, `ROW(a int)` or `STRUCT(a INT)[]`."""
    return _parse(_TOKEN.findall(text), 0)


def may_hold(type_text: str | None, path: Sequence[str]) -> bool:
    """False only if the type rules the field out: `STRUCT<os STRING>` has no `model`."""
    kind = parse_type(type_text or "")
    for name in path:
        if (field := kind.field(name)) is None:
            return False
        kind = field[1]
    return True


def _parse(tokens: list[str], depth: int) -> ColumnType:
    if not tokens or depth > _MAX_DEPTH:
        return ANY_TYPE
    name = tokens[0].upper()
    items, rest = _bracket(tokens[1:])
    if name in ("ARRAY", "LIST"):
        return _parse(items[0] if items else [], depth + 1)._replace(is_array=True)
    is_array = rest[:1] == ["["] or rest[-1:] in (["]"], ["ARRAY"], ["array"])
    # Spark shortens a long type to `struct<a:int,... 3 more fields>`.
    if name in _STRUCTS and items and items[-1][0] != "...":
        return ColumnType(tuple(_fields(items, depth + 1)), is_array)
    if _WITHOUT_FIELDS.fullmatch(name):
        return ColumnType((), is_array, is_scalar=True)
    return ColumnType(None, is_array, is_scalar=bool(_TEXT.fullmatch(name)))


def _bracket(tokens: list[str]) -> tuple[list[list[str]], list[str]]:
    """The comma-separated items of a leading bracket, and what follows it."""
    if tokens[:1] not in (["<"], ["("]):
        return [], tokens
    items: list[list[str]] = [[]]
    depth = 0
    for at, token in enumerate(tokens):
        depth += (token in "<(") - (token in ">)")
        if depth == 0:
            return [item for item in items if item], tokens[at + 1 :]
        if token == "," and depth == 1:
            items.append([])
        elif at:
            items[-1].append(token)
    # The text was cut short, so further fields may exist.
    return [], []


def _fields(items: list[list[str]], depth: int) -> Iterator[tuple[str, ColumnType]]:
    for item in items:
        name, *rest = item
        if not rest or rest[0] in "<([":
            # `STRUCT<INT64>` has a field without a name.
            yield "", _parse(item, depth)
            continue
        if name[0] in '`"':
            name = name[1:-1].replace(name[0] * 2, name[0])
        yield name, _parse(rest[1:] if rest[0] == ":" else rest, depth)
