"""A row that is dated well in the future."""

from collector.model.plugin import Export, Job, JobRun, RunStatus
from collector.model.times import to_micros
from collector.store.state.progress import cursors_of
from tests.harness import Warehouse, at, edges, pairs

FUTURE = at(days=36 * 365)


class Exported(Warehouse):
    def feeds(self):
        yield Export("history", lambda: self.history)


def read_to(store):
    with store.reading() as db:
        return cursors_of(db, 1)["history"].position


def test_it_is_a_problem_and_moves_no_cursor(store):
    source = Exported()
    source.ran("create table b as select id from a", at(5))
    source.ran("create table c as select id from a", FUTURE)
    source.history.append(JobRun(Job("load", "airflow"), "1", RunStatus.SUCCEEDED, FUTURE))

    report = source.sync(store)

    assert {problem["code"] for problem in report["problems"]} == {"bad_input"}
    assert report["rows"]["problem"] == 2
    assert pairs(store) == {"A>B", "A.ID>B.ID"}
    assert read_to(store) == to_micros(at(5))


def test_a_store_that_holds_one_is_mended_by_its_next_sync(store, monkeypatch):
    source = Exported()
    source.ran("create table b as select id from a", at(5))
    source.ran("create table b as select id from a", FUTURE)
    with monkeypatch.context() as patched:
        patched.setattr("collector.sync.feeds.spool.latest_credible", lambda _: to_micros(FUTURE))
        source.sync(store)
    assert read_to(store) == to_micros(FUTURE)

    source.sync(store)

    assert read_to(store) == to_micros(at(5))
    assert edges(store)["DB.S.A", "DB.S.B"]["last_seen"] == "2026-03-01T00:05:00Z"
