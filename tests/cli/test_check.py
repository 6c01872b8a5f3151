"""`lineage check` samples each relation of any connector, and stores nothing."""

import json
from itertools import count
from pathlib import Path

import pytest

from collector.model.plugin import (
    Check,
    ConnectorError,
    ConnectorSettings,
    History,
    Snapshot,
    SourceInfo,
    Statement,
    WindowTooLarge,
)
from collector.sync import sources

COPY = "insert into d.s.b select id from d.s.a"


@pytest.fixture
def plugin(here, monkeypatch):
    class Outside:
        Settings = ConnectorSettings
        info = SourceInfo("outside", "snowflake", "outside://one")

        def __init__(self, settings):
            pass

        def check(self):
            return [Check("login", True), Check("log", True)]

        def close(self):
            pass

    monkeypatch.setattr(sources, "_plugin", lambda name, type_: Outside)
    Path("lineage.yaml").write_text("sources: {own: {type: outside}}")
    return Outside


def test_rows_are_counted_and_what_is_not_understood_is_a_warning(here, plugin, tmp_path):
    rows = [Statement("1", COPY), Statement("2", "insert into ((( 'x@example.com'")]
    plugin.feeds = lambda self: [History("log", lambda window: rows)]

    said = here("check").stdout

    assert "ok      log: 2 rows, 1 understood" in said and "WARNING log: parse_error" in said
    assert "x@example.com" not in said and not list(tmp_path.glob("*.db"))


def test_the_sample_is_small_and_a_window_that_is_too_large_shrinks(here, plugin):
    def endless(window):
        if (window.end - window.start).total_seconds() > 3600:
            raise WindowTooLarge("too much")
        return (Statement(str(n), COPY) for n in count())

    plugin.feeds = lambda self: [History("log", endless)]

    found = json.loads(here("check", "--format", "json").stdout)

    assert [(s["rows"], s["understood"], s["more"]) for s in found["samples"]] == [(200, 200, True)]
    assert set(found["checks"][0]) == {"source", "subject", "ok", "detail", "remedy"}


def test_an_empty_relation_warns_with_the_connectors_cause(here, plugin):
    plugin.feeds = lambda self: [History("log", lambda _: []), Snapshot("views", lambda _: [])]
    assert "WARNING log: no rows came: nothing ran" in here("check").stdout

    plugin.why_empty = lambda self, relation: {"views": "it is hidden"}.get(relation)
    said = here("check").stdout
    assert "WARNING views: no rows came: it is hidden" in said and "WARNING log" not in said


def test_a_relation_that_fails_only_when_read_fails_the_check(here, plugin):
    def refuse(window):
        raise ConnectorError("refused", remedy="GRANT it")

    plugin.feeds = lambda self: [History("log", refuse), Snapshot("views", lambda _: [])]

    said = here("check", status=3).stdout

    assert "FAILED  log: refused" in said and "GRANT it" in said and "views: 0 rows" in said
