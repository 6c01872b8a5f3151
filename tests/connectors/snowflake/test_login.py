import base64
import os
import re
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives import serialization as keys
from cryptography.hazmat.primitives.asymmetric import rsa
from pydantic import ValidationError

from collector.model.plugin import InputError, LoginError
from connectors.snowflake.login import load_driver
from connectors.snowflake.settings import GetLineageSettings, SnowflakeSettings
from tests.connectors.contract.standin import SECRET
from tests.connectors.snowflake.account import ROOT
from tests.connectors.snowflake.reading import read

KEY = rsa.generate_private_key(65537, 2048)
PEM, DER = (
    KEY.private_bytes(form, keys.PrivateFormat.PKCS8, keys.NoEncryption())
    for form in (keys.Encoding.PEM, keys.Encoding.DER)
)
LOCKED = KEY.private_bytes(
    keys.Encoding.PEM, keys.PrivateFormat.PKCS8, keys.BestAvailableEncryption(b"open sesame")
)
PUBLIC = KEY.public_key().public_bytes(keys.Encoding.PEM, keys.PublicFormat.SubjectPublicKeyInfo)


@pytest.mark.parametrize(
    ("content", "passphrase"),
    [
        (PEM, None),
        (DER, None),
        (base64.b64encode(DER), None),
        (PEM.replace(b"\n", b"\r\n"), None),
        (b"\xef\xbb\xbf" + PEM, None),
        (PEM.decode().encode("utf-16"), None),
        (PEM.replace(b"\n", rb"\n"), None),
        (LOCKED, "open sesame"),
    ],
    ids=["pem", "der", "base64", "crlf", "bom", "utf16", "one line", "encrypted"],
)
def test_a_key_pair_logs_in_however_its_file_was_saved(
    account, connect, tmp_path, content, passphrase
):
    account.order(public_key=PUBLIC.decode())
    (tmp_path / "key").write_bytes(content)
    connector = connect(
        token=None, private_key_file=tmp_path / "key", private_key_passphrase=passphrase
    )

    assert read(connector, "PIPES") == []
    assert [login["AUTHENTICATOR"] for login in account.seen()["logins"]] == ["SNOWFLAKE_JWT"]


@pytest.mark.parametrize(
    ("changes", "authenticator"),
    [
        ({"token": SECRET + "\n"}, "PROGRAMMATIC_ACCESS_TOKEN"),
        ({"authenticator": "OAUTH"}, "OAUTH"),
        ({"token": None, "password": SECRET}, "SNOWFLAKE"),
        ({"token": None, "private_key": PEM.decode()}, "SNOWFLAKE_JWT"),
    ],
)
def test_each_credential_picks_its_authenticator(account, connect, changes, authenticator):
    account.order(public_key=PUBLIC.decode())
    read(connect(**changes), "PIPES")

    [login] = account.seen()["logins"]
    assert (login.get("AUTHENTICATOR") or "SNOWFLAKE") == authenticator
    assert (login["roleName"], login["warehouse"]) == ("LINEAGE_READER", "LINEAGE_WH")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"private_key": LOCKED.decode()}, "is encrypted: set private_key_passphrase"),
        ({"private_key": LOCKED.decode(), "private_key_passphrase": "no"}, "passphrase is wrong"),
        ({"private_key": PEM.decode(), "private_key_passphrase": "no"}, "is not encrypted"),
        ({"private_key": PUBLIC.decode()}, "not a PEM or DER private key"),
        ({"private_key_file": "absent.p8"}, "absent.p8 cannot be read"),
        ({"private_key_file": PEM.decode()}, "private_key_file cannot be read"),
    ],
)
def test_a_bad_key_is_explained_and_never_shown(connect, changes, message):
    with pytest.raises(InputError, match=message) as raised:
        read(connect(token=None, **changes), "PIPES")
    assert "BEGIN" not in str(raised.value)


def test_a_refused_login_is_final_and_an_outage_is_not(account, connect):
    account.fail("", at="login", times=1, code="390144", state="08001", message=f"Bad {SECRET}")
    with pytest.raises(LoginError) as refused:
        read(connect(), "PIPES")
    account.fail("", at="login", status=503)
    with pytest.raises(LoginError) as outage:
        read(connect(login_timeout="1s"), "PIPES")

    assert (refused.value.transient, outage.value.transient) == (False, True)
    assert SECRET not in str(refused.value)


def test_the_session_has_a_deadline_and_sends_no_telemetry(account, connect):
    connector = connect()
    list(connector.check())
    connector.close()

    seen = account.seen()
    parameters = seen["logins"][0]["SESSION_PARAMETERS"]
    assert str(parameters["STATEMENT_TIMEOUT_IN_SECONDS"]) == "30"
    assert str(parameters["CLIENT_TELEMETRY_ENABLED"]).lower() == "false"
    assert seen["other_paths"] == []


def test_platform_detection_is_off_before_any_login(monkeypatch):
    monkeypatch.delenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION")
    load_driver()
    assert os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] == "true"


def test_the_driver_is_not_imported_until_it_is_used():
    code = "import sys, connectors.snowflake; print('snowflake.connector' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "False\n"


def test_a_missing_driver_names_the_extra(connect, monkeypatch):
    monkeypatch.setitem(sys.modules, "snowflake.connector", None)
    [login] = connect().check()
    assert (login.ok, login.remedy) == (False, 'pip install "lineage-collector[snowflake]"')


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"token": None}, "give one of"),
        ({"password": "x"}, "found token and password"),
        ({"authenticator": "externalbrowser"}, "authenticator"),
        ({"authenticator": "snowflake_jwt"}, "does not take token"),
        ({"private_key_passphrase": "x"}, "needs private_key_file"),
        ({"protocol": "http"}, "only with a loopback host"),
        ({"account": "acme.snowflakecomputing.com"}, "not an address"),
        ({"host": "127.0.0.1:8080"}, "host name alone"),
        ({"role": "r; drop table t"}, "not a Snowflake name"),
        ({"databases": ["a.b"]}, "not a Snowflake name"),
        ({"get_lineage": {"tables": ["t"]}}, "database.schema.table"),
        ({"skip": ["acess_history"]}, "access_history"),
        ({"timeout": 0}, "timeout"),
    ],
)
def test_wrong_settings_are_refused_with_the_cause(changes, message):
    with pytest.raises(ValidationError, match=message):
        SnowflakeSettings(**{"account": "acme", "user": "svc", "token": SECRET, **changes})


@pytest.mark.parametrize("page", ["docs/reference/snowflake.md", "config/snowflake.yaml"])
def test_every_setting_is_documented(page):
    words = set(re.findall(r"\w+", (ROOT / page).read_text()))
    assert {*SnowflakeSettings.model_fields, *GetLineageSettings.model_fields} <= words
