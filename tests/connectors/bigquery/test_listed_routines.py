"""Routines from BigQuery's catalog."""

from tests.connectors.records import flows


def test_a_view_reads_through_a_table_function(bigquery, collector):
    bigquery.add_table("raw.orders", ["id", "amt"])
    ddl = "CREATE TABLE FUNCTION `shop`.raw.over_(n INT64) AS SELECT amt FROM raw.orders;"
    bigquery.db.insert(
        "ROUTINES",
        [{"routine_catalog": "shop", "routine_schema": "raw", "ddl": ddl, "_location": "us"}],
    )
    bigquery.add_view("stg.big", ["amt"], "select * from raw.over_(5)")
    collector.sync()
    assert set(flows(collector, columns=True)) == {"raw.orders.amt > stg.big.amt"}
