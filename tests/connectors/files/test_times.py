from datetime import UTC, datetime

import pytest

from collector.model.plugin import InputError
from tests.connectors.files.exports import statements

MOMENT = datetime(2026, 3, 14, 18, 5, 9, tzinfo=UTC)


def times(folder, *values, **settings):
    rows = [{"query_text": "select 1", "end_time": value} for value in values]
    return [statement.at for statement in statements(folder, rows, **settings)]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14T18:05:09Z",
        "2026-03-14 18:05:09",
        "2026-03-14 11:05:09.000 -0700",
        "2026-03-14 11:05:09.000000000 -07:00",
        "2026-03-14 18:05:09.000 Z",
        "2026-03-14 18:05:09.000000 UTC",
        "2026-03-14 23:35:09 UTC+5:30",
        "2026-03-14T18:05:09.000+0000",
        "2026-03-14 19:05:09+01",
        "2026-03-14 19:05:09 Europe/Berlin",
        "2026-03-14 11:05:09 PDT",
        "2026-03-14 06:05:09 PM",
        " 2026/3/14 18:05:09 ",
        "Sat, 14 Mar 2026 11:05:09 -0700",
        "Sat Mar 14 2026 19:05:09 GMT+0100 (Central European Standard Time)",
        "Mar 14, 2026, 6:05:09\u202fPM",
        "March 14, 2026 at 7:05:09 p.m. UTC+1",
        "14-MAR-26 18:05:09",
        "3/14/2026, 6:05:09 PM",
        "14/03/2026 18:05:09",
        "14.03.2026 18:05:09",
        1773511509,
        "1773511509000",
        1773511509000000,
        "1773511509000000000",
        "1.773511509E9",
        "46095.7535763889",
    ],
)
def test_each_spelling_of_a_time_is_the_same_moment(tmp_path, spelling):
    assert times(tmp_path, spelling) == [MOMENT]


def test_twelve_in_the_morning_is_midnight(tmp_path):
    found = times(tmp_path, "Mar 14, 2026 12:30 AM", "Mar 14, 2026 12:30 PM")
    assert [at.hour for at in found] == [0, 12]


def test_the_time_zone_applies_only_to_times_without_an_offset(tmp_path):
    found = times(tmp_path, "2026-03-14 14:05:09", MOMENT.isoformat(), timezone="America/New_York")
    assert found == [MOMENT, MOMENT]


def test_a_date_that_could_be_read_two_ways_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"h\.jsonl, line 2: 01/02/2026 may be day first or month"):
        times(tmp_path, "02/02/2026 10:00", "01/02/2026 10:00")


def test_dates_that_prove_both_orders_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 1"):
        times(tmp_path, "01/02/2026", "13/02/2026", "02/13/2026")


@pytest.mark.parametrize(
    ("later", "settings", "month"),
    [
        (["13/02/2026 10:00"], {}, 2),
        (["01/13/2026 10:00"], {}, 1),
        ([], {"date_order": "day-first"}, 2),
        ([], {"date_order": "month-first"}, 1),
    ],
)
def test_a_later_row_or_the_setting_settles_the_order(tmp_path, later, settings, month):
    assert times(tmp_path, "01/02/2026 10:00", *later, **settings)[0].month == month


@pytest.mark.parametrize(
    ("later", "settings", "month"),
    [([], {}, 4), ([], {"date_order": "month-first"}, 3), (["03.14.2026"], {}, 3)],
)
def test_dots_mean_day_first_unless_something_says_otherwise(tmp_path, later, settings, month):
    assert times(tmp_path, "03.04.2026", *later, **settings)[0].month == month


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-14 10:00 CST", "2026-02-30", "12", "0001-01-01", True),
        *("March 2026", "Mar 14 10:00", "Wed 03/04/2026", "03 04 2026", "2026/3/14 10h", "Monday"),
    ],
)
def test_what_is_no_certain_time_is_not_guessed(tmp_path, value):
    with pytest.raises(InputError, match=r"line 1: .* not a time"):
        times(tmp_path, value)


def test_the_start_stands_in_for_a_missing_end(tmp_path):
    row = {"query_text": "select 1", "start_time": MOMENT.isoformat(), "end_time": "NULL"}
    assert statements(tmp_path, [row])[0].at == MOMENT
