"""Unity Catalog's tags, and the comments on tables and columns."""

from collections.abc import Iterator
from functools import cached_property, partial

from collector.model.plugin import (
    DATABRICKS,
    TAGS_NOT_READ,
    AssetName,
    Description,
    Notice,
    Record,
    Snapshot,
    Tag,
)
from connectors.annotations import annotation_feed
from connectors.databricks import queries
from connectors.databricks.catalog import Catalog, listed_name
from connectors.databricks.listing import Listing, list_metastore
from connectors.databricks.session import Session


class Annotations:
    """Lives for one sync. The views show only what may be browsed, and say nothing of the rest."""

    def __init__(self, session: Session, catalog: Catalog) -> None:
        self._session, self._catalog = session, catalog
        self._missed: set[str] = set()

    def feeds(self) -> list[Snapshot]:
        feed = partial(annotation_feed, covers=self._was_seen, has_tags=True)
        return [
            feed(queries.COLUMN_TAGS, partial(self._tags, queries.COLUMN_TAGS)),
            feed(queries.TABLE_TAGS, partial(self._tags, queries.TABLE_TAGS)),
            feed(queries.SCHEMA_TAGS, self._inherited),
            feed(f"{queries.COLUMNS} (comments)", self._comments, has_tags=False),
        ]

    def _tags(self, relation: str) -> Iterator[Record]:
        listing = self._listed(queries.list_tags(relation), relation)
        for row in listing.rows:
            yield Tag(listed_name(row), row["column_name"], row["tag_name"], row["tag_value"])
        if listing.missed:
            schemas = ", ".join(schema.where for schema in listing.missed)
            message = f"{relation} is too large to list for {schemas}. Remedy: raise timeout"
            yield Notice(TAGS_NOT_READ, message)

    def _inherited(self) -> Iterator[Record]:
        """A table has the tags of its schema and its catalog."""
        set_on: dict[tuple[str, ...], dict[str, str | None]] = {}
        relations = [queries.SCHEMA_TAGS, queries.CATALOG_TAGS]
        for row in self._session.query(queries.LIST_CONTAINER_TAGS, relations):
            parts = filter(None, (row["catalog_name"], row["schema_name"]))
            place = tuple(map(DATABRICKS.fold, parts))
            set_on.setdefault(place, {})[row["tag_name"]] = row["tag_value"]
        for name in self._catalog.tables() if set_on else ():
            place = DATABRICKS.parts(name)
            for tag, value in (set_on.get(place[:1], {}) | set_on.get(place[:2], {})).items():
                yield Tag(name, None, tag, value)

    def _comments(self) -> Iterator[Record]:
        for relation in (queries.TABLES, queries.COLUMNS):
            for row in self._listed(queries.list_comments(relation), relation).rows:
                yield Description(listed_name(row), row["column_name"], row["comment"])

    def _listed(self, sql: str, relation: str) -> Listing:
        listing = list_metastore(self._session, sql, [relation])
        self._missed |= {schema.where for schema in listing.missed}
        return listing

    @cached_property
    def _schemas(self) -> set[str]:
        return set(map(_schema_of, self._catalog.tables_if_listed()))

    def _was_seen(self, table: str) -> bool:
        schema = _schema_of(AssetName(table))
        return schema in self._schemas and schema not in self._missed


def _schema_of(name: AssetName) -> str:
    return ".".join(DATABRICKS.parts(name)[:2])
