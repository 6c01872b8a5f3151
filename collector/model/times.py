"""Times are aware datetimes at the edges of the program, and whole microseconds inside."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import TypeAlias

Clock: TypeAlias = Callable[[], datetime]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

# More than a wrong time zone or a fast clock can explain.
_WELL_AHEAD = timedelta(days=1)


def utc_now() -> datetime:
    return datetime.now(UTC)


def to_micros(moment: datetime) -> int:
    # Dividing by a microsecond takes twice as long.
    span = moment - _EPOCH
    return (span.days * 86_400 + span.seconds) * 1_000_000 + span.microseconds


def span_micros(span: timedelta) -> int:
    return span // _MICROSECOND


def latest_credible(now: int) -> int:
    """Any later time in a row or an event is a mistake."""
    return now + span_micros(_WELL_AHEAD)


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


@lru_cache(maxsize=4096)
def iso(micros: int) -> str:
    """Such as 2026-03-01T10:00:00Z, with a fraction only where there is one."""
    return from_micros(micros).isoformat().replace("+00:00", "Z")


def iso_or_none(micros: int | None) -> str | None:
    return None if micros is None else iso(micros)


_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_span(text: str) -> timedelta | None:
    """A span written as 90s, 15m, 6h, 7d or 2w; None for anything else."""
    found = re.fullmatch(r"(\d{1,8}(?:\.\d+)?) ?([smhdw])", text.strip().lower())
    return timedelta(**{_UNITS[found[2]]: float(found[1])}) if found else None


def parse_moment(text: str, now: datetime, *, day_ends: bool = False) -> datetime | None:
    """An ISO date or time (UTC unless it says otherwise), or a span back from now such as 7d.

    With `day_ends`, a date alone means the end of that day. None for anything else.
    """
    try:
        if (span := parse_span(text)) is not None:
            return now - span
        parsed = datetime.fromisoformat(text)
        if day_ends and len(text) <= len("2026-03-01"):
            parsed += timedelta(days=1) - _MICROSECOND
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
