"""Cursors, slices, retries and relations that fail."""

from datetime import timedelta

import pytest

from collector.model.plugin import ConnectorError, History, LoginError, WindowTooLarge
from collector.store.state.progress import recent_syncs
from tests.harness import Warehouse, at, edges, pairs

COPY = "insert into b (id) select id from a"


class Watched(Warehouse):
    """Notes the windows asked of its history, and may fail before or amid the rows."""

    def __init__(self, **history_options):
        super().__init__()
        self.options = history_options
        self.windows = []
        self.trouble = lambda window: None

    def feeds(self):
        yield History("QUERY_HISTORY", self.read, **self.options)
        yield History("OTHER", lambda window: [])

    def read(self, window):
        self.windows.append(window)
        yield from (row for row in self.history if window.start <= row.at < window.end)
        if error := self.trouble(window):
            raise error


def first_window(shop, store, **options):
    shop.windows.clear()
    shop.sync(store, lookback="2d", **options)
    return shop.windows[0].start


def test_slices_cover_the_lookback_then_resume_with_an_overlap(store):
    shop = Watched()
    shop.sync(store, now=at(days=2, hours=12), lookback="60h")
    assert shop.windows == [
        (at(), at(days=1)),
        (at(days=1), at(days=2)),
        (at(days=2), at(days=2, hours=12)),
    ]
    shop.ran(COPY, at(days=2, hours=11, minutes=30))

    assert first_window(shop, store, now=at(days=3)) == at(days=2, hours=11)
    assert "A>B" in pairs(store)


def test_backfill_neither_rewinds_the_cursor_nor_skips_it_over_a_gap(store):
    shop = Watched(delay=timedelta(0))
    shop.sync(store, now=at(days=5), lookback="1d")
    shop.sync(store, now=at(days=9), since=at(), until=at(days=1))
    shop.sync(store, now=at(days=9), since=at(days=7))

    assert first_window(shop, store, now=at(days=10)) == at(days=5)


def test_until_in_the_future_does_not_move_the_cursor_past_now(store):
    shop = Watched(delay=timedelta(0))
    shop.sync(store, now=at(days=1), since=at(), until=at(days=50))

    assert first_window(shop, store, now=at(days=2)) == at(days=1)


def test_cursor_older_than_the_retention_is_a_gap_reported_once(store):
    shop = Watched(retention=timedelta(days=7))
    shop.sync(store, now=at(days=1), lookback="1d")

    assert [n["code"] for n in shop.sync(store, now=at(days=20))["notices"]] == ["history_gap"]
    assert shop.sync(store, now=at(days=21))["notices"] == []


def test_slice_halves_until_it_fits(store):
    shop = Watched()
    shop.ran(COPY, at(hours=20))
    shop.trouble = lambda w: w.end - w.start > timedelta(hours=7) and WindowTooLarge("too big")
    report = shop.sync(store, now=at(days=1), since=at())

    assert (report["status"], report["rows"]["read"]) == ("succeeded", 1)


def test_transient_error_is_retried_and_its_rows_count_once(store):
    shop = Watched()
    shop.ran(COPY)
    shop.trouble = lambda w: len(shop.windows) < 3 and ConnectorError("reset", transient=True)
    report = shop.sync(store, now=at(days=1), since=at())

    assert (report["status"], report["rows"]["read"], len(shop.windows)) == ("succeeded", 1, 3)


@pytest.mark.parametrize("error", [ConnectorError("denied", remedy="GRANT"), KeyError("bug")])
def test_failing_relation_keeps_its_earlier_slices_and_its_cursor(store, error):
    shop = Watched(delay=timedelta(0))
    shop.ran(COPY, at(hours=1))
    shop.ran(COPY, at(days=1, hours=1))
    shop.trouble = lambda window: window.start >= at(days=1) and error
    report = shop.sync(store, now=at(days=2), lookback="2d")

    assert [r["status"] for r in report["relations"]] == ["failed", "ok"]
    assert (report["status"], len(shop.windows)) == ("partial", 2)
    assert edges(store)["DB.S.A", "DB.S.B"]["count"] == 1
    shop.trouble = lambda window: None
    assert first_window(shop, store, now=at(days=2)) == at(days=1)
    assert edges(store)["DB.S.A", "DB.S.B"]["count"] == 2


def test_relation_that_fails_from_the_start_loses_no_history(store):
    shop = Watched(delay=timedelta(0))
    shop.trouble = lambda window: ConnectorError("denied")
    shop.sync(store, now=at(days=2), lookback="2d")
    shop.trouble = lambda window: None

    assert first_window(shop, store, now=at(days=9)) == at()


def test_refused_login_ends_the_sync_and_is_stored(store):
    shop = Watched()
    shop.trouble = lambda window: LoginError("the token has expired")
    shop.sync(store)

    with store.reading() as db:
        [stored] = recent_syncs(db, limit=5)
    assert (stored.status, stored.report["error"]) == ("failed", "the token has expired")
    assert len(stored.report["relations"]) == 1


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ({"exclude": ["db.raw"]}, {"DB.S.X>DB.MART.M", "DB.MART.M>DB.TMP.Y"}),
        ({"exclude": ["*.Y"]}, {"DB.RAW.R>DB.MART.M", "DB.S.X>DB.MART.M"}),
        ({"include": ["DB.MART.*"], "exclude": ["db.s.x"]}, {"DB.RAW.R>DB.MART.M"}),
    ],
)
def test_patterns_choose_what_is_stored(warehouse, store, patterns, expected):
    warehouse.ran("insert into db.mart.m select * from db.raw.r, x")
    warehouse.ran("insert into db.tmp.y select * from db.mart.m")
    warehouse.sync(store, **patterns)

    assert {">".join(ends) for ends in edges(store)} == expected


def test_path_of_a_listed_table_is_that_table(store):
    lake = Warehouse("databricks", namespace="unitycatalog://lake")
    lake.table("orders", "id", location="s3://lake/orders")
    lake.ran("create table one as select id from delta.`s3://lake/orders/day=1`")
    lake.ran("create table two as select id from delta.`s3a://lake/orders_old`")
    lake.sync(store)

    assert pairs(store) == {"orders>one", "orders.id>one.id", "s3://lake/orders_old>two"}
