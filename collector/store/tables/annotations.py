"""Tags and descriptions, where they were put. Where a tag goes from there is never stored."""

from sqlalchemy import Index, Table

from collector.store.tables.base import flag, id_column, metadata, number, text

# In `source_id`, for what a person set.
PEOPLE = 0
# In `asset_key`, for the row which says that its feed lists the warehouse's own tags.
WHOLE_FEED = 0

# A row holds a tag or a description. One with neither only dates what its feed last said.
annotations = Table(
    "annotations",
    metadata,
    # Of the source, relation, asset, column and text, so that no origin overwrites another.
    id_column("key"),
    # By key and name, so that a person's tag outlasts an asset that is collected afresh.
    number("asset_key", index=True),
    # As its origin spells it, with dots for a field. Empty for the asset as a whole.
    text("column_name"),
    text("tag", nullable=True, index=True),
    # A person said that the tag ends here.
    flag("stops"),
    text("description", nullable=True),
    number("source_id"),
    text("relation"),
    number("at"),
    number("first_sync"),
    number("last_sync"),
    Index(None, "source_id", "relation"),
)
