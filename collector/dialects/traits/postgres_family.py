"""What PostgreSQL shares with Redshift and DuckDB, which took their syntax from it."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


READERS = {
    **dict.fromkeys(("SET", "RESET"), "search_path"),
    **dict.fromkeys(("COMMIT", "END", "ROLLBACK", "ABORT"), "end_transaction"),
    "INSERT": "upsert",
    "COPY": "copy_from_or_to",
    "TRUNCATE": "truncate_many",
    "PREPARE": "prepare",
    "EXPLAIN": "explain",
}
NO_DATA = words(
    "VACUUM REFRESH ANALYSE LOCK SAVEPOINT RELEASE DEALLOCATE DISCARD CHECKPOINT LOAD REINDEX"
    " CLUSTER LISTEN UNLISTEN NOTIFY MOVE REASSIGN SECURITY GET ASSERT"
)
REPAIRS = {
    "SELECT": "empty_select",
    "INTO": "into_clause",
    "$": "parameter",
    "::": "array_type",
    "NOTNULL": "null_test",
}
VALUE_KEYWORDS = words(
    "current_date current_time current_timestamp default localtime localtimestamp user"
    " current_user session_user current_role current_schema current_catalog"
)
AGGREGATES = words("BOOL_AND BOOL_OR STDDEV_POP STDDEV_SAMP VAR_POP VAR_SAMP")
