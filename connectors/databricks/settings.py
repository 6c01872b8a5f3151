"""The keys of a `databricks` source."""

import re
from datetime import timedelta
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from collector.model.plugin import DATABRICKS, ConnectorSettings, SettingsPath, Span
from connectors.checks import require_tls


def _address(text: str) -> str:
    """The scheme, host and port, also of an address copied from the browser."""
    url = urlsplit(text if "://" in text else f"https://{text}")
    is_host = re.fullmatch(r"[a-z0-9.:_-]+", url.hostname or "") and url.port != 0
    if url.scheme not in ("http", "https") or not is_host or "@" in url.netloc or url.path[1:]:
        raise ValueError("must be a workspace's host, such as dbc-a1b2.cloud.databricks.com")
    require_tls(url)
    return f"{url.scheme}://{url.netloc.lower()}"


def _http_path(text: str) -> str:
    if not re.fullmatch(r"/?sql/[\w./-]+(?:\?o=\d+)?", text, re.ASCII):
        raise ValueError("must be a SQL warehouse's path, such as /sql/1.0/warehouses/ab12cd34")
    return "/" + text.lstrip("/")


def _name(text: str) -> str:
    name = text.strip("`")
    if not re.fullmatch(r"[^\x00-\x20./\x7f]{1,255}", name):
        raise ValueError("must be one name, without a dot, space or slash")
    return DATABRICKS.fold(name)


def _secret(secret: SecretStr) -> SecretStr:
    # Given an empty token, the driver would open a browser and wait.
    text = secret.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError("is empty, or holds a space or another character that no credential has")
    return SecretStr(text)


Name = Annotated[str, AfterValidator(_name)]
Secret = Annotated[SecretStr, AfterValidator(_secret)]


class DatabricksSettings(ConnectorSettings):
    server_hostname: Annotated[str, AfterValidator(_address)]
    http_path: Annotated[str, AfterValidator(_http_path)]

    access_token: Secret | None = None
    client_id: str | None = Field(None, pattern=r"^[\w-]+$")
    client_secret: Secret | None = None

    catalog: Name | None = None
    # `schema` would shadow an attribute of pydantic's models.
    default_schema: Name | None = Field(None, alias="schema")
    workspace_id: str | None = Field(None, pattern=r"^\d+$")

    query_history: bool = True
    reads: bool = True
    job_runs: bool = True
    tags: bool = True
    hive_metastore: bool = True
    timeout: Span = Field(timedelta(minutes=10), gt=timedelta(0))
    longest_statement: Span = timedelta(hours=48)
    use_cloud_fetch: bool = False
    ca_file: SettingsPath | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        oauth = [self.client_id, self.client_secret]
        if any(oauth) if self.access_token else not all(oauth):
            raise ValueError("give either access_token, or both client_id and client_secret")
        if self.default_schema and not self.catalog:
            raise ValueError("schema needs catalog too")
        return self

    @property
    def host(self) -> str:
        return urlsplit(self.server_hostname).hostname or ""

    @property
    def own_workspace(self) -> str | None:
        """Azure's and Google Cloud's hosts hold the workspace's id, and so may the path."""
        found = re.match(r"(?:adb-)?(\d{6,})\.\d+\.", self.host) or re.search(
            r"o[=/](\d+)", self.http_path
        )
        return self.workspace_id or (found[1] if found else None)
