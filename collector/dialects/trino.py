"""Trino's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.fields import Fields, PathSyntax, taking
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.postgres_family import words
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import STANDARD_KEYWORDS, Queries
from collector.dialects.traits.statements import Statements
from collector.dialects.traits.tables import Tables

_JSON_FUNCTIONS = words("JSON_VALUE JSON_QUERY JSON_EXISTS JSON_OBJECT JSON_ARRAY")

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
    grammar=Grammar(
        sqlglot="trino",
        non_keywords=("ANTI", "SEMI", "ASOF", "QUALIFY", "PIVOT", "UNPIVOT", "RLIKE", "DIV"),
        repairs=dict.fromkeys(_JSON_FUNCTIONS, "json_function")
        | {"TABLE": "table_function"}
        # 0 stands for any number.
        | {"0": "whole_number"},
    ),
    statements=Statements(
        readers={"USE": "use", "PREPARE": "prepare", "EXPLAIN": "explain"},
        no_data=words("REFRESH RESET DENY DEALLOCATE"),
        set_changes_settings=True,
        rename_keeps_schema=True,
    ),
    tables=Tables(body_defaults="session"),
    interop=Interop(history_format="query events", quotes_like=("presto",), many_servers=True),
    queries=Queries(
        value_keywords=STANDARD_KEYWORDS
        | words(
            "current_user current_catalog current_schema current_path localtime localtimestamp"
        ),
        pseudo_prefixes=("$",),
        aggregates=words(
            "ARBITRARY BOOL_AND BOOL_OR CHECKSUM GEOMETRIC_MEAN HISTOGRAM NUMERIC_HISTOGRAM MAP_AGG"
            " MAP_UNION MULTIMAP_AGG REDUCE_AGG APPROX_SET APPROX_MOST_FREQUENT MERGE QDIGEST_AGG"
            " TDIGEST_AGG BITWISE_AND_AGG BITWISE_OR_AGG BITWISE_XOR_AGG SKEWNESS KURTOSIS"
        ),
        bare_variables=False,
        bare_word_arguments={"NORMALIZE": (1, 2)},
        fields_by_position=True,
        struct_constructors=frozenset({"ROW"}),
        row_functions={"UNNEST": ("*",), "JSON_TABLE": ("*",)},
        dotted_fields=True,
        names_from_fields=True,
    ),
    fields=Fields(
        getters=taking(
            PathSyntax.JSON_PATH, "JSON_EXTRACT JSON_EXTRACT_SCALAR JSON_VALUE JSON_QUERY"
        )
        | taking(PathSyntax.KEY, "ELEMENT_AT JSON_ARRAY_GET"),
        inspectors=taking(PathSyntax.JSON_PATH, "JSON_EXISTS JSON_SIZE"),
        builders=words("JSON_OBJECT"),
    ),
    python=PythonJobs(client_modules=("trino",), url_scheme="trino"),
)
