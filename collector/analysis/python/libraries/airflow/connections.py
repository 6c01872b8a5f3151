"""Which database an operator or a hook talks to, and the SQL that a hook runs."""

import re

from collector.analysis.python.libraries import clients
from collector.analysis.python.libraries.airflow.dags import Arguments, entries
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    DEFAULT_CONN,
    FOREIGN_CONN,
    MISSING,
    UNKNOWN,
    Call,
    External,
    Value,
    is_text,
    words,
)
from collector.analysis.python.warehouse import queries, writes
from collector.dialects import DIALECTS

_OTHER_DATABASES = (
    "postgres|redshift|trino|presto|mysql|maria|mssql|sqlserver|oracle|sqlite|athena|hive|duckdb"
    "|clickhouse|vertica|teradata|exasol|firebolt|impala|druid|spanner|cloudsql|synapse|ydb"
)
_WAREHOUSES = "|".join(filter(None, (each.python.url_scheme for each in DIALECTS.values())))
# At the start of a word, so that "archive" is not Hive.
_DATABASE = re.compile(rf"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:{_OTHER_DATABASES}|{_WAREHOUSES})")
# Short forms in connection ids, such as pg_orders.
_ABBREVIATIONS = {"pg": "postgres", "bq": "bigquery", "gcp": "bigquery", "google": "bigquery"}
_GENERIC_HOOKS = ("DbApiHook", "JdbcHook", "OdbcHook")
_RUNS = words("run get_records get_first run_query")
_FRAMES = words("get_pandas_df get_df")
_LOADS = words("insert_rows bulk_load insert_all")


def databases_in(name: Value) -> list[str]:
    """The database products that a class name or a connection id mentions."""
    if not is_text(name):
        return []
    spelt_out = "_".join(_ABBREVIATIONS.get(part, part) for part in re.split(r"[\W_]", name))
    return [found.lower() for found in _DATABASE.findall(spelt_out)]


def is_foreign(job: JobState, name: Value) -> bool:
    mentioned, own = tuple(databases_in(name)), job.dialect.python.url_scheme or ""
    return bool(mentioned) and not own.startswith(mentioned)


def connection(job: JobState, kind: str, arguments: Arguments, role: str = "") -> int:
    """`kind` is the class. A generic one, such as SQLExecuteQueryOperator, goes by its id."""
    conn_id = arguments.get(*(f"{each}conn_id" for each in (role, "sql_", "jdbc_", "postgres_")))
    # Redshift, too, is reached through Postgres' classes.
    is_generic = not databases_in(kind) or (kind.startswith("Postgres") and databases_in(conn_id))
    if is_foreign(job, conn_id if is_generic else kind):
        return FOREIGN_CONN
    hook = Arguments(entries(job, arguments.get(f"{role}hook_params")))
    places = ("database", "catalog", "project_id")
    database = arguments.get(*places, default=hook.get(*places))
    schema = arguments.get("schema", default=hook.get("schema"))
    return queries.connect(job, database, schema) if database or schema else DEFAULT_CONN


def new_hook(job: JobState, callee: External, call: Call) -> Value:
    kind = callee.last
    is_database = kind.endswith("Hook") and (databases_in(kind) or kind in _GENERIC_HOOKS)
    if not is_database and not callee.path.endswith("BaseHook.get_hook"):
        return MISSING
    given = {"conn_id": call.get(0), **call.keywords}
    if kind == "PostgresHook":
        # Its `schema` is an older name for the database.
        given.setdefault("database", given.pop("schema", None))
    conn = connection(job, kind, Arguments(given))
    return job.memory.external("hook()", conn, {"(hook)": True})


def hook_method(job: JobState, hook: External, call: Call) -> Value:
    if call.name in _RUNS or call.name in _FRAMES:
        scripts = job.memory.flat(call.get(0, "sql"))
        if hook.conn == FOREIGN_CONN and call.name in _RUNS:
            scripts = [sql for sql in scripts if isinstance(sql, str)] or [UNKNOWN]
        frames = [clients.run_with_binds(job, sql, hook.conn) for sql in scripts]
        if (table := call.keywords.get("destination_dataset_table")) and frames:
            writes.save(job, frames[-1], queries.table_named(job, table, hook.conn), "append")
        return job.memory.box(frames[-1]) if call.name in _FRAMES and frames else UNKNOWN
    if call.name in _LOADS or call.name == "copyexpert":
        cause = "a hook loads rows whose source is not known"
        job.problems += job.unknown_frame(cause).gaps
        return None
    return MISSING
