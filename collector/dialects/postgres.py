"""PostgreSQL's SQL."""

from collector.dialects.dialect import Dialect
from collector.dialects.traits import postgres_family as family
from collector.dialects.traits.fields import Fields, PathSyntax, taking
from collector.dialects.traits.grammar import Grammar
from collector.dialects.traits.interop import Interop
from collector.dialects.traits.lexing import Lexing
from collector.dialects.traits.postgres_family import words
from collector.dialects.traits.python import PythonJobs
from collector.dialects.traits.queries import Queries
from collector.dialects.traits.statements import Statements
from collector.dialects.traits.tables import Tables

_OPERATORS = words("-> ->> # #> #>> #- @ @> <@ @@ @? ? ?| ?& & && &< &> | |/ || ! ~ ~~ < <-> -")
_JSON_ROWS = {
    **dict.fromkeys(("EACH", "EACH_TEXT"), ("key", "value")),
    **dict.fromkeys(("ARRAY_ELEMENTS", "ARRAY_ELEMENTS_TEXT"), ("value",)),
    **dict.fromkeys(("TO_RECORD", "TO_RECORDSET", "POPULATE_RECORD", "POPULATE_RECORDSET"), ("*",)),
    **dict.fromkeys(("OBJECT_KEYS", "PATH_QUERY"), ()),
}
_ONE_COLUMN = words(
    "UNNEST GENERATE_SERIES GENERATE_SUBSCRIPTS REGEXP_MATCHES REGEXP_SPLIT_TO_TABLE SKEYS SVALS"
    " STRING_TO_TABLE REGEXP_MATCH REGEXP_SPLIT_TO_ARRAY STRING_TO_ARRAY COALESCE LOWER UPPER NOW"
    " TO_TSQUERY PLAINTO_TSQUERY PHRASETO_TSQUERY WEBSEARCH_TO_TSQUERY TO_TSVECTOR DATE_TRUNC"
)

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
        psql_lines=True,
    ),
    grammar=Grammar(
        sqlglot="postgres",
        non_keywords=("ANTI", "SEMI", "ASOF", "QUALIFY", "PIVOT", "UNPIVOT", "RLIKE", "DIV"),
        repairs=family.REPAIRS
        | dict.fromkeys(_OPERATORS, "operator")
        | dict.fromkeys(words("JSON_VALUE JSON_QUERY JSON_EXISTS JSON_OBJECT"), "json_function")
        | dict.fromkeys(("NORMALIZED", "DOCUMENT"), "kind_test")
        | {":": "quoted_variable", "USING": "using_clause", "UNNEST": "plain_unnest"},
    ),
    statements=Statements(
        readers=family.READERS | {"DO": "do", "PERFORM": "perform", "DISCARD": "discard"},
        no_data=family.NO_DATA | {"IMPORT"},
        without_rows=words(
            "EXTENSION TYPE DOMAIN CAST COLLATION OPERATOR STATISTICS PUBLICATION TABLESPACE TEXT"
            " LANGUAGE TRUSTED PROCEDURAL CONVERSION DEFAULT TRANSFORM"
        ),
        naming_words=words("DO EXECUTE COPY SEARCH_PATH SET_CONFIG"),
        rename_keeps_schema=True,
        routine_overloads=True,
        set_changes_settings=True,
        transactional_ddl=True,
        plpgsql=True,
        select_into_tables=True,
        returning=True,
        short_inserts=True,
    ),
    tables=Tables(
        default_schema="public",
        body_defaults="session",
        search_path=True,
        system_prefixes=("pg_",),
        inheritance=True,
        short_column_lists=True,
    ),
    queries=Queries(
        alias_is_row_last=True,
        forward_cte_references=True,
        value_keywords=family.VALUE_KEYWORDS,
        pseudo_columns=words("ctid xmin xmax cmin cmax tableoid"),
        aggregates=family.AGGREGATES
        | words(
            "JSON_AGG JSONB_AGG JSON_OBJECT_AGG JSONB_OBJECT_AGG JSON_ARRAYAGG XMLAGG RANGE_AGG"
        ),
        bare_word_arguments={"NORMALIZE": (1, 2)},
        struct_constructors=words("ROW"),
        names_from_functions=True,
        names_from_fields=True,
        names_from_casts=True,
        values_column_prefix="column",
        row_functions={
            **dict.fromkeys(_ONE_COLUMN, ()),
            **{
                f"{kind}_{name}": row
                for kind in ("JSON", "JSONB")
                for name, row in _JSON_ROWS.items()
            },
            **dict.fromkeys(("JSON_TABLE", "XMLTABLE", "POPULATE_RECORD"), ("*",)),
            "EACH": ("key", "value"),
            "ACLEXPLODE": ("grantor", "grantee", "privilege_type", "is_grantable"),
        },
    ),
    interop=Interop(
        history_format="server log",
        quotes_like=("postgresql",),
        many_servers=True,
        default_port=5432,
    ),
    fields=Fields(
        getters=taking(
            PathSyntax.KEYS,
            "JSON_EXTRACT_PATH JSON_EXTRACT_PATH_TEXT JSONB_EXTRACT_PATH JSONB_EXTRACT_PATH_TEXT",
        )
        | taking(
            PathSyntax.JSON_PATH,
            "JSON_VALUE JSON_QUERY JSONB_PATH_QUERY JSONB_PATH_QUERY_FIRST JSONB_PATH_QUERY_ARRAY",
        ),
        inspectors=taking(PathSyntax.JSON_PATH, "JSON_EXISTS JSONB_PATH_EXISTS"),
        setters=taking(PathSyntax.TEXT_ARRAY, "JSONB_SET JSONB_INSERT"),
        builders=words("JSON_BUILD_OBJECT JSONB_BUILD_OBJECT JSON_OBJECT"),
        arrows=taking(PathSyntax.KEY, "-> ->>") | taking(PathSyntax.TEXT_ARRAY, "#> #>>"),
        minus_removes=True,
        numbered=True,
    ),
    python=PythonJobs(
        client_modules=("psycopg", "psycopg2", "asyncpg", "pg8000", "airflow.providers.postgres"),
        url_scheme="postgresql",
        other_url_schemes=("postgres",),
    ),
)
