import json

import pytest

from collector.model.plugin import AssetKind, AssetName, Job, Reader, ReaderKind
from tests.api.calling import Api, copies, short
from tests.harness import at

BOARD = {"target": AssetName("dashboard/12", "metabase"), "target_kind": AssetKind.DASHBOARD}


def unused(api, **query):
    return {short(item) for item in api.get("unused", **query)["items"]}


def readers(reply):
    return {(reader["name"], reader["kind"]): reader["reads"] for reader in reply["readers"]}


def codes(reply):
    return [spot["code"] for spot in reply["blind_spots"]]


def test_usage_counts_readers_and_columns(api, store, warehouse):
    warehouse.table("a", "id amount note")
    warehouse.ran("select id from a where amount > 1", user="ANN")
    warehouse.ran("select id from a where amount > 2", user="ANN")
    warehouse.ran("select id from a", at(days=5), reader=Reader(ReaderKind.TOOL, "Looker", "7"))
    warehouse.ran("select amount from a", **BOARD)
    warehouse.ran("select note from a", is_use=False)
    warehouse.ran("create table b as select note from a")
    warehouse.sync(store, since=at(0))

    found = api.get("usage", asset="a")
    assert (found["reads"], found["last_read"][:10], codes(found)) == (4, "2026-03-06", [])
    assert readers(found) == {
        ("ANN", "user"): 2,
        ("Looker (user 7)", "tool"): 1,
        ("dashboard/12", "dashboard"): 1,
    }
    assert {c["name"]: c["reads"] for c in found["columns"]} == {"ID": 3, "AMOUNT": 3, "NOTE": 0}
    assert found["days"] == [{"day": "2026-03-01", "reads": 2}, {"day": "2026-03-06", "reads": 2}]
    assert found["collected_to"][:10] == "2026-03-21"
    assert api.get("usage", asset="a.note")["days"] == []
    assert api.get("usage", asset="a.id", since="2026-03-04")["reads"] == 1
    assert "Other assets are made from it" in api.get("usage", asset="a.note")["message"]


def test_a_views_reads_are_listed_apart_for_its_tables(api, store, warehouse):
    warehouse.table("a", "id amount note")
    warehouse.view("v", "select id, note from a where amount > 0")
    warehouse.view("w", "select * from v")
    warehouse.ran("select id from w", user="ANN")
    warehouse.sync(store)

    def views(name):
        return {short(view): view["reads"] for view in api.get("usage", asset=name)["views"]}

    assert api.get("usage", asset="a")["reads"] == 0
    assert views("a") == views("a.id") == views("a.amount") == {"W": 1}
    assert views("a.note") == {}
    assert unused(api) == set()
    assert unused(api, level="column") == {"A.NOTE", "V.NOTE", "W.NOTE"}


def test_readers_fail_the_gate(one_store, warehouse, command):
    warehouse.table("a", "id note")
    warehouse.ran("select id from a", user="ANN")
    warehouse.sync(one_store)

    shown = command("impact", "a", "--fail-on-impact", status=1).output
    assert "Nothing depends" not in shown
    assert "ANN" in shown
    assert "Nothing depends" in command("impact", "a.note", "--fail-on-impact").output
    assert "read 1 time by 1 user" in command("usage", "a").output
    assert "DB.S.A.NOTE" in command("unused", "--level", "column").output


def test_a_columns_impact_has_the_readers_of_what_it_reaches(api, store, warehouse):
    warehouse.table("a", "id amount kind")
    warehouse.ran("create table b as select id, amount from a where kind = 1")
    warehouse.ran("select b.id from b join a on a.id = b.id", user="ANN")
    warehouse.ran("select amount from b", user="BOB")
    warehouse.sync(store)

    both = {("ANN", "user"): 1, ("BOB", "user"): 1}
    assert readers(api.get("impact", asset="a")) == both
    assert readers(api.get("impact", asset="a.amount")) == {("BOB", "user"): 1}
    assert readers(api.get("impact", asset="a.kind")) == both
    assert readers(api.get("impact", asset="a.kind", direct=True)) == {}


def test_unused_follows_chains_and_cycles_and_names_the_writers(api, store, warehouse):
    copies(warehouse, "a>b", "b>c", "a>x", "x>y", "y>x", "old>older")
    warehouse.ran("insert into y select id from x", job=Job("model.shop.y", "dbt"))
    warehouse.ran("select id from older")
    warehouse.ran("select count(*) from c", at(days=10))
    warehouse.sync(store, since=at(0))

    assert unused(api) == {"X", "Y"}
    assert unused(api, since="2026-03-05") == {"X", "Y", "OLD", "OLDER"}
    [item] = api.get("unused", pattern="s.y")["items"]
    assert (item["jobs"][0]["name"], item["last_written"][:10]) == ("model.shop.y", "2026-03-01")
    assert api.get("unused", pattern="y", since="2026-03-05")["items"][0]["jobs"] == []
    assert unused(api, pattern="db.s") == unused(api, pattern="*") == {"X", "Y"}
    api.get("unused", 404, pattern="typo")


def test_what_leaves_the_warehouse_is_in_use(api, store, warehouse):
    for name in ("unloaded", "shown", "trained", "defined", "sent", "idle"):
        warehouse.table(name, "id note")
    warehouse.ran("copy into @out from (select id from unloaded)")
    warehouse.ran("select id from shown", **BOARD)
    warehouse.sync(store)
    api.link("trained", {"name": "churn", "namespace": "mlflow"}, target_kind="ml_model")
    api.link("sent.id", {"name": "app.public.t", "namespace": "postgres://app", "column": "id"})
    api.post("definitions", name="Revenue", links=[{"name": "defined.id"}])

    assert unused(api) == {"IDLE"}
    assert [item["usage"] for item in api.get("impact", asset="unloaded.id")["assets"]] == [
        "column"
    ]
    notes = {f"{name}.NOTE" for name in ("UNLOADED", "SHOWN", "DEFINED", "SENT", "IDLE")}
    assert unused(api, level="column") == notes | {"IDLE.ID"}


def test_a_column_is_in_use_if_it_may_decide_what_is_read(api, store, warehouse):
    warehouse.table("a", "id key kind dead idle")
    warehouse.table("lookup", "key other")
    warehouse.table("opaque", "x y")
    warehouse.table("loose", "x")
    warehouse.ran(
        "create table b as select a.id, dead from a join lookup l on l.key = a.key where kind = 1"
    )
    warehouse.ran("create table c as select id from a where idle = 1")
    warehouse.ran("select id from b")
    warehouse.ran("select count(*) from loose")
    warehouse.sync(store)
    api.link("opaque", "b")

    expected = {"A.DEAD", "B.DEAD", "A.IDLE", "C.ID", "LOOKUP.OTHER", "LOOSE.X"}
    assert unused(api, level="column") == expected


def test_the_key_of_a_merge_is_in_use(api, store, warehouse):
    warehouse.table("a", "id amount note")
    warehouse.table("b", "id amount note")
    warehouse.ran(
        "merge into b using a on a.id = b.id when matched then update set amount = a.amount"
    )
    warehouse.ran("select amount from b")
    warehouse.sync(store)
    assert unused(api, level="column") == {"A.NOTE", "B.NOTE"}


def test_what_was_dropped_or_replaced_keeps_nothing_in_use(api, store, warehouse):
    for name in ("a", "first", "second"):
        warehouse.table(name, "id note")
    for text in (
        "create table gone as select id from a",
        "select id from gone",
        "drop table gone",
        "create table b as select id from first",
        "create or replace table b as select id from second",
        "select id from b",
        "create table back (id int, note int)",
        "drop table back",
        "create table back (id int, note int)",
        "alter table back drop column note",
    ):
        warehouse.ran(text, session=text)
    warehouse.sync(store)

    assert unused(api) == {"A", "FIRST", "BACK"}
    assert unused(api, pattern="back", level="column") == {"BACK.ID"}


@pytest.mark.parametrize(
    "swap",
    [
        ["create table next as select id from a", "alter table next swap with live"],
        [
            "create table next as select id from a",
            "drop table live",
            "alter table next rename to live",
        ],
        [
            "create table work as select id from a",
            "insert into live select id from work",
            "drop table work",
        ],
    ],
)
def test_a_table_that_is_rebuilt_beside_itself_keeps_its_sources_in_use(one_store, warehouse, swap):
    warehouse.table("a", "id")
    warehouse.table("live", "id")
    for text in (*swap, "select id from live"):
        warehouse.ran(text, session=text)
    warehouse.sync(one_store)
    assert not unused(Api(one_store)) & {"A", "LIVE"}
    assert "A.ID" not in unused(Api(one_store), level="column")


def test_unused_is_paged_and_says_so(api, store, warehouse):
    copies(warehouse, "a>b", "b>c")
    warehouse.sync(store)

    first = api.get("unused", limit=2)
    assert (first["total"], len(first["items"]), codes(first)) == (3, 2, ["cut_short"])
    assert unused(api, limit=2, cursor=first["next"]) == {"C"}


def test_a_limited_token_sees_counts_and_no_false_unused(api, store, warehouse):
    copies(warehouse, "a>db.secret.b", "idle>db.secret.c")
    warehouse.ran("select id from db.secret.b", user="ANN")
    warehouse.ran("select id from a", user="BOB")
    warehouse.ran("select id from a", reader=Reader(ReaderKind.TOOL, "Sigma", "cy@example.com"))
    warehouse.ran("select id from a", user="DAN", **BOARD)
    warehouse.sync(store)
    api.sign_in("member", "DB.S.*")

    replies = [api.get("usage", asset="a"), api.get("impact", asset="a"), api.get("unused")]
    assert [sum(r["reads"] for r in reply["readers"]) for reply in replies[:2]] == [3, 4]
    assert unused(api) == {"IDLE"}
    for word in ("ANN", "BOB", "DAN", "cy@", "SECRET", "dashboard/12"):
        assert word not in json.dumps(replies)

    api.sign_in("member", "DB.S.*", "dashboard/*")
    wider = json.dumps([api.get(path, asset="a") for path in ("usage", "impact", "graph")])
    assert "dashboard/12" in wider
    assert "DAN" not in wider


def test_a_source_without_reads_is_a_blind_spot(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.ran("select id from b")
    warehouse.sync(store, reads=False)

    for path, query in (("usage", {"asset": "b"}), ("impact", {"asset": "b"}), ("unused", {})):
        assert codes(api.get(path, **query)) == ["reads_not_collected"]


@pytest.mark.parametrize(
    "sql", ["delete from a where expired", "update a set id = 0 where expired"]
)
def test_a_column_that_chooses_its_own_tables_rows_is_needed(api, store, warehouse, sql):
    warehouse.table("a", "id expired note")
    warehouse.ran(sql)
    warehouse.ran("select id from a")
    report = warehouse.sync(store)

    assert report["rows"]["no_data"] == 2
    assert unused(api, level="column") == {"A.NOTE"}
    found = api.get("impact", asset="a.expired")
    assert [job["label"] for job in found["jobs"]] == [f"{sql[:6].upper()} DB.S.A"]
    assert found["total"] == 1
    assert "were left out" in api.get("impact", asset="a.expired", direct=True)["message"]


@pytest.mark.parametrize("use", ["select id from t", "create table b as select id from t"])
def test_deleting_from_a_temporary_table_needs_what_fed_the_filter(api, store, warehouse, use):
    warehouse.table("a", "id expired note")
    warehouse.ran("create temp table t as select * from a")
    warehouse.ran("delete from t where expired")
    warehouse.ran(use)
    warehouse.ran("select id from b")
    warehouse.sync(store)

    assert unused(api, level="column") == {"A.NOTE"}


def test_a_history_of_reads_alone_stands_behind_an_all_clear(api, store, warehouse):
    warehouse.table("a", "id")
    warehouse.table("b", "id")
    warehouse.ran("select id from a")
    warehouse.ran("select id from a")
    warehouse.sync(store)

    assert api.get("impact", asset="b")["message"].endswith("2 reads, 0 not fully understood.")
