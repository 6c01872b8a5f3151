"""The keys of a `trino` source."""

from datetime import timedelta
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from collector.model.plugin import ConnectorSettings, SettingsPath, Span
from connectors.checks import is_loopback
from connectors.trino.event_format import TRINO

_DEFAULT_PORTS = {"http": 80, "https": 443}


def _address(text: str) -> str:
    """The scheme, host and port, also of an address copied from the web interface."""
    url = urlsplit(text if "://" in text else f"https://{text}")
    if "@" in url.netloc:
        raise ValueError("must hold no login; give `user` and `password` instead")
    if url.scheme not in _DEFAULT_PORTS or not url.hostname or url.port == 0:
        raise ValueError("must be the coordinator's address, such as https://trino.example:8443")
    host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
    return f"{url.scheme}://{host}:{url.port or _DEFAULT_PORTS[url.scheme]}"


Name = Annotated[str, Field(min_length=1), AfterValidator(TRINO.typed)]


class CatalogSource(ConnectorSettings):
    source: str
    database: str | None = None


def _with_source_key(value: object) -> object:
    return {"source": value} if isinstance(value, str) else value


_SourceOrName = Annotated[CatalogSource, BeforeValidator(_with_source_key)]


class TrinoSettings(ConnectorSettings):
    url: Annotated[str, AfterValidator(_address)]
    user: str = Field(pattern=r"^[^\x00-\x1f]+$")
    password: SecretStr | None = None
    access_token: SecretStr | None = None
    ca_file: SettingsPath | None = None

    # The catalogs to list. None: all.
    catalogs: tuple[Name, ...] | None = None
    catalog_sources: dict[Name, _SourceOrName] = Field(default_factory=dict)

    poll: bool = True
    # For short names in polled queries. `schema` would shadow an attribute of pydantic's models.
    catalog: Name | None = None
    default_schema: Name | None = Field(None, alias="schema")
    timeout: Span = Field(timedelta(minutes=10), gt=timedelta(0))

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.password and self.access_token:
            raise ValueError("give password or access_token, not both")
        url = urlsplit(self.url)
        is_exposed = url.scheme == "http" and not is_loopback(url.hostname)
        if is_exposed and (self.password or self.access_token):
            raise ValueError("url must use https to carry a password or token")
        if self.default_schema and not self.catalog:
            raise ValueError("schema needs catalog too")
        return self
