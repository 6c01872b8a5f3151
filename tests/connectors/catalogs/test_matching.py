"""How the core finds our own assets behind a catalog's names."""

import pytest

from collector.model.plugin import (
    Asset,
    AssetName,
    Column,
    ColumnFlow,
    NativeLineage,
    Origin,
    Snapshot,
    SourceInfo,
    Transformation,
    Write,
)
from collector.sync.catalog.matching import Matcher
from tests.connectors.catalogs.looking import codes, table_edges
from tests.harness import NAMESPACE, Warehouse, edges, pairs

DEFAULT = "snowflake://default"
ORDERS, DAILY = AssetName("SHOP.RAW.ORDERS", DEFAULT), AssetName("SHOP.MART.DAILY", DEFAULT)


class Claims(Warehouse):
    """A catalog that claims the given writes."""

    def __init__(self, *writes):
        self.info, self.name, self.writes = SourceInfo("other", None, "other"), "other", writes

    def feeds(self):
        claims = [NativeLineage(str(n), (write,)) for n, write in enumerate(self.writes)]
        yield Snapshot("claims", lambda _: claims, origin=Origin.CATALOG)


def quoted(warehouse, name, *columns):
    """Lists a table with its names just as they are given."""
    warehouse.tables[name] = Asset(AssetName(name), columns=tuple(map(Column, columns)))


def copy(source, target, *columns):
    flows = (ColumnFlow(source, old, new, Transformation.IDENTITY) for old, new in columns)
    return Write(target, (source,), tuple(flows))


def test_a_catalog_and_the_warehouse_meet_on_one_edge(store, warehouse):
    quoted(warehouse, "DB.S.Sales", "Net")
    warehouse.table("b", "net")
    warehouse.ran('insert into b select sum("Net") from "Sales"')
    warehouse.sync(store, aliases=["snowflake://xy123.eu-west-1"])
    sales, b = AssetName("db.s.sales", "snowflake://XY123.eu-west-1"), AssetName("DB.S.B", DEFAULT)

    Claims(Write(b, (sales,), (ColumnFlow(sales, "NET", "net"),))).sync(store)

    assert pairs(store) == {"Sales>B", "Sales.Net>B.NET"}
    edge = edges(store)["DB.S.Sales.Net", "DB.S.B.NET"]
    assert sorted(edge["origins"]) == ["catalog", "collected"]
    assert (edge["transformation"], edge["observed"], edge["count"]) == ("aggregation", True, 1)


def test_a_default_namespace_means_the_one_account_that_has_the_table(shop):
    other = Warehouse(name="eu", namespace="snowflake://acme-eu")
    other.table("shop.raw.orders")
    other.table("shop.raw.vat")
    other.sync(shop)
    vat, new = AssetName("SHOP.RAW.VAT", DEFAULT), AssetName("SHOP.RAW.NEW", DEFAULT)

    report = Claims(Write(DAILY, (ORDERS, vat, new))).sync(shop)

    assert {source for source, _ in table_edges(shop)} == {
        "snowflake://acme-eu SHOP.RAW.VAT",
        f"{DEFAULT} SHOP.RAW.NEW",
    }
    [problem] = report["problems"]
    assert problem["code"] == "unresolved_name"
    assert "acme-eu" in problem["message"] and "acme-prod" in problem["message"]


def test_twins_by_case_are_a_problem(shop, warehouse):
    warehouse.table('shop.raw."orders"')
    quoted(warehouse, "SHOP.RAW.TWINS", "ID", "id", "Id")
    warehouse.sync(shop)
    twins = AssetName("SHOP.RAW.TWINS", DEFAULT)

    report = Claims(copy(ORDERS, DAILY), copy(twins, DAILY, ("ID", "ID"), ("Id", "TOTAL"))).sync(
        shop
    )

    assert codes(report) == {"unresolved_name", "ambiguous_column"}
    assert pairs(shop) == {
        "SHOP.RAW.TWINS>SHOP.MART.DAILY",
        "SHOP.RAW.TWINS.Id>SHOP.MART.DAILY.TOTAL",
    }


def test_a_column_that_the_table_lacks_is_left_out_and_a_field_is_its_column(shop):
    report = Claims(copy(ORDERS, DAILY, ("GONE", "ID"), ("amount.net", "TOTAL"))).sync(shop)

    assert codes(report) == {"unknown_column"}
    assert {ends[0]: edge["transformation"] for ends, edge in edges(shop).items()} == {
        ORDERS.name: None,
        f"{ORDERS.name}.AMOUNT": "unknown",
    }


def test_a_listed_table_outranks_the_twin_that_an_earlier_import_left(store, warehouse):
    claims = Claims(copy(ORDERS, DAILY, ("ID", "ID")))
    claims.sync(store)
    quoted(warehouse, "SHOP.RAW.Orders", "Id")
    warehouse.table("shop.mart.daily", "id")
    warehouse.sync(store)

    assert claims.sync(store)["problems"] == []
    assert (
        edges(store)["SHOP.RAW.Orders.Id", "SHOP.MART.DAILY.ID"]["source"]["namespace"] == NAMESPACE
    )


@pytest.mark.parametrize(
    "name",
    [
        AssetName("acme._session.staged", "bigquery"),
        AssetName("system.session.staged", "unitycatalog://default"),
        AssetName("acme._script12ab.staged", "bigquery"),
        AssetName("SHOP.RAW.SNOWPARK_TEMP_TABLE_1", DEFAULT),
    ],
    ids=lambda name: name.name,
)
def test_temporary_names_are_not_stored(shop, name):
    report = Claims(Write(DAILY, (name, ORDERS))).sync(shop)

    assert pairs(shop) == {f"{ORDERS.name}>{DAILY.name}"}
    assert codes(report) == {"unknown_temp_table"}


def test_paths_keep_their_case(shop):
    Claims(copy(AssetName("Orders", "s3://lake"), ORDERS)).sync(shop)
    lower = AssetName("orders", "s3://lake")

    assert Matcher(shop).asset(lower) == lower


@pytest.mark.parametrize(
    ("listed", "meant"),
    [("events_20260101", "events_*"), ("events20260101", "events*"), ("events_* events", "events")],
)
def test_a_name_without_its_shard_suffix_means_the_shards(store, listed, meant):
    warehouse = Warehouse("bigquery", namespace="bigquery")
    for name in listed.split():
        warehouse.table(name, "id")
    warehouse.sync(store)

    assert Matcher(store).asset(AssetName("db.s.events", "bigquery")).name == f"db.s.{meant}"
