import pytest

from collector.model.plugin import AssetKind
from collector.sync.preview import preview
from tests.harness import NAMESPACE, Warehouse, at, edges, facts, pairs, sync_configured

GIVEN = {"db.a.t": ["x"], "db.a.u": ["y"], "db.b.t": ["x"], "db.ab.t": ["x"]}


def table_edges(result):
    return {">".join(edge) for edge in result["table_edges"]}


@pytest.mark.parametrize(
    ("sql", "same_as"),
    [
        ("create schema z clone a", "create table z.t clone a.t; create table z.u clone a.u"),
        (
            "alter schema a rename to z",
            "alter table a.t rename to z.t; alter table a.u rename to z.u",
        ),
        (
            "alter schema a swap with b",
            "alter table a.t swap with b.t; alter table a.u rename to b.u",
        ),
        (
            "drop schema a; drop schema ab; create database e clone db",
            "create table e.b.t clone b.t",
        ),
        (
            "create schema z clone b; create table db.s.o as select * from t",
            "create table z.t clone b.t; create table o as select * from z.t",
        ),
    ],
)
def test_statement_on_a_schema_acts_as_on_each_table(sql, same_as):
    result = preview(sql, "snowflake", "db", "s", GIVEN)

    assert result["column_edges"]
    assert result == preview(same_as, "snowflake", "db", "s", GIVEN)


@pytest.mark.parametrize(
    "sql",
    [
        "create schema z clone n",
        "alter database n rename to z",
        "alter schema n swap with m",
    ],
)
def test_schema_without_known_tables_is_a_problem(sql):
    [problem] = preview(sql, "snowflake", "db", "s", GIVEN)["problems"]

    assert problem["code"] == "unsupported_statement"


def test_given_names_keep_the_case_of_their_quoted_parts():
    result = preview("create schema z clone a", "snowflake", "db", "s", {'db.a."Mixed"': ["x"]})

    assert table_edges(result) == {"DB.A.Mixed>DB.Z.Mixed"}


def test_clone_takes_the_tables_of_its_time(warehouse, store):
    for name in ("listed", "dropped", "later"):
        warehouse.table(f"db.s.{name}", "x")
    warehouse.table("db.s.v", "x", kind=AssetKind.VIEW)
    warehouse.ran("create table built as select 1 as x")
    warehouse.ran("alter table built rename to kept")
    warehouse.ran("drop table dropped")
    warehouse.ran("create schema z clone s")
    warehouse.ran("create table later (x int)")
    warehouse.sync(store)
    before = facts(store)
    warehouse.sync(store, since=at())

    assert {pair for pair in pairs(store) if ">DB.Z" in pair} == {
        *("LISTED>DB.Z.LISTED", "LISTED.X>DB.Z.LISTED.X", "KEPT>DB.Z.KEPT", "KEPT.X>DB.Z.KEPT.X")
    }
    assert facts(store) == before


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "databricks"])
@pytest.mark.parametrize("in_one_sync", [True, False])
def test_dropped_schema_supersedes_the_edges_of_its_tables(dialect, in_one_sync, store):
    warehouse = Warehouse(dialect, namespace=dialect)
    warehouse.ran("insert into db.old.t (x) select x from a", at(days=1))
    warehouse.ran("insert into db.older.t (x) select x from a")
    if not in_one_sync:
        warehouse.sync(store, now=at(days=2))
    warehouse.ran("drop schema if exists old cascade", at(days=15))
    warehouse.sync(store)

    stale = {target.lower() for (_, target), edge in edges(store).items() if edge["superseded"]}
    assert stale == {"db.old.t", "db.old.t.x"}


def test_table_that_an_earlier_sync_saw_renamed_is_not_cloned(warehouse, store):
    warehouse.ran("create table built as select x from db.raw.a", at(days=1))
    warehouse.ran("alter table built rename to kept")
    warehouse.sync(store, now=at(days=2))
    warehouse.ran("create schema z clone s", at(days=15))
    warehouse.sync(store)

    assert {pair for pair in pairs(store) if ">DB.Z" in pair} == {
        "KEPT>DB.Z.KEPT",
        "KEPT.X>DB.Z.KEPT.X",
    }


def test_setup_script_that_replaces_its_schema_supersedes_nothing_when_read_again(
    warehouse, store, tmp_path
):
    script = "create or replace schema db.s; create table db.s.t as select x from db.raw.a"
    (tmp_path / "setup.sql").write_text(script)
    keys = {"type": "files", "path": str(tmp_path), "dialect": "snowflake", "namespace": NAMESPACE}
    sync_configured(store, "code", keys)
    before = facts(store)
    warehouse.table("t", "x")
    warehouse.sync(store)
    sync_configured(store, "code", keys)

    assert facts(store) == before
    assert [edge["superseded"] for edge in before.values()] == [False, False]


SALES = {
    "p.d.sales_eu": ["id"],
    "p.d.sales_us": ["id", "tax"],
    "p.d.sales_20260101": ["id"],
    "p.d.x": ["id"],
}


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("sales_*", {"sales_eu", "sales_us", "sales_*"}),
        ("sal*", {"sales_eu", "sales_us", "sales_*"}),
        ("sales_e*", {"sales_eu"}),
        ("sales_2026*", {"sales_*"}),
        ("sales_20260101", {"sales_*"}),
        ("other_*", {"other_*"}),
    ],
)
def test_wildcard_reads_each_table_that_it_matches(written, read):
    sql = f"create table o as select id, _table_suffix as s from `p.d.{written}`"
    result = preview(sql, "bigquery", "p", "d", SALES)

    assert table_edges(result) == {f"p.d.{name}>p.d.o" for name in read}
    assert {source for source, _ in result["column_edges"]} == {f"p.d.{name}.id" for name in read}
    assert result["problems"] == []


def test_wildcard_takes_a_column_only_from_the_tables_that_have_it(store):
    warehouse = Warehouse("bigquery", namespace="bigquery")
    warehouse.table("sales_eu", "id")
    warehouse.ran("create table sales_us (id int64, tax int64)")
    warehouse.ran("create table o as select tax from `db.s.sales_*`")
    warehouse.sync(store)

    assert pairs(store) == {"sales_eu>o", "sales_us>o", "sales_us.tax>o.tax"}


def test_without_a_catalog_a_wildcard_still_stands_for_its_shards(store):
    warehouse = Warehouse("bigquery", namespace="bigquery")
    warehouse.ran("create table events_all (id int64)")
    warehouse.ran("create table o as select 1 as n from `db.s.events_*`")
    warehouse.sync(store)

    assert pairs(store) == {"events_all>o", "events_*>o"}
