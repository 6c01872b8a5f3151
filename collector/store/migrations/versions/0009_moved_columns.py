"""The public views leave out the edges that only tell of a renamed column or a moved field."""

from alembic import op

revision = "0009"
down_revision = "0008"

_IS_SHOWN = """(e.source_column = 0
  OR (sa.kind NOT IN ('stage', 'path') AND ta.kind NOT IN ('stage', 'path'))
  OR EXISTS (
    SELECT 1 FROM flow_edges held JOIN flows told ON told.id = held.flow_id
    WHERE held.edge_id = e.id AND told.computed_by <> 'collector'))
  AND (e.table_edge_id IS NOT NULL
  OR EXISTS (SELECT 1 FROM flow_edges held WHERE held.edge_id = e.id AND held.by_name IS NULL))"""


def _time(micros: str) -> str:
    if op.get_bind().dialect.name == "postgresql":
        return f"TIMESTAMPTZ 'epoch' + {micros} * INTERVAL '1 microsecond'"
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', {micros} / 1000000.0, 'unixepoch')"


def _replace_view(name: str, query: str) -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
    else:
        op.execute(f"DROP VIEW {name}")
        op.execute(f"CREATE VIEW {name} AS {query}")


def upgrade() -> None:
    _replace_view(
        "lineage_edges",
        f"""
SELECT e.id,
  sa.namespace AS source_namespace, sa.name AS source_name, sc.name AS source_column,
  ta.namespace AS target_namespace, ta.name AS target_name, tc.name AS target_column,
  sa.external AS source_external, ta.external AS target_external,
  e.transformation, e.expression,
  COALESCE(sc.search_name <> tc.search_name, FALSE) AS renamed,
  e.observed, e.superseded,
  {_time("e.first_seen")} AS first_seen, {_time("e.last_seen")} AS last_seen,
  e.executions AS count, e.note
FROM edge_states e
JOIN assets sa ON sa.id = e.source_asset
JOIN assets ta ON ta.id = e.target_asset
LEFT JOIN columns sc ON sc.id = e.source_column
LEFT JOIN columns tc ON tc.id = e.target_column
WHERE {_IS_SHOWN}
""",
    )
    _replace_view(
        "lineage_evidence",
        f"""
SELECT fe.edge_id, s.name AS source, f.provider, f.kind, f.computed_by, f.relation, f.origin,
  f.observed, f.fallback, f.statement_id, f.sql, f.user_name, j.name AS job,
  f.first_sync, f.last_sync,
  {_time("f.first_seen")} AS first_seen, {_time("f.last_seen")} AS last_seen
FROM flow_edges fe
JOIN edges e ON e.id = fe.edge_id AND e.deleted_at IS NULL
JOIN assets sa ON sa.id = e.source_asset
JOIN assets ta ON ta.id = e.target_asset
JOIN flows f ON f.id = fe.flow_id
JOIN sources s ON s.id = f.source_id
LEFT JOIN jobs j ON j.id = f.job_id
WHERE {_IS_SHOWN}
""",
    )
