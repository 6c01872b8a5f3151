"""Serving the app with uvicorn."""

import gc
import signal
import socket
import sys
from contextlib import suppress

import structlog
import uvicorn
from fastapi import FastAPI

from collector.api.capacity import share_memory_between_threads
from collector.api.gate import HOW_TO_MAKE_A_TOKEN
from collector.model.errors import LineageError
from collector.model.urls import is_loopback
from collector.store.admin.tokens import any_token
from collector.store.store import StoreError

_GRACE_SECONDS = 5


def listen(app: FastAPI, host: str, port: int) -> tuple[uvicorn.Server, socket.socket]:
    """Binds, and says where. Then `server.run([listener])` serves until it is told to exit."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise LineageError(f"cannot listen on {host} port {port}: {cause}") from None
    # Connections inherit it. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    log = structlog.get_logger()
    if sys.stderr.isatty():
        print(f"Serving at {url}", file=sys.stderr)
    else:
        log.info("serving", url=url)
    with suppress(StoreError), app.state.store.reading() as db:
        if not is_loopback(host) and not any_token(db):
            remedy = f"only health and metrics answer until a token exists; {HOW_TO_MAKE_A_TOKEN}"
            log.warning("no_token", remedy=remedy)
    # Otherwise a large reply spends a fifth of its time having the imported modules looked over.
    gc.freeze()
    share_memory_between_threads()
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config), listener


def serve_until_stopped(server: uvicorn.Server, listener: socket.socket) -> None:
    def stop(*_: object) -> None:
        server.should_exit = True

    # uvicorn raises its signal again once it has stopped, which would end us as a failure.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    server.run([listener])
