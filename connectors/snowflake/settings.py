"""The keys of a source with `type: snowflake`."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from collector.model.plugin import SNOWFLAKE, ConnectorSettings, SettingsPath, Span
from connectors.checks import is_loopback

_IDENTIFIER = r'(?:[A-Za-z_][A-Za-z0-9_$]{0,254}|"(?:[^"\x00-\x1f]|""){1,255}")'
_HOST = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


def _stored_name(text: str) -> str:
    if not re.fullmatch(_IDENTIFIER, text):
        raise ValueError("is not a Snowflake name; put double quotes round one with other signs")
    return SNOWFLAKE.parts(SNOWFLAKE.parse(text))[0]


def _full_name(text: str) -> str:
    if not re.fullmatch(rf"{_IDENTIFIER}(?:\.{_IDENTIFIER}){{2}}", text):
        raise ValueError("must be a name of the form database.schema.table")
    return text


def _account(text: str) -> str:
    if not _HOST.fullmatch(text) or ".snowflakecomputing." in text.lower():
        raise ValueError("must be an account identifier such as myorg-myaccount, not an address")
    return text


def _host(text: str) -> str:
    if not _HOST.fullmatch(text):
        raise ValueError("must be a host name alone; `protocol` and `port` are keys of their own")
    return text


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _switch(value: object) -> object:
    return ({} if value else None) if isinstance(value, bool) else value


# Written as in SQL, and held as Snowflake stores it.
Name = Annotated[str, AfterValidator(_stored_name)]
Deadline = Annotated[Span, Field(ge=timedelta(seconds=1), le=timedelta(days=1))]
Authenticator = Literal["snowflake_jwt", "programmatic_access_token", "oauth", "snowflake"]
Part = Literal[
    "columns",
    "functions",
    "procedures",
    "views",
    "materialized_views",
    "dynamic_tables",
    "stages",
    "pipes",
    "copy_history",
    "tasks",
    "streams",
    "query_history",
    "access_history",
    "object_dependencies",
    "tags",
    "comments",
]

# The first authenticator of each credential is its default.
_AUTHENTICATORS: dict[str, tuple[Authenticator, ...]] = {
    "private_key": ("snowflake_jwt",),
    "private_key_file": ("snowflake_jwt",),
    "token": ("programmatic_access_token", "oauth"),
    "password": ("snowflake",),
}


class GetLineageSettings(ConnectorSettings):
    # Empty: the tables written most recently.
    tables: tuple[Annotated[str, AfterValidator(_full_name)], ...] = ()
    columns: bool = False
    max_calls: int = Field(100, ge=1)


class SnowflakeSettings(ConnectorSettings):
    account: Annotated[str, AfterValidator(_account)]
    user: str = Field(min_length=1)
    role: Name | None = None
    warehouse: Name | None = None

    private_key: SecretStr | None = None
    private_key_file: SettingsPath | None = None
    private_key_passphrase: SecretStr | None = None
    token: SecretStr | None = None
    password: SecretStr | None = None
    authenticator: Annotated[Authenticator | None, BeforeValidator(_lower)] = None

    host: Annotated[str, AfterValidator(_host)] | None = None
    port: int | None = Field(None, ge=1, le=65535)
    protocol: Literal["https", "http"] = "https"
    timeout: Deadline = timedelta(minutes=10)
    login_timeout: Deadline = timedelta(seconds=30)

    reads: bool = True
    account_usage: bool = True
    databases: tuple[Name, ...] = ()
    skip: frozenset[Part] = frozenset()
    full_catalog_every: Annotated[Span, Field(gt=timedelta(0))] = timedelta(days=1)
    quoted_identifiers_ignore_case: bool = False
    get_lineage: Annotated[GetLineageSettings | None, BeforeValidator(_switch)] = None

    @property
    def login_method(self) -> Authenticator:
        return self.authenticator or _AUTHENTICATORS[self._credentials()[0]][0]

    def _credentials(self) -> list[str]:
        return [key for key in _AUTHENTICATORS if getattr(self, key)]

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        given = self._credentials()
        if len(given) != 1:
            found = f"; found {' and '.join(given)}" if given else ""
            raise ValueError(f"give one of private_key_file, private_key, token or password{found}")
        if self.login_method not in _AUTHENTICATORS[given[0]]:
            raise ValueError(f"authenticator {self.authenticator} does not take {given[0]}")
        if self.private_key_passphrase and self.login_method != "snowflake_jwt":
            raise ValueError("private_key_passphrase needs private_key_file or private_key")
        if self.protocol == "http" and not is_loopback(self.host):
            raise ValueError("protocol http is allowed only with a loopback host")
        return self
