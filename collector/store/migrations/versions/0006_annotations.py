"""Tags and descriptions, and what it takes to undo a change."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    row_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "annotations",
        sa.Column("key", row_id, autoincrement=False, nullable=False),
        sa.Column("asset_key", sa.BigInteger(), nullable=False),
        sa.Column("column_name", sa.Text(), nullable=False),
        sa.Column("tag", sa.Text()),
        sa.Column("stops", sa.Boolean(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("relation", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("first_sync", sa.BigInteger(), nullable=False),
        sa.Column("last_sync", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    for columns in (["asset_key"], ["tag"], ["source_id", "relation"]):
        op.create_index(op.f(f"annotations_by_{'_'.join(columns)}"), "annotations", columns)
    op.add_column("changes", sa.Column("undo", sa.Text()))
