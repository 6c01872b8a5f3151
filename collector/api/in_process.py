"""Lets an HTTP client call the app in this process, with no socket."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO

import httpx
from anyio.from_thread import start_blocking_portal
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_CHUNK = 1 << 16
# A longer reply, such as an export, waits on disk.
_MOST_IN_MEMORY = 32 << 20


class InProcess(httpx.BaseTransport):
    """Each request gets an event loop on another thread, since a notebook's is already running.

    A loop that stayed would keep the program from ending. Requests take turns, because the app
    expects to live in one loop.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._turn = Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        with ExitStack() as on_failure:
            body = on_failure.enter_context(SpooledTemporaryFile(_MOST_IN_MEMORY))
            with self._turn, start_blocking_portal() as portal:
                head = portal.call(self._answer, request, body)
            on_failure.pop_all()
        return httpx.Response(head.status_code, headers=head.headers, stream=_Body(body))

    async def _answer(self, request: httpx.Request, body: IO[bytes]) -> httpx.Response:
        async def diverted(scope: Scope, receive: Receive, send: Send) -> None:
            has_ended = False

            async def keep(message: Message) -> None:
                nonlocal has_ended
                body.write(message.pop("body", b""))
                has_ended = message["type"].endswith(".body") and not message.get("more_body")
                await send(message)

            try:
                await self._app(scope, receive, keep)
            except Exception as error:
                # The app raises again what it has answered with 500. Half a reply is no answer.
                if not has_ended:
                    raise httpx.ReadError(str(error)) from error

        return await httpx.ASGITransport(diverted).handle_async_request(request)


class _Body(httpx.SyncByteStream):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        return iter(partial(self._file.read, _CHUNK), b"")

    def close(self) -> None:
        self._file.close()
