"""The tags in use, and where they were put."""

from collector.graph.permissions.transaction import Paging, Transaction
from collector.graph.replies.lineage import Page
from collector.graph.replies.tags import TagCount
from collector.store.reads.annotations import tag_counts


def tags_in_use(tx: Transaction, text: str | None = None) -> list[TagCount]:
    """By name, those that are set on what the caller may see, and that hold every word."""
    counts, words = tag_counts(tx.db, tx.access.patterns), (text or "").casefold().split()
    return [
        {"tag": tag, "places": counts.get((tag, False), 0), "stops": counts.get((tag, True), 0)}
        for tag in sorted({tag for tag, _ in counts})
        if all(word in tag for word in words) and tx.allowed(tag)
    ]


def list_tags(tx: Transaction, text: str | None, paging: Paging) -> Page[TagCount]:
    return paging.page(tags_in_use(tx, text)[paging.offset :][: paging.fetch], list)
