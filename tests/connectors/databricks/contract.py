"""A Databricks workspace that tests fill with tables, statements and lineage."""

import logging
import uuid
from contextlib import contextmanager
from datetime import timedelta

from collector.model.times import utc_now
from connectors.markers import OWN_TAG
from tests.connectors.contract.standin import SECRET, Fault, Query
from tests.connectors.databricks.server import CLIENT_ID, HTTP_PATH, Server, Trouble
from tests.connectors.serving import listening

WORKSPACE = "1001"
DENIED = "[INSUFFICIENT_PERMISSIONS] Insufficient privileges: User does not have SELECT"
# Only the read of the history itself names this column.
HISTORY_READ = "h.error_message"
TROUBLES = {
    Fault.RATE_LIMIT: (HISTORY_READ, 429, 1),
    Fault.EXPIRED_TOKEN: (HISTORY_READ, "expire", 1),
    Fault.LOST_MID_PAGE: (HISTORY_READ, "cut", 1),
    Fault.STALL: (HISTORY_READ, "stall", 1),
    Fault.MISSING_GRANT: ("system.query.history", DENIED),
}


def hours_ago(hours):
    return utc_now() - timedelta(hours=hours)


def history_row(statement_id, text, *, ended=None, took=timedelta(seconds=5), **columns):
    """A row of system.query.history. By default, an INSERT that ended well an hour ago."""
    ended = ended or hours_ago(1)
    return {
        "workspace_id": WORKSPACE,
        "statement_id": statement_id,
        "statement_text": text,
        "statement_type": "INSERT",
        "session_id": "session-1",
        "execution_status": "FINISHED",
        "executed_by": "etl@example.com",
        "start_time": ended - took,
        "end_time": ended,
        "compute": {"type": "WAREHOUSE", "warehouse_id": HTTP_PATH.rpartition("/")[2]},
        **columns,
    }


def lineage_row(statement_id, source, target, *, at=None, **columns):
    """`source` and `target` are each a full name, a path or None."""
    at = at or hours_ago(1)
    row = {
        "workspace_id": WORKSPACE,
        "record_id": str(uuid.uuid4()),
        "event_id": f"event-{statement_id}",
        "statement_id": statement_id,
        "event_time": at,
        "event_date": at.date(),
        "direct_access": True,
    }
    for side, name in (("source", source), ("target", target)):
        if name and "/" in name:
            row |= {f"{side}_path": name, f"{side}_type": "PATH"}
        elif name:
            row |= {f"{side}_table_full_name": name, f"{side}_type": "TABLE"}
    return row | columns


class Databricks(Server):
    history_relation = "system.query.history"
    create_temp = "create temporary view"
    has_native_lineage = True
    address = None

    def settings(self):
        return {
            "type": "databricks",
            "server_hostname": self.address,
            "http_path": HTTP_PATH,
            "client_id": CLIENT_ID,
            "client_secret": SECRET,
            "timeout": "30s",
        }

    def impatient_settings(self):
        return {**self.settings(), "timeout": "2s"}

    def add_table(self, name, columns, **more):
        keys = ("table_catalog", "table_schema", "table_name")
        named = dict(zip(keys, name.split("."), strict=True))
        schema = {"catalog_name": named["table_catalog"], "schema_name": named["table_schema"]}
        if tuple(schema.values()) not in self.db.run("FROM information_schema_schemata")[1]:
            self.db.insert("information_schema_schemata", [schema])
        times = dict.fromkeys(("created", "last_altered"), more.pop("at", None) or utc_now())
        self.db.insert(
            "information_schema_tables", [{**named, **times, "table_type": "MANAGED", **more}]
        )
        described = [
            {**named, "column_name": column, "ordinal_position": i, "full_data_type": "int"}
            for i, column in enumerate(columns)
        ]
        self.db.insert("information_schema_columns", described[::-1])
        return named

    def add_view(self, name, columns, select, **more):
        named = self.add_table(name, columns, **{"table_type": "VIEW", **more})
        self.db.insert("information_schema_views", [{**named, "view_definition": select}])

    def add_hive(self, name, columns, facts="Type: MANAGED", *, listed=None):
        """`listed` are the columns that the metastore holds, where they differ from the table's."""
        schema, table = name.split(".")
        fields = [f" |-- {column}: integer (nullable = true)" for column in columns]
        lines = [f"Database: {schema}", f"Table: {table}", "Owner: etl", facts, "Schema: root"]
        text = "\n".join([*lines, *(fields if listed is None else listed)])
        self.hive.setdefault(schema, {})[table] = text, columns

    def add_statement(self, *args, **kwargs):
        self.db.insert("query_history", [history_row(*args, **kwargs)])

    def add_lineage(self, *args, columns=(), **kwargs):
        """A row of table lineage, and one of column lineage for each pair in `columns`."""
        row = lineage_row(*args, **kwargs)
        self.db.insert("access_table_lineage", [row])
        self.db.insert("access_column_lineage", [_between(row, *pair) for pair in columns])

    def add_history(self, executions):
        self.db.insert("query_history", [_history_row(execution) for execution in executions])

    def add_native(self, executions):
        # Unity Catalog knows nothing of temporary views, so it has no row that names one.
        flows = [
            (lineage_row(e.id, flow.source, e.target, at=e.ended, created_by=e.user), flow)
            for e in executions
            for flow in e.flows
            if "." in flow.source and "." in (e.target or ".")
        ]
        self.db.insert("access_table_lineage", [row for row, _ in flows])
        self.db.insert("access_column_lineage", [_between(row, *flow[1:]) for row, flow in flows])

    def inject(self, fault):
        if fault is Fault.BAD_LOGIN:
            self.refuses_logins = True
        else:
            self.troubles.append(Trouble(*TROUBLES[fault]))

    def heal(self):
        self.troubles, self.refuses_logins = [], False

    def strikes(self):
        return self.struck

    def queries(self):
        return [
            Query(sent.statement, OWN_TAG in sent.confOverlay.get("query_tags", ""))
            for sent in self.received
        ]


def _between(row, source_column, target_column):
    return {**row, "source_column_name": source_column, "target_column_name": target_column}


def _history_row(execution):
    return history_row(
        execution.id,
        execution.text,
        ended=execution.ended,
        took=execution.took,
        statement_type=execution.kind.upper().removesuffix("_TEMP"),
        session_id=f"session-{execution.session or execution.id}",
        executed_by=execution.user,
        execution_status="FAILED" if execution.error else "FINISHED",
        error_message=execution.error,
        query_tags=execution.tags,
    )


@contextmanager
def serve(tls=None):
    # pytest would capture, and format, every Thrift message.
    logging.getLogger("databricks.sql.unsafe").disabled = True
    workspace = Databricks()
    with listening(workspace.answer, tls) as workspace.address:
        yield workspace
