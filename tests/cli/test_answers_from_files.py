"""Answers about exports and folders, as a user gets them."""

import json

import pytest

from tests.commands import run_here


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def asked(*arguments):
    return json.loads(run_here(*arguments, "--format", "json").stdout)


def sync(folder, dialect, *rows):
    (folder / "history.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return asked("sync", "--from", folder, "--dialect", dialect)


def test_deleting_the_last_code_file_withdraws_its_edges(folder):
    row = {"query_id": "1", "query_text": "select 1"}
    (folder / "load.sql").write_text("insert into d.s.b select id from d.s.a")
    sync(folder, "snowflake", row)
    assert asked("impact", "d.s.a")["total"] == 1

    (folder / "load.sql").unlink()
    sync(folder, "snowflake", row)
    assert asked("impact", "d.s.a")["total"] == 0


def test_a_load_without_details_is_a_blind_spot_of_its_table_alone(folder):
    job = {"project_id": "p", "creation_time": "2026-03-01T10:00:00Z"}
    loaded = {"project_id": "p", "dataset_id": "d", "table_id": "a"}
    sync(
        folder,
        "bigquery",
        {**job, "job_id": "1", "query": "select id from d.a"},
        {**job, "job_id": "2", "query": "select id from d.b"},
        {**job, "job_id": "3", "query": None, "job_type": "LOAD", "destination_table": loaded},
    )

    assert [s["code"] for s in asked("root-cause", "d.a")["blind_spots"]] == ["unread_statements"]
    assert asked("usage", "d.b")["blind_spots"] == []


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("select 'O'Brien' as name, id from d.s.a", ["unread_statements"]),
        ("select id from d.s.c where name = 'O'Brien'", []),
    ],
)
def test_masked_text_that_may_name_a_table_is_a_blind_spot(folder, text, codes):
    texts = "create table d.s.a (id int)", text
    sync(folder, "snowflake", *({"query_text": t, "end_time": "2026-03-01 10:00"} for t in texts))

    assert [spot["code"] for spot in asked("usage", "d.s.a")["blind_spots"]] == codes


def test_equal_reads_without_ids_count_for_each_reader_and_only_once(folder):
    read = {"query_text": "select id from d.s.a", "end_time": "2026-03-01 10:00"}
    rows = [{**read, "user_name": user} for user in ("ANN", "BOB", "ANN")]
    sync(folder, "snowflake", *rows)
    sync(folder, "snowflake", *rows[1:], rows[0])

    readers = asked("usage", "d.s.a")["readers"]
    assert {reader["name"]: reader["reads"] for reader in readers} == {"ANN": 2, "BOB": 1}


def test_a_databricks_export_names_its_client_application(folder):
    read = {"statement_id": "1", "statement_text": "select id from c.s.a", "executed_by": "svc"}
    sync(folder, "databricks", {**read, "client_application": "Tableau"})

    [reader] = asked("usage", "c.s.a")["readers"]
    assert (reader["name"], reader["kind"]) == ("Tableau", "tool")
