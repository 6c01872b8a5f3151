"""BigQuery's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.fields import Fields, PathSyntax, taking
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import STANDARD_KEYWORDS, Pivots, Queries
from collector.dialects.traits.statements import CLOUD_NO_DATA, CLOUD_READERS, Statements
from collector.dialects.traits.tables import Tables

BIGQUERY = Dialect(
    name="bigquery",
    default_namespace="bigquery",
    schemes=("bigquery",),
    quote="`",
    table_case="kept",
    folds_shards=True,
    temp_prefix="_SESSION",
    lexing=Lexing(
        string_quotes="'\"",
        string_prefixes=("rb", "br", "r", "b"),
        backslash_in_strings=True,
        backslash_in_names=True,
        doubled_quotes=False,
        escaped_quote="\\'",
        triple_quotes=True,
        hex_numbers=True,
        digits_start_names=True,
        hyphens_in_names=True,
        hash_comments=True,
        nested_comments=False,
    ),
    grammar=Grammar(
        sqlglot="bigquery",
        non_keywords=("ANTI", "SEMI", "ASOF", "ILIKE", "REGEXP", "RLIKE"),
        raw_strings=tuple(
            (prefix + quote, quote)
            for prefix in ("rb", "br", "rB", "Br", "Rb", "bR", "RB", "BR")
            for quote in ("'", '"', "'" * 3, '"' * 3)
        ),
        repairs={
            "TABLE": "table",
            ".": "chained_call",
            "SAFE": "safe",
            "STRUCT": "struct_type",
            **dict.fromkeys(("WHERE", "GROUP BY", "HAVING", "ORDER BY"), "aggregate_clause"),
            "FORMAT": "cast_format",
            **dict.fromkeys(("MODEL", "CONNECTION"), "model"),
            "WITH": "with_",
            "OPTIONS": "match_options",
            "HASH": "join_method",
            **dict.fromkeys(("ALL", "ANY", "SOME"), "quantifier"),
        },
    ),
    statements=Statements(
        readers=CLOUD_READERS,
        no_data=CLOUD_NO_DATA,
        unnamed_column="f{}_",
        column_keyword_optional=False,
        rename_keeps_schema=True,
        naming_words=frozenset({"EXTERNAL_QUERY"}),
        external_queries="postgres",
    ),
    tables=Tables(
        # Only for USE CATALOG, which is read as in Databricks.
        default_schema="default",
        body_defaults="database",
        information_schema_per_schema=True,
    ),
    interop=Interop(
        history_relation="INFORMATION_SCHEMA.JOBS",
        global_names=True,
        colon_after_database=True,
        qualified_query_ids=True,
        purview_web_addresses=True,
    ),
    queries=Queries(
        grouping_prefers_aliases=True,
        alias_is_row=True,
        forward_cte_references=True,
        value_keywords=STANDARD_KEYWORDS | {"current_datetime"},
        pseudo_columns=frozenset(
            {"_table_suffix", "_partitiontime", "_partitiondate", "_file_name"}
            | {"_change_type", "_change_timestamp", "_change_is_for_update"}
        ),
        bare_word_arguments={
            **{f"{kind}_TRUNC": (1, 2) for kind in ("DATE", "DATETIME", "TIME", "TIMESTAMP")},
            **{f"{kind}_DIFF": (2, 3) for kind in ("DATE", "DATETIME", "TIME", "TIMESTAMP")},
            **dict.fromkeys(("LAST_DAY", "NORMALIZE", "NORMALIZE_AND_CASEFOLD"), (1, 2)),
        },
        dotted_fields=True,
        fields_by_position=True,
        names_from_fields=True,
        values_column_prefix="col",
        array_paths_in_from=True,
        quoted_path_lacks_alias=True,
        pivots=Pivots(
            aggregate_first=True,
            names_single_aggregate=True,
            spells_out_numbers=True,
            unpivot_values_first=True,
        ),
    ),
    fields=Fields(
        getters=taking(
            PathSyntax.JSON_PATH,
            "JSON_VALUE JSON_QUERY JSON_VALUE_ARRAY JSON_QUERY_ARRAY JSON_EXTRACT"
            " JSON_EXTRACT_SCALAR JSON_EXTRACT_ARRAY JSON_EXTRACT_STRING_ARRAY",
        ),
        setters=taking(PathSyntax.JSON_PATH, "JSON_SET"),
        removers=taking(PathSyntax.JSON_PATH, "JSON_REMOVE"),
        builders=frozenset({"JSON_OBJECT"}),
    ),
    python=PythonJobs(
        client_modules=("google.cloud.bigquery", "pandas_gbq", "bigframes", "bigquery"),
        url_scheme="bigquery",
        spark_format="bigquery",
    ),
)
