import json
from datetime import timedelta

import pytest

from collector.model.plugin import (
    AssetName,
    Drop,
    Ignored,
    Notice,
    Rename,
    Swap,
    Unreadable,
    Window,
)
from connectors.snowflake.access import access_record
from tests.connectors.contract.pipeline import ago
from tests.connectors.snowflake.account import accessed, modified
from tests.connectors.snowflake.reading import feed, read

A, B, C = "SHOP.RAW.A", "SHOP.MART.B", "SHOP.MART.C"
A_TO_B = {"read": [accessed(A)], "wrote": [modified(B, Y=[f"{A}.X"])]}
PLACEHOLDER = {"objectDomain": "TRUNCATED", "objectId": -1, "objectName": "TRUNCATED"}


def record(read=(), wrote=(), ddl=None, text="", query_type="INSERT"):
    return access_record(
        {
            "query_id": "q",
            "query_text": text,
            "query_type": query_type,
            "query_tag": None,
            "user_name": "ETL",
            "session_id": 7,
            "ended": 0,
            "database_name": "SHOP",
            "schema_name": "PUBLIC",
            "direct_objects_accessed": json.dumps(read),
            "objects_modified": json.dumps(wrote),
            "object_modified_by_ddl": ddl and json.dumps(ddl),
        }
    )


def tables(native):
    return {(source.name, w.target.name) for w in native.steps for source in w.sources}


def columns(native):
    return {
        (f"{flow.source.name}.{flow.source_column}", f"{write.target.name}.{flow.target_column}")
        for write in native.steps
        for flow in write.columns
    }


def test_edges_start_at_what_the_statement_named():
    written = modified(B, Y=["SHOP.STG.V.X"])
    written["columns"][0]["baseSources"] = [accessed(A, columnName="X")]
    native = record([accessed("SHOP.STG.V", "View"), accessed("SHOP.RAW.FILTER")], [written])

    assert tables(native) == {("SHOP.STG.V", B), ("SHOP.RAW.FILTER", B)}
    assert columns(native) == {("SHOP.STG.V.X", f"{B}.Y")}


def test_every_documented_spelling_is_read_and_functions_are_no_source():
    function = accessed("SHOP.U.FX", "FUNCTION", objectId="9")
    origins = [
        function,
        accessed('SHOP."a.b"."Mixed"', "MATERIALIZED VIEW", columnName="lower"),
        accessed(A, "table", columnName=""),
    ]
    written = accessed(B, columns=[{"columnName": "Y", "directSourceColumns": origins}])
    native = record([function], [written])

    assert columns(native) == {('SHOP."a.b".Mixed.lower', f"{B}.Y")}
    assert native.problems == ()


def test_insert_all_keeps_every_target():
    native = record([accessed(A)], [modified(B, Y=[f"{A}.X"]), modified(C, Z=[f"{A}.W"])])
    assert columns(native) == {(f"{A}.X", f"{B}.Y"), (f"{A}.W", f"{C}.Z")}


@pytest.mark.parametrize(
    ("origin", "name"),
    [
        (accessed("SHOP.RAW.IN", "Stage", stageKind="External Named"), "@SHOP.RAW.IN"),
        (accessed("IN", "Stage", stageKind="Internal Named"), "@SHOP.PUBLIC.IN"),
        (accessed(B, "Stage", stageKind="Table"), "@SHOP.MART.%B"),
        (accessed("ETL", "Stage", stageKind="User"), "@~"),
        ({"location": "s3://acme-in/orders/"}, "s3://acme-in/orders/"),
    ],
)
def test_a_load_gives_a_table_edge_from_its_stage_or_path(origin, name):
    written = accessed(B, columns=[{"columnName": "Y", "directSources": [origin]}, {}])
    native = record([origin], [written], query_type="COPY")
    assert (tables(native), columns(native)) == ({(name, B)}, set())


@pytest.mark.parametrize(
    "wrap", [lambda value: value, lambda value: {"value": value}], ids=["plain", "wrapped"]
)
def test_renames_and_swaps_are_read_in_both_formats(wrap):
    def altered(name, key, other):
        return accessed(name, operationType="ALTER", properties={key: wrap(other)})

    renamed = record(ddl=altered(A, "objectName", B), **A_TO_B)
    one, mirror = (record(ddl=altered(x, "swapTargetName", y)) for x, y in [(B, C), (C, B)])

    assert renamed.steps == (Rename(AssetName(A), AssetName(B)),)
    assert one.steps == (Swap(AssetName(B), AssetName(C)),)
    assert one == mirror


def test_a_schema_swap_is_left_to_its_statement_and_not_taken_for_tables():
    properties = {"swapTargetName": "SHOP.BLUE"}
    native = record(
        ddl=accessed("SHOP.MART", "Schema", operationType="ALTER", properties=properties)
    )
    assert native == Ignored()


def test_a_drop_is_passed_on():
    native = record(ddl=accessed(B, operationType="DROP", properties={}))
    assert native.steps == (Drop(AssetName(B)),)


def test_a_clone_moves_data_and_like_does_not():
    ddl = accessed(B, operationType="CREATE", properties={"createdFrom": accessed(A)})
    clone = record(ddl=ddl, text="create table b clone a", query_type="CREATE_TABLE", **A_TO_B)
    like = record([accessed(A)], [modified(B, X=[])], ddl, "create table b like a", "CREATE_TABLE")

    assert columns(clone) == {(f"{A}.X", f"{B}.Y")}
    assert clone.steps[0].replaces
    assert like == Ignored()


@pytest.mark.parametrize(
    ("parts", "edges"),
    [
        ({"read": [PLACEHOLDER], "wrote": [accessed(B)]}, set()),
        ({"read": ["TRUNCATED"], "wrote": "TRUNCATED"}, set()),
        ({"read": [accessed(A)], "wrote": [PLACEHOLDER]}, set()),
        ({"read": [accessed(A)], "wrote": [modified(B, Y=["TRUNCATED.TRUNCATED"])]}, {(A, B)}),
        ({"read": [accessed(A)], "wrote": [modified(B, Y=[f"{A}.TRUNCATED"])]}, {(A, B)}),
        (
            {"ddl": accessed(A, operationType="ALTER", properties={"objectName": "TRUNCATED"})},
            set(),
        ),
    ],
)
def test_placeholders_never_become_names(parts, edges):
    native = record(**parts)
    assert (tables(native), columns(native)) == (edges, set())
    assert [problem.code for problem in native.problems] == ["truncated_text"]
    assert not any(write.all_columns for write in native.steps)


@pytest.mark.parametrize(
    "origin", [accessed("SHOP.RAW.$SYS_VIEW_41", "View"), {"location": "file:///home/a.csv"}]
)
def test_internal_views_and_local_files_are_no_assets(origin):
    assert tables(record([origin, accessed(A)], [accessed(B)])) == {(A, B)}


@pytest.mark.parametrize(
    ("text", "temporary"),
    [
        ("/* x */ CREATE OR REPLACE\nLOCAL TEMP TABLE b AS SELECT 1", True),
        ("create transient table b as select 'create temp '", False),
    ],
)
def test_the_text_tells_that_a_target_is_temporary(text, temporary):
    assert record(text=text, **A_TO_B).steps[0].temporary == temporary


def test_a_row_has_the_id_session_and_end_of_its_query_however_long_it_ran(account, connect):
    query = account.ran("insert", start_time=ago(days=6), end_time=ago(hours=1))
    account.recorded(query, **A_TO_B)
    account.recorded(account.ran("insert", end_time=ago(days=2)), **A_TO_B)
    account.recorded(account.ran("select", "SELECT"), read=[accessed(A)])

    [native] = read(connect(), "ACCESS_HISTORY")
    assert (native.id, native.at) == (query["query_id"], query["end_time"])
    assert (native.session, columns(native)) == ("81234567890123", {(f"{A}.X", f"{B}.Y")})


def test_another_engines_write_needs_no_history_row(account, connect):
    account.recorded(account.history_row(None), event_source="horizon_irc", **A_TO_B)
    [native] = read(connect(), "ACCESS_HISTORY")
    assert (native.session, tables(native)) == (None, {(A, B)})


def test_a_release_without_event_source_is_still_read(account, connect):
    account.recorded(account.ran("insert"), **A_TO_B)
    account.drop_column("ACCESS_HISTORY", "EVENT_SOURCE")
    assert [tables(native) for native in read(connect(), "ACCESS_HISTORY")] == [{(A, B)}]


def test_a_row_that_is_not_json_is_reported():
    row = {"query_id": "q", "object_modified_by_ddl": "{"}
    assert isinstance(access_record(row), Unreadable)


def test_an_empty_view_is_reported_and_scanned_once(account, connect):
    day = timedelta(days=1)
    for start in (ago(days=3), ago(days=2)):
        account.ran("insert", end_time=start + day / 2)
    access = feed(connect(), "ACCESS_HISTORY")

    [notice] = access.read(Window(ago(days=3), ago(days=2)))
    scans = len(account.sent("ACCESS_HISTORY"))
    assert isinstance(notice, Notice)
    assert "Standard edition" in notice.message
    assert list(access.read(Window(ago(days=2), ago(days=1)))) == []
    assert len(account.sent("ACCESS_HISTORY")) == scans


def test_lag_is_not_taken_for_standard_edition(account, connect):
    account.recorded(account.ran("insert", end_time=ago(days=2)), **A_TO_B)
    account.ran("insert")
    assert read(connect(), "ACCESS_HISTORY") == []


def test_a_call_is_left_to_the_rows_of_its_statements(account, connect):
    for query_type in ("CALL", "INSERT"):
        account.recorded(query := account.ran("x", query_type), **A_TO_B)
    assert [row.id for row in read(connect(), "ACCESS_HISTORY")] == [query["query_id"]]


@pytest.mark.parametrize("with_columns", [True, False])
def test_a_schemas_clone_links_each_table_to_its_own_origin(with_columns):
    pairs = {(f"SHOP.RAW.{table}", f"SHOP.DEV.{table}") for table in "ABC"}
    wrote = [modified(to, X=[f"{of}.X"]) if with_columns else modified(to) for of, to in pairs]
    read = [accessed(origin) for origin, _ in pairs]

    assert tables(record(read, wrote, None, "create schema dev clone raw", "CREATE")) == pairs


def test_many_sources_feed_many_targets_only_in_a_multi_table_insert():
    read, wrote = [accessed(A), accessed("SHOP.RAW.D")], [modified(B, Y=[f"{A}.X"]), modified(C)]

    unknown = record(read, wrote)
    assert tables(unknown) == {(A, B)} and unknown.problems
    assert len(tables(record(read, wrote, text="insert all into b into c select 1"))) == 4


@pytest.mark.parametrize(
    ("view", "depends", "sources"),
    [
        (False, [], {"SHOP.RAW.RATES"}),
        (True, [(A, "shop.stg.v")], {"SHOP.STG.V", "SHOP.RAW.RATES"}),
        # The view is unknown, or has changed since.
        (True, [], {"SHOP.STG.V"}),
        (True, [("shop.raw.new", "shop.stg.v")], {"SHOP.STG.V"}),
    ],
)
def test_what_a_function_reads_is_a_source_and_a_views_tables_are_not(
    account, connect, view, depends, sources
):
    function, rates = accessed("SHOP.U.FX", "FUNCTION"), "SHOP.RAW.RATES"
    column = {"columnName": "Y", "directSources": [function]}
    column["baseSources"] = [accessed(rates, columnName="RATE")]
    for pair in depends:
        account.depends(*pair)
    account.recorded(
        account.ran("insert into b select fx(1)"),
        read=[function, *[accessed("SHOP.STG.V", "View")] * view],
        wrote=[accessed(B, columns=[column])],
        base_objects_accessed=[function, accessed(rates), *[accessed(A)] * view],
    )

    [native] = read(connect(), "ACCESS_HISTORY")

    assert tables(native) == {(source, B) for source in sources}
    assert columns(native) == ({(f"{rates}.RATE", f"{B}.Y")} if rates in sources else set())
    assert bool(native.problems) == (rates not in sources)
