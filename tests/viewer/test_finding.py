"""Searching, and keeping one's place: the focus, the back button and saved links."""

from playwright.sync_api import expect

from tests.api.calling import Api
from tests.harness import Warehouse, at

RATES = "VENDOR.FX.RATES"


def test_one_search_covers_tables_columns_and_jobs(viewer, page):
    def listed(scope):
        return viewer.search.get_by_role("list", name=scope).get_by_role("link")

    viewer.open()
    box = page.get_by_role("searchbox")
    box.fill("month")
    expect(listed("Tables")).to_have_text(["DB.S.MONTHLY"])
    expect(listed("Jobs").first).to_contain_text("close_month")
    box.fill("customer")
    expect(listed("Columns")).to_have_count(2)
    box.fill("id")
    viewer.click("More columns")
    expect(listed("Columns")).to_have_count(50)
    viewer.click("Show more")
    expect(listed("Columns")).to_have_count(100)

    page.get_by_role("tab", name="All").click()
    box.fill("s.daily.buyer")
    page.keyboard.press("Enter")
    expect(viewer.line("DB.S.ORDERS.CUSTOMER", "DB.S.DAILY.BUYER")).to_be_visible()


def test_a_tag_leads_to_the_column_that_has_it(viewer_of, own_store, page):
    Api(own_store).post("tags", name="orders.customer", tag="pii")
    viewer = viewer_of(own_store)
    viewer.open()
    page.get_by_role("searchbox").fill("pii")
    viewer.search.get_by_role("link", name="pii on DB.S.ORDERS.CUSTOMER").click()
    expect(viewer.line("DB.S.ORDERS.CUSTOMER", "DB.S.DAILY.BUYER")).to_be_visible()


def test_a_node_found_beyond_a_group_comes_with_its_path(viewer):
    viewer.open(asset="summit", upstream=2)
    viewer.find("spur")
    expect(viewer.line("SPUR", "DB.READERS.R11")).to_be_attached()
    expect(viewer.line("DB.READERS.R11", "SUMMIT")).to_be_attached()
    expect(viewer.card("6 more upstream")).to_be_attached()


def test_the_focus_stays_near_a_button_that_goes_away(viewer, page):
    def press(name, within=None):
        viewer.button(name, within).press("Enter")

    viewer.open(asset="board")
    press("Expand upstream to the end: DB.S.MONTHLY")
    expect(viewer.card("RAW_ORDERS")).to_be_attached()
    expect(viewer.button("DB.S.MONTHLY")).to_be_focused()
    press("DB.S.DAILY")
    press("Close details")
    expect(viewer.button("DB.S.DAILY")).to_be_focused()
    viewer.line("MONTHLY", "BOARD").press("Enter")
    page.keyboard.press("d")
    page.keyboard.press("Escape")
    expect(viewer.line("MONTHLY", "BOARD")).to_be_focused()

    viewer.open(asset="summit")
    press("Show all", viewer.graph)
    expect(viewer.button("DB.READERS.R5")).to_be_focused()


def test_back_undoes_a_step_inside_the_panel(viewer, page):
    viewer.open(asset="daily")
    viewer.select("DAILY")
    viewer.section("Written by").get_by_role("button", name="build_daily").click()
    expect(viewer.section("Inputs")).to_be_visible()
    page.go_back()
    expect(viewer.details.get_by_role("heading", level=2)).to_have_text("DB.S.DAILY")


def test_a_new_centre_keeps_the_filters(viewer, page):
    viewer.open(asset="monthly", hide_kind="external", hide_origin="manual")
    viewer.card("DAILY").dblclick(position={"x": 60, "y": 20})
    expect(page.get_by_role("heading", level=1)).to_have_text("DB.S.DAILY")
    expect(viewer.button("Filters")).to_contain_text("2")
    expect(viewer.card(RATES)).to_have_count(0)


def test_choosing_among_namesakes_keeps_the_column(viewer, page):
    for link in ({"asset": "lonely", "column": "id"}, {"asset": "lonely.id"}):
        viewer.open(**link)
        page.get_by_role("main").get_by_role("link", name="OTHER.S.LONELY").click()
        expect(viewer.button("ID")).to_have_attribute("aria-pressed", "true")


def test_a_saved_link_outlives_the_listing_of_its_tables(viewer_of, own_store, page):
    later = Warehouse(name="vendor")
    later.ran("insert into vendor.fx.rates select * from vendor.fx.quotes")
    later.sync(own_store, now=at(days=20))
    viewer = viewer_of(own_store)
    viewer.open(asset="daily", downstream=0)
    viewer.click(f"Expand upstream one step: {RATES}")
    viewer.click(f"Columns of {RATES}")
    expect(viewer.card("VENDOR.FX.QUOTES")).to_be_attached()
    saved = page.url

    later.table("vendor.fx.rates", "day rate")
    later.sync(own_store, now=at(days=20, hours=1))
    page.goto(saved)
    expect(viewer.card(RATES)).to_have_css("outline-style", "solid")
    expect(viewer.card("VENDOR.FX.QUOTES")).to_be_attached()
    expect(viewer.button("RATE", viewer.card(RATES))).to_be_visible()
