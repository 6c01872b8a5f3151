"""History from pg_stat_statements."""

import pytest

from connectors.postgres import statistics
from tests.connectors.postgres.server import ROLE


@pytest.fixture
def counted(db):
    db.setup(
        "CREATE EXTENSION pg_stat_statements", "CREATE SCHEMA old; CREATE TABLE old.b (id int)"
    )
    return db


def test_a_rise_in_calls_is_one_more_run(counted):
    fill = "INSERT INTO a SELECT id, v FROM src WHERE now() > date '2020-01-01' + interval '1 day'"
    counted.setup(fill, "CREATE TABLE g AS SELECT id FROM a", "DROP TABLE IF EXISTS c")
    report = counted.sync(logs=None)
    counted.sync(logs=None)
    assert (counted.tables(), report["problems"]) == ({"src>a", "a>g"}, [])
    assert "lossy_history" in {notice["code"] for notice in report["notices"]}
    assert counted.edges()["src.v>a.v"]["count"] == 1

    counted.setup(fill, fill)
    counted.sync(logs=None)
    assert counted.edges()["src.v>a.v"]["count"] == 2


def test_a_short_name_that_two_schemas_or_a_temporary_table_have_is_not_guessed(counted):
    counted.setup(
        "INSERT INTO a (id) SELECT id FROM b",
        "CREATE TEMP TABLE c (id int); INSERT INTO d (id) SELECT id FROM c",
        "INSERT INTO e (id) SELECT id FROM old.b",
    )
    report = counted.sync(logs=None)
    assert counted.tables() == {"old.b>e"}
    assert {problem["code"] for problem in report["problems"]} == {"unresolved_name"}


def test_where_schemas_are_merged_a_full_name_is_not_trusted_either(counted, monkeypatch):
    monkeypatch.setattr(statistics, "_MERGES_SCHEMAS", 0)
    counted.setup("INSERT INTO e (id) SELECT id FROM old.b", "INSERT INTO a TABLE public.src")
    counted.sync(logs=None)
    assert counted.tables() == {"src>a"}


def test_hidden_rows_name_the_grant(counted):
    counted.setup(f"REVOKE pg_read_all_stats FROM {ROLE}")
    try:
        report = counted.sync("partial", logs=None)
    finally:
        counted.setup(f"GRANT pg_read_all_stats TO {ROLE}")
    assert report["relations"][-1]["remedy"] == f"GRANT pg_read_all_stats TO {ROLE};"


def test_without_any_history_the_catalog_is_read_and_the_report_says_so(db):
    db.setup("CREATE VIEW w AS TABLE src")
    assert [notice["code"] for notice in db.sync(logs=None)["notices"]] == ["no_history"]
    assert db.tables() == {"src>w"}
