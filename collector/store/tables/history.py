"""What is kept for each execution."""

from sqlalchemy import Index, Table

from collector.store.tables.base import id_column, metadata, number, text

# Every row ever read. Retention leaves it alone, so that no backfill counts a row twice.
ledger = Table(
    "ledger",
    metadata,
    number("execution", primary_key=True),
    number("record", primary_key=True),
    # 0 when the row moved nothing.
    number("flow_id", primary_key=True),
    number("source_id"),
    number("gaps"),
    sqlite_with_rowid=False,
)

# One for each new ledger row, and one (with execution 0) for each new version of static lineage.
sightings = Table(
    "sightings",
    metadata,
    number("flow_id"),
    number("at"),
    number("execution"),
    number("record"),
    number("sync_id", index=True),
    text("statement_id", nullable=True),
    text("run_id", nullable=True),
    Index(None, "flow_id", "at"),
)

# For a job of kind `statement`, only failures are here. Its successful runs are its sightings.
runs = Table(
    "runs",
    metadata,
    id_column(),
    number("key", index=True, unique=True),
    number("job_id"),
    text("run_id"),
    text("status"),
    number("weight"),
    number("decided_at"),
    number("started_at"),
    number("ended_at"),
    text("error", nullable=True),
    number("source_id"),
    number("sync_id", index=True),
    Index(None, "job_id", "ended_at"),
)

# What a temporary table held from `at` on. `content` is a key of `texts`; NULL once dropped.
temp_versions = Table(
    "temp_versions",
    metadata,
    number("scope", primary_key=True),
    number("at", primary_key=True),
    number("execution", primary_key=True),
    number("name_key", primary_key=True),
    # Who reported it: 0 for our own parse, else the key of a relation of native lineage.
    number("lane", primary_key=True),
    text("statement_id"),
    number("born_at"),
    number("content", nullable=True),
    # JSON [[statement id, key of its SQL in `texts`], …]
    text("via"),
    number("source_id"),
    number("sync_id", index=True),
)

# Statements that named a temporary or unknown table, kept so that a late row can correct them.
pending_statements = Table(
    "open_rows",
    metadata,
    number("scope", primary_key=True),
    number("at", primary_key=True),
    number("execution", primary_key=True),
    number("record", primary_key=True),
    text("row"),
    number("source_id"),
    number("sync_id", index=True),
)

# A function or procedure as it was defined from `at` on.
routine_versions = Table(
    "routine_versions",
    metadata,
    number("key", primary_key=True),
    number("at", primary_key=True),
    text("namespace"),
    # The last part of its name, in the form in which calls are looked up.
    text("word", index=True),
    # JSON, the fields of `RoutineDefinition`.
    text("definition"),
    number("source_id"),
    number("sync_id"),
)

# Long values that many rows share. `sync_id` is the last sync that wrote a row naming it.
texts = Table("texts", metadata, id_column("key"), text("value"), number("sync_id"))

# The shape cache. Any row may be deleted at any time.
analyses = Table(
    "analyses",
    metadata,
    id_column("key"),
    number("shape", index=True),
    text("value"),
    number("sync_id"),
)
