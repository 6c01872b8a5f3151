"""What the page of syncs says of problems and of syncs that were asked for."""

import pytest
from playwright.sync_api import expect

from collector.model.errors import UsageError
from collector.model.times import to_micros
from collector.store.state.progress import register_source
from collector.store.state.status import set_next_run
from tests.harness import NAMESPACE, Warehouse, at, sync_configured


def test_a_row_that_was_not_parsed_stays_in_sight_after_a_clean_sync(viewer_of, own_store, page):
    with own_store.writing() as db:
        source = register_source(db, "prod", "snowflake", NAMESPACE)
        set_next_run(db, source, to_micros(at(days=21)))
    viewer = viewer_of(own_store, start_sync=lambda _: None)
    viewer.open(page="syncs")
    prod = page.get_by_role("article", name="prod")
    expect(prod).to_contain_text("Succeeded with problems")

    viewer.click("Sync now")
    expect(prod).to_contain_text("Queued")
    Warehouse().sync(own_store, now=at(days=20, hours=1))
    expect(viewer.button("Sync 2")).to_be_visible()
    for gone in ("Queued", "with problems"):
        expect(prod).not_to_contain_text(gone)

    expect(page.get_by_role("link", name="Syncs Some rows were not understood")).to_be_visible()
    expect(prod).to_contain_text("Parse error: 1")
    viewer.click("See the rows and what to do")
    problems = page.get_by_role("list", name="Problems")
    expect(problems).to_contain_text("insert into daily selekt")
    expect(problems).to_contain_text("What to do: Check the dialect and mend the text")


def test_a_renamed_folder_is_named_with_its_setting(viewer_of, own_store, page, tmp_path):
    keys = {"type": "files", "dialect": "snowflake", "namespace": NAMESPACE}
    with pytest.raises(UsageError):
        sync_configured(own_store, "drop", keys | {"path": str(tmp_path / "exports")})
    viewer_of(own_store).open(page="syncs")
    card = page.get_by_role("article", name="drop")
    expect(card).to_contain_text(f"{tmp_path / 'exports'} does not exist")
    expect(card).to_contain_text("The setting sources.drop.path")
