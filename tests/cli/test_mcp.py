"""`lineage mcp`, through the SDK's own client."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from collector import sample
from collector.cli.mcp.server import create_server
from collector.local import open_store
from collector.settings.load import load_settings
from tests.api.calling import copies

TOOLS = {
    "search",
    "upstream",
    "downstream",
    "why",
    "impact",
    "usage",
    "root_cause",
    "check_change",
    "tagged",
}


def talk(server, *calls):
    """The text of each answer, with "!" before an error."""

    async def session():
        async with Client(server) as client:
            return [await client.call_tool(tool, arguments) for tool, arguments in calls]

    return ["!" * reply.is_error + reply.content[0].text for reply in asyncio.run(session())]


@pytest.fixture
def ask(here, one_store, warehouse):
    copies(warehouse, "a>b", "b>c", "c>d", *(f"hub>spoke{n}" for n in range(4)))
    warehouse.ran("select id from b", user="ANA")
    warehouse.ran("insert into d select from c where (")
    warehouse.sync(one_store)
    server = create_server(load_settings())
    return lambda tool, **arguments: talk(server, (tool, arguments))[0]


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repo"
    (folder / "marts").mkdir(parents=True)
    (folder / "b.sql").write_text("create or replace table db.s.b as select id from db.s.a")
    (folder / "marts/e.sql").write_text("create table db.s.e as select id from db.s.b")
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *words], check=True)
    (folder / "b.sql").write_text("create or replace table db.s.b as select id as key from db.s.a")
    return folder


def test_every_tool_is_described_and_marked_as_read_only(here):
    async def listed():
        async with Client(create_server(load_settings())) as client:
            return (await client.list_tools()).tools

    tools = asyncio.run(listed())

    assert {tool.name for tool in tools} == TOOLS
    assert all(tool.description and tool.annotations.read_only_hint for tool in tools)


def test_each_question_is_answered(ask):
    assert "DB.S.SPOKE3 (table; snowflake://acme-prod" in ask("search", text="spoke")
    assert "└── DB.S.B.ID  (copied)\n    └── DB.S.A.ID" in ask("upstream", name="c.id")
    assert "Nothing is known downstream of DB.S.SPOKE0" in ask("downstream", name="spoke0")
    assert "insert into b select * from a" in ask("why", source="a", target="b")
    assert "DB.S.B -> DB.S.C" in ask("why", source="a", target="c")
    assert "DB.S.D (3 steps away" in ask("impact", name="a")
    assert "ANA (user; 1 read; last 2026-03-01)" in ask("usage", name="b")
    assert "Blind spots" in ask("root_cause", name="b")


def test_a_tag_is_followed(ask, here):
    here("tag", "add", "b.id", "pii")

    said = ask("tagged", tag="pii", limit=2)

    assert "Tags:\npii on DB.S.B.ID" in ask("search", text="pii")
    assert "DB.S.B.ID (tagged pii" in said
    assert "DB.S.C.ID (inherited, copied" in said
    assert "Cut: 1 more not shown" in said
    assert "\nunread_statements: " in said


@pytest.mark.parametrize("tool", ["upstream", "downstream", "impact", "usage", "root_cause"])
def test_an_answer_carries_its_blind_spots(ask, tool):
    assert "\nunread_statements: 1 statement or file" in ask(tool, name="d", limit=1)


def test_an_answer_says_when_it_is_cut(ask):
    assert "Cut: 2 more not shown" in ask("impact", name="hub", limit=2)
    assert "Cut: more match" in ask("search", text="spoke", limit=2)
    assert "cut_short: The walk stopped at the limit of 2" in ask("downstream", name="hub", limit=2)
    assert "cut_short: The walk stopped at the depth of 1" in ask("upstream", name="c", depth=1)
    assert "cut" not in ask("upstream", name="c", depth=2).lower()


def test_a_long_statement_is_cut_and_stays_on_its_line(ask, one_store, warehouse):
    warehouse.ran(
        "create table wide as select\n" + ",\n".join(f"id as c{n}" for n in range(300)) + " from a"
    )
    warehouse.sync(one_store, since=warehouse.history[0].at)

    said = ask("why", source="a", target="wide")

    assert "… (cut)\nColumns:" in said
    assert len(said) < 2500


def test_a_wrong_argument_is_an_error_that_says_what_to_do(ask):
    assert "Did you mean DB.S.SPOKE" in ask("impact", name="spoke")
    assert "since: 'soon' is not a time" in ask("usage", name="a", since="soon")
    assert ask("impact", name="a", limit=0).startswith("!")
    assert "needs dialect: snowflake" in ask("check_change", path=".")
    assert "absent.sql does not exist" in ask("check_change", path="absent.sql")


def test_a_changed_file_is_checked_with_its_repository_and_the_store(ask, repository):
    options = {"dialect": "snowflake", "namespace": "snowflake://acme-prod"}

    said = ask("check_change", path=str(repository / "b.sql"), **options)

    assert said.startswith("This change breaks")
    assert "DB.S.E (marts/e.sql:1)" in said
    assert "DB.S.C (outside the repository" in said


def test_a_dbt_model_is_checked_against_the_old_manifest(here, tmp_path):
    old = (Path(sample.__file__).parent / "dbt/manifest.json").read_text()
    (tmp_path / "manifest.json").write_text(old)
    (tmp_path / "shop/target").mkdir(parents=True)
    (tmp_path / "shop/target/manifest.json").write_text(old.replace("as amount_usd", "as usd"))
    (tmp_path / "shop/dbt_project.yml").write_text("name: shop")
    (tmp_path / "shop/fct_payments.sql").touch()
    arguments = {"path": "shop/fct_payments.sql", "base": "manifest.json"}

    [said] = talk(create_server(load_settings()), ("check_change", arguments))

    assert said.startswith("This change breaks")
    assert "SHOP.MARTS.DAILY_REVENUE" in said.partition("Broken:")[2]


def test_without_a_store_none_is_made(here, tmp_path, repository):
    question, check = talk(
        create_server(load_settings()),
        ("impact", {"name": "a"}),
        ("check_change", {"path": "repo", "dialect": "snowflake"}),
    )

    assert question.startswith("!") and "there is no store at lineage.db" in question
    assert "breaks 1 dependant" in check
    assert "Only the repository was checked" in check
    assert [path.name for path in tmp_path.iterdir()] == ["repo"]


def test_without_the_extra_the_command_names_it(here, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)

    assert "lineage-collector[mcp]" in here("mcp", status=2).stderr


@pytest.mark.slow
def test_the_command_speaks_only_the_protocol_and_writes_nothing(
    ask, one_store, repository, caplog
):
    with one_store.reading() as db:
        before = list(db.connection.connection.iterdump())
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "collector", "mcp", "--store", f"sqlite:///{one_store.file}"],
        env={"LINEAGE_LOG": "debug"},
    )

    impact, check = talk(
        command,
        ("impact", {"name": "a"}),
        ("check_change", {"path": str(repository), "dialect": "snowflake"}),
    )

    assert impact.startswith("A change to DB.S.A reaches 3 assets")
    assert check.startswith("This change breaks")
    # The client logs each line that is no message.
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []
    with one_store.reading() as db:
        assert list(db.connection.connection.iterdump()) == before


@pytest.mark.slow
def test_a_first_sync_can_be_asked_about_on_either_kind_of_store(here, tmp_path, store_url):
    (tmp_path / "b.sql").write_text("create table d.s.b as select id from d.s.a")

    said = here("sync", "--from", "b.sql", "--dialect", "snowflake", "--store", store_url).stdout

    assert f"impact D.S.A --store {store_url if 'sqlite' in store_url else 'URL'}\n" in said
    with open_store(store_url) as lineage:
        assert lineage.impact("a")["total"] == 1
    [answer] = talk(create_server(load_settings(None, store_url)), ("impact", {"name": "a"}))
    assert "reaches 1 asset" in answer
