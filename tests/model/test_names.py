import pytest

from collector.dialects import BIGQUERY, DATABRICKS, SNOWFLAKE
from collector.model.keys import key_of
from collector.model.names import AssetName, is_scratch


@pytest.mark.parametrize(
    ("dialect", "text", "parts"),
    [
        (SNOWFLAKE, "shop.raw.orders", ("SHOP", "RAW", "ORDERS")),
        (SNOWFLAKE, 'shop."Raw"."a.b ""c"""', ("SHOP", "Raw", 'a.b "c"')),
        (DATABRICKS, "Main.`HR-Data`.Pay", ("main", "hr-data", "pay")),
        (BIGQUERY, "`my-proj.Sales.Orders`", ("my-proj", "Sales", "Orders")),
        (BIGQUERY, "example.com:proj.d.t$20260301", ("example.com:proj", "d", "t")),
        (BIGQUERY, "p.d.events_20260301", ("p", "d", "events_*")),
        (BIGQUERY, "p.d.events_2026*", ("p", "d", "events_*")),
        (BIGQUERY, "p.d.events_20261399", ("p", "d", "events_20261399")),
        (BIGQUERY, "p.d.orders_backup_20260301", ("p", "d", "orders_backup_20260301")),
    ],
)
def test_names_follow_their_warehouses_rules(dialect, text, parts):
    name = dialect.parse(text)

    assert dialect.parts(name) == parts
    assert dialect.table(*parts) == name


@pytest.mark.parametrize(
    ("uri", "namespace", "name"),
    [
        ("s3a://lake/orders/", "s3://lake", "orders"),
        ("s3://key:secret@lake/Orders", "s3://lake", "Orders"),
        ("azure://acme.blob.core.windows.net/in?sig=x", "azure://acme.blob.core.windows.net", "in"),
        ("abfss://raw@acme.dfs.core.windows.net/a", "abfss://raw@acme.dfs.core.windows.net", "a"),
        ("dbfs:/mnt/raw", "dbfs", "/mnt/raw"),
    ],
)
def test_path_gets_its_buckets_namespace_and_no_credentials(uri, namespace, name):
    assert AssetName(uri).within("snowflake://acme") == AssetName(name, namespace)


@pytest.mark.parametrize(
    ("name", "scratch"),
    [
        ("D.S.ORDERS__DBT_TMP", True),
        ("p.d.orders__dbt_tmp101500123456", True),
        ("D.S.SNOWPARK_TEMP_TABLE_AB12", True),
        ("D.S.TMP_ORDERS", False),
        ("D.S.ORDERS__DBT_TMP_REVIEW", False),
    ],
)
def test_only_tools_own_scratch_names_are_temporary(name, scratch):
    assert is_scratch(AssetName(name)) is scratch


def test_keys_that_stores_hold_never_change():
    assert key_of("snowflake://acme", "SHOP.RAW.ORDERS") == 8999466071153324542
