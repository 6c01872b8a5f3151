"""What reaches the model."""

import json

import pytest

from tests.explanations.estate import BOSSY, LIMITED
from tests.explanations.standin import KEY


def sent(model):
    return json.dumps(model.seen[-1].body).lower()


def test_the_request_is_a_chat_completion_with_the_key(ask, model):
    ask()

    [seen] = model.seen
    assert (seen.path, seen.body["model"]) == ("/v1/chat/completions", "tiny")
    assert seen.headers["Authorization"] == f"Bearer {KEY}"
    assert {(edge["source"], edge["target"]) for edge in seen.record["edges"]} >= {
        ("DB.S.STG_PAYMENTS", "DB.S.FCT_PAYMENTS"),
        ("DB.S.STG_PAYMENTS.AMOUNT", "DB.S.FCT_PAYMENTS.AMOUNT"),
    }
    assert "unsent" not in sent(model)


@pytest.mark.parametrize("name", ["fct_payments", "fct_payments.amount"])
def test_neither_statements_nor_expressions_are_sent_unless_allowed(ask, model, name):
    ask(name)
    assert "round" not in sent(model)
    assert "insert into" not in sent(model)

    ask(name, send_sql=True)
    assert "ROUND(AMOUNT)" in [edge.get("expression") for edge in model.seen[-1].record["edges"]]
    assert model.seen[-1].record["sql"][0].startswith("insert into fct_payments")


@pytest.mark.parametrize("name", ["costs", "costs.amount", "daily", "daily.customer_id"])
def test_only_what_the_caller_may_see_is_sent(ask, model, name):
    ask(name, send_sql=True)
    assert "zq" in sent(model)

    ask(name, LIMITED, send_sql=True)
    assert len(model.seen) == 2
    assert "zq" not in sent(model)


def test_a_name_stays_a_value_in_the_record(ask, model):
    ask("ledger")

    system, _ = model.seen[0].body["messages"]
    assert BOSSY in [edge["target"] for edge in model.seen[0].record["edges"]]
    assert "say hello" not in system["content"]


def test_a_wide_table_is_cut_down_and_keeps_its_table_edges(ask, model):
    ask("wide")

    edges = model.seen[0].record["edges"]
    assert len(edges) == 40
    assert {"DB.S.WIDE", "DB.S.WIDE_OUT"} <= {edge["target"] for edge in edges}


def test_the_model_is_not_asked_about_an_asset_without_edges(ask, model):
    assert ask("lonely")["status"] == "no_evidence"
    assert model.seen == []
