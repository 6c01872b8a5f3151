"""What a run's events add up to."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import permutations
from threading import Event

import pytest

from collector.exchange.openlineage.facts import Facts
from collector.graph.permissions.access import Access
from collector.graph.permissions.transaction import Caller, Paging
from collector.graph.questions.jobs import list_runs
from collector.model.keys import key_of
from collector.settings.schema import Retention, Settings
from collector.store.maintenance.forgetting import find_source, forget
from collector.store.state.events import load_runs
from collector.store.state.progress import recent_syncs
from collector.sync.retention import apply_retention
from tests.api.calling import NOW, Api, copies, short
from tests.harness import NAMESPACE, Warehouse, edges, facts, pairs
from tests.openlineage.making import column, columns, dataset, event, run_id, with_sql

A_TO_B = "DB.S.A", "DB.S.B"


def runs(store):
    with Caller(store, Access("test")).asking() as tx:
        found = list_runs(tx, None, None, None, Paging())["items"]
    return [(r["job"], r["status"], r["started_at"], r["ended_at"], r["error"]) for r in found]


def syncs(store):
    with store.reading() as db:
        return recent_syncs(db, limit=10)


def test_a_completed_run_is_observed_lineage_with_evidence(store, send):
    send(store, event(["a"], ["b"]))

    edge = edges(store)[A_TO_B]
    assert (edge["origins"], edge["observed"], edge["count"]) == (["event"], True, 1)
    assert edge["last_seen"] == "2026-03-01T00:10:00Z"
    [evidence] = edge["evidence"]
    assert (evidence["kind"], evidence["computed_by"]) == ("event", "producer")
    assert (evidence["job"], evidence["statement_id"]) == ("load", run_id(1))


@pytest.mark.slow
def test_the_order_of_events_does_not_matter(empty_store, send):
    described = dataset("b", columnLineage=columns(id="a.id"))
    query = {"externalQueryId": "q7", "source": NAMESPACE}
    story = [
        event(["a", "lookup"], [], "START", minute=1),
        event([], [described], "RUNNING", minute=2),
        event([], ["b", "c"], minute=3),
        event(state="OTHER", minute=9, externalQuery=query),
    ]
    outcomes = []
    for order in permutations(story):
        send(store := empty_store("one"), *order)
        outcomes.append((facts(store), runs(store)))

    assert pairs(store) == {"A>B", "A.ID>B.ID", "LOOKUP>C"}
    assert edges(store)[A_TO_B]["count"] == 1
    assert runs(store) == [
        ("load", "succeeded", "2026-03-01T00:01:00Z", "2026-03-01T00:03:00Z", None)
    ]
    assert all(outcome == outcomes[0] for outcome in outcomes)


def test_duplicates_change_nothing(store, send):
    story = event(["a"], [], "START", minute=1), event([], ["b"]), event(["b"], ["c"], run=None)
    send(store, *story)
    before = edges(store), runs(store), syncs(store)

    send(store, *story, *reversed(story))

    assert (edges(store), runs(store), syncs(store)) == before


def test_a_duplicate_does_not_bring_back_a_deleted_edge(api, send):
    story = event(["a"], ["b"]), event(["a"], ["b"], run=None)
    send(api.store, *story)
    api.call("DELETE", f"edges/{edges(api.store)[A_TO_B]['id']}", status=204)

    send(api.store, *story)

    assert pairs(api.store) == set()


def test_a_loader_without_edges_is_still_a_cause_and_an_owner(store, warehouse, send):
    copies(warehouse, "a>c", "b>c")
    warehouse.sync(store)
    owned = {"ownership": {"owners": [{"name": "team:ingest"}]}}
    send(store, event([], ["a"], job="from_api", minute=1, on_job=owned))
    send(store, event([], ["a"], "FAIL", run=2, job="from_api", errorMessage={"message": "down"}))
    send(store, event(state="FAIL", run=3, job="never", minute=12))
    send(store, event(["x"], ["b"], "START", run=3, job="never", minute=11))
    api = Api(store)

    for name in ("c", "c.id"):
        causes = api.get("root-cause", asset=name)["causes"]
        found = [(c["job"]["name"], short(c["asset"]), c["error"]) for c in causes]
        assert found == [("from_api", "A", "down"), ("never", "B", None)]
    assert pairs(store) == {"A>C", "B>C", "A.ID>C.ID", "B.ID>C.ID"}
    assert (api.asset("a")["owner"], len(api.get("runs", asset="a")["items"])) == ("team:ingest", 2)
    assert [short(node) for node in api.get("jobs/from_api")["outputs"]] == ["A"]
    graph = api.get("graph", job="from_api", downstream=2)
    assert [short(node) for node in graph["nodes"]] == ["A", "C"]
    loaders = [j for j in api.get("graph", asset="c")["jobs"] if j["status"] == "failed"]
    assert [(j["name"], j["inputs"]) for j in loaders] == [("from_api", []), ("never", [])]
    assert loaders[0]["outputs"] == [api.asset("a")["id"]]
    assert len(api.get("graph", asset="c", origin="collected")["jobs"]) == 2
    api.sign_in("member", "db.s.a", "db.s.c")
    assert [job["name"] for job in api.get("jobs", kind="openlineage")["items"]] == ["from_api"]


def test_a_job_that_only_reads_depends_on_its_input(api, warehouse, send):
    copies(warehouse, "a>b", "c>d")
    warehouse.sync(api.store)
    checked = dataset(
        "d", dataQualityAssertions={"assertions": [{"assertion": "x", "success": True}]}
    )
    send(api.store, event(["b"], job="mail"), event([checked], run=2, job="check"))
    send(api.store, event(["d"], [], "FAIL", run=3, job="failed"))
    send(api.store, event(["d"], run=4, job="late"), event([], ["e"], "START", run=4, job="late"))
    api.call("DELETE", f"edges/{api.edge('d', 'e')['id']}", status=204)

    direct, further = (api.get("impact", asset=name) for name in ("b", "a"))
    assert (direct["total"], direct["message"]) == (1, "A change to DB.S.B reaches 1 job.")
    assert [(j["distance"], j["only_reads"]) for j in further["jobs"]] == [(1, False), (2, True)]
    assert api.get("impact", asset="d")["total"] == 0
    assert api.get("graph", job="mail")["jobs"][0]["inputs"] == [direct["asset"]["id"]]


def test_the_token_that_sends_events_owns_nothing(api, warehouse, send):
    warehouse.table("b", "id", owner="platform")
    warehouse.sync(api.store)
    send(api.store, event(["a"], ["b"]), access=Access("airflow-token"))

    assert (api.asset("b")["owner"], api.get("jobs/load")["owner"]) == ("platform", None)


def test_each_run_counts_once_and_runs_share_a_sync(api, send):
    send(api.store, *(event(["a"], ["b"], run=n, minute=n) for n in (3, 1, 2)))

    edge = edges(api.store)[A_TO_B]
    assert (edge["count"], len(edge["evidence"])) == (3, 1)
    assert (edge["first_seen"], edge["last_seen"]) == (
        "2026-03-01T00:01:00Z",
        "2026-03-01T00:03:00Z",
    )
    [sync] = api.get("syncs")["items"]
    assert (sync["source"], sync["report"]["rows"]["lineage"]) == ("(events)", 3)


@pytest.mark.parametrize(
    ("state", "status"), [("FAIL", "failed"), ("ABORT", "cancelled"), ("RUNNING", "running")]
)
def test_only_a_completed_run_proves_a_flow(one_store, send, state, status):
    send(one_store, event(["a"], ["b"], "START", minute=1), event(["a"], ["b"], state))

    assert pairs(one_store) == set()
    assert [run[1] for run in runs(one_store)] == [status]


def test_a_failure_keeps_earlier_edges_and_records_its_error(one_store, send):
    failure = {"message": "Numeric value 'hunter2' is not recognized"}
    send(one_store, event(["a"], ["b"], minute=1))
    send(one_store, event(["x"], ["b"], "FAIL", run=2, errorMessage=failure))

    assert pairs(one_store) == {"A>B"}
    assert runs(one_store)[0][1::3] == ("failed", "Numeric value ? is not recognized")


@pytest.mark.parametrize(
    ("tool", "failed_at", "status"),
    [("X", 9, "succeeded"), ("X", 10, "failed"), ("X", 11, "failed"), ("SPARK", 9, "failed")],
)
def test_a_run_with_two_endings(empty_store, send, tool, failed_at, status):
    on_job = {"jobType": {"integration": tool}}
    story = event(["a"], ["b"], on_job=on_job), event(state="FAIL", minute=failed_at, on_job=on_job)
    for order in permutations(story):
        send(store := empty_store("one"), *order)

        assert pairs(store) == ({"A>B"} if status == "succeeded" else set())
        assert [run[1] for run in runs(store)] == [status]


def test_a_run_whose_job_is_renamed_is_one_run(one_store, send):
    send(one_store, event(state="START", minute=1, job="app"), event(["a"], ["b"], job="app.b"))

    assert [run[:2] for run in runs(one_store)] == [("app.b", "succeeded")]


def test_a_job_event_and_a_running_stream_declare_lineage(one_store, send):
    streams = {"jobType": {"processingType": "STREAMING", "integration": "FLINK"}}
    send(one_store, event(["a"], ["b"], run=None), event(["b"], ["c"], "RUNNING", on_job=streams))

    assert pairs(one_store) == {"A>B", "B>C"}
    assert {(e["observed"], e["count"]) for e in edges(one_store).values()} == {(False, 0)}


@pytest.mark.parametrize("event_first", [True, False])
def test_a_run_with_a_query_id_counts_once_beside_history(store, warehouse, send, event_first):
    copies(warehouse, "a>b")
    query = {"externalQueryId": warehouse.history[0].id, "source": "snowflake"}
    steps = [
        lambda: send(store, event(["a"], ["b"]), event(state="OTHER", externalQuery=query)),
        lambda: warehouse.sync(store),
    ]
    for step in steps if event_first else reversed(steps):
        step()

    edge = edges(store)[A_TO_B]
    assert (edge["origins"], edge["count"]) == (["collected", "event"], 1)


def test_a_bigquery_job_id_counts_once_in_its_long_form(one_store, send):
    warehouse = Warehouse("bigquery", namespace="bigquery")
    warehouse.ran("insert into db.s.b (id) select id from db.s.a", id="job_1")
    warehouse.sync(one_store)
    query = {"externalQueryId": "db:US.job_1", "source": "bigquery"}
    ends = [dataset("a", "bigquery")], [dataset("b", "bigquery")]

    send(one_store, event(*ends, externalQuery=query))

    edge = edges(one_store)["db.s.a", "db.s.b"]
    assert (edge["origins"], edge["count"]) == (["collected", "event"], 1)


def test_concurrent_senders_lose_and_double_nothing(store, send):
    stories = [
        (event(["a"], [], "START", run=n, minute=1), event([], ["b"], run=n)) for n in range(8)
    ]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda e: send(store, e), [e for story in stories for e in story * 2]))

    assert edges(store)[A_TO_B]["count"] == 8
    assert len(syncs(store)) == 1


@pytest.mark.parametrize("keep_literals", [False, True])
def test_secrets_never_reach_the_store(one_store, send, keep_literals):
    sql = "copy into db.s.b from 's3://x/y' credentials=(aws_secret_key='PRIVATE1')"
    described = columns(id=column("a.id", "DIRECT/TRANSFORMATION/iff(id = 'PRIVATE2', 1, 0)"))
    failure = {"message": "no postgres://etl:PRIVATE3@db/x", "stackTrace": "PRIVATE4"}
    story = [
        with_sql(sql, [], [dataset("b", columnLineage=described)], errorMessage=failure),
        with_sql("""select 'VALUE1', "VALUE2" from t -- PRIVATE5""", run=2, state="START"),
        event([dataset("app.t", "postgres://etl:PRIVATE6@db:5432")], ["c"], run=3),
        event([dataset("/key?sig=PRIVATE7", "s3://u:PRIVATE8@bucket")], ["c"], run=4),
    ]
    send(one_store, *story, settings=Settings(keep_literals=keep_literals))

    with one_store.reading() as db:
        packed = load_runs(db, [key_of(run_id(n)) for n in range(1, 5)]).values()
    held = [vars(Facts.unpacked(data)) for data, _ in packed]
    kept = str([held, edges(one_store), runs(one_store)])
    assert len(held) == 4
    assert "PRIVATE" not in kept.replace("PRIVATE5" if keep_literals else "\0", "")
    assert ("VALUE" in kept) == keep_literals


def test_a_run_replayed_after_its_facts_expired_still_counts_once(store, send):
    story = event(["a", "x"], [], "START", minute=1), event(["a"], ["b"])
    send(store, *story)
    apply_retention(store, Retention(), lambda: NOW + timedelta(days=100), Event())
    with store.reading() as db:
        assert load_runs(db, [key_of(run_id(1))]) == {}

    send(store, story[1])

    assert {edge["count"] for edge in edges(store).values()} == {1}
    assert pairs(store) == {"A>B", "X>B"}


def test_forgotten_events_can_be_sent_again(store, send):
    send(store, event(["a"], ["b"]))
    with store.writing() as db:
        forget(db, find_source(db, "(events)"), keep_source=False)
    assert pairs(store) == set()

    send(store, event(["a"], ["b"]))

    assert edges(store)[A_TO_B]["count"] == 1
