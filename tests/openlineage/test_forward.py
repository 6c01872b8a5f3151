"""The forwarder."""

import json
import subprocess
import sys
import time
from datetime import timedelta
from threading import Event

import pytest

from collector.exchange.openlineage.forwarding import forward
from collector.graph.permissions.access import Access
from collector.model.errors import UsageError
from collector.settings.load import forward_target, load_settings
from collector.settings.schema import ForwardTarget
from collector.store.maintenance.forgetting import find_source, forget
from collector.store.state.leases import SourceBusy
from tests.api.calling import Api, copies
from tests.harness import at, edges, pairs
from tests.openlineage.making import event, served

TERM = timedelta(minutes=1)


@pytest.fixture
def forwarded(catcher):
    def run(store, everything=False, stop=None, **keys):
        target = ForwardTarget(**{"url": catcher.url, "backoff": 0, "attempts": 2, **keys})
        return forward(store, "tool", target, TERM, everything=everything, stop=stop)

    return run


@pytest.fixture
def chain(one_store, warehouse):
    copies(warehouse, "a>b", "b>c", "c>d")
    warehouse.sync(one_store)
    return one_store


def test_only_changes_are_sent_each_with_all_its_inputs(store, warehouse, catcher, forwarded):
    copies(warehouse, "a>b", "b>c")
    warehouse.sync(store)
    assert forwarded(store).sent == 2
    assert catcher.drain() == {"B": ["A"], "C": ["B"]}

    copies(warehouse, "b>c", "x>b")
    warehouse.sync(store, since=at())
    result = forwarded(store)

    assert (result.status, result.sent, result.unchanged) == ("succeeded", 1, 1)
    assert catcher.drain() == {"B": ["A", "X"]}
    assert (forwarded(store).unchanged, catcher.drain()) == (0, {})
    assert forwarded(store, everything=True).sent == 2


def test_lineage_that_ends_is_taken_back(store, warehouse, catcher, forwarded):
    copies(warehouse, "a>b", "c>d", "e>f", "g>h")
    warehouse.sync(store)
    forwarded(store)
    catcher.drain()

    warehouse.ran("create or replace table b as select id from g")
    warehouse.ran("drop table c")
    warehouse.sync(store, since=at())
    Api(store).call("DELETE", f"edges/{edges(store)['DB.S.E', 'DB.S.F']['id']}", status=204)
    forwarded(store)
    assert catcher.drain() == {"B": ["G"], "D": [], "F": []}

    with store.writing() as db:
        forget(db, find_source(db, "prod"), keep_source=False)
    forwarded(store)
    assert catcher.drain() == {"B": [], "H": []}
    assert forwarded(store).unchanged == 0


@pytest.mark.parametrize("outage", [503, 401, 307, None])
def test_an_outage_loses_and_repeats_nothing(chain, catcher, forwarded, outage):
    catcher.answer = lambda _: outage if catcher.taken else 201
    failed = forwarded(chain, token="PRIVATE", url=f"{catcher.url}?key=PRIVATE")
    assert (failed.status, failed.sent, list(catcher.drain())) == ("failed", 1, ["B"])
    assert "PRIVATE" not in failed.error

    catcher.answer = lambda _: 200
    assert forwarded(chain).status == "succeeded"

    assert list(catcher.drain()) == ["C", "D"]
    assert {path.partition("?")[0] for path, _ in catcher.requests} == {"/api/v1/lineage"}


def test_a_busy_answer_is_tried_again(chain, catcher, forwarded):
    catcher.answer = lambda _: 429 if len(catcher.requests) % 2 else 201

    assert forwarded(chain).sent == 3


@pytest.mark.parametrize("status", [422, 500])
def test_a_refused_event_holds_up_no_other_and_stays_due(chain, catcher, forwarded, status):
    catcher.answer = lambda body: status if body["outputs"][0]["name"] == "DB.S.B" else 201
    result = forwarded(chain)
    assert (result.status, result.refusals) == ("partial", {"DB.S.B": status})
    assert list(catcher.drain()) == ["C", "D"]

    catcher.answer = lambda _: 201
    forwarded(chain)

    assert catcher.drain() == {"B": ["A"]}


def test_a_stop_is_carried_on_from(chain, catcher, forwarded):
    stop = Event()
    catcher.answer = lambda _: stop.set() or 201

    assert forwarded(chain, stop=stop).status == "interrupted"
    assert forwarded(chain).sent == 2


def test_one_process_forwards_at_a_time(chain, catcher, forwarded):
    def meanwhile(_):
        with pytest.raises(SourceBusy):
            forwarded(chain)
        return 201

    catcher.answer = meanwhile

    assert forwarded(chain).sent == 3


def test_events_are_not_echoed_to_their_sender(one_store, warehouse, send, catcher, forwarded):
    send(one_store, event(["a"], ["b"]), access=Access("marquez"))
    send(one_store, event(["c"], ["d"], run=2), access=Access("spark"))
    assert forwarded(one_store).sent == 0

    forwarded(one_store, origins=["event"], skip="marquez")
    assert catcher.drain() == {"D": ["C"]}

    copies(warehouse, "x>b")
    warehouse.sync(one_store)
    forwarded(one_store)
    assert catcher.drain() == {"B": ["A", "X"]}


def test_another_collector_gets_the_same_edges_and_sends_none_back(chain, empty_store, forwarded):
    other = empty_store("other")
    token = Api(other).sign_in("manager")["token"]

    with served(other) as url:
        assert forwarded(chain, url=url, token=token, compress=True).sent == 3

    assert pairs(other) == pairs(chain)
    assert forwarded(other).sent == 0


def test_the_address_token_and_headers_are_used(chain, catcher, forwarded):
    path = "/openapi/openlineage/api/v1/lineage"
    forwarded(chain, url=catcher.url + path, token="t", headers={"X-Team": "data"})

    sent_to, headers = catcher.requests[0]
    assert (sent_to, headers["Authorization"], headers["X-Team"]) == (path, "Bearer t", "data")


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ("{url: 'marquez:5000'}", "url: expected an address"),
        ("{url: 'http://x', tokn: PRIVATE}", "forward.tool.tokn: unknown setting; did you mean"),
        ("{url: 'http://x', schedule: often}", "schedule: 'often'"),
        ("{url: 'http://x', token: 'PRIVATE é'}", "printable ASCII"),
        ("{url: 'http://x', token: {env: NOT_SET}}", "forward.tool.token: the environment"),
    ],
)
def test_wrong_settings_stop_only_the_forwarder(tmp_path, keys, error):
    (tmp_path / "lineage.yaml").write_text(f"forward: {{tool: {keys}}}")
    settings = load_settings(tmp_path / "lineage.yaml")

    with pytest.raises(UsageError, match=error) as raised:
        forward_target(settings, "tool")
    assert "PRIVATE" not in str(raised.value)


@pytest.mark.slow
def test_the_daemon_carries_on_where_the_command_failed(chain, catcher, command, tmp_path):
    target = {"url": catcher.url, "schedule": "1s", "attempts": 1}
    (tmp_path / "lineage.yaml").write_text(json.dumps({"forward": {"tool": target}}))
    catcher.answer = lambda _: 503 if catcher.taken else 201
    done = command("forward", "--format", "json", status=1)
    assert json.loads(done.stdout)["targets"][0]["sent"] == 1
    assert "it answers 503" in done.stderr

    failures = iter([503])
    catcher.answer = lambda _: next(failures, 201)
    run = [sys.executable, "-m", "collector", "run", "--port", "0"]
    with subprocess.Popen(run, cwd=tmp_path, stderr=subprocess.DEVNULL) as daemon:
        deadline = time.monotonic() + 120
        while len(catcher.taken) < 3 and daemon.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        daemon.terminate()

    assert [body["outputs"][0]["name"][-1] for body in catcher.taken] == ["B", "C", "D"]
