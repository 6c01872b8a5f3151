"""Notes that are not lost, the page of changes, and undo."""

from playwright.sync_api import expect

from collector.graph.editing.edits import annotate_edge
from collector.graph.permissions.access import Access
from collector.graph.permissions.transaction import Caller
from tests.harness import edges, pairs
from tests.viewer.test_access import token

MONTHLY_TO_BOARD = "DB.S.MONTHLY", "DB.S.BOARD"


def another_writes(store, note):
    edge_id = edges(store)[MONTHLY_TO_BOARD]["id"]
    with Caller(store, Access("colleague")).changing() as tx:
        annotate_edge(tx, edge_id, note)
    return edge_id


def stored_note(store):
    return edges(store)[MONTHLY_TO_BOARD]["note"]


def test_a_draft_outlasts_its_panel_and_does_not_replace_a_note_unawares(
    viewer_of, own_store, page
):
    viewer = viewer_of(own_store)
    viewer.open(asset="board")
    viewer.line("MONTHLY", "BOARD").click()
    viewer.click("Add note")
    draft = page.get_by_role("textbox", name="Note")
    draft.fill("Mine")
    page.locator(".react-flow__pane").click(position={"x": 200, "y": 150})
    expect(viewer.details).to_have_count(0)
    page.reload()
    page.get_by_role("link", name="Go on writing").click()
    expect(draft).to_have_value("Mine")

    another_writes(own_store, "Theirs")
    viewer.click("Save note")
    expect(page.get_by_role("alert")).to_contain_text("This edge has another note:Theirs")
    assert stored_note(own_store) == "Theirs"
    viewer.click("Replace it with mine")
    expect(page.get_by_role("note")).to_have_text("Mine")
    expect(viewer.section("Changes")).to_contain_text("NoteMineEarlier noteTheirs")
    viewer.click("Undo")
    expect(page.get_by_role("note")).to_have_text("Theirs")
    expect(page.get_by_role("status", name="Unsaved notes")).to_have_count(0)


def test_add_edge_speaks_plainly_and_warns_of_an_existing_note(viewer_of, own_store, page):
    another_writes(own_store, "Theirs")
    viewer = viewer_of(own_store)
    viewer.open(asset="board")
    viewer.click("Add edge")
    page.get_by_label("Source asset").fill("  ")
    viewer.click("Save edge")
    expect(page.get_by_role("alert")).to_have_text("The source name is empty")

    page.get_by_label("Source asset").fill("monthly")
    page.get_by_role("textbox", name="Note").fill("Mine")
    viewer.click("Save edge")
    expect(page.get_by_role("alert")).to_contain_text("This edge has another note:Theirs")
    assert stored_note(own_store) == "Theirs"
    viewer.click("Replace it with mine")
    expect(page.get_by_role("note")).to_have_text("Mine")


def test_a_limited_manager_is_told_of_a_note_that_is_withheld(viewer_of, own_store, page):
    edge_id = another_writes(own_store, "Reconciled with DB.S.LEGACY")
    limited = token(own_store, "manager", *MONTHLY_TO_BOARD)
    viewer = viewer_of(own_store)
    viewer.open(page="changes", details=f"edge:{edge_id}")
    viewer.sign_in(limited["token"])
    expect(page.get_by_role("list", name="Changes")).to_contain_text("NoteWithheld")
    expect(page.get_by_role("note")).to_contain_text("withheld from your token")
    expect(viewer.button("Undo")).to_have_count(0)

    viewer.click("Replace note")
    page.get_by_role("textbox", name="Note").fill("Mine")
    viewer.click("Save note")
    expect(page.get_by_role("alert")).to_contain_text("a note that is withheld from your token")
    assert "LEGACY" in stored_note(own_store) and "LEGACY" not in page.content()
    viewer.click("Replace it with mine")
    expect(viewer.section("Changes")).to_contain_text("NoteMineEarlier noteWithheld")


def test_a_deleted_edge_keeps_its_link_and_is_restored_from_the_changes(viewer_of, own_store, page):
    manager, before = token(own_store, "manager"), pairs(own_store)
    viewer = viewer_of(own_store)
    viewer.open(asset="board")
    viewer.sign_in(manager["token"])
    viewer.line("MONTHLY", "BOARD").click()
    viewer.click("Delete edge")
    expect(page.get_by_role("dialog")).to_contain_text("a run later than this deletion")
    viewer.click("Delete")
    viewer.shows("BOARD")
    page.reload()
    expect(viewer.details).to_contain_text("manager-team deleted DB.S.MONTHLY → DB.S.BOARD on 2026")

    viewer.click("Close details")
    page.get_by_role("link", name="Changes").click()
    changes = page.get_by_role("list", name="Changes")
    expect(changes).to_contain_text("Quality reported by checker")
    page.get_by_label("Kind of change").select_option("Deleted edges")
    expect(changes.get_by_role("listitem")).to_have_count(1)
    expect(changes).to_contain_text("Deleted by manager-team")
    viewer.click("Undo")
    expect(viewer.button("Undo")).to_have_count(0)
    assert pairs(own_store) == before
    viewer.click("DB.S.MONTHLY → DB.S.BOARD")
    expect(viewer.section("Changes")).to_contain_text("Restored by manager-team")
