"""Shortens the lists of a shape, so that their length does not make a new shape."""

import re

_KEPT_ITEMS = 3
_QUOTED = r""""[^"]*+"|`[^`]*+`"""
_ITEM = r"\s*+(?:[-+]?\.?0|(?:[A-Za-z]++\s*+)?'\?')(?:::\w++)?\s*+"
_NESTING = 4


def _row(depth: int) -> str:
    inner = f"|{_row(depth - 1)}" if depth else ""
    return rf"""\((?>(?:[^()"`]++|{_QUOTED}{inner})*)\)"""


_ROW = re.compile(_row(_NESTING))
_CONSTANT_ROW = re.compile(rf"\((?>(?:{_ITEM}|[\s,]++|NULL\b|TRUE\b|FALSE\b)*)\)", re.IGNORECASE)
_LISTS = re.compile(
    rf"{_QUOTED}"
    rf"|((?:\b(?:IN|ARRAY|ARRAY_CONSTRUCT)\s*+\(|\[){_ITEM}(?:,{_ITEM}){{{_KEPT_ITEMS - 1}}})"
    rf"(?>(?:,{_ITEM})+)(?=[)\]])"
    rf"|(\bVALUES\s*+)({_ROW.pattern}(?>(?:\s*+,\s*+{_ROW.pattern})*))",
    re.IGNORECASE | re.DOTALL,
)
# Each starts with a fixed character, which is searched for much faster than a choice.
_TRIGGERS = tuple(
    map(
        re.compile,
        (r"0(?<!\w0)\s*+,[^,()]*+,", r"'\s*+,[^,()]*+,", r"\)\s*+,\s*+\(", r"::\w++\s*+,"),
    )
)


def _shorter(found: re.Match[str]) -> str:
    if not found[2]:
        return found[1] or found[0]
    # One row is kept of equal rows, and of constant rows with the same number of values.
    rows: dict[str | int, str] = {}
    for row in dict.fromkeys(_ROW.findall(found[3])):
        if _CONSTANT_ROW.fullmatch(row):
            rows.setdefault(row.count(","), row)
        else:
            rows[row] = row
    return found[2] + ", ".join(rows.values())


def collapsed(shape: str) -> str:
    """`shape` holds no literal but the placeholders '?' and 0."""
    for trigger in _TRIGGERS:
        if trigger.search(shape):
            return _LISTS.sub(_shorter, shape)
    return shape
