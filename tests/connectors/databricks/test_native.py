"""Real syncs of Unity Catalog's lineage and of job runs."""

from datetime import timedelta

import pytest

from tests.connectors.databricks.contract import DENIED, WORKSPACE, hours_ago
from tests.connectors.databricks.server import Trouble
from tests.connectors.records import flows, problems, runs

VIEW, BASE, DAILY = "shop.stg.v_orders", "shop.raw.orders", "shop.mart.daily"
IN_JOB = {"entity_metadata": {"job_info": {"job_id": "771", "job_run_id": "9001"}}}
ID = [("id", "id")]


def add_read_through_a_view(databricks, *, flagged=True):
    direct, indirect = (True, False) if flagged else (None, None)
    databricks.add_lineage("s1", VIEW, DAILY, columns=ID, source_type="VIEW", direct_access=direct)
    databricks.add_lineage("s1", BASE, DAILY, columns=ID, direct_access=indirect)


def test_indirect_and_one_sided_rows_are_no_edges(databricks, collector):
    add_read_through_a_view(databricks)
    databricks.add_lineage("read", DAILY, None, columns=[("id", None)], target_path="")
    databricks.add_lineage("values", None, "shop.raw.seed", source_table_full_name="")
    databricks.add_lineage("merge", DAILY, DAILY, columns=ID)
    databricks.add_lineage("refresh", BASE, "shop.mart.__materialization_mat_ab12_mv_1", columns=ID)

    report = collector.sync()

    assert set(flows(collector)) == {"stg.v_orders > mart.daily"}
    assert set(flows(collector, columns=True)) == {"stg.v_orders.id > mart.daily.id"}
    assert problems(report) == {}


@pytest.mark.parametrize("lacking", ["column_lineage", "both", "old rows"])
def test_no_shortcut_round_a_view_where_the_flag_is_missing(databricks, collector, lacking):
    add_read_through_a_view(databricks, flagged=lacking != "old rows")
    databricks.add_lineage("s2", BASE, "shop.mart.copy", columns=ID, direct_access=None)
    if lacking != "old rows":
        databricks.db.run("ALTER TABLE access_column_lineage DROP direct_access")
    if lacking == "both":
        databricks.db.run("ALTER TABLE access_table_lineage DROP direct_access")

    report = collector.sync()

    assert set(flows(collector)) == {"stg.v_orders > mart.daily", "raw.orders > mart.copy"}
    assert len(flows(collector, columns=True)) == 2
    assert ("unknown_access" in problems(report)) == (lacking != "column_lineage")


def test_paths_count_as_the_tables_that_they_hold(databricks, collector):
    databricks.add_table(BASE, ["id"], table_type="EXTERNAL", storage_path="s3://lake/orders")
    databricks.add_lineage("a", "s3://lake/orders/day=1", DAILY)
    databricks.add_lineage("b", "s3://lake/orders_old/Day=1", DAILY)
    databricks.add_lineage("c", DAILY, "s3://out/daily", source_path="s3://lake/managed/ab12")

    collector.sync()

    assert set(flows(collector)) == {
        "raw.orders > mart.daily",
        "s3://lake/orders_old > mart.daily",
        "mart.daily > s3://out/daily",
    }


def test_cluster_work_counts_once_for_each_event(databricks, collector):
    for event in ("e1", "e2"):
        databricks.add_lineage(None, BASE, DAILY, columns=ID, event_id=event, **IN_JOB)
    collector.sync()

    edge = flows(collector)["raw.orders > mart.daily"]
    assert (edge["count"], edge["evidence"][0]["job"]) == (2, "job.771")


def test_rows_of_one_statement_that_arrive_apart_are_all_kept(databricks, collector):
    databricks.add_lineage("s1", BASE, DAILY, at=hours_ago(9), columns=ID)
    collector.sync()
    databricks.add_lineage("s1", "shop.raw.late", DAILY, at=hours_ago(9), columns=[("a", "b")])
    collector.sync()

    assert {name: edge["count"] for name, edge in flows(collector).items()} == {
        "raw.orders > mart.daily": 1,
        "raw.late > mart.daily": 1,
    }
    assert len(flows(collector, columns=True)) == 2


def test_rows_left_by_a_failed_statement_are_no_edges(databricks, collector):
    databricks.add_statement("s1", f"insert into {DAILY} table {BASE}", execution_status="FAILED")
    databricks.add_lineage("s1", BASE, DAILY, columns=ID)
    collector.sync()
    assert flows(collector) == {}


def test_dashboards_are_downstream_of_what_they_read(databricks, collector):
    source = {"dashboard_id": "01f0"}
    text = f"select id from {DAILY}"
    databricks.add_statement("s1", text, statement_type="SELECT", query_source=source)
    databricks.add_lineage("s1", DAILY, None, entity_metadata=source)
    databricks.add_lineage("s2", BASE, None, entity_type="DBSQL_DASHBOARD", entity_id="old")

    collector.sync()

    found = flows(collector)
    assert set(found) == {"mart.daily > dashboard/01f0", "raw.orders > dashboard/old"}
    both = found["mart.daily > dashboard/01f0"]
    assert (both["count"], len(both["evidence"])) == (1, 2)
    assert collector.rows("SELECT count(*) FROM assets WHERE kind = 'dashboard'") == [(2,)]


def test_an_account_without_the_newer_columns_is_read(databricks, collector):
    databricks.add_statement("s1", f"insert into {DAILY} (id) select id from {BASE}")
    databricks.add_lineage("s2", VIEW, DAILY, entity_type="JOB", entity_id="7", entity_run_id="8")
    databricks.db.run("ALTER TABLE query_history DROP query_tags")
    databricks.db.run("ALTER TABLE access_table_lineage DROP entity_metadata")

    collector.sync()

    assert len(flows(collector)) == 2
    assert runs(collector) == {("job.7", "8"): "succeeded"}


@pytest.mark.parametrize("relation", ["access.table_lineage", "query.history", "schema.tables"])
def test_a_relation_that_others_join_can_fail_alone(databricks, collector, relation):
    databricks.add_view("shop.stg.v", ["id"], f"select id from {BASE}")
    databricks.add_statement("s1", f"insert into {DAILY} (id) select id from {BASE}")
    databricks.add_lineage("s1", BASE, DAILY, columns=ID)
    databricks.troubles.append(Trouble(relation, DENIED))

    report = collector.sync("partial")

    failed = [r["relation"] for r in report["relations"] if r["error"]]
    assert failed[0].endswith(relation)
    assert set(failed[1:]) <= {f"{failed[0]} (reads)", "system.information_schema.columns"}
    assert set(flows(collector)) == {"raw.orders > mart.daily", "raw.orders > stg.v"}


def add_periods(databricks, run, *periods, job="771", **more):
    rows = [
        {
            "workspace_id": WORKSPACE,
            "job_id": job,
            "run_id": run,
            "period_start_time": hours_ago(hours) - timedelta(minutes=10),
            "period_end_time": hours_ago(hours),
            "result_state": state,
            **more,
        }
        for hours, state in periods
    ]
    databricks.db.insert("lakeflow_job_run_timeline", rows)


def test_runs_have_their_jobs_newest_name_and_their_last_state(databricks, collector):
    job = {"workspace_id": WORKSPACE, "job_id": "771", "run_as": "etl"}
    databricks.db.insert(
        "lakeflow_jobs",
        [
            {**job, "name": "Nightly", "change_time": hours_ago(50)},
            {**job, "name": "Old name", "change_time": hours_ago(90)},
            {**job, "name": "Elsewhere", "change_time": hours_ago(1), "workspace_id": "2002"},
        ],
    )
    add_periods(databricks, "9001", (3, None), (2, "TIMED_OUT"))
    add_periods(databricks, "repaired", (5, "FAILED"), (4, "SUCCEEDED"))
    add_periods(databricks, "going", (1, None))
    add_periods(databricks, "once", (1, "CANCELLED"), job="5", run_name="Submitted")
    databricks.add_lineage(None, BASE, DAILY, at=hours_ago(2.5), **IN_JOB)
    update = {"workspace_id": WORKSPACE, "pipeline_id": "p", "update_id": "u"}
    period = {"period_start_time": hours_ago(2), "period_end_time": hours_ago(1)}
    databricks.db.insert(
        "lakeflow_pipeline_update_timeline", [{**update, **period, "result_state": "COMPLETED"}]
    )

    collector.sync()
    assert runs(collector) == {
        ("job.771", "9001"): "failed",
        ("job.771", "repaired"): "succeeded",
        ("job.771", "going"): "running",
        ("job.5", "once"): "cancelled",
        ("pipeline.p", "u"): "succeeded",
    }

    add_periods(databricks, "going", (0.5, "FAILED"))
    add_periods(databricks, "9001", (0.5, "SUCCEEDED"))
    collector.sync()
    assert runs(collector)["job.771", "going"] == "failed"
    assert runs(collector)["job.771", "9001"] == "succeeded"
    assert set(collector.rows("SELECT label, owner FROM jobs WHERE kind = 'databricks_job'")) == {
        ("Nightly", "etl"),
        ("Submitted", None),
    }
