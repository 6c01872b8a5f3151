import json
import os
import pty
import subprocess
import sys
from datetime import timedelta

import pytest

from collector.model.plugin import Job, Write
from collector.store.maintenance.forgetting import find_source, find_sync, forget, preview
from collector.store.state.leases import hold_source
from collector.store.store import Store
from tests.harness import Warehouse, at, edges, facts, pairs
from tests.store.dump import row_counts, values

NIGHTLY = Job("nightly", "airflow")
# The caches and the id counters say nothing about lineage.
INCIDENTAL = {"counters": 0, "analyses": 0, "read_files": 0}


def stocked(name="prod"):
    warehouse = Warehouse(name=name)
    for table in "abc":
        warehouse.table(table, "id v")
    warehouse.view("w", "select id from a")
    shared = warehouse.ran("insert into b select * from a", job=NIGHTLY, run_id="1")
    warehouse.recorded(shared, Write(warehouse.named("b"), (warehouse.named("a"),)))
    return warehouse


def more_work(warehouse, day):
    warehouse.ran("insert into b select * from a", at(days=day), job=NIGHTLY, run_id=str(day))
    warehouse.ran("create temp table t as select id, v from b where v > 0")
    warehouse.ran("create or replace table d as select t.id, x.y from t join outside x using (v)")
    warehouse.ran("insert into c select from")
    warehouse.ran("drop table b")


def undo(store, *, source=None, sync=None):
    with store.writing() as db:
        target = find_sync(db, sync) if sync else find_source(db, source)
        return forget(db, target, keep_source=False)


def state(store):
    return (
        facts(store),
        row_counts(store) | INCIDENTAL,
        values(store, "assets", "name", "external"),
        values(store, "flows", "key", "standing", "first_sync", "last_sync"),
    )


def test_forgetting_the_only_source_empties_the_store_for_a_fresh_start(store):
    warehouse = stocked()
    more_work(warehouse, 2)
    warehouse.sync(store, aliases=["snowflake://other"])
    before = facts(store)

    undo(store, source="prod")

    assert row_counts(store).keys() == {"counters"}
    warehouse.sync(store)
    assert facts(store) == before


@pytest.mark.parametrize("mistake_first", [False, True])
def test_what_another_source_also_shows_stays_and_counts_as_before(store, tmp_path, mistake_first):
    right, wrong = stocked(), stocked("wrong")
    wrong.table("a", "id v extra")
    wrong.table("junk", "id")
    more_work(wrong, 2)
    for warehouse in (wrong, right) if mistake_first else (right, wrong):
        warehouse.sync(store)

    forgotten = undo(store, source="wrong")

    with Store(f"sqlite:///{tmp_path / 'clean.db'}") as clean:
        right.sync(clean)
        assert state(store)[:3] == state(clean)[:3]
    assert ("DB.S.B", "DB.S.D") in forgotten.examples and forgotten.kept_edges == 3


def test_forgetting_the_last_sync_restores_the_store_and_the_next_repeats_it(store):
    warehouse = stocked()
    warehouse.view("gone", "select v from a")
    warehouse.sync(store, now=at(days=1))
    before, cursors = state(store), values(store, "cursors", "mode", "start", "position")
    more_work(warehouse, 2)
    warehouse.view("w", "select id from c")
    del warehouse.views["gone"]
    warehouse.table("a", "id v added")
    warehouse.table("new", "id")
    warehouse.sync(store, now=at(days=3))
    after = facts(store)

    undo(store, sync=2)

    assert state(store) == (before[0], before[1] | {"cursors": 2}, *before[2:])
    assert values(store, "cursors", "mode", "start", "position") == cursors[:2]
    warehouse.sync(store, now=at(days=3))
    assert facts(store) == after


def test_forgetting_an_earlier_sync_keeps_what_later_ones_saw(store):
    warehouse = stocked()
    warehouse.ran("insert into c select * from a")
    warehouse.sync(store, now=at(days=1))
    warehouse.ran("insert into b select * from a", at(days=2), job=NIGHTLY, run_id="1")
    warehouse.sync(store, now=at(days=3))
    both = facts(store)

    undo(store, sync=1)

    assert pairs(store) == {"A>B", "A.ID>B.ID", "A.V>B.V", "A>W", "A.ID>W.ID"}
    edge = edges(store)["DB.S.A", "DB.S.B"]
    assert (edge["count"], edge["first_seen"]) == (1, "2026-03-03T00:00:00Z")
    assert values(store, "assets", "external") == [(False,)] * 3
    assert values(store, "runs", "run_id", "sync_id") == [("1", 2)]
    warehouse.sync(store, now=at(days=4))
    assert facts(store) == both


def test_a_forgotten_backfill_comes_back_only_when_asked_for(store):
    warehouse = stocked()
    warehouse.sync(store, lookback="1d")
    warehouse.sync(store, since=at(0))

    undo(store, sync=2)

    warehouse.sync(store)
    assert "A>B" not in pairs(store)
    warehouse.sync(store, since=at(0))
    assert edges(store)["DB.S.A", "DB.S.B"]["count"] == 1


def test_the_preview_is_exact_and_changes_nothing(store):
    stocked().sync(store)
    before = state(store)

    with store.writing() as db:
        shown = preview(db, find_sync(db, 1), keep_source=False)

    assert state(store) == before
    assert (shown.removed["table_edges"], shown.removed["column_edges"]) == (2, 3)
    assert undo(store, sync=1) == shown


@pytest.fixture
def local(tmp_path):
    with Store(f"sqlite:///{tmp_path / 'lineage.db'}") as opened:
        stocked().sync(opened)
        yield opened


def test_the_command_shows_first_needs_a_yes_and_spares_a_persons_edge(local, here):
    here("edge", "add", "DB.S.A", "DB.S.B")
    refused = here("forget", "--source", "prod", status=2)
    assert "DB.S.A -> DB.S.W" in refused.stdout and "add --yes" in refused.stderr
    assert "A>W" in pairs(local)

    done = json.loads(here("forget", "--source", "prod", "--yes", "--format", "json").stdout)

    assert (done["done"], done["removed"]["table_edges"], done["kept_edges"]) == (True, 1, 1)
    assert edges(local)["DB.S.A", "DB.S.B"]["origins"] == ["manual"]
    assert pairs(local) == {"A>B"}
    assert ("forget", "source prod") in values(local, "changes", "action", "subject")


@pytest.mark.parametrize(("answer", "status"), [("n", 1), ("y", 0)])
@pytest.mark.slow
def test_on_a_terminal_it_asks(local, tmp_path, answer, status):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [sys.executable, "-m", "collector", "forget", "--sync", "1"]
    done = subprocess.run(command, cwd=tmp_path, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)

    assert "Forget sync 1 of prod, with 2 table edges" in done.stderr
    assert (done.returncode, bool(pairs(local))) == (status, answer == "n")


def test_it_names_a_wrong_target_and_waits_for_a_running_sync(local, here):
    assert "it has: prod" in here("forget", "--source", "prd", status=2).stderr
    assert "there is no sync 9" in here("forget", "--sync", "9", status=2).stderr
    with hold_source(local, 1, "prod", timedelta(minutes=1)):
        assert "already being synced" in here("forget", "--sync", "1", "-y", status=1).stderr
