"""Tag references, and the comments on tables and columns."""

from collections.abc import Iterator

from collector.model.plugin import SNOWFLAKE, Description, Snapshot, Tag
from connectors.annotations import annotation_feed
from connectors.snowflake.catalog import Catalog, name_parts
from connectors.snowflake.client import GOVERNANCE_VIEWER, OBJECT_VIEWER, Client, Query
from connectors.snowflake.failures import UNAVAILABLE
from connectors.snowflake.objects import domain_of, kind_of, object_name
from connectors.snowflake.sql import ACCOUNT_USAGE

TAG_REFERENCES = f"{ACCOUNT_USAGE}.TAG_REFERENCES"

_REFERENCES = f"""SELECT TAG_NAME, TAG_VALUE, OBJECT_DATABASE, OBJECT_SCHEMA, OBJECT_NAME, DOMAIN,
    COLUMN_NAME FROM {TAG_REFERENCES} WHERE OBJECT_DELETED IS NULL"""
_TABLES = f"""SELECT TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME FROM {ACCOUNT_USAGE}.TABLES
    WHERE DELETED IS NULL AND TABLE_SCHEMA <> 'INFORMATION_SCHEMA'
    AND NOT CONTAINS(TABLE_TYPE, 'TEMPORARY')"""


def tag_feed(client: Client) -> Snapshot:
    return annotation_feed(
        TAG_REFERENCES, lambda: _tags(client), has_tags=True, refusals=UNAVAILABLE
    )


def comment_feed(catalog: Catalog) -> Snapshot:
    def comments() -> Iterator[Description]:
        for row in catalog.comments():
            yield Description(SNOWFLAKE.table(*name_parts(row)), row["column_name"], row["comment"])

    relation = f"{catalog.relation('COLUMNS')} (comments)"
    return annotation_feed(relation, comments, has_tags=False, refusals=UNAVAILABLE)


def _tags(client: Client) -> Iterator[Tag]:
    """The view leaves out that a table inherits the tags of its schema and its database."""
    # By the parts of a database's, schema's or table's name.
    set_on: dict[tuple[str, ...], dict[str, str | None]] = {}
    for row in client.rows(Query(_REFERENCES, needs=GOVERNANCE_VIEWER)):
        domain = domain_of(row["domain"])
        parts = row["object_database"], row["object_schema"], row["object_name"]
        column = row["column_name"] if domain == "COLUMN" else None
        if name := object_name(kind_of("TABLE" if column else domain), parts):
            yield Tag(name, column, row["tag_name"], row["tag_value"])
        place = {"DATABASE": parts[2:], "SCHEMA": parts[::2]}.get(domain, parts)
        if not column:
            set_on.setdefault(place, {})[row["tag_name"]] = row["tag_value"]
    if all(len(place) == 3 for place in set_on):
        return
    for parts in map(name_parts, client.rows(Query(_TABLES, needs=OBJECT_VIEWER))):
        inherited = set_on.get(parts[:1], {}) | set_on.get(parts[:2], {})
        for tag in inherited.keys() - set_on.get(parts, {}).keys():
            yield Tag(SNOWFLAKE.table(*parts), None, tag, inherited[tag])
