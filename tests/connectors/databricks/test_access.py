"""Settings, credentials, errors and `lineage check`, through the real driver."""

import ipaddress
import re
import ssl
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import ValidationError

from collector.model.plugin import Asset, ConnectorError, LoginError, WindowTooLarge
from collector.model.times import utc_now
from tests.connectors.contract.standin import SECRET
from tests.connectors.databricks.contract import DENIED, HISTORY_READ, hours_ago, serve
from tests.connectors.databricks.server import HTTP_PATH, TOO_MUCH, USER, Trouble
from tests.connectors.records import connector_for, failed_checks, only, read
from tests.loopback import free_port

INSERT = "insert into main.mart.sales select id from main.raw.orders"
TOKEN = {
    "type": "databricks",
    "server_hostname": "dbc-1.example.com",
    "http_path": HTTP_PATH,
    "access_token": SECRET,
}


def with_token(databricks, **more):
    return {**TOKEN, "server_hostname": databricks.address, **more}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"access_token": None}, "give either access_token"),
        ({"access_token": " "}, "is empty"),
        ({"access_token": "a\r\nb"}, "another character"),
        ({"client_id": "a"}, "give either access_token"),
        ({"access_token": None, "client_secret": "s"}, "both client_id and client_secret"),
        ({"server_hostname": "http://dbc-1.example.com"}, "must use https"),
        ({"server_hostname": "me@dbc-1.example.com"}, "must be a workspace's host"),
        ({"server_hostname": "dbc-1.example.com/sql/1.0"}, "must be a workspace's host"),
        ({"http_path": "ab12"}, "must be a SQL warehouse's path"),
        ({"catalog": "main.raw"}, "must be one name"),
        ({"schema": "raw"}, "schema needs catalog"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(change, complaint):
    with pytest.raises(ValidationError, match=complaint):
        connector_for(TOKEN | change)


def test_an_address_copied_from_the_browser_gives_the_same_namespace():
    with connector_for(TOKEN | {"server_hostname": "https://DBC-1.example.com/?o=7"}) as connector:
        assert connector.info.namespace == "unitycatalog://dbc-1.example.com"


def test_the_driver_is_loaded_only_when_used():
    code = "import sys, connectors.databricks; print('databricks' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_one_session_is_opened_and_closed_with_no_telemetry(databricks):
    read(with_token(databricks), "")
    assert (databricks.calls["open"], databricks.calls["close"]) == (1, 1)
    assert databricks.paths == {HTTP_PATH}
    assert not any(request.canDownloadResult for request in databricks.received)


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        ({"access_token": "wrong"}, "CAN USE"),
        ({"access_token": None, "client_id": "a", "client_secret": "wrong"}, "client_secret"),
        ({"http_path": "/sql/1.0/warehouses/gone"}, "http_path"),
    ],
)
def test_a_refused_login_is_final_and_says_what_to_check(databricks, change, remedy):
    with pytest.raises(LoginError) as raised:
        read(with_token(databricks, **change), "history")
    assert not raised.value.transient
    assert remedy in raised.value.remedy


@pytest.mark.parametrize("oauth", [False, True])
def test_an_unreachable_host_stops_the_source(databricks, oauth):
    settings = databricks.settings() if oauth else TOKEN
    with pytest.raises(LoginError, match="cannot be reached"):
        read({**settings, "server_hostname": f"http://127.0.0.1:{free_port()}"}, "history")


def self_signed(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, hours_ago(1), hours_ago(-1))
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def test_tls_is_verified_against_the_given_certificates(tmp_path):
    with serve(self_signed(tmp_path / "ca.pem")) as workspace:
        workspace.add_table("main.raw.orders", ["id"])
        assert not failed_checks({**workspace.settings(), "ca_file": tmp_path / "ca.pem"})
        for untrusting in (with_token(workspace), workspace.settings()):
            assert "ca_file" in failed_checks(untrusting)["login"].remedy


def test_a_workspace_without_query_tags_is_read_without_them(databricks):
    databricks.has_query_tags = False
    databricks.add_table("main.raw.orders", ["id"])
    databricks.add_statement("s1", INSERT)

    assert [record.id for record in read(databricks.settings(), "history")] == ["s1"]
    assert sum(query.tagged for query in databricks.queries()) == 1
    assert not failed_checks(databricks.settings())


def test_a_starting_warehouse_is_waited_for(databricks):
    databricks.add_statement("s1", INSERT)
    databricks.starting = 2
    assert [record.id for record in read(databricks.settings(), "history")] == ["s1"]


def test_a_warehouse_that_never_starts_is_given_up(databricks):
    databricks.starting = 10**6
    with pytest.raises(LoginError, match="stayed unavailable"):
        read({**databricks.settings(), "timeout": "1s"}, "history")


@pytest.mark.parametrize(
    ("trouble", "too_large", "transient"),
    [
        (429, False, True),
        (502, False, True),
        (400, False, False),
        ("cut_first", False, True),
        ("Invalid SessionHandle: gone", False, True),
        ("System Table query returned too much data. Use more predicates", True, False),
        ("[INTERNAL_ERROR] odd", False, False),
    ],
)
def test_errors_say_whether_to_retry_halve_or_stop(databricks, trouble, too_large, transient):
    databricks.add_statement("s1", INSERT)
    databricks.troubles.append(Trouble(HISTORY_READ, trouble))
    with pytest.raises(ConnectorError) as raised:
        read(databricks.settings(), "history")

    error = raised.value
    assert (isinstance(error, WindowTooLarge), error.transient) == (too_large, transient)
    assert databricks.strikes() == 1


def test_a_query_past_its_deadline_is_cancelled(databricks):
    databricks.troubles.append(Trouble(HISTORY_READ, "stall"))
    with pytest.raises(WindowTooLarge):
        read({**databricks.settings(), "timeout": "1s"}, "history")
    assert databricks.calls["cancel"] == 1


def test_columns_are_fetched_for_changed_tables_and_once_a_day_for_all(databricks):
    databricks.add_table("main.raw.old", ["id"], at=hours_ago(100))
    databricks.add_table("main.raw.new", ["b", "a"])
    databricks.add_table("quiet.raw.old", ["id"], at=hours_ago(100))

    [changed] = read(databricks.settings(), "columns", since=utc_now() + timedelta(minutes=1))
    assert (changed.name.name, [c.name for c in changed.columns]) == ("main.raw.new", ["b", "a"])
    assert sum("collect_list" in query.sql for query in databricks.queries()) == 1
    assert len(read(databricks.settings(), "columns", since=hours_ago(24))) == 3


def test_a_catalog_too_big_for_one_query_is_read_by_schema(databricks):
    databricks.add_table("main.raw.orders", ["id"])
    databricks.add_table("main.mart.sales", ["id"])
    databricks.troubles.append(Trouble("c.table_schema <>", "query returned too much data"))
    assert len(only(Asset, read(databricks.settings(), "columns"))) == 2


@pytest.mark.parametrize("message", [DENIED, "[TABLE_OR_VIEW_NOT_FOUND] cannot be found"])
def test_check_names_the_missing_grant(databricks, message):
    databricks.add_table("main.raw.orders", ["id"])
    databricks.troubles.append(Trouble("system.access.table_lineage", message))

    [(subject, check)] = failed_checks(with_token(databricks)).items()

    assert subject == "system.access.table_lineage"
    assert f"GRANT USE SCHEMA ON SCHEMA system.access TO `{USER}`;" in check.remedy
    assert f"GRANT SELECT ON TABLE system.access.table_lineage TO `{USER}`;" in check.remedy


def test_check_finds_what_databricks_hides_without_an_error(databricks):
    assert "GRANT BROWSE" in failed_checks(databricks.settings()).popitem()[1].remedy

    databricks.add_view("main.stg.hidden", ["id"], None)
    databricks.add_statement("s1", "<Redacted>")
    failed = failed_checks(databricks.settings())
    assert "system.information_schema.views" not in failed
    assert "databricks_pii_access" in failed["system.query.history"].remedy


def test_the_grant_script_covers_exactly_what_is_read(databricks):
    databricks.add_table("main.raw.orders", ["id"])
    databricks.troubles.append(Trouble("t.storage_path", TOO_MUCH, times=1))
    read(databricks.settings(), "")
    script = (Path(__file__).parents[3] / "config/databricks-grants.sql").read_text()

    sent = " ".join(query.sql for query in databricks.queries())
    assert set(re.findall(r"system\.\w+\.\w+", sent)) == set(re.findall(r"ON TABLE (\S+)", script))


def test_only_relations_that_should_have_rows_have_a_cause_for_none():
    with connector_for(TOKEN) as connector:
        causes = {feed.relation: connector.why_empty(feed.relation) for feed in connector.feeds()}
    assert "bound to this workspace" in causes["system.information_schema.tables"]
    assert "classic clusters" in causes["system.query.history"]
    assert causes["hive_metastore"] is causes["system.lakeflow.job_run_timeline"] is None
