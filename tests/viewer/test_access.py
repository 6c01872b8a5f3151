"""Signing in, and what each role may see and change."""

from playwright.sync_api import expect

from collector.graph.permissions.access import Access, Role
from collector.graph.permissions.tokens import create_token, revoke_token
from collector.graph.permissions.transaction import Caller
from collector.model.times import to_micros
from collector.store.state.progress import register_source
from collector.store.state.status import set_next_run
from tests.harness import NAMESPACE, at, edges, pairs


def token(store, role, *patterns):
    with Caller(store, Access("test")).changing() as tx:
        return create_token(tx, Role(role), f"{role}-team", patterns)


def test_a_token_signs_in_until_it_is_revoked_or_signed_out(viewer_of, own_store, page):
    first, second = token(own_store, "member"), token(own_store, "member")
    viewer = viewer_of(own_store)
    viewer.open(asset="board")
    viewer.sign_in("lin_wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    viewer.sign_in(first["token"])
    viewer.shows("MONTHLY", "BOARD")
    page.reload()
    viewer.line("MONTHLY", "BOARD").click()
    expect(viewer.section("Evidence")).to_be_visible()
    for action in ("Add edge", "Add note", "Delete edge"):
        expect(viewer.button(action)).to_have_count(0)
    assert first["token"] not in page.url

    with Caller(own_store, Access("test")).changing() as tx:
        revoke_token(tx, first["id"])
    viewer.click("Increase upstream depth")
    expect(page.get_by_text("no longer accepted")).to_be_visible()
    viewer.sign_in(second["token"])
    viewer.shows("DAILY", "MONTHLY", "BOARD")
    viewer.click("Sign out")
    expect(page.get_by_label("API token")).to_be_visible()
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_a_limited_token_sees_placeholders(viewer_of, own_store, page):
    viewer = viewer_of(own_store)
    limited = token(own_store, "manager", "DB.S.MONTHLY", "DB.S.BOARD")
    viewer.open(asset="monthly", column="total")
    viewer.sign_in(limited["token"])
    expect(viewer.line("DB.S.MONTHLY.TOTAL", "DB.S.BOARD.TOTAL")).to_be_attached()
    assert "DAILY" not in page.content()
    page.keyboard.press("Escape")
    viewer.shows("Restricted asset", "MONTHLY", "BOARD")
    viewer.select("Restricted asset")
    expect(viewer.details).to_contain_text("Your token does not cover this asset")
    viewer.line("Restricted asset", "MONTHLY").click()
    expect(viewer.details).to_contain_text("Observed")
    expect(viewer.button("Delete edge")).to_have_count(0)
    assert "DAILY" not in page.content()


def test_a_manager_adds_annotates_and_deletes_an_edge(viewer_of, own_store, page):
    viewer = viewer_of(own_store)
    manager = token(own_store, "manager")
    viewer.open(asset="board")
    viewer.sign_in(manager["token"])

    viewer.click("Add edge")
    page.get_by_label("Source asset").fill("audit")
    page.get_by_label("Source column").fill("id")
    viewer.click("Save edge")
    expect(page.get_by_role("alert")).to_contain_text("column")
    page.get_by_label("Target column").fill("total")
    viewer.click("Save edge")
    viewer.shows("AUDIT", "MONTHLY", "BOARD")
    expect(viewer.details).to_contain_text("StatusDerivedunknownOriginManual")
    assert "AUDIT.ID>BOARD.TOTAL" in pairs(own_store)

    viewer.line("AUDIT", "BOARD").click()
    expect(viewer.section("Columns")).to_be_visible()
    viewer.click("Add note")
    page.get_by_role("textbox", name="Note").fill("Copied each quarter")
    viewer.click("Save note")
    expect(page.get_by_role("note")).to_have_text("Copied each quarter")
    expect(viewer.section("Changes")).to_contain_text("Annotated by manager-team")
    assert edges(own_store)["DB.S.AUDIT", "DB.S.BOARD"]["note"] == "Copied each quarter"

    viewer.click("Delete edge")
    expect(page.get_by_role("dialog")).to_contain_text("It stays deleted")
    viewer.click("Delete")
    viewer.shows("MONTHLY", "BOARD")
    assert not {"AUDIT>BOARD", "AUDIT.ID>BOARD.TOTAL"} & pairs(own_store)


def test_an_admin_starts_a_scheduled_sync_and_switches_a_source_off(viewer_of, own_store, page):
    with own_store.writing() as db:
        set_next_run(
            db, register_source(db, "prod", "snowflake", NAMESPACE), to_micros(at(days=21))
        )
    started = []
    viewer = viewer_of(own_store, start_sync=started.append)
    viewer.open(page="syncs")
    viewer.click("Sync now")
    expect(page.get_by_role("article", name="prod")).to_contain_text("Queued")
    assert started == ["prod"]
    viewer.click("Switch off")
    expect(viewer.button("Switch on")).to_be_visible()
    expect(viewer.button("Sync now")).to_be_disabled()
