from datetime import timedelta

import pytest

from collector.model.plugin import (
    Asset,
    AssetKind,
    ConnectorError,
    Ignored,
    RunStatus,
    Statement,
    Window,
    WindowTooLarge,
)
from connectors.markers import OWN_TAG
from connectors.snowflake import history
from connectors.snowflake.rows import REFRESH_TYPE, history_record
from tests.connectors.contract.pipeline import ago
from tests.connectors.contract.standin import SECRET
from tests.connectors.snowflake.account import NOT_GRANTED
from tests.connectors.snowflake.reading import only, read
from tests.sync.worker_tasks import eventually

COPY = "insert into b select x from a"
DBT = ' /* {"app": "dbt", "node_id": "model.shop.daily"} */'


@pytest.fixture(params=[True, False], ids=["account_usage", "information_schema"])
def connector(request, connect):
    return connect(account_usage=request.param, databases=["shop"])


def test_a_row_keeps_its_context_and_job(account, connector):
    row = account.ran(COPY + DBT, schema_name="Mixed Case")

    [statement] = only(Statement, read(connector, "QUERY_HISTORY"))
    assert statement[:8] == (
        *(row["query_id"], COPY + DBT, row["end_time"], "SHOP", "Mixed Case"),
        *("81234567890123", "ETL", RunStatus.SUCCEEDED),
    )
    assert statement.job.name == "model.shop.daily"


def test_noise_stays_in_the_warehouse_and_unknown_types_do_not(account, connector):
    rows = [account.history_row(kind, kind) for kind in ("SELECT", "SHOW", REFRESH_TYPE, "NEW")]
    rows.append(account.history_row("ours", query_tag=OWN_TAG))
    rows.append(account.history_row("untyped", None, query_tag=None))
    account.seed("QUERY_HISTORY", *rows)

    records = only(Statement | Ignored, read(connector, "QUERY_HISTORY"))
    assert sorted(record.text for record in records) == ["NEW", "untyped"]


def test_adjacent_windows_share_no_row_and_miss_none(account, connector):
    edge = ago(hours=5)
    step = timedelta(milliseconds=1)
    for text, ended in [("before", edge - step), ("at", edge), ("after", edge + step)]:
        account.ran(text, end_time=ended)

    cut = edge + step / 2
    windows = [Window(ago(days=1), edge), Window(edge, cut), Window(cut, ago(hours=1))]
    found = [only(Statement, read(connector, "QUERY_HISTORY", window)) for window in windows]
    assert [[s.text for s in rows] for rows in found] == [["before"], ["at"], ["after"]]


def test_a_read_is_kept_only_when_it_names_a_dashboard(account, connect):
    looker = """-- Looker Query Context '{"dashboard_id": 7, "dashboard_title": "Sales"}'"""
    account.ran(f"select a from t\n{looker}", "SELECT")
    account.ran("select dashboard_id from t", "SELECT")

    dashboard, statement, other = read(connect(), "QUERY_HISTORY")
    assert dashboard == Asset(statement.target, AssetKind.DASHBOARD, label="Sales")
    assert other == Ignored()


def test_a_failed_read_is_kept_only_when_it_fails_a_jobs_run(account, connector):
    account.ran(f"select 1 / 0{DBT}", "SELECT", execution_status="FAIL")
    account.ran("select 1 / 0", "SELECT", execution_status="FAIL")

    [failed] = only(Statement, read(connector, "QUERY_HISTORY"))
    assert (failed.status, failed.job.name) == (RunStatus.FAILED, "model.shop.daily")


def test_a_wrapper_gives_its_job_and_leaves_lineage_to_its_children(account, connect):
    account.ran(f"{COPY}; {COPY}{DBT}", "MULTI_STATEMENT")
    [statement] = read(connect(), "QUERY_HISTORY")
    assert (statement.text, statement.job.name) == ("", "model.shop.daily")


def test_a_release_without_the_error_columns_is_still_read(account, connector):
    account.ran(COPY, execution_status="FAIL")
    account.drop_column("QUERY_HISTORY", "ERROR_CODE")
    account.drop_column("QUERY_HISTORY", "ERROR_MESSAGE")

    [statement] = only(Statement, read(connector, "QUERY_HISTORY"))
    assert (statement.status, statement.error) == (RunStatus.FAILED, None)


def test_a_full_answer_from_the_function_is_split_even_if_all_is_noise(
    account, connect, monkeypatch
):
    monkeypatch.setattr(history, "FUNCTION_LIMIT", 3)
    account.ran(COPY, end_time=ago(hours=9))
    account.seed("QUERY_HISTORY", *(account.history_row("select 1", "SELECT") for _ in range(3)))

    with pytest.raises(WindowTooLarge):
        read(connect(account_usage=False, databases=["shop"]), "QUERY_HISTORY")


def test_a_view_that_is_refreshing_is_not_blamed_on_grants(account, connect):
    account.ran(COPY)
    account.fail("QUERY_HISTORY", times=1, **NOT_GRANTED)
    assert [statement.text for statement in read(connect(), "QUERY_HISTORY")] == [COPY]


def test_an_expired_session_token_is_renewed_without_a_new_login(account, connect):
    account.ran(COPY)
    account.fail("QUERY_HISTORY", times=1, code="390112", state="08001", message="Expired")

    assert [statement.text for statement in read(connect(), "QUERY_HISTORY")] == [COPY]
    assert len(account.seen()["logins"]) == 1


@pytest.mark.parametrize(
    ("code", "state", "kind", "transient", "remedy"),
    [
        ("003001", "42501", ConnectorError, False, "GOVERNANCE_VIEWER TO ROLE LINEAGE_READER;"),
        ("000606", "57P03", ConnectorError, False, "GRANT USAGE ON WAREHOUSE LINEAGE_WH TO ROLE"),
        ("000630", "57014", WindowTooLarge, False, "raise `timeout`"),
        ("390114", "08001", ConnectorError, True, ""),
        ("000603", "XX000", ConnectorError, True, ""),
        ("001003", "42000", ConnectorError, False, ""),
    ],
)
def test_an_error_says_whether_to_retry_and_what_mends_it(
    account, connect, code, state, kind, transient, remedy
):
    account.fail("QUERY_HISTORY", code=code, state=state, message="No")
    with pytest.raises(kind) as raised:
        read(connect(), "QUERY_HISTORY")
    assert raised.value.transient == transient
    assert remedy in (raised.value.remedy or "")


def test_a_page_that_never_arrives_fails_the_slice_and_hides_its_signature(account, connect):
    if pytest.importorskip("snowflake.connector").__version__.startswith("4."):
        pytest.skip("driver 4 retries a page for minutes")
    account.seed("QUERY_HISTORY", *(account.history_row(COPY) for _ in range(150)))
    account.fail("QUERY_HISTORY", at="result", times=1)
    connector = connect()

    with pytest.raises(ConnectorError) as raised:
        read(connector, "QUERY_HISTORY")
    assert raised.value.transient
    assert SECRET[::-1] not in str(raised.value)
    assert len(read(connector, "QUERY_HISTORY")) == 150


@pytest.mark.parametrize(
    ("row", "status"),
    [
        ({}, RunStatus.SUCCEEDED),
        ({"execution_status": "success"}, RunStatus.SUCCEEDED),
        ({"execution_status": "FAILED_WITH_ERROR"}, RunStatus.FAILED),
        ({"execution_status": "INCIDENT"}, RunStatus.FAILED),
        ({"execution_status": "FAIL", "error_code": "000604"}, RunStatus.CANCELLED),
    ],
)
def test_only_success_counts_as_success(row, status):
    assert history_record({"query_text": COPY, **row}).status == status


def test_a_running_query_is_left_for_later():
    assert (
        history_record({"query_text": COPY, "execution_status": "RUNNING"}).reason == "unfinished"
    )


@pytest.mark.parametrize(
    ("text", "exported", "code"),
    [
        ("x" * 99_999, False, None),
        ("x" * 100_000, True, "truncated_text"),
        ("x" * 1_000_000, False, "truncated_text"),
        ("x" * 1_000_000, True, None),
        ("<redacted>", True, "redacted_text"),
    ],
    ids=["whole", "cut", "long", "long export", "redacted"],
)
def test_cut_or_hidden_text_is_not_parsed(text, exported, code):
    problem = history_record({"query_text": text}, exported=exported).problem
    assert (problem and problem.code) == code


def test_a_query_that_passes_its_deadline_is_cancelled(account, connect):
    account.fail("QUERY_TEXT")

    with pytest.raises(WindowTooLarge):
        read(connect(timeout="1s"), "QUERY_HISTORY")

    # The driver may raise before its request to abort has arrived.
    assert eventually(lambda: account.seen().get("cancelled")) == 1
