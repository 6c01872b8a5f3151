"""A real server for the catalog. Its log is written here, as the suite chooses the times."""

import json
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from connectors.markers import OWN_TAG
from tests.conftest import missing
from tests.connectors.contract.standin import SECRET, Fault, Query
from tests.connectors.postgres.server import ROLE, LoggingServer
from tests.postgres import find_binaries

_NO_GROUPS = "the log has a row for each read, so nothing is grouped"


class StandIn:
    history_relation = "server log"
    create_temp = "create temp table"
    has_native_lineage = False

    def __init__(self, server, folder):
        self.left_out = {
            "test_a_passing_fault_loses_and_doubles_nothing": "history is read from files",
            "test_reads_are_grouped_in_the_warehouse_by_query_user_and_day": _NO_GROUPS,
            "test_a_tools_users_stay_apart_and_its_request_ids_do_not": _NO_GROUPS,
            "test_reads_that_are_off_are_not_asked_for_and_are_read_back_when_on": (
                "reads and writes share one cursor"
            ),
        }
        self._server, self._logs, self._hidden = server, folder / "log", folder / "hidden"
        self._logs.mkdir()
        self._lines = count(1)
        self._began = datetime.now(UTC).replace(microsecond=0) - timedelta(days=5)
        server.run(
            "postgres", "CREATE DATABASE shop", f"ALTER ROLE {ROLE} SET log_statement = 'all'"
        )

    def reset(self):
        self.heal()
        for schema in ("raw", "stg", "mart"):
            self._server.run(
                "shop", f"DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}"
            )
        self._records, self._strikes = [], 0
        self._add(self._began, 1, "etl", message="connection authorized")
        self.add_history([])
        self._seen = len(self._server_records())

    def settings(self):
        url = self._server.url("shop", f"{ROLE}:{SECRET}")
        return {"type": "postgres", "url": url, "logs": str(self._logs), "timeout": "30s"}

    def add_table(self, name, columns):
        self._server.run("shop", f"CREATE TABLE {name} ({' int, '.join(columns)} int)")

    def add_view(self, name, columns, select):
        self._server.run("shop", f"CREATE VIEW {name} AS {select}")

    def add_history(self, executions):
        for each in executions:
            text = each.text + (f" /* {json.dumps(each.tags)} */" if each.tags else "")
            said = {"message": f"duration: 1.0 ms  statement: {text}"}
            if each.error:
                said = {"error_severity": "ERROR", "message": each.error, "statement": text}
            self._add(each.ended, each.session or 1000 + next(self._lines), each.user, **said)
        in_order = sorted(self._records, key=lambda record: record["timestamp"])
        (self._logs / "postgresql.json").write_text("".join(f"{json.dumps(r)}\n" for r in in_order))

    def add_native(self, executions):
        """PostgreSQL keeps none."""

    def inject(self, fault):
        if fault is Fault.BAD_LOGIN:
            self._server.run("postgres", f"ALTER ROLE {ROLE} NOLOGIN")
        else:
            self._logs.rename(self._hidden)

    def heal(self):
        self._server.run("postgres", f"ALTER ROLE {ROLE} LOGIN")
        if self._hidden.exists():
            self._hidden.rename(self._logs)

    def strikes(self):
        return sum(r["error_severity"] == "FATAL" for r in self._server_records()[self._seen :])

    def queries(self):
        records = self._server_records()[self._seen :]
        return [Query(r["message"], r.get("application_name") == OWN_TAG) for r in records]

    def _server_records(self):
        self._server.flush()
        files = sorted(self._server.logs.glob("*.json"))
        records = (json.loads(line) for file in files for line in file.read_text().splitlines())
        return [record for record in records if record.get("user") == ROLE]

    def _add(self, at, session, user, **said):
        record = {
            "timestamp": f"{at:%Y-%m-%d %H:%M:%S}.000 UTC",
            "user": user,
            "dbname": "shop",
            "session_id": f"{int(self._began.timestamp()):x}.{session:x}",
            "line_num": next(self._lines),
            "session_start": f"{self._began:%Y-%m-%d %H:%M:%S} UTC",
            "vxid": "3/0",
            "error_severity": "LOG",
        }
        self._records.append(record | said)


@contextmanager
def serve():
    server = LoggingServer(find_binaries() or missing("PostgreSQL"))
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield StandIn(server, Path(folder))
    finally:
        server.remove()
