import pytest

from collector.model.plugin import RunStatus, Write
from collector.sync.preview import preview
from tests.harness import Warehouse, at, edges, facts

B, C = "insert into b (id) select id from a", "insert into c (id) select id from a"
OFF = "alter session set autocommit = false"
FAILS = "!insert into d select 1 / 0"
SESSIONS = [
    ("snowflake", ["begin", B, "rollback", C], "c"),
    ("snowflake", ["/* job */ begin transaction;", B, "begin", C, "-- undo\nROLLBACK WORK"], ""),
    ("snowflake", ["begin", B, "commit", C, "rollback"], "bc"),
    ("snowflake", ["begin", B, "commit", "begin", C, "rollback"], "b"),
    ("snowflake", ["begin", B, "create table x (id int)", C, "rollback"], "bc"),
    ("snowflake", ["begin", B, "alter session set query_tag = 'x'", "rollback"], ""),
    ("snowflake", ["begin", B, FAILS, C, "commit"], "bc"),
    ("snowflake", ["begin", B, FAILS], "b"),
    ("snowflake", ["begin", B, "!rollback"], "b"),
    ("snowflake", [B, "rollback"], "b"),
    ("snowflake", [OFF, B, "commit", C, "rollback"], "b"),
    ("snowflake", [OFF, B, "alter session unset autocommit", C, "rollback"], "bc"),
    ("snowflake", [f"begin; {B}", C, "rollback"], ""),
    (
        "bigquery",
        ["begin transaction", B, "create temp table t (id int64)", "rollback transaction"],
        "",
    ),
    ("bigquery", ["begin transaction", B, FAILS, C], "c"),
    ("databricks", ["begin transaction", B, "rollback", C], "c"),
]


def run(warehouse, texts, store=None):
    """With a store, each statement is synced before the next one runs."""
    for day, text in enumerate(texts):
        status = RunStatus.FAILED if text[0] == "!" else RunStatus.SUCCEEDED
        warehouse.ran(text.lstrip("!"), at(1, hours=5 * day), status=status)
        if store:
            warehouse.sync(store, now=at(hours=5 * day + 4))


def written(store):
    return "".join(sorted({target.lower().split(".")[2] for _, target in edges(store)}))


@pytest.mark.parametrize("row_by_row", [False, True])
@pytest.mark.parametrize(("dialect", "texts", "stands"), SESSIONS)
@pytest.mark.slow
def test_rollback_takes_back_its_transaction(dialect, texts, stands, row_by_row, store):
    warehouse = Warehouse(dialect, namespace=dialect)
    run(warehouse, texts, store if row_by_row else None)
    warehouse.sync(store)
    before = facts(store)
    warehouse.sync(store, since=at())

    assert written(store) == stands
    assert facts(store) == before


def test_rollback_leaves_other_sessions_and_earlier_runs_alone(warehouse, store):
    run(warehouse, [B, "begin", B], store)
    warehouse.ran(C, at(hours=15), session="2")
    warehouse.ran("rollback")
    warehouse.sync(store)

    edge = edges(store)["DB.S.A", "DB.S.B"]
    assert written(store) == "bc"
    assert (edge["count"], edge["last_seen"]) == (1, edge["first_seen"])


@pytest.mark.parametrize("row_by_row", [False, True])
def test_rollback_restores_what_a_temporary_table_held(row_by_row, warehouse, store):
    changes = ["begin", "truncate table t", "insert into t select id from c", "rollback"]
    texts = ["create temp table t as select id from a", *changes]
    run(warehouse, texts[:-1], store if row_by_row else None)
    warehouse.ran(texts[-1], at(hours=20))
    warehouse.ran("insert into b (id) select id from t")
    warehouse.sync(store)

    assert set(edges(store)) == {("DB.S.A", "DB.S.B"), ("DB.S.A.ID", "DB.S.B.ID")}


@pytest.mark.parametrize("native_comes_first", [False, True])
def test_rollback_takes_back_native_lineage(native_comes_first, warehouse, store):
    warehouse.ran("begin")
    warehouse.recorded(warehouse.ran(B), Write(warehouse.named("b"), (warehouse.named("a"),)))
    if native_comes_first:
        warehouse.sync(store, now=at(hours=5))
    warehouse.ran("rollback", at(hours=6))
    rows = warehouse.sync(store)["rows"]

    assert edges(store) == {}
    assert rows["read"] == rows["no_data"] + rows["skipped"]


def test_reading_part_of_a_committed_transaction_again_does_not_reopen_it(warehouse, store):
    run(warehouse, ["begin", B, "commit"])
    warehouse.sync(store, now=at(hours=20))
    warehouse.sync(store, since=at(), until=at(hours=6), now=at(hours=20))
    warehouse.ran("rollback", at(hours=21))
    warehouse.sync(store)

    assert written(store) == "b"


def test_one_text_follows_autocommit():
    result = preview(f"{OFF}; {B}; commit; {C}; rollback", "snowflake", "db", "s")

    assert result["table_edges"] == [["DB.S.A", "DB.S.B"]]


@pytest.mark.parametrize("row_by_row", [False, True], ids=["batches", "syncs"])
def test_a_large_batch_sees_the_transaction_that_an_earlier_one_began(
    row_by_row, store, monkeypatch
):
    monkeypatch.setattr("collector.sync.plan.history._LARGE_BATCH", 1)
    monkeypatch.setattr("collector.sync.commit.Committer.batch_rows", lambda _: 1)
    warehouse = Warehouse()
    run(warehouse, [C, "begin", B, "rollback"], store if row_by_row else None)
    warehouse.sync(store)
    assert written(store) == "c"
