import shutil
from datetime import timedelta
from threading import Event

import pytest

from collector.daemon import keeper
from collector.daemon.keeper import Keeper
from collector.daemon.tasks import Scheduler, Task, every
from collector.model.errors import LineageError, UsageError
from collector.model.times import from_micros, to_micros, utc_now
from collector.settings.schema import Settings
from collector.store.state.status import set_next_run, turn_of
from collector.store.store import Store
from collector.sync.run import sync_source
from collector.sync.sources import open_source
from tests.harness import workers


class Replicas:
    """Keepers of one source, which look at the store only when they are told to."""

    def __init__(self, folder, store):
        self.code = folder / "job.sql"
        self.code.write_text("create table db.s.b as select id from db.s.a")
        self.store = store
        self.syncs = []

    def new(self, **keys):
        source = {"type": "files", "dialect": "snowflake", "path": str(self.code), **keys}
        settings = Settings(
            store=self.store.label,
            sources={"code": source},
            parsing={"workers": 1},
            daemon={"retry": "1h"},
        )
        task = Keeper(self.store, settings, "code", self.syncs.append).task
        return lambda: task.run(Event())

    def sync_here(self, lease, settings, stop):
        """In place of the sync's own process, which tests/faults covers."""
        try:
            sync_source(self.store, open_source("code", settings), settings, workers(), held=lease)
        except LineageError as error:
            return str(error)
        return None

    def wait(self):
        with self.store.reading() as db:
            return from_micros(turn_of(db, "code").next_run_at) - utc_now()

    def fall_behind(self, span):
        with self.store.writing() as db:
            set_next_run(db, turn_of(db, "code").source_id, to_micros(utc_now() - span))


@pytest.fixture
def replicas(tmp_path, migrated_file, monkeypatch):
    with Store(f"sqlite:///{shutil.copy(migrated_file, tmp_path)}") as store:
        made = Replicas(tmp_path, store)
        monkeypatch.setattr(keeper, "sync_in_process", made.sync_here)
        yield made


def test_each_start_syncs_and_missed_runs_come_to_one_for_all_replicas(replicas):
    first, second = (replicas.new(schedule="2h", jitter="1h") for _ in range(2))
    for look in (first, second, first, second):
        look()
    assert len(replicas.syncs) == 2

    replicas.fall_behind(timedelta(days=3))
    for look in (second, first, second, first):
        look()

    assert [sync.status for sync in replicas.syncs] == ["succeeded"] * 3
    assert timedelta(minutes=110) < replicas.wait() <= timedelta(hours=3)


def test_the_wait_after_a_failure_doubles_up_to_the_schedule(replicas):
    look = replicas.new(schedule="3h")
    replicas.code.unlink()
    hours = []

    for _ in range(3):
        look()
        hours.append(round(replicas.wait() / timedelta(hours=1)))
        replicas.fall_behind(timedelta(seconds=1))

    assert hours == [1, 2, 3]
    assert all(sync.status == "failed" and "job.sql" in sync.error for sync in replicas.syncs)


def test_settings_that_could_never_work_are_refused_at_the_start(replicas):
    with pytest.raises(UsageError, match="did you mean columns"):
        replicas.new(colums="columns.csv")


def test_a_task_that_fails_or_waits_leaves_the_others_running():
    calls, ran_again = [], Event()

    def fail(stop):
        calls.append(stop)
        if len(calls) > 1:
            ran_again.set()
        raise RuntimeError

    often = every(timedelta(milliseconds=20))
    scheduler = Scheduler([Task("waits", often, Event.wait), Task("fails", often, fail)])
    scheduler.start()

    assert ran_again.wait(60)
    assert scheduler.stop(60)
