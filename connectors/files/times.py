"""Timestamps as the warehouses' consoles, drivers and spreadsheets spell them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo

from connectors.files.rows import BadRow, word

DateOrder: TypeAlias = Literal["day-first", "month-first"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_YEARS = range(2000, 2100)
# Hours from UTC. CST, IST and BST each name several zones, and are left out.
_ZONES = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4},
    **{"SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}

_NUMBER = re.compile(r"\d{1,20}(?:\.\d{1,20})?(?:[eE]\+?\d{1,2})?")
_CLOCK = re.compile(
    r"(?:[T_\s,]|\bat\b)+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(?:([AP])\.?M\b\.?)?\s*(.*)",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-])(\d\d?):?(\d\d)?(?:\s*[(\[]?[A-Za-z].*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")


class AmbiguousDate(Exception):
    """A date such as 01/02/2026, in a file that does not show which number is the day."""


class TimeReader:
    """Reads one file's times. `find_order` is asked once, when a date first needs it."""

    def __init__(self, zone: tzinfo, find_order: Callable[[], DateOrder | None]) -> None:
        self._zone = zone
        self._find_order = lru_cache(find_order)

    def read(self, value: object) -> datetime | None:
        moment = _iso(value)
        if moment is None:
            text = word(value)
            if text is None:
                return None
            moment = self._spelled(text)
        if moment.year not in _YEARS:
            # Snowflake gives a running query the epoch for its end.
            if abs(moment.replace(tzinfo=UTC) - _EPOCH) < timedelta(days=1):
                return None
            raise BadRow(f"the year {moment.year} is not a time at which a query ran")
        if moment.tzinfo is UTC:
            return moment
        return (moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).astimezone(UTC)

    def _spelled(self, text: str) -> datetime:
        try:
            if _NUMBER.fullmatch(text):
                return _from_number(Decimal(text))
            return self._from_words(" ".join(text[:100].strip("\"'").split()))
        except (ValueError, ArithmeticError):
            # A cell that has slipped may hold SQL, which stays out of messages.
            form = re.sub(r"[^\W\d]", "x", re.sub(r"\d", "9", " ".join(text[:40].split())))
            raise BadRow(
                f"a value of the form {form} is not a time, such as 2026-03-01T10:00:00Z"
            ) from None

    def _from_words(self, text: str) -> datetime:
        clock = _CLOCK.search(text)
        if clock is None:
            return datetime(*self._date(text))  # noqa: DTZ001
        hour, minute, second, fraction, half, zone = clock.groups()
        hours = int(hour) % 12 + 12 * (half in "Pp") if half and int(hour) <= 12 else int(hour)
        micros = int((fraction or "")[:6].ljust(6, "0"))
        year, month, day = self._date(text[: clock.start()])
        return datetime(year, month, day, hours, int(minute), int(second or 0), micros, _zone(zone))

    def _date(self, text: str) -> tuple[int, int, int]:
        found = _YEAR_LAST.fullmatch(text)
        if found is None:
            return _certain_date(text)
        day, month = int(found[1]), int(found[3])
        if day != month:
            # Where dates are written with dots, the day comes first.
            order = self._find_order() or ("day-first" if found[2] == "." else None)
            if order is None:
                raise AmbiguousDate(text)
            if order == "month-first":
                day, month = month, day
        return int(found[4]) + (2000 if len(found[4]) == 2 else 0), month, day


@lru_cache(maxsize=4096)
def _certain_date(text: str) -> tuple[int, int, int]:
    """dateutil guesses what a text leaves open, so it must give one date under two assumptions."""
    from dateutil.parser import parse

    one = parse(text, default=datetime(2000, 1, 1), ignoretz=True)  # noqa: DTZ001
    other = datetime(2004, 3, 3)  # noqa: DTZ001
    day_first = not text[:4].isdigit()
    if one.time() != time() or one != parse(text, default=other, ignoretz=True, dayfirst=day_first):
        raise ValueError(text)
    return one.year, one.month, one.day


def date_order(values: Iterable[object]) -> DateOrder | None:
    """The order that the dates prove by a day above 12, unless they prove both."""
    proven: set[DateOrder] = set()
    for value in values:
        found = _YEAR_LAST.match(value.strip()) if isinstance(value, str) else None
        if found and int(found[1]) > 12 >= int(found[3]):
            proven.add("day-first")
        elif found and int(found[3]) > 12 >= int(found[1]):
            proven.add("month-first")
    return proven.pop() if len(proven) == 1 else None


def _iso(value: object) -> datetime | None:
    # Python would also take some long numbers for dates without dashes.
    if not isinstance(value, str) or value[4:5] != "-":
        return None
    try:
        return datetime.fromisoformat(value.replace(" UTC", "Z"))
    except ValueError:
        return None


def _from_number(number: Decimal) -> datetime:
    """Days as a spreadsheet counts them, or seconds down to nanoseconds since 1970."""
    if 36_526 <= number < 73_051:
        days = timedelta(milliseconds=round(number * 86_400_000))
        return (_SPREADSHEET_EPOCH + days).replace(tzinfo=None)
    for per_second in (1, 10**3, 10**6, 10**9):
        if 946_684_800 <= number / per_second < 4_102_444_800:
            return _EPOCH + timedelta(microseconds=int(number * 10**6 / per_second))
    raise ValueError(number)


@lru_cache(maxsize=64)
def _zone(text: str) -> tzinfo | None:
    if not text:
        return None
    if text.upper() in _ZONES:
        return timezone(timedelta(hours=_ZONES[text.upper()]))
    if offset := _OFFSET.fullmatch(text):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    return named_zone(text)


def named_zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("is not a time zone, such as UTC or Europe/Berlin") from None
