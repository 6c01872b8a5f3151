"""What every warehouse connector collects, through its real driver and real syncs."""

import re
from datetime import timedelta

import pytest

from connectors.markers import OWN_TAG
from tests.connectors.contract.pipeline import (
    ARCHIVED,
    GRAPH,
    VIEW_EDGES,
    add_catalog,
    ago,
    archiving,
    nightly_run,
)
from tests.connectors.contract.standin import PAGE_ROWS
from tests.connectors.contract.syncing import kinds
from tests.harness import facts


@pytest.fixture(autouse=True)
def catalog(stand_in):
    add_catalog(stand_in)


def test_one_pipeline_gives_one_graph_and_replay_changes_nothing(stand_in, collector):
    run = nightly_run(stand_in)
    stand_in.add_history(run[::-1])
    stand_in.add_native(run)
    report = collector.sync()

    graph = collector.edges()
    total = graph["stg.orders.amount > mart.sales.total"]
    assert set(graph) == GRAPH
    assert (total["transformation"], total["count"]) == ("aggregation", 1)
    assert (stand_in.history_relation, "model.shop.sales") in {
        (evidence["relation"], evidence["job"]) for evidence in total["evidence"]
    }
    assert not graph["raw.orders > stg.orders"]["observed"]
    assert (report["problems"], report["disagreements"]["executions"]) == ([], 0)

    def history():
        return {ends: edge for ends, edge in facts(collector.store).items() if edge["observed"]}

    before = history()
    collector.sync(since=ago(days=1))
    assert history() == before


def test_late_native_rows_meet_the_parsed_edge_and_store_no_temporary_name(stand_in, collector):
    if not stand_in.has_native_lineage:
        pytest.skip("this warehouse keeps no lineage by statement")
    run = nightly_run(stand_in)
    stand_in.add_history(run)
    collector.sync()
    stand_in.add_native(run)
    collector.sync()

    graph = collector.edges()
    assert set(graph) == GRAPH
    for ends in ("mart.sales > mart.top", "mart.sales.country > mart.top.country"):
        assert kinds(graph[ends]) == {"query_history", "native_lineage"}
        assert graph[ends]["count"] == 1
    assert collector.rows("SELECT name FROM assets WHERE lower(name) LIKE '%joined%'") == []


def test_a_disagreement_with_the_warehouse_is_reported(stand_in, collector):
    if not stand_in.has_native_lineage:
        pytest.skip("this warehouse keeps no lineage by statement")
    execution = archiving()
    stand_in.add_history([execution])
    stand_in.add_native([archiving(flows=(execution.flows[0]._replace(source_column="id"),))])
    assert collector.sync()["disagreements"]["executions"] == 1


def test_every_page_is_read(stand_in, collector):
    rows = 2 * PAGE_ROWS + 50
    stand_in.add_history([archiving(f"q{n}") for n in range(rows)])
    collector.sync()
    assert collector.edges()[ARCHIVED]["count"] == rows


def test_late_rows_and_long_jobs_are_found_behind_the_cursor(stand_in, collector):
    stand_in.add_history([archiving("prompt", ended=ago(minutes=5))])
    collector.sync()
    late = archiving("late", ended=ago(minutes=10))
    stand_in.add_history([late, archiving("long", ended=ago(minutes=2), took=timedelta(hours=20))])
    collector.sync()

    edge = collector.edges()[ARCHIVED]
    assert (edge["count"], edge["first_seen"]) == (3, f"{late.ended:%Y-%m-%dT%H:%M:%SZ}")


def test_a_failed_statement_gives_a_failed_run_and_no_edge(stand_in, collector):
    tags = {"dag_id": "nightly", "task_id": "archive", "run_id": "r1", "owner": "finance"}
    stand_in.add_history([archiving(tags=tags, error="Division by zero")])
    collector.sync()

    assert set(collector.edges()) == VIEW_EDGES
    runs = "SELECT name, owner, run_id, status, error FROM runs JOIN jobs ON jobs.id = job_id"
    assert collector.rows(runs) == [
        ("nightly.archive", "finance", "r1", "failed", "Division by zero")
    ]


def test_our_queries_are_tagged_ignored_and_do_not_grow_with_the_catalog(stand_in, collector):
    for number in range(30):
        stand_in.add_table(f"shop.raw.t{number}", ["id"])
    stand_in.add_history([archiving(tags={OWN_TAG: "sync"})])
    collector.sync()

    queries = stand_in.queries()
    assert set(collector.edges()) == VIEW_EDGES
    assert 0 < len(queries) < 30
    assert all(query.tagged for query in queries)
    assert not any(re.search(r"(?i)select\s+(\w+\.)?\*", query.sql) for query in queries)


def test_a_cursor_older_than_the_retention_is_a_gap(stand_in, collector):
    collector.sync()
    with collector.store.writing() as db:
        db.connection.exec_driver_sql("UPDATE cursors SET start = 0, position = 1")

    notices = collector.sync(slice="400d")["notices"]
    assert (stand_in.history_relation, "history_gap") in {
        (notice["relation"], notice["code"]) for notice in notices
    }
