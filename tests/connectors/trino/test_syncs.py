"""Views and polling, against the stand-in."""

import pytest
from pydantic import ValidationError

from collector.exchange.posted_events import PostedEvents
from collector.model.times import utc_now
from collector.settings.schema import Parsing, Settings, SourceSettings
from connectors.trino.settings import TrinoSettings
from tests.api.calling import Api
from tests.connectors.contract.pipeline import ARCHIVED, add_catalog, archiving
from tests.connectors.trino.making import copying


def test_polling_says_that_it_is_lossy_and_stops_once_events_arrive(stand_in, collector):
    def is_called_lossy():
        api = Api(collector.store, now=utc_now())
        return "lossy" in str(api.get("impact", asset="shop.raw.orders")["blind_spots"])

    add_catalog(stand_in)
    stand_in.add_history([archiving()])
    assert [notice["code"] for notice in collector.sync()["notices"]] == ["lossy_history"]
    assert is_called_lossy()

    sources = {"prod": SourceSettings(**collector.settings)}
    settings = Settings(sources=sources, parsing=Parsing(workers=1))
    with PostedEvents(collector.store, settings) as events:
        events.receive("prod", copying())
    stand_in.add_history([archiving("later")])
    assert collector.sync()["notices"] == []
    assert not is_called_lossy()
    assert collector.edges()[ARCHIVED]["count"] == 1


@pytest.mark.parametrize(
    ("listed", "source"),
    [
        (["raw.orders"], "raw.orders"),
        (["raw.orders", "mart.orders"], "mart.orders"),
        (["raw.orders", "old.orders"], None),
        ([], None),
    ],
)
def test_a_short_name_in_a_view_is_found_in_the_catalog(stand_in, collector, listed, source):
    for name in listed:
        stand_in.add_table(f"shop.{name}", ["id"])
    stand_in.add_view("shop.mart.v", ["id"], "SELECT id\nFROM\n  orders\n")
    problems = [problem["code"] for problem in collector.sync()["problems"]]

    expected = {f"{source} > mart.v", f"{source}.id > mart.v.id"} if source else set()
    assert set(collector.edges()) == expected
    assert problems == ([] if source else ["unresolved_name"])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"url": "http://trino.example", "password": "p"}, "must use https"),
        ({"url": "https://me:p@trino.example"}, "must hold no login"),
        ({"password": "p", "access_token": "t"}, "not both"),
    ],
)
def test_unsafe_or_unclear_logins_are_refused(keys, cause):
    with pytest.raises(ValidationError, match=cause):
        TrinoSettings(**{"url": "https://trino.example", "user": "lineage", **keys})
