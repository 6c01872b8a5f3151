"""Who reads what, and what nobody reads."""

from typing import Literal

from fastapi import APIRouter, Request

from collector.api.callers import Member
from collector.api.parameters import Asked, Cursor, Moment, NodeLimit, SearchText, micros
from collector.graph.names import find
from collector.graph.permissions.transaction import Paging
from collector.graph.questions.unused import USUAL_ITEMS, unused
from collector.graph.questions.usage import usage
from collector.graph.replies.usage import Unused, Usage

router = APIRouter(tags=["Ask"])


@router.get("/usage")
def get_usage(request: Request, caller: Member, named: Asked, since: Moment = None) -> Usage:
    """Who reads this table or column, how often, and when last."""
    with caller.asking() as tx:
        return usage(tx, find(tx, named), micros(request, since, "since"))


@router.get("/unused")
def get_unused(
    request: Request,
    caller: Member,
    pattern: SearchText = None,
    since: Moment = None,
    level: Literal["table", "column"] = "table",
    limit: NodeLimit = USUAL_ITEMS,
    cursor: Cursor = None,
) -> Unused:
    """The tables or columns that nobody reads, and that feed nothing that is read or leaves."""
    start, paging = micros(request, since, "since"), Paging(int(cursor or 0), limit)
    with caller.asking() as tx:
        return unused(tx, pattern, start, of_columns=level == "column", paging=paging)
