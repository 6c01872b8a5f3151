"""What is particular to Redshift, through AWS's driver and real syncs."""

from datetime import timedelta

import pytest

from tests.connectors.contract.pipeline import ARCHIVED, VIEW_EDGES, add_catalog, ago

ARCHIVE = "insert into mart.archive (amount) select amount from raw.orders"
LONG = "insert into mart.archive (amount) select amount".rjust(3999) + " from raw.orders"


@pytest.fixture
def redshift(stand_in):
    add_catalog(stand_in)
    return stand_in


def tables(collector):
    found = {ends for ends in collector.edges() if ends.rpartition(" ")[2].count(".") < 2}
    return found - VIEW_EDGES


def codes(entries):
    return {entry["code"] for entry in entries}


def test_long_text_is_joined_and_its_comments_end(redshift, collector):
    id_ = redshift.add_statement("-- nightly\n" + LONG[12:])
    redshift.insert("sys_query_text", query_id=id_, sequence=1, text="from raw.orders")
    report = collector.sync()
    assert (ARCHIVED in collector.edges(), report["problems"]) == (True, [])


def test_only_the_history_and_the_columns_are_needed(redshift, collector):
    redshift.add_statement(ARCHIVE)
    redshift.add_statement(LONG)
    redshift.add_statement("select total from mart.sales")
    redshift.run(
        """DROP TABLE sys_query_text, sys_query_detail, sys_load_history, sys_unload_history,
            sys_transaction_history, svv_redshift_databases, svv_redshift_tables,
            svv_external_tables;
        ALTER TABLE sys_query_history DROP username, DROP generic_query_hash, DROP query_label"""
    )
    report = collector.sync()

    assert collector.edges()[ARCHIVED]["count"] == 1
    assert collector.readers("mart.sales") == {"etl": 1}
    assert codes(report["problems"]) == {"truncated_text"}
    assert "relation_not_read" in codes(report["notices"])


def test_short_names_follow_the_session_the_user_and_the_scans(redshift, collector):
    redshift.run("CREATE ROLE etl LOGIN; ALTER ROLE etl SET search_path = mart, raw")
    redshift.add_statement("insert into archive select id, amount from orders")
    other = {"user": "ana", "session_id": 2}
    id_ = redshift.add_statement("create table mart.a as select id from customers", **other)
    redshift.insert(
        "sys_query_detail", query_id=id_, step_name="scan", table_name="shop.raw.customers"
    )
    redshift.add_statement("set search_path to stg", **other)
    redshift.add_statement("create table b as select amount from orders", **other)
    redshift.add_statement("select customer from orders", **other)
    collector.sync()

    assert tables(collector) == {
        "raw.orders > mart.archive",
        "raw.customers > mart.a",
        "stg.orders > stg.b",
    }
    assert collector.readers("stg.orders") == {"ana": 1}


def test_files_come_from_the_text_or_else_from_the_load_and_unload_histories(redshift, collector):
    def loaded(id_, table, source):
        at = ago(hours=1).replace(tzinfo=None)
        row = {"table_name": table, "data_source": source, "start_time": at}
        redshift.insert("sys_load_history", query_id=id_, status="completed", **row)

    loaded(redshift.add_statement("copy raw.orders from 's3://lake/a'"), "orders", "s3://lake/a")
    loaded(redshift.add_statement("copy ((("), "customers", "s3://lake/b")
    loaded(1, "archive", "s3://lake/auto")
    id_ = redshift.add_statement("unload (((")
    redshift.insert("sys_unload_history", query_id=id_, unloaded_location="s3://lake/out")
    redshift.insert(
        "sys_query_detail", query_id=id_, step_name="scan", table_name="shop.mart.sales"
    )
    redshift.insert(
        "svv_external_tables", schemaname="sp", tablename="e", location="s3://lake/out/"
    )
    collector.sync()

    assert tables(collector) == {
        "s3://lake/a > raw.orders",
        "s3://lake/b > raw.customers",
        "s3://lake/auto > mart.archive",
        "mart.sales > s3://lake/out",
        "s3://lake/out > sp.e",
    }


def test_a_transaction_that_was_not_committed_leaves_no_edge(redshift, collector):
    for text in ("begin", ARCHIVE, "rollback"):
        redshift.add_statement(text)
    dropped = redshift.add_statement(f"{ARCHIVE} /* needs no temp table */", session_id=2)
    redshift.add_statement("select id from raw.orders", session_id=2)
    redshift.insert("sys_transaction_history", transaction_id=dropped, status="rolledback")
    redshift.add_statement("select id into mart.ids from raw.orders", session_id=3)
    collector.sync()
    assert tables(collector) == {"raw.orders > mart.ids"}


def test_a_call_is_read_through_its_own_rows_or_else_its_definition(redshift, collector):
    redshift.run(
        f"""CREATE PROCEDURE mart.fill(least_id int) LANGUAGE plpgsql AS $$
        BEGIN {ARCHIVE} where id > least_id; END $$"""
    )
    redshift.add_statement("call mart.fill(1)", ended=ago(minutes=40), session_id=2)
    redshift.add_statement(ARCHIVE, ended=ago(minutes=31))
    redshift.add_statement("call mart.fill(2)", ended=ago(minutes=30), took=timedelta(minutes=2))
    report = collector.sync()
    assert (collector.edges()[ARCHIVED]["count"], report["problems"]) == (2, [])


def test_a_database_that_cannot_be_entered_is_reported_and_the_rest_is_read(redshift, collector):
    redshift.insert("svv_redshift_databases", database_name="closed", database_type="local")
    report = collector.sync()
    assert set(collector.edges()) == VIEW_EDGES
    assert "database_not_read" in codes(report["notices"])


def test_a_user_who_sees_only_their_own_rows_is_told(redshift, collector):
    redshift.add_statement(ARCHIVE, user="collector")
    redshift.run("UPDATE svv_user_info SET syslog_access = 'RESTRICTED'")

    [failed] = [check for check in collector.check() if not check.ok]
    assert "SYSLOG ACCESS UNRESTRICTED" in failed.remedy
    assert "own_queries_only" in codes(collector.sync()["notices"])
