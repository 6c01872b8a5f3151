"""Reads are counted by table, column, reader and day, and never twice."""

from datetime import timedelta

import pytest
from sqlalchemy import func, select

from collector.model.plugin import (
    AssetKind,
    AssetName,
    Code,
    Export,
    Job,
    Reader,
    ReaderKind,
    RunStatus,
    Snapshot,
    TableRead,
)
from collector.model.times import to_micros
from collector.store.maintenance.forgetting import find_source, find_sync, forget
from collector.store.reads.usage import last_reads, read_coverage, reads_by_column, reads_by_reader
from collector.store.tables.catalog import assets, columns
from collector.store.tables.history import ledger, sightings, temp_versions
from collector.store.tables.reads import THE_TABLE, UNKNOWN_COLUMNS, readers
from tests.harness import Warehouse, at, pairs


@pytest.fixture
def shop():
    shop = Warehouse()
    shop.table("a", "id amount day note")
    shop.table("b", "id name")
    return shop


def read(store):
    """Such as "A" for a table, "A.ID" for a column and "A.*" for all, as possibly read."""
    with store.reading() as db:
        tables = dict(db.rows(select(assets.c.id, assets.c.name)))
        names = {id_: f".{name}" for id_, name in db.rows(select(columns.c.id, columns.c.name))}
        names |= {THE_TABLE: "", UNKNOWN_COLUMNS: ".*"}
        return {tables[a].removeprefix("DB.S.") + names[c] for a, c in last_reads(db)}


def asset_id(db, name):
    return db.execute(select(assets.c.id).where(assets.c.name == f"DB.S.{name}")).scalar()


def totals(store, name="A"):
    with store.reading() as db:
        found = reads_by_reader(db, [(asset_id(db, name), THE_TABLE)])
    return {reader.name: total.reads for reader, total in found.items()}


def count(store, table):
    with store.reading() as db:
        return db.execute(select(func.count()).select_from(table)).scalar()


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select count(*) from a", "A"),
        ("select * exclude (note) from a", "A A.ID A.AMOUNT A.DAY"),
        ("select sum(amount) from a group by day order by max(id)", "A A.AMOUNT A.DAY A.ID"),
        ("select name from a join b using (id) where day > 1", "A B A.ID B.ID B.NAME A.DAY"),
        ("with t as (select * from a), u as (select * from b) select id from t", "A A.ID"),
        ("select 1 from a where exists (select * from b where name = note)", "A B B.NAME A.NOTE"),
        ("select id from a where day in (select id from b)", "A B A.ID A.DAY B.ID"),
        ("select rank() over (partition by day order by id) from a", "A A.DAY A.ID"),
        ("select * from u", "U U.*"),
        ("select x from u", "U U.X"),
        ("select x from u, v, b", "U V B U.* V.*"),
        ("select u.* from u, v", "U V U.*"),
        ("select id from a; insert into b select 1, note from a", "A A.ID"),
        ("set n = (select max(day) from a)", "A A.DAY"),
        (
            "begin if ((select max(id) from b) > 0) then select id from a; end if; end",
            "A A.ID B B.ID",
        ),
        ("declare c cursor for select day from a; begin open c; end", "A A.DAY"),
        ("create temp table t as select * from a where day > 1; select id from t", "A A.ID A.DAY"),
        ("create temp table t as select * from u; select x from t", "U U.X"),
        ("create temp view t as select * from u; select * from t", "U U.*"),
        ("select id from a__dbt_tmp", ""),
        ("create task k as select id from a", ""),
        ("explain select id from a", ""),
        ("select table_name from information_schema.tables", ""),
        ("select 1", ""),
    ],
)
def test_a_read_counts_the_columns_that_it_needs(store, shop, sql, expected):
    shop.ran(sql)
    shop.sync(store)

    assert read(store) == set(expected.split())


def test_reads_move_no_data_and_take_no_row_each(store, shop):
    for number, user in enumerate(["ANA", "BO", "ANA"]):
        shop.ran(f"select id from a where day = {number}", user=user)
    shop.ran("select * from a", status=RunStatus.FAILED)
    shop.ran("select * from a", is_use=False)
    report = shop.sync(store)

    assert totals(store) == {"ANA": 2, "BO": 1}
    assert report["rows"] == {"read": 5, "lineage": 0, "no_data": 4, "skipped": 1, "problem": 0}
    assert (report["reads"], report["cache"]["parsed"]) == (3, 2)
    assert count(store, ledger) == count(store, sightings) == 1
    with store.reading() as db:
        of_table = reads_by_column(db, asset_id(db, "A"))[THE_TABLE]
    assert of_table == (3, to_micros(at(3)))


def test_replay_and_another_source_add_nothing(store, shop):
    shop.ran("select id from a")
    shop.ran("select id from a; create table c as select id from b")
    shop.sync(store)
    again = shop.sync(store, since=at())
    shop.name = "export"
    shop.sync(store)

    assert (again["skipped"], again["reads"]) == ({"already_seen": 2}, 0)
    assert totals(store) == {"ETL": 2}


def test_rows_without_a_time_count_once(store, shop):
    row = shop.ran("select id from a")._replace(at=None)
    shop.feeds = lambda: [Export("file", lambda: [row])]
    shop.sync(store)
    shop.sync(store, now=at(days=60))

    assert totals(store) == {"ETL": 1}


def test_a_group_that_grows_or_comes_row_by_row_does_not_double(store, shop):
    shop.ran("select id from a", at(5), id="group", session=None, group_size=2)
    shop.sync(store)
    shop.history[0] = shop.history[0]._replace(at=at(9), group_size=3)
    assert shop.sync(store, since=at())["reads"] == 1
    assert shop.sync(store, since=at())["reads"] == 0
    for minute in (1, 5, 9):
        shop.ran("select id from a", at(minute))
    shop.ran("select id from a", at(days=1))
    shop.sync(store, since=at())

    assert totals(store) == {"ETL": 4}


def test_the_warehouses_record_is_used_in_place_of_the_text(store, shop):
    native = (TableRead(shop.named("b"), ("NAME",)), TableRead(shop.named("b__dbt_tmp")))
    tool = Reader(ReaderKind.TOOL, "Looker", "7")
    shop.ran("select ?!", session=None, group_size=4, reads=native, reader=tool)

    assert shop.sync(store)["problems"] == []
    assert read(store) == {"B", "B.NAME"}
    assert totals(store, "B") == {"Looker": 4}


def test_many_reads_are_compacted_without_loss(store, shop):
    for number in range(300):
        shop.ran("select id from a", at(number * 30), user=f"U{number % 2}")
    shop.sync(store, slice="1d")

    assert totals(store) == {"U0": 150, "U1": 150}


def test_a_work_table_is_never_named_though_it_is_dropped_later(store, shop):
    shop.ran("create table stg_20260301 as select id from a where day > 1")
    shop.ran("select id from stg_20260301")
    shop.sync(store, now=at(3))
    shop.ran("drop table stg_20260301", at(4))
    shop.sync(store, now=at(5))

    assert read(store) == {"A", "A.ID", "A.DAY"}
    assert count(store, assets) == 2


def test_a_dashboard_is_a_reader_and_its_edges_have_columns(store, shop):
    board = {"target": AssetName("sales", "sigma://acme"), "target_kind": AssetKind.DASHBOARD}
    shop.ran("select day as d, sum(amount + 1) from a group by 1", **board)

    assert shop.sync(store)["problems"] == []
    label = board["target"].label
    assert pairs(store) == {f"A>{label}", f"A.DAY>{label}.D", f"A.AMOUNT>{label}.AMOUNT"}
    assert totals(store) == {"sigma://acme:sales": 1}


def test_code_that_never_ran_reads_nothing(store, shop):
    code = Code("q.sql", "select id from db.s.a", Job("q.sql", "file"))
    shop.feeds = lambda: [Snapshot("files", lambda _: [code])]
    shop.sync(store)

    assert read(store) == set()


def test_a_read_that_is_not_understood_is_a_problem(store, shop):
    shop.ran("select id from a where (")
    shop.ran("select id from nowhere", database=None, schema=None, session=None)

    assert {p["code"] for p in shop.sync(store)["problems"]} == {"parse_error", "unresolved_name"}


def test_scanning_the_result_of_a_show_is_no_problem(store, shop):
    shop.ran("show tables")
    shop.ran("select * from table(result_scan(last_query_id()))")

    assert shop.sync(store)["problems"] == []


@pytest.mark.parametrize("keys", [{"exclude": "db.s.a"}, {"include": "db.s.b"}])
def test_include_and_exclude_apply(store, shop, keys):
    shop.ran("select name from a join b using (id)")
    shop.sync(store, **keys)

    assert read(store) == {"B", "B.ID", "B.NAME"}


def test_reads_that_were_switched_off_can_be_backfilled(store, shop):
    shop.ran("select id from a")
    shop.sync(store, reads=False)
    with store.reading() as db:
        [coverage] = read_coverage(db).values()
    assert (read(store), coverage.collects, coverage.periods) == (set(), False, ())
    assert shop.sync(store, since=at(), reads=False)["skipped"] == {"already_seen": 1}

    for _ in range(2):
        shop.sync(store, since=at(days=-10))
    with store.reading() as db:
        [coverage] = read_coverage(db).values()
    assert totals(store) == {"ETL": 1}
    assert coverage == (True, ((to_micros(at(days=-10)), to_micros(at(days=20))),), ())


def test_expired_reads_do_not_come_back_nor_count_as_covered(store, shop):
    shop.ran("select id from a")
    shop.sync(store)
    later = at(days=20) + timedelta(days=401)
    shop.sync(store, now=later)
    shop.sync(store, now=later, since=at())

    assert (read(store), count(store, readers)) == (set(), 0)
    with store.reading() as db:
        [coverage] = read_coverage(db).values()
    assert coverage.periods[0][0] > to_micros(at(1))


def test_forget_takes_reads_back_and_lets_them_count_again(store, shop):
    shop.ran("select id from a", user="ANA")
    shop.sync(store, now=at(2))
    shop.ran("select id from a", at(3), user="BO")
    shop.ran("select x from u", user="BO")
    second = shop.sync(store, now=at(5))["id"]
    with store.writing() as db:
        forget(db, find_sync(db, second), keep_source=True)
    assert (totals(store), count(store, assets)) == ({"ANA": 1}, 2)

    shop.sync(store, now=at(6))
    assert totals(store) == {"ANA": 1, "BO": 1}
    with store.writing() as db:
        forget(db, find_source(db, "prod"), keep_source=False)
    assert count(store, assets) == count(store, readers) == 0


def test_a_session_that_only_reads_leaves_no_state_between_batches(store, shop):
    for number in range(2_200):
        shop.ran("select id from a", at(number / 100), session=str(number))
    shop.sync(store)

    assert totals(store) == {"ETL": 2_200}
    assert count(store, temp_versions) <= 100
