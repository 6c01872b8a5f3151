"""Files through the real sync."""

import json
import random

import pytest

from collector.model.plugin import Statement
from collector.settings.schema import Settings
from collector.sync.from_path import given_source
from tests.connectors.files.exports import as_csv, as_jsonl, notices, only, read, save
from tests.harness import edges, facts, pairs, sync_configured

COLUMNS = "table_catalog,table_schema,table_name,column_name,ordinal_position\n" + "".join(
    f"db,s,{table},a,1\n" for table in ("src", "other", "dst", "dst2")
)
BRIDGED = {"SRC>DST", "SRC.A>DST.A"}
THROUGH_TEMP = [
    "create temp table scratch as select a from src",
    "insert into dst select * from scratch",
    "drop table scratch",
]


@pytest.fixture
def collect(store, tmp_path):
    def run(content, name="history.csv"):
        keys = {"type": "files", "dialect": "snowflake", "database": "db", "schema": "s"}
        paths = {"path": save(tmp_path, content, name), "columns": save(tmp_path, COLUMNS, "c.csv")}
        return sync_configured(store, "files", keys | {k: str(v) for k, v in paths.items()})

    return run


def timed(texts, **more):
    return [
        {"query_text": text, "end_time": f"2026-03-01 10:00:{second:02}", **more}
        for second, text in enumerate(texts)
    ]


def test_shuffled_overlapping_files_without_ids_count_each_row_once(store, collect):
    rows = timed(THROUGH_TEMP * 4, session_id=1)
    collect(as_csv(rows[:7][::-1]))
    collect(as_jsonl(random.Random(1).sample(rows[3:], 9)), "later.jsonl")
    assert pairs(store) == BRIDGED
    assert {edge["count"] for edge in edges(store).values()} == {4}


def test_text_alone_is_bridged_and_replays_safely(store, collect):
    content = as_csv([{"query_text": text} for text in THROUGH_TEMP * 2])
    collect(content)
    before = facts(store)
    assert collect(content, "copy.csv")["rows"]["skipped"] == 6
    assert (pairs(store), facts(store)) == (BRIDGED, before)


@pytest.mark.parametrize(
    ("order", "ids"), [((2, 1, 0), False), ((1, 2, 0), True)], ids=["newest first", "shuffled"]
)
def test_rows_without_times_are_put_in_the_order_that_their_temp_tables_show(tmp_path, order, ids):
    rows = [{"query_text": THROUGH_TEMP[n], "query_id": f"q{n}" if ids else ""} for n in order]
    records = read(save(tmp_path, as_csv(rows)))
    assert [s.text for s in only(Statement, records)] == THROUGH_TEMP
    assert "assumed_order" in notices(records)


def test_a_temp_table_that_hides_one_in_use_does_not_turn_the_file_round(tmp_path):
    texts = [THROUGH_TEMP[1], THROUGH_TEMP[1], *THROUGH_TEMP]
    records = read(save(tmp_path, as_csv([{"query_text": text} for text in texts])))
    assert [s.text for s in only(Statement, records)] == texts


def test_rows_of_one_instant_without_ids_are_bridged(store, collect):
    rows = [
        {"query_text": text, "end_time": "2026-03-01 10:00", "session_id": session}
        for session in range(8)
        for text in THROUGH_TEMP[::-1]
    ]
    collect(as_csv(rows))
    assert pairs(store) == BRIDGED


def test_two_users_temp_tables_of_one_name_do_not_cross(store, collect):
    theirs = [text.replace("src", "other").replace("dst", "dst2") for text in THROUGH_TEMP]
    collect(as_csv(timed(THROUGH_TEMP, user_name="A") + timed(theirs, user_name="B")))
    assert pairs(store) == BRIDGED | {"OTHER>DST2", "OTHER.A>DST2.A"}


def test_a_script_gives_edges_that_history_then_confirms(store, collect):
    collect(";\n".join(THROUGH_TEMP).encode("utf-16"), "load.sql")
    assert pairs(store) == BRIDGED
    assert not any(edge["observed"] for edge in edges(store).values())
    collect(as_csv(timed(THROUGH_TEMP)))
    assert pairs(store) == BRIDGED
    assert all(edge["observed"] for edge in edges(store).values())


def test_the_command_refuses_an_ambiguous_date_until_it_is_told_the_order(here, tmp_path):
    rows = [{"query_text": "insert into d.s.t select 1 from d.s.u", "end_time": "01/02/2026 10:00"}]
    sync = ("sync", "--from", save(tmp_path, as_csv(rows)), "--dialect", "snowflake")
    assert "history.csv, line 2: 01/02/2026" in here(*sync, status=2).stderr
    done = here(*sync, "--date-order", "day-first", "--format", "json")
    assert json.loads(done.stdout)["syncs"][0]["edges"]["new"] == 1


def test_a_row_without_a_time_keeps_its_date_when_a_catalog_explains_it(store, collect, tmp_path):
    content = as_csv([{"query_text": "insert into dst select * from src"}])
    keys = {"type": "files", "dialect": "snowflake", "database": "db", "schema": "s"}
    sync_configured(store, "files", keys | {"path": str(save(tmp_path, content))})
    [before] = edges(store).values()
    collect(content)

    assert pairs(store) == BRIDGED
    assert {(e["first_seen"], e["last_seen"], e["count"]) for e in edges(store).values()} == {
        (before["first_seen"], before["last_seen"], 1)
    }


def test_a_bigquery_script_without_a_session_leaves_nothing_to_later_jobs(store, tmp_path):
    texts = [
        "set @@dataset_id = 's'; create temp table t as select a from src; select 1;",
        "insert into s.dst (a) select a from t",
    ]
    path = save(tmp_path, as_jsonl({"query": text, "project_id": "db"} for text in texts))
    keys = {"type": "files", "dialect": "bigquery", "path": str(path)}
    report = sync_configured(store, "files", keys)

    assert pairs(store) == set()
    assert "unresolved_name" in [problem["code"] for problem in report["problems"]]


def sync_rows(store, folder, dialect, *rows):
    path = save(folder, as_jsonl(rows), "rows.jsonl")
    keys = {"type": "files", "dialect": dialect, "path": str(path), "database": "db", "schema": "s"}
    return sync_configured(store, "files", keys)


def counts(store):
    return {edge["count"] for edge in edges(store).values()}


LOAD = "create or replace table s.dst as select a from s.src"
JOB = {"job_id": "j", "project_id": "db", "end_time": "2026-03-01 10:00:00", "query": LOAD}


@pytest.mark.parametrize("step", [1, -1], ids=["script first", "children first"])
def test_a_script_and_its_children_count_once_though_synced_apart(store, tmp_path, step):
    script = JOB | {"statement_type": "SCRIPT", "query": f"begin {LOAD}; end"}
    child = JOB | {"job_id": "script_job_0", "parent_job_id": "j"}
    first, second = [script, child][::step]
    assert sync_rows(store, tmp_path, "bigquery", first)["rows"]["read"] == 1

    for row in (second, first):
        assert sync_rows(store, tmp_path, "bigquery", row)["skipped"] == {"already_seen": 1}
    assert counts(store) == {1}


def test_one_job_id_in_two_projects_is_two_jobs(store, tmp_path):
    rows = JOB, JOB | {"project_id": "eu"}
    sync_rows(store, tmp_path, "bigquery", *rows)
    assert sync_rows(store, tmp_path, "bigquery", *rows)["skipped"] == {"already_seen": 2}
    assert ({"src>dst", "eu.s.src>eu.s.dst"} < pairs(store), counts(store)) == (True, {1})


def test_a_global_temporary_view_is_bridged_across_sessions(store, tmp_path):
    texts = [
        "create global temp view g as select a from src",
        "create table dst as select * from global_temp.g",
    ]
    rows = [row | {"session_id": number} for number, row in enumerate(timed(texts))]
    for row in rows:
        sync_rows(store, tmp_path, "databricks", row)
    assert pairs(store) == {"src>dst", "src.a>dst.a"}


def test_an_export_given_under_an_alias_meets_its_warehouse(tmp_path):
    prod = {"type": "snowflake", "namespace": "snowflake://acme", "aliases": ["snowflake://xy1"]}
    keys = {"dialect": "snowflake", "path": str(tmp_path), "namespace": "snowflake://xy1"}
    source = given_source(
        "files", "files", keys, Settings.model_validate({"sources": {"prod": prod}})
    )

    assert source.namespace == "snowflake://acme"


def test_text_alone_is_not_read_against_what_its_file_made_later(store, collect):
    texts = [
        "insert into dst select * from outside",
        "insert into dst2 select * from elsewhere",
        "create or replace table outside as select a as k from src",
        "create temp table elsewhere as select a from other",
        "select a from elsewhere",
    ]
    content = as_csv([{"query_text": text} for text in texts])
    collect(content)
    before = facts(store)
    assert collect(content)["rows"]["skipped"] == 5
    assert facts(store) == before
