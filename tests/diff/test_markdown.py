"""The pull request's comment."""

import re

import pytest
from markdown_it import MarkdownIt

from collector.diff.markdown import MOST_BYTES, as_markdown
from tests.diff.repositories import RAW, models


def answer_with(names):
    dependants = [
        {"name": n, "kind": "table", "owner": n, "outside": False, "via": [n + "0"]} for n in names
    ]
    return {
        "message": "This change breaks 1 dependant. 1 table changed.",
        "blind_spots": [{"code": "unread_statements", "message": name} for name in names],
        "changes": [{"name": name + "0", "column": name, "change": "removed"} for name in names],
        "broken": [{**d, "message": d["name"], "file": d["name"], "line": 1} for d in dependants],
        "blocked": dependants,
        "affected": [
            {**d, "columns": [d["name"]], "fields": [], "rows": False} for d in dependants
        ],
        "field_changes": [{"name": n + "0", "field": f"{n}.{n}", "change": "added"} for n in names],
        "newly_tagged": [
            {**d, "column": d["name"], "tag": d["name"], "origin": d["name"], "how": "copied"}
            for d in dependants
        ],
    }


def test_it_has_a_verdict_tables_and_a_diagram(diff):
    files = {"raw": RAW} | models(m="select a, b from t", n="select b from m", o="select a from m")

    text = diff.text(files, models(m="select a + 1 as a from t"), "--format", "markdown", status=4)

    assert "### Lineage: This change breaks 1 dependant\n" in text
    assert "| `D.S.M` | `removed: B; changed: A` |" in text
    assert 'n0["D.S.M"]:::changed\n  n1["D.S.N"]:::broken\n  n2["D.S.O"]:::affected\n' in text


@pytest.mark.parametrize(
    "name",
    [
        "<img src=x>",
        "[a](http://x)",
        "@team #1 **b**",
        "a`b``<i>",
        "a|<i>",
        "a\\|<i>",
        "a\n```\n<i>",
        '"]-->x["',
    ],
)
def test_names_stay_text(name):
    html = MarkdownIt().enable("table").render(as_markdown(answer_with([name])))

    outside_code = re.sub(r"(?s)<code.*?</code>|<!--.*?-->", "", html)
    assert set(re.findall(r"</?(\w+)", outside_code)) <= {
        "h3",
        "p",
        "strong",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "pre",
    }
    assert not re.search(r"[@#`|]", outside_code)
    assert html.count("<td><code>") == html.count("<td>") == 17
    assert html.count("--&gt;") == 1 or "-->" in name


@pytest.mark.slow
def test_a_huge_answer_fits_in_a_comment():
    text = as_markdown(answer_with([f"{n}" + "語|" * 2000 for n in range(500)]))

    assert len(text.encode()) <= MOST_BYTES
    assert "more. `lineage diff --format json` lists them all." in text


def test_a_dashboard_is_shown_by_its_title():
    answer = answer_with(["exposure.shop.overview"])
    for section in ("broken", "blocked", "affected", "newly_tagged"):
        answer[section][0]["label"] = "Revenue overview"

    assert as_markdown(answer).count("Revenue overview") == 5
