"""The feeds and checks of a `bigquery` source."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import ClassVar

from collector.model.plugin import (
    BIGQUERY,
    Check,
    ConnectorError,
    ConnectorSettings,
    Feed,
    History,
    Record,
    Snapshot,
    SourceInfo,
    Window,
    utc_now,
)
from connectors.annotations import first_notice
from connectors.bigquery import projects, queries
from connectors.bigquery.catalog import Catalog
from connectors.bigquery.client import Client
from connectors.bigquery.cost import describe_cost
from connectors.bigquery.data_lineage import DataLineage
from connectors.bigquery.errors import Role
from connectors.bigquery.history import JobHistory
from connectors.bigquery.reads import JobReads
from connectors.bigquery.references import Reference
from connectors.bigquery.settings import BigQuerySettings, Region
from connectors.bigquery.tags import Annotations, PolicyTags
from connectors.checks import Probe, run_probes
from connectors.read_groups import reads_relation
from connectors.warehouse import read_whole

_RETENTION = timedelta(days=180)
_CATALOG_QUERIES = {
    "COLUMNS": queries.columns,
    "ROUTINES": queries.routines,
    "VIEWS": queries.views,
    "TABLES": queries.derived_tables,
}
_WHY_EMPTY = {
    "COLUMNS": (
        "the project has no table in this location. Check `location` (US does not include "
        "us-central1), and name the projects that hold the tables in `catalog_projects`"
    ),
    "JOBS": (
        "no job wrote anything here in that time. A job is listed in the project and location "
        "that ran it, which need not hold its tables: check `projects` and `location`, or set "
        "`discover_projects: true`"
    ),
}


class BigQueryConnector:
    Settings: ClassVar[type[ConnectorSettings]] = BigQuerySettings

    def __init__(self, settings: BigQuerySettings) -> None:
        self._settings = settings
        self._client = Client(settings)
        self._projects = projects.Projects(self._client, settings)
        self._catalog = Catalog(self._client, settings)
        self._data_lineage = DataLineage(self._client, settings, self._catalog)

    @property
    def info(self) -> SourceInfo:
        return SourceInfo("bigquery", BIGQUERY.name, BIGQUERY.default_namespace)

    def feeds(self) -> Iterator[Feed]:
        if self._settings.discover_projects:
            yield read_whole(projects.RELATION, self._projects.read)
            # That feed reports a failure, and the configured projects are read all the same.
            with suppress(ConnectorError):
                self._projects.discover()
        yield from self._project_feeds()

    def _project_feeds(self) -> list[Feed]:
        catalog, regions = self._catalog, self._projects.catalog_regions
        feeds: list[Feed] = [
            read_whole(region.relation(view), read, region)
            for view, read in (
                ("COLUMNS", catalog.read_tables),
                ("ROUTINES", catalog.read_routines),
                ("VIEWS", catalog.read_views),
                ("TABLES", catalog.read_derived),
            )
            for region in regions
        ]
        for region in self._projects.history_regions:
            jobs = self._history(region).read
            feeds.append(History(region.relation("JOBS"), jobs, retention=_RETENTION, reads=False))
        for region in self._read_regions:
            relation = reads_relation(region.relation("JOBS"))
            feeds.append(History(relation, self._reads(region).read, retention=_RETENTION))
        for region in regions if self._settings.data_lineage else ():
            links = read_whole(_api(region), self._data_lineage.read, region)
            # The API forgets a link after 30 days, so its silence withdraws nothing.
            feeds.append(replace(links, partial=True, sampled=False))
        return [*feeds, *self._annotations()]

    def _annotations(self) -> list[Snapshot]:
        names = PolicyTags(self._client)
        regions = self._projects.catalog_regions if self._settings.tags else ()
        return [Annotations(self._catalog, names, region).feed() for region in regions]

    def check(self) -> Iterator[Check]:
        return run_probes(self._probes())

    def why_empty(self, relation: str) -> str | None:
        return _WHY_EMPTY.get(relation.rpartition(".")[2])

    def close(self) -> None:
        self._data_lineage.close()
        self._client.close()

    def _history(self, region: Region) -> JobHistory:
        return JobHistory(self._client, self._settings, region, self._catalog)

    def _reads(self, region: Region) -> JobReads:
        return JobReads(self._client, self._settings, region, self._catalog)

    @property
    def _read_regions(self) -> list[Region]:
        return self._projects.history_regions if self._settings.reads else []

    def _probes(self) -> Iterator[Probe]:
        yield Probe("login", self._try_login)
        yield Probe(projects.RELATION, self._try_projects)
        regions = self._projects.catalog_regions
        for region in regions:
            for view, query in _CATALOG_QUERIES.items():
                yield Probe(region.relation(view), partial(self._try_catalog, query, region))
        for project in dict.fromkeys(region.project for region in regions):
            yield Probe(f"locations of {project}", partial(self._catalog.unread_locations, project))
        for region in self._projects.history_regions:
            yield Probe(region.relation("JOBS"), partial(self._try_history, region))
        for region in regions if self._settings.data_lineage else ():
            yield Probe(_api(region), partial(self._try_data_lineage, region))
        for feed in self._annotations():
            yield Probe(feed.relation, partial(first_notice, feed))
        yield Probe("bytes billed", self._try_cost)

    def _try_login(self) -> str:
        region = Region(self._settings.project, self._settings.location[0])
        list(
            self._client.query("SELECT 1 AS one", region, Role("bigquery.jobUser", region.project))
        )
        return f"queries run in {region.project}"

    def _try_projects(self) -> str | None:
        if not self._settings.discover_projects:
            return self._projects.offer()
        notices = self._projects.discover()
        found = {r.project for r in self._projects.catalog_regions + self._projects.history_regions}
        return ". ".join([f"projects: {len(found)}", *(notice.message for notice in notices)])

    def _try_catalog(self, query: Callable[[str], str], region: Region) -> str | None:
        remarks: list[Record] = []
        list(self._catalog.rows(lambda schema: f"{query(schema)}\nLIMIT 1", region, remarks))
        return getattr(remarks[-1], "message", None) if remarks else None

    def _try_history(self, region: Region) -> str | None:
        now = utc_now()
        rows = self._history(region).rows(Window(now - timedelta(hours=1), now), long_jobs=False)
        job = next(rows, None)
        if job is None:
            return "no job wrote anything in the last hour"
        if self._settings.job_details and job["job_type"] != "QUERY":
            self._client.job_configuration(region, job["job_id"])
        return None

    def _try_cost(self) -> str:
        now, estimate = utc_now(), self._client.estimate
        catalog = [
            partial(estimate, query(r.schema), r, Role("bigquery.metadataViewer", r.project))
            for r in self._projects.catalog_regions
            for query in (*_CATALOG_QUERIES.values(), *[queries.annotations] * self._settings.tags)
        ]
        day = Window(now - timedelta(days=1), now)
        history = [partial(self._history(r).estimate, day) for r in self._projects.history_regions]
        history += [partial(self._reads(r).estimate, day) for r in self._read_regions]
        return describe_cost(catalog, history, self._settings.maximum_bytes_billed)

    def _try_data_lineage(self, region: Region) -> None:
        self._data_lineage.search(region, Reference(region.project, "lineage_check", "none"))


def _api(region: Region) -> str:
    return f"datalineage.googleapis.com/projects/{region.project}/locations/{region.location}"
