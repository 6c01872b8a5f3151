"""A BigQuery account that tests fill with tables and jobs."""

import json
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from collector.model.times import utc_now
from connectors.markers import OWN_TAG
from tests.connectors.bigquery.server import Refusal, Server, Trouble
from tests.connectors.contract.standin import SECRET, Fault, Query
from tests.connectors.serving import listening

PROJECT = "shop"
ACCOUNT = "lineage@shop.iam.gserviceaccount.com"
ANONYMOUS = "_9f2c41.anon5be0"
SCRIPT_DATASET = "_script41ab"
DENIED = Refusal("accessDenied", "Access Denied: User does not have the required permissions")
TROUBLES = {
    Fault.RATE_LIMIT: (Refusal("rateLimitExceeded", "Exceeded rate limits"), 1),
    Fault.EXPIRED_TOKEN: ("expire", 1),
    Fault.LOST_MID_PAGE: ("cut", 1),
    Fault.STALL: ("stall", 1),
    Fault.MISSING_GRANT: (DENIED,),
}
STATEMENT_TYPES = {"insert": "INSERT", "select": "SELECT"}


def parts(name):
    """Of `dataset.table` or `project.dataset.table`."""
    return [PROJECT, *name.rsplit(".", 2)][-3:]


def table(name):
    return dict(zip(("project_id", "dataset_id", "table_id"), parts(name), strict=True))


def api_table(name):
    return dict(zip(("projectId", "datasetId", "tableId"), parts(name), strict=True))


def job_row(job_id, query=None, *, into=None, reads=(), views=(), labels=None, **columns):
    """A row of JOBS. Unless told otherwise, an INSERT that ended well an hour ago."""
    ended = columns.pop("ended", None) or utc_now() - timedelta(hours=1)
    return {
        "project_id": PROJECT,
        "job_id": job_id,
        "query": query,
        "job_type": "QUERY",
        "statement_type": "INSERT" if query else None,
        "state": "DONE",
        "creation_time": ended - columns.pop("took", timedelta(seconds=5)),
        "end_time": ended,
        "user_email": "etl@example.com",
        "destination_table": into and table(into),
        "referenced_tables": [table(name) for name in reads],
        "referenced_logical_views": [table(name) for name in views],
        "labels": [{"key": key, "value": value} for key, value in (labels or {}).items()],
        **columns,
    }


@cache
def private_key():
    return (
        rsa.generate_private_key(65537, 2048)
        .private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        .decode()
    )


class BigQuery(Server):
    history_relation = f"{PROJECT}.region-us.INFORMATION_SCHEMA.JOBS"
    create_temp = "create temp table"
    has_native_lineage = False
    address = None

    def key(self):
        return {
            "type": "service_account",
            "client_email": ACCOUNT,
            "private_key_id": SECRET,
            "private_key": private_key(),
            "token_uri": f"{self.address}/token",
        }

    def settings(self):
        return {
            "type": "bigquery",
            "project": PROJECT,
            "api_endpoint": self.address,
            "credentials_json": json.dumps(self.key()),
            "timeout": "30s",
        }

    def impatient_settings(self):
        return {**self.settings(), "timeout": "2s"}

    def add_table(self, name, columns, *, location="us", **more):
        named = dict(zip(("table_catalog", "table_schema", "table_name"), parts(name), strict=True))
        named["_location"] = self.datasets[tuple(parts(name)[:2])] = location
        created = utc_now() - timedelta(days=3)
        self.db.insert(
            "TABLES", [{**named, "table_type": "BASE TABLE", "creation_time": created, **more}]
        )
        described = [
            {"column_name": column, "ordinal_position": position, "is_hidden": "NO"}
            for position, column in enumerate(columns, 1)
        ]
        pseudo = {"column_name": "_PARTITIONTIME", "is_hidden": "YES"}
        rows = [{**named, "data_type": "INT64", **column} for column in (pseudo, *described)]
        self.db.insert("COLUMNS", rows[::-1])
        return named

    def add_view(self, name, columns, select, *, declared="", standard="YES"):
        ddl = f"CREATE VIEW `{'.'.join(parts(name))}`{declared}\nAS {select};"
        named = self.add_table(name, columns, table_type="VIEW", ddl=ddl)
        self.db.insert(
            "VIEWS", [{**named, "view_definition": select, "use_standard_sql": standard}]
        )

    def add_job(self, *args, configuration=None, location="us", **kwargs):
        row = job_row(*args, **kwargs)
        self.db.insert("JOBS", [{**row, "_location": location}])
        if configuration:
            self.configurations[row["project_id"], location, row["job_id"]] = configuration

    def add_link(self, source, target, columns=(), kind="OTHER"):
        ends = [{"fullyQualifiedName": name} for name in (source, target)]
        for end, column in zip(ends, columns, strict=False):
            end["field"] = [column]
        self.links.append(
            {
                "source": ends[0],
                "target": ends[1],
                "endTime": "2026-03-01T10:00:00Z",
                "dependencyInfo": [{"dependencyType": kind}] if columns else [],
            }
        )

    def add_history(self, executions):
        self.db.insert("JOBS", [{**_row(e), "_location": "us"} for e in executions])

    def add_native(self, executions):
        """BigQuery keeps no lineage by statement."""

    def inject(self, fault):
        if fault is Fault.BAD_LOGIN:
            self.refuses_logins = True
        else:
            self.troubles.append(Trouble("INFORMATION_SCHEMA.JOBS", *TROUBLES[fault]))

    def heal(self):
        self.troubles, self.refuses_logins = [], False

    def strikes(self):
        return self.struck

    def queries(self):
        return [Query(body["query"], OWN_TAG in body.get("labels", {})) for body in self.received]


def _row(execution):
    def stored(name):
        return name if "." in name else f"{SCRIPT_DATASET}.{name}"

    return job_row(
        execution.id,
        execution.text,
        into=stored(execution.target or ANONYMOUS),
        reads=[stored(flow.source) for flow in execution.flows],
        labels=execution.tags,
        ended=execution.ended,
        took=execution.took,
        statement_type=STATEMENT_TYPES.get(execution.kind, "CREATE_TABLE_AS_SELECT"),
        session_info=execution.session and {"session_id": f"session-{execution.session}"},
        query_info={"query_hashes": {"normalized_literals": execution.hash}},
        user_email=execution.user,
        error_result=execution.error and {"reason": "invalidQuery", "message": execution.error},
    )


@contextmanager
def serve():
    account = BigQuery()
    with listening(account.answer) as account.address:
        yield account
