import pytest

from collector.model.records import Job, RunStatus
from tests.api.calling import Api, copies, short
from tests.harness import NAMESPACE, at, edges, pairs


def delete(api, source, target):
    api.call("DELETE", f"edges/{api.edge(source, target)['id']}", status=204)


def test_a_column_edge_brings_its_table_edge_and_collection_leaves_both(api, store, warehouse):
    warehouse.table("a", "id")
    warehouse.table("b", "key")
    warehouse.table("z", "key")
    warehouse.sync(store, now=at(days=1))
    api.now = at(days=2)

    made = api.link({"name": "a", "column": "id"}, {"name": "b", "column": "key"}, note="by hand")
    assert (made["origins"], made["observed"], made["renamed"]) == (["manual"], False, True)
    assert pairs(store) == {"A>B", "A.ID>B.KEY"}
    assert api.link("a.id", "b.key", 200) == made

    warehouse.ran("create or replace table b as select key from z", at(days=3))
    warehouse.sync(store)
    assert api.get(f"edges/{made['id']}") == made


def test_wrong_edges_are_refused_and_leave_nothing_behind(one_store, warehouse):
    copies(warehouse, "orders>b")
    warehouse.sync(one_store)
    api, before = Api(one_store), edges(one_store)

    assert "column" in api.link("orders.id", "b", 422)["detail"]
    assert "itself" in api.link("b", "DB.S.B", 422)["detail"]
    assert api.link("ordres", "b", 404)["suggestions"] == ["DB.S.ORDERS"]
    api.link("orders.id", "b.nope", 404)
    assert api.link("orders", "b", 422, notes="x")["errors"][0]["field"] == "body.notes"
    api.link("orders", "b", 422, origin="collected")
    assert "column edge" in api.link("orders", "b", 422, expression="id + 1")["detail"]
    api.call("PATCH", "edges/999", {"note": "x"}, 404)
    assert edges(one_store) == before and api.get("changes")["items"] == []


def test_a_new_name_follows_its_warehouses_case_rules(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.sync(store)

    made = api.link({"name": "db.s.later", "namespace": NAMESPACE, "column": "id"}, "a.id")
    assert short(made["source"]) == "LATER.ID"
    warehouse.table("later", "id")
    warehouse.sync(store)
    assert not api.asset("later")["external"] and api.edge("later.id", "a.id") == made


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (("snowflake://ACME_PROD", "db.s.a"), (NAMESPACE, "DB.S.A")),
        ((NAMESPACE, "s.a"), (NAMESPACE, "DB.S.A")),
        ((NAMESPACE, "db.s.landing"), (NAMESPACE, "DB.S.LANDING")),
        (("s3a://lake", "/orders/"), ("s3://lake", "orders")),
        (("s3://lake", "orders"), ("s3://lake", "orders")),
        ((None, "s3://lake/raw/orders?signature=x"), ("s3://lake", "raw/orders")),
        (("postgres://etl:secret@db:5432", "app.t"), ("postgres://db:5432", "app.t")),
    ],
)
def test_a_declared_end_lands_where_an_event_would_put_it(one_store, warehouse, given, stored):
    copies(warehouse, "a>b")
    warehouse.ran("copy into a from 's3://lake/raw/orders'")
    warehouse.ran("copy into a from @landing")
    warehouse.sync(one_store)

    made = Api(one_store).link({"namespace": given[0], "name": given[1]}, "b")
    assert tuple(made["source"].values()) == stored


def test_a_name_may_end_in_its_column_beside_a_namespace(one_store, warehouse):
    copies(warehouse, "a>b")
    warehouse.sync(one_store)

    Api(one_store).link(*({"name": n, "namespace": NAMESPACE} for n in ("s.b.id", "db.s.a.id")))
    assert pairs(one_store) == {"A>B", "A.ID>B.ID", "B>A", "B.ID>A.ID"}


def test_a_deleted_edge_returns_with_its_note_only_when_it_runs_again(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.sync(store)
    api.call("PATCH", f"edges/{api.edge('a', 'b')['id']}", {"note": "checked"})
    api.link("a", "b")

    delete(api, "a", "b")
    warehouse.sync(store, since=at(0))
    assert pairs(store) == set()

    warehouse.ran("insert into b select * from a", at(days=21))
    warehouse.sync(store, now=at(days=22))
    assert pairs(store) == {"A>B", "A.ID>B.ID"}
    assert (api.edge("a", "b")["note"], api.edge("a", "b")["origins"]) == ("checked", ["collected"])


def test_a_manual_edge_stays_deleted_and_a_managed_one_can_be_declared_again(api, store, warehouse):
    copies(warehouse, "a>b", "c>d")
    warehouse.sync(store)
    collected = pairs(store)
    api.link("b.id", "c.id")
    managed = api.link("a", "d", origin="managed", job="billing-service")
    assert (managed["origins"], managed["evidence"][0]["job"]) == (["managed"], "billing-service")

    delete(api, "b", "c")
    delete(api, "a", "d")
    warehouse.sync(store, now=at(days=22))
    assert pairs(store) == collected
    api.link("a", "d", origin="managed", job="billing-service")
    assert pairs(store) == collected | {"A>D"}
    assert [source["name"] for source in api.get("sources")["items"]] == ["prod"]


def test_changes_are_recorded_with_who_and_when(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.sync(store)
    who = api.sign_in("manager")["name"]
    id_ = api.link("b", "a")["id"]
    api.call("PATCH", f"edges/{id_}", {"note": "loops back"})
    api.call("DELETE", f"edges/{id_}", status=204)

    changes = api.get("changes")["items"]
    assert [c["action"] for c in changes] == ["edge_deleted", "edge_annotated", "edge_created"]
    assert {(c["who"], c["at"], c["subject"]) for c in changes} == {
        (who, "2026-03-21T00:00:00Z", "DB.S.B -> DB.S.A")
    }


def test_definitions_are_linked_to_assets_and_columns(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.sync(store)
    before = pairs(store)

    api.post("definitions", name="Net revenue", description="After refunds", links=[{"name": "a"}])
    saved = api.post("definitions", 200, name="net revenue", links=[{"name": "b", "column": "id"}])
    assert saved["description"] == "After refunds"
    assert [short(link) for link in saved["links"]] == ["A", "B.ID"]
    for link in saved["links"]:
        api.call("DELETE", f"edges/{link['edge_id']}", status=204)
    assert api.get("definitions")["items"] == [saved | {"links": []}]

    api.post("definitions", 200, name="Net revenue", links=[{"name": "b.id"}])
    api.call("DELETE", f"definitions/{saved['id']}", status=204)
    assert (api.get("definitions")["items"], pairs(store)) == ([], before)
    api.call("DELETE", f"definitions/{api.asset('a')['id']}", status=404)


def test_quality_has_three_states_and_each_checkers_latest_word_stands(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.sync(store)

    def report(anomalies, day, checker):
        body = {"anomalies": anomalies, "checker": checker, "checked_at": at(days=day).isoformat()}
        quality = api.post("quality", 200, asset="a", **body)["quality"]
        return quality["status"], quality["anomalies"]

    assert report(0, 2, "freshness") == ("clean", 0)
    assert report(4, 2, "volume") == report(9, 1, "volume") == ("anomalies", 4)
    assert report(0, 3, "volume") == ("clean", 0)
    badges = [node["quality"]["status"] for node in api.get("graph", asset="a")["nodes"]]
    assert badges == ["clean", "unchecked"]
    api.post("quality", 422, asset="a", anomalies=-1)


@pytest.mark.parametrize(
    ("source", "note", "said"),
    [
        ("", None, "the source name is empty"),
        ("a" * 2001, None, "the source name is longer than 2,000 characters"),
        ("a", "x" * 10_001, "the note is longer than 10,000 characters"),
        ("a\0", None, "the source name holds a character that it may not have"),
    ],
    ids=["empty", "long name", "long note", "nul"],
)
def test_wrong_text_is_refused_in_plain_words(one_store, source, note, said):
    assert Api(one_store).link(source, "b", 422, note=note)["detail"] == said


def test_a_failed_job_dates_its_sql_by_the_run_that_succeeded(one_store, warehouse):
    job = Job("load", "airflow")
    warehouse.ran("insert into b select id from a", at(days=1), job=job, run_id="1")
    failure = {"status": RunStatus.FAILED, "error": "no column gone"}
    warehouse.ran("insert into b select gone from a", at(days=2), job=job, run_id="2", **failure)
    warehouse.sync(one_store)

    found = Api(one_store).get("jobs/load")
    assert (found["status"], found["sql"]) == ("failed", "insert into b select id from a")
    assert found["sql_ran_at"] == "2026-03-02T00:00:00Z"


def test_why_does_not_give_the_last_user_as_the_only_one(one_store, warehouse, command):
    for user in ("FIRST", "SECOND"):
        warehouse.ran("insert into b select id from a", user=user)
    warehouse.sync(one_store)
    assert "last user  SECOND" in command("why", "a", "b").stdout
