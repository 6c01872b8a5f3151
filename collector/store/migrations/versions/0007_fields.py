"""Fields, the columns of files, the types in DDL, and written columns that no edge reaches."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

# The public views leave out the column edges of stages and paths that only our parse gives.
_IS_SHOWN = """(e.source_column = 0
  OR (sa.kind NOT IN ('stage', 'path') AND ta.kind NOT IN ('stage', 'path'))
  OR EXISTS (
    SELECT 1 FROM flow_edges held JOIN flows told ON told.id = held.flow_id
    WHERE held.edge_id = e.id AND told.computed_by <> 'collector'))"""

# Flows up to this id lack their fields, and get them when they are seen again.
_MARK_FLOWS = """
INSERT INTO counters (name, value)
SELECT 'flows_before_fields', value FROM counters WHERE name = 'flows'
"""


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
    for table in ("flow_edges", "indirect_uses", "read_targets"):
        op.add_column(table, sa.Column("fields", sa.Text()))
    op.add_column("flow_edges", sa.Column("by_name", sa.Boolean()))
    op.add_column("schema_versions", sa.Column("types", sa.Text()))
    has_fields = sa.text("fields IS NOT NULL")
    op.create_index(
        "flow_edges_with_fields",
        "flow_edges",
        ["edge_id"],
        sqlite_where=has_fields,
        postgresql_where=has_fields,
    )
    op.create_table(
        "written_columns",
        sa.Column("column_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("flow_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("windows", sa.Text()),
        sa.PrimaryKeyConstraint("column_id", "flow_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("written_columns_by_flow_id", "written_columns", ["flow_id"])
    op.execute(_MARK_FLOWS)
    # A row whose gaps are not inverted counts again when it is next read.
    op.execute("UPDATE ledger SET gaps = -gaps - 1 WHERE gaps < 0")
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
