"""The SQL cases again, but as history has them: a row for each statement, and a stored catalog."""

import json

import pytest

from collector.analysis.sql.splitting import split
from collector.model.plugin import AssetName
from collector.store.reads.edge_lists import EdgeChoice, edge_ids
from collector.store.reads.edges import load_edges
from collector.store.store import Store
from tests.harness import Warehouse
from tests.sql.casefiles import FOLDER, plain

# A warehouse's history does not carry these from one row to the next.
BINDS_NAMES = ("declare", "set ", "function", "procedure")


def history_of(case):
    warehouse = Warehouse(case["dialect"], case["id"], f"{case['dialect']}://{case['id']}")
    defaults = {key: warehouse.rules.fold(case[key]) for key in ("database", "schema")}
    warehouse.defaults = {**defaults, "defaults_assumed": True}
    for name, columns in case["tables"].items():
        warehouse.table(name, columns)
    statements = [text for _, text in split(case["sql"], case["dialect"])]
    is_one = any(word in text.lower()[:40] for text in statements for word in BINDS_NAMES)
    # A pipeline's definitions are in no order, and never run as rows of their own.
    is_one |= case["kind"] == "pipeline_definition_order"
    for text in [case["sql"]] if is_one else statements:
        warehouse.ran(text)
    return warehouse


def stored_as(name):
    return plain(AssetName(name).within("").label)


@pytest.mark.slow
def test_history_gives_the_edges_that_one_text_does(tmp_path):
    cases = [json.loads(line) for line in (FOLDER / "kinds.jsonl").read_text().splitlines()]
    found = {case["id"]: set() for case in cases}
    with Store(f"sqlite:///{tmp_path / 'lineage.db'}") as store:
        reports = [history_of(case).sync(store) for case in cases]
        with store.reading() as db:
            for edge in load_edges(db, edge_ids(db, EdgeChoice())):
                if edge.source.asset != edge.target.asset:
                    ends = plain(edge.source.label), plain(edge.target.label)
                    found[edge.evidence[0].source].add(ends)

    for case, report in zip(cases, reports, strict=True):
        is_assumed = any(p["code"] == "assumed_target_columns" for p in report["problems"])
        wanted = case["table_edges"] + ([] if is_assumed else case["column_edges"])
        assert found[case["id"]] == {tuple(map(stored_as, edge)) for edge in wanted}, case["id"]
