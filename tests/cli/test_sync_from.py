import json

import pytest


def node(name, code):
    names = {"name": name, "database": "db", "schema": "s"}
    return {"resource_type": "model", **names, "compiled_code": code}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "shop/target").mkdir(parents=True)
    (tmp_path / "shop/dbt_project.yml").write_text("name: shop")
    return tmp_path / "shop"


@pytest.mark.parametrize("given", ["", "target", "target/manifest.json"])
def test_dbt_project_needs_no_dialect(here, project, given):
    manifest = {
        "metadata": {"adapter_type": "bigquery", "project_name": "shop"},
        "nodes": {"model.shop.b": node("b", "select id from db.s.a")},
    }
    (project / "target/manifest.json").write_text(json.dumps(manifest))

    [report] = json.loads(here("sync", "--from", project / given, "--format", "json").stdout)[
        "syncs"
    ]

    assert (report["source"], report["edges"]["new"]) == ("dbt-shop", 2)


def test_dbt_project_that_is_not_compiled_names_the_command(here, project):
    assert "Run `dbt compile`" in here("sync", "--from", project, status=2).stderr


def test_fail_on_problems_until_the_advice_is_followed(here, tmp_path):
    (tmp_path / "b.sql").write_text("create table db.s.b as select id from {{ env }}.s.a")
    command = "sync", "--from", "b.sql", "--dialect", "snowflake", "--fail-on-problems"

    assert here(*command, status=3).stdout.splitlines()[-1].startswith("Next: Give --var env=")
    assert "Next:" not in here(*command, "--var", "env=prod").stdout


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--var", "env", "--var: write NAME=VALUE"),
        ("--target-from-path", "{schema}.sql", "needs {table}"),
        ("--target-from-path", "{tabel}.sql", "{tabel} is none of"),
    ],
)
def test_wrong_option_is_named(here, option, value, message):
    done = here("sync", "--from", ".", "--dialect", "bigquery", option, value, status=2)

    assert option in done.stderr
    assert message in done.stderr


def test_columns_serve_a_dbt_project_too(here, project):
    manifest = {
        "metadata": {"adapter_type": "bigquery"},
        "nodes": {"model.shop.b": node("b", "select * from db.s.a")},
    }
    (project / "target/manifest.json").write_text(json.dumps(manifest))
    (project / "db.s.a.json").write_text('[{"name": "id", "type": "INT64"}]')

    assert "Next: Run `dbt docs generate`" in here("sync", "--from", project).stdout
    here("sync", "--from", project, "--columns", project / "db.s.a.json", "--fail-on-problems")
