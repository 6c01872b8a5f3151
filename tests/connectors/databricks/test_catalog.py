"""Real syncs of what the information schema hides, leaves out or finds too much."""

from datetime import timedelta

import pytest

from tests.connectors.databricks.contract import DENIED, hours_ago
from tests.connectors.databricks.server import TOO_MUCH, Trouble
from tests.connectors.records import flows, problems

MADE = hours_ago(24 * 200)
ID = [("id", "id")]


def add_old_view(databricks, name, select, source, at=MADE):
    databricks.add_view(name, ["id"], select, at=MADE)
    databricks.add_lineage(name, source, name, at=at, target_type="VIEW", columns=ID)


def notices(report):
    return {notice["code"]: notice["message"] for notice in report["notices"]}


def current(collector):
    return collector.rows("SELECT count(*) FROM flows WHERE standing")[0][0]


def view_lookups(databricks):
    return sum("event_date IN" in query.sql for query in databricks.queries())


@pytest.mark.parametrize("recorded", [MADE, hours_ago(24 * 100)], ids=["when made", "another day"])
def test_a_hidden_view_older_than_the_lookback_has_its_upstream(databricks, collector, recorded):
    add_old_view(databricks, "shop.stg.v", None, "shop.stg.inner", recorded)
    beneath = {"at": recorded, "target_type": "VIEW", "direct_access": False, "columns": ID}
    databricks.add_lineage("s", "shop.raw.orders", "shop.stg.v", **beneath)

    report = collector.sync()

    assert set(flows(collector)) == {"stg.inner > stg.v"}
    assert set(flows(collector, columns=True)) == {"stg.inner.id > stg.v.id"}
    assert problems(report) == {}
    assert "owns the view" in notices(report)["hidden_definition"]


def test_only_the_newest_definition_of_a_hidden_view_counts(databricks, collector):
    add_old_view(databricks, "shop.stg.v", None, "shop.raw.new")
    earlier = {"at": MADE - timedelta(minutes=5), "target_type": "VIEW", "columns": ID}
    databricks.add_lineage("s", "shop.raw.old", "shop.stg.v", **earlier)
    collector.sync()
    assert set(flows(collector)) == {"raw.new > stg.v"}
    assert len(flows(collector, columns=True)) == 1


def test_unchanged_views_stay_current_without_another_scan(databricks, collector):
    add_old_view(databricks, "shop.stg.hidden", None, "shop.raw.orders")
    add_old_view(databricks, "shop.stg.short", "select id from raw.orders", "dev.raw.orders")
    databricks.add_view("shop.stg.unrecorded", ["id"], None, at=MADE)
    collector.sync()
    databricks.received.clear()

    assert problems(collector.sync()) == {"hidden_definition": 1}
    assert (view_lookups(databricks), current(collector)) == (0, 2)

    for table in ("tables", "views"):
        databricks.db.run(f"DELETE FROM information_schema_{table} WHERE table_name = 'short'")
    collector.sync()
    assert current(collector) == 1


def test_old_views_of_a_newly_granted_catalog_are_looked_up_at_once(databricks, collector):
    add_old_view(databricks, "shop.stg.v", None, "shop.raw.orders")
    collector.sync()
    add_old_view(databricks, "dev.stg.v", None, "shop.raw.orders")
    collector.sync()
    assert set(flows(collector)) == {"raw.orders > stg.v", "raw.orders > dev.stg.v"}


def test_a_failed_lookup_leaves_the_definitions_and_says_so(databricks, collector):
    add_old_view(databricks, "shop.stg.hidden", None, "shop.raw.orders")
    databricks.add_view("shop.stg.v", ["id"], "select id from shop.raw.orders")
    databricks.troubles.append(Trouble("event_date IN", TOO_MUCH))
    assert "view_lineage_not_read" in notices(collector.sync())
    assert set(flows(collector)) == {"raw.orders > stg.v"}


@pytest.mark.parametrize("schemata", [True, False], ids=["schemata", "SHOW"])
@pytest.mark.parametrize("refusals", [1, 2], ids=["by catalog", "by schema"])
def test_a_metastore_too_big_for_one_listing_is_read_in_parts(
    databricks, collector, refusals, schemata
):
    databricks.add_table("shop.raw.orders", ["id"])
    databricks.add_view("shop.stg.v", ["id"], "select * from shop.raw.orders")
    for listing in ("t.storage_path", "t.view_definition", "r.routine_definition"):
        databricks.troubles.append(Trouble(listing, TOO_MUCH, times=refusals))
    if not schemata:
        databricks.troubles.append(Trouble("schemata", DENIED))

    assert problems(collector.sync()) == {}
    assert set(flows(collector, columns=True)) == {"raw.orders.id > stg.v.id"}


def test_a_schema_too_big_by_itself_is_reported_and_its_views_stay(databricks, collector):
    for schema in ("big", "small"):
        databricks.add_view(f"shop.{schema}.v", ["id"], "select id from shop.raw.orders")
    collector.sync()
    databricks.troubles.append(Trouble("t.view_definition", TOO_MUCH, times=3))
    assert problems(collector.sync()) == {"schema_too_large": 1}
    assert current(collector) == 2


def test_views_are_read_though_no_table_can_be_listed(databricks, collector):
    databricks.add_view("shop.stg.v", ["id"], "select id from shop.raw.orders")
    databricks.troubles.append(Trouble("t.storage_path", TOO_MUCH))
    collector.sync("partial")
    assert set(flows(collector)) == {"raw.orders > stg.v"}


def test_long_scans_shrink_with_the_slice_and_lose_no_long_statement(databricks, collector):
    long = {"took": timedelta(hours=40)}
    databricks.add_statement("s1", "insert into shop.a.b select id from shop.a.a", **long)
    databricks.add_statement("s2", "insert into shop.a.d", execution_status="FAILED", **long)
    databricks.add_lineage("s2", "shop.a.c", "shop.a.d", columns=ID)
    databricks.longest_scan = timedelta(hours=30)

    collector.sync(since=hours_ago(24))

    assert set(flows(collector)) == {"a.a > a.b"}


def test_a_catalog_that_only_lineage_names_is_pointed_out(databricks, collector):
    databricks.add_table("shop.mart.daily", ["id"])
    for source in ("finance.raw.pay", "system.billing.usage", "s3://lake/a.b.c"):
        databricks.add_lineage(source, source, "shop.mart.daily")
    message = notices(collector.sync())["catalog_not_visible"]
    assert "tables in finance, which" in message and "bound to this workspace" in message


def test_hive_metastores_tables_and_views_are_read(databricks, collector):
    text = "select *\nfrom orders"
    facts = f"Type: VIEW\nView Text: {text}\nView Original Text: {text}\n"
    databricks.add_hive("raw.orders", ["id"])
    databricks.add_hive("stg.v", ["id"], facts + "View Catalog and Namespace: spark_catalog.raw")
    databricks.add_hive("raw.delta", ["a"], listed=[" |-- col: array (nullable = true)"])
    copy = "create table shop.mart.copy as select * from hive_metastore.raw.delta"
    databricks.add_statement("s1", copy)

    assert problems(collector.sync()) == {}

    found = flows(collector, columns=True)
    assert set(found) == {
        "hive_metastore.raw.orders.id > hive_metastore.stg.v.id",
        "hive_metastore.raw.delta.a > mart.copy.a",
    }
    assert {edge["source"]["namespace"] for edge in found.values()} == {"hive://127.0.0.1"}


def test_a_refused_hive_metastore_is_a_notice_and_an_absent_one_is_nothing(databricks, collector):
    databricks.add_table("shop.raw.orders", ["id"])
    databricks.add_hive("stg.v", ["id"], "Type: VIEW\nView Text: select id from shop.raw.orders")
    collector.sync()

    databricks.troubles.append(Trouble("hive_metastore", DENIED))
    assert "READ_METADATA" in notices(collector.sync())["hive_not_read"]
    assert current(collector) == 1
    assert notices(collector.sync(hive_metastore=False)) == {}

    databricks.hive = None
    assert notices(collector.sync()) == {}
