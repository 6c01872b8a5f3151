"""Reading events from a file: one event, an array or JSON Lines, gzipped or not."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

from collector.exchange.openlineage.fields import parse_json
from collector.model.text import DAMAGED_GZIP, unzipped

_SPACE = re.compile(r"[\s\ufeff\x1a\x1e]*")
_LINES_TO_TELL_BY = 3


class Entry(NamedTuple):
    """An event's JSON, or why there is none at this place."""

    place: str
    body: Any = None
    error: str | None = None


def entries_in(stream: io.BufferedReader) -> Iterator[Entry]:
    """JSON Lines are streamed, and a bad line loses no other. Other files are read whole."""
    causes: list[object] = []

    def lines() -> Iterator[str]:
        try:
            yield from _as_text(stream)
        except (OSError, *DAMAGED_GZIP) as error:
            causes.append(error)
        except UnicodeError:
            causes.append("it is not UTF-8 or UTF-16 text")

    yield from _entries(lines())
    yield from (Entry("", error=f"cannot read all of it: {cause}") for cause in causes)


def _as_text(stream: io.BufferedReader) -> IO[str]:
    data = unzipped(stream)
    # A wrong byte is kept, to be reported with its line.
    return io.TextIOWrapper(data, json.detect_encoding(data.peek(4)), "surrogateescape")


def _entries(lines: Iterator[str]) -> Iterator[Entry]:
    numbered = enumerate(lines, 1)
    head: list[tuple[int, str]] = []
    filled: list[str] = []
    for number, line in numbered:
        head.append((number, line))
        filled += [line] if _trimmed(line) else []
        if len(filled) == _LINES_TO_TELL_BY:
            break
    is_array = bool(filled) and _trimmed(filled[0]).startswith("[")
    if any(map(_is_whole, filled[:1] if is_array else filled)):
        for number, line in chain(head, numbered):
            yield from _values(line, number)
    else:
        yield from _values("".join(line for _, line in chain(head, numbered)), 1)


def _trimmed(line: str) -> str:
    return line.strip().strip("\ufeff\x1a\x1e")


def _is_whole(line: str) -> bool:
    try:
        return not line[0].isspace() and isinstance(parse_json(_trimmed(line)), dict | list)
    except ValueError:
        return False


def _values(text: str, line: int) -> Iterator[Entry]:
    """Any number of JSON values, one after the other, that start on `line`."""
    decoder, position, counted = json.JSONDecoder(strict=False), 0, 0
    while (position := _past_space(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, end = decoder.raw_decode(text, position)
            text[position:end].encode()
        except json.JSONDecodeError as error:
            line += text.count("\n", position, min(error.pos, len(text.rstrip())))
            yield Entry(f"line {line}", error=f"not JSON: {error.msg}")
            return
        except UnicodeEncodeError:
            yield Entry(f"line {line}", error="not UTF-8 text")
            return
        except (RecursionError, ValueError):
            yield Entry(f"line {line}", error="not JSON that can be read: too deep or too long")
            return
        if isinstance(value, list):
            yield from (Entry(f"event {n}", body) for n, body in enumerate(value, 1))
        else:
            yield Entry(f"line {line}", value)
        position = end


def _past_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position
