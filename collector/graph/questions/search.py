"""One search over everything that has a name."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from collector.graph.permissions.transaction import Paging, Transaction
from collector.graph.questions.assets import search_assets, search_columns, without_alias
from collector.graph.questions.jobs import search_jobs
from collector.graph.replies.lineage import Page
from collector.graph.replies.search import Matches, TagMatch
from collector.store.reads import assets as stored
from collector.store.reads.assets import Search

Scope: TypeAlias = Literal["assets", "columns", "jobs", "tags"]


def search_all(
    tx: Transaction, search: Search, paging: Paging, only: Scope | None = None
) -> Matches:
    """The filters describe assets, so with any of them no job matches."""
    found: Matches = {
        "assets": {"items": [], "next": None},
        "columns": {"items": [], "next": None},
        "jobs": {"items": [], "next": None},
        "tags": {"items": [], "next": None},
    }
    if only in (None, "assets"):
        found["assets"] = search_assets(tx, search, paging)
    if only in (None, "columns"):
        found["columns"] = search_columns(tx, search, paging)
    if only in (None, "jobs") and search == Search(search.text):
        found["jobs"] = search_jobs(tx, search.text, None, paging)
    if only in (None, "tags"):
        found["tags"] = _search_tags(tx, search, paging)
    return found


def _search_tags(tx: Transaction, search: Search, paging: Paging) -> Page[TagMatch]:
    def describe(rows: Sequence[tuple[str, int, str]]) -> list[TagMatch]:
        nodes = tx.nodes(asset_id for _, asset_id, _ in rows)
        return [
            {"tag": tag, "asset": nodes[asset_id], "column": column or None}
            for tag, asset_id, column in rows
            if tx.allowed(tag)
        ]

    search = without_alias(tx, search)
    rows = stored.search_tags(tx.db, search, tx.access.patterns, paging.offset, paging.fetch)
    return paging.page(rows, describe)
