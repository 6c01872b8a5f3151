"""One search over everything that has a name."""

from collector.graph.permissions.transaction import Paging, Transaction
from collector.graph.questions.assets import search_assets, search_columns
from collector.graph.questions.jobs import search_jobs
from collector.graph.replies.search import Matches
from collector.store.reads.assets import Search


def search_all(tx: Transaction, search: Search, paging: Paging) -> Matches:
    """The filters describe assets, so with any of them no job matches."""
    is_narrowed = search != Search(search.text)
    return {
        "assets": search_assets(tx, search, paging),
        "columns": search_columns(tx, search, paging),
        "jobs": {"items": [], "next": None}
        if is_narrowed
        else search_jobs(tx, search.text, None, paging),
    }
