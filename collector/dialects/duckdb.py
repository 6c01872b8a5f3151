"""DuckDB's SQL."""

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

_FILE_READERS = words(
    "READ_PARQUET PARQUET_SCAN READ_CSV READ_CSV_AUTO READ_JSON READ_JSON_AUTO READ_NDJSON"
    " READ_NDJSON_AUTO READ_JSON_OBJECTS READ_XLSX READ_AVRO READ_TEXT READ_BLOB DELTA_SCAN"
    " ICEBERG_SCAN ST_READ"
)
_JSON_NODES = ("key", "value", "type", "atom", "id", "parent", "fullkey", "path")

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
    grammar=Grammar(
        sqlglot="duckdb",
        repairs=family.REPAIRS
        | dict.fromkeys(("->", "->>"), "json_arrow")
        | {"COLUMNS": "unpacked", "IN": "pivot_value"},
    ),
    statements=Statements(
        readers=family.READERS | {"USE": "use_either", "ATTACH": "attach"},
        no_data=family.NO_DATA | words("PRAGMA INSTALL FORCE DETACH SUMMARIZE"),
        without_rows=words("TYPE PERSISTENT"),
        naming_words=_FILE_READERS | words("COPY SEARCH_PATH SCHEMA ATTACH"),
        rename_keeps_schema=True,
        set_changes_settings=True,
        transactional_ddl=True,
        returning=True,
    ),
    tables=Tables(
        default_schema="main",
        fallback_schema="main",
        body_defaults="session",
        search_path=True,
        schema_optional=True,
        short_column_lists=True,
    ),
    queries=Queries(
        lateral_aliases=True,
        aliases_in_where=True,
        alias_is_row_last=True,
        value_keywords=family.VALUE_KEYWORDS,
        pseudo_columns=words("rowid"),
        aggregates=family.AGGREGATES
        | words("LIST ARBITRARY PRODUCT FSUM FAVG GEOMEAN HISTOGRAM ENTROPY MAD QUANTILE_CONT")
        | words("QUANTILE_DISC JSON_GROUP_ARRAY JSON_GROUP_OBJECT WEIGHTED_AVG"),
        dotted_fields=True,
        struct_constructors=words("STRUCT_PACK ROW"),
        method_calls=True,
        names_from_plain_calls=True,
        numbers_duplicates=True,
        names_from_fields=True,
        values_column_prefix="col",
        values_first_number=0,
        row_functions={
            **{name: (name.lower(),) for name in ("UNNEST", "RANGE", "GENERATE_SERIES")},
            **dict.fromkeys(("JSON_EACH", "JSON_TREE"), _JSON_NODES),
            "GLOB": ("file",),
        },
        file_readers=_FILE_READERS,
        column_patterns=True,
        pivot_statements=True,
        by_name_fills_nulls=True,
        pivots=Pivots(names_single_aggregate=True, names_from_calls=True, lower_case_keywords=True),
    ),
    interop=Interop(many_servers=True),
    fields=Fields(
        getters=taking(
            PathSyntax.PATH_OR_KEY,
            "JSON_EXTRACT JSON_EXTRACT_STRING JSON_EXTRACT_PATH JSON_EXTRACT_PATH_TEXT JSON_VALUE",
        )
        | taking(PathSyntax.KEY, "STRUCT_EXTRACT ELEMENT_AT MAP_EXTRACT MAP_EXTRACT_VALUE"),
        inspectors=taking(
            PathSyntax.PATH_OR_KEY,
            "JSON_EXISTS JSON_TYPE JSON_KEYS JSON_ARRAY_LENGTH JSON_EACH JSON_TREE",
        ),
        builders=words("JSON_OBJECT"),
        arrows=taking(PathSyntax.PATH_OR_KEY, "-> ->>"),
        brace_literals=True,
        match_by_name=True,
    ),
    python=PythonJobs(client_modules=("duckdb",), url_scheme="duckdb"),
)
