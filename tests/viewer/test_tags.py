"""Tags on cards and columns, the lens, and descriptions."""

import re

from playwright.sync_api import expect

from tests.api.calling import Api
from tests.viewer.estate import HOSTILE, READERS

FILE = "s3://out/mailing"
REACHED = ("MEMBERS", "CONTACTS", "DIGESTS", "TALLY", "CLICKS", "SENDERS", "KEPT", FILE)
LIT = re.compile("in-lens")


def chip(viewer, name, tag="personal"):
    return viewer.button(f"Light all that {tag} reaches", viewer.card(name))


def test_cards_and_columns_say_how_they_came_by_a_tag(viewer):
    viewer.open(asset="contacts")
    for name, story in {
        "MEMBERS": "Set by checker",
        "CONTACTS": "Copied from DB.S.MEMBERS.MAIL",
        "DIGESTS": "Transformed from DB.S.MEMBERS.MAIL",
    }.items():
        expect(chip(viewer, name)).to_have_attribute("title", f"personal: {story}")
    viewer.click("Columns of DB.S.CONTACTS")
    expect(viewer.button("MAIL", viewer.card("CONTACTS"))).to_contain_text("personal")
    expect(viewer.button("NR", viewer.card("CONTACTS"))).not_to_contain_text("personal")

    viewer.select("MEMBERS")
    expect(viewer.details).to_contain_text("One row for each member.")
    expect(viewer.section("Tags")).to_contain_text("tier=gold Set by the source prod")
    viewer.click("On its columns:")
    expect(viewer.section("Columns")).to_contain_text(f"Where we write to. {HOSTILE}")


def test_the_lens_draws_and_lights_all_that_a_tag_reaches(viewer, page):
    viewer.open()
    page.get_by_role("searchbox").fill("personal")
    page.keyboard.press("Enter")
    for name in REACHED:
        expect(viewer.card(name)).to_have_class(LIT)
    page.reload()
    expect(viewer.card("PLANS")).not_to_have_class(LIT)
    expect(viewer.line("DIGESTS", "TALLY")).to_have_class(LIT)
    expect(viewer.line("CLICKS", "PLANS")).not_to_have_class(LIT)
    expect(viewer.button("PAYLOAD.user.mail", viewer.card("KEPT"))).to_be_attached()

    viewer.graph.get_by_role("button", name="reaches 8 assets").click()
    expect(viewer.section("Places")).to_contain_text("DB.S.TALLY.NAggregated")
    expect(viewer.section("Readers")).to_contain_text("ANN")
    for _ in ("the details", "the lens"):
        page.keyboard.press("Escape")
    viewer.shows("CLICKS", "SENDERS", "PLANS", "KEPT")
    chip(viewer, "SENDERS").press("Enter")
    expect(viewer.card("TALLY")).to_have_class(LIT)


def test_the_lens_says_what_it_does_not_show(viewer, page):
    viewer.open(tag="widespread")
    said = rf"reaches {READERS + 2} assets · \d+ off screen · 5\d not drawn"
    expect(viewer.graph).to_contain_text(re.compile(said))
    viewer.open(tag="personnal")
    expect(page.get_by_role("alert")).to_contain_text("personal")
    viewer.open(asset="tally", tag="personnal")
    expect(viewer.graph.get_by_role("status")).to_contain_text("personal")
    expect(viewer.card("DIGESTS")).to_have_css("opacity", "1")


def test_a_manager_adds_stops_and_removes_a_tag(viewer_of, own_store, page):
    viewer = viewer_of(own_store)
    viewer.open(asset="digests")
    viewer.select("DIGESTS", "Schema")
    viewer.click("Unfold DIGEST")
    viewer.click("Stop: personal")
    expect(viewer.section("Columns")).to_contain_text("personal Stopped by")
    expect(chip(viewer, "TALLY")).to_have_count(0)
    viewer.click("Lift stop: personal")
    expect(chip(viewer, "TALLY")).to_be_visible()

    box = page.get_by_label("Tag for DIGEST")
    expect(box).to_be_focused()
    box.fill("secret=false")
    box.press("Enter")
    expect(viewer.details.get_by_role("alert")).to_be_visible()
    box.fill("Secret")
    box.press("Enter")
    expect(chip(viewer, "TALLY", "secret")).to_be_visible()
    viewer.click("Remove: secret")
    expect(chip(viewer, "TALLY", "secret")).to_have_count(0)


def test_a_limited_member_is_told_what_is_withheld(viewer_of, own_store, page):
    member = Api(own_store).sign_in("member", "DB.S.CONTACTS")
    viewer = viewer_of(own_store)
    viewer.open(tag="personal")
    viewer.sign_in(member["token"])
    expect(viewer.graph).to_contain_text("reaches 1 asset · 7 places withheld")
    viewer.select("CONTACTS", "Schema")
    viewer.click("Unfold MAIL")
    expect(viewer.section("Columns")).to_contain_text("personal Copied from a withheld asset")
    expect(viewer.button("Add tag")).to_have_count(0)
    viewer.details.get_by_role("tab", name="Usage").click()
    expect(viewer.section("Readers")).to_contain_text("Name withheld")
    assert not re.search("MEMBERS|ANN|restricted", page.locator("main").inner_text())
