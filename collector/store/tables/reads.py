"""Who read which tables and columns. `store/packing.py` has the formats of the packed values."""

from sqlalchemy import Column, LargeBinary, Table

from collector.store.tables.base import flag, id_column, metadata, number, text

# In `read_targets.column_id`: the table itself, and all of its columns as possibly read.
THE_TABLE, UNKNOWN_COLUMNS = 0, -1
# The counter that holds the time before which retention has removed reads.
READS_FROM = "reads_from"

readers = Table(
    "readers",
    metadata,
    id_column(),
    number("key", index=True, unique=True),
    text("kind"),
    text("name"),
    text("user", nullable=True),
)

# The tables and columns that some statements of a source read together.
read_sets = Table(
    "read_sets",
    metadata,
    id_column(),
    number("key", index=True, unique=True),
    number("source_id"),
)

read_targets = Table(
    "read_targets",
    metadata,
    number("asset_id", primary_key=True),
    number("column_id", primary_key=True),
    number("set_id", primary_key=True),
    # JSON [path, …], if only these fields of the column are read.
    text("fields", nullable=True),
    sqlite_with_rowid=False,
)

# A set's daily totals by reader, for some days from `first_day`, which counts from 1970.
read_totals = Table(
    "read_totals",
    metadata,
    number("set_id", primary_key=True),
    number("first_day", primary_key=True),
    # The warehouse counted these. The same reads may have been counted row by row too.
    flag("grouped", primary_key=True),
    number("last_at"),
    number("last_sync"),
    # The length of `totals` when it last had one entry for each reader, day and sync.
    number("compact_size"),
    Column("totals", LargeBinary, nullable=False),
)

# The reads that one batch counted. Retention leaves it alone, so that none counts twice.
read_ledger = Table(
    "read_ledger",
    metadata,
    id_column(),
    number("source_id"),
    number("sync_id"),
    number("first_at"),
    number("last_at", index=True),
    Column("keys", LargeBinary, nullable=False),
    # For groups: how many reads the batch added to each.
    Column("counts", LargeBinary, nullable=True),
)

# The stretch of history that a sync read from a relation, and whether it collected reads.
read_periods = Table(
    "read_periods",
    metadata,
    number("sync_id", primary_key=True),
    text("relation", primary_key=True),
    number("source_id"),
    flag("collected"),
    number("start"),
    number("end"),
)
