"""Which projects are read: those in the settings and, on request, all that are visible."""

from collections.abc import Callable, Iterator

from collector.model.plugin import ConnectorError, Notice, Record
from connectors.bigquery import queries
from connectors.bigquery.client import Client
from connectors.bigquery.errors import Role
from connectors.bigquery.settings import PROJECT_ID, BigQuerySettings, Region
from connectors.warehouse import attempt

RELATION = "projects.list"
_MOST_NAMED = 10


class Projects:
    def __init__(self, client: Client, settings: BigQuerySettings) -> None:
        self._client, self._settings = client, settings
        with_history = settings.projects or (settings.project,)
        self._configured = with_history + settings.catalog_projects
        self.history_regions = settings.regions(with_history)
        self.catalog_regions = settings.regions(self._configured)
        self._notices: list[Notice] | None = None

    def read(self) -> Iterator[Record]:
        yield from self.discover()

    def discover(self) -> list[Notice]:
        """Adds the visible projects. Any role makes one visible, so some may refuse to be read."""
        if self._notices is None:
            others, regions = self._others(), self._settings.regions
            history = [region for region in regions(others) if _works(self._try_history, region)]
            catalogs = regions(
                project for project in others if _works(self._client.datasets, project)
            )
            self.history_regions = self.history_regions + history
            self.catalog_regions = self.catalog_regions + catalogs
            refused = list(dict.fromkeys(r.project for r in regions(others) if r not in history))
            self._notices = [self._no_history(refused)] if refused else []
        return self._notices

    def offer(self) -> str | None:
        """For `lineage check`: what `discover_projects` would add."""
        try:
            others = self._others()
        except ConnectorError:
            # Nothing that is configured depends on this listing.
            return None
        if not others:
            return None
        return f"also visible: {_some(others)}. To read them, set discover_projects: true"

    def _others(self) -> list[str]:
        """Those that are visible, and not in the settings."""
        visible = filter(PROJECT_ID.fullmatch, self._client.projects())
        return [project for project in visible if project not in self._configured]

    def _try_history(self, region: Region) -> bool:
        """A dry run is free, and is refused as the query would be."""
        role = Role("bigquery.resourceViewer", region.project)
        self._client.estimate(queries.any_job(region.schema), region, role)
        return True

    def _no_history(self, projects: list[str]) -> Notice:
        grant = self._client.grant(Role("bigquery.resourceViewer", projects[0]))
        message = f"The jobs of {_some(projects)} may not be read. To read them, for each: {grant}"
        return Notice("project_not_read", message)


def _works(call: Callable[..., object], argument: Region | str) -> bool:
    found = attempt(call, argument)
    return bool(found) and not isinstance(found, ConnectorError)


def _some(projects: list[str]) -> str:
    more = len(projects) - _MOST_NAMED
    return ", ".join(projects[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
