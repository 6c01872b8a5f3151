"""A real server that logs, and a role with only the shipped grants."""

import time
import uuid
from pathlib import Path

import psycopg

from tests.postgres import Postgres

GRANTS = Path(__file__).parents[3] / "config" / "postgres-grants.sql"
# The server's superuser is called lineage already.
ROLE = "collector"
LOGGING = {
    "duration": "-c log_min_duration_statement=0",
    "statement": "-c log_statement=all",
    "both": "-c log_min_duration_statement=0 -c log_statement=all",
    "mod": "-c log_statement=mod",
    "off": "",
}


class LoggingServer(Postgres):
    def __init__(self, binaries):
        settings = {
            "logging_collector": "on",
            "log_destination": "jsonlog,csvlog",
            "log_timezone": "Asia/Kolkata",
            "lc_messages": "C",
            "shared_preload_libraries": "pg_stat_statements",
            "max_prepared_transactions": 2,
        }
        super().__init__(binaries, settings=settings)
        self.logs = self.folder / "data" / "log"
        self.run("postgres", GRANTS.read_text().replace("lineage", ROLE))

    def url(self, database, user=ROLE):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def connect(self, database, logging="off", user="lineage", **options):
        url = self.url(database, user)
        return psycopg.connect(url, autocommit=True, options=LOGGING[logging], **options)

    def run(self, database, *messages, **options):
        with self.connect(database, **options) as connection:
            for message in messages:
                connection.execute(message)

    def flush(self):
        """Waits until all that has been logged is in the files."""
        mark = uuid.uuid4().hex
        self.run("postgres", f"DO $$ BEGIN RAISE LOG '{mark}'; END $$")
        self._wait(lambda: sum(mark in file.read_text() for file in self.logs.iterdir()) >= 2)

    def rotate(self):
        """Files are named by the second."""
        self.flush()
        before = set(self.logs.iterdir())

        def has_rotated():
            self.run("postgres", "SELECT pg_rotate_logfile()")
            return len(set(self.logs.iterdir()) - before) >= 2

        self._wait(has_rotated)

    def _wait(self, is_done):
        for _ in range(1000):
            if is_done():
                return
            time.sleep(0.03)
        raise TimeoutError
