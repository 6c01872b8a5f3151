"""A view says nothing false, and says what it leaves out."""

import re

from playwright.sync_api import expect

from collector.store.store import Store
from tests.api.calling import copies
from tests.viewer.test_access import token


def test_a_past_view_shows_the_runs_of_its_time(viewer):
    for past, day in (({"as_of": "2026-03-13"}, 13), ({"run": "load-11"}, 12)):
        viewer.open(asset="orders", jobs=1, **past)
        expect(viewer.summary).to_contain_text(f"2026-03-{day} 01:00 UTC")
        expect(viewer.card("load_orders")).to_be_attached()
        for place in (viewer.summary, viewer.graph):
            expect(place).not_to_contain_text(re.compile("Failed|anomalies"))
        viewer.line("RAW_ORDERS", "load_orders").click()
        expect(viewer.details).to_contain_text(f"Last seen2026-03-{day} 01:00 UTC")
        expect(viewer.details).not_to_contain_text("2026-03-19")
        viewer.select("load_orders")
        expect(viewer.details).to_contain_text(f"StatusSucceededLast run2026-03-{day}")


def test_a_limited_member_is_told_what_is_withheld(viewer_of, own_store, page):
    def shows_no_id():
        assert not re.search(r"restricted:\d", page.get_by_role("main").inner_text())

    viewer = viewer_of(own_store)
    viewer.open(asset="board", upstream=3)
    viewer.sign_in(token(own_store, "member", "DB.S.BOARD")["token"])
    viewer.line("Restricted asset", "BOARD").click()
    expect(viewer.details).to_contain_text("columns, SQL and note are withheld")
    expect(viewer.details).not_to_contain_text("No column lineage")
    viewer.line("Restricted asset", "Restricted asset").first.press("Enter")
    expect(viewer.details).to_contain_text("does not cover either end")
    viewer.click("Jobs")
    viewer.button("Restricted job").first.press("Enter")
    expect(viewer.details).to_contain_text("does not cover this job")

    viewer.open(asset="board", column="total")
    expect(viewer.line("Restricted asset", "DB.S.BOARD.TOTAL")).to_have_text("copied")
    viewer.graph.get_by_title("List the links").click()
    expect(viewer.section("Edges").get_by_role("button")).to_have_count(6)
    shows_no_id()
    for tab in ("Root cause", "Insights"):
        viewer.select("BOARD", tab)
        expect(viewer.details.locator(".entry").first).to_be_visible()
        expect(viewer.details).not_to_contain_text("renamed")
        shows_no_id()


def test_a_hidden_kind_leaves_a_mark_where_it_joins_others(viewer):
    viewer.open(asset="subscriptions", upstream=2, downstream=0, hide_kind="view")
    expect(viewer.button("Hidden by the filter: DB.S.CLEANED")).to_be_visible()
    expect(viewer.card("CLEANED")).to_have_text("")
    expect(viewer.line("LANDING", "CLEANED")).to_be_attached()
    expect(viewer.graph).to_contain_text("The filter hides 1 asset")
    viewer.click("Show every kind")
    expect(viewer.card("CLEANED")).to_contain_text("CLEANED")


def test_an_export_keeps_what_a_closed_group_holds(viewer_of, warehouse, tmp_path):
    copies(warehouse, *(f"hub>t{n}" for n in range(12)), "t10>t11", "t11>far")
    with Store(f"sqlite:///{tmp_path / 'group.db'}") as store:
        warehouse.sync(store)
        viewer = viewer_of(store)
        viewer.open(asset="hub", downstream=2)
        expect(viewer.card("7 more downstream")).to_contain_text("and 1 beyond")
        viewer.click("Export")
        assert viewer.exported("Mermaid").path().read_text().count("-->") == 14


def test_a_hub_past_the_limit_is_counted_and_says_what_is_left_out(
    viewer_of, warehouse, tmp_path, page
):

    copies(warehouse, *(f"hub>t{n}" for n in range(1010)))
    with Store(f"sqlite:///{tmp_path / 'hub.db'}") as store:
        warehouse.sync(store)
        viewer = viewer_of(store)
        viewer.open(asset="hub")
        expect(viewer.summary).to_contain_text("0 upstream · 1,010 downstream")
        viewer.find("nothing")
        expect(page.get_by_role("list", name="Matching nodes")).to_contain_text("11 more assets")
        viewer.click("Export")
        diagram = viewer.exported("Mermaid").path().read_text()
        assert "%% Left out: at least 11 assets past the view's limit" in diagram
        viewer.click("Increase downstream depth")
        expect(viewer.summary).to_contain_text("at least 1,010 downstream")


def test_an_export_is_named_after_the_centre_in_any_script(viewer):
    viewer.open(asset="売上")
    viewer.click("Export")
    assert viewer.exported("CSV").suggested_filename == "DB.S.売上.csv"
