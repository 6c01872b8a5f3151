"""Settings, credentials, errors and `lineage check`, through the real driver."""

import json
import subprocess
import sys

import pytest
from pydantic import ValidationError

from collector.model.plugin import (
    Asset,
    ConnectorError,
    InputError,
    LoginError,
    Notice,
    Statement,
    Unreadable,
    WindowTooLarge,
)
from tests.connectors.bigquery.contract import ACCOUNT, DENIED
from tests.connectors.bigquery.server import Refusal, Trouble
from tests.connectors.contract.standin import SECRET
from tests.connectors.records import connector_for, failed_checks, only, read
from tests.loopback import free_port

INSERT = "insert mart.sales select id from raw.orders"
TOKEN = {"type": "bigquery", "project": "shop", "access_token": "t"}


def with_credential(bigquery, **credential):
    return {**bigquery.settings(), "credentials_json": None, **credential}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"project": "shop`.x.y; --"}, "must be a project id"),
        ({"projects": ["ok", "Not Ok"]}, "must be a project id"),
        ({"location": "us`"}, "must be a BigQuery location"),
        ({"location": []}, "at least one"),
        ({"api_endpoint": "http://bigquery.example.com"}, "must use https"),
        ({"access_token": None}, "give one of credentials_file"),
        ({"use_default_credentials": True}, "only one of access_token and use_default"),
        ({"maximum_bytes_billed": 0}, "greater than 0"),
        ({"timeout": "0s"}, "greater than"),
        ({"data_lineage": True, "api_endpoint": "http://127.0.0.1:1"}, "data_lineage_endpoint"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(change, complaint):
    with pytest.raises(ValidationError, match=complaint):
        connector_for(TOKEN | change)


def test_each_project_and_location_has_its_own_history():
    settings = {
        "projects": ["etl", "example.com:bi", "etl"],
        "catalog_projects": "raw",
        "location": ["US", "region-europe-west2"],
    }
    with connector_for(TOKEN | settings) as connector:
        relations = [feed.relation for feed in connector.feeds()]

    assert [name.removesuffix(".INFORMATION_SCHEMA.JOBS") for name in relations[-14:-10]] == [
        "etl.region-us",
        "etl.region-europe-west2",
        "example.com:bi.region-us",
        "example.com:bi.region-europe-west2",
    ]
    assert relations[-10:-6] == [f"{name} (reads)" for name in relations[-14:-10]]
    assert "raw.region-us.INFORMATION_SCHEMA.VIEWS" in relations
    assert len(relations) == 5 * 6 + 8


def test_the_driver_is_loaded_only_when_used():
    code = "import sys, connectors.bigquery; print('google.auth' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_key_file_logs_in(bigquery, tmp_path):
    (tmp_path / "key.json").write_text(json.dumps(bigquery.key()))
    assert not failed_checks(with_credential(bigquery, credentials_file=tmp_path / "key.json"))
    assert bigquery.calls["token"] == 1


def test_default_credentials_are_used_when_asked_for(bigquery, tmp_path, monkeypatch):
    # The lookup ends at this variable, before it would ask any metadata server.
    (tmp_path / "key.json").write_text(json.dumps(bigquery.key()))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "key.json"))
    assert not failed_checks(with_credential(bigquery, use_default_credentials=True))


def test_a_federated_identity_logs_in(bigquery, tmp_path):
    (tmp_path / "identity").write_text("an-oidc-token")
    federation = {
        "type": "external_account",
        "audience": "//iam.example/pool",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{bigquery.address}/token",
        "credential_source": {"file": str(tmp_path / "identity")},
    }
    assert not failed_checks(with_credential(bigquery, credentials_json=json.dumps(federation)))


def test_an_access_token_logs_in_and_its_expiry_is_explained(bigquery):
    assert not failed_checks(with_credential(bigquery, access_token=f"{SECRET}\n"))

    [login] = failed_checks(with_credential(bigquery, access_token="stale")).values()
    assert "access_token" in login.remedy


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        f'"{SECRET}"',
        '{"type": "other"}',
        f'{{"type": "service_account", "k": "{SECRET}"}}',
    ],
)
def test_a_broken_key_is_named_but_not_quoted(bigquery, tmp_path, text):
    (tmp_path / "key.json").write_text(text)
    with pytest.raises(InputError, match=r"key\.json is not (a complete|JSON)") as raised:
        read(with_credential(bigquery, credentials_file=tmp_path / "key.json"), "JOBS")
    assert SECRET not in str(raised.value)


def test_a_missing_key_file_is_named(bigquery, tmp_path):
    [login] = failed_checks(with_credential(bigquery, credentials_file=tmp_path / "no")).values()
    assert "No such file" in login.detail


def test_an_unreachable_service_stops_the_source(bigquery):
    closed = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(LoginError, match="cannot be reached"):
        read(with_credential(bigquery, access_token=SECRET, api_endpoint=closed), "JOBS")


@pytest.mark.parametrize("late", [False, True], ids=["request", "job"])
@pytest.mark.parametrize(
    ("reason", "status", "too_large", "transient", "remedy"),
    [
        ("rateLimitExceeded", 403, False, True, ""),
        ("backendError", 503, False, True, ""),
        ("jobInternalError", 400, False, True, ""),
        ("quotaExceeded", 403, False, False, "quota"),
        ("bytesBilledLimitExceeded", 500, False, False, "maximum_bytes_billed"),
        ("resourcesExceeded", 400, True, False, ""),
        ("responseTooLarge", 403, True, False, ""),
        ("notFound", 404, False, False, "location"),
        ("invalidQuery", 400, False, False, ""),
    ],
)
def test_errors_go_by_reason_not_status(
    bigquery, late, reason, status, too_large, transient, remedy
):
    bigquery.troubles.append(Trouble("JOBS", Refusal(reason, "why", status), late=late))
    with pytest.raises(ConnectorError) as raised:
        read(bigquery.settings(), "JOBS")

    error = raised.value
    assert (isinstance(error, WindowTooLarge), error.transient) == (too_large, transient)
    assert (str(error), bigquery.strikes()) == ("why", 1)
    assert remedy in (error.remedy or "")


def test_a_query_past_its_deadline_is_cancelled(bigquery):
    bigquery.troubles.append(Trouble("JOBS", "stall"))
    with pytest.raises(WindowTooLarge):
        read({**bigquery.settings(), "timeout": "1s"}, "JOBS")
    assert bigquery.calls["cancel"] == 1


def test_a_query_may_take_longer_than_one_request(bigquery, monkeypatch):
    monkeypatch.setattr("connectors.bigquery.client.LONGEST_REQUEST_SECONDS", 1.0)
    bigquery.add_job("j1", INSERT)
    bigquery.query_seconds = 1.2
    assert [record.id for record in read(bigquery.settings(), "JOBS")] == ["j1"]
    assert not bigquery.cancelled


def test_a_job_is_cancelled_though_the_answer_that_it_started_is_lost(bigquery):
    bigquery.troubles.append(Trouble("JOBS", "lose"))
    with pytest.raises(ConnectorError, match="was lost"):
        read(bigquery.settings(), "JOBS")
    assert bigquery.cancelled == list(bigquery.jobs) != []


def test_a_poll_that_fails_once_does_not_abandon_the_job(bigquery):
    bigquery.add_job("j1", INSERT)
    bigquery.query_seconds = 0.1
    bigquery.troubles.append(Trouble("poll ", Refusal("backendError", status=503), times=1))
    assert len(read(bigquery.settings(), "JOBS")) == 1
    assert (bigquery.strikes(), len(bigquery.received)) == (1, 1)


def test_check_says_what_a_sync_would_bill_and_whether_the_cap_allows_it(bigquery):
    bigquery.bytes_scanned = 2**29
    with connector_for(bigquery.settings()) as connector:
        *_, cost = connector.check()
    assert cost.ok
    assert "2.5 GiB (2,684,354,560 bytes) for the catalog, and 1.0 GiB" in cost.detail
    assert len(bigquery.dry_runs) == 7

    [failed] = failed_checks({**bigquery.settings(), "maximum_bytes_billed": 2**28}).values()
    assert f"maximum_bytes_billed to {2**29}" in failed.remedy


def test_every_query_is_capped(bigquery):
    read({**bigquery.settings(), "maximum_bytes_billed": 5000}, "")
    assert {(q["maximumBytesBilled"], q["jobTimeoutMs"]) for q in bigquery.received} == {
        ("5000", "30000")
    }


def test_jobs_are_read_where_the_view_lacks_its_newest_column(bigquery):
    bigquery.add_job("j1", INSERT)
    bigquery.db.run("ALTER TABLE JOBS DROP referenced_logical_views")
    assert [record.id for record in read(bigquery.settings(), "JOBS")] == ["j1"]


def test_refused_job_details_are_reported_with_the_grant(bigquery):
    bigquery.add_job("j1", "insert sales select id from orders")
    bigquery.troubles.append(Trouble("/jobs/", DENIED))

    records = read(bigquery.settings(), "JOBS")

    assert len(only(Statement, records)) == 1
    assert "roles/bigquery.resourceViewer" in only(Notice, records)[0].message


@pytest.mark.parametrize("fault", ["redacted", "invalid"])
def test_one_job_without_details_does_not_hold_up_the_history(bigquery, fault):
    bigquery.add_job("j1", "insert sales select id from orders")
    bigquery.configurations["shop", "us", "j1"] = {}
    if fault == "invalid":
        bigquery.troubles.append(Trouble("/jobs/j1", Refusal("invalid", "Invalid job ID")))

    assert len(only(Statement, read(bigquery.settings(), "JOBS"))) == 1
    assert bigquery.calls["jobs.get"] == 1


def test_job_details_are_fetched_only_where_needed(bigquery):
    text = "insert mart.s with c as (select extract(day from d) from raw.o) select * from c"
    bigquery.add_job("full", text, into="mart.s", reads=["raw.o"])
    read(bigquery.settings(), "JOBS")
    assert bigquery.calls["jobs.get"] == 0

    bigquery.add_job("short", "insert mart.s select 1 from raw.o, p", reads=["raw.o", "raw.p"])
    read({**bigquery.settings(), "job_details": False}, "JOBS")
    assert bigquery.calls["jobs.get"] == 0
    read(bigquery.settings(), "JOBS")
    assert bigquery.calls["jobs.get"] == 1


def test_grants_on_datasets_alone_are_enough_for_the_catalog(bigquery):
    for name in ("raw.orders", "mart.sales", "secret.pay"):
        bigquery.add_table(name, ["id"])
    bigquery.troubles += [Trouble("`region-us`", DENIED), Trouble("`secret`", DENIED)]

    records = read(bigquery.settings(), "COLUMNS")

    assert {a.name.name for a in only(Asset, records)} == {"shop.raw.orders", "shop.mart.sales"}
    assert [row.where for row in only(Unreadable, records)] == ["shop.secret"]
    assert "roles/bigquery.metadataViewer" in only(Notice, records)[0].message


def test_a_catalog_too_big_for_one_query_is_read_by_dataset(bigquery):
    for name in ("raw.orders", "mart.sales"):
        bigquery.add_table(name, ["id"])
    too_many = Refusal("invalidQuery", "INFORMATION_SCHEMA query attempted to read too many tables")
    bigquery.troubles.append(Trouble("`region-us`", too_many))
    assert [type(record) for record in read(bigquery.settings(), "COLUMNS")] == [Asset, Asset]


def test_datasets_in_other_locations_are_pointed_out(bigquery):
    bigquery.add_table("uk.orders", ["id"], location="europe-west2")
    [notice] = read(bigquery.settings(), "COLUMNS")
    assert "europe-west2" in notice.message


@pytest.mark.parametrize(
    ("where", "refusal", "role", "subjects"),
    [
        ("JOBS", DENIED, "resourceViewer", ["JOBS"]),
        (".TABLES", DENIED, "metadataViewer", ["COLUMNS", "VIEWS", "TABLES"]),
        ("", Refusal("accessDenied", "no bigquery.jobs.create permission"), "jobUser", ["login"]),
    ],
)
def test_check_names_the_missing_grant(bigquery, where, refusal, role, subjects):
    bigquery.troubles.append(Trouble(where, refusal))

    failed = failed_checks(bigquery.settings())

    assert [subject.rpartition(".")[2] for subject in failed] == subjects
    assert {check.remedy for check in failed.values()} == {
        f"gcloud projects add-iam-policy-binding shop --member=serviceAccount:{ACCOUNT} "
        f"--role=roles/bigquery.{role}"
    }


def test_only_relations_that_should_have_rows_have_a_cause_for_none():
    with connector_for(TOKEN) as connector:
        columns, *optional, jobs, reads, tags = (
            connector.why_empty(f.relation) for f in connector.feeds()
        )
    assert "`location`" in columns and "`projects`" in jobs
    assert not any([*optional, reads, tags])
