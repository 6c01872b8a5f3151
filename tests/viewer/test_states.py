"""Empty, loading and failed; behind and partial; light and dark."""

from playwright.sync_api import expect

from collector.model.connector import ConnectorError
from collector.model.plugin import History
from collector.store.store import Store
from tests.harness import Warehouse, at


def test_an_empty_store_says_how_to_fill_it(viewer_of, tmp_path, page):
    with Store(f"sqlite:///{tmp_path / 'empty.db'}") as store:
        viewer_of(store).open()
        expect(page.get_by_role("main")).to_contain_text("No lineage yet")
        page.get_by_role("link", name="Syncs").click()
        expect(page.get_by_role("main")).to_contain_text("Nothing has been collected yet")


def test_a_wrong_or_ambiguous_name_offers_what_was_meant(viewer, page):
    main = page.get_by_role("main")
    viewer.open(asset="montly")
    expect(main.get_by_role("alert")).to_contain_text("No asset is named montly")
    main.get_by_role("link", name="DB.S.MONTHLY").click()
    viewer.shows("DAILY", "MONTHLY", "BOARD")

    viewer.open(asset="lonely")
    main.get_by_role("link", name="OTHER.S.LONELY").click()
    viewer.shows("OTHER.S.LONELY")
    expect(viewer.graph).to_contain_text("No lineage is known for this asset")


def test_a_mangled_address_still_opens(viewer):
    junk = {"upstream": "-3", "downstream": "999", "expand": ["x", "upstream:1:404"], "open": "0"}
    viewer.open(asset="monthly", details="edge:nope", tab="?", column="gone", show="y", **junk)
    viewer.shows("DAILY", "MONTHLY", "BOARD")
    expect(viewer.details.get_by_role("alert")).to_be_visible()
    expect(viewer.graph).to_contain_text("has no known column gone")


def test_a_busy_server_is_asked_again_when_it_says(viewer, page):
    busy = {"status": 503, "headers": {"Retry-After": "1"}, "json": {"detail": "busy"}}
    page.route("**/graph?*", lambda route: route.fulfill(**busy), times=1)
    viewer.open(asset="board")
    viewer.shows("MONTHLY", "BOARD")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_slow_then_lost_request_is_shown_and_can_be_tried_again(viewer, page):
    waiting = []
    page.route("**/graph?*", lambda route: waiting.append(route), times=1)
    viewer.open(asset="board")
    expect(page.get_by_role("main")).to_contain_text("Loading lineage")
    viewer.until(lambda: waiting)
    waiting[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
    viewer.click("Try again")
    viewer.shows("MONTHLY", "BOARD")


class HalfGranted(Warehouse):
    def feeds(self):
        def refuse(_):
            raise ConnectorError("not granted", remedy="GRANT MONITOR")

        yield from super().feeds()
        yield History("TASK_HISTORY", refuse)


def test_a_banner_warns_of_collection_that_is_behind_or_partial(viewer_of, own_store, page):
    second = HalfGranted(name="second")
    second.table("extra", "id")
    second.sync(own_store, now=at(days=23))
    viewer_of(own_store, now=at(days=23)).open()
    banner = page.get_by_role("status", name="Collection")
    expect(banner).to_contain_text("prod is 3 days behind")
    expect(banner).to_contain_text("the last sync of second was partial")

    banner.get_by_role("link").click()
    fault = "TASK_HISTORY could not be read: not grantedGRANT MONITOR"
    expect(page.get_by_role("article", name="second")).to_contain_text(fault)
    prod = page.get_by_role("article", name="prod")
    expect(prod).to_contain_text("Lag3 days")
    prod.get_by_role("button", name="See the rows and what to do").click()
    expect(page.get_by_role("list", name="Problems")).to_contain_text("Parse error")


def test_the_theme_follows_the_system_until_one_is_chosen(viewer, page):
    light, dark = "rgb(246, 247, 250)", "rgb(14, 16, 22)"
    body = page.locator("body")
    page.emulate_media(color_scheme="dark")
    viewer.open(asset="board")
    viewer.shows("MONTHLY", "BOARD")
    expect(page.get_by_role("status", name="Collection")).to_have_count(0)
    expect(body).to_have_css("background-color", dark)
    viewer.click("Use the light theme")
    page.reload()
    expect(body).to_have_css("background-color", light)
