"""What a finished read makes out of date: lineage, problems, checks and tags that it left out."""

from collections.abc import Callable, Collection

from collector.model.connector import Snapshot, record_id
from collector.model.records import Origin
from collector.store.admin.annotations import mark_warehouse_tags, withdraw_annotations
from collector.store.admin.checks import remove_unlisted_checks
from collector.store.db import Db
from collector.store.merge.flows import Writer
from collector.store.merge.static_lineage import unread_places, withdraw_unread
from collector.store.state.problems import mend_covered, places_not_understood


def retire_outdated(
    db: Db,
    writer: Writer,
    feed: Snapshot,
    *,
    is_whole: bool,
    kept: Collection[str],
    owner_key: Callable[[str], int],
) -> None:
    """`kept` has the ids that the read left out as unchanged."""

    def was_read(place: str) -> bool:
        if place in kept:
            return False
        return is_whole or bool(feed.covers and feed.covers(place))

    mend_covered(db, writer, feed.relation, was_read)
    withdraw_annotations(db, writer, feed.relation, was_read)
    if feed.warehouse_tags:
        mark_warehouse_tags(db, writer, feed.relation)
    standing = set(map(owner_key, kept))
    if feed.origin is Origin.CODE:
        # A file that cannot be read may still say all that it said before.
        unclear = places_not_understood(db, writer, feed.relation)
        standing |= {owner_key(id_) for place in unclear for id_ in (place, record_id(place))}
    if is_whole:
        withdraw_unread(db, writer, feed.relation, standing)
        remove_unlisted_checks(db, writer, feed.relation)
    elif feed.covers and feed.origin is Origin.CODE:
        unread = unread_places(db, writer, feed.relation)
        standing |= {owner for owner, place in unread if not was_read(place)}
        withdraw_unread(db, writer, feed.relation, standing)
