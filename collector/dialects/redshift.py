"""Amazon Redshift's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import STANDARD_KEYWORDS, Queries
from collector.dialects.traits.statements import Statements
from collector.dialects.traits.tables import Tables

REDSHIFT = Dialect(
    name="redshift",
    default_namespace="redshift://default",
    schemes=("redshift",),
    quote='"',
    table_case="lower",
    temp_prefix="pg_temp",
    folds_columns=True,
    lexing=Lexing(
        string_prefixes=("e", "b", "x", "n"),
        backslash_in_strings=True,
        dollar_strings=True,
        dollar_tags=True,
    ),
    grammar=Grammar(sqlglot="redshift"),
    statements=Statements(
        no_data=frozenset({"VACUUM", "REFRESH", "RESET"}),
        routine_overloads=True,
        quoted_function_bodies=True,
        rename_keeps_schema=True,
    ),
    tables=Tables(default_schema="public", body_defaults="session"),
    interop=Interop(many_servers=True, default_port=5439),
    queries=Queries(
        lateral_aliases=True,
        value_keywords=STANDARD_KEYWORDS | {"current_user", "sysdate"},
        dotted_fields=True,
        names_from_casts=True,
    ),
    python=PythonJobs(client_modules=("redshift_connector",), url_scheme="redshift"),
)
