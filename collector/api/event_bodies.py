"""The bodies of posted events, which may be large or compressed.

A body waits in a temporary file until the server has the memory to work on it.
"""

import gzip
import zlib
from collections.abc import AsyncIterator
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from collector.api.callers import Manager
from collector.api.capacity import Capacity
from collector.api.gate import MOST_EVENT_BYTES
from collector.exchange.openlineage.fields import parse_json

_SMALL_BYTES = 128 << 10
# The memory that each byte of an event takes, if it is all columns or edges.
_GROWTH = 32
# The memory that parsing takes for each byte, and further for each object, array and member.
_PER_BYTE = 4
_PER_MARK = {b"{": 200, b"[": 80, b",": 64}


@dataclass(frozen=True)
class EventBody:
    file: IO[bytes]
    capacity: Capacity

    def decoded(self) -> Any:
        self.file.seek(0)
        data = self.file.read()
        parsed = sum(data.count(mark) * size for mark, size in _PER_MARK.items())
        self.capacity.refuse_over(len(data) * _PER_BYTE + parsed)
        try:
            return parse_json(data)
        except ValueError as error:
            raise HTTPException(400, f"the body is not JSON: {error}") from None


async def _event_body(request: Request, _: Manager) -> AsyncIterator[EventBody]:
    """It needs the role too, so that the body of a caller without it is never read."""
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise HTTPException(415, "Content-Encoding: only gzip is read")
    capacity: Capacity = request.app.state.capacity
    with ExitStack() as files:
        file = files.enter_context(SpooledTemporaryFile(_SMALL_BYTES))
        async for chunk in request.stream():
            file.write(chunk)
        if "gzip" in encoding:
            zipped, file = file, files.enter_context(SpooledTemporaryFile(_SMALL_BYTES))
            await run_in_threadpool(_unzip, zipped, file)
        if file.tell() <= _SMALL_BYTES:
            await capacity.changes.enter(request.state.turn)
        else:
            await capacity.reserve(request.state.turn, file.tell() * _GROWTH)
        yield EventBody(file, capacity)


Posted = Annotated[EventBody, Depends(_event_body)]


def takes(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def _unzip(zipped: IO[bytes], plain: IO[bytes]) -> None:
    zipped.seek(0)
    try:
        with gzip.GzipFile(fileobj=zipped, mode="rb") as reader:
            while plain.tell() <= MOST_EVENT_BYTES and (chunk := reader.read(_SMALL_BYTES)):
                plain.write(chunk)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise HTTPException(400, "Content-Encoding is gzip, but the body is not") from None
    if plain.tell() > MOST_EVENT_BYTES:
        raise HTTPException(413, f"unzipped, the body is larger than {MOST_EVENT_BYTES >> 20} MiB")
