import pytest

from collector.model.plugin import AssetName, Ignored, Statement
from connectors.bigquery.rows import history_record
from tests.connectors.bigquery.contract import ANONYMOUS, job_row


def test_the_text_alone_is_enough():
    assert history_record({"query": "select 1"}) == Statement("", "select 1")


@pytest.mark.parametrize(
    ("destination", "target"),
    [
        ("mart.daily$20260301", "shop.mart.daily"),
        ("mart.daily_20260301", "shop.mart.daily_*"),
        ("_staging.orders", "shop._staging.orders"),
        ("mart.anon_users", "shop.mart.anon_users"),
        ("_staging.anonymized_users", "shop._staging.anonymized_users"),
        ("_script41ab.t", "_SESSION.t"),
    ],
)
def test_a_select_writes_to_its_destination(destination, target):
    row = job_row("j", "select 1", statement_type="SELECT", into=destination)
    assert history_record(row).target == AssetName(target)


def test_a_select_into_an_anonymous_table_has_no_target():
    row = job_row("j", "select 1", statement_type="SELECT", into=ANONYMOUS)
    assert history_record(row).target is None


@pytest.mark.parametrize(
    ("tables", "sources"),
    [
        ("stg.v, raw.orders", ["shop.raw.orders"]),
        ("`shop`.`raw`.orders", ["shop.raw.orders"]),
        ("[shop:raw.orders]", ["shop.raw.orders"]),
        ("`raw.events_*`", ["shop.raw.events_*"]),
        ("stg.v -- over raw.orders", []),
        ("stg.orders", []),
        ("mirror.raw.orders", []),
        ("raw.orders_clean", []),
    ],
)
def test_the_fallback_holds_only_tables_that_the_text_names(tables, sources):
    read = ["raw.orders", "raw.events_20260101", "mart.sales", "_script41ab.t"]
    row = job_row("j", f"insert mart.sales select * from {tables}", into="mart.sales", reads=read)
    fallback = history_record(row).fallback
    assert [source.name for write in fallback for source in write.sources] == sources


def test_a_transfer_without_its_configuration_is_a_problem_not_a_silence():
    record = history_record(job_row("j", job_type="LOAD", into="raw.orders"))
    assert [problem.code for problem in record.problems] == ["job_details_missing"]


def test_jobs_that_still_run_wait_for_a_later_read():
    assert history_record(job_row("j", "select 1", state="RUNNING")) == Ignored("unfinished")
