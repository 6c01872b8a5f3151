"""What a `Catalog` is asked for besides a table's columns.

Each question is a name and each answer a `TableSchema`, so the parse cache records and checks
them as it does columns.
"""

from collections.abc import Iterable

from collector.model.names import AssetName
from collector.model.steps import TableSchema

_TABLES, _TABLES_AND_VIEWS = "search:tables", "search:tables and views"


def search(prefix: str, *, views: bool) -> AssetName:
    """Asks for the tables whose names start with `prefix`, such as SHOP.RAW. or p.d.sales_"""
    return AssetName(prefix, _TABLES_AND_VIEWS if views else _TABLES)


def is_search(name: AssetName) -> bool:
    return name.namespace in (_TABLES, _TABLES_AND_VIEWS)


def wants_views(question: AssetName) -> bool:
    return question.namespace == _TABLES_AND_VIEWS


def search_result(names: Iterable[str], *, listed: bool) -> TableSchema | None:
    """`listed` when a catalog lists some of them, and so can be trusted to list the others."""
    found = tuple(sorted(names))
    return TableSchema(found, complete=listed) if found else None


def url_answer(url: str | None) -> TableSchema:
    """The answer to a stage's name. An internal stage has no URL."""
    return TableSchema((url or "",))


def url_in(answer: TableSchema | None) -> str | None:
    is_known = answer is not None and answer.complete and len(answer.columns) == 1
    url = answer.columns[0] if answer and is_known else ""
    return url if AssetName(url).is_location else None


def session_stage(stage: AssetName) -> AssetName:
    """Where a session keeps a stage's URL. Under its own name, the stage would be bridged."""
    return AssetName(stage.name + "/")


def is_unanswered(name: AssetName, answer: TableSchema | None) -> bool:
    """A later catalog may answer it, although the statement has no problem to report."""
    return answer is None and (is_search(name) or (name.is_stage and name.name[-1] != "/"))
