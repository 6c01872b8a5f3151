"""The keys of a source with `type: redshift`."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from collector.model.plugin import DIALECTS, ConnectorSettings, Span
from connectors.checks import is_loopback

REDSHIFT = DIALECTS["redshift"]

_ENDPOINT = re.compile(
    r"(?P<name>[^.]+)\.[^.]+\.(?P<region>[^.]+)"
    r"\.redshift(?P<serverless>-serverless)?\.amazonaws\.com(\.cn)?"
)
_IAM_KEYS = ("profile", "access_key_id", "secret_access_key", "session_token")


def _host(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", text):
        raise ValueError("must be a host name alone; `port` and `database` are keys of their own")
    return text.lower()


Name = Annotated[str, Field(min_length=1), AfterValidator(REDSHIFT.typed)]


class RedshiftSettings(ConnectorSettings):
    host: Annotated[str, AfterValidator(_host)]
    port: int = Field(5439, ge=1, le=65535)
    database: Name
    user: str | None = Field(None, min_length=1)
    password: SecretStr | None = None
    sslmode: Literal["verify-full", "verify-ca", "disable"] = "verify-full"

    iam: bool = False
    profile: str | None = None
    access_key_id: str | None = None
    secret_access_key: SecretStr | None = None
    session_token: SecretStr | None = None
    region: str | None = None
    cluster_identifier: str | None = None
    workgroup: str | None = None

    # Empty: every local database.
    databases: tuple[Name, ...] = ()
    search_path: tuple[Name, ...] = Field(("$user", "public"), min_length=1)
    reads: bool = True
    timeout: Span = Field(timedelta(minutes=5), ge=timedelta(seconds=1), le=timedelta(days=1))

    @property
    def aws_region(self) -> str | None:
        endpoint = _ENDPOINT.fullmatch(self.host)
        return self.region or (endpoint["region"] if endpoint else None)

    @property
    def aws_name(self) -> str | None:
        """The name of the cluster or workgroup."""
        endpoint = _ENDPOINT.fullmatch(self.host)
        return self.cluster_identifier or self.workgroup or (endpoint["name"] if endpoint else None)

    @property
    def is_serverless(self) -> bool:
        return bool(self.workgroup) or ".redshift-serverless." in self.host

    @property
    def namespace(self) -> str:
        """OpenLineage's: the cluster and its region, where they are known."""
        name, region = self.aws_name, self.aws_region
        return f"redshift://{f'{name}.{region}' if name and region else self.host}:{self.port}"

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if self.sslmode == "disable" and (self.iam or not is_loopback(self.host)):
            raise ValueError("sslmode disable is allowed only with a password and a loopback host")
        if self.cluster_identifier and self.workgroup:
            raise ValueError("give cluster_identifier or workgroup, not both")
        if self.iam:
            self._check_iam()
        elif given := [key for key in _IAM_KEYS if getattr(self, key)]:
            raise ValueError(f"{given[0]} needs `iam: true`")
        elif not self.user or self.password is None:
            raise ValueError("give user and password, or set `iam: true`")
        return self

    def _check_iam(self) -> None:
        if self.password:
            raise ValueError("give password or `iam: true`, not both")
        if not self.aws_name or not self.aws_region:
            raise ValueError(
                "with this host, iam needs region, and cluster_identifier or workgroup"
            )
        if bool(self.access_key_id) != bool(self.secret_access_key):
            raise ValueError("access_key_id and secret_access_key go together")
        if self.profile and self.access_key_id:
            raise ValueError("give profile or access_key_id, not both")
