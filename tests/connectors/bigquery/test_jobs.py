"""Real syncs of BigQuery's job history."""

from datetime import timedelta

import pytest

from collector.model.times import utc_now
from tests.connectors.bigquery.contract import ANONYMOUS, api_table
from tests.connectors.records import flows, problems, runs

SCHEDULED = {"data_source_id": "scheduled_query", "dts_config_id": "6f", "dts_run_id": "r1"}
DBT = '/* {"app": "dbt", "node_id": "model.shop.sales"} */'


def minutes_ago(minutes):
    return utc_now() - timedelta(minutes=minutes)


def in_dataset(dataset, project="shop"):
    return {"query": {"defaultDataset": {"projectId": project, "datasetId": dataset}}}


@pytest.fixture(autouse=True)
def tables(bigquery):
    for name in ("raw.orders", "mart.sales"):
        bigquery.add_table(name, ["id", "amt"])


def add_select(bigquery, job_id, text, into=ANONYMOUS, **more):
    bigquery.add_job(job_id, text, statement_type="SELECT", into=into, **more)


def test_a_scheduled_select_writes_to_its_destination(bigquery, collector):
    text = "select sum(amt) as amt from raw.orders"
    add_select(bigquery, "scheduled_query_6f", text, "mart.sales$20260301", labels=SCHEDULED)
    add_select(bigquery, "masking", "select id from raw.orders", "_staging.anonymized_users")
    add_select(bigquery, "plain", "select * from mart.sales")

    report = collector.sync()

    found = flows(collector, columns=True)
    assert set(found) == {
        "raw.orders.amt > mart.sales.amt",
        "raw.orders.id > _staging.anonymized_users.id",
    }
    [evidence] = found["raw.orders.amt > mart.sales.amt"]["evidence"]
    assert (evidence["sql"], evidence["statement_id"]) == (text, "scheduled_query_6f")
    assert runs(collector) == {("scheduled_query.6f", "r1"): "succeeded"}
    assert (report["rows"]["read"], report["reads"]) == (3, 1)


@pytest.mark.parametrize(("partition", "superseded"), [("", True), ("$20260301", False)])
def test_only_overwriting_the_whole_table_supersedes(bigquery, collector, partition, superseded):
    bigquery.add_table("raw.legacy", ["id", "amt"])
    add_select(bigquery, "old", "select * from raw.legacy", "mart.sales", ended=minutes_ago(90))
    overwrite = {
        "writeDisposition": "WRITE_TRUNCATE",
        "destinationTable": api_table(f"mart.sales{partition}"),
    }
    add_select(
        bigquery,
        "new",
        "select * from raw.orders",
        "mart.sales",
        configuration={"query": overwrite},
    )

    collector.sync()

    assert flows(collector)["raw.legacy > mart.sales"]["superseded"] is superseded


def test_a_script_is_its_children_bridged_and_belongs_to_its_job(bigquery, collector):
    create = "create temp table t as select id, amt * 2 as amt from raw.orders"
    insert = "insert mart.sales select id, amt from t"
    script = f"{DBT} {create}; {insert}"
    bigquery.add_job(
        "s", script, statement_type="SCRIPT", configuration={"query": {"query": script}}
    )
    temp = "_script41ab.not_the_sql_name"
    bigquery.add_job(
        "script_job_0",
        create,
        statement_type="CREATE_TABLE_AS_SELECT",
        parent_job_id="s",
        into=temp,
        reads=["raw.orders"],
        ended=minutes_ago(62),
    )
    bigquery.add_job("script_job_1", insert, parent_job_id="s", into="mart.sales", reads=[temp])
    bigquery.add_job("other", insert, parent_job_id="another", into="mart.sales", reads=[temp])

    report = collector.sync()

    [(name, edge)] = flows(collector).items()
    assert (name, edge["count"]) == ("raw.orders > mart.sales", 1)
    assert edge["evidence"][0]["job"] == "model.shop.sales"
    assert len(flows(collector, columns=True)) == 2
    assert sum(problems(report).values()) == 1


def test_a_scripts_variable_is_no_column(bigquery, collector):
    bigquery.add_job("j", "insert mart.sales select id, rate from raw.orders", parent_job_id="s")
    collector.sync()
    assert set(flows(collector, columns=True)) == {"raw.orders.id > mart.sales.id"}


def test_a_failed_script_fails_its_run_and_keeps_what_it_wrote(bigquery, collector):
    insert = "insert mart.sales select * from raw.orders"
    error = {"reason": "invalidQuery", "message": "Division by zero"}
    bigquery.add_job("c", insert, parent_job_id="s", labels=SCHEDULED, ended=minutes_ago(61))
    bigquery.add_job("s", insert, statement_type="SCRIPT", labels=SCHEDULED, error_result=error)
    cancelled = {"error_result": {"reason": "stopped"}, "labels": SCHEDULED | {"dts_run_id": "r2"}}
    add_select(bigquery, "x", "select * from mart.sales", None, **cancelled)

    collector.sync()

    assert flows(collector)["raw.orders > mart.sales"]["count"] == 1
    assert runs(collector) == {
        ("scheduled_query.6f", "r1"): "failed",
        ("scheduled_query.6f", "r2"): "cancelled",
    }


def test_a_transaction_that_was_rolled_back_gives_no_edge(bigquery, collector):
    endings = {
        "committed": {"statement_type": "COMMIT_TRANSACTION"},
        "undone": {"statement_type": "ROLLBACK_TRANSACTION"},
        "broken": {"error_result": {"reason": "invalidQuery"}},
    }
    for name, ending in endings.items():
        text = f"insert mart.{name} (id) select id from raw.orders"
        bigquery.add_job(name, text, transaction_id=name)
        bigquery.add_job(
            f"{name}_end", "commit", transaction_id=name, ended=minutes_ago(5), **ending
        )

    collector.sync(until=minutes_ago(30))

    assert set(flows(collector)) == {"raw.orders > mart.committed"}


@pytest.mark.parametrize("details", [True, False])
def test_a_short_name_is_never_a_shortcut_round_a_view(bigquery, collector, details):
    bigquery.add_view("stg.orders", ["id", "amt"], "select * from raw.orders")
    text = "insert mart.sales select * from orders"
    bigquery.add_job(
        "j", text, into="mart.sales", reads=["raw.orders"], configuration=in_dataset("stg")
    )

    report = collector.sync(job_details=details)

    through_view = {"stg.orders > mart.sales"} if details else set()
    assert set(flows(collector)) == {"raw.orders > stg.orders"} | through_view
    assert ("unresolved_name" in problems(report)) is not details


@pytest.mark.parametrize(
    ("text", "job", "edge"),
    [
        ("insert mart.sales select * from orders", {}, "raw.orders > mart.sales"),
        (
            "insert mart.sales select * from v",
            {"views": ["stg.v"]},
            "stg.v > mart.sales",
        ),
        ("insert sales select * from unlisted", {}, "mart.unlisted > mart.sales"),
        (
            "insert mart.sales select * from raw.orders",
            {"project_id": "shop", "into": "eu.mart.sales", "reads": ["eu.raw.orders"]},
            "eu.raw.orders > eu.mart.sales",
        ),
        (
            "insert mart.sales select * from orders",
            {"configuration": in_dataset("raw", "eu"), "reads": ["eu.raw.orders"]},
            "eu.raw.orders > mart.sales",
        ),
    ],
    ids=["table read", "view read", "short target", "project set", "default in another project"],
)
def test_short_names_resolve_by_what_the_job_touched(bigquery, collector, text, job, edge):
    bigquery.add_job("j", text, **{"into": "mart.sales", "reads": ["raw.orders"], **job})
    collector.sync()
    assert set(flows(collector)) == {edge}


@pytest.mark.parametrize(
    "job",
    [
        {"query": "insert mart.sales select ?! from raw.orders, stg.v"},
        {
            "query": "select id from [shop:raw.orders], [stg.v]",
            "query_dialect": "LEGACY_SQL",
            "statement_type": "SELECT",
        },
    ],
    ids=["unparsed", "legacy"],
)
def test_unreadable_text_falls_back_on_the_tables_it_names(bigquery, collector, job):
    read = ["raw.orders", "raw.beneath_the_view", "mart.sales"]
    bigquery.add_job("j", into="mart.sales", reads=read, views=["stg.v"], **job)

    report = collector.sync()

    found = flows(collector)
    assert set(found) == {"raw.orders > mart.sales", "stg.v > mart.sales"}
    assert found["stg.v > mart.sales"]["evidence"][0]["computed_by"] == "warehouse"
    assert problems(report)


def test_shards_fold_but_backups_and_case_do_not(bigquery, collector):
    bigquery.add_table("raw.events_20260101", ["id"])
    bigquery.add_table("raw.events_20260102", ["id", "kind"])
    for i, text in enumerate(
        (
            "create table mart.Events as select * from `raw.events_*`",
            "create table mart.events as select id from raw.events_20260101",
            "create table raw.orders_backup_20260301 as select 1 as n from raw.orders",
        )
    ):
        bigquery.add_job(f"j{i}", text, statement_type="CREATE_TABLE_AS_SELECT")

    collector.sync()

    assert set(flows(collector)) == {
        "raw.events_* > mart.Events",
        "raw.events_* > mart.events",
        "raw.orders > raw.orders_backup_20260301",
    }
    assert set(flows(collector, columns=True)) == {
        "raw.events_*.id > mart.Events.id",
        "raw.events_*.kind > mart.Events.kind",
        "raw.events_*.id > mart.events.id",
    }


def test_a_name_in_a_case_insensitive_dataset_takes_its_stored_spelling(bigquery, collector):
    text = "insert MART.Sales select * from raw.ORDERS"
    bigquery.add_job("j", text, into="mart.sales", reads=["raw.orders"])
    collector.sync()
    assert set(flows(collector)) == {"raw.orders > mart.sales"}


def test_loads_copies_and_extracts_give_edges(bigquery, collector):
    many = [f"gs://lake/in/day=1/part-{n}.csv" for n in range(11)]
    jobs = [
        ("LOAD", "raw.orders$20260301", {"sourceUris": ["gs://lake/in/orders-*.csv"]}),
        ("LOAD", "raw.many", {"sourceUris": many}),
        ("LOAD", "raw.uploaded", {"sourceFormat": "CSV"}),
        ("COPY", "mart.sales", {"sourceTables": [api_table("raw.orders")]}),
        ("COPY", "mart.saved", {"sourceTable": api_table(ANONYMOUS)}),
        (
            "EXTRACT",
            None,
            {"sourceTable": api_table("mart.sales"), "destinationUris": ["gs://out/sales.csv"]},
        ),
    ]
    for i, (kind, target, config) in enumerate(jobs):
        bigquery.add_job(f"j{i}", job_type=kind, into=target, configuration={kind.lower(): config})

    report = collector.sync()

    assert set(flows(collector)) == {
        "gs://lake/in/orders-*.csv > raw.orders",
        "gs://lake/in > raw.many",
        "raw.orders > mart.sales",
        "mart.sales > gs://out/sales.csv",
    }
    assert set(flows(collector, columns=True)) == {
        "raw.orders.id > mart.sales.id",
        "raw.orders.amt > mart.sales.amt",
    }
    assert problems(report) == {"unknown_temp_table": 1}


def test_partitions_that_dbt_copies_into_place_are_bridged(bigquery, collector):
    scratch = "mart.sales__dbt_tmp120000123456"
    text = f"{DBT} create or replace table {scratch} as select id, amt from raw.orders"
    bigquery.add_job("stage", text, statement_type="CREATE_TABLE_AS_SELECT", ended=minutes_ago(61))
    copy = {
        "sourceTables": [api_table(f"{scratch}$20260301")],
        "writeDisposition": "WRITE_TRUNCATE",
    }
    bigquery.add_job(
        "copy", job_type="COPY", into="mart.sales$20260301", configuration={"copy": copy}
    )

    collector.sync()

    assert set(flows(collector)) == {"raw.orders > mart.sales"}
    assert len(flows(collector, columns=True)) == 2


def test_a_hidden_table_named_in_full_is_never_stored(bigquery, collector):
    for i, hidden in enumerate((ANONYMOUS, "_script41ab.t")):
        text = f"insert mart.sales (id) select id from `shop.{hidden}` join raw.orders using (id)"
        bigquery.add_job(f"j{i}", text, into="mart.sales", reads=[hidden, "raw.orders"])

    report = collector.sync()

    assert set(flows(collector)) == {"raw.orders > mart.sales"}
    assert problems(report) == {"unknown_temp_table": 2}


def test_a_read_by_a_report_feeds_a_dashboard(bigquery, collector):
    labels = {"requestor": "looker_studio", "looker_studio_report_id": "ab-12", "empty": None}
    add_select(bigquery, "j", "select amt from mart.sales", labels=labels)

    collector.sync()

    assert set(flows(collector)) == {"mart.sales > report/ab-12"}
    assert collector.rows("SELECT url FROM assets WHERE kind = 'dashboard'") == [
        ("https://lookerstudio.google.com/reporting/ab-12",)
    ]


def test_every_project_and_location_is_read(bigquery, collector):
    text = "insert mart.sales (id) select id from raw.orders"
    bigquery.add_job("a", text, project_id="example.com:bi")
    bigquery.add_job("b", text, location="europe-west2")

    collector.sync(projects=["shop", "example.com:bi"], location=["US", "europe-west2"])

    assert set(flows(collector)) == {
        "raw.orders > mart.sales",
        "example.com:bi.raw.orders > example.com:bi.mart.sales",
    }
    assert sum(relation.endswith("JOBS") for relation in collector.cursors()) == 4
