import json

import pytest

from collector.graph.walking import walks
from collector.model.plugin import ConnectorError, History, Problem, ProblemCode, Unreadable
from tests.api.calling import Api, copies, short
from tests.harness import at


def codes(api, path="impact", **query):
    return [spot["code"] for spot in api.get(path, **query)["blind_spots"]]


def test_a_clean_sync_leaves_no_blind_spot(api, store, warehouse):
    copies(warehouse, "a>b", "b>c")
    warehouse.sync(store)
    api.link("c", {"name": "churn", "namespace": "mlflow"}, target_kind="ml_model")

    assert codes(api, asset="a") == codes(api, asset="a.id") == []
    assert codes(api, "root-cause", asset="c") == codes(api, "trace", column="id") == []
    assert codes(api, "why", source="a", target="c") == []


@pytest.mark.parametrize(
    ("text", "blind"),
    [
        ("insert into x select ( from b", {"a", "b"}),
        ('insert into x select ( from db."S".B', {"a", "b"}),
        ("insert into x select ( from other.b", set()),
        ("insert into x select ( from bb", set()),
        ("insert into x select ( from /* ${note} */ other.b", set()),
        ("insert into x select ( from ${db}.s.c", {"c"}),
        ("insert into x select ( from db.s.${name}", {"a", "b", "c"}),
        ("execute immediate $unknown", {"a", "b", "c"}),
    ],
)
def test_an_unread_statement_counts_where_it_could_matter(one_store, warehouse, text, blind):
    copies(warehouse, "a>b", "c>d")
    warehouse.ran(text)
    warehouse.sync(one_store)
    warehouse.sync(one_store)

    api = Api(one_store)
    assert {name for name in "abc" if codes(api, asset=name) == ["unread_statements"]} == blind


def test_a_short_name_concerns_only_tables_that_end_in_it(one_store, warehouse):
    copies(warehouse, "a>b", "c>d")
    warehouse.ran("insert into db.s.x select id from b", database=None, schema=None)
    warehouse.sync(one_store)
    api = Api(one_store)
    assert (codes(api, asset="b"), codes(api, asset="c")) == (["unread_statements"], [])


def test_a_hidden_view_may_read_anything_but_writes_nothing(one_store, warehouse):
    copies(warehouse, "a>b", "v>c")
    warehouse.views["v"] = Unreadable(Problem(ProblemCode.HIDDEN_DEFINITION, "secure"), "DB.S.V")
    warehouse.sync(one_store)
    api = Api(one_store)
    assert codes(api, asset="b") == codes(api, "root-cause", asset="c") == ["unread_statements"]
    assert codes(api, "root-cause", asset="b") == []


def test_with_format_json_an_error_is_the_apis_problem(one_store, warehouse, command):
    copies(warehouse, "orders>b")
    warehouse.sync(one_store)

    missing = command("impact", "order", "--format", "json", status=2)
    assert json.loads(missing.stdout) == Api(one_store).get("impact", 404, asset="order")
    assert missing.stderr.startswith("error: ")
    wrong = command("impact", "b", "--depth", "0", "--format=json", status=2)
    assert json.loads(wrong.stdout)["status"] == 422
    assert command("impact", "order", status=2).stdout == ""


def test_a_problem_about_columns_leaves_a_tables_answer_whole(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.ran("insert into b select mystery from a, x.y.one, x.y.two")
    warehouse.sync(store)
    assert (codes(api, asset="a"), codes(api, asset="a.id")) == ([], ["unread_statements"])


def test_history_must_cover_the_namespace_and_the_period(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.sync(store, since=at(0))
    api.link({"name": "app.public.users", "namespace": "postgres://app:5432"}, "a")

    assert codes(api, "root-cause", asset="b") == ["no_history"]
    assert codes(api, "root-cause", asset="b", depth=1, since="2026-03-02") == ["cut_short"]
    assert "no_history" in codes(api, "root-cause", asset="b", depth=1, since="2026-01-01")


def test_a_source_that_lags_or_failed_is_a_blind_spot(api, store, warehouse):
    copies(warehouse, "a>b")
    warehouse.sync(store)
    assert codes(Api(store, now=at(days=23)), asset="b") == ["source_behind"]

    def refuse(_):
        raise ConnectorError("no grant")

    warehouse.feeds = lambda: [History("QUERY_HISTORY", refuse)]
    warehouse.sync(store)
    assert codes(api, asset="b") == ["source_behind"]


def test_a_limit_is_a_blind_spot_only_if_more_lies_beyond(api, store, warehouse):
    copies(warehouse, "a>b", "b>c", "c>d")
    warehouse.sync(store)
    for asset in ("a", "a.id"):
        assert codes(api, asset=asset, depth=2) == codes(api, asset=asset, limit=2) == ["cut_short"]
        assert codes(api, asset=asset, depth=3) == codes(api, asset=asset, limit=3) == []
    assert codes(api, "trace", column="id", asset="a", limit=2) == ["cut_short"]


def test_a_limited_token_learns_no_name_from_a_blind_spot(api, store, warehouse):
    copies(warehouse, "a>secret")
    warehouse.view("secret_view", "select ( from secret")
    warehouse.sync(store)
    api.link("secret", {"name": "app.public.users", "namespace": "postgres://secret:5432"})
    api.sign_in("member", "db.s.a")

    spots = api.get("impact", asset="a")["blind_spots"]
    assert [spot["code"] for spot in spots] == ["unread_statements", "no_history"]
    assert "secret" not in str(spots).lower()


@pytest.mark.slow
def test_why_finds_a_long_path_or_says_that_it_stopped(one_store, warehouse, monkeypatch):
    warehouse.ran(";".join(f"create table t{n + 1} clone t{n}" for n in range(210)))
    warehouse.sync(one_store)
    api = Api(one_store)

    edges = api.get("why", source="t0", target="t210")["edges"]
    assert [short(edge["source"]) for edge in edges] == [f"T{n}" for n in range(210)]
    assert api.get("why", 404, source="t5", target="t0")["blind_spots"] == []
    monkeypatch.setattr(walks, "MOST_SEARCHED", 50)
    stopped = api.get("why", 404, source="t0", target="t210")
    assert [spot["code"] for spot in stopped["blind_spots"]] == ["cut_short"]
    assert "no lineage is known" not in stopped["detail"]


def test_a_large_impact_is_folded_and_fits_the_terminal(one_store, warehouse, command):
    name = "a_model_with_a_rather_long_name_{}".format
    copies(warehouse, *(f"{name(n // 3)}>{name(n + 1)}" for n in range(60)))
    warehouse.ran(f"create table filtered as select 1 as n from {name(0)} where id > 0")
    warehouse.sync(one_store)

    def printed(*options):
        return command("impact", f"{name(0)}.id", *options, env={"COLUMNS": "70"}).stdout

    folded, whole = printed(), printed("--all")
    assert max(map(len, (folded + whole).splitlines())) <= 70
    assert len(folded.splitlines()) < 30 and "57 further assets" in folded
    assert name(3).upper() in folded and name(60).upper() not in folded
    assert name(60).upper() in whole
    assert "FILTERED" in folded and "FILTERED" not in printed("--direct", "--all")
    assert "Source prod is" in folded
