"""Compares the columns that we use in PostgreSQL's own views with those in pg_depend.

`python -m tests.sql.system_views` prints the figures and every difference.
"""

from collections import defaultdict
from typing import NamedTuple

import psycopg

from collector.sync.preview import preview
from tests.postgres import Postgres, find_binaries

_NAME = "relnamespace::regnamespace || '.' || relname"
COLUMNS = f"""
    SELECT {_NAME}, attname FROM pg_class JOIN pg_attribute ON attrelid = oid
    WHERE attnum > 0 AND relkind IN ('r', 'v') ORDER BY attnum
"""
VIEWS = f"SELECT {_NAME}, pg_get_viewdef(oid) FROM pg_class WHERE relkind = 'v'"
DEPENDENCIES = """
    SELECT relname, attname FROM pg_catalog.pg_depend
    JOIN pg_catalog.pg_rewrite r ON r.oid = objid
    JOIN pg_catalog.pg_class c ON c.oid = refobjid
    JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum = refobjsubid
    WHERE ev_class = 'v'::regclass AND c.oid <> ev_class
"""
# These take whole rows, and a copy's rows have a type of their own.
FUNCTIONS_OF_ROWS = """
    CREATE FUNCTION information_schema._pg_truetypid(pg_attribute, pg_type) RETURNS oid RETURN 0;
    CREATE FUNCTION information_schema._pg_truetypmod(pg_attribute, pg_type) RETURNS int RETURN 0
"""


class View(NamedTuple):
    name: str
    ours: set
    theirs: set
    problems: list


def compared(url):
    """pg_depend omits the built-in catalogs, so each view is made again over copies of them."""
    with psycopg.connect(url, autocommit=True) as connection:
        tables = defaultdict(list)
        for table, column in connection.execute(COLUMNS):
            tables[table].append(column)
        views = connection.execute(VIEWS).fetchall()
        # The server's own views have columns of a type that no other may.
        connection.execute("SET allow_system_table_mods = on")
        for table in tables.keys() - {name for name, _ in views}:
            if table.startswith("pg_catalog."):
                connection.execute(f"CREATE TEMP TABLE {table.partition('.')[2]} (LIKE {table})")
        connection.execute(FUNCTIONS_OF_ROWS)
        return [_view(connection, tables, name, text) for name, text in views]


def _view(connection, tables, name, text):
    result = preview(f"CREATE VIEW v AS {text}", "postgres", "db", "public", tables)
    used = [edge[0] for edge in result["column_edges"] + result["indirect_edges"]]
    with connection.transaction(force_rollback=True):
        connection.execute(f"CREATE TEMP VIEW v AS {text}")
        theirs = {f"{table}.{column}" for table, column in connection.execute(DEPENDENCIES)}
    ours = {column.split(".", 2)[2] for column in used}
    return View(name, ours, theirs, result["problems"])


if __name__ == "__main__":
    server = Postgres(find_binaries())
    try:
        found = compared(server.new_database())
    finally:
        server.remove()
    for name, ours, theirs, problems in found:
        if ours != theirs or problems:
            print(name, "ours:", sorted(ours - theirs), "theirs:", sorted(theirs - ours), problems)
    print(len(found), "views,", sum(view.ours == view.theirs for view in found), "equal")
    print(sum(len(view.theirs) for view in found), "columns in pg_depend")
    print(sum(len(view.ours & view.theirs) for view in found), "shared")
