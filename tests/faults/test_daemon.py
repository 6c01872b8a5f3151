import json
import signal
from datetime import datetime

import pytest

from tests.faults.site import is_gone, until
from tests.harness import pairs


def has_edge(site, edge):
    return edge in pairs(site.store)


def status(site):
    output = site.start("status", "--format", "json").ends_with(0)
    return {source["name"]: source for source in json.loads(output)["sources"]}


@pytest.mark.slow
def test_it_syncs_at_the_start_and_on_request_and_reports_on_it(sqlite_site):
    site = sqlite_site
    warehouse = site.source(schedule="30 4 1 1 *", schedule_timezone="Asia/Tokyo")
    off = site.source("off", enabled=False)
    daemon = site.daemon()
    until(lambda: daemon.metric("lineage_syncs_total", source="prod", status="succeeded"))

    assert daemon.call("/healthz").status_code == daemon.call("/readyz").status_code == 200
    history = {"source": "prod", "relation": "QUERY_HISTORY", "mode": "history"}
    assert 0 < daemon.metric("lineage_lag_seconds", **history) < 3600
    assert daemon.metric("lineage_edges", level="table") == 4
    broken = sum("from where" in text for *_, text in warehouse.rows)
    assert daemon.metric("lineage_problems_total", source="prod", reason="parse_error") == broken
    assert daemon.metric("lineage_last_sync_rows", source="prod", outcome="problem") == broken
    assert 0.5 < daemon.metric("lineage_cache_hit_ratio", source="prod") < 1
    found = status(site)
    assert found["prod"]["next_run_at"].endswith("-12-31T19:30:00Z")
    success = datetime.fromisoformat(found["prod"]["last_success_at"]).timestamp()
    assert daemon.metric("lineage_last_success_timestamp_seconds", source="prod") == success
    assert (found["off"]["enabled"], found["off"]["last_sync"], off.readers()) == (False, None, [])

    warehouse.ran("insert into e select * from a")
    assert until(lambda: daemon.call("/api/v1/sources/prod/sync", "POST").status_code == 202)
    assert until(lambda: has_edge(site, "A>E"))
    assert daemon.call("/api/v1/sources/nowhere/sync", "POST").status_code == 404
    daemon.signal(signal.SIGINT)
    daemon.ends_with(0)


@pytest.mark.slow
def test_it_follows_its_schedule_and_its_switch(sqlite_site):
    site = sqlite_site
    warehouse = site.source(scripts=1, schedule="1s")
    daemon = site.daemon()
    until(lambda: "succeeded" in site.statuses())

    daemon.call("/api/v1/sources/prod", "PATCH", json={"enabled": False}).raise_for_status()
    until(lambda: daemon.metric("lineage_next_run_timestamp_seconds", source="prod") is None)
    warehouse.ran("insert into e select * from a")
    assert " off " in site.start("status").ends_with(0)
    assert not has_edge(site, "A>E")

    daemon.call("/api/v1/sources/prod", "PATCH", json={"enabled": True}).raise_for_status()
    until(lambda: has_edge(site, "A>E"))
    warehouse.ran("insert into e select * from b")
    assert until(lambda: has_edge(site, "B>E"))


@pytest.mark.slow
def test_failing_and_hanging_sources_hold_up_no_other_and_catch_up(sqlite_site):
    site = sqlite_site
    site.settings["daemon"]["retry"] = "0.5s"
    hanging, down, crashing = (site.source(name, 5) for name in ("hanging", "down", "crashing"))
    site.source(scripts=5)
    hanging.tell("hang", 0)
    down.tell("down")
    crashing.tell("crash")
    daemon = site.daemon()

    until(lambda: "failed" in site.statuses("down") and "failed" in site.statuses("crashing"))
    down.untell("down")
    crashing.untell("crash")

    for name in ("prod", "down", "crashing"):
        until(lambda name=name: "succeeded" in site.statuses(name))
    assert site.statuses("hanging") == ["running"]
    assert "the sync's process ended with signal 9" in daemon.output


@pytest.mark.slow
def test_a_sync_that_makes_no_progress_is_ended(sqlite_site):
    site = sqlite_site
    site.settings["daemon"].update(stall="2s", retry="1h")
    site.source(scripts=1).tell("hang", 0)
    site.daemon()

    until(lambda: site.statuses() == ["failed"])

    assert "made no progress for 2 s (daemon.stall)" in status(site)["prod"]["last_sync"]["error"]


@pytest.mark.parametrize("is_deaf", [False, True])
@pytest.mark.slow
def test_sigterm_ends_a_waiting_sync_and_the_next_start_carries_on(sqlite_site, is_deaf):
    site = sqlite_site
    site.settings["daemon"]["grace"] = "2s"
    warehouse = site.source()
    expected = site.clean_run(warehouse)
    warehouse.tell("hang", 2)
    if is_deaf:
        warehouse.tell("deaf")
    daemon = site.daemon()
    warehouse.wait_for_hang()
    family = daemon.family()

    daemon.signal(signal.SIGTERM)

    daemon.ends_with(0)
    assert len(family) == 2 and until(lambda: all(map(is_gone, family)))
    warehouse.untell("hang")
    assert site.sync_here(warehouse) == expected
    assert site.statuses() == ["interrupted", "succeeded"]


def test_it_outlives_a_store_that_is_down_at_the_start_and_in_a_sync(own_postgres):
    site, server = own_postgres
    site.settings["daemon"]["retry"] = "0.5s"
    warehouse = site.source()
    expected = site.clean_run(warehouse)
    warehouse.tell("hang", 2)
    server.stop()
    daemon = site.daemon()
    assert (daemon.call("/healthz").status_code, daemon.call("/readyz").status_code) == (200, 503)
    assert daemon.metric("lineage_store_up") == 0

    server.start()
    sync = warehouse.wait_for_hang()
    assert daemon.call("/readyz").status_code == 200
    server.stop()
    warehouse.untell("hang")
    until(lambda: is_gone(sync))
    server.start()

    until(lambda: site.statuses()[-1] == "succeeded")
    assert site.facts() == expected
    assert daemon.metric("lineage_store_up") == 1
