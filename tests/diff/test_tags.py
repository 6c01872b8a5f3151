"""A change that sends tagged data somewhere new."""

import json

import pytest

from tests.diff.repositories import Answer, models, short
from tests.diff.test_outside import sync_history

FILES = {
    "raw": "create table t (id int, email text, v variant)",
    **models(m="select id, 'none' as contact from t", n="select contact, id from m"),
}
COPIES = models(m="select id, email as contact from t")


@pytest.fixture
def tagged(here, tmp_path):
    outside = "create table export as select upper(contact) as c from n"
    sync_history(here, tmp_path, [("ETL", "", sql) for sql in (*FILES.values(), outside)])
    here("tag", "add", "D.S.T.EMAIL", "pii")
    here("tag", "add", "D.S.T.V.phone", "pii")


def places(answer):
    return {
        (short(t["name"]), (t["column"] or "").lower(), t["how"]) for t in answer["newly_tagged"]
    }


def test_a_new_copy_is_listed_with_all_that_lies_downstream(diff, tagged):
    answer = diff(FILES, COPIES)

    assert places(answer) == {
        ("m", "contact", "copied"),
        ("n", "contact", "copied"),
        ("export", "c", "transformed"),
    }
    assert answer["newly_tagged"][0] == {
        "name": "D.S.EXPORT",
        "column": "C",
        "kind": "table",
        "tag": "pii",
        "how": "transformed",
        "origin": "D.S.T.EMAIL",
        "outside": True,
    }
    assert answer["message"].endswith("Tagged data reaches 3 new places.")
    assert "D.S.M.CONTACT gets pii from D.S.T.EMAIL: copied" in diff.text(FILES, COPIES)
    row = "| `D.S.M.CONTACT` | `pii` | `D.S.T.EMAIL` | `copied` |"
    assert row in diff.text(FILES, COPIES, "--format", "markdown")


def test_a_stop_holds(diff, tagged, here):
    here("tag", "stop", "D.S.N.CONTACT", "pii")

    assert places(diff(FILES, COPIES)) == {("m", "contact", "copied")}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select v:plan as x from t", set()),
        ("select id from t where email is null", set()),
        ("select v:phone as x from t", {("new", "x", "copied")}),
        ("select v as x from t", {("new", "x.phone", "copied")}),
        ("select {'e': email, 'i': id} as x from t", {("new", "x.e", "copied")}),
    ],
)
def test_fields_and_filters(diff, tagged, query, expected):
    assert places(diff(FILES, models(new=query))) == expected


def test_where_it_already_went_is_not_new(diff, tagged):
    edits = models(m="select id, lower(email) as contact from t")

    assert places(diff(FILES | COPIES, edits)) == set()


def test_a_file_and_what_loads_it_are_new_places(diff, tagged):
    edits = {
        "out": "copy into 's3://b/k' from (select email from t)",
        "back": "copy into far from 's3://b/k' match_by_column_name = case_insensitive",
    }
    found = diff(FILES, edits)["newly_tagged"]

    assert {(t["name"], t["column"], t["kind"]) for t in found} == {
        ("s3://b/k", "EMAIL", "path"),
        ("D.S.FAR", "EMAIL", "table"),
    }


def manifest(path, queries, tags):
    nodes = {
        f"model.p.{name}": {
            "resource_type": "model",
            "name": name,
            "alias": name,
            "database": "d",
            "schema": "s",
            "original_file_path": f"models/{name}.sql",
            "config": {"materialized": "table"},
            "compiled_code": query,
            "columns": {c: {"name": c, "meta": {"pii": True}} for c in tags.get(name, ())},
        }
        for name, query in queries.items()
    }
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    metadata = {"adapter_type": "snowflake", "dbt_schema_version": version}
    path.mkdir()
    (path / "manifest.json").write_text(json.dumps({"metadata": metadata, "nodes": nodes}))
    return path / "manifest.json"


@pytest.mark.parametrize(
    ("query", "expected"),
    [("select id, email from d.s.a", {("b", "email", "copied")}), ("select id from d.s.a", set())],
)
def test_without_a_store_the_manifests_give_the_tags(here, tmp_path, query, expected):
    queries = {"a": "select id, email from d.s.raw", "b": "select id from d.s.a"}
    queries["c"] = "select email from d.s.a"
    base = manifest(tmp_path / "old", queries, {})
    head = manifest(tmp_path / "new", queries | {"b": query}, {"a": ["email"]})
    answer = Answer(json.loads(here("diff", base, head, "--format", "json").stdout))

    assert places(answer) == expected
