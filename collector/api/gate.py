"""What every request passes first: who is calling, what they send, and whether there is room."""

import asyncio
import re
from contextlib import ExitStack
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from collector.api.capacity import MB, Capacity
from collector.api.problems import problem_for
from collector.graph.permissions.access import Access
from collector.graph.permissions.tokens import access_for
from collector.model.urls import is_loopback
from collector.settings.schema import Server
from collector.store.admin.tokens import any_token
from collector.store.store import Store, StoreError

PREFIX = "/api/v1"
MOST_BODY_BYTES = 1 << 20
MOST_EVENT_BYTES = 32 << 20
HOW_TO_MAKE_A_TOKEN = "create one with `lineage token create --role admin`"
LOCAL = Access("local")

_ALWAYS_ANSWERED = ("/healthz", "/readyz", "/metrics")
_TAKES_EVENTS = re.compile(rf"{PREFIX}/(?:lineage|sources/[^/]+/events)")
# A client that sends or reads nothing for this long loses its turn.
_SILENCE_SECONDS = 60
# Up to this `limit`, a question is an ordinary one.
_ORDINARY_LIMIT = 1000
_LARGEST_LIMIT = 1_000_000
_BYTES_A_NODE = 32 << 10
# These are large without a `limit` too.
_REPORTS = (f"{PREFIX}/export", f"{PREFIX}/tagged")
_REPORT_BYTES = 192 * MB
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


class Gate:
    def __init__(
        self, app: ASGIApp, store: Store, server: Server, capacity: Capacity, access: Access | None
    ) -> None:
        self._capacity = capacity
        self._app = app
        self._store = store
        self._granted = access
        self._on_loopback = is_loopback(server.host)
        self._allowed_hosts = {name.lower() for name in server.allowed_hosts}
        # Once true it stays so: tokens are never deleted.
        self._has_tokens = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _ALWAYS_ANSWERED:
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        is_api = scope["path"].startswith(PREFIX)
        if is_api:
            send = _impatient(_uncached(send))
        with ExitStack() as turn:
            try:
                if is_api or not self._has_tokens:
                    access = await run_in_threadpool(self._admit, scope, headers, is_api)
                    scope.setdefault("state", {}).update(access=access, turn=turn)
                receive = _limited(scope, headers, receive)
                if is_api:
                    await self._wait_for_room(scope, turn)
            except (HTTPException, StoreError) as error:
                await problem_for(error)(scope, receive, send)
                return
            await self._app(scope, receive, send)

    async def _wait_for_room(self, scope: Scope, turn: ExitStack) -> None:
        if scope["method"] not in ("GET", "HEAD"):
            # An event waits once its body is in, and its size known.
            if not _TAKES_EVENTS.match(scope["path"]):
                await self._capacity.changes.enter(turn)
            return
        limit = _limit_of(scope)
        size = limit * _BYTES_A_NODE if limit > _ORDINARY_LIMIT else 0
        if scope["path"] in _REPORTS:
            size = max(size, _REPORT_BYTES)
        await (self._capacity.reserve(turn, size) if size else self._capacity.ask(turn))

    def _admit(self, scope: Scope, headers: Headers, is_api: bool) -> Access | None:
        if self._granted:
            return self._granted
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        with self._store.autocommitting() as db:
            self._has_tokens = self._has_tokens or any_token(db)
            if not self._has_tokens:
                self._check_local(scope, headers)
                return LOCAL
            if not is_api:
                return None
            if scheme.lower() != "bearer":
                raise HTTPException(401, "send a token as `Authorization: Bearer …`", _CHALLENGE)
            if access := access_for(db, secret.strip()):
                return access
        raise HTTPException(401, "the token is unknown or revoked", _CHALLENGE)

    def _check_local(self, scope: Scope, headers: Headers) -> None:
        client = scope.get("client")
        if not self._on_loopback or (client and not is_loopback(client[0])):
            refusal = f"without a token only loopback is answered; {HOW_TO_MAKE_A_TOKEN}"
            raise HTTPException(401, refusal, _CHALLENGE)
        host = headers.get("host", "").lower()
        name = _host_name(host)
        if not is_loopback(name) and not self._allowed_hosts & {name, host}:
            raise HTTPException(
                403, "the Host header is not this machine's; add it to server.allowed_hosts"
            )
        if scope["method"] not in ("GET", "HEAD", "OPTIONS") and _is_cross_site(headers, host):
            raise HTTPException(403, "another site's page may not write without a token")


def _limit_of(scope: Scope) -> int:
    try:
        limit = float(QueryParams(scope["query_string"]).get("limit", 0))
    except ValueError:
        return 0
    return int(min(limit, _LARGEST_LIMIT)) if limit > 0 else 0


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_cross_site(headers: Headers, host: str) -> bool:
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return True
    origin = headers.get("origin")
    return origin is not None and origin.lower().partition("://")[2] != host


def _limited(scope: Scope, headers: Headers, receive: Receive) -> Receive:
    most = MOST_EVENT_BYTES if _TAKES_EVENTS.match(scope["path"]) else MOST_BODY_BYTES
    too_large = HTTPException(413, f"the body is larger than {most >> 20} MiB")
    declared = headers.get("content-length", "")
    if declared.isdecimal() and float(declared) > most:
        raise too_large
    received, has_more = 0, True

    async def counted() -> Message:
        nonlocal received, has_more
        try:
            async with asyncio.timeout(_SILENCE_SECONDS if has_more else None):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "the rest of the body did not come") from None
        has_more = message.get("more_body", False)
        received += len(message.get("body", b""))
        if received > most:
            raise too_large
        return message

    return counted


def _impatient(send: Send) -> Send:
    async def timed(message: Message) -> None:
        async with asyncio.timeout(_SILENCE_SECONDS):
            await send(message)

    return timed


def _uncached(send: Send) -> Send:
    async def marked(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers["Cache-Control"] = "no-store"
            headers["X-Content-Type-Options"] = "nosniff"
        await send(message)

    return marked
