"""What real dbt on DuckDB cannot show: the three warehouses' spellings, and damaged artifacts."""

import json

import pytest

from collector.analysis.sql.analyse import analyse
from collector.model.plugin import (
    Asset,
    Code,
    Export,
    InputError,
    NativeLineage,
    Notice,
    ProblemCode,
    Unreadable,
)
from collector.model.steps import Context
from connectors.dbt import DbtConnector


def model(name, *parents, **more):
    return {
        "resource_type": "model",
        "database": "db",
        "schema": "s",
        "name": name,
        "depends_on": {"nodes": list(parents)},
        "compiled_code": None,
        **more,
    }


def connect(path, dialect="snowflake"):
    return DbtConnector(DbtConnector.Settings(path=path, dialect=dialect))


def read(folder, manifest, dialect="snowflake", kind=object):
    (folder / "manifest.json").write_text(json.dumps(manifest))
    feeds = connect(folder, dialect).feeds()
    records = [r for f in feeds for r in (f.read() if isinstance(f, Export) else f.read(None))]
    return [record for record in records if isinstance(record, kind)]


@pytest.mark.parametrize(
    ("dialect", "more", "name"),
    [
        ("snowflake", {"relation_name": "db.s.t"}, "DB.S.T"),
        ("snowflake", {"relation_name": 'db.s."My.Table"'}, 'DB.S."My.Table"'),
        ("snowflake", {"alias": "other"}, "DB.S.OTHER"),
        ("bigquery", {"relation_name": "`my-project`.`Ds`.`T`"}, "my-project.Ds.T"),
        ("databricks", {"relation_name": "`Main`.`s`.`T`"}, "main.s.t"),
    ],
)
def test_a_model_is_named_as_its_warehouse_stores_it(tmp_path, dialect, more, name):
    [asset] = read(tmp_path, {"nodes": {"model.p.t": model("t", **more)}}, dialect, Asset)
    assert asset.name.name == name


@pytest.mark.parametrize(("written", "name"), [("db.s.x", "DB.S.X"), ('"db"."s"."x"', "db.s.x")])
def test_a_source_is_quoted_as_the_compiled_sql_quotes_it(tmp_path, written, name):
    manifest = {
        "nodes": {"m": model("t", "x", compiled_code=f"select a from {written}")},
        "sources": {"x": {"resource_type": "source", "relation_name": '"db"."s"."x"'}},
    }
    [code] = read(tmp_path, manifest, kind=Code)
    assert [source.name for source in code.fallback[0].sources] == [name]


def test_an_exposure_reaches_tables_through_metrics(tmp_path):
    manifest = {
        "nodes": {"model.p.t": model("t")},
        "semantic_models": {"sm": {"depends_on": {"nodes": ["model.p.t"]}}},
        "metrics": {"m": {"depends_on": {"nodes": ["sm", "m"]}}},
        "exposures": {"e": {"depends_on": {"nodes": ["m", "model.other.gone"]}, "url": "js:x"}},
    }
    claim = read(tmp_path, manifest, kind=NativeLineage)[-1]
    assert [source.name for source in claim.steps[0].sources] == ["DB.S.T"]
    assert "model.other.gone" in claim.problems[0].message
    assert read(tmp_path, manifest, kind=Asset)[-1].url is None


def test_a_python_model_gives_what_it_declares(tmp_path):
    nodes = {
        "a": model("a", compiled_code="select 1"),
        "b": model("b", "a", language="python", compiled_code="def model(dbt, session): ..."),
    }
    [claim] = read(tmp_path, {"nodes": nodes}, kind=NativeLineage | Notice)
    [write] = claim.steps
    assert ([s.name for s in write.sources], write.target.name) == (["DB.S.A"], "DB.S.B")


@pytest.mark.parametrize("spelling", ["Model", "MODEL", " model "])
def test_a_resource_type_is_read_in_any_letter_case(tmp_path, spelling):
    nodes = {"m": model("t", resource_type=spelling, compiled_code="select 1")}
    [code] = read(tmp_path, {"nodes": nodes}, kind=Code | Unreadable)
    assert code.target.name == "DB.S.T"


@pytest.mark.parametrize("sql", ["compiled_code", "raw_code"])
@pytest.mark.parametrize("spelling", ["modle", None])
def test_a_node_of_an_unknown_type_is_reported_and_not_bridged(tmp_path, spelling, sql):
    nodes = {
        "a": model("a", resource_type="seed"),
        "b": model("b", "a", resource_type=spelling, **{sql: "select 1"}),
        "c": model("c", "b"),
    }
    bad, _, child = read(tmp_path, {"nodes": nodes}, kind=Unreadable | NativeLineage)
    assert (bad.where, bad.problem.code) == ("b", ProblemCode.BAD_INPUT)
    assert f"resource_type, '{spelling or ''}', is unknown" in bad.problem.message
    assert child.steps[0].sources == ()
    assert child.problems[0].message == "the manifest names no table for b"


@pytest.mark.parametrize("known", ["Test", "Unit test", "analysis", "operation", "sql operation"])
def test_a_node_that_builds_nothing_is_no_problem(tmp_path, known):
    nodes = {"n": model("n", resource_type=known, compiled_code="select 1")}
    assert read(tmp_path, {"nodes": nodes}) == []


def test_a_model_with_no_whole_name_is_reported(tmp_path):
    [bad] = read(tmp_path, {"nodes": {"model.p.t": model("t", database=None)}})
    assert isinstance(bad, Unreadable)
    assert (bad.where, bad.problem.code) == ("model.p.t", ProblemCode.UNRESOLVED_NAME)


@pytest.mark.parametrize(
    ("stated", "owner"), [(["a", "b"], "a, b"), ({"name": "a"}, "a"), (7, None), ("", None)]
)
def test_an_owner_is_read_from_free_form_meta(tmp_path, stated, owner):
    [asset] = read(tmp_path, {"nodes": {"m": model("t", meta={"owner": stated})}}, kind=Asset)
    assert asset.owner == owner


def test_the_catalog_gives_columns_in_order_without_the_fields_of_structs(tmp_path):
    listed = [("ship.city", 3, "STRING"), ("ship", 2, "RECORD"), ("id", 1, "INT64")]
    columns = {name: {"name": name, "index": i, "type": type_} for name, i, type_ in listed}
    (tmp_path / "catalog.json").write_text(json.dumps({"nodes": {"m": {"columns": columns}}}))
    [asset] = read(tmp_path, {"nodes": {"m": model("t")}}, "bigquery", Asset)
    assert asset.columns == (("id", "INT64"), ("ship", "RECORD<`city` STRING>"))


def test_a_source_that_the_catalog_lists_as_a_view_stays_one(tmp_path):
    listed = {"nodes": {}, "sources": {"x": {"metadata": {"type": "VIEW"}}}}
    (tmp_path / "catalog.json").write_text(json.dumps(listed))
    [asset] = read(tmp_path, {"nodes": {}, "sources": {"x": {"relation_name": "db.s.x"}}})
    assert asset.kind == "view"


def test_a_duckdb_project_is_told_the_setting_that_suits_it(tmp_path):
    [notice] = read(tmp_path, {"metadata": {"adapter_type": "duckdb"}, "nodes": {}})
    assert "quoted_identifiers_ignore_case" in notice.message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "There is no manifest.json"),
        ('{\n"nodes": {"a', "line 2 is not valid JSON"),
        ("[]", "the top level"),
        ("{}", "nodes: field required"),
        ('{"nodes": {"m": {"depends_on": {"nodes": 3}}}}', "nodes.m.depends_on.nodes"),
        ('{"metadata": {"dbt_schema_version": "x/dbt/catalog/v1.json"}}', "a catalog file"),
        ('{"metadata": {"adapter_type": "bigquery"}, "nodes": {}}', "`dialect` is snowflake"),
    ],
)
def test_a_wrong_manifest_is_refused_with_the_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "manifest.json").write_text(content)
    with pytest.raises(InputError) as refusal:
        connect(tmp_path).feeds()
    assert cause in str(refusal.value)
    assert [(c.ok, c.detail) for c in connect(tmp_path).check()] == [(False, str(refusal.value))]


def test_a_snapshot_has_the_columns_that_dbt_adds(tmp_path):
    config = {"hard_deletes": "new_record", "snapshot_meta_column_names": {"dbt_valid_to": "until"}}
    node = model("t", resource_type="snapshot", compiled_code="select 1 as a;", config=config)
    [code] = read(tmp_path, {"nodes": {"m": node}}, kind=Code)
    [write] = analyse(
        code.text, Context("snowflake", target=code.target, target_replaced=True), {}
    ).steps
    added = "DBT_SCD_ID DBT_UPDATED_AT DBT_VALID_FROM UNTIL DBT_IS_DELETED"
    assert write.schema.columns == ("A", *added.split())
