"""Which statements a dialect has, and what they mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# Snowflake, BigQuery and Databricks are each read with the statements of all three.
CLOUD_READERS = {
    **dict.fromkeys(("REPLACE", "DEFINE"), "create"),
    **dict.fromkeys(("APPLY", "AUTO"), "apply_changes"),
    "UNDROP": "undrop",
    "USE": "use",
    "COPY": "copy_into",
    "LOAD": "load_from_files",
    "EXPORT": "export_data",
    "LET": "declare",
    "CACHE": "cache_table",
    "ASYNC": "async",
}
CLOUD_NO_DATA = frozenset(
    {"OPTIMIZE", "VACUUM", "REFRESH", "MSCK", "REPAIR", "FSCK", "REORG", "RESTORE", "GENERATE"}
    | {"CONVERT", "SYNC", "UNCACHE", "CLEAR", "LIST", "LS", "PUT", "GET", "REMOVE", "RM", "UNSET"}
    | {"RESET", "ASSERT", "ADD", "DENY", "AWAIT", "CANCEL", "ABORT"}
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Statements:
    # By first word, the readers that it adds to the standard ones. Their names are the keys of
    # `analysis.sql.statements.dispatch.READERS`.
    readers: Mapping[str, str] = field(default_factory=dict)
    # The first words of its own statements that move no data.
    no_data: frozenset[str] = frozenset()
    # The operator that hands one statement's result to the next, as `$1`.
    chain_operator: str | None = None

    # INSERT ALL and INSERT FIRST write to several tables.
    multi_table_insert: bool = False
    # In UPDATE … SET a.b, `b` may be a field of the column `a`. Otherwise `a` is the table.
    updates_fields: bool = True
    # COPY INTO without FROM loads from the table's own stage.
    table_stages: bool = False
    # COPY INTO matches its query's columns to the table's by name.
    loads_by_name: bool = False
    # CREATE TABLE … FLOW AUTO CDC makes a table together with what fills it.
    inline_flows: bool = False
    # Pipelines fill its materialized views and streaming tables. Their definitions run in the
    # order of their dependencies, and a typed column list may be matched by name.
    pipelines: bool = False
    # CREATE TABLE t CLUSTER BY (a) (a INT)
    options_before_columns: bool = False
    # What a new table calls a query's unnamed columns. The field is their number, from 0.
    unnamed_column: str | None = None
    # ALTER TABLE t ADD a INT needs no COLUMN.
    column_keyword_optional: bool = True
    # RENAME TO a short name keeps the table's schema. Otherwise it moves to the current one.
    rename_keeps_schema: bool = False
    # Routines of one name are told apart by their parameters' types.
    routine_overloads: bool = False
    # RESULT_SCAN reads the result of an earlier statement of the session.
    result_scan: bool = False
    # A SQL function's body is a string.
    quoted_function_bodies: bool = False

    # DDL commits the open transaction.
    ddl_commits: bool = False
    # TRUNCATE commits the open transaction.
    truncate_commits: bool = False
    # A statement that fails takes its transaction with it. Otherwise it alone is undone.
    failure_ends_transaction: bool = True
    # One DECLARE covers every declaration up to BEGIN.
    declare_sections: bool = False
    # Inside FOR, the columns of the loop's query need no qualifier.
    bare_loop_columns: bool = False
    # SET key = value changes a setting, unless `key` is a declared variable. The value needs no
    # quotes, and may be a secret.
    set_changes_settings: bool = False
    # SET CATALOG c means USE CATALOG c.
    set_catalog: bool = False
    # OPTIONS ('path' = …): whether a value is a path depends on the string before it.
    quoted_option_keys: bool = False
    # ROLLBACK undoes DDL too, and may go back to a savepoint. END means COMMIT.
    transactional_ddl: bool = False
    # Blocks are PL/pgSQL, and stand only in the string of a DO or of a routine.
    plpgsql: bool = False
    # SELECT … INTO t makes a table, unless t is a variable.
    select_into_tables: bool = False
    # A write may end with RETURNING, and may then stand in a WITH clause.
    returning: bool = False
    # An INSERT with no column list may fill the first columns alone.
    short_inserts: bool = False
    # The first words of its own kinds of object that hold no rows.
    without_rows: frozenset[str] = frozenset()
    # Its own words near which a string may be a name or SQL, which masking must then keep.
    naming_words: frozenset[str] = frozenset()
    # The dialect by whose lexing the query of an EXTERNAL_QUERY is masked.
    external_queries: str | None = None
