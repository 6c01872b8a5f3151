"""One chat completion, within a deadline and a size."""

import asyncio
import json
import ssl
from functools import cache
from typing import Any

import httpx

from collector.graph.explanations.answer import NoExplanation
from collector.settings.explanations import Explanations

_ROUTE = "/chat/completions"
_MOST_BYTES = 256 * 1024
_MOST_TOKENS = 1000
_REFUSED_OPTIONS = (400, 422)
_REMEDIES = {
    401: "; check explanations.api_key",
    403: "; check explanations.api_key",
    404: "; check explanations.url and explanations.model",
}


async def complete(
    settings: Explanations, messages: list[dict[str, str]], schema: dict[str, Any]
) -> str:
    """The model's answer as it came. Raises NoReading."""
    seconds = settings.timeout.total_seconds()
    plain = {"model": settings.model, "messages": messages}
    form = {"type": "json_schema", "json_schema": {"name": "r", "strict": True, "schema": schema}}
    tuned = {**plain, "temperature": 0, "max_tokens": _MOST_TOKENS, "response_format": form}
    try:
        # httpx's own timeouts start again with every byte that arrives.
        async with asyncio.timeout(seconds), _client(settings) as http:
            status, body = await _post(http, settings, tuned)
            if status in _REFUSED_OPTIONS:
                # Each of the three options is refused by some server or model.
                status, body = await _post(http, settings, plain)
    except TimeoutError:
        raise NoExplanation("timed_out", f"the model did not answer within {seconds:g} s") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
        # The last two come from proxy variables. An error's own text may quote a header.
        cause = type(error).__name__
        raise NoExplanation("failed", f"the request to the endpoint failed ({cause})") from None
    if status != httpx.codes.OK:
        remedy = "; redirects are not followed" if status // 100 == 3 else _REMEDIES.get(status, "")
        raise NoExplanation("failed", f"the endpoint answered with status {status}{remedy}")
    return _content(body)


def _client(settings: Explanations) -> httpx.AsyncClient:
    # A compressed reply could unpack to far more than the cap.
    headers = {"Accept-Encoding": "identity", "Content-Type": "application/json"}
    if settings.key:
        headers["Authorization"] = f"Bearer {settings.key}"
    return httpx.AsyncClient(
        headers=headers,
        timeout=None,
        follow_redirects=False,
        verify=_trusted_authorities(),
        # What is meant for this machine must not leave it through a proxy.
        trust_env=not settings.is_local,
    )


@cache
def _trusted_authorities() -> ssl.SSLContext:
    """Loading them would otherwise hold up the server's event loop on every request."""
    return httpx.create_ssl_context()


async def _post(
    http: httpx.AsyncClient, settings: Explanations, request: dict[str, Any]
) -> tuple[int, bytes]:
    base = httpx.URL(str(settings.url))
    url = base.copy_with(path=base.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE)
    body = b""
    async with http.stream("POST", url, content=json.dumps(request)) as reply:
        if reply.status_code == httpx.codes.OK:
            async for chunk in reply.aiter_raw():
                body += chunk
                if len(body) > _MOST_BYTES:
                    raise NoExplanation("failed", f"the reply was over {_MOST_BYTES // 1024} KiB")
    return reply.status_code, body


def _content(body: bytes) -> str:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        reply = None
    match reply:
        case {"choices": [{"finish_reason": "length"}, *_]}:
            raise NoExplanation("dropped", "the model ran out of tokens before it finished")
        case {"choices": [{"message": {"content": str(content)}}, *_]}:
            return content
        case {"choices": [{"message": dict()}, *_]}:
            raise NoExplanation("dropped", "the model gave no answer")
    raise NoExplanation("failed", "the reply was not a chat completion")
