import pytest

from collector.model.plugin import (
    Asset,
    AssetKind,
    ConnectorError,
    Definition,
    NativeLineage,
    Notice,
    Unreadable,
)
from connectors.snowflake import shown
from tests.connectors.contract.pipeline import ago
from tests.connectors.snowflake.account import NOT_GRANTED
from tests.connectors.snowflake.reading import only, read


@pytest.fixture(params=[True, False], ids=["account_usage", "information_schema"])
def connector(request, connect):
    return connect(account_usage=request.param, databases=["shop"])


def names(kind, records):
    return sorted(record.name.name for record in only(kind, records))


def edges(records):
    writes = [write for native in only(NativeLineage, records) for write in native.steps]
    return {(source.name, write.target.name) for write in writes for source in write.sources}


def test_names_and_column_order_are_kept_as_stored(account, connector):
    account.table(("SHOP", "a.b", "Mixed"), ["Z", "lower", "A"])
    account.table(("SHOP", "a.b", "Mixed"), ["GONE"], deleted=ago(days=1))

    [table] = read(connector, "COLUMNS")
    assert (table.name.name, table.owner) == ('SHOP."a.b".Mixed', "DATA_TEAM")
    assert [column.name for column in table.columns] == ["Z", "lower", "A"]


def test_temporary_objects_are_neither_assets_nor_definitions(account, connector):
    account.view("shop.stg.v", ["A"], "create view v as select temperature as a from t")
    account.table("shop.stg.t", ["A"], table_type="TEMPORARY TABLE")
    account.view("shop.stg.tv", ["A"], "create or replace temporary view tv as select a from t")

    assert names(Asset, read(connector, "COLUMNS")) == ["SHOP.STG.V"]
    assert names(Definition, read(connector, "VIEWS")) == ["SHOP.STG.V"]


def test_only_what_changed_is_fetched_until_a_full_read_is_due(account, connect):
    account.view("shop.stg.old", ["A"], "select 1", last_ddl=ago(days=9))
    account.view("shop.stg.late", ["A"], "select 1", last_ddl=ago(days=2, minutes=90))
    account.view("shop.stg.new", ["A"], "select 1", last_altered=ago(hours=1))

    for kind, relation in [(Asset, "COLUMNS"), (Definition, "VIEWS")]:
        changed = read(connect(), relation, ago(days=2))
        assert names(kind, changed) == ["SHOP.STG.LATE", "SHOP.STG.NEW"]
        assert len(read(connect(full_catalog_every="1d"), relation, ago(days=2))) == 3


def test_a_database_too_big_for_one_answer_is_read_by_schema(account, connect):
    for name in ("shop.a.t", "shop.b.t"):
        account.table(name, ["X"])
    account.fail(r"COLUMNS.*-- \[\]", code="090030", state="22000", message="Too much data")

    connector = connect(account_usage=False, databases=["shop"])
    assert names(Asset, read(connector, "COLUMNS")) == ["SHOP.A.T", "SHOP.B.T"]


def test_an_awkward_database_name_stays_a_name(account, connect):
    account.table(("""it's "a"; db""", "S", "T"), ["X"])
    connector = connect(account_usage=False, databases=['''"it's ""a""; db"'''])
    assert len(only(Asset, read(connector, "COLUMNS"))) == 1


@pytest.mark.parametrize(
    ("facts", "command", "grant"),
    [
        ({"is_dynamic": "YES"}, "DYNAMIC TABLES", "MONITOR ON DYNAMIC TABLE"),
        (
            {"table_type": "MATERIALIZED VIEW"},
            "MATERIALIZED VIEWS",
            "REFERENCES ON MATERIALIZED VIEW",
        ),
    ],
)
def test_what_show_leaves_out_is_reported_with_its_grant(account, connect, facts, command, grant):
    for name in ("shop.mart.seen", "shop.mart.unseen"):
        account.table(name, ["X"], **facts)
    account.shown(command, "shop.mart.seen", text="select x from t")

    hidden, definition = read(connect(), command)
    assert (definition.name.name, definition.schema) == ("SHOP.MART.SEEN", "MART")
    assert (hidden.where, hidden.problem.code) == ("SHOP.MART.UNSEEN", "hidden_definition")
    [check] = [check for check in connect().check() if not check.ok]
    assert f"GRANT {grant} SHOP.MART.UNSEEN TO ROLE LINEAGE_READER;" in check.remedy


def test_a_materialized_view_listed_among_views_needs_no_show(account, connect):
    text = "create or replace secure materialized view m as select x from t"
    account.view("shop.mart.m", ["X"], text, "MATERIALIZED VIEW")

    assert read(connect(), ".VIEWS")[0].kind == AssetKind.MATERIALIZED_VIEW
    assert read(connect(), "MATERIALIZED VIEWS") == []
    assert account.sent("SHOW") == []


def test_a_full_show_is_paged_inside_each_schema(account, connect, monkeypatch):
    monkeypatch.setattr(shown, "SHOW_LIMIT", 2)
    dynamic = ["SHOP.A.X", "SHOP.A.Y'S", "SHOP.A.Z", "SHOP.B.X", "SHOP.C.A"]
    for name in dynamic:
        account.table(name, ["X"], is_dynamic="YES")
        account.shown("DYNAMIC TABLES", name, text="select 1")

    assert names(Definition, read(connect(), "DYNAMIC TABLES")) == dynamic


def test_streams_come_from_show_when_their_view_is_refused(account, connect):
    account.fail(r"ACCOUNT_USAGE\.STREAMS", **NOT_GRANTED)
    account.shown("STREAMS", "shop.raw.s", table_name="SHOP.RAW.T", source_type="Table")
    account.shown("STREAMS", "shop.raw.lost", table_name="No privilege or table dropped")

    records = read(connect(), "STREAMS")
    assert edges(records) == {("SHOP.RAW.T", "SHOP.RAW.S")}
    assert [notice.code for notice in only(Notice, records)] == ["streams_not_granted"]
    assert [lost.where for lost in only(Unreadable, records)] == ["SHOP.RAW.LOST"]


def test_dependencies_leave_out_functions_and_temporary_objects(account, connect):
    text = "create temp view v as select 1"
    temporary = account.view("shop.stg.v", ["A"], text, deleted=ago(hours=1))
    account.depends("shop.raw.secret", "shop.stg.v", ids=(1, temporary["table_id"]))
    account.depends("shop.raw.t", "shop.stg.v", ids=(None, 99))
    account.depends("shop.raw.t", "shop.stg.m__dbt_tmp")
    account.depends("shop.u.fx", "shop.stg.v", ("FUNCTION", "VIEW"))
    account.depends("shop.raw.landing", "shop.raw.e", ("STAGE", "EXTERNAL TABLE"))

    assert edges(read(connect(), "OBJECT_DEPENDENCIES")) == {
        ("SHOP.RAW.T", "SHOP.STG.V"),
        ("@SHOP.RAW.LANDING", "SHOP.RAW.E"),
    }


def link(account, asked, source, domain="TABLE", status="ACTIVE", columns=(None, None)):
    keys = ("object_database", "object_schema", "object_name", "column_name", "object_domain")
    ends = {
        "source": (*source, columns[0], domain),
        "target": (*asked.split(".")[:3], columns[1], "TABLE"),
    }
    row = {f"{e}_{k}": v for e, values in ends.items() for k, v in zip(keys, values, strict=True)}
    account.seed("LINEAGE", {"asked": asked, "source_status": status, **row})


def test_get_lineage_is_opt_in(connect):
    assert not any("GET_LINEAGE" in feed.relation for feed in connect().feeds())


def test_get_lineage_keeps_only_lasting_ends_that_it_may_name(account, connect):
    account.table("shop.mart.b", ["Y"])
    account.table("shop.raw.tmp", ["X"], table_type="TEMPORARY TABLE")
    link(account, "SHOP.MART.B", ("SHOP", "RAW", "A"))
    link(account, "SHOP.MART.B", ("SHOP", "RAW", "TMP"))
    link(account, "SHOP.MART.B", ("***", "***", "***"), status="MASKED")
    link(account, "SHOP.MART.B", (None, None, "topic"), "EXTERNAL")
    link(account, "SHOP.MART.B.Y", ("SHOP", "RAW", "A"), columns=("X", "Y"))

    records = read(connect(get_lineage={"columns": True}), "GET_LINEAGE")
    assert edges(records) == {("SHOP.RAW.A", "SHOP.MART.B")}
    assert only(NativeLineage, records)[1].steps[0].columns[0][1:3] == ("X", "Y")


def test_get_lineage_stops_at_its_cap_and_survives_one_refusal(account, connect):
    for age in range(4):
        account.table(f"shop.mart.t{age}", ["Y"], last_altered=ago(days=age))
    link(account, "SHOP.MART.T1", ("SHOP", "RAW", "A"))
    account.fail("GET_LINEAGE.*T0", code="003001", state="42501", message="No")

    native, refused, capped = read(connect(get_lineage={"max_calls": 2}), "GET_LINEAGE")
    assert edges([native]) == {("SHOP.RAW.A", "SHOP.MART.T1")}
    assert (refused.where, capped.code) == ("SHOP.MART.T0", "get_lineage_capped")
    assert len(account.sent("GET_LINEAGE")) == 2


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (NOT_GRANTED, "GRANT RESOLVE ALL ON ACCOUNT"),
        ({"code": "000002", "state": "0A000", "message": "Unsupported feature"}, "Enterprise"),
    ],
)
def test_get_lineage_that_cannot_work_at_all_fails_with_the_remedy(account, connect, error, remedy):
    account.fail("GET_LINEAGE", **error)
    with pytest.raises(ConnectorError) as raised:
        read(connect(get_lineage={"tables": ["shop.mart.b"]}), "GET_LINEAGE")
    assert remedy in raised.value.remedy


def test_a_catalog_that_times_out_is_read_by_schema(account, connect):
    for name in ("shop.a.t", "shop.b.t"):
        account.table(name, ["X"])
    account.fail(r"COLUMNS.*-- \[\]", code="000630", state="57014", message="Timeout")

    assert names(Asset, read(connect(), "COLUMNS")) == ["SHOP.A.T", "SHOP.B.T"]


def test_a_scratch_name_is_in_the_catalog_only_where_it_is_exempt(stand_in, collector):
    stand_in.add_table("shop.raw.orders", ["id"])
    for name in ("kept", "other"):
        stand_in.add_table(f"shop.raw.{name}__dbt_tmp", ["id"])
        stand_in.add_view(f"shop.stg.{name}__dbt_tmp", ["id"], "select id from shop.raw.orders")
    report = collector.sync(not_scratch_tables=["*.kept__dbt_tmp"])

    listed = collector.rows("SELECT name FROM assets WHERE name LIKE '%DBT_TMP' ORDER BY name")
    assert listed == [("SHOP.RAW.KEPT__DBT_TMP",), ("SHOP.STG.KEPT__DBT_TMP",)]
    assert "raw.orders.id > stg.kept__dbt_tmp.id" in collector.edges()
    assert report["problems"] == []
