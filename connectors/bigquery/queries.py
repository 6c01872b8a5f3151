"""The SQL that is sent to BigQuery. `schema` is an INFORMATION_SCHEMA, already quoted."""

import re

from connectors.markers import DASHBOARD_CLUES, OWN_TAG
from connectors.read_groups import COMMENT, PER_RUN_ID

_CLUES = "|".join(re.escape(clue).replace("\\ ", " ") for clue in DASHBOARD_CLUES)
_COMMENT = f"{COMMENT}|#.*"
_ENDED = f"""creation_time >= @created_from AND creation_time < @window_end
  AND end_time >= @window_start AND end_time < @window_end
  AND state = 'DONE' AND job_type IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM UNNEST(labels) AS label WHERE label.key = '{OWN_TAG}')"""
_HAS_DESTINATION = """NOT STARTS_WITH(destination_table.dataset_id, '_')
      OR NOT STARTS_WITH(destination_table.table_id, 'anon')
      OR STARTS_WITH(destination_table.table_id, 'anonym')"""


def jobs(schema: str, *, with_views: bool) -> str:
    """Jobs that ended in a window. Only `creation_time` prunes, so it has a looser bound."""
    return f"""
SELECT project_id, job_id, parent_job_id, session_info.session_id AS session_id, transaction_id,
  end_time, job_type, statement_type, query, query_dialect, error_result, user_email,
  principal_subject, labels, destination_table, referenced_tables
  {", referenced_logical_views" if with_views else ""}
FROM {schema}.JOBS
WHERE {_ENDED}
  AND (
    error_result.reason IS NOT NULL
    OR IFNULL(statement_type, '') NOT IN ('SELECT', 'SCRIPT')
    OR statement_type = 'SELECT' AND (
      {_HAS_DESTINATION}
      OR REGEXP_CONTAINS(query, r'{_CLUES}')
      OR EXISTS (
        SELECT 1 FROM UNNEST(labels) AS label WHERE REGEXP_CONTAINS(label.key, r'{_CLUES}')
      )
    )
  )"""


def reads(schema: str, *, with_views: bool) -> str:
    """Successful SELECTs into no table, in the groups that have one since `slice_start`.

    JOBS has no default dataset, so the tables that were read tell two meanings of one text apart.
    A cache hit has neither those nor a hash, but it has the table that holds its result.
    """
    views = "referenced_logical_views" if with_views else ""
    shared = f"""project_id job_id parent_job_id session_id job_type statement_type query
        query_dialect error_result user_email principal_subject labels destination_table
        referenced_tables {views}"""
    return f"""
SELECT group_key, COUNT(*) AS group_size, MAX(ended) AS end_time,
  {", ".join(f"ANY_VALUE({column}) AS {column}" for column in shared.split())}
FROM (
  SELECT {", ".join(shared.split()).replace("session_id", "session_info.session_id AS session_id")},
    end_time AS ended,
    TO_HEX(MD5(ARRAY_TO_STRING([
      CAST(DATE(end_time) AS STRING), project_id, user_email, principal_subject,
      session_info.session_id, parent_job_id,
      IFNULL(query_info.query_hashes.normalized_literals, REGEXP_REPLACE(query, r'{_COMMENT}', '')),
      IF(ARRAY_LENGTH(referenced_tables) > 0,
        TO_JSON_STRING(referenced_tables), destination_table.table_id),
      REGEXP_REPLACE(CONCAT(
        ARRAY_TO_STRING(REGEXP_EXTRACT_ALL(IFNULL(query, ''), r'{_COMMENT}'), ' '),
        IFNULL((
          SELECT STRING_AGG(CONCAT(label.key, ':', IFNULL(label.value, '')), ',' ORDER BY label.key)
          FROM UNNEST(labels) AS label
        ), '')
      ), r'{PER_RUN_ID}', '')
    ], '|'))) AS group_key
  FROM {schema}.JOBS
  WHERE {_ENDED}
    AND statement_type = 'SELECT' AND error_result.reason IS NULL
    AND NOT IFNULL({_HAS_DESTINATION}, FALSE)
) AS keyed
GROUP BY group_key
HAVING MAX(ended) >= @slice_start"""


def any_job(schema: str) -> str:
    return f"SELECT job_id FROM {schema}.JOBS WHERE creation_time >= CURRENT_TIMESTAMP()"


def rolled_back(schema: str) -> str:
    """Transactions that were rolled back, or that failed and never committed."""
    return f"""
SELECT transaction_id
FROM {schema}.JOBS
WHERE creation_time >= @created_from AND creation_time < @created_until
  AND transaction_id IN UNNEST(@transactions) AND state = 'DONE'
GROUP BY transaction_id
HAVING COUNTIF(statement_type = 'ROLLBACK_TRANSACTION' OR error_result.reason IS NOT NULL) > 0
  AND COUNTIF(statement_type = 'COMMIT_TRANSACTION' AND error_result.reason IS NULL) = 0"""


def columns(schema: str) -> str:
    return f"""
SELECT t.table_catalog, t.table_schema, t.table_name, t.table_type, t.creation_time, c.columns
FROM {schema}.TABLES AS t
LEFT JOIN (
  SELECT table_schema, table_name,
    ARRAY_AGG(STRUCT(column_name AS name, data_type AS type) ORDER BY ordinal_position) AS columns
  FROM {schema}.COLUMNS
  WHERE IFNULL(is_hidden, 'NO') = 'NO' AND ordinal_position IS NOT NULL
  GROUP BY table_schema, table_name
) AS c ON c.table_schema = t.table_schema AND c.table_name = t.table_name"""


def annotations(schema: str) -> str:
    """Descriptions and policy tags. A row without a `field_path` describes the table."""
    return f"""
SELECT table_catalog, table_schema, table_name, field_path, description, policy_tags
FROM {schema}.COLUMN_FIELD_PATHS
WHERE description <> '' OR ARRAY_LENGTH(policy_tags) > 0
UNION ALL
SELECT table_catalog, table_schema, table_name, NULL, option_value, NULL
FROM {schema}.TABLE_OPTIONS
WHERE option_name = 'description'"""


def views(schema: str) -> str:
    return f"""
SELECT v.table_catalog, v.table_schema, v.table_name, v.view_definition, v.use_standard_sql,
  t.ddl, t.creation_time
FROM {schema}.VIEWS AS v
LEFT JOIN {schema}.TABLES AS t ON t.table_schema = v.table_schema AND t.table_name = v.table_name"""


def routines(schema: str) -> str:
    return f"""
SELECT routine_catalog, routine_schema, ddl, last_altered
FROM {schema}.ROUTINES
WHERE ddl IS NOT NULL"""


def derived_tables(schema: str) -> str:
    """Materialized views and their replicas, external tables, clones and snapshots."""
    return f"""
SELECT table_catalog, table_schema, table_name, table_type, ddl, creation_time,
  COALESCE(base_table_catalog, replica_source_catalog) AS base_catalog,
  COALESCE(base_table_schema, replica_source_schema) AS base_schema,
  COALESCE(base_table_name, replica_source_name) AS base_name
FROM {schema}.TABLES
WHERE table_type NOT IN ('BASE TABLE', 'VIEW')"""
