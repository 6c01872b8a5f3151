from datetime import UTC, datetime, timedelta

import pytest

from collector.model.errors import UsageError
from collector.settings.load import connector_settings, load_settings
from collector.settings.schedule import parse_schedule
from collector.sync.from_path import given_source
from collector.sync.sources import open_source
from connectors.bigquery.settings import BigQuerySettings

SNOWFLAKE = """
sources:
  Prod-EU:
    type: snowflake
    account: acme-prod
    user: lineage_svc
    warehouse: lineage_wh
    token: {env: PROD_TOKEN}
"""


@pytest.fixture
def load(tmp_path):
    def written(text, encoding="utf-8", store=None):
        file = tmp_path / "lineage.yaml"
        file.write_text(text, encoding=encoding)
        return load_settings(file, store)

    return written


def test_flag_beats_environment_beats_file(load, monkeypatch):
    text = "store: sqlite:///file.db\nparsing: {workers: 3, memory_mb: 256}"
    assert load(text).store == "sqlite:///file.db"
    monkeypatch.setenv("LINEAGE_STORE", "sqlite:///env.db")
    monkeypatch.setenv("LINEAGE_PARSING__WORKERS", "1")

    assert load(text, store="sqlite:///flag.db").store == "sqlite:///flag.db"
    settings = load(text)
    assert settings.store == "sqlite:///env.db"
    assert (settings.parsing.workers, settings.parsing.memory_mb) == (1, 256)


def test_secret_is_needed_only_when_its_source_is_used(load):
    settings = load(SNOWFLAKE)
    export = given_source("export", "files", {"dialect": "snowflake", "path": "h.csv"}, settings)
    assert export.namespace == "snowflake://acme-prod"

    with pytest.raises(UsageError, match=r"sources.Prod-EU.token: .* PROD_TOKEN is not set"):
        open_source("Prod-EU", settings)


@pytest.mark.parametrize("given", ["{env: PROD_TOKEN}", "${PROD_TOKEN}", "{file: token.txt}"])
def test_secret_comes_from_a_variable_or_a_file(load, monkeypatch, tmp_path, given):
    monkeypatch.setenv("PROD_TOKEN", "1e5-${not}-read")
    (tmp_path / "token.txt").write_text("1e5-${not}-read\n")
    source = open_source("Prod-EU", load(SNOWFLAKE.replace("{env: PROD_TOKEN}", given)))

    assert source.secrets == ("1e5-${not}-read",)
    assert source.without_secrets("refused 1e5-${not}-read") == "refused ***"


def test_environment_reaches_a_source_whatever_its_spelling(load, monkeypatch):
    monkeypatch.setenv("LINEAGE_SOURCES__PROD_EU__TOKEN", "0012345")
    monkeypatch.setenv("LINEAGE_SOURCES__PROD_EU__EXCLUDE", '["TMP.*"]')
    source = open_source("Prod-EU", load(SNOWFLAKE))

    assert (source.secrets, source.settings.exclude) == (("0012345",), ("TMP.*",))


def test_a_wrong_variable_is_blamed_and_not_the_file(load, monkeypatch):
    monkeypatch.setenv("LINEAGE_SOURCES__PROD_EU__ATTEMPTS", "many")

    with pytest.raises(UsageError, match=r"^LINEAGE_SOURCES__PROD_EU__ATTEMPTS: expected a whole"):
        load(SNOWFLAKE)


def test_one_value_stands_for_a_list_and_zero_needs_no_unit(load):
    settings = load("server: {allowed_hosts: a.b}\nsources: {x: {type: t, include: A, overlap: 0}}")

    assert settings.server.allowed_hosts == ("a.b",)
    assert (settings.sources["x"].include, settings.sources["x"].overlap) == (("A",), timedelta(0))


@pytest.mark.parametrize(("written", "cap"), [("null", None), ("", 100 * 2**30)])
def test_null_lifts_a_limit_that_allows_it_and_a_blank_does_not(load, written, cap):
    keys = "type: bigquery, project: acme-etl, access_token: abcd, timeout: null, lookback: null"
    settings = load(f"sources: {{bq: {{{keys}, maximum_bytes_billed: {written} }}}}")

    own = connector_settings(BigQuerySettings, "bq", settings.sources["bq"].connector_keys, "")

    assert (own.maximum_bytes_billed, own.timeout) == (cap, timedelta(minutes=10))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_file_is_read_as_editors_save_it(load, encoding):
    settings = load("# Café\r\nsources:\r\nretention:\r\n  problems: 2w\r\n  runs:\r\n", encoding)

    assert (settings.sources, settings.retention.problems) == ({}, timedelta(days=14))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stroe: x", "stroe: unknown setting; did you mean store"),
        ("sources:\n  prod:\n", "sources.prod.type: this setting is required"),
        ("sources: [a]", "sources: expected indented keys"),
        ("sources: {prod: {type: files, lookback: soon}}", "prod.lookback: expected a length"),
        ("sources: {prod: {type: files, schedule: often}}", "sources.prod: schedule: 'often'"),
        ("sources: {prod: {type: snowflak}}", "sources.prod.type: no connector is called snowflak"),
        ("sources: {prod: {type: files, path: x}}", "sources.prod.dialect: this setting is req"),
        ("sources: {prod: {type: files, schedual: 1h}}", "prod.schedual: .* did you mean schedule"),
        ("store: a\nstore: b", "line 2: not valid YAML: the key store is given twice"),
        ("sources:\n  prod:\n    token: !hunter2\n", "line 3: .* needs quotes"),
        ("sources:\n  prod:\n    token: hunter2: x\n", "line 3: not valid YAML"),
        ("sources: {prod: {type: files, schedule: 60}}", "schedule: '60' is neither"),
        ("sources: {prod: {type: files, schedule: 9999999w}}", "schedule: '9999999w' is neither"),
        ("sources: {prod: {type: files, schedule: 0 0 30 2 *}}", "names no day that exists"),
        ("sources:\n  prod:\n    schedule: */5 * * * *", "line 3: .* needs quotes"),
        ("sources:\n  prod:\n    schedule: @daily", "line 3: .* needs quotes"),
        ("sources:\n\tprod: {}", "line 2: .* indent with spaces"),
        ("sources: {prod: {type: files, lookback: 30}}", "lookback: needs a unit, such as 30d"),
        ("retention: {sightings: 90}", "sightings: needs a unit, such as 90d"),
        ("sources: {prod: {type: files, enabled: hunter2}}", "enabled: expected true or false"),
        ("server: {port: hunter2}", "server.port: expected a whole number"),
        ("workers: 2", "workers: unknown setting; did you mean parsing.workers"),
        ("lookback: 2d", "did you mean sources.<name>.lookback"),
        ("parsing: {timout: 2s}", "did you mean timeout"),
        ("store: {file: ~no-such-user/url}", "store: cannot read ~no-such-user/url"),
        ("sources: {prod: {type: files, path: ~no-such-user/x}}", "path: there is no such home"),
        ("just words", "expected keys such as store and sources"),
    ],
)
def test_wrong_setting_is_named_and_no_value_is_shown(load, text, message):
    with pytest.raises(UsageError, match=message) as caught:
        open_source("prod", load(text))

    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("schedule", "zone", "expected"),
    [
        ("0 6 * * 0", "UTC", "2026-03-08T06:00"),
        ("0 6 * * 7", "UTC", "2026-03-08T06:00"),
        ("0 6 * * 1-5", "Europe/Paris", "2026-03-03T05:00"),
        ("0 6 * * sat-sun", "UTC", "2026-03-07T06:00"),
        ("0 6 20 * 3", "UTC", "2026-03-04T06:00"),
        ("*/15 * * * *", "UTC", "2026-03-02T12:15"),
        ("@monthly", "UTC", "2026-04-01T00:00"),
        ("@daily", "UTC", "2026-03-03T00:00"),
    ],
)
def test_cron_lines_mean_what_they_mean_to_cron(schedule, zone, expected):
    monday = datetime(2026, 3, 2, 12, 1, tzinfo=UTC)
    fires = parse_schedule(schedule, zone).get_next_fire_time(None, monday)

    assert fires.astimezone(UTC).isoformat().startswith(expected)
