"""What tells one of Snowflake's reads from another with the same hash."""

from tests.connectors.contract.pipeline import add_catalog
from tests.connectors.snowflake.account import accessed


def test_one_hash_reads_another_table_in_another_schema(stand_in, collector):
    add_catalog(stand_in)
    for schema in ("RAW", "RAW", "STG"):
        facts = {"schema_name": schema, "query_parameterized_hash": "h1"}
        stand_in.ran("select amount from orders", "SELECT", **facts)
    collector.sync()
    assert collector.readers("raw.orders") == {"ETL": 2}
    assert collector.readers("stg.orders") == {"ETL": 1}


def test_a_cut_record_and_a_missing_hash_leave_the_text(stand_in, collector):
    add_catalog(stand_in)
    query = stand_in.ran("select amount from raw.orders", "SELECT")
    stand_in.recorded(query, read=[accessed("SHOP.RAW.CUSTOMERS"), accessed("TRUNCATED")])
    stand_in.drop_column("QUERY_HISTORY", "QUERY_PARAMETERIZED_HASH")
    collector.sync()
    assert collector.readers("raw.orders", "amount") == {"ETL": 1}
    assert collector.readers("raw.customers") == {}


def test_without_account_usage_reads_come_one_by_one(stand_in, collector):
    add_catalog(stand_in)
    for _ in range(2):
        stand_in.ran("select amount from raw.orders", "SELECT")
    collector.sync(account_usage=False)
    assert collector.readers("raw.orders") == {"ETL": 2}
