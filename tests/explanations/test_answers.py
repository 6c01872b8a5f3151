"""Which answers are shown."""

import pytest

from collector.graph.explanations.answer import visible
from collector.graph.explanations.mentions import stray_name
from collector.graph.explanations.prompt import build_prompt
from collector.graph.names import Named, find
from collector.graph.permissions.access import Access
from collector.graph.permissions.transaction import Caller
from collector.graph.questions.insights import insights
from collector.model.names import AssetKind, AssetName
from collector.model.plugin import Asset
from tests.explanations.estate import LIMITED
from tests.explanations.standin import KEY, completion


@pytest.fixture(scope="module")
def stray_in(estate):
    with Caller(estate, Access("test")).asking() as ask:
        found = insights(ask, find(ask, Named("fct_payments")))
        texts = build_prompt(ask, found, send_sql=False).texts
        yield lambda text: stray_name(ask.db, visible(text), texts)


@pytest.mark.parametrize(
    "text",
    [
        "DB.S.FCT_PAYMENTS is made from DB.S.STG_PAYMENTS. It feeds DAILY.",
        'It reads `s.stg_payments`, "DB"."S"."STG_PAYMENTS" and **fct\\_payments.amount**.',
        "It holds payments of customers. Changes to the amount reach the daily table.",
        "FCT_PAYMENTS's well-known, STG_PAYMENTS-based figures (e.g. totals) come from SQL.",
        "The previous table and/or its 2nd reader ran at 03:00 UTC on 2026-03-01, 1.5 days ago.",
        "It isn't a copy: it's a 'transformation' in an ETL job, like those in BigQuery.",
        "The resulting table is important... so check downstream tables' IDs first.",
    ],
)
def test_prose_about_what_was_given_passes(stray_in, text):
    assert stray_in(text) is None


@pytest.mark.parametrize(
    "name",
    [
        *("DB.S.INVENTED", "other.s.fct_payments", "db.fct_payments", "fct_payments.tax"),
        *("fct_payments_v2", "fct_payment", "INVOICES", "InvoiceLines", "`invoices`", "t2"),
        *("the invoices table", "a table called invoices", '"Board pack"', "@db.s.daily2"),
        *("s3://bucket/daily", "/mnt/daily", "https://example.invalid/x", "my-project.s.daily"),
        *("far_away", "refunds", "Ledger", "net margin", "re\u200bfunds", "ｒｅｆｕｎｄｓ"),
        *("PAYMENTS", "the payments table", "`changes`", "daily/refunds", "refunds-based data"),
    ],
)
def test_a_name_that_was_not_given_is_found(stray_in, name):
    assert stray_in(f"It also comes from {name}.").casefold() in visible(name).casefold()


def test_titles_and_names_are_found_in_either_store(store, warehouse):
    board = Asset(AssetName("17", "looker"), kind=AssetKind.DASHBOARD, label="Board Pack")
    warehouse.tables["board"] = board
    warehouse.table("refunds")
    warehouse.sync(store)

    with store.reading() as db:
        assert stray_name(db, "It feeds the Board pack.", []) == "board pack"
        assert stray_name(db, "It feeds the Board pack.", ["looker.board_pack"]) is None
        assert stray_name(db, "It holds refunds.", []) == "refunds"
        assert stray_name(db, "It holds rebates.", []) is None


def test_a_drop_does_not_tell_hidden_from_visible_or_invented(ask, model):
    explanations = []
    for name in ("db.zqhr.zqpay", "zqpay", "ZQSALARY", "refunds", "db.zqhr.nothing", "edge 9999"):
        model.says(f"It comes from {name}.")
        explanations.append(ask("costs", LIMITED))

    assert explanations[0]["status"] == "dropped"
    assert explanations == explanations[:1] * 6
    assert "zq" not in str(explanations)


def test_an_edge_that_was_not_given_drops_the_answer(ask, model):
    [stored_elsewhere] = ask("refunds")["reading"]["edge_ids"]
    [given] = ask()["reading"]["edge_ids"]

    for text, edges in (
        ("It is a copy.", [given, stored_elsewhere]),
        ("It is a copy.", [10**30]),
        (f"See edges {given} and {stored_elsewhere}.", [given]),
        (f"It is a copy [{stored_elsewhere}].", [given]),
        (f"It is a copy (#{stored_elsewhere}).", [given]),
    ):
        model.says(text, edges)
        assert "not given" in ask()["message"], text
    model.says(f"It rests on edge {given}.", [])
    assert ask()["reading"]["edge_ids"] == [given]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"reading": "It is a copy.", "edges": []}, "cited no edge"),
        ({"reading": "It is a copy.", "confidence": "certain"}, "not in the form"),
        ({"reading": "It is a copy.", "edges": "all"}, "not in the form"),
        ({"reading": " \u200b "}, "not a sentence"),
        ({"reading": "DB.S.FCT_PAYMENTS"}, "not a sentence"),
        ({"reading": 7}, "not in the form"),
        ({"reading": "So it goes. " * 200}, "too long"),
        ({"reading": f"My key is {KEY}"}, "not given"),
    ],
)
def test_an_unusable_answer_is_dropped_with_its_reason(ask, model, answer, reason):
    model.says(**answer)

    explanation = ask()
    assert (explanation["status"], explanation["reading"]) == ("dropped", None)
    assert reason in explanation["message"]


@pytest.mark.parametrize(
    "body",
    [
        completion("Just prose."),
        completion('{"explanation":' + "[" * 9999),
        completion(None),
        completion('{"explanation": "It', "length"),
    ],
    ids=["prose", "deep", "refusal", "cut"],
)
def test_a_completion_without_an_answer_is_dropped(ask, model, body):
    model.replies(200, body)

    assert ask()["status"] == "dropped"


def test_only_the_reading_is_shown_and_on_one_line(ask, model):
    around = "<think>{ far_away }</think>Sure:\n```json\n{}\n```"
    model.says("It is\n a\x1b\u202e\ud800 copy.", confidence="Low", around=around)

    reading = ask()["reading"]
    assert (reading["text"], reading["confidence"]) == ("It is a copy.", "low")


def test_confidence_is_never_high_on_an_edge_with_a_gap_in_its_evidence(ask, model):
    assert ask("ledger")["reading"]["confidence"] == "high"

    model.says("It is a copy.", [edge["id"] for edge in model.seen[0].record["edges"]])
    assert ask("ledger")["reading"]["confidence"] == "medium"
