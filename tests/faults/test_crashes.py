import random
import signal

import pytest

from tests.faults.site import is_gone, until
from tests.harness import pairs


@pytest.mark.slow
def test_kill_9_at_random_points_and_a_rerun_give_a_clean_run(site):
    warehouse = site.source(scripts=100, slice="2h")
    expected = site.clean_run(warehouse)
    chance = random.Random(site.url.partition(":")[0])

    for _ in range(4):
        warehouse.tell("signal", f"SIGKILL {chance.randint(10, 300)} sql")
        site.start("sync").ends_with(-signal.SIGKILL)

    assert len(site.facts()) > 0 and site.facts() != expected
    assert site.sync_here(warehouse) == expected
    assert site.statuses() == ["interrupted"] * 4 + ["succeeded"]


@pytest.mark.slow
def test_a_killed_sync_leaves_no_worker_and_no_hold(site):
    warehouse = site.source()
    expected = site.clean_run(warehouse)
    warehouse.tell("hang", 2)
    sync = site.start("sync")
    warehouse.wait_for_hang()
    family = sync.family()

    assert "source prod is already being synced by" in site.start("sync").ends_with(1)
    assert "A>W" in pairs(site.store)
    sync.signal(signal.SIGKILL)
    sync.ends_with(-signal.SIGKILL)

    assert family and until(lambda: all(map(is_gone, family)))
    warehouse.untell("hang")
    assert site.sync_here(warehouse) == expected


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.slow
def test_a_signal_ends_a_sync_with_a_plain_message_and_a_server_with_status_0(sqlite_site, number):
    warehouse = sqlite_site.source(scripts=1)
    warehouse.tell("hang", 0)
    sync, server = sqlite_site.start("sync"), sqlite_site.start("serve", "--port", "0")
    warehouse.wait_for_hang()
    server.call("/healthz")

    sync.signal(number)
    server.signal(number)

    assert "the sync was stopped" in sync.ends_with(1)
    assert sqlite_site.statuses() == ["interrupted"]
    server.ends_with(0)


@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_and_loses_nothing(sqlite_site):
    warehouse = sqlite_site.source(scripts=1500)
    expected = sqlite_site.clean_run(warehouse)

    # The kernel refuses any write that takes a file past this size.
    output = sqlite_site.start("sync", largest_file=2_400_000).ends_with(1)

    assert f"error: store {sqlite_site.url}: " in output and "disk" in output
    assert len(sqlite_site.facts()) > 0 and sqlite_site.facts() != expected
    assert sqlite_site.sync_here(warehouse) == expected


def test_postgres_restarted_in_the_middle_of_a_write_loses_nothing(own_postgres):
    site, server = own_postgres
    warehouse = site.source()
    expected = site.clean_run(warehouse)
    warehouse.tell("signal", "SIGSTOP 70 copy")
    sync = site.start("sync")
    until(sync.is_paused)

    server.stop()
    server.start()
    sync.signal(signal.SIGCONT)

    assert "error: store postgresql" in sync.ends_with(1)
    assert site.sync_here(warehouse) == expected
