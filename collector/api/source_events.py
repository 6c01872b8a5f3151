"""A warehouse's own events in."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from fastapi import APIRouter, FastAPI, Request
from typing_extensions import TypedDict

from collector.api.callers import Manager
from collector.api.event_bodies import Posted, takes
from collector.exchange.posted_events import PostedEvents
from collector.graph.errors import Forbidden


class Stored(TypedDict):
    status: Literal["success"]


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with app.state.posted_events:
        yield


router = APIRouter(tags=["Events"], lifespan=_lifespan)


@router.post("/sources/{name}/events", openapi_extra=takes({"type": "object"}))
def receive_source_event(request: Request, caller: Manager, name: str, body: Posted) -> Stored:
    """One event of the source's warehouse, such as Trino's HTTP event listener posts.

    It is stored before the reply is sent. Sending it again changes nothing.
    """
    if caller.access.is_limited:
        raise Forbidden("a warehouse's events may name any table; use a token without patterns")
    events: PostedEvents = request.app.state.posted_events
    events.receive(name, body.decoded())
    return {"status": "success"}
