"""What a newcomer meets at the prompt."""

import json
import shlex

import pytest

from collector.model.plugin import Code, Job, JobRun, Origin, RunStatus, Snapshot
from tests.api.calling import Api, copies
from tests.harness import at

SQL = """
create table d.s.a as select id from d.raw.lonely;
create table d.s.b as select id from d.raw.orders;
create table d.s.c as select id from d.raw.orders;
"""
SYNC = ("sync", "--from", "code", "--dialect", "snowflake")


@pytest.fixture
def api(one_store, warehouse):
    copies(warehouse, "orders>daily_orders", "refunds>ledger", columns="id order_total:NUMBER")
    warehouse.sync(one_store)
    return Api(one_store)


@pytest.fixture
def code(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "job.sql").write_text(SQL)
    return tmp_path / "code"


def as_json(done):
    return json.loads(done.stdout)


def test_search_and_show_give_what_their_routes_give(here, api):
    first = as_json(here("search", "orders", "--limit", 1, "--format", "json"))
    second = as_json(here("search", "orders", "--cursor", first["next"], "--format", "json"))
    id_ = api.asset("ledger")["id"]

    assert first == api.get("assets", q="orders", limit=1)
    assert second == api.get("assets", q="orders", cursor=first["next"])
    assert as_json(here("search", "--format", "json")) == api.get("assets")
    for name in ("ledger", id_):
        shown = as_json(here("show", name, "--format", "json"))
        assert shown | {"written_by": []} == api.get(f"assets/{id_}") | {"written_by": []}


def test_search_lists_tables_and_columns_and_says_when_there_is_more(here, api):
    said = here("search", "order", "--limit", 1).stdout

    assert "DB.S.ORDERS " in said
    assert "--cursor 1" in said
    assert "DB.S.LEDGER.ORDER_TOTAL" in said
    assert here("search", "zebra").stdout.startswith("Nothing matches.")


def test_search_finds_where_a_tag_is_set(here, api):
    here("tag", "add", "refunds.id", "pii")

    assert here("search", "pii").stdout.split() == ["TAG", "SET", "ON", "pii", "DB.S.REFUNDS.ID"]


def test_show_lists_the_columns_or_the_one_that_is_named(here, api):
    def rows(name):
        return [line.split() for line in here("show", name).stdout.splitlines()]

    assert ["ORDER_TOTAL", "NUMBER", "1", "0"] in rows("ledger")
    assert ["ID", "-", "1", "0"] in rows("ledger")
    assert ["ID", "-", "1", "0"] not in rows("ledger.order_total")
    assert "Did you mean DB.S.LEDGER" in here("show", "legder", status=2).stderr


def test_a_sync_ends_with_a_question_that_has_an_answer(here, code, one_store):
    store = f"sqlite:///{one_store.file}"

    def question(*more):
        said = here(*SYNC, "--store", store, *more).stdout
        return shlex.split(said.splitlines()[-2])[1:]

    assert question() == ["impact", "D.RAW.ORDERS", "--store", store]
    in_another = question("--source", "dev", "--namespace", "snowflake://dev")
    assert in_another[1:4] == ["D.RAW.ORDERS", "--namespace", "snowflake://dev"]
    assert "reaches 2 assets" in here(*in_another).stdout


def test_a_sync_without_edges_suggests_nothing(here, code, one_store):
    (code / "job.sql").write_text("create table d.s.a (id int)")

    assert "lineage impact" not in here(*SYNC).stdout


def test_logs_repeat_the_report_only_when_asked_to(here, code, one_store):
    assert here(*SYNC).stderr == ""
    logged = here(*SYNC, env={"LINEAGE_LOG": "info"}).stderr.splitlines()
    assert "sync finished" in [json.loads(line)["event"] for line in logged]


def test_files_that_are_passed_over_are_grouped_under_short_names(here, code, one_store):
    (code / "docs").mkdir()
    for name in ("a.md", "b.md", "c.md", "docs/d.md", "docs/notes.txt"):
        (code / name).write_text("words")

    said = here(*SYNC).stdout

    assert (
        "Passed over 5 files:\n"
        "  a.md, b.md, c.md and 1 more: not CSV, TSV, JSON or code\n"
        "  docs/notes.txt does not look like an export\n"
    ) in said


def test_help_puts_every_command_under_a_task(here):
    said = here("--help").stdout

    assert said.index("Get started:") < said.index("  demo ") < said.index("Collect:")
    assert "Other:" not in said, "add the command to _TASKS in collector/cli/app.py"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("roo", ["root-cause"]),
        ("impact x --fai", ["--fail-on-impact"]),
        ("show le", ["ledger"]),
        ("upstream s.dai", ["s.daily_orders"]),
        ("impact DB.S.R", ["DB.S.REFUNDS"]),
        ("impact --store sqlite:///absent.db le", []),
        ("impcat le", []),
    ],
)
def test_a_shell_completes_commands_options_and_names(here, api, tmp_path, typed, offered):
    from typer.testing import CliRunner

    from collector.cli.app import app

    shell = {
        "_LINEAGE_COMPLETE": "complete_bash",
        "COMP_WORDS": f"lineage {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    done = CliRunner().invoke(app, env=shell, prog_name="lineage", catch_exceptions=False)

    assert done.output.split() == offered
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--format json impact x", "goes after the command"),
        ("--bogus --format json", "--bogus"),
        ("impcat --format json", "Did you mean 'impact'"),
        ("impact --format json", "NAME"),
        ("impact x --depth 0 --format=json", "--depth"),
        ("edge add a --format json", "TARGET"),
        ("sync --from absent --format json", "does not exist"),
    ],
)
def test_wrong_usage_is_json_for_a_program_that_asks_for_json(here, words, cause):
    done = here(*words.split(), status=2)

    assert cause in as_json(done)["detail"]
    assert cause in done.stderr


def test_insights_say_nothing_of_a_model_that_is_not_set_up(here, api):
    assert here("insights", "ledger").stdout == here("insights", "ledger", "--no-explain").stdout


def test_a_model_is_built_once_its_job_has_succeeded(here, one_store, warehouse):
    job = Job("model.shop.b", "dbt")
    records = [Code("b", "create table db.s.b as select id from db.s.a", job)]
    warehouse.feeds = lambda: [Snapshot("models", lambda _: records, origin=Origin.CODE)]

    def marks():
        warehouse.sync(one_store)
        return here("upstream", "b").stdout.splitlines()[1].partition("  (")[2]

    assert marks() == "external, from code)"
    records.append(JobRun(job, "1", RunStatus.SUCCEEDED, at(1), at(2)))
    assert marks() == "external, built)"


def test_impact_says_where_other_rows_would_come_from(here, one_store, warehouse):
    warehouse.ran("create table b as select id from a where is_open")
    warehouse.ran("create table c as select id from b")
    warehouse.sync(one_store)

    assert "may get other rows from DB.S.B" in here("impact", "a.is_open").stdout
