"""The bodies of posted events, which may be large or compressed."""

import gzip
import io
import zlib
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.exceptions import HTTPException

from collector.api.callers import Manager
from collector.api.gate import MOST_EVENT_BYTES
from collector.exchange.openlineage.fields import parse_json


async def _raw_body(request: Request, _: Manager) -> bytes:
    """It needs the role too, so that the body of a caller without it is never read."""
    return await request.body()


RawBody = Annotated[bytes, Depends(_raw_body)]


def takes(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def decoded(request: Request, body: bytes) -> Any:
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding in ("gzip", "x-gzip"):
        body = _unzipped(body)
    elif encoding not in ("", "identity"):
        raise HTTPException(415, "Content-Encoding: only gzip is read")
    try:
        return parse_json(body)
    except ValueError as error:
        raise HTTPException(400, f"the body is not JSON: {error}") from None


def _unzipped(body: bytes) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MOST_EVENT_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise HTTPException(400, "Content-Encoding is gzip, but the body is not") from None
    if len(data) > MOST_EVENT_BYTES:
        raise HTTPException(413, f"unzipped, the body is larger than {MOST_EVENT_BYTES >> 20} MiB")
    return data
