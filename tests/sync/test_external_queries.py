"""BigQuery's EXTERNAL_QUERY is read in the dialect of the source that a setting names."""

import sqlite3
from contextlib import closing

import pytest

from collector.analysis.sql.masking import mask, shape_of
from tests.commands import run_here

SETTINGS = """
store: sqlite:///{folder}/lineage.db
sources:
  app: {{type: files, dialect: postgres, path: app, namespace: "postgres://db:5432"}}
  warehouse:
    type: files
    dialect: bigquery
    path: sql
    external_queries: {{us.shop: {target}}}
"""
QUERY = """
CREATE TABLE p.d.totals AS SELECT total FROM EXTERNAL_QUERY('{}', '''
  SELECT sum(o."Amount")::text AS total FROM orders o WHERE note = 'PRIVATE' ''')
"""


def sync(folder, connection, target="app.shop", status=0):
    for name in ("app", "sql"):
        (folder / name).mkdir()
    (folder / "sql/totals.sql").write_text(QUERY.format(connection))
    (folder / "lineage.yaml").write_text(SETTINGS.format(folder=folder, target=target))
    return run_here("sync", "warehouse", "--config", folder / "lineage.yaml", status=status)


def stored_edges(folder):
    query = "SELECT source_namespace, source_name, source_column, target_column FROM lineage_edges"
    with closing(sqlite3.connect(folder / "lineage.db")) as db:
        return [edge for edge in db.execute(query) if edge[2]]


@pytest.mark.parametrize(
    "id_", ["us.shop", "p.US.shop", "projects/p/locations/us/connections/shop"]
)
def test_a_mapped_connection_leads_to_the_other_source(tmp_path, id_):
    sync(tmp_path, id_)

    assert stored_edges(tmp_path) == [
        ("postgres://db:5432", "shop.public.orders", "Amount", "total")
    ]
    assert not any(
        b"PRIVATE" in file.read_bytes() for file in tmp_path.glob("lineage.db*") if file.is_file()
    )


def test_another_connection_is_reported(tmp_path):
    assert "EXTERNAL_QUERY" in sync(tmp_path, "eu.shop").output
    assert stored_edges(tmp_path) == []


@pytest.mark.parametrize(
    ("target", "cause"), [("app", "names no database"), ("x.y", "not another")]
)
def test_a_wrong_setting_is_refused(tmp_path, target, cause):
    assert cause in sync(tmp_path, "us.shop", target, status=2).output


@pytest.mark.parametrize("hide", [mask, shape_of])
@pytest.mark.parametrize(
    "rest", ['a = "PRIVATE"', 'a IN ("x", "PRIVATE")', "a # PRIVATE", "a = $x$PRIVATE$x$"]
)
def test_no_data_is_kept_whichever_database_the_query_is_for(hide, rest):
    sql = f"SELECT a FROM EXTERNAL_QUERY('us.shop', 'SELECT a FROM t WHERE {rest}')"

    assert "PRIVATE" not in hide(sql, "bigquery")
