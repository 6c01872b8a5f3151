"""DuckDB's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import STANDARD_KEYWORDS, Queries
from collector.dialects.traits.statements import Statements
from collector.dialects.traits.tables import Tables

DUCKDB = Dialect(
    name="duckdb",
    default_namespace="duckdb://default",
    schemes=("duckdb",),
    quote='"',
    table_case="lower",
    temp_prefix="temp.main",
    lexing=Lexing(
        string_prefixes=("e", "b", "x", "n"),
        escape_strings=True,
        dollar_strings=True,
        dollar_tags=True,
        underscores_in_numbers=True,
    ),
    grammar=Grammar(sqlglot="duckdb"),
    statements=Statements(
        readers={"USE": "use"},
        no_data=frozenset({"VACUUM", "RESET", "PRAGMA", "INSTALL", "LOAD", "CHECKPOINT"}),
        rename_keeps_schema=True,
    ),
    tables=Tables(default_schema="main"),
    interop=Interop(many_servers=True),
    queries=Queries(
        lateral_aliases=True,
        aliases_in_where=True,
        value_keywords=STANDARD_KEYWORDS | {"current_user", "localtime", "localtimestamp"},
        dotted_fields=True,
        fields_by_string=True,
        names_from_text=True,
        by_name_fills_nulls=True,
    ),
    python=PythonJobs(client_modules=("duckdb",), url_scheme="duckdb"),
)
