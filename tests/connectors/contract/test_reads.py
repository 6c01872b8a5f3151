"""How every warehouse connector counts reads."""

from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest

from collector.store.reads.usage import read_coverage
from connectors.markers import OWN_TAG
from tests.connectors.contract.pipeline import GRAPH, VIEW_EDGES, add_catalog, ago, nightly_run
from tests.connectors.contract.standin import Execution, Fault, Flow

IDS = count()
YESTERDAY = ago(days=1).replace(hour=0, minute=0, second=0)
TOTAL = "select total from shop.mart.sales"


@pytest.fixture(autouse=True)
def catalog(stand_in):
    add_catalog(stand_in)


def reading(text=TOTAL, hour=12, **changes):
    """One of yesterday, since today may be too young to hold a few hours."""
    ended = YESTERDAY + timedelta(hours=hour)
    usual = Execution(f"read{next(IDS)}", text, ended, "select", session=None, user="ana")
    return replace(usual, **changes)


def rows_of_reads(report):
    return sum(r["rows"] for r in report["relations"] if r["relation"].endswith("(reads)"))


def test_reads_are_grouped_in_the_warehouse_by_query_user_and_day(stand_in, collector):
    varied = [reading(f"{TOTAL} where country = '{n}'", hash="h1") for n in range(20)]
    stand_in.add_history([*varied, reading(user="ben"), reading(user="ben", hour=-1)])
    report = collector.sync(lookback="3d")

    assert collector.readers("mart.sales") == {"ana": 20, "ben": 2}
    assert collector.readers("mart.sales", "country") == {"ana": 20}
    assert (report["reads"], rows_of_reads(report), report["problems"]) == (22, 3, [])
    assert report["rows"].pop("read") == sum(report["rows"].values())
    assert set(collector.edges()) == VIEW_EDGES


def test_different_queries_without_a_hash_stay_apart(stand_in, collector):
    stand_in.add_history([reading(), reading(), reading("select id from shop.raw.orders")])
    collector.sync()
    assert collector.readers("mart.sales") == {"ana": 2}
    assert collector.readers("raw.orders") == {"ana": 1}


def test_a_day_that_grows_is_cut_up_or_is_read_again_counts_each_read_once(stand_in, collector):
    def sync_until(hour, **changes):
        collector.sync(until=YESTERDAY + timedelta(hours=hour), **changes)
        return collector.readers("mart.sales")

    stand_in.add_history([reading(hour=hour) for hour in (0, 5, 9, 9.75, 13, 23.5, 24)])
    assert sync_until(10) == {"ana": 4}
    stand_in.add_history([reading(hour=9.5)])
    assert sync_until(11) == {"ana": 5}
    assert sync_until(25, slice="9h") == {"ana": 8}
    assert sync_until(25, since=YESTERDAY + timedelta(hours=4), slice="12h") == {"ana": 8}


def test_failed_statements_tests_and_our_own_queries_read_nothing(stand_in, collector):
    test = f'{TOTAL} /* {{"app": "dbt", "node_id": "test.shop.total"}} */'
    others = [{"error": "No such column"}, {"tags": {OWN_TAG: "sync"}}, {"text": test}, {}]
    stand_in.add_history([reading(hash="h1", **changes) for changes in others])
    collector.sync()
    assert collector.readers("mart.sales") == {"ana": 1}


def test_a_tools_users_stay_apart_and_its_request_ids_do_not(stand_in, collector):
    def looker(user, n):
        context = f'{{"user_id":{user},"history_slug":"a{n}f"}}'
        return reading(f"{TOTAL}\n-- Looker Query Context '{context}'", hash="h1")

    stand_in.add_history([looker(7 + n % 2, n) for n in range(9)])
    report = collector.sync()
    assert collector.readers("mart.sales") == {"Looker 7": 5, "Looker 8": 4}
    assert rows_of_reads(report) == 2


def test_a_dashboard_has_column_edges_and_its_reads_count_once(stand_in, collector):
    shown = [reading(tags={"dashboard-luid": luid}, hash="h1") for luid in ("d1", "d1", "d2")]
    stand_in.add_history([*shown, reading(hash="h1")])
    collector.sync()
    collector.sync(since=YESTERDAY)

    assert collector.readers("mart.sales") == {
        "tableau:dashboard/d1": 2,
        "tableau:dashboard/d2": 1,
        "ana": 1,
    }
    assert collector.edges()["mart.sales > dashboard/d1"]["count"] == 2
    assert "mart.sales.total > dashboard/d1.total" in collector.edges()
    assert collector.rows("SELECT kind FROM assets WHERE name = 'dashboard/d1'") == [("dashboard",)]


def with_a_temporary_table(stand_in):
    run = [replace(e, ended=e.ended - timedelta(hours=1)) for e in nightly_run(stand_in)]
    of_temp = {"flows": (Flow("joined", "country"),), "session": 1, "ended": ago(minutes=100)}
    direct = "select country from shop.raw.customers"
    reads = [reading("select country from joined", **of_temp) for _ in range(2)]
    stand_in.add_history([*run, *reads, reading(direct, ended=ago(minutes=100))])
    stand_in.add_native([*run, *reads])


def test_a_read_of_a_temporary_table_counts_for_what_fed_it(stand_in, collector):
    with_a_temporary_table(stand_in)
    report = collector.sync()
    collector.sync(since=YESTERDAY)

    assert collector.readers("raw.customers", "country") == {"ana": 3}
    assert (set(collector.edges()), report["problems"]) == (GRAPH, [])
    assert collector.rows("SELECT name FROM assets WHERE lower(name) LIKE '%joined%'") == []


def test_reads_that_are_off_are_not_asked_for_and_are_read_back_when_on(stand_in, collector):
    with_a_temporary_table(stand_in)
    stand_in.add_history([reading()])
    collector.sync(reads=False)
    assert collector.readers("mart.sales") == {}
    assert not any("group_size" in query.sql.lower() for query in stand_in.queries())

    with collector.store.writing() as db:
        db.connection.exec_driver_sql("DELETE FROM temp_versions")
    collector.sync()
    assert collector.readers("mart.sales") == {"ana": 1}
    assert collector.rows("SELECT name FROM assets WHERE lower(name) LIKE '%joined%'") == []
    assert set(collector.edges()) == GRAPH


def test_the_warehouses_own_columns_count_and_add_no_read_when_late(stand_in, collector):
    if not stand_in.has_native_lineage:
        pytest.skip("this warehouse keeps no columns by statement")
    known = {"flows": (Flow("shop.mart.sales", "total"),), "ended": ago(minutes=30)}
    late, beyond_us = reading(**known), reading("select total frm ??", user="ben", **known)
    stand_in.add_history([late, beyond_us])
    collector.sync()
    assert collector.readers("mart.sales", "total") == {"ana": 1}

    stand_in.add_native([late, beyond_us])
    collector.sync()
    assert collector.readers("mart.sales", "total") == {"ana": 1, "ben": 1}
    assert collector.readers("mart.sales", "country") == {}


def test_a_refused_history_covers_no_reads(stand_in, collector):
    stand_in.inject(Fault.MISSING_GRANT)
    collector.sync("partial")
    with collector.store.reading() as db:
        assert read_coverage(db) == {}
