"""Names can be read and told apart, and nothing that matters is out of sight without a sign."""

from playwright.sync_api import expect

from tests.viewer.estate import CHAIN, REGIONS
from tests.viewer.test_access import token

LAPTOP = {"width": 1280, "height": 720}
IS_CUT = "e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1"
PIXELS = """e => parseFloat(getComputedStyle(e).fontSize)
    * e.getBoundingClientRect().width / e.offsetWidth"""


def none_is_cut(names):
    return not any(name.evaluate(IS_CUT) for name in names.all())


def test_names_that_differ_in_the_middle_can_be_told_apart(viewer, page):
    viewer.open(asset="売上")
    viewer.click("Columns of DB.S.売上")
    page.get_by_role("searchbox", name="Search tables").fill("fct_orders")
    for region in REGIONS:
        name = f"FCT_ORDERS_{region}_DAILY_SNAPSHOT"
        expect(viewer.card(name).locator(".last-part")).to_have_text(name)
        expect(viewer.search).to_contain_text(name)
        expect(viewer.card(f"{'PREFIX_' * 5}{region}{'_SUFFIX' * 5}")).to_contain_text(region)
        expect(viewer.card("DB.S.売上").get_by_role("list")).to_contain_text(region)
    expect(viewer.card("DB.S.IN/OUT").locator(".last-part")).to_have_text("IN/OUT")
    names = page.locator(".name, .column-name")
    assert none_is_cut(names)
    for _ in range(3):
        viewer.click("Zoom out")
    expect(page.locator(".canvas.far")).to_be_attached()
    assert none_is_cut(names)
    viewer.click("Compact")
    expect(page.locator(".canvas.compact")).to_be_attached()
    assert none_is_cut(names)


def test_a_long_chain_opens_whole_and_readable_on_a_laptop(viewer, page):
    page.set_viewport_size(LAPTOP)
    viewer.open(asset="kpis", upstream=7)
    viewer.shows(*CHAIN, "CAMPAIGNS")
    viewer.until(lambda: all(map(viewer.is_in_sight, CHAIN)))
    lefts = [viewer.box(name)["x"] for name in CHAIN]
    assert lefts == sorted(set(lefts))
    assert min(name.evaluate(PIXELS) for name in viewer.graph.locator(".last-part").all()) >= 10
    assert none_is_cut(viewer.graph.locator(".name"))
    expect(viewer.line("COHORTS", "KPIS")).to_be_visible()


def test_a_failure_off_screen_has_a_sign_that_leads_to_it(viewer, page):
    page.set_viewport_size({"width": 1000, "height": 720})
    viewer.open(asset="board", movement=1)
    expect(viewer.graph).to_contain_text("off screen")
    assert not viewer.is_in_sight("load_orders")
    viewer.click("Failed load_orders")
    viewer.until(lambda: viewer.is_in_sight("load_orders"))
    viewer.click("Fit to screen")
    expect(viewer.graph).not_to_contain_text("off screen")


def test_the_line_that_closes_a_cycle_passes_behind_no_card(viewer, page):
    viewer.open(asset="subscriptions", upstream=4, downstream=4)
    expect(viewer.line("FUNNEL", "SUBSCRIPTIONS")).to_be_visible()
    covered = """paths => paths.some(path => Array.from({ length: 99 }).some((_, step) => {
        const { x, y } = path.getPointAtLength(path.getTotalLength() * (step + 1) / 100)
            .matrixTransform(path.getScreenCTM());
        return [...document.querySelectorAll(".card")].map(card => card.getBoundingClientRect())
            .some(box => box.left + 1 < x && x < box.right - 1 && box.top < y && y < box.bottom);
    }))"""
    assert not page.locator(".line-stroke").evaluate_all(covered)


def test_the_page_is_no_wider_than_a_phone(viewer_of, own_store, page):
    page.set_viewport_size({"width": 360, "height": 740})
    viewer = viewer_of(own_store)
    viewer.open(asset="daily")
    viewer.sign_in(token(own_store, "admin")["token"])
    expect(viewer.card("DAILY")).to_be_visible()
    assert none_is_cut(page.locator("html, .top-bar, .heading, .toolbar"))
