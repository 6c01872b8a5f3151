"""Keeps scans that reach `longest_statement` beyond a slice within what Databricks will answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from collector.model.plugin import Window, WindowTooLarge

_SHORTEST = timedelta(hours=1)


class ScanLimit:
    """Halving a slice leaves that reach as it is, so each refusal halves the longest scan too."""

    def __init__(self, reach: timedelta) -> None:
        self._reach = reach
        self._longest: timedelta | None = None

    @property
    def is_lowered(self) -> bool:
        return self._longest is not None

    @contextmanager
    def reading(self, window: Window) -> Iterator[None]:
        try:
            yield
        except WindowTooLarge:
            tried = self._longest or window.end - window.start + self._reach
            self._longest = max(tried / 2, _SHORTEST)
            raise

    def start_times(self, window: Window, until: datetime) -> Iterator[dict[str, datetime]]:
        """The bounds of each scan for statements that began from before `window` up to `until`."""
        start = window.start - self._reach
        while start < until:
            end = min(start + self._longest, until) if self._longest else until
            yield {"started_from": start, "started_before": end}
            start = end

    def reach(self, window: Window) -> timedelta:
        """How far one scan may go on each side of `window`."""
        if self._longest is None:
            return self._reach
        return max((self._longest - (window.end - window.start)) / 2, timedelta(0))
