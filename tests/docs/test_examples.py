"""The README, the tutorial and the how-tos show what their commands really print."""

import re
import shlex
import shutil
import tomllib

import pytest
import typer

from collector.cli.app import app
from tests.conftest import missing
from tests.connectors.postgres.server import LoggingServer
from tests.docs.pages import GUIDES, ROOT, blocks, follow, matches, run
from tests.postgres import find_binaries

CONNECT = ROOT / "docs/how-to/connect-a-source.md"


@pytest.fixture(scope="module")
def demo_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    [(printed, status)] = run(["lineage demo"], folder)
    assert status == 0, printed
    return folder / "lineage.db"


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in GUIDES if p != CONNECT], ids=lambda page: page.stem)
def test_a_page_shows_what_its_commands_print(page, tmp_path, request):
    if re.search(r"run `lineage demo` first|make demo", page.read_text()):
        shutil.copy(request.getfixturevalue("demo_store"), tmp_path)

    follow(page, tmp_path)


@pytest.mark.slow
def test_a_source_is_connected_to_a_real_postgres(tmp_path, request):
    server = LoggingServer(find_binaries() or missing("PostgreSQL"))
    request.addfinalizer(server.remove)
    server.run(
        "postgres", "CREATE DATABASE app", "ALTER DATABASE app SET log_min_duration_statement = 0"
    )
    server.run(
        "app",
        "CREATE TABLE orders (day date, amount numeric)",
        "CREATE TABLE totals AS SELECT day, sum(amount) AS revenue FROM orders GROUP BY day",
    )
    server.flush()
    # These stand for the reader's edits to the file that `lineage init` writes.
    filled_in = {
        "LINEAGE_SOURCES__POSTGRES__URL": server.url("app"),
        "LINEAGE_SOURCES__POSTGRES__LOGS": str(server.logs),
        "LINEAGE_SOURCES__POSTGRES__NAMESPACE": "postgres://db.example:5432",
        "POSTGRES_PASSWORD": "not-asked-for",
    }

    follow(CONNECT, tmp_path, filled_in)

    written = (tmp_path / "lineage.yaml").read_text().splitlines()
    assert set(blocks(CONNECT, "yaml")[0][1].splitlines()) <= set(written)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_commands_that_are_not_run_exist_with_their_options(page):
    """Those in `sh` blocks install, serve or need the reader's files. Others stand in the text."""
    text = "".join(block[1] for block in blocks(page, "sh"))
    lines = text.splitlines() + re.findall(r"`(lineage [^`]+)`", page.read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    root = typer.main.get_command(app)

    for words in (shlex.split(line, comments=True) for line in lines if line.startswith("lineage")):
        command, rest = root, words[1:]
        while rest and hasattr(command, "get_command"):
            command = command.get_command(None, rest.pop(0))
        assert command, words
        options = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in rest if word.startswith("--")} <= options, words
    for target in re.findall(r"\bmake ([\w-]+)", text):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
    assert set(re.findall(r'"\.\[(\w+)\]"', text)) <= set(project["optional-dependencies"])


@pytest.mark.parametrize(
    ("shown", "printed", "is_same"),
    [
        ("a\n…\nd\n", "a\nb\nc\nd\n", True),
        ("on 2026-03-01 in 1.2 s\n", "on 2027-01-09 in 14.0 s\n", True),
        ("a\n", "a\nb\n", False),
        ("…\n3 tables\n", "a\n13 tables\n", False),
        ("", "a\n", False),
    ],
)
def test_only_times_and_lines_that_are_left_out_may_differ(shown, printed, is_same):
    assert matches(shown, printed) == is_same
