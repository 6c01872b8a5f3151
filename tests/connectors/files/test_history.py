import json

import pytest

from collector.model.plugin import (
    Asset,
    AssetName,
    Ignored,
    Job,
    NativeLineage,
    ProblemCode,
    RunStatus,
    Statement,
    Unreadable,
)
from tests.connectors.files.exports import (
    ROWS,
    as_csv,
    as_jsonl,
    notices,
    only,
    read,
    rows_of,
    save,
    statements,
)

SQL = "insert into t select a from s"


def without(*keys):
    return [{k: v for k, v in row.items() if k not in keys} for row in ROWS]


def test_a_row_without_an_id_has_the_same_one_in_every_file(tmp_path):
    rows = without("query_id")
    first, second = statements(tmp_path, rows)
    again = read(save(tmp_path, as_csv(rows[::-1]).replace("\n", "\r\n")))
    assert [s.id for s in again] == [second.id, first.id]


def test_runs_of_one_text_at_other_times_or_places_stay_apart(tmp_path):
    row = without("query_id")[0]
    changes = [{}, {"end_time": "2026-03-02"}, {"session_id": 8}, {"schema_name": "X"}]
    assert len({s.id for s in statements(tmp_path, [row | change for change in changes])}) == 4


def test_a_row_number_or_a_schedulers_job_is_no_statement_id(tmp_path):
    rows = [{"id": 1, "job_id": 771, "statement_text": text} for text in (SQL, "drop table t")]
    assert len({s.id for s in statements(tmp_path, rows, "databricks")}) == 2


def test_repeats_without_id_or_time_are_counted_by_their_place_among_equals(tmp_path):
    row, other = {"query_text": SQL}, {"query_text": "select 2"}
    one, two = statements(tmp_path, [row, row])
    longer = statements(tmp_path, [other, row, other, row])
    assert (one.at, one.id != two.id) == (None, True)
    assert [s.id for s in longer if s.text == SQL] == [one.id, two.id]


@pytest.mark.parametrize("session", [{}, {"session_id": ""}, {"session_id": "1.23457E+15"}])
def test_rows_without_a_session_share_one_with_their_user_alone(tmp_path, session):
    rows = [row | session for row in without("session_id")]
    records = read(save(tmp_path, as_csv([*rows, rows[1] | {"user_name": "BI"}])))
    made, used, other = (s.session for s in only(Statement, records))
    assert None is not made == used != other
    assert "no_sessions" in notices(records)


@pytest.mark.parametrize(
    ("dialect", "row", "status"),
    [
        ("snowflake", {"execution_status": "success"}, RunStatus.SUCCEEDED),
        ("snowflake", {"execution_status": "FAIL"}, RunStatus.FAILED),
        ("snowflake", {"execution_status": "FAILED_WITH_INCIDENT"}, RunStatus.FAILED),
        ("snowflake", {"execution_status": "FAIL", "error_code": 604.0}, RunStatus.CANCELLED),
        ("snowflake", {"error_message": "No such table"}, RunStatus.FAILED),
        ("snowflake", {"error_message": "\\N", "error_code": "NULL"}, RunStatus.SUCCEEDED),
        ("databricks", {"execution_status": "FINISHED"}, RunStatus.SUCCEEDED),
        ("databricks", {"execution_status": "CANCELED"}, RunStatus.CANCELLED),
        ("databricks", {"status": "Failed"}, RunStatus.FAILED),
        ("bigquery", {"state": "DONE", "error_result": "null"}, RunStatus.SUCCEEDED),
        ("bigquery", {"error_result": '{"error_result": null}'}, RunStatus.SUCCEEDED),
        ("bigquery", {"error_result": {"reason": None, "message": ""}}, RunStatus.SUCCEEDED),
        ("bigquery", {"state": "DONE", "error_result": {"reason": "notFound"}}, RunStatus.FAILED),
        ("bigquery", {"error_result": '{"reason": "stopped"}'}, RunStatus.CANCELLED),
        ("bigquery", {"error_result": "Not found"}, RunStatus.FAILED),
        ("bigquery", {"error_result.reason": "invalidQuery"}, RunStatus.FAILED),
        ("bigquery", {"reason": "invalidQuery"}, RunStatus.FAILED),
        ("bigquery", {"error_result.message": "Not found"}, RunStatus.FAILED),
        ("bigquery", {"state": "FAILED"}, RunStatus.FAILED),
    ],
)
def test_each_warehouses_word_for_success_and_failure_is_known(tmp_path, dialect, row, status):
    assert statements(tmp_path, [{"sql": SQL, **row}], dialect)[0].status is status


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "databricks"])
def test_a_running_statement_is_left_for_a_later_export(tmp_path, dialect):
    row = {"sql": SQL, "status": "RUNNING", "end_time": "1969-12-31 16:00:00.000 -0800"}
    assert read(save(tmp_path, as_csv([row])), dialect) == [Ignored("unfinished")]


@pytest.mark.parametrize(
    ("dialect", "text", "code"),
    [
        ("snowflake", f"{SQL}\r\n".ljust(100_000, "x"), ProblemCode.TRUNCATED),
        ("bigquery", SQL.ljust(32_767, "x"), ProblemCode.TRUNCATED),
        ("snowflake", "<redacted>", ProblemCode.REDACTED),
        ("databricks", "<REDACTED>", ProblemCode.REDACTED),
    ],
    ids=["by Snowflake", "by a spreadsheet", "redacted by Snowflake", "redacted by Databricks"],
)
def test_text_that_is_cut_or_hidden_is_not_to_be_parsed(tmp_path, dialect, text, code):
    [statement] = read(save(tmp_path, as_csv([{"sql": text}])), dialect)
    assert statement.problem.code == code


@pytest.mark.parametrize(
    ("written", "settings", "stored"),
    [
        (("SHOP", "raw"), {}, ("SHOP", "raw")),
        (("Shop", "Raw"), {}, ("Shop", "Raw")),
        (("shop", "raw"), {}, ("SHOP", "RAW")),
        (('"shop"', "raw"), {}, ("shop", "RAW")),
        (("shop", "raw"), {"exact_case": True}, ("shop", "raw")),
        ((None, None), {"database": "dw", "schema": '"x"'}, ("DW", "x")),
        (("SHOP", None), {"database": "dw", "schema": "x"}, ("SHOP", None)),
    ],
)
def test_a_rows_own_context_outranks_the_settings(tmp_path, written, settings, stored):
    row = {"query_text": SQL, "database_name": written[0], "schema_name": written[1]}
    [statement] = statements(tmp_path, [row], **settings)
    assert (statement.database, statement.schema) == stored
    assert statement.defaults_assumed == (written == (None, None))


def test_tags_and_comments_name_jobs_and_dashboards(tmp_path):
    hex_read = 'select a from t\n-- Hex query metadata: {"project_id": "p", "project_name": "KPI"}'
    rows = [
        {"query_text": SQL, "query_tag": {"dag_id": "load", "task_id": "t"}},
        {"query_text": hex_read},
        {"query_text": SQL, "query_tag": "lineage-collector"},
    ]
    asset, own, task, reading = read(save(tmp_path, as_jsonl(rows)))
    assert (task.job, own) == (Job("load.t", "airflow"), Ignored("own_query"))
    assert isinstance(asset, Asset)
    assert (asset.label, asset.name) == ("KPI", reading.target)


AIRFLOW = {"airflow_dag_id": "load", "airflow_task_id": "t", "airflow_run_id": "manual__10:00"}


@pytest.mark.parametrize(
    "tags",
    [
        json.dumps(AIRFLOW),
        repr(list(AIRFLOW.items())),
        "{" + ", ".join(map(" -> ".join, AIRFLOW.items())) + "}",
        ",".join(map(":".join, AIRFLOW.items())),
    ],
    ids=["JSON", "data frame", "Spark", "as set"],
)
def test_airflows_query_tags_name_the_job_however_the_map_is_written(tmp_path, tags):
    row = {"statement_id": "q", "statement_text": SQL, "query_tags": tags}
    [statement] = read(save(tmp_path, as_csv([row])), "databricks")
    assert (statement.job, statement.run_id) == (Job("load.t", "airflow"), "manual__10:00")


def test_dataforms_labels_name_the_job(tmp_path):
    labels = [
        {"key": "dataform_repository_id", "value": "shop"},
        {"key": "dataform_workflow_execution_action_id_name", "value": "daily"},
    ]
    row = {"job_id": "j", "query": SQL, "labels": json.dumps(labels)}
    [statement] = read(save(tmp_path, as_csv([row])), "bigquery")
    assert statement.job == Job("shop.daily", "dataform")


def test_databricks_command_line_tool_has_headings_of_its_own(tmp_path):
    row = {"query_id": "q", "query_text": SQL, "query_start_time_ms": 1773511509000}
    [statement] = read(save(tmp_path, json.dumps({"res": [row]})), "databricks")
    assert (statement.id, statement.at.day) == ("q", 14)


def test_another_warehouses_export_is_pointed_out(tmp_path):
    records = read(save(tmp_path, as_csv(ROWS)), "bigquery")
    assert "columns of a snowflake export" in notices(records)["other_dialect"]


def table(name):
    return dict(zip(("project_id", "dataset_id", "table_id"), name.split("."), strict=True))


JOB = {"job_id": "j", "project_id": "p", "statement_type": "SELECT", "query": "select a from x, y"}
STRUCTS = {
    "destination_table": table("p.mart.daily$20260301"),
    "referenced_tables": [table("p.raw.x"), table("p.raw.y")],
    "session_info": {"session_id": "s1"},
    "labels": [{"key": "airflow-dag", "value": "d"}, {"key": "airflow-task", "value": "t"}],
}


@pytest.mark.parametrize("lists_views", [True, False])
def test_an_exported_job_keeps_what_its_function_read_if_it_lists_its_views(tmp_path, lists_views):
    row = JOB | STRUCTS | {"query": "select a from lib.f(1)"}
    if lists_views:
        row["referenced_logical_views"] = []
    records = read(save(tmp_path, as_jsonl([row])), "bigquery")
    [statement], native = only(Statement, records), only(NativeLineage, records)
    sources = [name.name for each in native for write in each.steps for name in write.sources]
    assert sources == (["p.raw.x", "p.raw.y"] if lists_views else [])
    assert statement.fallback == ()


def flattened():
    def spread(item):
        structs = {k: v[item] if isinstance(v, list) else v for k, v in STRUCTS.items()}
        return {f"{k}.{part}": value for k, v in structs.items() for part, value in v.items()}

    first = JOB | spread(0) | {"timeline.elapsed_ms": 1}
    repeated = {k: v for k, v in spread(1).items() if k.startswith(("labels", "referenced"))}
    unread = dict.fromkeys(first, "null") | {"timeline.elapsed_ms": 9}
    return as_csv([first, dict.fromkeys(first, "") | repeated, unread])


@pytest.mark.parametrize(
    "content",
    [
        as_jsonl([JOB | STRUCTS]),
        as_csv([JOB | {k: json.dumps(v) for k, v in STRUCTS.items()}]),
        as_csv([JOB | {k: json.dumps({k: v}, indent=2) for k, v in STRUCTS.items()}]),
        as_csv([JOB | {k: repr(v).replace("}, {", "}\n {") for k, v in STRUCTS.items()}]),
        as_jsonl([JOB | STRUCTS | {"destination_table": "p:mart.daily", "session_info": "s1"}]),
        flattened(),
    ],
    ids=["nested", "in a cell", "console", "data frame", "as text", "flattened"],
)
def test_bigquerys_structs_read_the_same_however_they_were_written(tmp_path, content):
    [statement] = read(save(tmp_path, content), "bigquery")
    assert statement.target == AssetName("p.mart.daily")
    assert {hint.name for hint in statement.hints} >= {"p.raw.x", "p.raw.y"}
    assert (statement.session, statement.job.name) == ("s1", "d.t")


def test_a_destination_that_cannot_be_read_is_not_taken_for_none(tmp_path):
    rows = [
        JOB | {"destination_table": '{"project_id": "p", "dat'},
        JOB | {"destination_table": ""},
    ]
    bad, plain_read = read(save(tmp_path, as_csv(rows)), "bigquery")
    assert isinstance(bad, Unreadable)
    assert (plain_read.target, plain_read.is_use) == (None, True)


@pytest.mark.parametrize("kind", [{"statement_type": "SCRIPT"}, {}])
def test_a_script_is_read_through_its_children_or_else_whole(tmp_path, kind):
    rows = [
        {"job_id": "parent", "query": f"begin {SQL}; end", **kind},
        {"job_id": "child", "query": SQL, "parent_job_id": "parent"},
        {"job_id": "alone", "query": f"begin {SQL}; end", **kind},
    ]
    parent, child, alone = rows_of(read(save(tmp_path, as_jsonl(rows)), "bigquery"))
    assert (parent, child.session, alone.id) == (Ignored("script_parent"), "parent", "alone")
    assert alone.session != child.session


def test_a_transaction_that_was_rolled_back_wrote_nothing(tmp_path):
    rows = [
        {"query": text, "statement_type": kind, "transaction_id": end}
        for end in ("ROLLBACK", "COMMIT")
        for text, kind in ((SQL, "INSERT"), (end, f"{end}_TRANSACTION"))
    ]
    found = [s.status for s in statements(tmp_path, rows, "bigquery") if s.text == SQL]
    assert found == [RunStatus.CANCELLED, RunStatus.SUCCEEDED]


def test_a_snowflake_block_is_read_through_the_rows_of_its_statements(tmp_path):
    rows = [
        {"sql": f"begin {SQL}; end", "query_type": "CALL"},
        {"sql": SQL, "query_type": "INSERT"},
    ]
    assert [s.text for s in statements(tmp_path, rows)] == ["", SQL]


def test_a_load_job_has_no_text_and_is_no_bad_row(tmp_path):
    row = {"job_id": "l", "job_type": "LOAD", "query": None, "destination_table": table("p.d.t")}
    [load] = read(save(tmp_path, as_jsonl([row])), "bigquery")
    assert isinstance(load, NativeLineage)


@pytest.mark.parametrize(
    "source",
    [
        {"query_source": '{"job_info": {"job_id": "771", "job_run_id": "9"}, "alert_id": null}'},
        {"query_source.job_info.job_id": 771, "query_source.job_info.job_run_id": 9},
    ],
)
def test_databricks_names_the_job_behind_a_statement(tmp_path, source):
    row = {"statement_id": "s", "statement_text": SQL, "executed_by": "etl", **source}
    [found] = read(save(tmp_path, as_csv([row])), "databricks", database="Main", schema="raw")
    assert (found.id, found.user, found.job.name, found.run_id) == ("s", "etl", "job.771", "9")
    assert (found.database, found.schema) == ("main", "raw")
