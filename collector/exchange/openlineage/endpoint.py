"""Posting events to another tool's OpenLineage endpoint."""

import gzip
import ssl
from functools import cache
from threading import Event
from typing import Any
from urllib.parse import urlsplit

import httpx
import orjson
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    wait_exponential,
)

from collector.model.errors import LineageError, UsageError
from collector.model.urls import without_login
from collector.settings.schema import ForwardTarget

_USUAL_PATH = "api/v1/lineage"
_BUSY = frozenset({408, 429, 502, 503, 504})
# DataHub answers 500 to an event that it cannot read.
_ABOUT_THE_EVENT = frozenset({400, 409, 413, 422, 500})
_LONGEST_WAIT_SECONDS = 60
_REMEDIES = {
    401: "check its token",
    403: "check its token",
    404: "check its url",
    405: "check its url",
    415: "check its compress setting",
}


class Unreachable(LineageError):
    """No event can be sent just now. The message holds no credential."""


class _Busy(Unreachable):
    """Worth another attempt."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Endpoint:
    def __init__(self, target: ForwardTarget, stop: Event) -> None:
        self._target = target
        self._stop = stop
        parts = urlsplit(target.url.get_secret_value())
        path = parts.path.rstrip("/")
        path = path if path.endswith("/lineage") else f"{path}/{_USUAL_PATH}"
        self._url = parts._replace(path=path).geturl()
        self.label = without_login(f"{parts.scheme}://{parts.netloc}") + path
        headers = {name: value.get_secret_value() for name, value in target.headers.items()}
        headers["Content-Type"] = "application/json"
        if target.token:
            headers["Authorization"] = f"Bearer {target.token.get_secret_value()}"
        if target.compress:
            headers["Content-Encoding"] = "gzip"
        try:
            verify = ssl.create_default_context(cafile=target.ca_file) if target.ca_file else None
        except OSError as error:
            raise UsageError(f"ca_file: cannot use {target.ca_file}: {error.strerror}") from None
        is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
        self._client = httpx.Client(
            headers=headers,
            timeout=target.timeout.total_seconds(),
            verify=verify or _usual_authorities(),
            trust_env=not is_local,
        )

    def post(self, event: Any) -> int | None:
        """None once it is taken; else the status with which this one event was refused."""
        body = orjson.dumps(event)
        body = gzip.compress(body, 3) if self._target.compress else body
        attempts = Retrying(
            retry=retry_if_exception_type(_Busy),
            stop=stop_after_attempt(self._target.attempts),
            wait=self._pause,
            sleep=self._sleep,
            reraise=True,
        )
        return attempts(self._post_once, body)

    def _post_once(self, body: bytes) -> int | None:
        try:
            reply = self._client.post(self._url, content=body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _Busy(f"cannot reach {self.label}: {_cause(error)}") from None
        status = reply.status_code
        if status in _BUSY:
            asked = reply.headers.get("retry-after", "")
            message = f"cannot reach {self.label}: it answers {status}"
            raise _Busy(message, float(asked) if asked.isdecimal() else 0)
        if reply.is_success:
            return None
        if status in _ABOUT_THE_EVENT:
            return status
        # A redirect is not followed: it would take the token and the lineage elsewhere.
        remedy = "give the url that it leads to" if reply.is_redirect else _REMEDIES.get(status)
        raise Unreachable(f"{self.label} answers {status}" + (f"; {remedy}" if remedy else ""))

    def _pause(self, state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, _Busy)
        backoff = wait_exponential(self._target.backoff.total_seconds())(state)
        return min(max(backoff, error.retry_after), _LONGEST_WAIT_SECONDS)

    def _sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise Unreachable(f"cannot reach {self.label}: stopped before the next attempt")

    def close(self) -> None:
        self._client.close()


@cache
def _usual_authorities() -> ssl.SSLContext:
    """Loading them takes longer than a pass that finds nothing to send."""
    return httpx.create_ssl_context()


def _cause(error: Exception) -> str:
    """Other messages may quote a header."""
    return str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
