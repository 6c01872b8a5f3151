"""Policy tags and descriptions, of nested fields too.

INFORMATION_SCHEMA gives a policy tag only as a number. Its name comes from the Data Catalog API.
"""

import re
from ast import literal_eval
from collections.abc import Iterator
from contextlib import suppress

from collector.model.plugin import (
    BIGQUERY,
    AssetName,
    ConnectorError,
    Description,
    Record,
    Snapshot,
    Tag,
    Unreadable,
)
from connectors.annotations import annotation_feed, not_read
from connectors.bigquery import queries
from connectors.bigquery.catalog import Catalog
from connectors.bigquery.client import Client
from connectors.bigquery.errors import Role
from connectors.bigquery.references import Reference
from connectors.bigquery.settings import Region
from connectors.warehouse import Row

_POLICY_TAG = re.compile(
    r"(projects/([\w.:-]+)/locations/[\w-]+/taxonomies/[\w-]+)/policyTags/[\w-]+"
)
# BigQuery allows five levels.
_MOST_LEVELS = 10


class PolicyTags:
    """Asks about each policy tag once in a sync."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: dict[str, Row] = {}
        # By taxonomy.
        self.failures: dict[str, ConnectorError] = {}

    def names(self, resource: str) -> list[tuple[str, str]]:
        """Its taxonomy with its own name and with each parent's. Empty if they are not told."""
        parts = _POLICY_TAG.fullmatch(resource)
        if not parts or parts[1] in self.failures:
            return []
        taxonomy, role = parts[1], Role("datacatalog.viewer", parts[2])
        found: list[tuple[str, str]] = []
        try:
            while _POLICY_TAG.fullmatch(resource) and len(found) < _MOST_LEVELS:
                tag = self._get(resource, role)
                found.append((self._get(taxonomy, role)["displayName"], tag["displayName"]))
                resource = tag.get("parentPolicyTag", "")
        except ConnectorError as error:
            self.failures[taxonomy] = error
            return []
        return found

    def _get(self, resource: str, role: Role) -> Row:
        if resource not in self._known:
            self._known[resource] = self._client.catalog_entry(resource, role)
        return self._known[resource]


class Annotations:
    """Those of one region, in one sync."""

    def __init__(self, catalog: Catalog, policy_tags: PolicyTags, region: Region) -> None:
        self._catalog, self._policy_tags, self._region = catalog, policy_tags, region
        # The datasets that were read, where not all could be.
        self._granted: set[str] | None = None
        # Tables with a policy tag whose name was not told.
        self._unnamed: set[AssetName] = set()

    def feed(self) -> Snapshot:
        relation = self._region.relation("COLUMN_FIELD_PATHS")
        return annotation_feed(relation, self._read, has_tags=True, covers=self._was_seen)

    def _read(self) -> Iterator[Record]:
        remarks: list[Record] = []
        for row in self._catalog.rows(queries.annotations, self._region, remarks):
            name = Reference(row["table_catalog"], row["table_schema"], row["table_name"]).name
            path = row["field_path"]
            if text := row["description"]:
                yield Description(name, path, text if path else _unquoted(text))
            for resource in row["policy_tags"] or ():
                if not (names := self._policy_tags.names(resource)):
                    self._unnamed.add(name)
                    yield Tag(name, path, resource)
                yield from (Tag(name, path, *each) for each in names)
        refused = {r.where: r.problem.message for r in remarks if isinstance(r, Unreadable)}
        if remarks:
            listed = self._catalog.tables_of(self._region) or ()
            self._granted = {_dataset_of(table.asset.name) for table in listed} - refused.keys()
        for dataset, cause in list(refused.items())[:1]:
            yield not_read(f"The policy tags of {dataset}", ConnectorError(cause))
        for error in list(self._policy_tags.failures.values())[: bool(self._unnamed)]:
            yield not_read("The names of policy tags", error)

    def _was_seen(self, table: str) -> bool:
        name = AssetName(table)
        is_granted = self._granted is None or _dataset_of(name) in self._granted
        return is_granted and name not in self._unnamed


def _dataset_of(name: AssetName) -> str:
    return ".".join(BIGQUERY.parts(name)[:2])


def _unquoted(literal: str) -> str:
    """A table's option is given as a string literal, whose escapes are Python's too."""
    with suppress(ValueError, SyntaxError):
        return str(literal_eval(literal))
    return literal.strip('"')
