"""The SQL that groups reads. It follows the conventions of `queries`."""

from connectors.databricks.queries import (
    COLUMN_LINEAGE,
    HISTORY,
    TABLE_LINEAGE,
    Has,
    events,
    not_indirect,
)
from connectors.read_groups import COMMENT, PER_RUN_ID

# A value that is compared with something. Other literals may name a table or a path.
COMPARED_VALUE = "(=|<|[^=]>) *('[^']*'|[0-9]+)"

_NOTHING = "CAST(NULL AS STRING)"
_SETS_UP = (
    "h.statement_type = 'USE' OR h.statement_type <> 'SELECT' AND h.statement_text RLIKE "
    "'(?i)(SET[^!-~]+(CATALOG|SCHEMA|DATABASE)|TEMP(ORARY)?[^!-~]+(VIEW|TABLE))[^!-~]'"
)
_SHARED = (
    "statement_id workspace_id session_id statement_type statement_text executed_by executed_as "
    "compute query_source query_tags client_application"
)


def _lineage_rows(tables: Has, columns: Has | None, fields: str, where: str) -> str:
    """The rows of both relations. Only table lineage has a table of which no column is read."""
    parts = [(TABLE_LINEAGE, tables, _NOTHING)]
    if columns is not None:
        parts.append((COLUMN_LINEAGE, columns, "source_column_name"))
    return "\n  UNION ALL\n".join(
        f"""  SELECT {fields}, source_type, {column} AS source_column,
    coalesce(nullif(source_table_full_name, ''), nullif(source_path, '')) AS source
  FROM {relation} WHERE {events("days")} AND {not_indirect(has)} AND {where}"""
        for relation, has, column in parts
    )


_NO_TARGET = "coalesce(nullif(target_table_full_name, ''), nullif(target_path, '')) IS NULL"
_SOURCES = (
    "to_json(collect_set(named_struct("
    "'name', source, 'type', source_type, 'column', source_column)))"
)


def statements(has: Has, tables: Has | None, columns: Has | None, *, one_by_one: bool) -> str:
    """Statements that set a session up, and then the reads that ended on the window's days.

    The reads of such a session come one by one, since what they mean depends on their time.
    """
    tags = "to_json(h.query_tags)" if "query_tags" in has else _NOTHING
    client = "h.client_application" if "client_application" in has else _NOTHING
    sources, join = _NOTHING, ""
    if tables is not None:
        rows = _lineage_rows(
            tables, columns, "statement_id", f"statement_id IS NOT NULL AND {_NO_TARGET}"
        )
        sources = "max_by(l.sources, CASE WHEN l.sources IS NOT NULL THEN q.end_micros END)"
        join = f"""
LEFT JOIN (
  SELECT statement_id, {_SOURCES} AS sources FROM ({rows}) AS lineage GROUP BY statement_id
) AS l ON l.statement_id = q.statement_id"""
    shared = ", ".join(f"any_value(q.{column}) AS {column}" for column in _SHARED.split())
    is_set_up = "bool_or(h.statement_type <> 'SELECT') OVER (PARTITION BY h.session_id)"
    return f"""
SELECT q.sets_up, q.group_key, q.alone, count(*) AS group_size, max(q.end_micros) AS end_micros,
  {shared}, {sources} AS sources
FROM (
  SELECT h.statement_id, h.workspace_id, h.session_id, h.statement_type, h.statement_text,
    h.executed_by, h.executed_as, to_json(h.compute) AS compute, {tags} AS query_tags,
    to_json(h.query_source) AS query_source, unix_micros(h.end_time) AS end_micros,
    {client} AS client_application,
    CASE WHEN h.statement_type <> 'SELECT' THEN 1 ELSE 0 END AS sets_up,
    CASE WHEN {"TRUE" if one_by_one else is_set_up} THEN h.statement_id END AS alone,
    md5(concat_ws('|', CAST(CAST(h.end_time AS DATE) AS STRING), h.workspace_id,
      coalesce(h.executed_by, h.executed_as), to_json(h.query_source), h.compute.type, {client},
      CASE WHEN upper(trim(coalesce(h.statement_text, ''))) IN ('', '<REDACTED>')
        THEN h.statement_id END,
      regexp_replace(regexp_replace(h.statement_text, '{COMMENT}', ''), :compared_value, '='),
      regexp_replace(
        concat_ws(' ', {tags},
          array_join(regexp_extract_all(h.statement_text, '{COMMENT}', 0), ' ')),
        '{PER_RUN_ID}', '')
    )) AS group_key
  FROM {HISTORY} AS h
  WHERE h.start_time >= :started_from AND h.start_time < :started_before
    AND h.end_time < :days_end AND h.execution_status = 'FINISHED'
    AND NOT startswith(coalesce(h.statement_text, ''), :own_comment)
    AND (
      h.statement_type = 'SELECT' AND h.end_time >= :days_start
      OR {_SETS_UP}
    )
) AS q{join}
GROUP BY q.sets_up, q.group_key, q.alone
ORDER BY q.sets_up DESC"""


def unlisted(tables: Has, columns: Has | None, *, with_history: bool) -> str:
    """By table, the reads that have lineage rows but no statement, as on a classic cluster."""
    fields = f"""coalesce(nullif(statement_id, ''), nullif(event_id, ''), record_id) AS execution,
    event_time, event_date, created_by, entity_type, entity_id,
    NOT ({_NO_TARGET}) AND coalesce(target_type, '') NOT LIKE '%VIEW' AS writes,
    {_NO_TARGET} AS only_reads"""
    where = "coalesce(statement_id, '') = ''" if with_history else "TRUE"
    return f"""
SELECT md5(concat_ws('|', CAST(event_date AS STRING), created_by, dashboard, source)) AS group_key,
  count(DISTINCT execution) AS group_size, unix_micros(max(event_time)) AS end_micros,
  created_by, dashboard, {_SOURCES} AS sources
FROM (
  SELECT execution, event_time, event_date, created_by, source, source_type, source_column,
    only_reads, bool_or(writes) OVER (PARTITION BY execution) AS is_write,
    CASE WHEN entity_type IN ('DASHBOARD_V3', 'DBSQL_DASHBOARD') THEN entity_id END AS dashboard
  FROM ({_lineage_rows(tables, columns, fields, where)}) AS lineage
) AS l
WHERE only_reads AND NOT is_write AND source IS NOT NULL AND NOT startswith(source, 'system.')
GROUP BY event_date, created_by, dashboard, source
HAVING max(event_time) >= :window_start"""
