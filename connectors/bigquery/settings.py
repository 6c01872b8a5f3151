"""The keys of a `bigquery` source."""

import re
from collections.abc import Iterable
from datetime import timedelta
from typing import Annotated, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from collector.model.plugin import ConnectorSettings, SettingsPath, Span
from connectors.checks import is_loopback, require_tls

PROJECT_ID = re.compile(r"(?:[a-z0-9][a-z0-9.-]*:)?[a-z][a-z0-9-]*")
_CREDENTIALS = ("credentials_file", "credentials_json", "access_token", "use_default_credentials")


def _project(text: str) -> str:
    if not PROJECT_ID.fullmatch(text):
        raise ValueError("must be a project id, such as acme-etl or example.com:acme-etl")
    return text


def _location(text: str) -> str:
    location = text.lower().removeprefix("region-")
    if not re.fullmatch(r"[a-z]+(?:-[a-z0-9]+)*", location):
        raise ValueError("must be a BigQuery location, such as US, EU or europe-west2")
    return location


def _account(text: str) -> str:
    if not re.fullmatch(r"[\w.+-]+@[\w.-]+", text):
        raise ValueError("must be a service account's email address")
    return text


def _endpoint(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or url.username or url.port == 0:
        raise ValueError("must be an address such as https://bigquery.googleapis.com")
    require_tls(url)
    return text.rstrip("/")


def _listed(value: object) -> object:
    if value == []:
        raise ValueError("must name at least one, or be left out")
    return [value] if isinstance(value, str) else value


Project = Annotated[str, AfterValidator(_project)]
Projects = Annotated[tuple[Project, ...], BeforeValidator(_listed)]
Locations = Annotated[
    tuple[Annotated[str, AfterValidator(_location)], ...], BeforeValidator(_listed)
]
Endpoint = Annotated[str, AfterValidator(_endpoint)]


class Region(NamedTuple):
    """One project in one location: the unit that INFORMATION_SCHEMA answers for."""

    project: str
    location: str

    def relation(self, view: str) -> str:
        return f"{self.project}.region-{self.location}.INFORMATION_SCHEMA.{view}"

    @property
    def schema(self) -> str:
        """For use in SQL. The settings admit no backtick in either part."""
        return f"`{self.project}`.`region-{self.location}`.INFORMATION_SCHEMA"

    @property
    def job_location(self) -> str:
        return self.location.upper() if self.location in ("us", "eu") else self.location


class BigQuerySettings(ConnectorSettings):
    project: Project
    projects: Projects = ()
    catalog_projects: Projects = ()
    discover_projects: bool = False
    location: Locations = ("us",)

    credentials_file: SettingsPath | None = None
    credentials_json: SecretStr | None = None
    access_token: SecretStr | None = None
    use_default_credentials: bool = False
    impersonate_service_account: Annotated[str, AfterValidator(_account)] | None = None

    maximum_bytes_billed: int | None = Field(100 * 2**30, gt=0)
    timeout: Span = Field(timedelta(minutes=10), gt=timedelta(0))
    longest_job: Span = timedelta(hours=48)
    job_details: bool = True
    reads: bool = True
    tags: bool = True

    data_lineage: bool = False
    data_lineage_max_calls: int = Field(1000, gt=0)

    api_endpoint: Endpoint | None = None
    data_lineage_endpoint: Endpoint | None = None
    data_catalog_endpoint: Endpoint | None = None

    @model_validator(mode="after")
    def _has_one_credential(self) -> Self:
        given = [key for key in _CREDENTIALS if getattr(self, key)]
        if len(given) > 1:
            raise ValueError(f"give only one of {' and '.join(given)}")
        is_emulator = is_loopback(urlsplit(self.api_endpoint or "").hostname)
        if not given and (self.impersonate_service_account or not is_emulator):
            raise ValueError(f"give one of {', '.join(_CREDENTIALS)}")
        if self.data_lineage and self.api_endpoint and not self.data_lineage_endpoint:
            raise ValueError("data_lineage with api_endpoint needs data_lineage_endpoint too")
        return self

    def regions(self, projects: Iterable[str]) -> list[Region]:
        return list(dict.fromkeys(Region(p, place) for p in projects for place in self.location))
