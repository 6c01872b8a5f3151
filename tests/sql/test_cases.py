import json

import pytest

from collector.sync.preview import preview
from tests.sql.casefiles import FOLDER, differences, every_case, plain

KINDS = [json.loads(line) for line in (FOLDER / "kinds.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", KINDS, ids=lambda case: case["id"])
def test_each_kind_of_fault_gives_exactly_its_edges(case):
    result = preview(case["sql"], case["dialect"], case["database"], case["schema"], case["tables"])

    for key in ("table_edges", "column_edges"):
        assert {tuple(map(plain, edge)) for edge in result[key]} == set(map(tuple, case[key]))


@pytest.mark.parametrize(
    ("case", "dialect"), [pytest.param(*rest, id=name) for name, *rest in every_case()]
)
def test_crossed_kinds_give_exactly_their_edges_expressions_and_problems(case, dialect):
    result = preview(case.sql, dialect, "db", "s", case.tables)
    changed = [d for d in result["column_details"] if d["transformation"] != "identity"]

    assert differences(case, result) == {}
    assert [detail for detail in changed if not detail["expression"]] == []
