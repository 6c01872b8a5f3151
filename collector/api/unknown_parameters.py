"""Names the query parameters that a route does not have. The request is still answered."""

from collections.abc import Iterator
from urllib.parse import quote

from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders, QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from collector.api.gate import PREFIX

HEADER = "X-Lineage-Ignored-Parameters"
_MOST_NAMES = 10
_MOST_CHARACTERS = 40


class UnknownParameters:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start" and (names := _unknown(scope)):
                shown = (quote(name[:_MOST_CHARACTERS], safe="") for name in names[:_MOST_NAMES])
                MutableHeaders(scope=message)[HEADER] = ", ".join(shown)
            await send(message)

        await self._app(scope, receive, marked)


def _unknown(scope: Scope) -> list[str]:
    """The router has put the route into the scope by the time that the reply starts."""
    route = scope.get("route")
    if not (isinstance(route, APIRoute) and scope["path"].startswith(PREFIX)):
        return []
    known = set(_declared(route.dependant))
    return [name for name in QueryParams(scope["query_string"]) if name and name not in known]


def _declared(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _declared(inner)
