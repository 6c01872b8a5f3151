"""The API, called in the test's own process."""

import atexit
from contextlib import ExitStack
from functools import cache

from anyio.from_thread import start_blocking_portal
from fastapi.testclient import TestClient

from collector.api.app import create_app
from collector.graph.permissions.access import Access, Role
from collector.graph.permissions.tokens import create_token
from collector.graph.permissions.transaction import Caller
from tests.harness import at

NOW = at(days=20)


@cache
def _plain_app():
    return create_app(None)


@cache
def _event_loop():
    """Left to itself, a test client starts a loop and its threads for each request."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(start_blocking_portal())


def share_routes(app):
    """Preparing the routes takes longer than most tests, and they hold no state."""
    app.router, app.openapi = _plain_app().router, _plain_app().openapi
    return app


class Api:
    def __init__(self, store, *, now=NOW, client="127.0.0.1", **options):
        self.store, self.now = store, now
        self.app = create_app(store, clock=lambda: self.now, **options)
        if "routers" not in options:
            share_routes(self.app)
        self.http = TestClient(self.app, "http://localhost/api/v1", client=(client, 1))
        self.http.portal = _event_loop()

    def sign_in(self, role, *patterns):
        with Caller(self.store, Access("test")).changing() as tx:
            made = create_token(tx, Role(role), None, patterns)
        self.http.headers["Authorization"] = f"Bearer {made['token']}"
        return made

    def call(self, method, path, body=None, status=200, **query):
        reply = self.http.request(method, path, params=query, json=body)
        assert reply.status_code == status, reply.text
        if status >= 400:
            assert reply.headers["content-type"] == "application/problem+json"
        return reply.json() if reply.content else None

    def get(self, path, status=200, **query):
        return self.call("GET", path, None, status, **query)

    def post(self, path, status=201, **body):
        return self.call("POST", path, body, status)

    def link(self, source, target, status=201, **more):
        ends = (end if isinstance(end, dict) else {"name": end} for end in (source, target))
        return self.post(
            "edges", status, **dict(zip(("source", "target"), ends, strict=True)), **more
        )

    def edge(self, source, target):
        return self.get("why", source=source, target=target)["edges"][0]

    def asset(self, name):
        return self.get(f"assets/{self.get('graph', asset=name)['root']}")

    def drawn(self, **query):
        """A graph's edges as text such as "A>B" or "A.ID>B.ID"."""
        graph = self.get("graph", **query)
        return {pair(edge) for edge in graph["edges"] + graph["external_edges"]}


def short(item):
    name = item.get("name") or item["label"]
    return ".".join(filter(None, (name.removeprefix("DB.S."), item.get("column"))))


def pair(edge):
    return f"{short(edge['source'])}>{short(edge['target'])}"


def copies(warehouse, *links, columns="id"):
    """Tables, and an INSERT for each link such as "a>b"."""
    for link in links:
        source, target = link.split(">")
        warehouse.table(source, columns)
        warehouse.table(target, columns)
        warehouse.ran(f"insert into {target} select * from {source}")
