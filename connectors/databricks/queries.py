"""The SQL that is sent to Databricks.

Every column is a scalar or JSON text, since the driver returns other types in different forms
with and without pyarrow. `has` holds those of a relation's newer columns that the account has.
"""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from collector.model.plugin import Window
from connectors.databricks.rows import READS
from connectors.markers import DASHBOARD_CLUES

HISTORY = "system.query.history"
TABLE_LINEAGE = "system.access.table_lineage"
COLUMN_LINEAGE = "system.access.column_lineage"
SCHEMAS = "system.information_schema.schemata"
TABLES = "system.information_schema.tables"
COLUMNS = "system.information_schema.columns"
VIEWS = "system.information_schema.views"
ROUTINES = "system.information_schema.routines"
PARAMETERS = "system.information_schema.parameters"
CATALOG_TAGS = "system.information_schema.catalog_tags"
SCHEMA_TAGS = "system.information_schema.schema_tags"
TABLE_TAGS = "system.information_schema.table_tags"
COLUMN_TAGS = "system.information_schema.column_tags"
JOBS = "system.lakeflow.jobs"
JOB_RUNS = "system.lakeflow.job_run_timeline"
PIPELINES = "system.lakeflow.pipelines"
PIPELINE_RUNS = "system.lakeflow.pipeline_update_timeline"

NEWER_COLUMNS = {
    HISTORY: ("query_tags", "client_application"),
    **dict.fromkeys((TABLE_LINEAGE, COLUMN_LINEAGE), ("direct_access", "entity_metadata")),
}

Has = frozenset[str]

_LEAST_MARGIN = timedelta(hours=1)
_READS = ", ".join(f"'{kind}'" for kind in READS)
_CLUES = "|".join(re.sub(r"[^\w -]", ".", clue) for clue in DASHBOARD_CLUES)
_USER_OBJECT = (
    "t.table_catalog NOT IN ('system', '__databricks_internal') "
    "AND t.table_schema <> 'information_schema'"
)


def margin(window: Window) -> timedelta:
    return max(window.end - window.start, _LEAST_MARGIN)


def bounds(window: Window, longest: timedelta) -> dict[str, date]:
    """The window, and two wider spans in which other rows of the same work may lie.

    The near span, for joins, shrinks with the window, or halving would not make a query smaller.
    """
    times = {
        "near_start": window.start - margin(window),
        "near_end": window.end + margin(window),
        "window_start": window.start,
        "window_end": window.end,
        "wide_start": window.start - longest,
        "wide_end": window.end + longest,
    }
    return {**times, **{f"{name}_day": time.date() for name, time in times.items()}}


def events(span: str, table: str = "") -> str:
    """`event_date` is the partition column."""
    return (
        f"{table}event_date >= :{span}_start_day AND {table}event_date <= :{span}_end_day "
        f"AND {table}event_time >= :{span}_start AND {table}event_time < :{span}_end"
    )


def not_indirect(has: Has) -> str:
    return "coalesce(direct_access, TRUE)" if "direct_access" in has else "TRUE"


def history(has: Has, lineage_has: Has | None) -> str:
    """Statements that ended in the window, each with the tables that its lineage rows name."""
    tags = "to_json(h.query_tags)" if "query_tags" in has else "CAST(NULL AS STRING)"
    touched, join = "CAST(NULL AS STRING)", ""
    if lineage_has is not None:
        touched = "l.touched"
        join = f"""
LEFT JOIN (
  SELECT statement_id,
    to_json(collect_set(array(source_table_full_name, target_table_full_name))) AS touched
  FROM {TABLE_LINEAGE}
  WHERE {events("near")} AND statement_id IS NOT NULL AND {not_indirect(lineage_has)}
  GROUP BY statement_id
) AS l ON l.statement_id = h.statement_id"""
    return f"""
SELECT h.workspace_id, h.statement_id, h.session_id, h.execution_status, h.statement_type,
  h.statement_text, h.error_message, h.executed_by, h.executed_as,
  unix_micros(h.end_time) AS end_micros, to_json(h.compute) AS compute,
  to_json(h.query_source) AS query_source, {tags} AS query_tags, {touched} AS touched
FROM {HISTORY} AS h{join}
WHERE h.start_time >= :started_from AND h.start_time < :started_before
  AND h.end_time >= :window_start AND h.end_time < :window_end
  AND (
    coalesce(h.statement_type, '') NOT IN ({_READS})
    OR h.execution_status <> 'FINISHED'
    OR coalesce(h.query_source.dashboard_id, h.query_source.legacy_dashboard_id) IS NOT NULL
    OR (h.statement_text RLIKE '{_CLUES}' OR {tags} RLIKE '{_CLUES}')
      AND NOT startswith(h.statement_text, :own_comment)
  )"""


STATEMENT_STATES = f"""
SELECT statement_id, session_id, execution_status FROM {HISTORY}
WHERE start_time >= :started_from AND start_time < :started_before AND end_time >= :near_start
  AND coalesce(statement_type, '') NOT IN ({_READS})"""

OWN_WORKSPACE = f"""
SELECT workspace_id FROM {HISTORY}
WHERE start_time >= :since AND compute.warehouse_id = :warehouse
LIMIT 1"""

TEXT_SAMPLE = f"""
SELECT statement_text FROM {HISTORY}
WHERE start_time >= :since AND executed_by <> :principal
LIMIT 20"""


def table_lineage(has: Has, with_history: bool) -> str:
    dashboards = "l.entity_type IN ('DASHBOARD_V3', 'DBSQL_DASHBOARD')"
    if "entity_metadata" in has:
        ids = "l.entity_metadata.dashboard_id, l.entity_metadata.legacy_dashboard_id"
        dashboards += f" OR coalesce({ids}) IS NOT NULL"
    return _executions(
        TABLE_LINEAGE,
        has,
        with_history,
        direct=_flag(has),
        where=f"(l.target_table_full_name <> '' OR l.target_path <> '' OR {dashboards})",
    )


def column_lineage(has: Has, with_history: bool, tables_have: Has | None) -> str:
    """Where a column's row does not say whether the read was direct, its table's row may."""
    direct, join = _flag(has), ""
    if tables_have and "direct_access" in tables_have:
        direct = f"coalesce({direct}, t.direct)"
        join = f"""
LEFT JOIN (
  SELECT coalesce(statement_id, '') AS statement, source_table_full_name AS source,
    target_table_full_name AS target, bool_or(direct_access) AS direct
  FROM {TABLE_LINEAGE}
  WHERE {events("near")} AND target_table_full_name IS NOT NULL
  GROUP BY 1, 2, 3
) AS t ON t.statement = coalesce(l.statement_id, '')
  AND t.source = l.source_table_full_name AND t.target = l.target_table_full_name"""
    return _executions(
        COLUMN_LINEAGE,
        has,
        with_history,
        direct=direct,
        where="l.target_table_full_name <> '' AND l.source_table_full_name <> ''",
        fields=", 'column', l.source_column_name, 'into', l.target_column_name",
        join=join,
    )


def _flag(has: Has) -> str:
    return "l.direct_access" if "direct_access" in has else "CAST(NULL AS BOOLEAN)"


def _executions(
    relation: str,
    has: Has,
    with_history: bool,
    *,
    direct: str,
    where: str,
    fields: str = "",
    join: str = "",
) -> str:
    """One row for each execution and target, with its sources as JSON."""
    nothing = "CAST(NULL AS STRING)"
    metadata = "to_json(l.entity_metadata)" if "entity_metadata" in has else nothing
    session, status = ("h.session_id", "h.execution_status") if with_history else (nothing, nothing)
    if with_history:
        join += f"""
LEFT JOIN (
  SELECT statement_id, session_id, execution_status FROM {HISTORY}
  WHERE start_time >= :wide_start AND start_time < :near_end AND end_time >= :near_start
    AND coalesce(statement_type, '') NOT IN ({_READS})
) AS h ON h.statement_id = l.statement_id"""
    return f"""
SELECT coalesce(nullif(l.statement_id, ''), nullif(l.event_id, ''), l.record_id) AS execution,
  coalesce(nullif(l.target_table_full_name, ''), nullif(l.target_path, '')) AS target,
  max(l.target_type) AS target_type, unix_micros(max(l.event_time)) AS event_micros,
  max(l.workspace_id) AS workspace_id, max(l.created_by) AS created_by,
  max(l.entity_type) AS entity_type, max(l.entity_id) AS entity_id,
  max(l.entity_run_id) AS entity_run_id, max({metadata}) AS entity_metadata,
  max({session}) AS session_id, max({status}) AS execution_status,
  to_json(collect_set(named_struct(
    'name', coalesce(nullif(l.source_table_full_name, ''), nullif(l.source_path, '')),
    'type', l.source_type, 'direct', {direct}{fields}
  ))) AS sources
FROM {relation} AS l{join}
WHERE {events("window", "l.")}
  AND {where} AND coalesce({direct}, TRUE)
GROUP BY 1, 2"""


LIST_SCHEMAS = f"SELECT catalog_name, schema_name FROM {SCHEMAS}"

LIST_TABLES = f"""
SELECT t.table_catalog, t.table_schema, t.table_name, t.table_type, t.table_owner, t.storage_path,
  unix_micros(t.created) AS created_micros, unix_micros(t.last_altered) AS altered_micros
FROM {TABLES} AS t
WHERE {_USER_OBJECT}"""

LIST_ROUTINES = f"""
SELECT r.routine_catalog, r.routine_schema, r.routine_name, r.routine_type, r.full_data_type,
  r.external_language, r.routine_definition, unix_micros(r.created) AS created_micros, p.parameters
FROM {ROUTINES} AS r
LEFT JOIN (
  SELECT specific_catalog, specific_schema, specific_name, to_json(collect_list(named_struct(
    'position', ordinal_position, 'name', parameter_name, 'type', full_data_type
  ))) AS parameters
  FROM {PARAMETERS}
  GROUP BY specific_catalog, specific_schema, specific_name
) AS p ON p.specific_catalog = r.routine_catalog AND p.specific_schema = r.routine_schema
  AND p.specific_name = r.specific_name
WHERE r.routine_catalog NOT IN ('system', '__databricks_internal')"""

LIST_VIEWS = f"""
SELECT t.table_catalog, t.table_schema, t.table_name, t.view_definition
FROM {VIEWS} AS t
WHERE {_USER_OBJECT}"""

LIST_CONTAINER_TAGS = f"""
SELECT catalog_name, schema_name, tag_name, tag_value FROM {SCHEMA_TAGS}
UNION ALL
SELECT catalog_name, CAST(NULL AS STRING), tag_name, tag_value FROM {CATALOG_TAGS}"""


def list_tags(relation: str) -> str:
    column = "column_name" if relation == COLUMN_TAGS else "CAST(NULL AS STRING)"
    return f"""
SELECT t.table_catalog, t.table_schema, t.table_name, t.column_name, t.tag_name, t.tag_value
FROM (
  SELECT catalog_name AS table_catalog, schema_name AS table_schema, table_name,
    {column} AS column_name, tag_name, tag_value
  FROM {relation}
) AS t
WHERE {_USER_OBJECT}"""


def list_comments(relation: str) -> str:
    column = "t.column_name" if relation == COLUMNS else "CAST(NULL AS STRING)"
    return f"""
SELECT t.table_catalog, t.table_schema, t.table_name, {column} AS column_name, t.comment
FROM {relation} AS t
WHERE {_USER_OBJECT} AND t.comment <> ''"""


def list_columns(*, one_schema: bool) -> str:
    schemas = "c.table_schema <> 'information_schema'"
    if one_schema:
        schemas = "c.table_schema = :schema AND t.table_schema = :schema"
    return f"""
SELECT c.table_catalog, c.table_schema, c.table_name, to_json(collect_list(named_struct(
  'position', c.ordinal_position, 'name', c.column_name, 'type', c.full_data_type
))) AS columns
FROM {COLUMNS} AS c
JOIN {TABLES} AS t ON t.table_catalog = c.table_catalog AND t.table_schema = c.table_schema
  AND t.table_name = c.table_name
WHERE c.table_catalog = :catalog AND t.table_catalog = :catalog
  AND {schemas}
  AND coalesce(t.last_altered, :since) >= :since
GROUP BY 1, 2, 3"""


def view_sources(relation: str, has: Has, days: Sequence[date]) -> str:
    """What views read, as recorded on these days. As literals, they prune the partitions."""
    listed = ", ".join(f"DATE '{day}'" for day in days)
    columns, groups = "", "1, 2"
    if relation == COLUMN_LINEAGE:
        columns = "l.source_column_name AS source_column, l.target_column_name AS target_column,"
        groups += ", 3, 4"
    return f"""
SELECT l.target_table_full_name AS target, l.source_table_full_name AS source, {columns}
  max(l.source_type) AS source_type, max(CASE WHEN {_flag(has)} THEN 'yes' END) AS direct,
  unix_micros(max(l.event_time)) AS event_micros
FROM {relation} AS l
WHERE l.event_date >= DATE '{min(days)}' AND l.event_date <= DATE '{max(days)}'
  AND l.event_date IN ({listed})
  AND l.target_type IN ('VIEW', 'MATERIALIZED_VIEW', 'METRIC_VIEW')
  AND l.source_table_full_name <> '' AND l.target_table_full_name <> '' AND {not_indirect(has)}
GROUP BY {groups}"""


def _runs(timeline: str, owners: str, key: str, run: str, run_name: str, owner: str) -> str:
    """Each run with a period in the window, in its newest state: a repair adds periods."""
    return f"""
SELECT r.workspace_id, r.id, r.run_id, r.state, r.started_micros, r.ended_micros,
  coalesce(n.name, r.run_name) AS name, n.owner
FROM (
  SELECT workspace_id, {key} AS id, {run} AS run_id, max({run_name}) AS run_name,
    max_by(coalesce(result_state, 'RUNNING'), period_end_time) AS state,
    unix_micros(min(period_start_time)) AS started_micros,
    unix_micros(max(period_end_time)) AS ended_micros
  FROM {timeline}
  WHERE period_end_time >= :wide_start AND period_end_time < :wide_end
  GROUP BY 1, 2, 3
  HAVING bool_or(period_end_time >= :window_start AND period_end_time < :window_end)
) AS r
LEFT JOIN (
  SELECT workspace_id, {key} AS id, max_by(name, change_time) AS name,
    max_by({owner}, change_time) AS owner
  FROM {owners}
  GROUP BY 1, 2
) AS n ON n.workspace_id = r.workspace_id AND n.id = r.id"""


LIST_JOB_RUNS = _runs(JOB_RUNS, JOBS, "job_id", "run_id", "run_name", "run_as")
LIST_PIPELINE_RUNS = _runs(
    PIPELINE_RUNS, PIPELINES, "pipeline_id", "update_id", *["CAST(NULL AS STRING)"] * 2
)
