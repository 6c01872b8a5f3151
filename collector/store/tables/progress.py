"""Sources, how far each has been read, and how its syncs went."""

from sqlalchemy import Index, Table, select

from collector.store.tables.base import flag, id_column, metadata, number, text

sources = Table(
    "sources",
    metadata,
    id_column(),
    text("name", index=True, unique=True),
    text("type"),
    text("namespace", nullable=True),
    flag("enabled"),
    # Who is syncing it, and until when without another heartbeat.
    text("holder", nullable=True),
    number("held_until", nullable=True),
    number("next_run_at", nullable=True),
)
# The type of the sources under which OpenLineage events are kept, and the ids of those sources.
EVENT_SOURCE = "openlineage"
FROM_EVENTS = select(sources.c.id).where(sources.c.type == EVENT_SOURCE)

cursors = Table(
    "cursors",
    metadata,
    number("source_id", primary_key=True),
    text("relation", primary_key=True),
    # history, snapshot or export.
    text("mode"),
    # History is read without a gap from `start` to `position`. For an export they span its
    # rows; for a snapshot, `position` is when its last complete read began.
    number("start"),
    number("position"),
)

# A source's cursors as each sync found them, so that the sync can be forgotten.
cursor_marks = Table(
    "cursor_marks",
    metadata,
    number("sync_id", primary_key=True),
    text("relation", primary_key=True),
    text("mode"),
    number("start"),
    number("position"),
)

# The files that were read whole, and need no other read while all of this holds.
# A row with an empty `relation` stands for a batch of definitions or code. Its key is of the
# batch's place in its feed, its version is of the records, and its summary also lists their flows.
read_files = Table(
    "read_files",
    metadata,
    number("source_id", primary_key=True),
    # Of its path.
    number("key", primary_key=True),
    text("relation"),
    # Of its size and times, the source's settings and the code that read it.
    number("version"),
    # The times of its first and last row of history.
    number("first_at", nullable=True),
    number("last_at", nullable=True),
    # Of the catalog that it was read against. NULL if no other catalog could give more.
    number("catalog", nullable=True),
    # JSON: how its rows count in a report.
    text("summary"),
)

syncs = Table(
    "syncs",
    metadata,
    id_column(),
    number("source_id"),
    number("started_at"),
    number("finished_at", nullable=True),
    # running, succeeded, partial, failed or interrupted.
    text("status"),
    text("report"),
    Index(None, "source_id", "id"),
)

# One row for each sync, reason and statement shape, with an example.
problems = Table(
    "problems",
    metadata,
    id_column(),
    number("key", index=True, unique=True),
    number("sync_id", index=True),
    number("source_id"),
    text("relation"),
    text("code"),
    text("message"),
    text("statement_id", nullable=True),
    text("sql", nullable=True),
    number("job_key", nullable=True, index=True),
    number("at", nullable=True),
    number("rows"),
    # The sync that read its statement or file again. NULL while it is open.
    number("mended_by", nullable=True),
)
