"""Readers, what is unused, and the blind spots of answers."""

from playwright.sync_api import expect

from tests.harness import Warehouse, at


def test_a_table_and_its_columns_have_readers_over_time(viewer, page):
    viewer.open(asset="contacts")
    viewer.select("CONTACTS", "Usage")
    readers = viewer.section("Readers").get_by_role("listitem")
    expect(readers).to_contain_text(["ANN4 reads", "Looker1 read"])
    bars = viewer.section("Reads over time").get_by_role("listitem")
    expect(bars).to_have_count(8)
    for index, said in {0: "13: 3 reads", 1: "14: 0 reads", 7: "20: 0 reads"}.items():
        expect(bars.nth(index)).to_have_accessible_name(f"2026-03-{said}")

    viewer.details.get_by_title("Show the readers of MAIL").click()
    expect(readers).to_contain_text(["ANN4 reads"])
    page.get_by_label("Period").select_option("Last 7 days")
    page.reload()
    expect(readers).to_have_count(1)
    expect(readers).to_contain_text(["ANN1 read"])
    viewer.details.get_by_role("tab", name="Impact").click()
    expect(readers).to_contain_text(["ANN4 reads"])


def test_the_unused_page_lists_tables_and_columns_and_leads_to_them(viewer, page):
    viewer.open()
    page.get_by_role("link", name="Unused").click()
    listed = page.get_by_role("table", name="Unused")
    expect(page.get_by_role("main")).to_contain_text("200 of 3")
    viewer.click("Show more")
    expect(listed.get_by_role("link", name="DB.S.TALLY", exact=True)).to_be_visible()
    expect(listed.get_by_role("link", name="DB.S.CONTACTS", exact=True)).to_have_count(0)

    box = page.get_by_role("searchbox")
    box.fill("nowhere")
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No table matches nowhere")
    box.fill("members")
    box.press("Enter")
    expect(page.get_by_role("main")).to_contain_text("No unused table was found")
    page.get_by_role("tab", name="Columns").click()
    page.reload()
    listed.get_by_role("link", name="DB.S.MEMBERS.BORN").click()
    expect(viewer.button("BORN", viewer.graph)).to_have_attribute("aria-pressed", "true")


def test_an_empty_answer_comes_with_its_blind_spots(viewer_of, own_store, page):
    deaf = Warehouse(name="deaf", namespace="snowflake://deaf")
    deaf.table("unheard", "id")
    deaf.ran("select id from unheard")
    deaf.ran("insert into unheard selekt ((")
    deaf.sync(own_store, now=at(days=20), reads=False)
    viewer = viewer_of(own_store)
    spots = page.get_by_role("region", name="Blind spots")
    viewer.open(asset="unheard")
    for tab, said in {
        "Usage": "does not collect reads",
        "Impact": "does not collect reads",
        "Root cause": "statement",
    }.items():
        viewer.select("UNHEARD", tab)
        expect(spots).to_contain_text(said)
        expect(viewer.details.locator(".callout")).to_have_attribute("data-tone", "warn")
    viewer.open(page="unused", pattern="unheard")
    expect(spots).to_contain_text("does not collect reads")


def test_the_answers_fit_a_phone(viewer, page):
    page.set_viewport_size({"width": 360, "height": 740})
    spills = "element => element.scrollWidth > element.clientWidth + 1"
    viewer.open(page="unused", pattern="db.s")
    expect(page.get_by_role("table")).to_be_visible()
    assert not any(box.evaluate(spills) for box in page.locator("html, .page").all())
    viewer.open(asset="contacts.mail")
    viewer.click("Details of MAIL")
    for tab, shown in {"Schema": "Columns", "Usage": "Readers"}.items():
        viewer.details.get_by_role("tab", name=tab).click()
        expect(viewer.section(shown)).to_be_visible()
        assert not any(box.evaluate(spills) for box in page.locator("html, .panel-body").all())
