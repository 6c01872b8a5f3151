"""A Redshift cluster for tests: a PostgreSQL that holds the SYS and SVV relations."""

import json
from contextlib import contextmanager
from datetime import timedelta
from itertools import count

import psycopg
import pytest

from connectors.markers import OWN_TAG
from tests.conftest import missing
from tests.connectors.contract.pipeline import ago
from tests.connectors.contract.standin import PAGE_ROWS, SECRET, Fault, Query
from tests.connectors.redshift.server import fronting
from tests.postgres import Postgres, find_binaries

RELATIONS = {
    "sys_query_history": """user_id int, query_id bigint, query_label char(320),
        transaction_id bigint, session_id int, database_name char(128), query_type char(32),
        status char(10), start_time timestamp, end_time timestamp, error_message char(512),
        query_text char(4000), generic_query_hash char(40), username char(128)""",
    "sys_query_text": "query_id bigint, sequence int, text char(4000)",
    "sys_query_detail": "query_id bigint, step_name char(136), table_name char(136)",
    "sys_load_history": """query_id bigint, status char(10), database_name char(128),
        table_name char(128), start_time timestamp, data_source char(256)""",
    "sys_unload_history": "query_id bigint, unloaded_location char(1280)",
    "sys_transaction_history": "transaction_id bigint, status char(10)",
    "svv_user_info": "user_id int, user_name text, superuser boolean, syslog_access text",
    "svv_redshift_databases": "database_name varchar(128), database_type varchar(32)",
    "svv_redshift_tables": "database_name text, schema_name text, table_name text, table_type text",
    "svv_external_tables": "schemaname text, tablename text, location text",
}
ALL_COLUMNS = """CREATE VIEW pg_system.svv_all_columns AS
    SELECT current_database()::text AS database_name, n.nspname::text AS schema_name,
        c.relname::text AS table_name, a.attname::text AS column_name,
        a.attnum::int AS ordinal_position, format_type(a.atttypid, NULL) AS data_type
    FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE a.attnum > 0 AND c.relkind IN ('r', 'v', 'm') ORDER BY a.attnum DESC"""
# Only the read of the history itself names this column.
HISTORY_READ = "h.error_message"
TROUBLES = {
    Fault.RATE_LIMIT: ("53300", "too many connections"),
    Fault.EXPIRED_TOKEN: ("57P01", "terminating connection due to session timeout"),
    Fault.LOST_MID_PAGE: "cut",
    Fault.STALL: "stall",
}
QUERY_TYPES = {"create": "CTAS", "create_temp": "CTAS"}


class Redshift:
    history_relation = "SYS_QUERY_HISTORY"
    create_temp = "create temp table"
    has_native_lineage = False
    port = None

    def __init__(self, postgres):
        self.postgres = postgres
        address = f"postgresql://lineage@127.0.0.1:{postgres.port}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as first:
            first.execute("CREATE DATABASE shop")
            first.execute("CREATE ROLE collector LOGIN")
            first.execute("ALTER ROLE collector SET search_path = public, pg_system")
        self.db = psycopg.connect(f"{address}/shop", autocommit=True)
        self.run("SET allow_system_table_mods = on; SET search_path = public, pg_system")

    def run(self, sql, values=None):
        return self.db.execute(sql, values)

    def reset(self):
        self.ids, self.users, self.received, self.struck = count(1000), {}, [], 0
        self.trouble, self.refuses_logins, self.is_denied = None, False, False
        schemas = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_[ct]|information_)'"
        for (schema,) in self.run(schemas).fetchall():
            self.run(f"DROP SCHEMA {schema} CASCADE")
        self.run("CREATE SCHEMA public; CREATE SCHEMA pg_system; DROP ROLE IF EXISTS etl")
        for name, columns in RELATIONS.items():
            self.run(f"CREATE TABLE pg_system.{name} ({columns})")
        self.run(ALL_COLUMNS)
        self.run("GRANT USAGE ON SCHEMA public, pg_system TO collector")
        self.heal()
        self.insert("svv_redshift_databases", database_name="shop", database_type="local")

    def settings(self):
        return {
            "type": "redshift",
            "host": "127.0.0.1",
            "port": self.port,
            "database": "shop",
            "user": "collector",
            "password": SECRET,
            "sslmode": "disable",
            "timeout": "30s",
        }

    def impatient_settings(self):
        return {**self.settings(), "timeout": "2s"}

    def insert(self, relation, **row):
        places = ", ".join(["%s"] * len(row))
        self.run(f"INSERT INTO {relation} ({', '.join(row)}) VALUES ({places})", [*row.values()])

    def add_table(self, name, columns):
        self.run(f"CREATE SCHEMA IF NOT EXISTS {name.split('.')[1]}")
        self.run(f"CREATE TABLE {name} ({', '.join(f'{column} int' for column in columns)})")

    def add_view(self, name, columns, select):
        self.run(f"CREATE SCHEMA IF NOT EXISTS {name.split('.')[1]}")
        self.run(f"CREATE VIEW {name} ({', '.join(columns)}) AS {select}")

    def add_statement(self, text, *, ended=None, took=timedelta(0), user="etl", **columns):
        """Stores it as Redshift does, escaped and in pieces, and gives its id."""
        id_, text = next(self.ids), text.replace("\n", "\\n")
        ended = (ended or ago(hours=1) + timedelta(seconds=id_ - 1000)).replace(tzinfo=None)
        if user not in self.users:
            self.users[user] = 100 + len(self.users)
            self.insert("svv_user_info", user_id=self.users[user], user_name=user)
        row = {
            "query_id": id_,
            "user_id": self.users[user],
            "username": user,
            "query_label": "default",
            "transaction_id": id_,
            "session_id": 1,
            "database_name": "shop",
            "query_type": text.split()[0].upper()[:32],
            "status": "success",
            "start_time": ended - took,
            "end_time": ended,
            "query_text": text[:4000],
        }
        self.insert("sys_query_history", **row | columns)
        for number, start in enumerate(range(0, len(text), 4000)):
            self.insert("sys_query_text", query_id=id_, sequence=number, text=text[start:][:4000])
        return id_

    def add_history(self, executions):
        for execution in executions:
            self.add_statement(
                execution.text,
                ended=execution.ended,
                took=execution.took,
                user=execution.user,
                query_type=QUERY_TYPES.get(execution.kind, execution.kind.upper()),
                session_id=execution.session or next(self.ids),
                status="failed" if execution.error else "success",
                error_message=execution.error,
                query_label=json.dumps(execution.tags) if execution.tags else "default",
                generic_query_hash=execution.hash,
            )

    def add_native(self, executions):
        """Redshift keeps no lineage of columns."""

    def admits(self, password):
        self.struck += self.refuses_logins
        return password == SECRET and not self.refuses_logins

    def receive(self, sql):
        self.received.append(sql)
        self.struck += self.is_denied and HISTORY_READ in sql
        if self.trouble and HISTORY_READ in sql:
            trouble, self.trouble = self.trouble, None
            self.struck += 1
            return trouble
        return None

    def inject(self, fault):
        self.trouble = TROUBLES.get(fault)
        self.refuses_logins = fault is Fault.BAD_LOGIN
        self.is_denied = fault is Fault.MISSING_GRANT
        if self.is_denied:
            self.run("REVOKE SELECT ON sys_query_history FROM collector")

    def heal(self):
        self.trouble, self.refuses_logins, self.is_denied = None, False, False
        self.run("GRANT SELECT ON ALL TABLES IN SCHEMA pg_system TO collector")

    def strikes(self):
        return self.struck

    def queries(self):
        return [Query(sql, OWN_TAG in sql[:40]) for sql in self.received]


@contextmanager
def serve():
    postgres = Postgres(find_binaries() or missing("PostgreSQL"))
    try:
        cluster = Redshift(postgres)
        with cluster.db, fronting(cluster) as cluster.port, pytest.MonkeyPatch.context() as patch:
            patch.setattr("connectors.redshift.client.PAGE_ROWS", PAGE_ROWS + 10)
            yield cluster
    finally:
        postgres.remove()
