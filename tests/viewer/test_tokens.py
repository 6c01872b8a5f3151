"""The page of tokens, and signing out."""

from playwright.sync_api import expect

from tests.viewer.driving import Viewer
from tests.viewer.test_access import token


def test_an_admin_makes_and_revokes_tokens_and_no_one_else_does(viewer_of, own_store, page):
    def create(name, patterns=None):
        viewer.click("New token")
        page.get_by_label("Name", exact=True).fill(name)
        if patterns:
            page.get_by_label("Name patterns").fill(patterns)
        viewer.click("Create token")
        secret = page.locator(".secret code").inner_text()
        viewer.click("Done")
        return secret

    viewer = viewer_of(own_store)
    viewer.open(page="tokens")
    expect(page.get_by_role("main")).to_contain_text("There are no tokens yet")
    create("platform")
    expect(page.get_by_role("banner")).to_contain_text("platformAdmin")
    secret = create("finance", "DB.S.MONTHLY\n\nDB.S.BOARD\n")
    create("leaver")
    rows = page.get_by_role("row")
    expect(rows.filter(has_text="finance")).to_contain_text("MemberDB.S.MONTHLY, DB.S.BOARD")
    assert secret not in page.content()

    viewer.click("Revoke", rows.filter(has_text="leaver"))
    viewer.click("Revoke token")
    expect(rows.filter(has_text="leaver")).to_contain_text("Revoked 2026-03-21")
    viewer.click("Revoke", rows.filter(has_text="Admin"))
    expect(page.get_by_role("dialog")).to_contain_text("It is the last admin token")
    viewer.click("Revoke token")
    viewer.sign_in(secret)
    expect(page.get_by_role("main")).to_contain_text("Only an admin manages tokens")
    expect(page.get_by_role("link", name="Tokens")).to_have_count(0)


def test_signing_out_reaches_other_tabs_even_one_that_was_away(viewer_of, own_store, page):
    manager = token(own_store, "manager")
    address = viewer_of(own_store).address
    with page.context.browser.new_context() as window:
        window.set_default_timeout(60_000)
        first, second, away = tabs = [Viewer(window.new_page(), address) for _ in range(3)]
        for tab in tabs:
            tab.open(page="changes")
            tab.sign_in(manager["token"])
            expect(tab.button("Sign out")).to_be_visible()
        away.page.goto(f"{address}healthz")

        first.click("Sign out")
        away.page.go_back()
        for tab in (second, away):
            expect(tab.page.get_by_label("API token")).to_be_visible()
            assert tab.page.evaluate("localStorage.length + sessionStorage.length") == 0
