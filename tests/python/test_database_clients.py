"""A job's SQL runs in the database that it connects to with the dialect's own client."""

import pytest

from collector.sync.preview import preview


def edges(module, arguments, dialect):
    job = f"import {module}\n{module}.connect({arguments}).execute('INSERT INTO s.t TABLE s.a')"
    return preview(job, dialect, "other", "s", {}, "python")["table_edges"]


@pytest.mark.parametrize(
    ("dialect", "module", "arguments"),
    [
        ("postgres", "psycopg2", "dbname='shop'"),
        ("postgres", "psycopg", "'host=h dbname=shop'"),
        ("postgres", "psycopg", "'postgresql://etl@h:5432/shop?sslmode=require'"),
        ("redshift", "redshift_connector", "database='shop'"),
        ("duckdb", "duckdb", "'data/shop.duckdb'"),
    ],
)
def test_the_connection_names_the_database(dialect, module, arguments):
    assert edges(module, arguments, dialect) == [["shop.s.a", "shop.s.t"]]


def test_another_dialects_client_goes_to_another_database():
    assert edges("duckdb", "", "postgres") == []
