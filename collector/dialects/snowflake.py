"""Snowflake's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.fields import Fields, PathSyntax, taking
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import STANDARD_KEYWORDS, Pivots, Queries
from collector.dialects.traits.statements import CLOUD_NO_DATA, CLOUD_READERS, Statements
from collector.dialects.traits.tables import Tables

SNOWFLAKE = Dialect(
    name="snowflake",
    default_namespace="snowflake://default",
    schemes=("snowflake",),
    quote='"',
    table_case="upper",
    quotes_keep_case=True,
    lexing=Lexing(
        backslash_in_strings=True,
        dollar_strings=True,
        hex_numbers=True,
        bare_paths=True,
        slash_comments=True,
        nested_comments=False,
    ),
    grammar=Grammar(
        sqlglot="snowflake",
        non_keywords=("ANTI", "SEMI"),
        repairs={
            "@": "stage",
            **dict.fromkeys(("FIRST", "LAST"), "counting_from"),
            "CHANGES": "changes",
            "PRIOR": "prior",
            "..": "empty_schema",
            "INTO": "into",
            "*": "spread",
            "RESAMPLE": "resample",
            "DYNAMIC_TABLE_REFRESH_BOUNDARY": "refresh_boundary",
        },
    ),
    statements=Statements(
        readers=CLOUD_READERS,
        no_data=CLOUD_NO_DATA,
        chain_operator="->>",
        multi_table_insert=True,
        updates_fields=False,
        table_stages=True,
        options_before_columns=True,
        routine_overloads=True,
        result_scan=True,
        quoted_function_bodies=True,
        ddl_commits=True,
        failure_ends_transaction=False,
        declare_sections=True,
    ),
    tables=Tables(
        default_schema="PUBLIC",
        fallback_schema="PUBLIC",
        omitted_schema="PUBLIC",
        use_means_database=True,
        create_sets_current=True,
        self_name="SELF",
    ),
    interop=Interop(
        history_relation="SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY",
        quotes_like=("ansi", "oracle", "sqlite"),
        underscores_match_dashes=True,
    ),
    queries=Queries(
        lateral_aliases=True,
        aliases_in_from=True,
        aliases_in_where=True,
        implicit_recursion=True,
        value_keywords=STANDARD_KEYWORDS
        | {"current_user", "localtime", "localtimestamp"}
        | {"sqlrowcount", "sqlerrm", "sqlcode", "sqlstate"},
        pseudo_prefixes=("metadata$",),
        sequence_members=frozenset({"nextval", "currval"}),
        positional_columns=True,
        bare_variables=False,
        bare_word_arguments={
            **dict.fromkeys(("DATEADD", "TIMEADD", "TIMESTAMPADD"), (0, 3)),
            **dict.fromkeys(("DATEDIFF", "TIMEDIFF", "TIMESTAMPDIFF"), (0, 3)),
            "DATE_TRUNC": (0, 2),
            **dict.fromkeys(("LAST_DAY", "TRUNC"), (1, 2)),
            "TIME_SLICE": (2, 3),
        },
        has_structs=False,
        names_from_text=True,
        values_column_prefix="COLUMN",
        dummy_table="dual",
        by_name_fills_nulls=True,
        pivots=Pivots(names_single_aggregate=True, keeps_quotes=True),
    ),
    fields=Fields(
        getters=taking(PathSyntax.BARE_PATH, "GET_PATH JSON_EXTRACT_PATH_TEXT")
        | taking(PathSyntax.KEY, "GET GET_IGNORE_CASE"),
        setters=taking(PathSyntax.KEY, "OBJECT_INSERT"),
        removers=taking(PathSyntax.KEY, "OBJECT_DELETE"),
        selectors=frozenset({"OBJECT_PICK"}),
        builders=frozenset({"OBJECT_CONSTRUCT", "OBJECT_CONSTRUCT_KEEP_NULL"}),
        flatten_has_path=True,
        brace_literals=True,
    ),
    python=PythonJobs(
        client_modules=("snowflake", "airflow.providers.snowflake"),
        url_scheme="snowflake",
        spark_format="snowflake",
        snowpark_frames=True,
        appends_by_position=True,
    ),
)
