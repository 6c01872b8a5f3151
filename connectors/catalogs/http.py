"""Asking a catalog: deadlines, retries and paging, with credentials for one host alone.

No message quotes a reply, a header or a query, because any of them may hold a credential.
"""

import json
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import httpx
from pydantic import SecretStr
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    wait_random_exponential,
)

from collector.model.plugin import ConnectorError, InputError, LoginError
from connectors.catalogs.settings import CatalogSettings
from connectors.checks import is_loopback
from connectors.oauth import access_token

_LARGEST_REPLY = 128 * 2**20
_LONGEST_BACKOFF = 60
_LONGEST_RETRY_AFTER = 900
_MOST_EMPTY_PAGES = 100
_PASSING = (408, 429, 500, 502, 503, 504)
_REMEDIES = {
    401: "check the credentials, and that they have not expired",
    403: "give the account read access to lineage and to the assets in it",
    404: "check url",
}

Item = TypeVar("Item")
Headers = Mapping[str, str]


class Reply(NamedTuple):
    # The method and path, for messages.
    request: str
    headers: httpx.Headers
    json: Any


class Refused(ConnectorError):
    """An answer that asking again would not change."""

    def __init__(self, request: str, status: int) -> None:
        remedy = _REMEDIES.get(status)
        if 300 <= status < 400:
            remedy = "redirects are not followed: set url to the API's own address"
        super().__init__(f"{request} was answered with HTTP {status}", remedy=remedy)
        self.status = status


class _Passing(Exception):
    """A failure that is worth another try. `final` is raised when there are none left."""

    def __init__(self, final: ConnectorError, retry_after: float = 0) -> None:
        self.final = final
        self.retry_after = retry_after


class Http:
    """`log_in` gives the headers that prove who asks. It is called again when they expire."""

    def __init__(self, settings: CatalogSettings, log_in: Callable[[], Headers]) -> None:
        self._settings = settings
        self._log_in = log_in
        self._credentials: Headers | None = None
        self._clients: dict[bool, httpx.Client] = {}
        self.start_deadline()

    def start_deadline(self) -> None:
        self._ends = time.monotonic() + self._settings.deadline.total_seconds()

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def get(self, path: str, **query: Any) -> Reply:
        return self._ask("GET", httpx.URL(self._settings.url + path, params=query))

    def post(self, path: str, body: object, **query: Any) -> Reply:
        return self._ask("POST", httpx.URL(self._settings.url + path, params=query), json=body)

    def follow(self, link: str) -> Reply:
        """Gets a link that the catalog gave, provided that it leads back to the catalog."""
        own = httpx.URL(self._settings.url)
        with suppress(httpx.InvalidURL, ValueError):
            url = own.join(link)
            if (url.scheme, url.netloc, url.userinfo) == (own.scheme, own.netloc, b""):
                return self._ask("GET", url)
        raise ConnectorError(
            f"the link to the next page leads away from {own.host}, and was not followed",
            remedy="set url to the address by which the catalog knows itself",
        )

    def exchange(self, url: str, **content: Any) -> Reply:
        """Posts a login. Nothing is sent but `content`."""
        try:
            return self._retried("POST", httpx.URL(url), {}, content)
        except Refused as error:
            remedy = _REMEDIES[401] if error.status in (400, 403) else error.remedy
            raise LoginError(f"the login failed: {error}", remedy=remedy) from None

    def oauth(
        self, url: str, client_id: str | None, secret: SecretStr | None, scope: str | None = None
    ) -> Headers:
        token = access_token(
            lambda **form: self.exchange(url, **form).json, client_id, secret, scope
        )
        return {"Authorization": f"Bearer {token}"}

    def _ask(self, method: str, url: httpx.URL, **content: Any) -> Reply:
        is_fresh = self._credentials is None
        if self._credentials is None:
            self._credentials = self._log_in()
        try:
            return self._retried(method, url, self._credentials, content)
        except Refused as error:
            if error.status != 401:
                raise
            if is_fresh:
                raise LoginError(str(error), remedy=error.remedy) from None
        self._credentials = None
        return self._ask(method, url, **content)

    def _retried(
        self, method: str, url: httpx.URL, headers: Headers, content: dict[str, Any]
    ) -> Reply:
        attempts = Retrying(
            retry=retry_if_exception_type(_Passing),
            stop=stop_after_attempt(self._settings.retries + 1),
            wait=self._pause,
            reraise=True,
        )
        try:
            return attempts(self._once, method, url, headers, content)
        except _Passing as error:
            raise error.final from None

    def _pause(self, state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, _Passing)
        left = self._ends - time.monotonic()
        if error.retry_after > max(0, min(left, _LONGEST_RETRY_AFTER)):
            message = f"{error.final}, and asks for a wait of {error.retry_after:.0f} s"
            raise ConnectorError(message, remedy="sync again later, or less often") from None
        shortest = self._settings.retry_wait.total_seconds()
        backoff = wait_random_exponential(shortest * 2, _LONGEST_BACKOFF, min=shortest)(state)
        return max(error.retry_after, min(backoff, left))

    def _once(
        self, method: str, url: httpx.URL, headers: Headers, content: dict[str, Any]
    ) -> Reply:
        request, now = f"{method} {url.host}{url.path}", time.monotonic()
        if now >= self._ends:
            raise ConnectorError(f"the deadline passed before {request}", remedy="raise deadline")
        seconds = min(self._settings.timeout.total_seconds(), self._ends - now)
        client = self._client(url)
        try:
            with client.stream(method, url, headers=headers, timeout=seconds, **content) as reply:
                _check_status(request, reply)
                body = _body(request, reply, now + seconds)
        except httpx.HTTPError as error:
            raise _failure(request, url.host, error) from None
        try:
            return Reply(request, reply.headers, json.loads(body))
        except (ValueError, RecursionError):
            remedy = "check that url is the API's address, and not that of a sign-in page"
            raise ConnectorError(f"the reply to {request} is not JSON", remedy=remedy) from None

    def _client(self, url: httpx.URL) -> httpx.Client:
        # A proxy from the environment would see what goes to this machine without TLS.
        is_remote = not is_loopback(url.host)
        if is_remote not in self._clients:
            self._clients[is_remote] = httpx.Client(
                headers={"Accept": "application/json", "User-Agent": "lineage-collector"},
                verify=self._tls,
                trust_env=is_remote,
                follow_redirects=False,
            )
        return self._clients[is_remote]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self._settings.ca_file)
        except OSError:
            raise InputError(f"ca_file: {self._settings.ca_file} holds no certificate") from None


def _check_status(request: str, reply: httpx.Response) -> None:
    if reply.is_success:
        return
    refused = Refused(request, reply.status_code)
    if reply.status_code in _PASSING:
        raise _Passing(refused, _seconds(reply.headers.get("Retry-After", "")))
    raise refused


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        at = parsedate_to_datetime(retry_after)
        return (at.replace(tzinfo=at.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return 0


def _body(request: str, reply: httpx.Response, ends: float) -> bytearray:
    body = bytearray()
    for chunk in reply.iter_bytes():
        body += chunk
        if len(body) > _LARGEST_REPLY:
            message = f"the reply to {request} is over {_LARGEST_REPLY // 2**20} MiB"
            raise ConnectorError(message, remedy="lower page_size")
        # The library's timeout starts again with each byte.
        if time.monotonic() > ends:
            raise httpx.ReadTimeout("the reply is too slow")
    return body


def _failure(request: str, host: str, error: httpx.HTTPError) -> Exception:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        remedy = "check url, or set ca_file to the authority that signed it"
        return LoginError(f"the certificate of {host} is not trusted", remedy=remedy)
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return _Passing(LoginError(f"{host} cannot be reached: {error}", remedy="check url"))
    if isinstance(error, httpx.TimeoutException):
        remedy = "lower page_size, or raise timeout or deadline"
        return _Passing(ConnectorError(f"{request} timed out", remedy=remedy))
    return _Passing(ConnectorError(f"{request} broke off ({type(error).__name__})"))


def paged(fetch: Callable[[str | None], tuple[list[Item], str | None]]) -> Iterator[Item]:
    """`fetch` gets a cursor, None at first, and gives a page's items and the next cursor."""
    cursor, empty_pages = None, 0
    cursors: set[str] = set()
    contents: set[int] = set()
    while True:
        items, cursor = fetch(cursor)
        content = hash(repr(items))
        empty_pages = 0 if items else empty_pages + 1
        if cursor in cursors or (items and content in contents) or empty_pages > _MOST_EMPTY_PAGES:
            raise ConnectorError("the catalog's pages repeat, or never come to an end")
        yield from items
        if not cursor:
            return
        cursors.add(cursor)
        contents.add(content)
