"""Functions from the catalog, and the rows that a session's later statements need."""

import pytest

from tests.connectors.contract.pipeline import ago

LOADED = {"raw.orders > mart.daily", "raw.orders.amount > mart.daily.total"}


@pytest.fixture(autouse=True)
def tables(account):
    account.table("shop.raw.orders", ["AMOUNT"])
    account.table("shop.mart.daily", ["TOTAL"])


def test_a_listed_function_reads_its_own_schema(account, collector):
    parts = {"CATALOG": "SHOP", "SCHEMA": "RAW", "NAME": "TOP", "LANGUAGE": "SQL"}
    parts["DEFINITION"] = "select max(amount) from orders where amount <> 'it''s'"
    row = {f"FUNCTION_{key}": value for key, value in parts.items()}
    facts = {"ARGUMENT_SIGNATURE": "()", "DATA_TYPE": "NUMBER(38,0)", "CREATED": ago(days=30)}
    account.seed("FUNCTIONS", row | facts)
    account.ran("insert into mart.daily select raw.top()")
    collector.sync()
    assert set(collector.edges()) == LOADED


@pytest.mark.parametrize(
    ("first", "kind", "source"),
    [
        ("set t = 'raw.orders'", "SET", "identifier($t)"),
        ("select amount from raw.orders", "SELECT", "table(result_scan(last_query_id()))"),
    ],
)
def test_the_row_before_is_read_too(account, collector, first, kind, source):
    account.ran(first, kind, end_time=ago(hours=6))
    account.ran(f"insert into mart.daily select * from {source}", end_time=ago(hours=5))
    collector.sync()
    assert set(collector.edges()) == LOADED
