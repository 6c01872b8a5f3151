"""Reads that only Databricks has: without a statement, without text, or after USE."""

from datetime import timedelta

import pytest

from tests.connectors.contract.pipeline import add_catalog
from tests.connectors.databricks.contract import hours_ago

ORDERS = "shop.raw.orders"


@pytest.fixture(autouse=True)
def catalog(databricks):
    add_catalog(databricks)


def selected(databricks, id_, text, **columns):
    databricks.add_statement(id_, text, statement_type="SELECT", executed_by="ana", **columns)


def test_a_clusters_reads_come_from_lineage_and_its_writes_are_none(databricks, collector):
    for event in ("e1", "e2", "write"):
        facts = {"event_id": event, "created_by": "ana", "columns": [("amount", None)]}
        databricks.add_lineage(None, ORDERS, None, **facts)
    databricks.add_lineage(None, ORDERS, "shop.mart.archive", event_id="write")
    collector.sync()
    assert collector.readers("raw.orders", "amount") == {"ana": 2}
    assert collector.readers("raw.orders", "id") == {}


def test_hidden_texts_are_told_apart_by_their_lineage(databricks, collector):
    for table in ("raw.orders", "raw.customers"):
        selected(databricks, table, "<REDACTED>")
        databricks.add_lineage(table, f"shop.{table}", None, columns=[("id", None)])
    collector.sync()
    assert collector.readers("raw.orders", "id") == {"ana": 1}
    assert collector.readers("raw.customers", "id") == {"ana": 1}


def test_reads_follow_use_and_count_once_when_scans_are_cut_up(databricks, collector):
    databricks.add_table("shop.old.orders", ["id"])
    for hours, schema in ((9, "raw"), (5, "old")):
        used = {"statement_type": "USE", "ended": hours_ago(hours)}
        databricks.add_statement(schema, f"use shop.{schema}", **used)
    for hours in (8, 7, 4):
        selected(databricks, f"s{hours}", "select id from orders", ended=hours_ago(hours))
    collector.sync(lookback="10h")
    databricks.longest_scan = timedelta(hours=30)
    collector.sync(overlap="10h", longest_statement="10h")
    assert collector.readers("raw.orders") == {"ana": 2}
    assert collector.readers("old.orders") == {"ana": 1}
