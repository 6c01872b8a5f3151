import asyncio
import gzip
import json
from contextlib import ExitStack, suppress

import httpx
import pytest
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException

from collector import client
from collector.api import capacity, gate, large_replies
from collector.api.capacity import MB, Queue
from collector.graph.replies.lineage import Graph
from collector.graph.replies.questions import Impact, Trace, Why
from tests.api.calling import Api, copies
from tests.harness import Warehouse

EVENT = {
    "eventTime": "2026-03-01T10:00:00Z",
    "producer": "test",
    "job": {"namespace": "n", "name": "j"},
}


@pytest.fixture
def api(one_store, monkeypatch):
    monkeypatch.setattr(capacity, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(capacity, "_give_back_memory", lambda: None)
    monkeypatch.setattr(capacity.Capacity, "_is_nearly_full", lambda _: False)
    return Api(one_store)


def test_turns_go_in_order_and_what_exceeds_the_room_runs_alone():
    async def run():
        queue, entered = Queue(3, lambda: 10, lambda: False), []
        turns = {size: ExitStack() for size in (6, 4, 50, 1, 2)}

        async def enter(size):
            await queue.enter(turns[size], size)
            entered.append(size)

        async def after_leaving(*sizes):
            for size in sizes:
                turns[size].close()
            for _ in range(10):
                await asyncio.sleep(0)
            return entered

        tasks = {size: asyncio.create_task(enter(size)) for size in turns}
        assert await after_leaving() == [6, 4]
        assert await after_leaving(6) == [6, 4]
        assert await after_leaving(4) == [6, 4, 50]
        tasks[1].cancel()
        assert await after_leaving(1, 50) == [6, 4, 50, 2]

    asyncio.run(run())


def test_a_full_process_takes_one_request_at_a_time(monkeypatch):
    monkeypatch.setattr(capacity, "PATIENCE_SECONDS", 0.01)
    queue = Queue(3, lambda: 10, lambda: True)
    asyncio.run(queue.enter(ExitStack()))
    with pytest.raises(HTTPException, match="busy"):
        asyncio.run(queue.enter(ExitStack()))


def test_past_its_memory_the_server_says_503_and_still_answers_small_requests(api):
    padded = gzip.compress(json.dumps(EVENT | {"padding": "x" * MB}).encode())

    def large():
        return [
            api.http.get("impact", params={"asset": "a", "limit": 10_000}),
            api.http.get("export"),
            api.http.get("tagged", params={"tag": "pii"}),
            api.http.post("lineage", content=padded, headers={"Content-Encoding": "gzip"}),
        ]

    with ExitStack() as turn:
        asyncio.run(api.app.state.capacity.reserve(turn, 1024 * MB))
        for reply in large():
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "3")
            assert "busy" in reply.json()["detail"]
        api.get("assets")
        api.call("POST", "lineage", EVENT)
        asyncio.run(api.app.state.capacity.ask(turn))
        api.get("assets", 503)
        api.get("http://localhost/healthz")
        api.get("http://localhost/readyz")
    with ExitStack() as turn:
        for _ in range(5):
            asyncio.run(api.app.state.capacity.ask(turn))
        api.get("assets")
    assert [reply.status_code for reply in large()] == [404, 200, 200, 200]


def test_an_event_that_could_never_fit_is_refused_with_the_setting(api):
    api.app.state.capacity._room = MB
    columns = [{"name": f"c{n}"} for n in range(1500)]
    wide = {"namespace": "n", "name": "t", "facets": {"schema": {"fields": columns}}}
    for more in ({"padding": [{}] * 5000}, {"outputs": [wide]}):
        assert "server.memory_mb" in api.call("POST", "lineage", EVENT | more, 413)["detail"]
    assert api.get("jobs")["items"] == []


def test_replies_in_parts_are_what_the_description_says(api, monkeypatch):
    warehouse = Warehouse()
    copies(warehouse, "a>b", "b>c")
    warehouse.sync(api.store)
    questions = [
        (Graph, "graph", {"asset": "b"}),
        (Impact, "impact", {"asset": "a", "column": "id"}),
        (Trace, "trace", {"column": "id"}),
        (Why, "why", {"source": "a", "target": "b"}),
    ]
    whole = [api.get(path, **query) for _, path, query in questions]
    monkeypatch.setattr(large_replies, "_CHUNK_BYTES", 100)
    for (model, path, query), reply in zip(questions, whole, strict=True):
        assert api.get(path, **query) == reply == TypeAdapter(model).validate_python(reply)


def test_the_client_asks_a_busy_server_again_within_its_timeout(monkeypatch):
    pauses, waits = [], iter(["2", "3", None, "60", "1"])

    def send(_, request, **__):
        wait = next(waits)
        status, headers = (503, {"Retry-After": wait}) if wait else (200, {})
        return httpx.Response(status, headers=headers, json={"total": 0}, request=request)

    monkeypatch.setattr(httpx.Client, "send", send)
    monkeypatch.setattr(client.time, "sleep", pauses.append)
    with client.Client("http://127.0.0.1:1") as lineage:
        assert lineage.impact("a") == {"total": 0}
        for call in (lambda: lineage.impact("a"), lambda: lineage.delete_edge(1)):
            with pytest.raises(client.ApiError) as raised:
                call()
            assert raised.value.status == 503
    assert pauses == [2, 3]


@pytest.mark.parametrize(("method", "path"), [("POST", "edges"), ("GET", "export")])
@pytest.mark.slow
def test_a_client_that_falls_silent_loses_its_turn(api, monkeypatch, method, path):
    monkeypatch.setattr(gate, "_SILENCE_SECONDS", 0.01)
    scope = {"type": "http", "method": method, "path": f"/api/v1/{path}", "query_string": b""}
    scope |= {"headers": [(b"host", b"localhost")], "asgi": {"spec_version": "2.4"}}
    statuses = []

    async def send(message):
        if message["type"] == "http.response.start":
            statuses.append(message["status"])
        elif method == "GET":
            await asyncio.Future()

    async def receive():
        await asyncio.Future()

    with suppress(Exception):
        asyncio.run(api.app(scope, receive, send))

    assert statuses == [408 if method == "POST" else 200]
    with ExitStack() as turn:
        asyncio.run(api.app.state.capacity.reserve(turn, 1024 * MB))
        for _ in range(16):
            asyncio.run(api.app.state.capacity.changes.enter(turn))
