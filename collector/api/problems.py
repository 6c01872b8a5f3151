"""Errors as `application/problem+json`."""

from collections.abc import Mapping
from typing import Any

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from collector.api.problem_objects import problem_object, problem_of
from collector.model.errors import LineageError, UsageError
from collector.model.keys import storable
from collector.store.state.leases import SourceBusy
from collector.store.store import StoreError

MEDIA_TYPE = "application/problem+json"
_MOST_FIELDS = 20
_TEXT_FAULTS = {
    "string_too_short": "is empty",
    "string_too_long": "is longer than {max_length:,} characters",
    "string_pattern_mismatch": "holds a character that it may not have",
}

_TEXT = {"type": "string"}
_OBJECTS = {"type": "array", "items": {"type": "object", "additionalProperties": _TEXT}}
SCHEMA = {
    "type": "object",
    "required": ["type", "title", "status", "detail"],
    "properties": {
        "type": _TEXT,
        "title": _TEXT,
        "status": {"type": "integer"},
        "detail": _TEXT,
        "suggestions": {"type": "array", "items": _TEXT, "description": "Similar names."},
        "asset": {"type": "object", "description": "Given if the suggestions are its columns."},
        "candidates": {**_OBJECTS, "description": "The assets that an ambiguous name may mean."},
        "blind_spots": {**_OBJECTS, "description": "Why lineage may be missing."},
        "errors": {**_OBJECTS, "description": "Each wrong `field`, with a `message`."},
        "note": {"type": ["string", "null"], "description": "The note that a save did not expect."},
        "note_withheld": {"type": "boolean"},
        "deletion": {"type": "object", "description": "The change that deleted an edge."},
        "returned_as": {"type": ["integer", "null"], "description": "Its id, if declared again."},
    },
}
RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for status, description in (
        ("4XX", "A wrong request."),
        ("503", "The server is busy, or the store is unavailable. See Retry-After."),
    )
}


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> Response:
    return JSONResponse(problem_object(status, detail, **more), status, headers, MEDIA_TYPE)


def problem_for(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, str(error.detail), error.headers)
    if isinstance(error, RequestValidationError):
        return _invalid(error)
    if isinstance(error, StoreError):
        # Its message has the store's address, and may quote rows.
        structlog.get_logger().error("store_unavailable", error=str(error))
        return problem(503, "the store is unavailable; try again", {"Retry-After": "5"})
    if isinstance(error, UsageError | SourceBusy):
        body = problem_of(error)
        return JSONResponse(body, body["status"], media_type=MEDIA_TYPE)
    structlog.get_logger().error("request_failed", exc_info=error)
    return problem(500, "the request failed; the server's log has the cause")


def _invalid(error: RequestValidationError) -> Response:
    errors = [
        {
            "field": storable(".".join(map(str, found["loc"]))),
            "message": storable(found["msg"].removeprefix("Value error, ")),
        }
        for found in error.errors()[:_MOST_FIELDS]
    ]
    causes = map(_cause, errors, error.errors())
    return problem(422, "; ".join(causes), errors=errors)


def _cause(wrong: Mapping[str, str], found: Mapping[str, Any]) -> str:
    """What a person typed into a form is named as they see it: "the source name is empty"."""
    place, *path = wrong["field"].split(".")
    fault = _TEXT_FAULTS.get(found["type"])
    if fault and place == "body" and path and not any(map(str.isdecimal, path)):
        words = " ".join(path).replace("_", " ")
        return f"the {words} {fault.format_map(found['ctx'])}"
    return f"{wrong['field']}: {wrong['message']}"


def answer_errors(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> Response:
        return problem_for(error)

    for kind in (HTTPException, RequestValidationError, LineageError, Exception):
        app.add_exception_handler(kind, answer)
