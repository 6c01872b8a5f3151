"""`sync`, `syncs`, `problems` and `check`, run as a user runs them."""

import json
import os
import pty
import shutil
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import pytest

from collector.store.store import Store
from tests.harness import edges, facts

HISTORY = [
    {"query_id": "1", "query_text": "create table b as select id from a where pin = '1234'"},
    {"query_id": "2", "query_text": "insert into b selct"},
]
FROM_FILE = (
    "--from",
    "history.jsonl",
    "--dialect",
    "snowflake",
    "--database",
    "db",
    "--schema",
    "s",
)


@pytest.fixture(autouse=True)
def history(tmp_path):
    (tmp_path / "history.jsonl").write_text("".join(json.dumps(row) + "\n" for row in HISTORY))


def test_report_is_printed_stored_and_explained(here):
    done = here("sync", *FROM_FILE)
    assert "parse_error: 1, such as 2" in done.stdout
    assert done.stderr == ""

    [stored] = json.loads(here("syncs", "--format", "json").stdout)["syncs"]
    assert stored["rows"] == {"read": 2, "lineage": 1, "no_data": 0, "skipped": 0, "problem": 1}
    assert (stored["source"], stored["status"]) == ("files-snowflake", "succeeded")
    assert here("syncs", 1).stdout == done.stdout
    assert "insert into b selct" in here("problems").stdout


@pytest.mark.slow
def test_terminal_gets_a_progress_bar_and_no_json(tmp_path):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "collector", "sync", *FROM_FILE]
    env = {**os.environ, "TERM": "xterm"}
    sync = subprocess.Popen(
        command, cwd=tmp_path, env=env, stderr=theirs, stdout=subprocess.DEVNULL
    )
    os.close(theirs)
    # A terminal holds only a few frames, so a slow sync waits until they are read.
    written = b""
    with sync, os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while chunk := terminal.read(4096):
            written += chunk
    shown = written.decode()

    assert sync.returncode == 0
    assert "rows" in shown
    assert '"event"' not in shown


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["sync"], "no sources are configured"),
        (["sync", "prod"], "no source named prod"),
        (["sync", "history.jsonl"], "use --from history.jsonl"),
        (["sync", *FROM_FILE, "--columns", "gone.csv"], "gone.csv does not exist"),
        (["sync", *FROM_FILE, "--date-order", "x"], "error: --date-order: must be 'day-first'"),
        (["sync", "--from", "history.jsonl"], "--from needs --dialect"),
        (["sync", "--from", "gone.csv", "--dialect", "bigquery"], "gone.csv does not exist"),
        (["sync", *FROM_FILE, "--since", "last week"], "--since: 'last week' is not a time"),
        (["sync", *FROM_FILE, "--namespace", "n" * 501], "--namespace: "),
        (["sync", "--config", "gone.yaml"], "cannot read the settings gone.yaml"),
        (["snyc"], "Did you mean 'sync'?"),
        (["--store", "sqlite:///lineage.db", "sync"], "--store goes after the command's name"),
        (["syncs"], "there is no store at lineage.db"),
    ],
)
def test_wrong_usage_exits_2_and_makes_no_store(here, tmp_path, args, message):
    assert message in here(*args, status=2).stderr
    assert not (tmp_path / "lineage.db").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["problems", "--code", "parse-error"], "parse_error"),
        (["problems", "--source", "prod"], "no source named prod; it has: prod-eu"),
        (["problems", "--sync", "2"], "there is no sync 2"),
        (["syncs", "--source", "prod"], "no source named prod; it has: prod-eu"),
    ],
)
def test_a_mistyped_filter_does_not_pass_for_an_empty_list(here, migrated_file, args, message):
    shutil.copy(migrated_file, ".")
    here("sync", *FROM_FILE, "--source", "prod-eu")

    assert message in here(*args, status=2).stderr


def configure(text="", **sources):
    keys = {"type": "files", "dialect": "snowflake", "path": "history.jsonl", "namespace": "ns"}
    sources = {name: keys | own for name, own in sources.items()}
    Path("lineage.yaml").write_text(f"sources: {json.dumps(sources)}\n{text}")


def test_every_source_is_accounted_for_whether_it_syncs_fails_or_is_off(here):
    configure(lost={"path": "gone.csv"}, good={}, spare={"enabled": False})

    done = here("sync", "--format", "json", status=2)

    found = json.loads(done.stdout)
    assert [sync["source"] for sync in found["syncs"]] == ["good"]
    error = (
        f"gone.csv does not exist. The setting sources.lost.path leads to {Path.cwd() / 'gone.csv'}"
        ": put it back there, or change the setting."
    )
    assert found["errors"] == [{"source": "lost", "error": error}]
    assert "error: lost: gone.csv" in done.stderr and "spare is switched off" in done.stderr


def test_status_lists_the_sources_before_there_is_a_store(here):
    configure(good={})

    assert here("status").stdout.splitlines()[1].split()[:2] == ["good", "idle"]


def test_help_cuts_no_summary_short(here):
    assert "..." not in here("-h").stdout.partition("Commands:")[2]
    assert "--from PATH" in here("sync", "-h").stdout


def test_check_names_every_wrong_setting_that_would_stop_the_daemon(here):
    others = "forward: {hub: {url: nowhere}}\nexplanations: {modle: m}"
    configure(others, a={"colums": "c"}, b={"schema": {"env": "UNSET_SCHEMA"}}, good={})

    lines = here("check", status=2).stderr.removeprefix("error: ").splitlines()

    places = ["sources.a.colums", "sources.b.schema", "forward.hub", "explanations.modle"]
    assert [line.partition(":")[0] for line in lines] == places
    here("check", "good")


def test_check_needs_no_secret_of_a_source_that_is_off(here):
    configure(good={}, spare={"enabled": False, "schema": {"env": "UNSET_SCHEMA"}})

    assert "spare is switched off" in here("check").stdout
    assert "UNSET_SCHEMA is not set" in here("check", "spare", status=2).stderr


@pytest.mark.parametrize(
    ("store", "status", "message"),
    [
        ("sqlite:///new.db", 0, ""),
        ("sqlite:///absent/new.db", 2, "folder absent does not exist"),
        ("sqlite:///history.jsonl", 1, "not a database"),
        ("lineage.db", 2, "not a URL"),
    ],
)
def test_check_tries_the_store_and_makes_no_file(here, tmp_path, store, status, message):
    configure(good={})

    done = here("check", "--store", store, status=status)

    assert message in done.stderr and "ok      history.jsonl" in done.stdout
    assert not list(tmp_path.glob("*.db"))


def test_forget_asks_first_and_a_source_is_then_collected_afresh(here):
    def synced():
        return json.loads(here("sync", *FROM_FILE, "--format", "json").stdout)["syncs"][0]["edges"]

    first = synced()
    assert "add --yes" in here("forget", "--sync", 1, status=2).stderr
    for what in (("--sync", 1), ("--source", "files-snowflake")):
        assert "1 table edge and 1 column edge removed" in here("forget", *what, "--yes").stdout
        assert synced() == first


def test_synthetic_history_gives_exactly_its_edges_twice(here, shared, store_url, tmp_path):
    make = [sys.executable, shared / "make_history.py", tmp_path / "made"]
    subprocess.run([*make, "--statements", "600", "--shapes", "100"], check=True)
    right = {tuple(edge) for edge in json.loads((tmp_path / "made/edges.json").read_text())}
    files = ("--from", "made/history.jsonl", "--columns", "made/columns.csv")

    runs = []
    for _ in range(2):
        here("sync", *files, "--dialect", "snowflake", "--store", store_url)
        with Store(store_url) as store:
            runs.append(facts(store))
    assert set(runs[0]) == right
    assert runs[1] == runs[0]


PLUGIN = """
from pydantic import SecretStr

from collector.model.plugin import (
    Check, ConnectorError, ConnectorSettings, Export, Snapshot, SourceInfo, Statement,
)


class Ledger:
    class Settings(ConnectorSettings):
        table: str
        token: SecretStr

    info = SourceInfo("ledger", "databricks", "ledger://books")

    def __init__(self, settings):
        self.settings = settings

    def feeds(self):
        yield Snapshot("catalog", self.refuse)
        text = f"create table c.s.copy as select id from c.s.{self.settings.table}"
        yield Export("journal", lambda: [Statement("1", text)])

    def refuse(self, last_read):
        raise ConnectorError(f"{self.settings.token.get_secret_value()} refused", remedy="GRANT it")

    def check(self):
        return [Check("journal", True), Check("catalog", False, "refused", "GRANT it")]

    def close(self):
        pass
"""


def test_outside_package_adds_a_connector_without_touching_ours(here, tmp_path, monkeypatch):
    site = tmp_path / "site"
    info = site / "ledger_lineage-1.0.dist-info"
    info.mkdir(parents=True)
    (site / "ledger_lineage.py").write_text(PLUGIN)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: ledger-lineage\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[lineage.connectors]\nledger = ledger_lineage:Ledger\n")
    (tmp_path / "lineage.yaml").write_text(
        textwrap.dedent("""
            sources:
              books: {type: ledger, table: entries, token: hunter2}
        """)
    )
    monkeypatch.syspath_prepend(site)

    done = here("sync", status=3)
    assert "Could not read catalog: *** refused" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr
    assert "GRANT it" in here("check", status=3).stdout
    with Store(f"sqlite:///{tmp_path / 'lineage.db'}") as store:
        edge = edges(store)["c.s.entries.id", "c.s.copy.id"]
    assert edge["source"]["namespace"] == "ledger://books"
    assert edge["evidence"][0]["provider"] == "ledger"


@pytest.mark.parametrize("first", [[], ["--encoding", "cp1252"]])
def test_a_file_read_in_the_wrong_encoding_can_be_read_again(here, tmp_path, first):
    rows = "query_id,query_text\n1,insert into `заказы` select * from a\n"
    rows += "2,insert into b select * from a\n"
    (tmp_path / "h.csv").write_bytes(rows.encode("cp1251"))
    sync = ("sync", "--from=h.csv", "--dialect=databricks", "--database=c", "--schema=s")
    here(*sync, *first)
    assert "заказы" not in here("downstream", "c.s.a").stdout

    here(*sync, "--encoding", "cp1251")

    assert "заказы" in here("downstream", "c.s.a").stdout
    assert "observed in 1 run" in here("why", "c.s.a", "c.s.b").stdout
    assert "2 already" in here(*sync, "--encoding", "cp1251").stdout
