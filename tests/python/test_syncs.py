import json

from tests.harness import edges, pairs, sync_configured

JOB = """
# password: hunter2
name = "ord" + "ers"
spark.table(name).createOrReplaceTempView("v")
spark.sql("select * from v where id > 4242").write.mode("overwrite").saveAsTable("t")
spark.sql(f"drop table {other}")
"""
COLUMNS = "table_catalog,table_schema,table_name,column_name,ordinal_position\ndb,s,orders,id,1\n"


def sync(store, folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    keys = {"type": "files", "dialect": "databricks", "database": "db", "schema": "s"}
    return sync_configured(store, "repo", {**keys, "path": folder})


def test_code_edge_turns_observed_when_history_confirms_it(store, tmp_path):
    files = {"job.py": JOB, "broken.py": "def (", "columns.csv": COLUMNS}
    report = sync(store, tmp_path / "repo", files)

    assert pairs(store) == {"orders>t", "orders.id>t.id"}
    edge = edges(store)["db.s.orders.id", "db.s.t.id"]
    assert (edge["origins"], edge["observed"]) == (["code"], False)
    assert [evidence["job"] for evidence in edge["evidence"]] == ["job.py"]
    assert edge["evidence"][0]["sql"].splitlines() == [
        "-- line 4: a DataFrame is written to system.session.v",
        "-- line 5",
        "select * from v where id > ?;",
        "-- line 5: a DataFrame is written to db.s.t",
    ]
    assert "line 6" in str(report) and "does not compile" in str(report)
    assert "hunter2" not in f"{edges(store)}{report}" and "4242" not in str(edge)

    history = "statement_text,start_time\ninsert into t (id) select id from orders,2026-03-01\n"
    sync(store, tmp_path / "repo", {"history.csv": history})

    edge = edges(store)["db.s.orders.id", "db.s.t.id"]
    assert edge["observed"] and "code" in edge["origins"]


def test_sql_notebook_is_read_cell_by_cell(store, tmp_path):
    cells = [
        "-- Databricks notebook source\ncreate table a as select id from orders",
        "-- MAGIC %python\n-- MAGIC spark.table('a').write.saveAsTable('b')",
    ]
    sync(store, tmp_path / "repo", {"nb.sql": "\n\n-- COMMAND ----------\n\n".join(cells)})

    assert pairs(store) == {"orders>a", "orders.id>a.id", "a>b", "a.id>b.id"}


def test_parse_goes_by_the_suffix(here, tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    done = here("parse", "job.py", "--dialect", "databricks", "--format", "json")

    assert json.loads(done.stdout)["table_edges"] == [["orders", "t"]]
