"""Edges that code has withdrawn, mended problems, collected checks, and deletions to undo."""

import sqlalchemy as sa
from alembic import op

from collector.store.migrations.superseded import superseded_or_withdrawn

revision = "0005"
down_revision = "0004"

_FLOWS = "FROM flow_edges fe JOIN flows f ON f.id = fe.flow_id WHERE fe.edge_id"
_TELLING = "ORDER BY fe.transformation = 'unknown', f.last_seen DESC, f.key LIMIT 1"

_EDGE_STATES = f"""VIEW edge_states AS
SELECT e.id, e.source_asset, e.source_column, e.target_asset, e.target_column,
  e.table_edge_id, e.note,
  (SELECT fe.transformation {_FLOWS} = e.id {_TELLING}) AS transformation,
  (SELECT fe.expression {_FLOWS} = e.id {_TELLING}) AS expression,
  EXISTS (SELECT 1 {_FLOWS} = e.id AND f.observed) AS observed,
  (SELECT COALESCE(MIN(CASE WHEN f.observed THEN f.first_seen END), MIN(f.first_seen))
   {_FLOWS} = e.id) AS first_seen,
  (SELECT COALESCE(MAX(CASE WHEN f.observed THEN f.last_seen END), MAX(f.last_seen))
   {_FLOWS} = e.id) AS last_seen,
  (SELECT CAST(COALESCE(SUM(t.executions), 0) AS BIGINT) FROM tallies t WHERE t.key IN (
     SELECT tf.tally_key FROM flow_edges fe JOIN tally_flows tf ON tf.flow_id = fe.flow_id
     WHERE fe.edge_id = e.id)) AS executions,
  {superseded_or_withdrawn("e")} AS superseded
FROM edges e
WHERE e.deleted_at IS NULL
"""

# Each read of a snapshot reports its problems afresh, so only those of the last one are open.
_MENDED = """
UPDATE problems SET mended_by = (
  SELECT MIN(s.id) FROM syncs s
  WHERE s.source_id = problems.source_id AND s.id > problems.sync_id AND s.status = 'succeeded')
WHERE EXISTS (
  SELECT 1 FROM cursors c
  WHERE c.source_id = problems.source_id AND c.relation = problems.relation
    AND c.mode = 'snapshot')
"""


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(f"CREATE OR REPLACE {_EDGE_STATES}")
    else:
        op.execute("DROP VIEW edge_states")
        op.execute(f"CREATE {_EDGE_STATES}")
    op.add_column("problems", sa.Column("mended_by", sa.BigInteger()))
    op.execute(_MENDED)
    op.add_column("checks", sa.Column("source_id", sa.BigInteger()))
    op.add_column("checks", sa.Column("relation", sa.Text()))
    op.add_column("checks", sa.Column("sync_id", sa.BigInteger()))
    op.create_table(
        "deleted_declarations",
        sa.Column("edge_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("declaration", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("edge_id", "key"),
    )
