"""The two routes."""

import gzip
import json
from copy import deepcopy
from random import Random

import pytest
from openlineage.client import event_v2
from openlineage.client.facet_v2 import column_lineage_dataset as lineage_facet
from openlineage.client.transport.http import HttpConfig, HttpTransport

from collector.api.gate import MOST_EVENT_BYTES
from collector.exchange.openlineage.receiving import Receiver
from collector.settings.schema import Settings
from tests.api.calling import Api
from tests.harness import NAMESPACE, at, edges, pairs
from tests.openlineage.making import (
    PRODUCER,
    column,
    columns,
    dataset,
    event,
    named,
    run_id,
    schema,
    served,
)

GOOD = event(["a"], ["b"])


def test_the_official_client_is_understood(one_store):
    auth = {"type": "api_key", "apiKey": Api(one_store).sign_in("manager")["token"]}
    source = lineage_facet.InputField(NAMESPACE, "db.s.a", "id")
    facet = lineage_facet.ColumnLineageDatasetFacet({"key": lineage_facet.Fields([source])})
    common = {"eventTime": at(1).isoformat(), "producer": PRODUCER}
    job = event_v2.Job("etl", "load")
    inputs = [event_v2.InputDataset(NAMESPACE, "db.s.a")]
    output = event_v2.OutputDataset(NAMESPACE, "db.s.b", facets={"columnLineage": facet})
    done = {"eventType": event_v2.RunState.COMPLETE, "run": event_v2.Run(run_id(1))}
    declared = [event_v2.OutputDataset(NAMESPACE, "db.s.c")]

    with served(one_store) as url:
        http = HttpTransport(
            HttpConfig.from_dict({"url": url, "auth": auth, "compression": "gzip", "timeout": 60})
        )
        http.session.trust_env = False
        http.emit(event_v2.RunEvent(**common, **done, job=job, inputs=inputs, outputs=[output]))
        assert pairs(one_store) == {"A>B", "A.ID>B.KEY"}
        http.emit(event_v2.JobEvent(**common, job=job, inputs=inputs, outputs=declared))
        http.emit(event_v2.DatasetEvent(**common, dataset=event_v2.StaticDataset(NAMESPACE, "d")))
        http.close()

    assert pairs(one_store) == {"A>B", "A.ID>B.KEY", "A>C"}


def test_the_reply_says_whether_the_event_was_new(api):
    assert [api.call("POST", "lineage", GOOD)["duplicate"] for _ in "12"] == [False, True]


NO_FIELD = columns(id={**named("a")})


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"eventTime": None}, "eventTime"),
        ({"eventTime": "yesterday"}, "eventTime"),
        ({"producer": None}, "producer"),
        ({"eventType": "DONE"}, "eventType"),
        ({"run": {}}, "run.runId"),
        ({"run": {"runId": "7"}}, "run.runId"),
        ({"run": None, "schemaURL": "https://example.com#/$defs/RunEvent"}, "run"),
        ({"job": None}, "job"),
        ({"job": None, "run": None}, "job"),
        ({"job": {"namespace": "etl", "name": " "}}, "job.name"),
        ({"inputs": "a"}, "inputs"),
        ({"inputs": [named("a"), {"name": "b"}]}, "inputs[1].namespace"),
        ({"outputs": [{"namespace": "x", "name": 7}]}, "outputs[0].name"),
        (
            {"outputs": [dataset("b", columnLineage=NO_FIELD)]},
            "outputs[0].facets.columnLineage.fields.id.inputFields[0].field",
        ),
    ],
)
def test_a_bad_event_is_refused_by_its_field(api, change, field):
    reply = api.call("POST", "lineage", GOOD | change, 422)

    assert reply["detail"].startswith(f"{field}: ")
    assert reply["errors"][0]["field"] == field
    assert api.get("syncs")["items"] == []


def test_a_batch_stores_its_good_events_and_names_the_others(api):
    reply = api.call("POST", "lineage/batch", [GOOD, {}, GOOD, event(["b"], ["c"], run=2)])

    assert reply == {
        "status": "partial_success",
        "summary": {"received": 4, "successful": 3, "failed": 1, "duplicates": 1},
        "failed_events": [
            {"index": 1, "reason": "eventTime: this field is required", "retriable": False}
        ],
    }
    assert pairs(api.store) == {"A>B", "B>C"}
    assert api.call("POST", "lineage/batch", [])["status"] == "success"
    assert len(api.call("POST", "lineage/batch", [7, None], 422)["failed_events"]) == 2


def test_bodies_that_cannot_be_read(api):
    zipped, good = {"Content-Encoding": "gzip"}, json.dumps(GOOD).encode()
    for path, body, headers, status in [
        ("lineage", b"{", {}, 400),
        ("lineage", b"\xff\xfe\xfd", {}, 400),
        ("lineage", b"[" * 100_000, {}, 400),
        ("lineage", b"[]", {}, 422),
        ("lineage/batch", good, {}, 422),
        ("lineage/batch", b"[" + b"0," * 10_000 + b"0]", {}, 413),
        ("lineage", good, zipped, 400),
        ("lineage", gzip.compress(good)[:-12], zipped, 400),
        ("lineage", gzip.compress(b" " * MOST_EVENT_BYTES + good, 1), zipped, 413),
        ("lineage", good, {"Content-Encoding": "br"}, 415),
    ]:
        reply = api.http.post(path, content=body, headers=headers)
        assert (reply.status_code, reply.json()["status"]) == (status, status), body[:20]
    assert pairs(api.store) == set()


def test_only_a_manager_may_send_and_only_within_its_patterns(api):
    api.sign_in("member")
    api.call("POST", "lineage", GOOD, 403)
    api.call("POST", "lineage/batch", [GOOD], 403)
    api.sign_in("manager")
    api.call("POST", "lineage", event(["db.hr.pay"], ["b"], run=2))

    name = api.sign_in("manager", "DB.S.*")["name"]
    api.call("POST", "lineage", GOOD)
    refusals = [
        api.call("POST", "lineage", body, 403)
        for body in (event(["db.hr.pay"], ["c"], run=3), event(state="FAIL", run=2, minute=20))
    ]

    assert "PAY" not in str(refusals)
    assert pairs(api.store) == {"A>B", "DB.HR.PAY>B"}
    assert edges(api.store)["DB.S.A", "DB.S.B"]["evidence"][0]["user"] == name


RENAMED = {"lifecycleStateChange": "RENAME", "previousIdentifier": named("e")}
RICH = event(
    [dataset("/lake/a", "file", symlinks={"identifiers": [{**named("a"), "type": "TABLE"}]})],
    [
        dataset("b", columnLineage=columns(id=column("a.id", "DIRECT/IDENTITY/id + 1"))),
        dataset("c", schema=schema("id:INT"), lineage={"inputs": [named("a")]}),
        dataset("d", lifecycleStateChange=RENAMED),
    ],
    on_job={"sql": {"query": "insert into c select id from a", "dialect": "snowflake"}},
    externalQuery={"externalQueryId": "q1", "source": NAMESPACE},
    errorMessage={"message": "no"},
)  # fmt: skip
ODD = [
    None,
    7,
    True,
    [],
    [None],
    {},
    "",
    ".",
    "..",
    '"',
    "@",
    "/",
    "a\0\ud800",
    "s3://",
    "x" * 9000,
]


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


@pytest.mark.slow
def test_any_value_in_any_field_is_stored_or_refused(store, parser):
    receiver, numbers = Receiver(store, Settings(), parser=parser), iter(range(10**6))

    for random in map(Random, range(3)):
        bodies = []
        for *path, key in places(RICH):
            bodies.append(spot := deepcopy(RICH))
            spot["run"]["runId"] = run_id(next(numbers))
            for step in path:
                spot = spot[step]
            spot[key] = random.choice(ODD)
        refused = receiver.receive(bodies).refused
        assert 0 < len(refused) < len(bodies)
    assert all(edge["source"]["name"] and edge["target"]["name"] for edge in edges(store).values())
