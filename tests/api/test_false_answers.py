"""Answers that must not rest on what has been withdrawn, deleted or mended."""

import json

import pytest

from collector.model.plugin import Job, RunStatus
from tests.api.calling import Api, copies, short
from tests.harness import at, sync_configured


def sync(store, path, **files):
    for name, text in files.items():
        path.mkdir(exist_ok=True)
        (path / f"{name}.sql").write_text(text)
    keys = {"type": "files", "dialect": "snowflake", "path": path, "database": "db", "schema": "s"}
    return sync_configured(store, "repo", keys)


def load(source, target="t"):
    return f"insert into {target} (id) select id from {source};"


def reached(api, asset):
    answer = api.get("impact", asset=asset)
    return [short(item) for item in answer["assets"] + answer["jobs"]]


@pytest.mark.parametrize("edited", [load("b"), "select 1", "-- retired", None])
def test_code_that_no_longer_claims_an_edge_supersedes_it(api, store, tmp_path, edited):
    folder = tmp_path / "repo"
    sync(store, folder, load=load("a"), other=load("x", "y"))
    (folder / "load.sql").unlink()
    sync(store, folder, **({"load": edited} if edited else {}))

    assert reached(api, "a") == reached(api, "a.id") == []
    assert api.edge("a", "t")["superseded"] and reached(api, "x") == ["Y", "other.sql"]
    sync(store, folder, load=load("a"))
    assert reached(api, "a.id") == ["T", "load.sql"]


def test_an_edge_stands_while_another_file_claims_it(api, store, tmp_path):
    sync(store, tmp_path / "repo", one=load("a"), two=load("a"))
    sync(store, tmp_path / "repo", one=load("b"))
    assert reached(api, "a") == ["T", "two.sql"]


def test_what_was_not_read_withdraws_nothing(api, store, tmp_path):
    folder = tmp_path / "repo"
    sync(store, folder, load=load("a") + load("k", "u"), gone=load("g"), other=load("x", "y"))
    (folder / "gone.sql").unlink()
    sync(store, folder / "other.sql")
    sync(store, tmp_path / "repo2", load=load("z"))
    assert reached(api, "g") == ["T", "gone.sql"]

    for broken in ("insert into t select ( from a;" + load("k", "u"), "((("):
        sync(store, folder, load=broken)
        assert reached(api, "a") == ["T", "load.sql"]
    assert reached(api, "z") == ["T", "load.sql"]


def test_a_files_problem_is_open_until_the_file_is_mended(api, store, tmp_path):
    folder = tmp_path / "repo"
    for _ in range(2):
        sync(store, folder, bad="insert into t select ( from a", worse="(((", good=load("a"))
    elsewhere = sync(store, tmp_path / "repo2", load=load("z"))

    assert [(p["code"], p["rows"]) for p in elsewhere["open_problems"]] == [("parse_error", 2)]
    assert api.get("sources")["items"][0]["open_problems"] == elsewhere["open_problems"]
    assert all(p["open"] and p["remedy"] for p in api.get("problems")["items"])
    (folder / "worse.sql").unlink()
    assert sync(store, folder, bad=load("a"))["open_problems"] == []
    assert api.get("problems")["items"] == []
    assert len(api.get("problems", mended=True)["items"]) == 4


def test_a_statements_problem_is_open_until_it_is_understood(one_store, warehouse, command):
    warehouse.ran("insert into t select * from a")
    warehouse.sync(one_store)
    again = warehouse.sync(one_store, since=at(0))
    assert again["problems"] == [] and again["open_problems"]
    assert "Open problems of prod" in command("status").stdout
    assert "To mend it: Collect the columns" in command("problems").stdout

    warehouse.table("a", "id")
    warehouse.table("t", "id")
    assert warehouse.sync(one_store, since=at(0))["open_problems"] == []
    assert command("problems").stdout == "No problems.\n"


def test_a_deletion_can_be_undone_whole(api, store, warehouse):
    copies(warehouse, "a>b", "b>c", columns="id wrong")
    warehouse.sync(store)
    api.link("a.id", "b.wrong", note="by hand", transformation="identity")

    def usages(column):
        return [item["usage"] for item in api.get("impact", asset=column)["assets"]]

    api.call("DELETE", f"edges/{api.edge('a.wrong', 'b.wrong')['id']}", status=204)
    api.now = at(days=20, hours=1)
    edge = api.edge("a", "b")["id"]
    api.call("DELETE", f"edges/{edge}", status=204)
    api.link("a", "b")
    assert usages("a.id") == ["possible", "possible"]

    assert api.post(f"edges/{edge}/restore", 200)["id"] == edge
    assert usages("a.id") == ["column", "column"]
    assert api.drawn(asset="a.wrong") == set()
    declared = api.edge("a.id", "b.wrong")
    assert (declared["note"], declared["transformation"]) == ("by hand", "identity")
    api.post(f"edges/{edge}/restore", 409)
    api.post(f"edges/{api.edge('b', 'c')['id']}/restore", 404)


def test_a_deleted_manual_edge_is_restored_only_by_who_may_see_it(one_store, warehouse, command):
    copies(warehouse, "a>b", "c>d")
    warehouse.sync(one_store)
    api = Api(one_store)
    edge = api.link("b", "c")["id"]
    assert f"edge restore {edge}" in command("edge", "delete", edge).stdout

    api.sign_in("manager", "db.s.b")
    api.post(f"edges/{edge}/restore", 404)
    assert "DB.S.B -> DB.S.C" in command("edge", "restore", edge).stdout


def test_a_long_streak_gives_its_first_failure_and_the_last_success(api, store, warehouse):
    text = "insert into {} (id) select id from a".format
    for hour in range(38):
        status = {"status": RunStatus.FAILED, "error": "no space"} if hour > 2 else {}
        warehouse.ran(text("b"), at(hours=hour), **status)
        warehouse.ran(text("c"), at(hours=hour), job=Job("load", "airflow"), **status)
    warehouse.sync(store)

    for asset in "bc":
        [cause] = api.get("root-cause", asset=asset)["causes"]
        times = cause["at"], cause["first_failure"], cause["last_success"]
        assert [time[:13] for time in times] == ["2026-03-01T03"] * 2 + ["2026-03-01T02"]
        assert cause["failures"] == 35


def dbt_node(kind, name, *parents, **more):
    table = {"database": "db", "schema": "s", "name": name}
    return {"resource_type": kind, **table, "depends_on": {"nodes": parents}, **more}


def test_dbts_failed_tests_skipped_models_and_stale_sources_are_causes(api, store, tmp_path):
    raw, orders, customers, test = "source.p.raw", "model.p.orders", "model.p.customers", "test.p.u"
    nodes = {
        orders: dbt_node("model", "orders", raw, compiled_code="select id from db.s.raw"),
        customers: dbt_node("model", "customers", orders, compiled_code="select id from s.orders"),
        test: dbt_node("test", "u", orders, customers, attached_node=orders),
    }
    board = {"exposure.p.board": dbt_node("exposure", "board", customers)}

    def causes(hour, which, statuses, freshness):
        metadata = {"generated_at": at(hours=hour).isoformat(), "invocation_id": str(hour)}
        results = [{"unique_id": id_, "status": s, "failures": 3} for id_, s in statuses.items()]
        sources = {raw: dbt_node("source", "raw")}
        for name, content in {
            "manifest": {"nodes": nodes, "sources": sources, "exposures": board},
            "run_results": {"results": results, "args": {"which": which}},
            "sources": {"results": [{"unique_id": raw, "status": freshness}]},
        }.items():
            (tmp_path / f"{name}.json").write_text(json.dumps({"metadata": metadata, **content}))
        sync_configured(store, "dbt", {"type": "dbt", "dialect": "snowflake", "path": tmp_path})
        found = api.get("root-cause", asset="exposure.p.board")["causes"]
        return [(cause["kind"], short(cause["asset"])) for cause in found]

    failed = {orders: "success", test: "fail", customers: "skipped"}
    tested, skipped = ("quality", "ORDERS"), ("skipped_job", "CUSTOMERS")
    assert causes(1, "build", failed, "error") == [("quality", "RAW"), tested, skipped]
    assert api.asset("orders")["quality"]["anomalies"] == 3
    assert causes(2, "compile", dict.fromkeys(failed, "success"), "pass") == [tested, skipped]
    del nodes[test]
    nodes[customers]["compiled_code"] = ""
    assert causes(3, "run", {customers: "success"}, "pass") == []
    assert not api.edge("orders.id", "customers.id")["superseded"]
