import shutil
from contextlib import suppress

import psycopg
import pytest

from tests.conftest import missing
from tests.connectors.postgres.server import LoggingServer
from tests.harness import edges, sync_configured
from tests.postgres import find_binaries

TABLES = "".join(f"CREATE TABLE {name} (id int, v int);" for name in ("src", *"abcdef"))


@pytest.fixture(scope="session")
def logging_server():
    server = LoggingServer(find_binaries() or missing("PostgreSQL"))
    yield server
    server.remove()


class Database:
    """A new database with a few tables, and a source that reads it."""

    def __init__(self, server, store, folder):
        self.server, self.store, self.folder = server, store, folder
        self.name = server.new_database().rpartition("/")[2]
        self.format = "json"
        self.setup(TABLES, "INSERT INTO src VALUES (1, 1)")

    def setup(self, *messages):
        self.server.run(self.name, *messages)

    def session(self, logging="duration", **options):
        return self.server.connect(self.name, logging, **options)

    def run(self, *messages, logging="duration", **options):
        """In one session, which goes on after an error. A tuple is SQL with parameters."""
        with self.session(logging, **options) as connection:
            for message in messages:
                with suppress(psycopg.Error):
                    connection.execute(*message if isinstance(message, tuple) else [message])
            connection.close()

    def copy_logs(self):
        self.server.flush()
        self.folder.mkdir(exist_ok=True)
        for file in self.server.logs.glob(f"*.{self.format}"):
            shutil.copy2(file, self.folder)
        return self.folder

    def settings(self):
        return {"type": "postgres", "url": self.server.url(self.name), "logs": str(self.folder)}

    def sync(self, expect="succeeded", *, copies=True, since=None, **changes):
        if copies:
            self.copy_logs()
        report = sync_configured(self.store, "app", self.settings() | changes, since=since)
        assert report["status"] == expect, report
        return report

    def edges(self):
        """By ends such as "src.id>a.id", without the database and the schema public."""
        return {
            ">".join(ends).replace(f"{self.name}.", "").replace("public.", ""): edge
            for ends, edge in edges(self.store).items()
        }

    def tables(self):
        return {ends for ends, edge in self.edges().items() if "column" not in edge["target"]}

    def filled(self):
        """The one-letter tables that have an edge from src."""
        return "".join(sorted(ends[4:] for ends in self.tables() if ends.startswith("src>")))


@pytest.fixture
def db(logging_server, empty_store, tmp_path):
    return Database(logging_server, empty_store("collected"), tmp_path / "logs")
