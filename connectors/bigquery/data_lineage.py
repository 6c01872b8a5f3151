"""The Data Lineage API. It has no listing and no time filter, so each table costs calls."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from collector.model.plugin import (
    BIGQUERY,
    AssetKind,
    AssetName,
    ColumnFlow,
    ConnectorError,
    NativeLineage,
    Notice,
    Record,
    Transformation,
    Write,
    is_scratch,
)
from connectors.bigquery.catalog import Catalog, Table
from connectors.bigquery.client import Client
from connectors.bigquery.errors import Refused, Role
from connectors.bigquery.references import Reference
from connectors.bigquery.settings import BigQuerySettings, Region
from connectors.checks import import_driver

_COLUMNS_A_CALL = 20
_PART = re.compile(r"`((?:[^`]|``)*)`|([^.`]+)")


class Link(NamedTuple):
    source: AssetName
    source_column: str | None
    target_column: str | None
    transformation: Transformation
    at: datetime | None


class DataLineage:
    def __init__(self, client: Client, settings: BigQuerySettings, catalog: Catalog) -> None:
        self._client, self._settings, self._catalog = client, settings, catalog

    @cached_property
    def _service(self) -> Any:
        package = "google.cloud.datacatalog_lineage_v1"
        rest = import_driver(f"{package}.services.lineage.transports", "bigquery")
        url = urlsplit(self._settings.data_lineage_endpoint or "https://datalineage.googleapis.com")
        transport = rest.LineageRestTransport(
            host=url.netloc, url_scheme=url.scheme, credentials=self._client.credentials
        )
        return import_driver(package, "bigquery").LineageClient(transport=transport)

    def read(self, region: Region) -> Iterator[Record]:
        listed = self._catalog.tables_of(region)
        if listed is None:
            raise ConnectorError(
                f"the tables of {region.project} could not be listed, so none can be looked up"
            )
        # Views go first, since their links show which other links are shortcuts round them.
        tables = sorted(listed, key=lambda t: (t.asset.kind is AssetKind.TABLE, t.asset.name))
        budget = self._settings.data_lineage_max_calls
        links = {t.asset.name: self.search(region, t.reference) for t in tables[:budget]}
        budget -= len(tables)
        for table in tables[: len(links)]:
            direct = self._direct(links[table.asset.name], links)
            batches = _column_batches(table) if direct else []
            budget -= len(batches)
            for columns in batches if budget >= 0 else ():
                direct += self.search(region, table.reference, columns)
            yield from _claims(table, direct)
        if budget < 0:
            yield Notice(
                "data_lineage_capped",
                f"The Data Lineage API was not asked about every table and column of "
                f"{region.project}. To read them all, raise data_lineage_max_calls.",
            )

    def search(self, region: Region, table: Reference, columns: Sequence[str] = ()) -> list[Link]:
        target = {"fully_qualified_name": "bigquery:" + ".".join(map(_escaped, table))}
        entities = [{**target, "field": [column]} for column in columns]
        request = {
            "parent": f"projects/{region.project}/locations/{region.location}",
            "page_size": 100,
            **({"targets": {"entities": entities}} if columns else {"target": target}),
        }
        timeout = self._client.request_timeout
        try:
            with self._client.needing(Role("datalineage.viewer", region.project)):
                found = self._service.search_links(request, timeout=timeout, retry=self._retry)
                return [link for raw in found if (link := _link(raw))]
        except Refused as error:
            if "has not been used" in str(error) or "disabled" in str(error):
                error.remedy = (
                    f"gcloud services enable datalineage.googleapis.com --project={region.project}"
                )
            raise

    @cached_property
    def _retry(self) -> Any:
        """The quota is per minute, and starting the whole feed again would only spend more."""
        retry = import_driver("google.api_core.retry", "bigquery")
        return retry.Retry(retry.if_transient_error, timeout=2 * self._client.request_timeout)

    def close(self) -> None:
        if service := self.__dict__.pop("_service", None):
            service.transport.close()

    def _direct(self, into: list[Link], links: dict[AssetName, list[Link]]) -> list[Link]:
        """Leaves out sources that lie beneath a view among the same links."""
        beneath: set[AssetName] = set()
        views = [link.source for link in into if self._catalog.is_view(link.source)]
        while views:
            found = {link.source for link in links.get(views.pop(), ())} - beneath
            beneath |= found
            views += filter(self._catalog.is_view, found)
        return [link for link in into if link.source not in beneath and not link.target_column]


def _column_batches(table: Table) -> list[list[str]]:
    names = [column.name for column in table.asset.columns or ()]
    return [names[i : i + _COLUMNS_A_CALL] for i in range(0, len(names), _COLUMNS_A_CALL)]


def _claims(table: Table, links: list[Link]) -> Iterator[NativeLineage]:
    """One claim for each source, since each has its own last sighting."""
    target = table.asset.name
    if is_scratch(target):
        return
    for source in dict.fromkeys(link.source for link in links if not link.target_column):
        own = [link for link in links if link.source == source]
        flows = tuple(
            ColumnFlow(source, link.source_column, link.target_column, link.transformation)
            for link in own
            if link.source_column and link.target_column
        )
        write = Write(target, (source,), flows, all_sources=False, all_columns=False)
        at = max((link.at for link in own if link.at), default=None)
        yield NativeLineage(f"{source.name} > {target.name}", (write,), at, observed=True)


def _escaped(part: str) -> str:
    return part if re.fullmatch(r"[\w-]+", part) else f"`{part}`"


def _link(raw: Any) -> Link | None:
    source = _asset(raw.source.fully_qualified_name)
    if source is None or is_scratch(source):
        return None
    kinds = {info.dependency_type.name for info in raw.dependency_info}
    return Link(
        source,
        next(iter(raw.source.field), None),
        next(iter(raw.target.field), None),
        Transformation.IDENTITY if kinds == {"EXACT_COPY"} else Transformation.UNKNOWN,
        raw.end_time,
    )


def _asset(qualified: str) -> AssetName | None:
    """None for temporary tables, which the job history bridges, and for other systems."""
    system, _, path = qualified.partition(":")
    found = _PART.findall(path.removeprefix("sharded:"))
    parts = [quoted.replace("``", "`") or bare for quoted, bare in found]
    if system == "gcs" and parts:
        return AssetName(f"gs://{parts[0]}/{'.'.join(parts[1:])}")
    if system != "bigquery" or len(parts) != 3 or path.startswith(("routine:", "connection:")):
        return None
    if path.startswith("sharded:"):
        parts[2] = parts[2].removesuffix("_") + "_*"
    return None if Reference(*parts).is_hidden else BIGQUERY.table(*parts)
