"""Which stretch of history to read, and what that does to the cursor. Pure."""

from datetime import datetime, timedelta
from typing import NamedTuple

from collector.model.connector import History, Window
from collector.model.records import Notice
from collector.model.times import from_micros, iso, to_micros
from collector.settings.schema import SourceSettings
from collector.store.state.progress import Cursor

# A warehouse may refuse a time that passes out of its retention while the query waits.
_RETENTION_MARGIN = timedelta(minutes=10)


class NextRead(NamedTuple):
    window: Window
    # The cursor to move: None when there is none yet, or when it lies beyond the retention.
    cursor: Cursor | None
    gap: Notice | None


def next_read(
    feed: History,
    settings: SourceSettings,
    cursor: Cursor | None,
    now: datetime,
    since: datetime | None,
    until: datetime | None,
) -> NextRead:
    end = min(until or now, now)
    needed = since or (from_micros(cursor.position) if cursor else None)
    overlap = feed.delay if settings.overlap is None else settings.overlap
    start = since or (needed - overlap if needed else end - settings.lookback)
    gap = None
    if feed.retention is not None:
        oldest = now - feed.retention + _RETENTION_MARGIN
        if needed is not None and needed < oldest:
            lost = f"from {iso(to_micros(needed))} to {iso(to_micros(min(oldest, end)))}"
            message = f"history {lost} is older than the {feed.retention.days} days that are kept"
            gap = Notice("history_gap", f"{message}, and could not be read")
            cursor = cursor if since else None
        start = max(start, oldest)
    return NextRead(Window(start, end), cursor, gap)


def advanced(cursor: Cursor | None, relation: str, read: Window) -> Cursor:
    """A cursor only ever spans history that was read without a gap."""
    start, end = to_micros(read.start), to_micros(read.end)
    if cursor is None:
        return Cursor(relation, "history", start, end)
    if start > cursor.position or end < cursor.start:
        return cursor
    return cursor._replace(start=min(start, cursor.start), position=max(end, cursor.position))
