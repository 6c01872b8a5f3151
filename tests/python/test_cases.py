"""Each case in cases/ is `## title [dialect]`, a job, a line of `---`, and all that it gives.

`a>t` is a table edge, `a.x>t.y` a column edge, and `!code@3` a problem at line 3. Indirect
columns, such as `a.x:join`, are compared in the cases that list any. In fields.txt, `a.s.x~t.y` is
a field edge, and `a.x=s3://b/k.x` a column edge with a file at one end.
"""

import re
from pathlib import Path

import pytest

from collector.sync.preview import preview

TABLES = {
    "db.s.orders": ["id", "cust", "amount"],
    "db.s.people": ["id", "name"],
    "db.s.totals": ["who", "total"],
    "db.s.visits": {"id": "INT", "device": "STRUCT<os STRING, model STRING>"},
}


def cases():
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        for case in re.split(r"(?m)^## ", file.read_text())[1:]:
            head, _, body = case.partition("\n")
            title, _, dialect = head.partition(" [")
            code, expected = body.split("\n---\n")
            facts, has_fields = set(expected.split()), file.stem == "fields"
            yield pytest.param(code, dialect[:-1] or "databricks", facts, has_fields, id=title)


def found(code, dialect="databricks", language="python", indirect=False, has_fields=False):
    result = preview(code, dialect, "db", "s", TABLES, language)
    pairs = result["table_edges"] + result["column_edges"] + result["in_table_edges"]
    facts = {">".join(pair) for pair in pairs}
    facts |= {f"{column}:{kind}" for column, _, kind in result["indirect_edges"] if indirect}
    if has_fields:
        facts |= {*map("~".join, result["field_edges"]), *map("=".join, result["file_edges"])}
    for problem in result["problems"]:
        place = re.match(r"(?:cell (\d+), )?line (\d+): ", problem["message"])
        facts.add(f"!{problem['code']}@{'.'.join(filter(None, place.groups()))}")
    return {fact.lower().replace("db.s.", "") for fact in facts}


@pytest.mark.parametrize(("code", "dialect", "expected", "has_fields"), list(cases()))
def test_job_gives_exactly_its_certain_lineage(code, dialect, expected, has_fields):
    indirect = any(re.search(r":[a-z_]+$", fact) for fact in expected)

    assert found(code, dialect, indirect=indirect, has_fields=has_fields) == expected


def test_snowflake_names_keep_their_case_only_in_quotes():
    code = """session.sql('select "low", up from a').write.save_as_table("t")"""
    result = preview(code, "snowflake", "db", "s", {}, "python")

    assert result["column_edges"] == [["DB.S.A.UP", "DB.S.T.UP"], ["DB.S.A.low", "DB.S.T.low"]]
