"""From the stand-in, through the real driver and real syncs, to stored edges."""

import pytest
import yaml

from collector.model.times import to_micros
from tests.connectors.contract.pipeline import ago
from tests.connectors.contract.syncing import kinds
from tests.connectors.snowflake.account import NOT_GRANTED, accessed, modified

RAW, MART = "SHOP.RAW.ORDERS", "SHOP.MART.DAILY"
LOAD = "insert into mart.daily (total) select sum(amount) from raw.orders"
LOADED = {"raw.orders > mart.daily", "raw.orders.amount > mart.daily.total"}
NATIVE_LOAD = {"read": [accessed(RAW)], "wrote": [modified(MART, TOTAL=[f"{RAW}.AMOUNT"])]}
CUT = " /* " + "x" * 100_000
HISTORY = "SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY"


@pytest.fixture(autouse=True)
def tables(account):
    account.table("shop.raw.orders", ["AMOUNT"])
    account.table("shop.mart.daily", ["TOTAL"])


def codes(report, section):
    return {entry["code"] for entry in report[section]}


def test_why_explains_a_column_edge(account, lineage, tmp_path):
    query = account.ran(f"{LOAD} where amount <> 4711")
    account.recorded(query, **NATIVE_LOAD)
    source = account.settings(token={"env": "SNOWFLAKE_TOKEN"}, lookback="1d")
    (tmp_path / "lineage.yaml").write_text(yaml.safe_dump({"sources": {"prod": source}}))

    lineage("sync", env={"SNOWFLAKE_TOKEN": account.settings()["token"]})
    said = lineage("why", "orders.amount", "daily.total").stdout
    for fact in (HISTORY, "ACCESS_HISTORY", query["query_id"], "aggregation", "sum(amount)"):
        assert fact.lower() in said.lower()
    assert "4711" not in said


def test_standard_edition_is_parsed_and_the_report_says_so(account, collector):
    account.ran(LOAD)
    assert codes(collector.sync(), "notices") == {"access_history_empty"}
    assert set(collector.edges()) == LOADED


def test_cut_text_gets_its_edges_from_the_access_record_alone(account, collector):
    account.recorded(account.ran(LOAD + CUT), **NATIVE_LOAD)
    assert codes(collector.sync(), "problems") == {"truncated_text"}
    assert set(collector.edges()) == LOADED
    assert all(kinds(edge) == {"native_lineage"} for edge in collector.edges().values())


@pytest.mark.parametrize(
    ("name", "head", "tail", "domain"),
    [
        ("t", "temporary table", "", "Table"),
        ("t", "temporary view", "", "View"),
        ("daily__dbt_tmp", "view", "", "View"),
        ("t", "temporary table", CUT, "Table"),
        ("t", "temporary table", " ??? !!", "Table"),
    ],
    ids=["table", "view", "dbt view", "cut text", "unreadable text"],
)
def test_no_temporary_name_is_stored_before_or_after_native_rows_arrive(
    account, collector, name, head, tail, domain
):
    full = f"SHOP.PUBLIC.{name.upper()}"
    create = f"create {head} {name} as select amount as a from raw.orders{tail}"
    made = account.ran(create, "CREATE_TABLE_AS_SELECT", end_time=ago(minutes=50))
    used = account.ran(f"insert into mart.daily select a from {name}", end_time=ago(minutes=49))
    account.ran(f"drop {domain} {name}", "DROP", end_time=ago(minutes=48))
    collector.sync()
    assert set(collector.edges()) <= LOADED

    wrote = [modified(full, A=[f"{RAW}.AMOUNT"])] if domain == "Table" else []
    ddl = accessed(full, domain, operationType="CREATE")
    account.recorded(made, read=[accessed(RAW)], wrote=wrote, ddl=ddl)
    account.recorded(
        used, read=[accessed(full, domain)], wrote=[modified(MART, TOTAL=[f"{full}.A"])]
    )
    collector.sync()

    graph = collector.edges()
    assert set(graph) == LOADED
    assert all("native_lineage" in kinds(edge) and edge["count"] == 1 for edge in graph.values())


def test_native_rows_wait_while_the_history_cannot_be_read(account, collector):
    account.ran("create temp view t as select amount from raw.orders", "CREATE_VIEW")
    used = account.ran("insert into mart.daily select amount from t")
    account.recorded(used, read=[accessed("SHOP.PUBLIC.T", "View")], wrote=[accessed(MART)])
    account.fail("^SELECT QUERY_ID, QUERY_TEXT", code="000603", state="XX000", message="Incident")
    collector.sync("partial", attempts=1)
    assert collector.edges() == {}

    account.heal()
    collector.sync()
    assert set(collector.edges()) == LOADED
    assert "native_lineage" in kinds(collector.edges()["raw.orders > mart.daily"])


def test_dropping_a_temporary_namesake_leaves_the_table_alone(account, collector):
    account.recorded(account.ran(LOAD, session_id=1), **NATIVE_LOAD)
    made = account.ran("create temp table mart.daily (total int)", "CREATE_TABLE")
    account.recorded(made, ddl=accessed(MART, operationType="CREATE"))
    dropped = account.ran("drop table mart.daily", "DROP")
    account.recorded(dropped, ddl=accessed(MART, operationType="DROP"))
    collector.sync()
    assert [edge["superseded"] for edge in collector.edges().values()] == [False, False]


def test_a_swap_told_three_times_counts_once(account, collector):
    account.table("shop.mart.next", ["TOTAL"])
    query = account.ran("alter table mart.daily swap with mart.next", "ALTER")
    for one, other in [(MART, "SHOP.MART.NEXT"), ("SHOP.MART.NEXT", MART)]:
        ddl = accessed(one, operationType="ALTER", properties={"swapTargetName": other})
        account.recorded(query, ddl=ddl)
    report = collector.sync()

    graph = collector.edges()
    assert {"mart.daily > mart.next", "mart.next.total > mart.daily.total"} <= set(graph)
    assert [edge["count"] for edge in graph.values()] == [1] * 4
    assert report["disagreements"]["executions"] == 0


def test_a_stage_is_joined_to_its_url_and_a_rollback_is_read(account, collector):
    stage = {"stage_catalog": "SHOP", "stage_schema": "RAW", "stage_name": "LANDING"}
    account.seed("STAGES", stage | {"stage_url": "s3://lake/pg/", "stage_type": "External Named"})
    account.ran("copy into raw.orders from @raw.landing/orders/", "COPY")
    account.ran("alter session set autocommit = false", "ALTER_SESSION")
    account.ran("insert into mart.daily select amount from raw.orders")
    account.ran("rollback", "ROLLBACK")
    collector.sync()

    assert set(collector.edges()) == {
        "@raw.landing > raw.orders",
        "s3://lake/pg/orders > raw.orders",
    }


def test_a_pipe_a_stream_and_a_dynamic_table_join_up(account, collector):
    where = {"pipe_catalog": "SHOP", "pipe_schema": "RAW", "pipe_name": "P"}
    account.seed("PIPES", where | {"definition": "copy into orders from @landing/orders/"})
    where = {"stream_catalog": "SHOP", "stream_schema": "RAW", "stream_name": "NEW"}
    account.seed("STREAMS", where | {"table_name": RAW, "source_type": "Table"})
    account.depends("shop.raw.orders", "shop.raw.new", ("TABLE", "STREAM"))
    account.ran("insert into mart.daily select amount from raw.new where metadata$isupdate")
    account.table("shop.mart.live", ["T"], is_dynamic="YES")
    text = "create dynamic table old_name target_lag = '1 hour' as select total t from daily"
    account.shown("DYNAMIC TABLES", "shop.mart.live", text=text)
    account.depends("shop.mart.daily", "shop.mart.live", ("TABLE", "DYNAMIC TABLE"))
    report = collector.sync()

    graph = collector.edges()
    assert report["problems"] == []
    assert set(graph) == {
        "@raw.landing > raw.orders",
        *("raw.orders > raw.new", "raw.orders.amount > raw.new.amount"),
        *("raw.new > mart.daily", "raw.new.amount > mart.daily.total"),
        *("mart.daily > mart.live", "mart.daily.total > mart.live.t"),
    }
    assert kinds(graph["mart.daily > mart.live"]) == {"view_definition", "native_lineage"}
    assert collector.rows("SELECT name FROM assets WHERE kind = 'stream'") == [("SHOP.RAW.NEW",)]
    assert collector.rows("SELECT name FROM assets WHERE name = 'SHOP.RAW.P'") == []


@pytest.mark.parametrize(
    ("written", "origin"),
    [
        ("@raw.landing/2026/", accessed("SHOP.RAW.LANDING", "Stage", stageKind="External Named")),
        ("@mart.%daily", accessed(MART, "Stage", stageKind="Table")),
        ("@~/in", accessed("ETL", "Stage", stageKind="User")),
        ("'s3://acme-in/orders/'", {"location": "s3://acme-in/orders/"}),
    ],
)
def test_a_load_is_one_edge_by_both_accounts(account, collector, written, origin):
    query = account.ran(f"copy into mart.daily from {written}", "COPY")
    account.recorded(query, read=[origin], wrote=[modified(MART, TOTAL=[])])
    collector.sync()

    [edge] = collector.edges().values()
    assert kinds(edge) == {"query_history", "native_lineage"}


def test_a_view_keeps_its_edges_when_it_is_not_fetched_again(account, collector):
    account.view("shop.raw.v", ["AMOUNT"], "select * from orders")
    collector.sync()
    collector.sync()
    assert [edge["superseded"] for edge in collector.edges().values()] == [False, False]


def test_the_fallback_collects_now_and_the_grant_later_fills_in_the_rest(account, collector):
    account.view("shop.raw.v", ["AMOUNT"], "select * from orders")
    account.ran(LOAD, end_time=ago(days=9))
    account.ran(LOAD)
    account.fail(r"SNOWFLAKE\.ACCOUNT_USAGE", **NOT_GRANTED)

    report = collector.sync("partial", lookback="10d")
    graph = collector.edges()
    assert set(graph) == LOADED | {"raw.orders > raw.v", "raw.orders.amount > raw.v.amount"}
    assert graph["raw.orders > mart.daily"]["count"] == 1
    assert codes(report, "notices") == {
        "information_schema",
        "information_schema_history",
        "tags_not_read",
    }
    assert collector.cursors()[HISTORY] < to_micros(ago(days=9))

    account.heal()
    report = collector.sync(lookback="10d")
    assert collector.edges()["raw.orders > mart.daily"]["count"] == 2
    assert not any("INFORMATION_SCHEMA" in relation["relation"] for relation in report["relations"])


def test_information_schema_by_choice_is_no_failure(account, collector):
    account.ran(LOAD)
    collector.sync(account_usage=False)
    assert set(collector.edges()) == LOADED
    assert account.sent("ACCOUNT_USAGE") == []


def test_get_lineage_adds_evidence_to_the_parsed_edge(account, collector):
    account.ran(LOAD)
    ends = {"source": RAW, "target": MART}
    row = {
        f"{end}_object_{key}": value
        for end, name in ends.items()
        for key, value in zip(
            ("database", "schema", "name", "domain"), (*name.split("."), "TABLE"), strict=True
        )
    }
    account.seed("LINEAGE", row | {"asked": MART})
    collector.sync(get_lineage=True)

    edge = collector.edges()["raw.orders > mart.daily"]
    assert (kinds(edge), edge["count"]) == ({"query_history", "native_lineage"}, 1)


def test_quoted_names_fold_when_the_account_says_so(account, collector):
    account.ran('insert into "mart"."daily" ("total") select "amount" from "raw"."orders"')
    collector.sync(quoted_identifiers_ignore_case=True)
    assert {edge["source"]["name"] for edge in collector.edges().values()} == {RAW}


def test_check_sees_through_a_login_that_has_no_warehouse(account, collector):
    account.fail("^SELECT", code="000606", state="57P03", message="No active warehouse")
    login, *others = collector.check()
    assert login.ok
    assert {check.remedy for check in others} == {
        "GRANT USAGE ON WAREHOUSE LINEAGE_WH TO ROLE LINEAGE_READER;"
    }
