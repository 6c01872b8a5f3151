"""Amazon Redshift's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits import postgres_family as family
from collector.dialects.traits.fields import Fields, PathSyntax, taking
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.postgres_family import words
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import Pivots, Queries
from collector.dialects.traits.statements import Statements
from collector.dialects.traits.tables import Tables

# `sys_` alone also starts the names of people's own tables.
_SYS_VIEWS = (
    *("sys_query_", "sys_load_", "sys_unload_", "sys_copy_job", "sys_external_query_", "sys_mv_"),
    *("sys_serverless_", "sys_datashare_", "sys_stream_scan_", "sys_procedure_", "sys_vacuum_"),
    *("sys_connection_log", "sys_session_history", "sys_transaction_history", "sys_userlog"),
)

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
        hash_names=True,
    ),
    grammar=Grammar(
        sqlglot="redshift",
        non_keywords=("ANTI", "SEMI", "ASOF"),
        repairs=family.REPAIRS
        | dict.fromkeys(("#", "@"), "operator")
        | {"APPROXIMATE": "approximate", "EXCLUDE": "excluded_list", "WITH": "with_offset"}
        | {"[": "subscript_in_from"},
    ),
    statements=Statements(
        readers=family.READERS | {"UNLOAD": "unload", "PERFORM": "perform", "USE": "use"},
        no_data=family.NO_DATA | {"CANCEL", "ATTACH", "DETACH"},
        without_rows=words("LIBRARY DATASHARE RLS IDENTITY"),
        naming_words=words("EXECUTE UNLOAD SEARCH_PATH SET_CONFIG"),
        rename_keeps_schema=True,
        routine_overloads=True,
        set_changes_settings=True,
        transactional_ddl=True,
        truncate_commits=True,
        plpgsql=True,
        select_into_tables=True,
        short_inserts=True,
    ),
    tables=Tables(
        default_schema="public",
        use_means_database=True,
        body_defaults="session",
        search_path=True,
        system_prefixes=("pg_", "stl_", "stv_", "svl_", "svv_", "svcs_", *_SYS_VIEWS),
    ),
    queries=Queries(
        lateral_aliases=True,
        aliases_in_where=True,
        value_keywords=family.VALUE_KEYWORDS
        | {"sysdate", "current_user_id", "current_aws_account"},
        pseudo_columns=words("$path $size $spectrum_oid"),
        aggregates=family.AGGREGATES,
        bare_word_arguments={
            **dict.fromkeys(("DATEADD", "DATE_ADD", "DATEDIFF", "DATE_DIFF"), (0, 3)),
            **dict.fromkeys(("DATE_PART", "DATEPART", "PGDATE_PART"), (0, 2)),
        },
        dotted_fields=True,
        names_from_functions=True,
        names_from_fields=True,
        names_from_casts=True,
        array_paths_in_from=True,
        row_functions={"GENERATE_SERIES": (), "UNNEST": ()},
        pivots=Pivots(names_single_aggregate=True),
    ),
    interop=Interop(history_relation="SYS_QUERY_HISTORY", many_servers=True, default_port=5439),
    fields=Fields(
        getters=taking(PathSyntax.KEYS, "JSON_EXTRACT_PATH_TEXT JSON_EXTRACT_ARRAY_ELEMENT_TEXT"),
        builders=words("OBJECT"),
    ),
    python=PythonJobs(
        client_modules=(
            "redshift_connector",
            "psycopg",
            "psycopg2",
            "airflow.providers.amazon",
            "airflow.providers.postgres",
        ),
        url_scheme="redshift",
        other_url_schemes=("postgresql", "postgres"),
    ),
)
