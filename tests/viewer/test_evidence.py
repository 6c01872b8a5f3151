"""Evidence and SQL that say whose and when they are, a PostgreSQL store, and a busy server."""

import pytest
from playwright.sync_api import expect

from collector.model.records import Job
from tests.harness import Warehouse, at, edges, pairs


@pytest.fixture
def busy_store(empty_store):
    """120 jobs write B from A. The last has run twice, for two people."""
    store, warehouse = empty_store("postgres"), Warehouse()
    warehouse.table("a", "id")
    warehouse.table("b", "id")
    load = "insert into b select id from a"
    for number in range(120):
        warehouse.ran(load, job=Job(f"job_{number}", "airflow"), user="FIRST")
    warehouse.ran(load, at(days=2), job=Job("job_119", "airflow"), user="SECOND")
    warehouse.sync(store)
    return store


def test_evidence_is_paged_and_edits_work_on_postgres(viewer_of, busy_store, page):
    viewer = viewer_of(busy_store)
    viewer.open(asset="b")
    viewer.line("A", "B").click()
    evidence = viewer.section("Evidence")
    latest = evidence.get_by_role("listitem").first
    expect(latest).to_contain_text("Last seen2026-03-03 00:00 UTCLast userSECOND")
    for shown in (10, 50, 100):
        expect(evidence).to_contain_text(f"The latest {shown} of 120 pieces")
        viewer.click("Show more", evidence)
    expect(evidence.get_by_role("listitem")).to_have_count(120)
    expect(evidence.get_by_role("status")).to_have_count(0)

    viewer.click("Delete edge")
    viewer.click("Delete")
    viewer.shows("B")
    viewer.click("Undo")
    viewer.shows("A", "B")
    assert pairs(busy_store) == {"A>B", "A.ID>B.ID"}


def test_a_busy_server_is_reported_and_asked_again(viewer_of, own_store, page):
    edge_id = edges(own_store)["DB.S.MONTHLY", "DB.S.BOARD"]["id"]
    busy = {
        "status": 503,
        "headers": {"Retry-After": "0"},
        "json": {"detail": "the server is busy"},
    }
    page.route(f"**/edges/{edge_id}*", lambda route: route.fulfill(**busy))
    viewer = viewer_of(own_store)
    viewer.open(asset="board", details=f"edge:{edge_id}")
    expect(viewer.details.get_by_role("alert")).to_contain_text("The server is busy")
    viewer.shows("MONTHLY", "BOARD")
    page.unroute_all()
    viewer.click("Try again")
    expect(viewer.section("Evidence")).to_contain_text("insert into board")


def test_a_failed_job_keeps_the_sql_of_an_earlier_run_apart(viewer, page):
    viewer.open(asset="orders", jobs=1)
    viewer.select("load_orders")
    sql = viewer.section("SQL")
    expect(sql).to_contain_text("The SQL that failed is not kept")
    expect(sql.locator("pre")).to_be_hidden()
    sql.get_by_text("SQL that last succeeded, on 2026-03-19 01:00 UTC").click()
    expect(sql.locator("pre")).to_be_visible()
