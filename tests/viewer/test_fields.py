"""What unfolds under a column: its fields and its window columns. And the columns of files."""

from playwright.sync_api import expect

FILE = "s3://out/mailing"


def test_a_field_unfolds_on_its_card_and_has_its_own_chain(viewer, page):
    viewer.open(asset="clicks")
    viewer.click("Columns of DB.S.CLICKS")
    expect(viewer.button("V")).to_be_visible()
    expect(viewer.button("V.plan")).to_have_count(0)
    viewer.button("Unfold V").press("Enter")
    viewer.click("V.plan")
    expect(viewer.line("DB.S.CLICKS.V.plan", "DB.S.PLANS.PLAN")).to_have_text("direct")
    expect(viewer.line("DB.S.CLICKS.V.plan", "DB.S.KEPT.PAYLOAD.plan")).to_have_text("renamed")
    expect(viewer.card("SENDERS").get_by_role("listitem")).to_have_count(0)

    page.reload()
    expect(viewer.button("V.plan")).to_have_attribute("aria-pressed", "true")
    viewer.line("DB.S.CLICKS.V.plan", "DB.S.PLANS.PLAN").click()
    expect(viewer.section("Fields")).to_contain_text("V.plan PLAN")


def test_the_panel_finds_a_field_and_traces_it(viewer):
    viewer.open(asset="clicks")
    viewer.select("CLICKS", "Schema")
    viewer.click("Unfold V", viewer.details)
    expect(viewer.section("Fields")).to_contain_text("What they pay for.")
    viewer.details.get_by_role("searchbox").fill("user.mail")
    expect(viewer.section("Fields").get_by_role("listitem")).to_have_text([".user.mailpersonal"])
    viewer.details.get_by_title("Trace V.user.mail").click()
    expect(viewer.line("DB.S.CLICKS.V.user.mail", "DB.S.SENDERS.SENDER")).to_contain_text("renamed")


def test_a_rank_leads_to_the_column_that_orders_it(viewer):
    ordered = "Ordered or partitioned by DB.S.MEMBERS.BORN"
    viewer.open(asset="ranked.place")
    expect(viewer.graph).to_contain_text("copies no value, but 1 column orders or partitions it")
    viewer.click("Details of PLACE")
    expect(viewer.section("Window columns")).to_contain_text(ordered)
    viewer.click("Columns of DB.S.RANKED")
    viewer.click("Unfold PLACE", viewer.graph)
    viewer.click(ordered, viewer.graph)
    expect(viewer.button("BORN", viewer.graph)).to_have_attribute("aria-pressed", "true")


def test_a_file_has_columns(viewer):
    viewer.open(asset="contacts")
    viewer.click(f"Columns of {FILE}")
    viewer.click("MAIL", viewer.card(FILE))
    expect(viewer.line("DB.S.CONTACTS.MAIL", f"{FILE}.MAIL")).to_have_text("direct")
    expect(viewer.line("DB.S.MEMBERS.MAIL", "DB.S.CONTACTS.MAIL")).to_be_attached()


def test_a_mistyped_column_suggests_columns_of_its_table(viewer, page):
    viewer.open(asset="contacts.maill")
    page.get_by_role("main").get_by_role("link", name="DB.S.CONTACTS.MAIL").click()
    expect(viewer.line("DB.S.MEMBERS.MAIL", "DB.S.CONTACTS.MAIL")).to_be_attached()
