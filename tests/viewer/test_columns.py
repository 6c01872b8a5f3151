from playwright.sync_api import expect

from tests.viewer.estate import WIDE_COLUMNS

LAST = f"C{WIDE_COLUMNS - 1}"


def open_columns(viewer, name):
    viewer.click(f"Columns of DB.S.{name}")
    return viewer.card(name).get_by_role("listitem")


def test_a_column_lights_its_whole_chain_until_escape(viewer, page):
    viewer.open(asset="monthly")
    open_columns(viewer, "DAILY")
    viewer.click("TOTAL", viewer.card("DAILY"))

    links = {
        ("RAW_ORDERS.AMOUNT", "ORDERS.AMOUNT"): "direct",
        ("ORDERS.AMOUNT", "DAILY.TOTAL"): "transformedSUM(O.AMOUNT * R.RATE)",
        ("DAILY.TOTAL", "MONTHLY.TOTAL"): "transformedSUM(TOTAL)",
        ("MONTHLY.TOTAL", "BOARD.TOTAL"): "direct",
    }
    for (source, target), label in links.items():
        expect(viewer.line(f"DB.S.{source}", f"DB.S.{target}")).to_have_text(label)
    expect(viewer.card("ORDERS")).to_contain_text("Failed")
    page.reload()
    expect(viewer.button("TOTAL", viewer.card("DAILY"))).to_have_attribute("aria-pressed", "true")

    viewer.line("DB.S.ORDERS.AMOUNT", "DB.S.DAILY.TOTAL").click()
    expect(viewer.section("Expression")).to_contain_text("SUM(O.AMOUNT * R.RATE)")
    page.keyboard.press("Escape")
    viewer.shows("DAILY", "MONTHLY", "BOARD")


def test_a_link_meets_the_rows_of_its_columns(viewer, page):
    viewer.open(asset="db.s.wide." + LAST)
    open_columns(viewer, "WIDE")
    viewer.click("Next columns")
    expect(viewer.line(f"DB.S.WIDE.{LAST}", "DB.S.NARROW.LAST_ONE")).to_have_text("renamed")

    def middle(column):
        box = viewer.button(column).bounding_box()
        return box["y"] + box["height"] / 2

    def meets():
        stroke = page.locator(".line.on-chain .line-stroke").bounding_box()
        top, bottom = sorted(map(middle, (LAST, "LAST_ONE")))
        return abs(stroke["y"] - top) < 6 and abs(stroke["y"] + stroke["height"] - bottom) < 6

    viewer.until(meets)


def test_a_wide_table_lists_lineage_first_and_can_be_searched(viewer):
    viewer.open(asset="wide")
    rows = open_columns(viewer, "WIDE")
    expect(rows).to_have_text([f"{name}NUMBER" for name in (LAST, *(f"C{n}" for n in range(9)))])
    expect(viewer.card("WIDE")).to_contain_text(f"1–10 of {WIDE_COLUMNS}")

    search = viewer.card("WIDE").get_by_role("searchbox")
    search.fill("c150")
    expect(rows).to_have_text(["C150NUMBER"])
    viewer.click("C150")
    expect(viewer.graph).to_contain_text("C150 has no known column lineage")
    search.fill("nothing")
    expect(rows).to_have_text(["C150NUMBER"])
