"""Tasks as jobs, and COPY_HISTORY as a second witness of pipes."""

from datetime import timedelta

import pytest
import yaml

from tests.connectors.contract.pipeline import ago
from tests.connectors.snowflake.account import NOT_GRANTED, accessed, modified

LOAD = "insert into mart.daily (total) select sum(amount) from raw.orders"
TASK = {"database_name": "SHOP", "schema_name": "OPS", "name": "NIGHTLY"}
RUNS = "SELECT j.name, r.status, r.error FROM runs r JOIN jobs j ON j.id = r.job_id ORDER BY 2"


@pytest.fixture(autouse=True)
def tables(account):
    account.table("shop.raw.orders", ["AMOUNT"])
    account.table("shop.mart.daily", ["TOTAL"])


def ran_as_task(account, query, state="SUCCEEDED"):
    times = {"scheduled_time": query["start_time"], "completed_time": query["end_time"]}
    account.seed("TASK_HISTORY", TASK | times | {"query_id": query["query_id"], "state": state})


def loaded(account, pipe, location="s3://lake/orders/", status="Loaded"):
    row = {"stage_location": location, "status": status, "last_load_time": ago(hours=5)}
    row |= {"table_catalog_name": "SHOP", "table_schema_name": "RAW", "table_name": "ORDERS"}
    row |= {"pipe_catalog_name": "SHOP", "pipe_schema_name": "RAW", "pipe_name": pipe}
    account.seed("COPY_HISTORY", row)


def test_a_task_is_a_job_with_runs_failures_and_what_its_procedure_wrote(account, collector):
    end = ago(hours=3)
    call = account.ran("call p()", "CALL", start_time=end - timedelta(minutes=5), end_time=end)
    inner = account.ran(LOAD, end_time=end - timedelta(minutes=1))
    wrote = [modified("SHOP.MART.DAILY", TOTAL=["SHOP.RAW.ORDERS.AMOUNT"])]
    account.recorded(inner, read=[accessed("SHOP.RAW.ORDERS")], wrote=wrote)
    ran_as_task(account, call)
    idle = TASK | {"scheduled_time": ago(hours=2), "completed_time": ago(hours=2)}
    failed = idle | {"state": "FAILED", "error_message": "No warehouse"}
    account.seed("TASK_HISTORY", failed, idle | {"state": "SKIPPED"})

    collector.sync()

    assert collector.rows("SELECT name FROM jobs") == [("SHOP.OPS.NIGHTLY",)]
    assert [run[1:] for run in collector.rows(RUNS)] == [
        ("failed", "No warehouse"),
        ("succeeded", None),
    ]
    assert "raw.orders > mart.daily" in collector.edges()


def test_a_task_that_has_not_run_gives_its_lineage_and_owner(account, collector):
    task = {"task_database": "SHOP", "task_schema": "MART", "task_name": "T", "task_owner": "OPS"}
    text = LOAD.replace("mart.", "")
    account.seed("TASKS", task | {"definition": text, "predecessors": ["SHOP.OPS.NIGHTLY"]})

    collector.sync()

    assert "raw.orders.amount > mart.daily.total" in collector.edges()
    assert ("SHOP.MART.T", "OPS") in collector.rows("SELECT name, owner FROM jobs")


def test_a_role_without_the_optional_views_syncs_whole_and_catches_up_later(account, collector):
    ran_as_task(account, account.ran(LOAD, end_time=ago(hours=20)))
    account.fail(r"\.(TASKS|TASK_HISTORY|COPY_HISTORY)\b", **NOT_GRANTED)

    notices = collector.sync()["notices"]

    assert sum("SNOWFLAKE.USAGE_VIEWER TO ROLE" in notice["message"] for notice in notices) == 2
    assert "raw.orders > mart.daily" in collector.edges()
    account.heal()
    collector.sync()
    assert ("SHOP.OPS.NIGHTLY", "succeeded", None) in collector.rows(RUNS)


def test_a_failure_of_the_tasks_does_not_take_the_history_down(account, collector):
    ran_as_task(account, account.ran(LOAD))
    account.fail("TASK_HISTORY AS t", code="000630", state="57014", message="Timeout")

    assert "task_statements_unknown" in {notice["code"] for notice in collector.sync()["notices"]}
    assert "raw.orders > mart.daily" in collector.edges()


@pytest.mark.parametrize("absent", [(), ("PIPE_CATALOG_NAME", "PIPE_SCHEMA_NAME")])
def test_a_pipe_that_loads_unseen_is_reported_and_gives_its_edge(account, collector, absent):
    dropped = {"pipe_catalog": "SHOP", "pipe_schema": "RAW", "deleted": ago(hours=1)}
    account.seed("PIPES", dropped | {"pipe_name": "OLD"})
    loaded(account, "HIDDEN")
    loaded(account, "OLD", "stages/4f2c/")
    loaded(account, "BROKEN", "s3://lake/bad/", "Load failed")
    for column in absent:
        account.drop_column("COPY_HISTORY", column)

    [problem] = collector.sync()["problems"]

    assert (problem["code"], problem["rows"]) == ("hidden_pipe", 1)
    assert "GRANT MONITOR ON PIPE SHOP.RAW.HIDDEN" in problem["message"]
    assert set(collector.edges()) == {"s3://lake/orders > raw.orders"}


def test_check_counts_rows_and_explains_what_is_empty(account, lineage, tmp_path):
    account.ran(LOAD)
    loaded(account, "HIDDEN")
    (tmp_path / "lineage.yaml").write_text(yaml.safe_dump({"sources": {"p": account.settings()}}))

    said = lineage("check").stdout

    assert "QUERY_HISTORY: 1 row, 1 understood" in said
    assert "PIPES: no rows came: the view shows only pipes that the role may MONITOR" in said
    assert "SHOP.RAW.HIDDEN loads files" in said and "Standard edition" in said
