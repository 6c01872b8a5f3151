"""DAGs and pipelines that span several files."""

import pytest

from tests.harness import edges, pairs, sync_configured

IMPORTS = """
from airflow import DAG
from airflow.decorators import dag, task, task_group
from airflow.models import Variable
from airflow.utils.task_group import TaskGroup
def copy(table):
    return f"insert into {table} (id) select id from orders"
"""
VIEW = "CREATE TEMPORARY LIVE VIEW v AS SELECT id FROM {};"
READER = "CREATE OR REFRESH MATERIALIZED VIEW t AS SELECT id FROM LIVE.v;"
PYTHON_VIEW = "import dlt\n@dlt.view\ndef v():\n    return spark.table('{}').select('id')"
PYTHON_READER = "import dlt\n@dlt.table\ndef t():\n    return dlt.read('v').select('id')"


@pytest.fixture
def sync(store, tmp_path):
    def run(files, **keys):
        for name, text in files.items():
            path = tmp_path / "repo" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        own = {"type": "files", "dialect": "databricks", "database": "db", "schema": "s"}
        return str(sync_configured(store, "repo", {**own, "path": tmp_path / "repo", **keys}))

    return run


def jobs(store):
    return {
        target.removeprefix("db.s."): sorted(each["job"] for each in edge["evidence"])
        for (_, target), edge in edges(store).items()
        if not target.endswith(".id")
    }


def test_each_task_is_a_job(store, sync):
    code = """
with DAG("shop") as first:
    with TaskGroup("load"):
        for table in ("a", "b"):
            SQLExecuteQueryOperator(task_id=f"to_{table}", sql=copy(table))
second = DAG(dag_id="other")
SQLExecuteQueryOperator(task_id="one", sql=copy("c"), dag=second)

@task
def name():
    return "e"

@task
def fill(table):
    DatabricksSqlHook().run(copy(table))

@dag(schedule=None)
def flow():
    @task_group
    def inner():
        fill.override(task_id="last")("f")
    fill("d")
    fill(name())
    inner()
flow()
"""
    sync({"dag.py": IMPORTS + code})

    assert jobs(store) == {
        "a": ["shop.load.to_a"],
        "b": ["shop.load.to_b"],
        "c": ["other.one"],
        "d": ["flow.fill"],
        "e": ["flow.fill__1"],
        "f": ["flow.inner.last"],
    }


def test_file_of_sql_belongs_to_the_tasks_that_run_it(store, sync):
    code = """
with DAG("d", template_searchpath="/opt/airflow/include/sql"):
    SQLExecuteQueryOperator(task_id="near", sql="sql/near.sql", params={"to": "a"})
    SQLExecuteQueryOperator(task_id="far", sql="far.sql", params={"to": "b"})
    SQLExecuteQueryOperator(task_id="within", sql="{% include 'far.sql' %}", params={"to": "c"})
    PostgresOperator(task_id="foreign", sql="sql/foreign.sql")
"""
    sql = "insert into {{ params.to }} (id) select id from orders where day = '{{ ds }}'"
    report = sync(
        {
            "dags/dag.py": IMPORTS + code,
            "dags/sql/near.sql": sql,
            "dags/sql/foreign.sql": "insert into pg (id) select id from orders",
            "include/sql/far.sql": sql,
            "old/far.sql": "select 1",
        }
    )

    assert jobs(store) == {"a": ["d.near"], "b": ["d.far"], "c": ["d.within"]}
    assert "another database" in report and "--var" not in report


@pytest.mark.parametrize(
    "code",
    [
        "spark.sql(copy(dbutils.widgets.get('to')))",
        "spark.sql(copy(spark.conf.get('to', 'a_default')))",
        "SQLExecuteQueryOperator(task_id='a', sql=copy(Variable.get('to')))",
        "SQLExecuteQueryOperator(task_id='a', sql=copy('{{ var.value.to }}'))",
        "# COMMAND ----------\n# MAGIC %sql\n# MAGIC insert into ${to} (id) select id from orders",
    ],
)
def test_variable_is_asked_for_and_then_filled(store, sync, code):
    files = {"job.py": f"# Databricks notebook source{IMPORTS}spark.conf.get('idle')\n{code}"}

    report = sync(files)
    assert not pairs(store)
    assert "--var to=" in report and "--var idle" not in report

    sync(files, vars={"to": "t"})
    assert pairs(store) == {"orders>t", "orders.id>t.id"}


@pytest.mark.parametrize("names", ["ab", "ba"])
@pytest.mark.parametrize(("view", "view_suffix"), [(VIEW, "sql"), (PYTHON_VIEW, "py")])
@pytest.mark.parametrize(("reader", "suffix"), [(READER, "sql"), (PYTHON_READER, "py")])
def test_view_of_another_file_is_no_table(store, sync, names, view, view_suffix, reader, suffix):
    sync({f"{names[0]}.{view_suffix}": view.format("orders"), f"{names[1]}.{suffix}": reader})

    assert pairs(store) == {"orders>t", "orders.id>t.id"}


def test_views_are_followed_through_later_statements_and_files(store, sync):
    last = "CREATE TEMPORARY VIEW w AS SELECT id FROM orders"
    sync({"a.sql": READER + VIEW.format("LIVE.w"), "b.sql": last})

    assert pairs(store) == {"orders>t", "orders.id>t.id"}


def test_name_means_its_nearest_definition(store, sync):
    table = "CREATE OR REFRESH MATERIALIZED VIEW v AS SELECT id FROM people"
    sync({"one/v.sql": VIEW.format("orders"), "two/v.sql": table, "two/t.sql": READER})

    assert {pair for pair in pairs(store) if "." not in pair} == {"people>v", "v>t"}


def test_view_that_two_files_define_is_not_guessed(store, sync):
    report = sync({"a.sql": VIEW.format("orders"), "b.sql": VIEW.format("people"), "t.sql": READER})

    assert not pairs(store) and "several files define v" in report


def test_script_does_not_see_a_pipelines_view(store, sync):
    sync({"a.sql": VIEW.format("orders"), "b.sql": "insert into t (id) select id from v"})

    assert pairs(store) == {"v>t", "v.id>t.id"}


@pytest.mark.parametrize(
    "reading",
    [
        "with open('sql/q.sql') as file:\n    text = file.read()",
        "text = open(os.path.join(os.path.dirname(__file__), '..', 'sql', 'q.sql')).read()",
        "text = (Path(__file__).resolve().parents[1] / 'sql' / 'q.sql').read_text()",
        "text = Path('sql').joinpath('q.sql').read_text(encoding='utf-8')",
    ],
)
def test_sql_is_read_from_a_file_of_the_repository(store, sync, reading):
    job = f"import os\nfrom pathlib import Path\n{reading}\n"
    job += "spark.sql(text.format(table='a')).write.saveAsTable('t')"
    report = sync({"jobs/job.py": job, "sql/q.sql": "select id from {table}"})

    assert pairs(store) == {"a>t", "a.id>t.id"}
    assert "'problems': []" in report


def test_file_whose_name_is_partly_unknown_is_not_guessed(store, sync):
    job = "spark.sql(open(f'{prefix}q.sql').read()).write.saveAsTable('t')"

    assert "dynamic_sql" in sync({"job.py": job, "q.sql": "select id from a"})
    assert not edges(store)


def test_opened_file_that_writes_still_counts_on_its_own(store, sync):
    sync({"job.py": "run(open('q.sql').read())", "q.sql": "insert into t (id) select id from a"})

    assert jobs(store) == {"t": ["q.sql"]}


def test_view_is_found_however_many_files_lie_between(store, sync, monkeypatch):
    monkeypatch.setattr("collector.sync.commit._FEW_ROWS", 2)
    monkeypatch.setattr("collector.sync.feeds.spool._CHUNK_ROWS", 2)
    others = {f"m{n}.sql": "select 1" for n in range(6)}
    sync({"a.sql": READER, **others, "z.sql": VIEW.format("orders")})

    assert pairs(store) == {"orders>t", "orders.id>t.id"}
