"""The log's times, which end in a zone's abbreviation."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones


def session_began(session: str) -> datetime:
    """A session's id is its start in seconds since 1970 and its process id, both in hex."""
    return datetime.fromtimestamp(int(session.partition(".")[0], 16), UTC)


def log_time(text: str, session: str, session_start: str) -> datetime:
    """Raises ValueError if it is no time, or its zone cannot be told.

    An abbreviation is ambiguous: IST is India's, Ireland's and Israel's. But each record has its
    session's start twice, in local time and in the id, and the difference is the offset.
    """
    local, _, abbreviation = text.rpartition(" ")
    if abbreviation in ("UTC", "GMT"):
        return datetime.fromisoformat(local + "Z")
    zone = _zone(abbreviation, local[:10], session, session_start)
    return datetime.fromisoformat(local).replace(tzinfo=zone).astimezone(UTC)


@lru_cache(4096)
def _zone(abbreviation: str, day: str, session: str, session_start: str) -> tzinfo:
    local, _, at_start = session_start.rpartition(" ")
    offset = datetime.fromisoformat(local + "Z") - session_began(session)
    if abbreviation == at_start:
        return timezone(offset)
    # The clocks, or log_timezone, changed during the session.
    now, before = _offsets(abbreviation, day), _offsets(at_start, local[:10])
    same_zone = {now[zone] for zone in now if before.get(zone) == offset}
    found = same_zone or set(now.values())
    if len(found) == 1:
        return timezone(found.pop())
    raise ValueError(f"the zone {abbreviation} is not known; set log_timezone = 'UTC'")


@lru_cache(64)
def _offsets(abbreviation: str, day: str) -> dict[str, timedelta]:
    """The zones that use the abbreviation at the start or end of that day, with its offset."""
    midnight = datetime.fromisoformat(day)
    return {
        name: moment.utcoffset() or timedelta()
        for name in available_timezones()
        for days in (0, 1)
        if (moment := (midnight + timedelta(days)).replace(tzinfo=ZoneInfo(name))).tzname()
        == abbreviation
    }
