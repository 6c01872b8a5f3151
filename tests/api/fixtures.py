"""Quick stores and commands, for the tests of everything that answers questions."""

import pytest

from collector.cli import app as cli
from tests.commands import run_here


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, empty_store):
    return empty_store(request.param)


@pytest.fixture
def one_store(empty_store, monkeypatch):
    """For what does not depend on the kind of database. Commands use it too."""
    store = empty_store("one")
    monkeypatch.setenv("LINEAGE_STORE", f"sqlite:///{store.file}")
    return store


@pytest.fixture
def command(tmp_path, monkeypatch):
    """As `lineage`, but in this process, whose logging and garbage collector it leaves alone."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "prepare_process", lambda: None)
    return run_here
