"""Errors as RFC 9457 problem objects, which the command line prints too."""

from http import HTTPStatus
from typing import Any

from collector.graph.errors import (
    Ambiguous,
    Conflict,
    Deleted,
    Forbidden,
    NoLineage,
    NoSuchColumn,
    NoteConflict,
    NotFound,
)
from collector.model.errors import LineageError, UsageError
from collector.model.keys import storable
from collector.store.state.leases import SourceBusy
from collector.store.store import StoreError

_STATUSES: dict[type[LineageError], int] = {
    NotFound: 404,
    Forbidden: 403,
    Conflict: 409,
    SourceBusy: 409,
    UsageError: 422,
    StoreError: 503,
}


def problem_object(status: int, detail: str, **more: Any) -> dict[str, Any]:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return {**body, "detail": storable(detail), **more}


def problem_of(error: LineageError) -> dict[str, Any]:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    body = problem_object(status, str(error))
    if isinstance(error, NotFound):
        body["suggestions"] = error.suggestions
    if isinstance(error, NoSuchColumn):
        body["asset"] = {"namespace": error.asset.namespace, "name": error.asset.name}
    if isinstance(error, NoLineage):
        body["blind_spots"] = error.blind_spots
    if isinstance(error, Ambiguous):
        body["candidates"] = error.candidates
    if isinstance(error, Deleted):
        body |= {"deletion": error.deletion, "returned_as": error.returned_as}
    if isinstance(error, NoteConflict):
        body |= {"note": error.note, "note_withheld": error.is_withheld}
    return body
