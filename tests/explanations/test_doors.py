"""The route, the client and the command."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from collector.client import Client
from collector.graph.explanations.explainer import MOST_AT_ONCE
from collector.store.store import Store, StoreError
from tests.api.calling import Api, copies
from tests.api.test_served import serving
from tests.explanations.standin import KEY


def test_the_insights_stand_whatever_becomes_of_the_reading(estate, model):
    unset = Api(estate).get("insights", asset="daily")
    api = Api(estate, settings=model.settings())
    skipped = api.get("insights", asset="daily", explain=False)
    assert model.seen == []
    ready = api.get("insights", asset="daily")
    model.replies(503)
    failed = api.get("insights", asset="daily")

    replies = [unset, skipped, ready, failed]
    statuses = [reply.pop("explanation")["status"] for reply in replies]
    assert statuses == ["not_configured", "not_requested", "ready", "failed"]
    assert unset["items"]
    assert replies == [unset] * 4


def test_a_slow_model_holds_no_transaction_and_keeps_no_one_else_waiting(
    estate, model, monkeypatch
):
    reading, open_now = estate.reading, []

    @contextmanager
    def watched():
        with reading() as db:
            open_now.append(db)
            yield db
            open_now.remove(db)

    monkeypatch.setattr(estate, "reading", watched)
    api = Api(estate, settings=model.settings())
    model.awake.clear()
    with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
        waiting = [pool.submit(api.get, "insights", asset="daily") for _ in range(MOST_AT_ONCE)]
        try:
            assert all(model.arrivals.acquire(timeout=30) for _ in waiting)
            assert open_now == []
            assert api.get("insights", asset="daily")["explanation"]["status"] == "busy"
        finally:
            model.awake.set()

    assert {each.result()["explanation"]["status"] for each in waiting} == {"ready"}
    assert api.get("insights", asset="daily")["explanation"]["status"] == "ready"


def test_an_answer_that_cannot_be_checked_is_not_shown(ask, model, monkeypatch):
    answer = model.act

    def gone():
        raise StoreError("the store is gone")

    def lose_the_store(handler, seen):
        monkeypatch.setattr(ask.store, "reading", gone)
        answer(handler, seen)

    model.act = lose_the_store
    assert ask()["status"] == "failed"


@pytest.mark.slow
def test_the_command_and_the_server_take_the_endpoint_from_the_settings(
    model, warehouse, command, tmp_path, monkeypatch
):
    copies(warehouse, "raw>mart")
    with Store(f"sqlite:///{tmp_path / 'lineage.db'}") as store:
        warehouse.sync(store)
    keys = {"url": model.url, "model": "tiny", "api_key": {"env": "MODEL_KEY"}}
    (tmp_path / "lineage.yaml").write_text(json.dumps({"explanations": keys}))
    monkeypatch.setenv("MODEL_KEY", KEY)
    model.says("[red]It is a copy of RAW.")

    printed = command("insights", "mart").stdout
    with serving(tmp_path) as url, Client(url) as client:
        reading = client.insights("mart")["explanation"]["reading"]

    edge = model.seen[0].record["edges"][0]["id"]
    text = "[red]It is a copy of RAW."
    assert reading == {"text": text, "confidence": "high", "edge_ids": [edge], "model": "tiny"}
    assert printed.startswith("summary ")
    assert f"reading         {text} [edge {edge}]\nconfidence      high (tiny)\n" in printed
    assert [seen.headers["Authorization"] for seen in model.seen] == [f"Bearer {KEY}"] * 2
