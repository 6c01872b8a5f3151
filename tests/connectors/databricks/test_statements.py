"""Real syncs of Databricks' query history and views, whose short names have no recorded default."""

import pytest

from tests.connectors.databricks.contract import hours_ago
from tests.connectors.records import flows, problems

SHORT = "insert into daily select sum(amount) from raw.orders"
HIVE = "create table hive_metastore.old.b as select x from hive_metastore.old.a"
ELSEWHERE = {"workspace_id": "2002", "compute": {"type": "WAREHOUSE", "warehouse_id": "cd34"}}


@pytest.fixture(autouse=True)
def tables(databricks):
    databricks.add_table("shop.raw.orders", ["amount"])
    databricks.add_table("shop.mart.daily", ["revenue"])


def add_native(databricks):
    columns = [("amount", "revenue")]
    databricks.add_lineage("s1", "shop.raw.orders", "shop.mart.daily", columns=columns)


def assert_one_edge_with_its_transformation(collector):
    [(name, edge)] = flows(collector, columns=True).items()
    assert name == "raw.orders.amount > mart.daily.revenue"
    assert (edge["transformation"], edge["count"]) == ("aggregation", 1)


def test_native_rows_resolve_short_names_before_any_default(databricks, collector):
    databricks.add_statement("s1", SHORT)
    add_native(databricks)
    collector.sync(catalog="dev", schema="scratch")
    assert_one_edge_with_its_transformation(collector)


def test_a_short_name_waits_for_native_rows_that_come_late(databricks, collector):
    databricks.add_statement("s1", SHORT)
    assert problems(collector.sync())["unresolved_name"] == 1
    assert flows(collector) == {}

    add_native(databricks)
    collector.sync()
    assert_one_edge_with_its_transformation(collector)


def test_use_in_the_session_outranks_the_configured_default(databricks, collector):
    databricks.add_statement("u1", "use catalog shop", statement_type="USE", ended=hours_ago(3))
    databricks.add_statement("u2", "use schema mart", statement_type="USE", ended=hours_ago(2))
    databricks.add_statement("s1", SHORT)
    databricks.add_statement("s2", SHORT, session_id="another")

    collector.sync(catalog="Dev", schema="scratch")

    assert set(flows(collector)) == {
        "raw.orders > mart.daily",
        "dev.raw.orders > dev.scratch.daily",
    }


def test_hive_metastore_is_parsed_for_our_workspace_alone(databricks, collector):
    databricks.add_statement("ours", HIVE, statement_type="CREATE")
    databricks.add_statement("theirs", HIVE.replace("old.", "new."), **ELSEWHERE)

    report = collector.sync()

    [(name, edge)] = flows(collector).items()
    assert name == "hive_metastore.old.a > hive_metastore.old.b"
    assert edge["target"]["namespace"] == "hive://127.0.0.1"
    assert problems(report) == {"other_workspace": 1}


def test_another_workspace_takes_neither_our_defaults_nor_a_stale_use(databricks, collector):
    for hours, name in ((3, "shop.mart"), (2, "hive_metastore.old")):
        use = {"statement_type": "USE", "ended": hours_ago(hours), **ELSEWHERE}
        databricks.add_statement(f"u{hours}", f"use {name}", **use)
    databricks.add_statement("s1", SHORT, **ELSEWHERE)

    collector.sync(catalog="shop", schema="mart", workspace_id="1001")

    assert flows(collector) == {}


def test_redacted_text_is_counted_and_explained_once(databricks, collector):
    for n, text in enumerate(("<REDACTED>", "<Redacted>")):
        databricks.add_statement(f"s{n}", text, ended=hours_ago(1 + 24 * n))
    add_native(databricks)

    report = collector.sync(slice="1d")

    assert problems(report) == {"redacted_text": 2}
    [notice] = report["notices"]
    assert "databricks_pii_access" in notice["message"]
    assert set(flows(collector)) == {"raw.orders > mart.daily"}


def test_only_selects_are_reads_and_a_new_type_may_write(databricks, collector):
    for kind in ("SELECT", "SHOW", "DESCRIBE"):
        databricks.add_statement(kind, "select * from shop.mart.daily", statement_type=kind)
    tableau = 'select * from shop.mart.daily /* {"dashboard-luid": "ab-12"} */'
    databricks.add_statement("tableau", tableau, statement_type="SELECT")
    unknown = "insert into shop.mart.daily table shop.raw.orders"
    databricks.add_statement("new", unknown, statement_type="A_NEW_TYPE")

    report = collector.sync()

    assert (report["rows"]["read"], report["reads"]) == (4, 2)
    assert set(flows(collector)) == {"mart.daily > dashboard/ab-12", "raw.orders > mart.daily"}


def test_history_and_runs_can_be_turned_off(databricks, collector):
    add_native(databricks)
    collector.sync(query_history=False, job_runs=False)

    sent = " ".join(query.sql for query in databricks.queries())
    assert "system.query" not in sent and "system.lakeflow" not in sent
    assert len(flows(collector)) == 1


def test_a_definition_is_read_in_either_form_and_a_hidden_one_is_reported(databricks, collector):
    select = "select amount from shop.raw.orders"
    databricks.add_view("shop.stg.bare", ["amount"], select)
    databricks.add_view("shop.stg.whole", ["amount"], f"create view former_name as {select}")
    databricks.add_view("shop.stg.hidden", ["amount"], None)
    databricks.add_view("shop.stg.mv", ["amount"], None, table_type="MATERIALIZED_VIEW")
    databricks.add_view("shop.stg.metrics", ["amount"], "version: 1", table_type="METRIC_VIEW")

    report = collector.sync()

    assert set(flows(collector)) == {"raw.orders > stg.bare", "raw.orders > stg.whole"}
    assert problems(report) == {"hidden_definition": 1}
    assert "owns the view" in report["notices"][0]["message"]


def test_a_view_keeps_the_column_names_that_its_text_lacks(databricks, collector):
    databricks.add_view("shop.stg.v", ["total"], "select amount from shop.raw.orders")
    collector.sync()
    assert set(flows(collector, columns=True)) == {"raw.orders.amount > stg.v.total"}


@pytest.mark.parametrize(
    ("twin", "native", "source"),
    [
        (False, None, "raw.orders"),
        (True, None, None),
        (True, "dev.raw.orders", "dev.raw.orders"),
    ],
    ids=["only table of that name", "ambiguous", "told by native lineage"],
)
def test_a_views_short_names_are_never_guessed(databricks, collector, twin, native, source):
    made = hours_ago(24 * 40)
    databricks.add_view("shop.stg.v", ["amount"], "select amount from raw.orders", at=made)
    if twin:
        databricks.add_table("dev.raw.orders", ["amount"])
    if native:
        databricks.add_lineage("s1", native, "shop.stg.v", at=made, target_type="VIEW")

    report = collector.sync()

    assert set(flows(collector)) == ({f"{source} > stg.v"} if source else set())
    assert problems(report) == ({} if source else {"unresolved_name": 1})


def test_internal_tables_are_not_listed(databricks, collector):
    for name in (
        "shop.mart.__materialization_mat_ab12_mv_1",
        "shop.mart.event_log_0a1b2c3d_0a1b_0a1b_0a1b_0a1b2c3d4e5f",
        "shop.information_schema.tables",
        "system.access.audit",
        "shop.mart.event_log_daily",
    ):
        databricks.add_table(name, ["id"], table_owner="analytics")
    collector.sync()
    assert collector.rows("SELECT name FROM assets WHERE owner = 'analytics'") == [
        ("shop.mart.event_log_daily",)
    ]


@pytest.mark.parametrize("source", ["shop.raw.orders", "raw.orders"])
def test_a_metric_view_is_read_from_its_yaml(databricks, collector, source):
    text = f"""
      version: 1.1
      source: {source}
      measures:
        - name: total
          expr: SUM(amount)"""
    databricks.add_view("shop.stg.metrics", ["total"], text, table_type="METRIC_VIEW")
    collector.sync()
    edge = flows(collector, columns=True)["raw.orders.amount > stg.metrics.total"]
    assert edge["transformation"] == "aggregation"
