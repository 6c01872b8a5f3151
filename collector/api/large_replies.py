"""Replies that may be large, written a part at a time.

A route that returns a dictionary has it copied for checking, and then encoded whole, which takes
several times the memory of the answer itself.
"""

from collections.abc import Iterator, Mapping
from itertools import chain

import orjson
from starlette.responses import Response, StreamingResponse

_CHUNK_BYTES = 1 << 20
_ITEMS_A_CALL = 32
_MEDIA_TYPE = "application/json"


def in_parts(answer: Mapping[str, object]) -> Response:
    chunks = _chunks(answer)
    first = next(chunks)
    if len(first) < _CHUNK_BYTES:
        return Response(first, media_type=_MEDIA_TYPE)
    return StreamingResponse(chain([first], chunks), media_type=_MEDIA_TYPE)


def _chunks(answer: Mapping[str, object]) -> Iterator[bytes]:
    """Each but the last has at least `_CHUNK_BYTES`."""
    chunk = bytearray(b"{")
    for number, (key, value) in enumerate(answer.items()):
        chunk += b"%s%s:" % (b"," if number else b"", orjson.dumps(key))
        if not isinstance(value, list):
            chunk += orjson.dumps(value)
            continue
        chunk += b"["
        for start in range(0, len(value), _ITEMS_A_CALL):
            chunk += b"," if start else b""
            chunk += memoryview(orjson.dumps(value[start : start + _ITEMS_A_CALL]))[1:-1]
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        chunk += b"]"
    chunk += b"}"
    yield bytes(chunk)
