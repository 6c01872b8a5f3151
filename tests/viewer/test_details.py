import csv
import json

from playwright.sync_api import expect

from tests.harness import Warehouse, at
from tests.viewer.estate import HOSTILE, LOAD, LONG


def test_a_table_has_an_overview_impact_root_cause_and_insights(viewer):
    viewer.open(asset="daily")
    viewer.select("DAILY")
    expect(viewer.details).to_contain_text("Ownerfinance")
    expect(viewer.section("Written by")).to_contain_text("build_daily")

    def tab(name):
        viewer.details.get_by_role("tab", name=name).click()
        return viewer.details.get_by_role("tabpanel", name=name)

    tab("Impact")
    expect(viewer.section("Dashboards")).to_contain_text("Revenue")
    expect(viewer.section("Tables and views")).to_contain_text("DAILYMONTHLYBOARD")
    expect(tab("Root cause")).to_contain_text("disk full")
    tab("Insights").get_by_role("button", name="edges").first.click()
    expect(viewer.section("Edges")).to_contain_text("DB.S.ORDERS")


def test_the_schema_shows_its_changes(viewer_of, own_store):
    later = Warehouse()
    later.table("audit", "id:TEXT seen_at:DATE")
    later.sync(own_store, now=at(days=21))
    viewer = viewer_of(own_store, now=at(days=21))
    viewer.open(asset="audit")
    viewer.select("AUDIT", "Schema")
    expect(viewer.section("Columns").get_by_role("listitem")).to_have_count(2)
    expect(viewer.section("Schema changes")).to_contain_text("Added SEEN_AT")
    expect(viewer.section("Schema changes")).to_contain_text("Changed ID NUMBER → TEXT")


def test_a_job_shows_its_owner_last_run_ends_and_link(viewer):
    viewer.open(asset="orders", jobs=1)
    viewer.select("load_orders")
    expect(viewer.details).to_contain_text("KindAirflowOwneringestStatusFailed")
    expect(viewer.details).to_contain_text("Last run2026-03-20 01:00 UTC")
    expect(viewer.details).to_contain_text("disk full")
    expect(viewer.section("Inputs")).to_contain_text("DB.S.RAW_ORDERS")
    expect(viewer.section("Outputs")).to_contain_text("DB.S.ORDERS")
    expect(viewer.section("Analysis")).to_contain_text("Complete")
    expect(viewer.details.get_by_role("link", name="Open job")).to_have_attribute("href", LOAD.url)
    viewer.button("Show only this run").last.click()
    viewer.shows("RAW_ORDERS", "load_orders", "ORDERS")


def test_a_line_shows_its_evidence_and_leads_to_its_sync(viewer, page):
    viewer.open(asset="daily")
    viewer.line("ORDERS", "DAILY").click()
    for said in (
        "RelationQUERY_HISTORY",
        "First seen2026-03-11 02:00 UTC",
        "Last seen2026-03-20 02:00 UTC",
        "where o.status = ?",
    ):
        expect(viewer.section("Evidence")).to_contain_text(said)
    expect(viewer.section("Columns")).to_contain_text("CUSTOMER BUYERrenamed")
    expect(viewer.section("Used to join, filter, group or sort")).to_contain_text("STATUS Filter")

    page.get_by_role("link", name="Sync 1").click()
    expect(page.get_by_role("list", name="Problems")).to_contain_text("insert into daily selekt")


def test_an_export_holds_the_edges_in_view_and_no_others(viewer):
    def exported(name):
        return viewer.exported(name).path().read_text()

    viewer.open(asset="board", hide_kind="external")
    viewer.click("Expand upstream to the end: DB.S.MONTHLY")
    viewer.shows("RAW_ORDERS", "ORDERS", "LEGACY", "DAILY", "MONTHLY", "BOARD")
    viewer.click("Export")
    edges = [json.loads(line) for line in exported("JSON Lines").splitlines()]
    sources = {edge["source"]["name"].removeprefix("DB.S.") for edge in edges}
    assert sources == {"RAW_ORDERS", "ORDERS", "LEGACY", "DAILY", "MONTHLY"}
    assert any(edge["target"].get("column") == "BUYER" for edge in edges)
    assert len(list(csv.DictReader(exported("CSV").splitlines()))) == len(edges)
    for name in ("Mermaid", "DOT", "OpenLineage"):
        text = exported(name)
        assert "RAW_ORDERS" in text
        assert "DAILY_VIEW" not in text


def test_markup_in_names_and_sql_stays_text(viewer, page):
    name, long = f"DB.S.{HOSTILE}", f"DB.{LONG}.{LONG}"
    viewer.open(asset=name, jobs=1)
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page).to_have_title(f"{name} · Lineage")
    viewer.select("<script>alert(2)</script>")
    expect(viewer.section("SQL")).to_contain_text(f'upper("<B>X</B>") from "{HOSTILE}"')
    expect(viewer.details.get_by_role("link", name="Open job")).to_have_count(0)
    viewer.select(name, "Schema")
    viewer.details.get_by_title("Trace <B>X</B>").click()
    expect(viewer.line(f"{name}.<B>X</B>", f"{long}.{LONG}")).to_be_attached()
    expect(page.locator("main :is(img, script, b)")).to_have_count(0)


def test_long_names_stay_inside_their_cards_and_panels(viewer, page):
    name = f"DB.{LONG}.{LONG}"
    viewer.open(asset=name)
    viewer.click(f"Columns of {name}")
    viewer.select(name)
    expect(viewer.section("Written by")).to_be_visible()
    spills = "element => element.scrollWidth > element.clientWidth + 1"
    boxes = ".card-head, .card-columns, .panel-body, .panel-head, .search-results, .heading, html"
    assert not any(box.evaluate(spills) for box in page.locator(boxes).all())
