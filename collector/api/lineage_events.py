"""OpenLineage events in."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal

from fastapi import APIRouter, FastAPI, Request
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from typing_extensions import TypedDict

from collector.api.callers import Manager
from collector.api.event_bodies import Posted, takes
from collector.api.problems import problem
from collector.exchange.openlineage.fields import BadEvent
from collector.exchange.openlineage.receiving import Receipt, Receiver
from collector.graph.errors import Forbidden
from collector.graph.permissions.transaction import Caller

_MOST_EVENTS = 10_000


class EventReceipt(TypedDict):
    """`duplicate` is true when the event said nothing new."""

    status: Literal["success"]
    duplicate: bool


class BatchSummary(TypedDict):
    received: int
    successful: int
    failed: int
    duplicates: int


class FailedEvent(TypedDict):
    index: int
    reason: str
    retriable: bool


class BatchReceipt(TypedDict):
    status: Literal["success", "partial_success"]
    summary: BatchSummary
    failed_events: list[FailedEvent]


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with app.state.receiver:
        yield


router = APIRouter(tags=["Events"], lifespan=_lifespan)


@router.post("/lineage", response_model=EventReceipt, openapi_extra=takes({"type": "object"}))
def receive_event(request: Request, caller: Manager, body: Posted) -> Response:
    """One OpenLineage run, job or dataset event. It is stored before the reply is sent."""
    events = [body.decoded()]
    if isinstance(events[0], list):
        raise HTTPException(422, "expected one event; send an array to /api/v1/lineage/batch")
    receipt = _receive(request, caller, events)
    if receipt.refused:
        return _refusal(receipt.refused[0])
    return JSONResponse(EventReceipt(status="success", duplicate=bool(receipt.duplicates)))


@router.post(
    "/lineage/batch",
    response_model=BatchReceipt,
    openapi_extra=takes({"type": "array", "items": {"type": "object"}}),
)
def receive_events(request: Request, caller: Manager, body: Posted) -> Response:
    """An array of events. The good ones are stored; if there is none, the reply is a 4xx."""
    events = body.decoded()
    if not isinstance(events, list):
        raise HTTPException(422, "expected an array of events; send one to /api/v1/lineage")
    if len(events) > _MOST_EVENTS:
        raise HTTPException(413, f"a batch holds at most {_MOST_EVENTS} events")
    received = len(events)
    receipt = _receive(request, caller, events)
    reply = _summary(received, receipt)
    if received and len(receipt.refused) == received:
        return _refusal(receipt.refused[0], failed_events=reply["failed_events"])
    return JSONResponse(reply)


def _receive(request: Request, caller: Caller, events: list[Any]) -> Receipt:
    """Empties `events` once they are read, as their JSON takes as much memory as storing them."""
    receiver: Receiver = request.app.state.receiver
    read = receiver.read(events)
    events.clear()
    request.app.state.capacity.refuse_over(read.bytes_to_store)
    return receiver.store(read, caller.access)


def _summary(received: int, receipt: Receipt) -> BatchReceipt:
    failed = len(receipt.refused)
    return {
        "status": "partial_success" if failed else "success",
        "summary": {
            "received": received,
            "successful": received - failed,
            "failed": failed,
            "duplicates": receipt.duplicates,
        },
        "failed_events": [
            {"index": index, "reason": str(receipt.refused[index]), "retriable": False}
            for index in sorted(receipt.refused)
        ],
    }


def _refusal(error: BadEvent | Forbidden, **more: Any) -> Response:
    if isinstance(error, Forbidden):
        return problem(403, str(error), **more)
    errors = [{"field": error.field, "message": error.message}]
    return problem(422, str(error), errors=errors, **more)
