"""Databricks's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits.fields import Fields, PathSyntax, taking
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import STANDARD_KEYWORDS, Pivots, Queries
from collector.dialects.traits.statements import CLOUD_NO_DATA, CLOUD_READERS, Statements
from collector.dialects.traits.tables import Tables

DATABRICKS = Dialect(
    name="databricks",
    default_namespace="unitycatalog://default",
    schemes=("unitycatalog", "databricks"),
    quote="`",
    table_case="lower",
    temp_prefix="system.session",
    lexing=Lexing(
        string_quotes="'\"",
        string_prefixes=("r", "x", "n"),
        backslash_in_strings=True,
        raw_strings_end_at_any_quote=True,
        # Older runtimes read 'it''s' as two strings.
        escaped_quote="\\'",
        dollar_strings=True,
        number_suffixes=("bd", "l", "s", "y", "d", "f"),
        digits_start_names=True,
        version_suffixes=True,
        notebook_cells=True,
    ),
    grammar=Grammar(
        sqlglot="databricks",
        non_keywords=("ASOF",),
        raw_strings=(("$$", "$$"), ('x"', '"'), ('X"', '"')),
        repairs={
            "TABLE": "table",
            "WITH": "options",
            "WATERMARK": "watermark",
            "@": "version",
            "SYSTEM_VERSION": "system_version",
            "STREAM": "stream",
            "?::": "tolerant_cast",
            ">": "unsigned_shift",
            "CLUSTER BY": "clustered_window",
            "MAX": "recursion_limit",
            "AS": "alias",
            "VIEW": "lateral_view",
            **dict.fromkeys(("GEOGRAPHY", "GEOMETRY"), "any_reference_system"),
        },
        alias_after_time_travel=True,
    ),
    statements=Statements(
        readers=CLOUD_READERS | {"LOAD": "load_inpath"},
        no_data=CLOUD_NO_DATA,
        inline_flows=True,
        pipelines=True,
        loads_by_name=True,
        column_keyword_optional=False,
        bare_loop_columns=True,
        set_changes_settings=True,
        set_catalog=True,
        quoted_option_keys=True,
    ),
    tables=Tables(
        default_schema="default",
        body_defaults="session",
        pipeline_schema="live",
        global_temp_schema="global_temp",
        path_formats=frozenset(
            {"delta", "parquet", "csv", "json", "orc", "avro", "text", "binaryfile", "xml"}
            | {"iceberg"}
        ),
    ),
    interop=Interop(
        history_relation="system.query.history",
        dbt_adapters=("spark",),
        quotes_like=("spark", "sparksql", "hive", "mysql", "mariadb", "unity-catalog"),
        any_account_namespace="unity-catalog",
        hive_database="hive_metastore",
    ),
    queries=Queries(
        lateral_aliases=True,
        value_keywords=STANDARD_KEYWORDS
        | {"current_user", "session_user", "current_schema", "current_catalog", "grouping__id"},
        pseudo_columns=frozenset(
            {"_metadata", "_change_type", "_commit_version", "_commit_timestamp"}
        ),
        session_qualified_variables=True,
        function_qualified_parameters=True,
        bare_word_arguments={
            **dict.fromkeys(("DATEADD", "DATE_ADD", "TIMEADD", "TIMESTAMPADD"), (0, 3)),
            **dict.fromkeys(("DATEDIFF", "DATE_DIFF", "TIMEDIFF", "TIMESTAMPDIFF"), (0, 3)),
        },
        dotted_fields=True,
        struct_functions=frozenset({"NAMED_STRUCT", "ARRAYS_ZIP"}),
        schema_string_functions=frozenset({"FROM_JSON", "FROM_CSV", "FROM_XML"}),
        names_from_text=True,
        names_from_fields=True,
        names_from_casts=True,
        names_from_json_paths=True,
        values_column_prefix="col",
        generators_in_select=True,
        time_window_functions=frozenset({"WINDOW", "SESSION_WINDOW"}),
        by_name_fills_nulls=True,
        sequential_pipe_set=True,
        pivots=Pivots(names_from_calls=True, lower_case_keywords=True),
    ),
    fields=Fields(
        getters=taking(PathSyntax.JSON_PATH, "GET_JSON_OBJECT VARIANT_GET TRY_VARIANT_GET")
        | taking(PathSyntax.KEY, "ELEMENT_AT TRY_ELEMENT_AT"),
        selectors=frozenset({"JSON_TUPLE"}),
        colon_ignores_case=True,
        assigned_by_name=True,
        named_tuples=True,
    ),
    python=PythonJobs(
        client_modules=("databricks.sql",),
        url_scheme="databricks",
        spark_format="databricks",
        spark_format_names_tables=False,
    ),
)
