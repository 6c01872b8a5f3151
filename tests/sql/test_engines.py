"""The PostgreSQL and DuckDB cases run on their engines, so none is invalid or misnames a column."""

import duckdb
import psycopg
import pytest

from tests.sql import system_views
from tests.sql.casefiles import every_case

# Every other column is an integer.
TYPES = {"j": "json", "tags": "int[]", "ts": "timestamp"}
ALL_COLUMNS = """
    SELECT table_catalog, table_schema, table_name, column_name FROM information_schema.columns
    WHERE table_schema NOT IN ('information_schema', 'pg_catalog')
"""
OF_MATERIALIZED_VIEWS = """
    UNION ALL SELECT 'db', 's', relname, attname
    FROM pg_class JOIN pg_attribute ON attrelid = oid WHERE relkind = 'm'
"""


def cases_of(wanted):
    cases = [pytest.param(case, id=name) for name, case, own in every_case() if own == wanted]
    return pytest.mark.parametrize("case", cases)


def setup_of(case, types):
    yield from ("CREATE SCHEMA s", "CREATE SCHEMA other", "SET search_path = 's'")
    for table, columns in case.tables.items():
        own = columns if isinstance(columns, dict) else types
        listed = ", ".join(f"{name} {own.get(name, 'int')}" for name in columns)
        key = ", UNIQUE (id)" if table == "t" else ""
        yield f"CREATE TABLE {table} ({listed}{key})"


def missing_columns(case, rows, database):
    """The columns that the case expects edges into, and that the engine does not have."""
    names = (".".join(row).lower().removeprefix(f"{database}.") for row in rows)
    present = {name.removeprefix("db.").removeprefix("s.") for name in names}
    tables = {name.rpartition(".")[0] for name in present}
    columns = {end for _, end in case.edges if not end.endswith((".csv", ".parquet"))}
    return {column for column in columns if column.rpartition(".")[0] in tables} - present


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.new_database()


@cases_of("postgres")
def test_a_case_runs_on_postgres(case, database):
    with psycopg.connect(f"{database}?options=-csearch_path%3Ds", autocommit=True) as connection:
        connection.execute("DROP SCHEMA IF EXISTS s, other CASCADE")
        connection.execute(";".join(setup_of(case, TYPES | {"j": "jsonb"})))

        connection.execute(case.sql)

        rows = connection.execute(ALL_COLUMNS + OF_MATERIALIZED_VIEWS).fetchall()
        assert missing_columns(case, rows, connection.info.dbname) == set()


@cases_of("duckdb")
@pytest.mark.slow
def test_a_case_runs_on_duckdb(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config={"threads": 1, **offline}) as connection:
        connection.execute(";".join(setup_of(case, TYPES)))

        connection.execute(case.sql)

        rows = connection.execute(ALL_COLUMNS).fetchall()
        assert missing_columns(case, rows, "memory") == set()


# pg_depend also lists what a subquery selects and nothing then uses.
UNUSED = {
    "information_schema.key_column_usage": {"pg_constraint.confrelid", "pg_constraint.oid"},
    "information_schema.table_privileges": {"pg_class.oid"},
    "information_schema.udt_privileges": {"pg_type.oid"},
    "information_schema.usage_privileges": {"pg_class.oid", "pg_type.oid"},
}
# These give whole rows to a function. We count each column; pg_depend counts none.
WHOLE_ROWS = {
    "information_schema.attributes": {"pg_attribute", "pg_type"},
    "information_schema.columns": {"pg_attribute", "pg_type"},
}


def test_every_difference_from_pg_depend_in_the_system_views_is_explained(postgres):
    views = system_views.compared(postgres.new_database())

    assert len(views) > 130
    for name, ours, theirs, problems in views:
        stored = {column for column in theirs - ours if not column.endswith(".tableoid")}
        assert (name, problems, stored) == (name, [], UNUSED.get(name, set()))
        assert {column.partition(".")[0] for column in ours - theirs} == WHOLE_ROWS.get(name, set())
