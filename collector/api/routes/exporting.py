"""Streaming edges out."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from collector.api.callers import Member
from collector.api.parameters import LARGEST_ID, NodeLimit, Viewed
from collector.exchange.exports import FORMATS, find_format
from collector.exchange.openlineage.renaming import Renaming
from collector.graph.questions.edges import select_edges, select_listed
from collector.graph.walking.walks import MOST_NODES
from collector.model.edges import Level
from collector.model.errors import UsageError

router = APIRouter(tags=["Ask"])

_HEADERS = {
    "X-Lineage-Hidden-Edges": "Edges that the token's patterns hid.",
    "X-Lineage-Left-Out-Edges": "Edges next to the view that its `limit` cut off.",
}
_DESCRIBED = {
    "description": "The edges.",
    "content": {each.media_type: {} for each in FORMATS.values()},
    "headers": {
        name: {"description": meaning, "schema": {"type": "integer"}}
        for name, meaning in _HEADERS.items()
    },
}


class _Download(StreamingResponse):
    """Holds its transaction until the reply ends, also when the reader goes away."""

    held: ExitStack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.held:
            await super().__call__(scope, receive, send)


@router.get("/export", response_class=StreamingResponse, responses={200: _DESCRIBED})
def export(
    caller: Member,
    view: Viewed,
    format: Annotated[str, Query(json_schema_extra={"enum": [*FORMATS]})] = "jsonl",
    level: Annotated[Level | None, Query(description="Diagrams default to `table`.")] = None,
    limit: NodeLimit = MOST_NODES,
    edge: Annotated[
        list[Annotated[int, Field(ge=0, le=LARGEST_ID)]] | None,
        Query(max_length=4000, description="Just these edges, with their column edges."),
    ] = None,
    all_evidence: Annotated[bool, Query(description="Not only each edge's latest.")] = False,
    case: Annotated[
        list[str] | None,
        Query(max_length=100, description="For `openlineage`: `lower`, or `snowflake=lower`."),
    ] = None,
    map_namespace: Annotated[
        list[str] | None, Query(max_length=100, description="For `openlineage`: `OURS=THEIRS`.")
    ] = None,
) -> StreamingResponse:
    """The edges of a view, given as to `/graph`; without `asset` or `job`, all edges."""
    if edge and (view.centre or view.job):
        raise UsageError("give either edges, or an asset or job")
    chosen = find_format(format, Renaming.typed(case or (), map_namespace or ()))
    with ExitStack() as held:
        tx = held.enter_context(caller.asking())
        level = level or chosen.usual_level
        if edge:
            selection = select_listed(tx, edge, view.wanted, level)
        else:
            selection = select_edges(tx, replace(view, limit=limit), level)
        counts = map(str, (selection.hidden, selection.left_out))
        headers = dict(zip(_HEADERS, counts, strict=True))
        headers["Content-Disposition"] = f'attachment; filename="lineage.{chosen.suffix}"'
        chunks = chosen.chunks(replace(selection, with_all_evidence=all_evidence))
        download = _Download(chunks, 200, headers, chosen.media_type)
        download.held = held.pop_all()
    return download
