"""Trino's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import STANDARD_KEYWORDS, Queries
from collector.dialects.traits.statements import Statements
from collector.dialects.traits.tables import Tables

TRINO = Dialect(
    name="trino",
    default_namespace="trino://default",
    schemes=("trino",),
    quote='"',
    table_case="lower",
    folds_columns=True,
    lexing=Lexing(
        string_prefixes=("x", "u&"),
        hex_numbers=True,
        underscores_in_numbers=True,
        nested_comments=False,
    ),
    grammar=Grammar(sqlglot="trino"),
    statements=Statements(readers={"USE": "use"}, no_data=frozenset({"REFRESH", "RESET", "DENY"})),
    tables=Tables(body_defaults="session"),
    interop=Interop(quotes_like=("presto",), many_servers=True),
    queries=Queries(
        value_keywords=STANDARD_KEYWORDS
        | {"current_user", "current_catalog", "current_schema", "localtime", "localtimestamp"},
        dotted_fields=True,
        names_from_fields=True,
    ),
    python=PythonJobs(client_modules=("trino",), url_scheme="trino"),
)
