"""Our column edges beside Trino's `sourceColumns`, for TPC-DS and TPC-H as CREATE TABLE AS.

tests/connectors/trino/test_engine.py runs it on its server, and `-s` shows the figures.
"""

import re
from collections import Counter, defaultdict

import sqlglot

from benchmarks.parse_inputs import tpc_queries
from collector.sync.preview import preview

SUITES = {"tpc-ds": "tpcds", "tpc-h": "tpch"}
_BARE_DATE = re.compile(r"(?<!CAST\()(?<!DATE )'\d{4}-\d\d?-\d\d?'")


def as_trino(query):
    """The queries are written for DuckDB, which takes a string for a date."""
    [text] = sqlglot.transpile(query, read="duckdb", write="trino")
    # Trino's generator has the specification's name for this column.
    text = re.sub(r"\bc_last_review_date\b", "c_last_review_date_sk", text)
    return _BARE_DATE.sub(r"DATE \g<0>", text)


def _width(query):
    """The number of columns, unless a star hides it. Trino refuses unnamed or repeated ones."""
    tree = sqlglot.parse_one(query, read="trino")
    return None if tree.is_star else len(tree.selects)


def statements(suite, schema):
    for number, query in enumerate(map(as_trino, tpc_queries(suite)), 1):
        width = _width(query)
        columns = f" ({', '.join(f'c{n}' for n in range(1, width + 1))})" if width else ""
        yield number, f"CREATE TABLE {schema}.{SUITES[suite]}{number}{columns} AS {query}"


def tables_of(engine, catalog):
    tables = defaultdict(list)
    for table, column in engine.run(
        f"SELECT table_name, column_name FROM {catalog}.information_schema.columns"
        " WHERE table_schema = 'tiny' ORDER BY ordinal_position"
    )[1]:
        tables[f"{catalog}.tiny.{table}"].append(column)
    return tables


def their_edges(event):
    output = event["ioMetadata"]["output"]
    target = "{catalogName}.{schema}.{table}".format(**output)
    return {
        ("{catalog}.{schema}.{table}.{columnName}".format(**s), f"{target}.{column['columnName']}")
        for column in output["columns"]
        for s in column["sourceColumns"]
    }


def compare(engine, event_of, suite, schema):
    """Counts of edges, and the edges on which the two differ, by query."""
    catalog, counts, differences = SUITES[suite], Counter(), {}
    tables = tables_of(engine, catalog)
    for number, sql in statements(suite, schema):
        id_, _ = engine.run(f"{sql} WITH NO DATA", catalog=catalog, schema="tiny")
        theirs, result = their_edges(event_of(id_)), preview(sql, "trino", catalog, "tiny", tables)
        ours = set(map(tuple, result["column_edges"]))
        counts.update(queries=1, problems=len(result["problems"]), both=len(ours & theirs))
        counts.update(only_ours=len(ours - theirs), only_trinos=len(theirs - ours))
        if ours != theirs:
            indirect = {(column, kind) for column, _, kind in result["indirect_edges"]}
            differences[number] = ours - theirs, theirs - ours, indirect
    return counts, differences
