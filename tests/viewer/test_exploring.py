import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.api.calling import Api
from tests.harness import NAMESPACE, Warehouse
from tests.openlineage.making import event
from tests.viewer.estate import READERS

RATES = "VENDOR.FX.RATES"
AROUND_DAILY = ("ORDERS", RATES, "LEGACY", "DAILY", "MONTHLY", "DAILY_VIEW", "Revenue")


def overlap(a, b):
    return all(
        a[at] < b[at] + b[size] and b[at] < a[at] + a[size]
        for at, size in (("x", "width"), ("y", "height"))
    )


def test_a_search_opens_the_table_one_step_each_way_with_dashboards_last(viewer, page):
    viewer.open()
    page.get_by_role("searchbox", name="Search tables").fill("daily")
    viewer.search.get_by_role("link", name="DB.S.DAILY", exact=True).click()

    viewer.shows(*AROUND_DAILY)
    expect(viewer.card("DAILY")).to_have_attribute("aria-current", "true")
    expect(viewer.summary).to_contain_text("3 upstream · 3 downstream · 1 external")
    expect(viewer.summary).to_contain_text("usually every day")
    lefts = [viewer.box(name)["x"] for name in ("ORDERS", "DAILY", "MONTHLY", "Revenue")]
    assert lefts == sorted(set(lefts))
    assert not any(overlap(*boxes) for boxes in combinations(map(viewer.box, AROUND_DAILY), 2))
    assert all(map(viewer.is_in_sight, AROUND_DAILY))


def test_search_narrows_by_source_type_and_lineage_and_finds_columns(viewer, page):
    viewer.open()
    results = viewer.search.get_by_role("link")
    viewer.search.get_by_label("Source").select_option("prod")
    viewer.search.get_by_label("Type").select_option("view")
    expect(results).to_have_text(["DB.S.CLEANED", "DB.S.DAILY_VIEW"])
    viewer.search.get_by_label("Type").select_option("")
    page.get_by_role("searchbox").fill("lonely")
    expect(results).to_have_count(2)
    viewer.search.get_by_label("Has lineage").check()
    expect(viewer.search).to_contain_text("Nothing matches “lonely”")

    page.get_by_role("tab", name="Columns").click()
    page.get_by_role("searchbox").fill("buyer")
    page.get_by_role("link", name="DB.S.DAILY.BUYER").click()
    expect(viewer.line("DB.S.ORDERS.CUSTOMER", "DB.S.DAILY.BUYER")).to_be_visible()


def test_the_address_holds_the_view_for_links_and_the_back_button(viewer, page):
    viewer.open(asset="board")
    viewer.click("Increase upstream depth")
    viewer.shows("DAILY", "MONTHLY", "BOARD")
    viewer.click("Compact")
    viewer.select("MONTHLY", "Impact")

    page.reload()
    viewer.shows("DAILY", "MONTHLY", "BOARD")
    expect(viewer.button("Compact")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("tabpanel", name="Impact")).to_contain_text("BOARD")
    page.go_back()
    expect(viewer.button("Compact")).to_have_attribute("aria-pressed", "false")
    page.go_back()
    viewer.shows("MONTHLY", "BOARD")


def test_an_edge_node_expands_one_step_or_to_the_end(viewer, page):
    viewer.open(asset="board")
    viewer.click("Expand upstream one step: DB.S.MONTHLY")
    viewer.shows("DAILY", "MONTHLY", "BOARD")
    viewer.click("Expand upstream to the end: DB.S.DAILY")
    whole = ("RAW_ORDERS", "ORDERS", RATES, "LEGACY", "DAILY", "MONTHLY", "BOARD")
    viewer.shows(*whole)
    page.reload()
    viewer.shows(*whole)
    # Of DAILY's three readers, one is on screen.
    expect(viewer.button("Expand downstream one step: DB.S.DAILY")).to_have_text("+2")
    viewer.click("Collapse upstream: DB.S.MONTHLY")
    viewer.shows("MONTHLY", "BOARD")


def test_siblings_and_jobs_can_be_shown_and_a_job_can_be_the_centre(viewer, page):
    viewer.open(asset="monthly", downstream=0)
    viewer.click("Siblings")
    viewer.shows("DAILY", "MONTHLY", "DAILY_VIEW", "Revenue")
    viewer.click("Siblings")
    viewer.click("Jobs")
    viewer.shows("DAILY", "close_month", "MONTHLY")

    viewer.select("close_month")
    page.get_by_role("link", name="Centre here").click()
    expect(viewer.card("close_month")).to_have_attribute("aria-current", "true")
    expect(page.get_by_role("heading", level=1)).to_have_text("close_month")
    viewer.card("DAILY").dblclick(position={"x": 60, "y": 20})
    expect(page.get_by_role("heading", level=1)).to_have_text("DB.S.DAILY")


def test_lines_and_cards_can_be_read_at_a_glance(viewer, page):
    viewer.open(asset="daily", upstream=2)
    expect(viewer.line("ORDERS", "DAILY")).to_have_accessible_name(
        re.compile("^Observed line .*: 3 columns, collected$")
    )
    expect(viewer.line("DAILY", "DAILY_VIEW")).to_have_accessible_name(re.compile("^Derived"))
    expect(page.locator(".line.derived .line-stroke")).to_have_css("stroke-dasharray", "6px, 5px")
    expect(page.locator(".line.superseded")).to_have_css("opacity", "0.35")
    expect(viewer.card("ORDERS")).to_contain_text("Failed3 anomalies")
    expect(viewer.card("MONTHLY")).to_contain_text("OverdueClean")
    expect(viewer.card("DAILY").get_by_role("img", name="Quality not checked")).to_be_visible()
    expect(page.get_by_role("list", name="Legend")).to_contain_text("ObservedDerivedSuperseded")

    expect(viewer.card(RATES)).to_have_css("outline-style", "dashed")
    expect(viewer.card("ORDERS")).to_have_css("outline-style", "solid")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    viewer.click("Copy name", viewer.card(RATES))
    viewer.until(lambda: page.evaluate("navigator.clipboard.readText()") == RATES)

    viewer.filter("Lines", "Superseded")
    expect(viewer.card("LEGACY")).to_have_count(0)


def test_hovering_lights_the_whole_path_and_nothing_else(viewer):
    viewer.open(asset="daily", upstream=2, downstream=2)
    viewer.card("MONTHLY").hover()
    for name in ("DAILY_VIEW", "Revenue"):
        expect(viewer.card(name)).not_to_have_css("opacity", "1")
    for name in ("RAW_ORDERS", "ORDERS", "DAILY", "BOARD"):
        expect(viewer.card(name)).to_have_css("opacity", "1")
    viewer.summary.hover()
    expect(viewer.card("Revenue")).to_have_css("opacity", "1")


def test_cards_can_be_dragged_and_the_camera_moved(viewer, page):
    def drag(x, y, down):
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x, y + down, steps=8)
        page.mouse.up()

    def drop():
        return viewer.box("BOARD")["y"] - viewer.box("MONTHLY")["y"]

    viewer.open(asset="board")
    viewer.until(lambda: viewer.is_in_sight("BOARD") and viewer.box("BOARD")["y"] > 300)
    first = viewer.box("BOARD")
    drag(first["x"] + 90, first["y"] + 20, 200)
    viewer.until(lambda: drop() > 100)
    expect(viewer.details).to_have_count(0)
    viewer.click("Re-layout")
    viewer.until(lambda: drop() == 0)

    drag(first["x"], 200, 600)
    viewer.until(lambda: not viewer.is_in_sight("BOARD"))
    viewer.click("Focus")
    viewer.until(lambda: viewer.is_in_sight("BOARD"))
    viewer.click("Zoom out")
    viewer.until(lambda: viewer.box("BOARD")["width"] < first["width"])
    viewer.click("Fit to screen")
    viewer.until(lambda: viewer.box("BOARD") == pytest.approx(first, abs=1))


def test_many_neighbours_collapse_and_what_is_past_the_limit_is_counted(viewer, page):
    viewer.open(asset="hub")
    viewer.shows("HUB", *(f"DB.READERS.R{n}" for n in range(5)), f"{READERS - 5} more downstream")
    expect(viewer.summary).to_contain_text(f"0 upstream · {READERS} downstream")
    expect(viewer.graph).not_to_contain_text("hidden")
    viewer.find("r299")
    expect(viewer.details).to_contain_text("DB.READERS.R299")
    viewer.until(lambda: viewer.is_in_sight("DB.READERS.R299"))

    viewer.click("Fit to screen")
    viewer.click("Show all", viewer.graph)
    expect(viewer.cards).to_have_count(250)
    expect(viewer.graph).to_contain_text(f"{READERS + 1 - 250} more cards are hidden")


def test_a_group_counts_what_lies_beyond_it_and_gives_up_its_members(viewer):
    viewer.open(asset="summit", upstream=2)
    expect(viewer.card("7 more upstream")).to_contain_text("and 1 beyond")
    expect(viewer.card("SPUR")).to_have_count(0)
    viewer.select("7 more upstream")
    viewer.details.get_by_role("button", name="DB.READERS.R11").click()
    expect(viewer.card("6 more upstream")).to_be_attached()
    expect(viewer.line("SPUR", "DB.READERS.R11")).to_be_attached()


def test_the_complete_movement_shows_every_hop_and_filters_by_kind(viewer):
    tables = ("RAW_ORDERS", "ORDERS", RATES, "LEGACY", "DAILY", "MONTHLY", "BOARD")
    viewer.open(asset="board")
    viewer.click("Complete movement")
    for name in (*tables, "load_orders", "build_daily", "close_month"):
        expect(viewer.card(name)).to_be_attached()
    expect(viewer.card("load_orders")).to_contain_text("Failed")
    expect(viewer.card("close_month")).to_contain_text("Overdue")

    viewer.filter("Nodes", "Job")
    viewer.shows(*tables)
    viewer.filter("Nodes", "External")
    viewer.shows(*(name for name in tables if name != RATES))
    viewer.filter("Lines", "Observed")
    viewer.shows("BOARD")
    expect(viewer.graph).to_contain_text("No lineage passes these filters")


def test_the_graph_can_be_limited_to_a_date_or_a_run(viewer, page):
    viewer.open(asset="daily")
    viewer.click("Filters")
    page.get_by_label("As of date").fill("2026-03-02")
    expect(viewer.card("ORDERS")).to_have_count(0)
    expect(viewer.line("LEGACY", "DAILY")).to_have_accessible_name(re.compile("^Observed"))
    viewer.click("Clear filters")
    page.get_by_label("One run").select_option("daily-19")
    viewer.shows("ORDERS", RATES, "DAILY")
    page.keyboard.press("Escape")
    viewer.click("Show all runs")
    viewer.shows(*AROUND_DAILY)


def test_the_keyboard_alone_is_enough(viewer, page):
    viewer.open()
    expect(viewer.search).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("monthly")
    page.keyboard.press("Enter")
    viewer.shows("DAILY", "MONTHLY", "BOARD")

    page.keyboard.press("c")
    page.keyboard.press("ArrowRight")
    expect(viewer.button("DB.S.BOARD")).to_be_focused()
    page.keyboard.press("Enter")
    expect(viewer.details.get_by_role("heading", level=2)).to_have_text("DB.S.BOARD")
    page.keyboard.press("Escape")
    expect(viewer.details).to_have_count(0)
    expect(viewer.button("DB.S.BOARD")).to_be_focused()


def test_namesakes_loaders_and_links_inside_a_table_can_be_told_apart(viewer_of, own_store, page):
    dev = Warehouse(name="dev", namespace="snowflake://acme-dev")
    dev.table("board", "a b c")
    dev.ran("update board set b = a")
    dev.ran("update board set c = b * 2")
    dev.sync(own_store)
    api, twin = Api(own_store), {"name": "DB.S.BOARD", "namespace": dev.info.namespace}
    api.link({"name": "board", "namespace": NAMESPACE}, twin)
    api.call("POST", "lineage", event([], [twin], "FAIL", job="from_api"))
    viewer = viewer_of(own_store)

    viewer.open(asset="board", namespace=dev.info.namespace, jobs=1)
    expect(viewer.line("BOARD", "BOARD")).to_be_attached()
    expect(viewer.card("from_api")).to_contain_text("Failed")
    expect(viewer.summary).to_contain_text("snowflake://acme-dev")
    page.get_by_role("searchbox", name="Search tables").fill("s.board")
    for account in ("acme-dev", "acme-prod"):
        for place in (viewer.graph, viewer.search):
            expect(place).to_contain_text(f"{account} · DB.S.BOARD")

    viewer.open(asset="board", namespace=dev.info.namespace, column="c")
    links = (viewer.line(f"DB.S.BOARD.{a}", f"DB.S.BOARD.{b}") for a, b in ("AB", "BC"))
    assert not overlap(*(link.bounding_box() for link in links))
