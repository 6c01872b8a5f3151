from threading import Event

import pytest

from collector.model.errors import UsageError
from collector.model.plugin import Job
from collector.settings.schema import Retention, Settings
from collector.store.maintenance import retention
from collector.store.maintenance.forgetting import find_sync, forget
from collector.store.state.problems import recent_problems
from collector.store.state.progress import recent_syncs
from collector.sync.retention import apply_retention
from tests.harness import at, edges, facts, pairs
from tests.store.dump import row_counts, values

NIGHTLY = Job("nightly", "airflow")
AT_ONCE = Settings(retention=Retention(sightings=0, runs=0, problems=0))


@pytest.fixture
def busy(warehouse):
    warehouse.table("a", "id")
    warehouse.table("b", "id")
    warehouse.view("w", "select id from a")
    for night in range(3):
        warehouse.ran("create or replace temp table t as select id from a")
        warehouse.ran("insert into b select id from t", job=NIGHTLY, run_id=f"night {night}")
    warehouse.ran("insert into b select from")
    warehouse.ran("select 1")
    return warehouse


def test_an_old_execution_costs_only_its_ledger_row(store, busy, monkeypatch):
    monkeypatch.setattr(retention, "ROWS_PER_TRANSACTION", 2)
    busy.sync(store)
    before, counted = facts(store), row_counts(store)
    brief = {"sightings", "open_rows", "temp_versions", "texts", "analyses"}
    assert brief <= counted.keys()

    busy.sync(store, now=at(days=20))
    apply_retention(store, Retention(), lambda: at(days=111), Event())

    assert facts(store) == before
    assert row_counts(store) == {
        **{name: count for name, count in counted.items() if name not in brief},
        "runs": 1,
        "syncs": 2,
        "counters": counted["counters"] + 3,
    }
    assert values(store, "runs", "run_id") == [("night 2",)]


def test_old_syncs_go_unless_something_still_names_them(store, busy):
    def sync_ids():
        with store.reading() as db:
            return [sync.id for sync in recent_syncs(db, limit=100)][::-1]

    for day in range(20, 26):
        busy.sync(store, now=at(days=day))
    before = facts(store)

    apply_retention(store, Retention(syncs="200d"), lambda: at(days=150), Event())
    assert sync_ids() == [1, 2, 3, 4, 5, 6]
    apply_retention(store, Retention(), lambda: at(days=150), Event())
    # The first is that of the evidence and of an open problem, and the last is the source's status.
    assert sync_ids() == [1, 6] and facts(store) == before
    with store.reading() as db, pytest.raises(UsageError, match="there is no sync 3"):
        find_sync(db, 3)

    busy.sync(store, now=at(days=151))
    with store.writing() as db:
        forget(db, find_sync(db, 7), keep_source=True)
    assert sync_ids() == [1, 6] and pairs(store) == {"A>B", "A.ID>B.ID", "A>W", "A.ID>W.ID"}


def test_age_counts_from_collection_and_each_setting_has_its_own(store, busy):
    busy.sync(store, now=at(days=400), since=at(0))
    counted = row_counts(store)

    busy.sync(store, now=at(days=429))
    assert row_counts(store)["problems"] == counted["problems"]
    busy.sync(store, now=at(days=431))

    after = row_counts(store)
    assert after["problems"] == counted["problems"]
    assert (after["sightings"], after["runs"]) == (counted["sightings"], 3)
    with store.reading() as db:
        oldest = recent_syncs(db, limit=3)[-1].report
    assert (oldest["problems"], oldest["rows"]["problem"]) == ([], 1)


def test_the_latest_of_an_open_problem_outlasts_retention(store, warehouse):
    warehouse.ran("insert into b select from", at(days=1))
    warehouse.ran("insert into b select * from a", at(days=1))
    warehouse.sync(store, now=at(days=2))
    warehouse.ran("insert into b select from", at(days=3))
    warehouse.table("a", "id")
    warehouse.table("b", "id")
    warehouse.sync(store, now=at(days=4), since=at(0))
    warehouse.sync(store, now=at(days=5), settings=AT_ONCE)

    with store.reading() as db:
        kept = recent_problems(db, only_open=False)
    assert [(p.sync_id, p.problem.code, p.is_open) for p in kept] == [(2, "parse_error", True)]


def test_a_backfill_after_expiry_counts_nothing_twice(store, busy):
    busy.sync(store, settings=AT_ONCE)
    busy.sync(store, now=at(days=21), settings=AT_ONCE)
    before = facts(store)

    busy.sync(store, now=at(days=200), since=at(0))

    assert facts(store) == before
    assert before["DB.S.A", "DB.S.B"]["count"] == 3


def test_an_open_session_keeps_its_temp_tables_and_their_sql(store, warehouse):
    warehouse.table("a", "id")
    warehouse.table("b", "id")
    steps = [
        "create temp table t as select id from a",
        "create temp table u as select id from t",
        "insert into b select id from u",
    ]
    for number, text in enumerate(steps):
        warehouse.ran(text, at(days=1 + 6 * number))
        for later in (2, 3):
            warehouse.sync(store, now=at(days=later + 6 * number), settings=AT_ONCE)

    assert pairs(store) == {"A>B", "A.ID>B.ID"}
    [evidence] = edges(store)["DB.S.A", "DB.S.B"]["evidence"]
    assert [passed["sql"] for passed in evidence["via"]] == steps[:2]
    warehouse.sync(store, now=at(days=30), settings=AT_ONCE)
    assert not {"temp_versions", "texts"} & row_counts(store).keys()


def test_an_expired_sync_is_refused_and_a_later_one_is_still_undone_exactly(store, busy):
    busy.sync(store)
    before = facts(store)
    busy.ran("insert into b select id from a", at(days=100))
    busy.ran("create or replace temp table t as select id from a")
    busy.ran("insert into b select id from t", job=NIGHTLY, run_id="night 100")
    busy.sync(store, now=at(days=120))

    with store.writing() as db:
        with pytest.raises(UsageError, match="sync 1 is too old to forget"):
            find_sync(db, 1)
        forget(db, find_sync(db, 2), keep_source=True)

    def times_and_counts(found):
        return {ends: {**edge, "evidence": len(edge["evidence"])} for ends, edge in found.items()}

    assert times_and_counts(facts(store)) == times_and_counts(before)
