"""A small recent sample of each relation, understood as a sync would and stored nowhere."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from collector.model.connector import (
    Export,
    Feed,
    History,
    InputError,
    LoginError,
    Snapshot,
    Window,
    WindowTooLarge,
)
from collector.model.records import Record
from collector.model.times import from_micros, to_micros, utc_now
from collector.settings.schema import Settings
from collector.sync.dry_run import DryRun
from collector.sync.report import Counts
from collector.sync.run import described
from collector.sync.sources import Source
from collector.workers.workers import Workers

_SAMPLE_ROWS = 200
_LONGEST_WINDOW = timedelta(days=1)
_SHORT_WINDOW = timedelta(minutes=10)
_NO_EXECUTIONS = "nothing ran in that time, or the login may not see what did"


@dataclass(slots=True)
class Sample:
    relation: str
    rows: int = 0
    understood: int = 0
    # The relation has more rows than were read.
    more: bool = False
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    remedy: str | None = None


def sample_source(source: Source, settings: Settings, workers: Workers) -> Iterator[Sample]:
    """A sample for each relation, up to the first that shows that none of the rest can work."""
    now = to_micros(utc_now())
    dry_run = DryRun(source, settings, workers, None, now)
    with closing(source.connector):
        for feed in source.connector.feeds():
            if isinstance(feed, Snapshot) and (feed.is_gone or not feed.sampled):
                continue
            try:
                records = _recent(feed, source, from_micros(now))
                counts = Counts()
                for plan in dry_run.plans(feed, records[:_SAMPLE_ROWS]):
                    counts.add(plan.counts)
                sample = _summary(feed, source, counts, more=len(records) > _SAMPLE_ROWS)
            except Exception as error:
                remedy = getattr(error, "remedy", None)
                yield Sample(feed.relation, error=described(error, source), remedy=remedy)
                if isinstance(error, LoginError | InputError):
                    return
            else:
                yield sample


def _recent(feed: Feed, source: Source, now: datetime) -> list[Record]:
    if isinstance(feed, Snapshot):
        return _first(feed.read(None))
    if isinstance(feed, Export):
        return _first(feed.read())
    length = min(source.settings.slice or feed.slice, _LONGEST_WINDOW)
    try:
        return _first(feed.read(_window(feed, length, now)))
    except WindowTooLarge:
        return _first(feed.read(_window(feed, min(length / 2, _SHORT_WINDOW), now)))


def _window(feed: History, length: timedelta, now: datetime) -> Window:
    """A short window ends where the relation has caught up, or it would always be empty."""
    end = now if length > 2 * feed.delay else now - feed.delay
    return Window(end - length, end)


def _first(records: Iterable[Record]) -> list[Record]:
    return list(islice(records, _SAMPLE_ROWS + 1))


def _summary(feed: Feed, source: Source, counts: Counts, *, more: bool) -> Sample:
    rows = counts.read + counts.assets + counts.annotations
    warnings = [notice.message for notice in counts.notices]
    if not rows and (cause := _why_empty(feed, source)):
        warnings.append(f"no rows came: {source.without_secrets(cause)}")
    if counts.problem:
        warnings += [
            f"{p.code} ({p.rows}), as in {p.statement_id}: {p.message}" for p in counts.problems
        ]
    return Sample(feed.relation, rows, rows - counts.problem, more, warnings)


def _why_empty(feed: Feed, source: Source) -> str | None:
    """None where a relation may well be empty. A connector need not have the method."""
    if explain := getattr(source.connector, "why_empty", None):
        cause: str | None = explain(feed.relation)
        return cause
    return _NO_EXECUTIONS if isinstance(feed, History) else None
