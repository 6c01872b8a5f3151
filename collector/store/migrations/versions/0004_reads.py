"""Who read which tables and columns."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _id() -> sa.Column[Any]:
    kind = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    return sa.Column("id", kind, autoincrement=False, primary_key=True)


def _numbers(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.BigInteger(), autoincrement=False, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "readers",
        _id(),
        *_numbers("key"),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=True),
    )
    op.create_index(op.f("readers_by_key"), "readers", ["key"], unique=True)
    op.create_table("read_sets", _id(), *_numbers("key", "source_id"))
    op.create_index(op.f("read_sets_by_key"), "read_sets", ["key"], unique=True)
    op.create_table(
        "read_targets",
        *_numbers("asset_id", "column_id", "set_id"),
        sa.PrimaryKeyConstraint("asset_id", "column_id", "set_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "read_totals",
        *_numbers("set_id", "first_day"),
        sa.Column("grouped", sa.Boolean(), nullable=False),
        *_numbers("last_at", "last_sync", "compact_size"),
        sa.Column("totals", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("set_id", "first_day", "grouped"),
    )
    op.create_table(
        "read_ledger",
        _id(),
        *_numbers("source_id", "sync_id", "first_at", "last_at"),
        sa.Column("keys", sa.LargeBinary(), nullable=False),
        sa.Column("counts", sa.LargeBinary(), nullable=True),
    )
    op.create_index(op.f("read_ledger_by_last_at"), "read_ledger", ["last_at"], unique=False)
    op.create_table(
        "read_periods",
        *_numbers("sync_id"),
        sa.Column("relation", sa.Text(), nullable=False),
        *_numbers("source_id"),
        sa.Column("collected", sa.Boolean(), nullable=False),
        *_numbers("start", "end"),
        sa.PrimaryKeyConstraint("sync_id", "relation"),
    )
