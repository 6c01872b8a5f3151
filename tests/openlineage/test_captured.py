"""Events that real producers sent, read in place."""

import json
import re

from tests.api.calling import Api
from tests.harness import at, edges, pairs
from tests.openlineage.making import PRODUCER, run_id


def captured(shared, pattern):
    files = sorted((shared / "openlineage" / "events").glob(pattern))
    assert files
    return [json.loads(path.read_text()) for path in files]


def from_template(shared, name):
    [events] = captured(shared, f"{name}.template.json")
    jobs = [event["job"]["name"] for event in events]
    for event, job in zip(events, jobs, strict=True):
        event["run"]["runId"], event["producer"] = run_id(jobs.index(job)), PRODUCER
        event["eventTime"] = re.sub(r"\{\{.*", "2026-03-01T10:00:00Z", event["eventTime"])
    return events


def test_spark_reading_bigquery_in_reverse_order(shared, one_store, send):
    send(one_store, *reversed(captured(shared, "spark-bigquery-*")))

    table, files = "bigquery-public-data.samples.shakespeare", "file:/tmp/outputs"
    assert {ends: edge["transformation"] for ends, edge in edges(one_store).items()} == {
        (table, files): None,
        (f"{table}.word", f"{files}.word"): "identity",
        (f"{table}.word_count", f"{files}.sum(word_count)"): "aggregation",
    }
    [evidence] = edges(one_store)[table, files]["evidence"]
    assert evidence["provider"] == "spark"


def test_spark_paths_become_their_tables(shared, one_store, send):
    send(one_store, *captured(shared, "spark-ctas-*"))

    assert {pair.replace("default.", "") for pair in pairs(one_store)} == {
        "cll_source1>tbl1",
        "cll_source2>tbl1",
        "cll_source1.a>tbl1.ident",
        "cll_source1.b>tbl1.trans",
        "cll_source2.c>tbl1.agg",
    }
    assert Api(one_store).asset("default.tbl1")["kind"] == "table"


def test_airflow_tasks_join_into_one_chain(shared, api, send):
    send(api.store, *captured(shared, "airflow-*"))

    assert api.drawn(asset="upload_cp", column="a", upstream=2) == {
        "copied.csv.a>mock-project.test.upload.a",
        "test.csv.a>mock-project.test.upload.a",
        "mock-project.test.upload.a>mock-project.test.upload_cp.a",
    }
    assert {edge["transformation"] for edge in edges(api.store).values()} == {None, "identity"}
    job = api.get("jobs/BQ.upload")
    assert (job["kind"], job["parent"], job["status"]) == ("airflow", "BQ", "succeeded")


def test_a_dbt_run_gives_columns(shared, one_store, send):
    send(one_store, *from_template(shared, "dbt-bigquery-run"), now=at(days=120))

    found = {pair.replace("example-bigquery-project.", "") for pair in pairs(one_store)}
    assert "raw.raw_stores.id>jaffle_shop.stg_locations.location_id" in found


def test_a_failed_dbt_run_gives_no_edge(shared, api, send):
    send(api.store, *from_template(shared, "dbt-snowflake-failed"))

    assert api.get("jobs/model.jaffle_shop.orders")["status"] == "failed"
    assert pairs(api.store) == set()


def test_events_that_marquez_takes_are_taken(shared, api):
    reply = api.call("POST", "lineage/batch", captured(shared, "marquez-*"))

    assert reply["status"] == "success"
    assert len(pairs(api.store)) == 2
    assert [column["name"] for column in api.asset("my-dataset-name")["columns"]] == ["col_a"]
