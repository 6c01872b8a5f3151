"""Pieces of the SQL that this connector sends."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from connectors.warehouse import literal, quoted

ACCOUNT_USAGE = "SNOWFLAKE.ACCOUNT_USAGE"
# A bound datetime loses its zone on the way, so times travel as epoch milliseconds.
TIME = "TO_TIMESTAMP_LTZ(?, 3)"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_PLAIN = re.compile(r"[A-Z_][A-Z0-9_$]*")


def to_millis(moment: datetime) -> int:
    """Rounded up, so that half-open windows still meet."""
    return -((_EPOCH - moment) // _MILLISECOND)


def from_millis(millis: int | None) -> datetime | None:
    return None if millis is None else _EPOCH + int(millis) * _MILLISECOND


def millis_of(column: str) -> str:
    return f"DATE_PART(EPOCH_MILLISECOND, {column})"


def within(column: str) -> str:
    """Takes two binds: a window's start and end."""
    return f"{column} >= {TIME} AND {column} < {TIME}"


def spelled(*parts: str) -> str:
    """A name for a person to read or paste: quoted only where it must be."""
    return ".".join(part if _PLAIN.fullmatch(part) else quoted(part) for part in parts)


def literals(texts: Iterable[str]) -> str:
    return "(" + ", ".join(map(literal, texts)) + ")"


_PART = r'(?:[\w$]++|"(?:[^"]|"")++")'
_CREATES_TEMPORARY = re.compile(
    r"(?:\s|--[^\n]*+|//[^\n]*+|/\*.*?\*/)*+create\s+(?:or\s+(?:replace|alter)\s+)?(?:secure\s+)?"
    r"(?:(?:local|global)\s+)?(?:temp|temporary|volatile)\s+"
    rf"(?:(?:table|view)\s+(?:if\s+not\s+exists\s+)?({_PART}(?:\.{_PART}){{0,2}})(?=[\s(]))?",
    re.IGNORECASE | re.DOTALL,
)


def creates_temporary(text: str | None) -> bool:
    """Snowflake flags neither temporary views nor temporary objects in ACCESS_HISTORY."""
    return _CREATES_TEMPORARY.match(text or "") is not None


def temporary_name(text: str) -> str | None:
    """The name, as written, of the temporary table or view that the text creates."""
    found = _CREATES_TEMPORARY.match(text)
    return found[1] if found else None
