"""PostgreSQL's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import STANDARD_KEYWORDS, Queries
from collector.dialects.traits.statements import Statements
from collector.dialects.traits.tables import Tables

POSTGRES = Dialect(
    name="postgres",
    default_namespace="postgres://default",
    schemes=("postgres", "postgresql"),
    quote='"',
    table_case="lower",
    quotes_keep_case=True,
    temp_prefix="pg_temp",
    lexing=Lexing(
        string_prefixes=("e", "b", "x", "n", "u&"),
        escape_strings=True,
        dollar_strings=True,
        dollar_tags=True,
        hex_numbers=True,
        underscores_in_numbers=True,
    ),
    grammar=Grammar(sqlglot="postgres"),
    statements=Statements(
        no_data=frozenset({"VACUUM", "REFRESH", "RESET"}),
        routine_overloads=True,
        quoted_function_bodies=True,
        rename_keeps_schema=True,
    ),
    tables=Tables(default_schema="public", body_defaults="session"),
    interop=Interop(quotes_like=("postgresql",), many_servers=True, default_port=5432),
    queries=Queries(
        value_keywords=STANDARD_KEYWORDS | {"current_user", "localtime", "localtimestamp"},
        names_from_fields=True,
        names_from_casts=True,
        values_column_prefix="column",
    ),
    python=PythonJobs(client_modules=("psycopg", "psycopg2"), url_scheme="postgresql"),
)
