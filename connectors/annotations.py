"""Feeds of tags and descriptions. Lineage does not need them, so a missing grant fails none."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from collector.model.plugin import TAGS_NOT_READ, ConnectorError, Notice, Record, Snapshot
from connectors.warehouse import NotGranted, UnknownColumn

Read = Callable[[], Iterable[Record]]
Covers = Callable[[str], bool]
Refusals = tuple[type[ConnectorError], ...]


def annotation_feed(
    relation: str,
    read: Read,
    *,
    has_tags: bool,
    covers: Covers = lambda _name: True,
    refusals: Refusals = (NotGranted, UnknownColumn),
) -> Snapshot:
    """A refusal is a notice, and withdraws nothing. `covers` tells which tables a read saw."""
    was_refused = False

    def records(_since: datetime | None) -> Iterator[Record]:
        nonlocal was_refused
        was_refused = False
        try:
            yield from read()
        except refusals as error:
            was_refused = True
            yield not_read(relation, error, has_tags=has_tags)

    return Snapshot(
        relation,
        records,
        partial=True,
        covers=lambda name: not was_refused and covers(name),
        warehouse_tags=has_tags,
    )


def not_read(what: str, error: ConnectorError, *, has_tags: bool = True) -> Notice:
    kept = "tags" if has_tags else "descriptions"
    message = f"{what} could not be read ({error}), so the stored {kept} stay as they are."
    remedy = f" Remedy: {error.remedy}" if error.remedy else ""
    return Notice(TAGS_NOT_READ if has_tags else "descriptions_not_read", message + remedy)


def first_notice(feed: Snapshot) -> str | None:
    """For `lineage check`: runs the feed's real queries."""
    notices = (record.message for record in feed.read(None) if isinstance(record, Notice))
    return next(notices, None)
