import signal

import pytest

from collector.store.state.leases import live_holder
from collector.store.state.status import turn_of
from tests.faults.site import is_gone, until


def is_free(site):
    with site.store.reading() as db:
        return live_holder(site.store, db, turn_of(db, "prod").source_id) is None


def test_two_daemons_share_one_sync_and_a_dead_holder_is_replaced(site_on, postgres):
    # They also race to migrate the store.
    site = site_on(postgres.new_database())
    warehouse = site.source()
    expected = site.clean_run(warehouse)
    warehouse.tell("hang", 2)
    daemons = [site.daemon() for _ in range(3)]
    holder_pid = warehouse.wait_for_hang().ppid()
    for daemon in daemons:
        assert daemon.call("/api/v1/sources/prod/sync", "POST").status_code == 409
    [holder] = [daemon for daemon in daemons if daemon.pid == holder_pid]
    family = holder.family()
    assert len(warehouse.readers()) == 1

    warehouse.tell("hang", 99)
    holder.signal(signal.SIGKILL)

    until(lambda: all(map(is_gone, family)))
    until(lambda: site.statuses()[-1] == "succeeded" and is_free(site))
    for daemon in daemons:
        if daemon is not holder:
            assert daemon.metric("lineage_last_sync_status", source="prod", status="succeeded")
            daemon.signal(signal.SIGTERM)
            daemon.ends_with(0)
    assert site.statuses() == ["interrupted", "succeeded"]
    assert site.facts() == expected


@pytest.mark.parametrize("where", ["between writes", "in a COPY"])
def test_a_paused_holder_cannot_commit_over_its_successor(postgres_site, where):
    site = postgres_site
    site.settings["daemon"]["lease"] = "2s"
    warehouse = site.source()
    expected = site.clean_run(warehouse)
    if where == "in a COPY":
        warehouse.tell("signal", "SIGSTOP 70 copy")
        paused = site.start("sync")
    else:
        warehouse.tell("hang", 1)
        paused = site.start("sync")
        warehouse.wait_for_hang().suspend()
        warehouse.untell("hang")
    until(lambda: paused.is_paused() and is_free(site))

    site.start("sync").ends_with(0)
    paused.signal(signal.SIGCONT)

    output = paused.ends_with(1)
    assert ("error: store" if where == "in a COPY" else "taken over by another sync") in output
    assert site.statuses() == ["interrupted", "succeeded"]
    assert site.facts() == expected
