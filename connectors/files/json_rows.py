"""Rows of JSON Lines, of a JSON array, or of objects one after another. All are streamed."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import orjson

from collector.model.plugin import InputError
from connectors.files.decoding import TextFile
from connectors.files.envelopes import unwrapped
from connectors.files.rows import CHATTER, BadRow, Fields, NoTable, Numbered

_PIECE = 1 << 16
_ROWS_TO_FIND_KEYS = 100

_REMARK = rf"(?://|#).*|{CHATTER}"
_OPENING = r'(?=\{\s*["}]|\[\s*(?:[\[\]{"]|\d+\s*[,\]]))'
_START = re.compile(rf"(?:\s*+(?>{_REMARK}))*+\s*+{_OPENING}")
_LATER_START = re.compile(rf"(?:.*+\n){{1,50}}?[ \t]*+{_OPENING}")
_IS_REMARK = re.compile(_REMARK)
_OBJECT_ON_A_LINE = re.compile(r"^\{.*\}[ \t,]*$", re.MULTILINE)
_ARRAY_OF_LINES = re.compile(r"\[ *\n\s*\{.*\} *,\n\s*\{")
_LAST_COMMA = re.compile(r",\s*\}$")
_HIGH_SURROGATE, _LOW_SURROGATE = r"\\u[dD][89abAB]\w\w", r"\\u[dD][c-fC-F]\w\w"
_SURROGATES = re.compile(
    rf"(?P<whole>\\\\|{_HIGH_SURROGATE}{_LOW_SURROGATE})|{_HIGH_SURROGATE}|{_LOW_SURROGATE}"
)


def json_start(head: str, *, below_other_text: bool = False) -> int | None:
    """Where the JSON begins, if it does."""
    found = (_LATER_START if below_other_text else _START).match(head)
    return found.end() if found else None


class JsonTable:
    def __init__(self, file: TextFile, head: str) -> None:
        """`head` is the start of the JSON."""
        self.file = file
        self._by_line = bool(
            _OBJECT_ON_A_LINE.search(head) if head.startswith("{") else _ARRAY_OF_LINES.match(head)
        )
        self.header: list[str] = []
        self.header_line = 1
        self._read_keys()

    def rows(self, fields: Fields) -> Iterator[Numbered]:
        @lru_cache(maxsize=1024)
        def renames(keys: tuple[str, ...]) -> list[tuple[str, str]] | None:
            """None where the keys are just the fields, which spares a copy of each row."""
            pairs = [(field, keys[place]) for field, place in fields.places(keys).items()]
            return None if set(pairs) == {(key, key) for key in keys} else pairs

        for line, value in self._values():
            if not isinstance(value, dict):
                bad = value if isinstance(value, BadRow) else BadRow("the row is no JSON object")
                yield line, bad
                continue
            pairs = renames(tuple(value))
            yield line, value if pairs is None else {field: value[key] for field, key in pairs}

    def _read_keys(self) -> None:
        """Writers leave out keys whose value is null, so one row does not show them all."""
        keys: dict[str, None] = {}
        first_bad = None
        for count, (line, value) in enumerate(self._values()):
            if isinstance(value, dict):
                self.header_line = self.header_line if keys else line
                keys |= dict.fromkeys(value)
            elif first_bad is None:
                cause = value if isinstance(value, BadRow) else "the rows are not JSON objects"
                first_bad = f"{self.file.path}, line {line}: {cause}."
            if count == _ROWS_TO_FIND_KEYS:
                break
        if first_bad and not keys:
            raise NoTable(first_bad)
        self.header = list(keys)

    def _values(self) -> Iterator[tuple[int, Any]]:
        values = _by_line(self.file) if self._by_line else _in_sequence(self.file)
        first = list(islice(values, 1))
        if not first or unwrapped(first[0][1]) is None:
            return chain(first, values)
        pages = chain(first, values)
        return ((line, row) for line, page in pages for row in _rows_of_page(page))


def _rows_of_page(page: Any) -> list[Any]:
    rows = unwrapped(page)
    return [page] if rows is None else rows


def _by_line(file: TextFile) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(), 1):
        try:
            yield number, orjson.loads(line)
        except orjson.JSONDecodeError:
            text = line.strip().strip("[],")
            if text and not _IS_REMARK.fullmatch(text):
                yield number, _lenient(text)


def _lenient(text: str) -> Any:
    """Takes NaN, a last comma and half an emoji, which orjson refuses."""
    try:
        return json.loads(_whole_characters(_LAST_COMMA.sub("}", text)), strict=False)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        return BadRow(f"invalid JSON ({cause})")
    except (RecursionError, ValueError):
        return BadRow("the JSON is nested too deeply, or has a number that is too long")


def _whole_characters(text: str) -> str:
    """A text that was cut in the middle of an emoji has half of it, which could not be stored."""
    return _SURROGATES.sub(lambda found: found["whole"] or "\ufffd", text)


def _pieces(file: TextFile) -> Iterator[str]:
    """Lines, with long ones in pieces. None ends within an escape, or within an emoji's two."""
    pieces = file.lines(longest=_PIECE)
    for piece in pieces:
        while "\\" in piece[-6:] and piece[-1] not in "\r\n" and (more := next(pieces, "")):
            piece += more
        yield piece


def _in_sequence(file: TextFile) -> Iterator[tuple[int, Any]]:
    """Objects, passing over the brackets and commas between them."""
    # Most exports have a row to a line, and need not wait for this library to load.
    from json_stream import to_standard_types
    from json_stream.base import StreamingJSONBase, TokenType
    from json_stream.iterators import ensure_file
    from json_stream.select_tokenizer import default_tokenizer

    line, piece, row_line = 1, "", None

    def without_remarks() -> Iterator[str]:
        nonlocal line, piece
        starts_line = True
        for piece in _pieces(file):
            if not (starts_line and _IS_REMARK.fullmatch(piece.strip())):
                yield _whole_characters(piece)
            starts_line = piece.endswith(("\n", "\r"))
            line += starts_line
        piece = ""

    pieces = without_remarks()
    tokens = default_tokenizer(ensure_file(pieces), buffering=_PIECE, correct_cursor=False)
    try:
        for kind, token in tokens:
            if kind != TokenType.OPERATOR:
                yield line, token
            elif token not in "[],":
                row_line = line
                row = StreamingJSONBase.factory(token, tokens, persistent=False)
                yield row_line, to_standard_types(row)
                row_line = None
    except ValueError:
        if any("{" in rest for rest in chain([piece], pieces)):
            # Any number of rows may follow, and they cannot be told apart.
            raise InputError(f"{file.path}, line {line}: invalid JSON.") from None
        if row_line:
            yield row_line, BadRow("invalid JSON, or the file ends inside this row")
