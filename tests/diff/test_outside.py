"""With a store: what the change breaks outside the repository."""

import csv
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.diff.repositories import RAW, models

FILES = {"raw": RAW, **models(m="select id, a * 2 as a, b from t", n="select id from m")}
TASK = '{"dag_id": "finance", "task_id": "export", "owner": "fin-team"}'
DASHBOARD = "-- Metabase:: userID: 1 queryType: native cardID: 3 dashboardID: 7\n"
HISTORY = [
    ("ETL", "", "create table t (id int, a int, b int, k int)"),
    ("ETL", "", "create table m as select id, a * 2 as a, b from t"),
    ("ETL", "", "create table n as select id from m"),
    ("AIRFLOW", TASK, "create table export as select id from m where b > 0"),
    ("OPS", "", "create table totals as select sum(a) as total from m"),
    ("ANALYST", "", "select b from m"),
    ("OTHER", "", "select id from m"),
    (
        "BI",
        '{"dashboard_id": 7, "source": "superset"}',
        f"{DASHBOARD}select b, count(*) from m group by b",
    ),
]


def sync_history(here, tmp_path, history):
    start = datetime.now(UTC) - timedelta(days=1)
    with (tmp_path / "history.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["QUERY_ID", "END_TIME", "USER_NAME", "QUERY_TAG", "QUERY_TEXT"])
        rows.writerows((n, start + timedelta(minutes=n), *row) for n, row in enumerate(history))
    here(
        "sync",
        "--from",
        "history.csv",
        "--dialect",
        "snowflake",
        "--database",
        "D",
        "--schema",
        "S",
    )


@pytest.fixture
def stored(here, tmp_path):
    sync_history(here, tmp_path, HISTORY)
    return tmp_path / "lineage.db"


def test_jobs_dashboards_and_readers_of_a_removed_column_break(diff, stored):
    answer = diff(FILES, models(m="select id, a * 2 as a from t"), status=4)

    found = {
        (b["kind"], b["name"], b["owner"]) for b in answer["broken"] if b["kind"] != "dashboard"
    }
    assert found == {
        ("table", "D.S.EXPORT", "fin-team"),
        ("job", "finance.export", "fin-team"),
        ("user", "ANALYST", "ANALYST"),
    }
    assert sum(b["kind"] == "dashboard" for b in answer["broken"]) == 1
    assert all(b["outside"] and "D.S.M.B" in b["message"] for b in answer["broken"])


def test_other_values_reach_outside(diff, stored):
    assert diff(FILES, models(m="select id, a * 3 as a, b from t")).affected == {"totals": "total"}


def test_the_repository_outranks_the_stores_edges_for_its_own_tables(diff, stored):
    answer = diff(FILES, models(m=None, n="select id from t"), status=4)

    assert {"export", "totals", "analyst", "other"} <= answer.broken
    assert "n" not in answer.broken


def test_the_store_gives_the_columns(diff, stored):
    files = models(copy="select * from t")

    assert diff(files, models(copy="select id, a, b from t")).changes == {"removed copy k"}


def test_no_store_is_made_or_written(diff, stored, tmp_path):
    before, files = stored.read_bytes(), {diff.base, diff.head, *tmp_path.iterdir()}

    diff(FILES, models(m=None), status=4)
    diff(FILES, {}, "--store", "sqlite:///absent/other.db")

    assert stored.read_bytes() == before
    assert set(tmp_path.iterdir()) == files


def test_an_older_store_is_read_without_being_migrated(diff, tmp_path):
    dump = min((Path(__file__).parents[1] / "store/released").glob("*.sql"))
    with closing(sqlite3.connect(tmp_path / "lineage.db")) as db:
        db.executescript(dump.read_text())
    before = (tmp_path / "lineage.db").read_bytes()

    assert diff(FILES, models(m=None), status=4).broken == {"n"}
    assert (tmp_path / "lineage.db").read_bytes() == before
