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
        ("D.S.SEGMENT_0A1B2C3D_1111_2222_3333_444455556666", True),
        ('D.S."staging_orders_0a1b2c3d-1111-2222-3333-444455556666"', True),
        ("D.S.GE_TEMP_1A2B3C4D", True),
        ("p.d._bqc_0a1b2c3d", True),
        ("gs://tmp/.spark-bigquery-application_17-0a1b/part-0.parquet", True),
        ("c.s.orders__dbt_stg", True),
        ("D.S.__TEMP_ORDERS_K3J9X2AB", True),
        ("D.FIVETRAN_SOME_WORDS_STAGING.T", True),
        ("FIVETRAN_DB_STAGING.CORE.KEPT", False),
        ("D.S.SEGMENT_USERS", False),
        ("D.S.STAGING_ORDERS_2026", False),
        ("D.S.TMP_ORDERS", False),
        ("D.S.ORDERS__DBT_TMP_REVIEW", False),
    ],
)
def test_only_tools_own_scratch_names_are_temporary(name, scratch):
    assert is_scratch(AssetName(name)) is scratch


def test_keys_that_stores_hold_never_change():
    assert key_of("snowflake://acme", "SHOP.RAW.ORDERS") == 8999466071153324542


@pytest.mark.parametrize(
    ("path", "asset"),
    [
        ("raw/rides/day=2026-12-19", "raw/rides"),
        ("raw/rides/year=2026/month=1/city=rome/part-0001.snappy.parquet", "raw/rides"),
        ("raw/rides/2026/12/19/07/*.json", "raw/rides"),
        ("raw/rides/20261219T0700", "raw/rides"),
        ("out/2026-12-19/users", "out/*/users"),
        ("out/2026/12/19/users.csv", "out/*/users.csv"),
        ("out/users_2026-12-19.csv", "out/users_*.csv"),
        ("cdc/table=users/dt=2026-12-19", "cdc/table=users"),
        ("day=1", "/"),
        ("models/2048/v2", "models/2048/v2"),
        ("raw/part-0001.csv", "raw/part-0001.csv"),
    ],
)
def test_partitions_and_dated_folders_are_one_asset(path, asset):
    assert AssetName(path, "s3://lake").without_partitions() == (asset, "s3://lake")


def test_only_paths_have_partitions():
    assert AssetName("@D.S.IN/t/2026-12-19/").without_partitions().name == "@D.S.IN/t"
    assert AssetName("D.S.T_20261219").without_partitions().name == "D.S.T_20261219"
