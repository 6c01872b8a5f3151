import gc
import os
import shutil
import sqlite3
import sys
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests import loopback
from tests.forks import run_forked
from tests.postgres import Postgres, find_binaries
from tests.slow import is_slow

loopback.install()
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make test`; see tests/slow.py")
    # Libraries and collected tests are millions of objects, which each full collection walks.
    gc.set_threshold(500_000)
    # Otherwise pytest rewrites the assertions of every test module on each run.
    sys.dont_write_bytecode = False


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """First, so that `-m` sees the marks."""
    for item in filter(is_slow, items):
        item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A hook, not a fixture, so that it also covers the fixtures that tests share."""
    from tests.shortcuts import take_shortcuts

    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("slow"):
            take_shortcuts(patch, item)
        result = yield
    # The server collects after each large request, and would walk all that earlier tests left.
    if gc.get_count()[0] > 5_000:
        gc.collect()
        gc.freeze()
    return result


def missing(what):
    """A user's machine may lack a tool; CI may not."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and CI runs every test")
    pytest.skip(f"{what} is missing")


def copy_over(source, target):
    """Replaces the contents of a SQLite file, which may be open."""
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        copy.execute("PRAGMA synchronous = OFF")
        original.backup(copy)


class Emptier:
    """Empties a SQLite store. Its tables stay, so that open connections keep their statements."""

    def __init__(self, file, migrated_file):
        self._file, self._migrated_file = file, migrated_file
        self._db = sqlite3.connect(file)
        self._db.execute("PRAGMA synchronous = OFF")
        named = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'alembic_version'"
        self._tables = [name for (name,) in self._db.execute(named)]
        self._clean_format = self._format()

    def _format(self):
        return self._db.execute("SELECT * FROM pragma_schema_version, alembic_version").fetchall()

    def empty(self):
        if self._format() != self._clean_format:
            copy_over(self._migrated_file, self._file)
            self._clean_format = self._format()
        with self._db:
            for table in self._tables:
                # Without a condition, SQLite would rewrite the pages of empty tables too.
                self._db.execute(f'DELETE FROM "{table}" WHERE true')

    def close(self):
        self._db.close()


@pytest.fixture(scope="session")
def postgres():
    server = Postgres(find_binaries() or missing("PostgreSQL"))
    yield server
    server.remove()


@pytest.fixture(scope="session")
def migrated_database(postgres):
    """Copying a migrated database is much quicker than migrating another."""
    from collector.store.store import Store

    url = postgres.new_database()
    Store(url).close()
    return url.rpartition("/")[2]


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    from collector.store.store import Store

    file = tmp_path_factory.mktemp("migrated") / "lineage.db"
    Store(f"sqlite:///{file}").close()
    return file


@pytest.fixture(scope="session")
def empty_store(request, migrated_file, tmp_path_factory):
    """Empties the store of that name, and gives it. All but `postgres` are SQLite files.

    A store that is opened anew compiles every query again, so these stay open.
    """
    from collector.store.store import Store
    from collector.store.tables.base import metadata

    @cache
    def opened(name):
        if name == "postgres":
            server, template = map(request.getfixturevalue, ("postgres", "migrated_database"))
            return stack.enter_context(Store(server.new_database(template)))
        file = shutil.copy(migrated_file, tmp_path_factory.mktemp(name))
        return stack.enter_context(Store(f"sqlite:///{file}"))

    @cache
    def emptier_of(file):
        return stack.enter_context(closing(Emptier(file, migrated_file)))

    def emptied(name):
        store = opened(name)
        if store.file:
            emptier_of(store.file).empty()
        else:
            with store.writing() as db:
                db.connection.exec_driver_sql(
                    "".join(f'DELETE FROM "{table}";' for table in metadata.tables)
                )
        return store

    with ExitStack() as stack:
        yield emptied


@pytest.fixture(params=["sqlite", "postgres"])
def store_url(request, tmp_path):
    """The address of an empty store of each kind: that of `store`, or else one not yet migrated."""
    is_migrated = "store" in request.fixturenames
    if request.param == "sqlite":
        if is_migrated:
            return f"sqlite:///{request.getfixturevalue('empty_store')('sqlite').file}"
        return f"sqlite:///{tmp_path / 'lineage.db'}"
    server = request.getfixturevalue("postgres")
    if is_migrated:
        return server.new_database(request.getfixturevalue("migrated_database"))
    return server.new_database()


@pytest.fixture
def store(store_url, empty_store):
    from collector.store.store import Store

    if store_url.startswith("sqlite"):
        yield empty_store("sqlite")
    else:
        with Store(store_url) as opened:
            yield opened


@pytest.fixture(scope="session")
def shared():
    """Other projects' files, which sit beside the checkout and are never committed."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("there is no shared folder beside the checkout")
    return folder


@pytest.fixture
def lineage(tmp_path):
    """Runs the real command in a scratch folder, and checks its exit status."""

    def run(*args, status=0, env=None, stdin=None):
        done = run_forked(list(map(str, args)), folder=tmp_path, env=env, stdin=stdin)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Like `lineage`, but in this process and on the shared workers, which costs far less."""
    from collector.workers.workers import Workers
    from tests.commands import run_here
    from tests.harness import workers

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Workers, "configured", lambda *_, **__: workers())
    return run_here


@pytest.fixture
def warehouse():
    from tests.harness import Warehouse

    return Warehouse()
