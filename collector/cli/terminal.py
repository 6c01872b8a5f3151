"""Printing results. Names and SQL come from users, so they are never read as markup."""

import json
import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

# In a command's `Context.meta`: whether an error is to be printed as JSON too.
WANTS_JSON = "wants_json"
_NARROWEST_COLUMN = 20
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep_lines: bool = False) -> str:
    """The text with every character that could steer a terminal written as an escape."""

    def escape(found: re.Match[str]) -> str:
        if keep_lines and found[0] in "\n\t":
            return found[0]
        return found[0].encode("unicode_escape").decode()

    return _CONTROL.sub(escape, text)


def say(line: str = "") -> None:
    print(printable(line))


def say_wrapped(text: str, indent: str = "", hanging: str | None = None) -> None:
    """Breaks lines at spaces alone, so that a name can be copied whole."""
    later = indent if hanging is None else hanging
    wrapper = textwrap.TextWrapper(
        _width(), indent, later, break_long_words=False, break_on_hyphens=False
    )
    print(wrapper.fill(printable(text)))


def _width() -> int:
    return shutil.get_terminal_size().columns


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never cut or wrapped, so that a name can be copied whole."""
    cells = [list(header)]
    cells += [["" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    widths = [max(len(row[i]) for row in cells) for i in range(len(header))]
    for row in cells:
        print("  ".join(c.ljust(width) for c, width in zip(row, widths, strict=True)).rstrip())


# The header, the rows, and what to say below them.
Table = tuple[Sequence[str], Sequence[Sequence[str]], str | None]


def print_tables(tables: Sequence[Table]) -> bool:
    """Whether any had rows."""
    filled = [table for table in tables if table[1]]
    for position, (header, rows, remark) in enumerate(filled):
        if position:
            say()
        print_table(header, rows)
        if remark:
            say(remark)
    return bool(filled)


def print_fitted(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A table within the terminal's width. Its last column wraps; where even that leaves too
    little room, each row's other cells go below its first."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    *widths, _ = (max(map(len, column)) + 2 for column in zip(*cells, strict=True))
    last = [row[-1] for row in cells]
    longest_word = max(len(word) for cell in last for word in cell.split())
    needed = max(longest_word, min(max(map(len, last)), _NARROWEST_COLUMN))
    if sum(widths) + needed <= _width():
        for row in cells:
            say_wrapped(row[-1], "".join(map(str.ljust, row, widths)), " " * sum(widths))
        return
    say(header[0])
    for first, *others in cells[1:]:
        say_wrapped(first, hanging="  ")
        said = (f"{name.lower()}: {cell}" for name, cell in zip(header[1:], others, strict=True))
        say_wrapped("; ".join(said), "    ")
