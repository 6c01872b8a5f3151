"""Every setting of the core. A connector's own keys are checked by its plugin."""

import os
import re
from datetime import timedelta
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    StringConstraints,
    model_validator,
)

from collector.model.connector import SettingsPath, Span
from collector.model.records import Origin
from collector.settings.schedule import parse_schedule

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Namespace = Annotated[str, StringConstraints(min_length=1, max_length=500)]
_Item = TypeVar("_Item")


def _with_unit(value: object) -> object:
    if re.fullmatch(r"[\d.]+", str(value)):
        if not str(value).strip("0."):
            return 0
        raise ValueError(f"needs a unit, such as {value}d or {value}h")
    return value


# Someone who writes `sightings: 90` means days, and would lose them after 90 seconds.
_LongSpan = Annotated[Span, BeforeValidator(_with_unit)]
_OneOrMore = Annotated[
    tuple[_Item, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
# A bare number gets the message of any other wrong schedule.
_Schedule = Annotated[str, BeforeValidator(str)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True
    )


class SourceSettings(Section):
    """Keys that every source has. The others belong to its connector."""

    model_config = ConfigDict(extra="allow")

    type: str
    enabled: bool = True
    schedule: _Schedule = "1h"
    schedule_timezone: str = "UTC"
    jitter: Span = timedelta(0)
    namespace: Namespace | None = None
    aliases: _OneOrMore[Namespace] = ()
    include: _OneOrMore[str] = ()
    exclude: _OneOrMore[str] = ()
    scratch_tables: _OneOrMore[str] = ()
    not_scratch_tables: _OneOrMore[str] = ()
    reads: bool = True
    # By the id of a BigQuery connection: `source`, or `source.database`.
    external_queries: dict[str, str] = Field(default_factory=dict)
    lookback: _LongSpan = timedelta(days=30)
    overlap: _LongSpan | None = None
    slice: Annotated[_LongSpan, Field(ge=timedelta(minutes=1))] | None = None
    attempts: int = Field(default=4, ge=1, le=20)
    backoff: Span = timedelta(seconds=1)

    @model_validator(mode="after")
    def _schedule_is_readable(self) -> Self:
        if {"schedule", "schedule_timezone"} & self.model_fields_set:
            parse_schedule(self.schedule, self.schedule_timezone)
        return self

    @property
    def connector_keys(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 4)


class Parsing(Section):
    workers: int = Field(default_factory=_usable_cores, ge=1, le=256)
    timeout: Annotated[Span, Field(gt=timedelta(0))] = timedelta(seconds=30)
    memory_mb: int = Field(default=1024, ge=64)
    dask: str | None = None


class Retention(Section):
    sightings: _LongSpan = timedelta(days=90)
    runs: _LongSpan = timedelta(days=90)
    reads: _LongSpan = timedelta(days=400)
    problems: _LongSpan = timedelta(days=30)
    # By default, as long as the longest of its sightings, runs and problems.
    syncs: _LongSpan | None = None
    temp_tables: _LongSpan = timedelta(days=7)


class Server(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    allowed_hosts: _OneOrMore[str] = ()
    memory_mb: int = Field(default=1024, ge=512)


class Daemon(Section):
    grace: Span = timedelta(seconds=25)
    lease: Annotated[Span, Field(ge=timedelta(seconds=1))] = timedelta(seconds=30)
    retry: Annotated[Span, Field(gt=timedelta(0))] = timedelta(seconds=15)
    stall: Annotated[Span, Field(gt=timedelta(0))] = timedelta(hours=2)


class ForwardTarget(Section):
    """An OpenLineage endpoint that lineage is sent to."""

    url: SecretStr
    token: SecretStr | None = None
    headers: dict[Annotated[str, StringConstraints(pattern=r"^[\w-]+$")], SecretStr] = {}
    enabled: bool = True
    schedule: _Schedule = "5m"
    schedule_timezone: str = "UTC"
    # Events and catalogs are left out, because they may have come from this very tool.
    origins: _OneOrMore[Origin] = (Origin.COLLECTED, Origin.CODE, Origin.MANAGED, Origin.MANUAL)
    skip: _OneOrMore[str] = ()
    # By namespace or scheme. A single word is for the tables of every warehouse.
    case: Annotated[
        dict[str, Literal["keep", "lower", "upper"]],
        BeforeValidator(lambda value: {"*": value} if isinstance(value, str) else value),
    ] = {}
    namespaces: dict[str, Namespace] = {}
    compress: bool = False
    ca_file: SettingsPath | None = None
    timeout: Annotated[Span, Field(gt=timedelta(0))] = timedelta(seconds=30)
    attempts: int = Field(default=4, ge=1, le=20)
    backoff: Span = timedelta(seconds=1)

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not _is_web_address(self.url.get_secret_value()):
            raise ValueError("url: expected an address such as http://marquez:5000")
        sent = (self.token, *self.headers.values())
        if not all(re.fullmatch("[ -~]*", each.get_secret_value()) for each in sent if each):
            raise ValueError("a token or a header may hold only printable ASCII")
        parse_schedule(self.schedule, self.schedule_timezone)
        return self


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


class Settings(Section):
    store: str = Field(default="sqlite:///lineage.db", repr=False)
    keep_literals: bool = False
    sources: dict[Name, SourceSettings] = {}
    parsing: Parsing = Field(default_factory=Parsing)
    retention: Retention = Field(default_factory=Retention)
    server: Server = Field(default_factory=Server)
    daemon: Daemon = Field(default_factory=Daemon)
    # Left as written, for `forward_target`: only a command that forwards needs their secrets.
    forward: dict[Name, dict[str, Any]] = Field(default={}, repr=False)
    # Likewise, for `explanation_settings`.
    explanations: dict[str, Any] = Field(default={}, repr=False)
    # Where relative paths start. Set by the loader, to the settings file's folder.
    base_dir: str = Field(default="", exclude=True)

    def listening_at(self, host: str | None, port: int | None) -> Self:
        """With `--host` and `--port`, where they are given."""
        own = self.server
        address = {"host": host or own.host, "port": own.port if port is None else port}
        return self.model_copy(update={"server": own.model_copy(update=address)})
