"""Planning reads the store and writes nothing, and a sync stores exactly what was planned."""

import json

import pytest

from collector.model.errors import UsageError
from collector.model.plugin import History
from collector.model.times import to_micros
from collector.settings.schema import Settings, SourceSettings
from collector.store.state.reader import StateReader
from collector.sync import dry_run
from collector.sync.dry_run import plan_folder
from collector.sync.from_path import given_source
from collector.sync.plan.planner import Planner
from collector.sync.run import sync_source
from collector.sync.sources import Source
from tests.harness import NAMESPACE, Warehouse, at, edges, workers

COLUMNS = "TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME,COLUMN_NAME,ORDINAL_POSITION\nDB,S,A,ID,1\n"


def folder(tmp_path, **files):
    path = tmp_path / "project"
    path.mkdir()
    for name, text in files.items():
        (path / name.replace("_", ".")).write_text(text)
    keys = {"dialect": "snowflake", "database": "DB", "schema": "S", "namespace": NAMESPACE}
    return given_source("project", "files", {**keys, "path": str(path)}, Settings())


def history(*texts):
    rows = (
        {"QUERY_ID": f"q{n}", "QUERY_TEXT": text, "SESSION_ID": 1, "START_TIME": at(n).isoformat()}
        for n, text in enumerate(texts)
    )
    return "\n".join(map(json.dumps, rows))


def planned_edges(source, store=None):
    found = set()
    for plan in plan_folder(source, Settings(), workers(), store):
        flows = [each.flow for each in plan.changes.static_lineage + plan.changes.sightings]
        for write in (write for flow in flows if flow for write in flow.writes):
            target = write.target.name
            found |= {(name.name, target) for name in write.sources}
            found |= {(f"{f.source.name}.{f[1]}", f"{target}.{f[2]}") for f in write.columns}
    return found


def copied(source, target):
    return {(f"DB.S.{source}{column}", f"DB.S.{target}{column}") for column in ("", ".ID")}


def test_folder_is_planned_with_no_store_against_its_own_catalog(tmp_path):
    source = folder(
        tmp_path,
        columns_csv=COLUMNS,
        first_sql="create table c as select * from b",
        second_sql="create table b as select * from a",
    )

    assert planned_edges(source) == copied("A", "B") | copied("B", "C")


def test_folder_is_planned_against_a_store_without_writing(tmp_path, store, monkeypatch):
    shop = Warehouse()
    shop.table("a", "id")
    shop.sync(store)
    source = folder(tmp_path, load_sql="create table b as select * from a")
    monkeypatch.setattr(store, "writing", lambda **_: pytest.fail("planning wrote"))

    assert planned_edges(source) == {("DB.S.A", "DB.S.B")}
    assert planned_edges(source, store) == copied("A", "B")
    assert edges(store) == {}


def test_plans_build_on_earlier_batches_as_a_sync_does(tmp_path, store, monkeypatch):
    statements = history(
        "create table b as select * from a",
        "create temp table t as select * from b",
        "create table c as select * from t",
    )
    source = folder(tmp_path, columns_csv=COLUMNS, history_jsonl=statements)
    monkeypatch.setattr(dry_run, "_BATCH_ROWS", 1)
    planned = planned_edges(source, store)
    sync_source(store, source, Settings(), workers())

    assert planned == set(edges(store)) == copied("A", "B") | copied("B", "C")


def test_planning_a_batch_again_gives_the_same_changes():
    shop = Warehouse()
    shop.ran("create table b as select id from a")
    shop.ran("create temp table t as select * from b")
    shop.ran("alter table b add column extra int")
    source = Source(shop.name, SourceSettings(type="snowflake"), shop, NAMESPACE)
    planner = Planner(StateReader(), source, Settings(), workers(), to_micros(at(days=1)))
    batch = [(to_micros(statement.at), statement) for statement in shop.history]
    feed = History("QUERY_HISTORY", lambda _: [])
    first, second = (planner.plan(feed, batch).changes for _ in range(2))

    assert [version.columns for _, version in first.ddl] == [("ID",), ("ID", "EXTRA")]
    # The others mark what was done to tables that may prove to be work tables.
    assert [temp.content is not None for temp in first.temps] == [True, False, False, False]
    assert first == second


def test_warehouse_is_refused_as_a_folder():
    source = Source("prod", SourceSettings(type="snowflake"), Warehouse(), NAMESPACE)

    with pytest.raises(UsageError, match="not files"):
        planned_edges(source)
