"""What runs have said in OpenLineage events, and what has been forwarded to other tools."""

from sqlalchemy import Column, LargeBinary, Table

from collector.store.tables.base import flag, id_column, metadata, number, text

# A run's facts so far, masked and packed. `execution` is a finished run's key in the ledger.
event_runs = Table(
    "event_runs",
    metadata,
    id_column("key"),
    Column("facts", LargeBinary, nullable=False),
    number("execution", nullable=True),
    number("sync_id", index=True),
)

# What a job's runs said that they read or write, where that made no edge: the run failed, or
# named only inputs or only outputs. By key, as no edge brings the asset into the store.
job_uses = Table(
    "job_uses",
    metadata,
    number("asset_key", primary_key=True),
    flag("writes", primary_key=True),
    number("job_id", primary_key=True, index=True),
    number("sync_id", index=True),
    sqlite_with_rowid=False,
)

# Flows up to `revision` were forwarded. `choice` is a key of the destination and its filters.
forward_cursors = Table(
    "forward_cursors", metadata, id_column("source_id"), number("choice"), number("revision")
)

# By name, so that an asset's inputs can be taken back after the asset itself has gone.
forwarded = Table(
    "forwarded",
    metadata,
    number("source_id", primary_key=True),
    number("asset_key", primary_key=True),
    text("namespace"),
    text("name"),
    # Of the last event that was taken.
    number("digest", nullable=True),
    # The sum of the ids of its edges then, which a removal changes. NULL: it was refused.
    number("marks", nullable=True),
)
