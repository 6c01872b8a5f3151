"""What people and their tools add: tokens, checks, descriptions, and the record of changes."""

from sqlalchemy import Table

from collector.store.tables.base import id_column, metadata, number, text

# Rows are never deleted: one row, revoked or not, keeps the API closed.
tokens = Table(
    "tokens",
    metadata,
    id_column(),
    text("digest", index=True, unique=True),
    text("name"),
    text("role"),
    # JSON [pattern, …]; empty for a token that sees everything.
    text("patterns"),
    number("created_at"),
    text("created_by"),
    number("revoked_at", nullable=True),
)

# Each checker's latest result. By key, so that it outlasts an asset that is collected afresh.
checks = Table(
    "checks",
    metadata,
    number("asset_key", primary_key=True),
    text("checker", primary_key=True),
    number("anomalies"),
    number("checked_at"),
    text("detail", nullable=True),
    # For a check that was collected: the feed that lists it, and the last sync in which it did.
    number("source_id", nullable=True),
    text("relation", nullable=True),
    number("sync_id", nullable=True),
)

descriptions = Table("descriptions", metadata, id_column("asset_key"), text("description"))

# What was declared about an edge that a person deleted, or about its column edges.
deleted_declarations = Table(
    "deleted_declarations",
    metadata,
    number("edge_id", primary_key=True),
    # The id of the flow that it was.
    number("key", primary_key=True),
    # JSON, the fields of `DeletedDeclaration`.
    text("declaration"),
)

changes = Table(
    "changes",
    metadata,
    id_column(),
    number("at"),
    text("who"),
    text("action"),
    text("subject"),
    number("edge_id", nullable=True, index=True),
    text("detail", nullable=True),
    # Search names of the assets that it concerns, for access rules. NULL: for admins only.
    text("first_asset", nullable=True),
    text("second_asset", nullable=True),
    # JSON: what it takes to undo the change, where its edge does not tell.
    text("undo", nullable=True),
)
