"""Assets, their columns, and what catalogs say about them."""

from sqlalchemy import Index, Table

from collector.store.tables.base import flag, id_column, metadata, number, text

# PostgreSQL refuses to index much longer values.
_INDEXED_CHARACTERS = 500


def indexed(search_name: str) -> str:
    """The form in which `assets.last_part` and `columns.search_name` are stored."""
    return search_name[:_INDEXED_CHARACTERS]


namespaces = Table(
    "namespaces",
    metadata,
    text("name", primary_key=True),
    text("dialect", nullable=True),
    text("alias_of", nullable=True),
)

assets = Table(
    "assets",
    metadata,
    id_column(),
    number("key", index=True, unique=True),
    text("namespace"),
    text("name"),
    text("search_name"),
    text("last_part", index=True),
    text("kind"),
    # No catalog lists it.
    flag("external"),
    text("owner", nullable=True),
    text("label", nullable=True),
    text("url", nullable=True),
)

columns = Table(
    "columns",
    metadata,
    id_column(),
    # Of the name alone, as its warehouse folds it.
    number("key"),
    number("asset_id"),
    text("name"),
    text("search_name", index=True),
    Index(None, "asset_id", "key", unique=True),
)

# Which source's catalog lists an asset. The keys tell whether an entry has changed.
listings = Table(
    "listings",
    metadata,
    number("asset_id", primary_key=True),
    number("source_id", primary_key=True),
    number("sync_id"),
    number("entry_key"),
    number("columns_key", nullable=True),
    number("location_key", nullable=True, index=True),
    sqlite_with_rowid=False,
)

schema_versions = Table(
    "schema_versions",
    metadata,
    id_column(),
    number("asset_id"),
    number("at"),
    # From a statement in the history, not from a catalog.
    flag("from_ddl"),
    # JSON [[name, type], …]. NULL: DDL dropped the table or left its columns unknown.
    # A stage has one entry, with its URL for a name.
    text("columns", nullable=True),
    # JSON [name, …]: the columns before an ALTER that the catalog already showed.
    text("earlier", nullable=True),
    number("source_id"),
    number("sync_id"),
    # JSON [[name, type], …]: the types that DDL gave. They are kept apart from `columns`, since a
    # catalog spells them otherwise, which would look like a change.
    text("types", nullable=True),
    Index(None, "asset_id", "at"),
)
