"""`referenced_tables` has what functions read, beside what lies beneath views."""

import pytest

from tests.connectors.records import flows, problems

READ = ["raw.orders", "raw.rates", "mart.sales"]


@pytest.fixture(autouse=True)
def tables(bigquery):
    for name in READ:
        bigquery.add_table(name, ["id"])


def sources(collector):
    return {edge.partition(" > ")[0] for edge in flows(collector) if edge.endswith("mart.sales")}


@pytest.mark.parametrize(
    "text",
    [
        "insert mart.sales (id) select lib.rate(id) from raw.orders",
        "create or replace table mart.sales as select `shop.lib.rate`(id) id from raw.orders",
        "insert mart.sales select o.id from raw.orders o, lib.all_rates(1) r",
    ],
)
def test_what_a_function_reads_is_a_source(bigquery, collector, text):
    bigquery.add_job("j", text, into="mart.sales", reads=READ)
    collector.sync()

    assert sources(collector) == {"raw.orders", "raw.rates"}
    edge = flows(collector)["raw.rates > mart.sales"]
    assert (edge["count"], edge["superseded"]) == (1, False)
    assert edge["evidence"][0]["computed_by"] == "warehouse"


@pytest.mark.parametrize("listed", [[], ["stg.outer", "stg.inner"]])
def test_tables_beneath_views_are_not(bigquery, collector, listed):
    bigquery.add_view("stg.inner", ["id"], "select id from raw.orders")
    bigquery.add_view("stg.outer", ["id"], "select i.id from unnest([1]), stg.inner i")
    text = "insert mart.sales select lib.rate(id) from stg.outer"
    bigquery.add_job("j", text, into="mart.sales", reads=READ, views=listed)
    collector.sync()
    assert sources(collector) == {"stg.outer", "raw.rates"}


def test_a_view_that_a_function_reads_stands_for_its_tables(bigquery, collector):
    bigquery.add_view("stg.rates", ["id"], "select id from raw.rates")
    text = "insert mart.sales select lib.rate(id) from raw.orders"
    bigquery.add_job("j", text, into="mart.sales", reads=READ, views=["stg.rates"])
    collector.sync()
    assert sources(collector) == {"raw.orders", "stg.rates"}


@pytest.mark.parametrize("source", ["other.stg.v", "unnest([1]), other.stg.v"])
def test_beside_an_unknown_view_nothing_is_guessed(bigquery, collector, source):
    text = f"insert mart.sales select lib.rate(1) from {source}"
    bigquery.add_job("j", text, into="mart.sales", reads=READ)
    report = collector.sync()
    assert sources(collector) == {"other.stg.v"}
    assert problems(report)["unknown_access"] == 1


def test_without_a_call_an_unnamed_table_is_no_source(bigquery, collector):
    text = "insert mart.sales (id) select net.host(id) from raw.orders"
    bigquery.add_job("j", text, into="mart.sales", reads=READ)
    collector.sync()
    assert sources(collector) == {"raw.orders"}


def test_a_rolled_back_call_gives_no_edge(bigquery, collector):
    text = "insert mart.sales select lib.rate(id) from raw.orders"
    bigquery.add_job("j", text, into="mart.sales", reads=READ, transaction_id="t")
    bigquery.add_job("end", "rollback", statement_type="ROLLBACK_TRANSACTION", transaction_id="t")
    collector.sync()
    assert sources(collector) == set()


def test_an_unknown_function_may_hide_a_view_where_jobs_lists_none(bigquery, collector):
    bigquery.add_view("stg.rates", ["id"], "select id from raw.rates")
    text = "insert mart.sales select lib.rate(id) from raw.orders"
    bigquery.add_job("j", text, into="mart.sales", reads=READ)
    bigquery.db.run("ALTER TABLE JOBS DROP referenced_logical_views")
    report = collector.sync()
    assert sources(collector) == {"raw.orders"}
    assert problems(report)["unknown_access"] == 1
