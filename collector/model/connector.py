"""The protocol between the collector and its plugins."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol, TypeAlias, runtime_checkable

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

from collector.model.records import Notice, Origin, Record
from collector.model.times import parse_span

ENTRY_POINT_GROUP = "lineage.connectors"


class Window(NamedTuple):
    """From `start` up to, and without, `end`. Both are in UTC."""

    start: datetime
    end: datetime


class Stored:
    """The lineage that earlier reads of a snapshot gave, for a feed that is dear to read again.

    An id is a definition's name, or the `id` and `part` of native lineage joined.
    """

    def __init__(self, has: Callable[[str], bool] = lambda _id: False) -> None:
        self.has = has
        self.kept: set[str] = set()
        # Set by a feed that could read only a part. Nothing is then withdrawn.
        self.keeps_all = False

    def keep(self, id_: str) -> bool:
        """Whether there is such lineage. If so it stays current, though this read leaves it out."""
        if found := self.has(id_):
            self.kept.add(id_)
        return found


def record_id(place: str) -> str:
    """A place without its line: `load.sql:12` and `history.csv, line 3` are in those files."""
    return re.sub(r"(?::|, line )\d+$", "", place)


class Files(NamedTuple):
    """The files that a feed reads, so that a sync can leave out those that it has read before."""

    # By each file's id, a text that changes with its content and with how it is read, or None.
    versions: Mapping[str, str | None]
    # The records of the files with these ids.
    read: Callable[[Sequence[str]], Iterable[Record]]
    # What there is to say however few files are read.
    notices: Callable[[], Iterable[Notice]] = tuple


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A relation read whole: a catalog, the current definitions, another tool's lineage.

    `read` gets the time at which its last complete read began, or None. A feed that uses it to
    leave out what is unchanged sets `partial`, so that silence is not taken as withdrawal.
    Or it gives `update`, which a sync calls in place of `read`, and which says what to keep.

    A partial feed may give `covers`. It tells whether this read looked at a place (a record's id
    or an `Unreadable.where`) or found it gone. Problems and code there are then out of date.
    The place of a tag or description is its asset's name.
    """

    relation: str
    read: Callable[[datetime | None], Iterable[Record]]
    partial: bool = False
    origin: Origin = Origin.COLLECTED
    update: Callable[[datetime | None, Stored], Iterable[Record]] | None = None
    covers: Callable[[str], bool] | None = None
    # Nothing is there, so it is read only by a source that has read it before, to withdraw that.
    is_gone: bool = False
    # False if a read costs too much for `lineage check` to take a sample.
    sampled: bool = True
    # It lists the warehouse's own tags, so that a column which it leaves out lacks them.
    warehouse_tags: bool = False
    files: Files | None = None


@dataclass(frozen=True, slots=True)
class History:
    """A relation of executions, read in time slices from a cursor. Rows come in any order."""

    relation: str
    read: Callable[[Window], Iterable[Record]]
    # How late a row may appear. Each sync reads this far behind its cursor again.
    delay: timedelta = timedelta(hours=1)
    retention: timedelta | None = None
    slice: timedelta = timedelta(days=1)
    origin: Origin = Origin.COLLECTED
    # False if it leaves out plain reads, so that its silence does not show a table to be unused.
    reads: bool = True
    # Set if it misses executions: why, and what to do. It is not read while events are posted.
    lossy: str | None = None


@dataclass(frozen=True, slots=True)
class Export:
    """Executions that cannot be asked for by time, such as a file's. Rows come in any order."""

    relation: str
    read: Callable[[], Iterable[Record]]
    origin: Origin = Origin.COLLECTED
    # As for a snapshot, about the `where` of rows that were unreadable.
    covers: Callable[[str], bool] | None = None
    files: Files | None = None


Feed: TypeAlias = Snapshot | History | Export


class Check(NamedTuple):
    """One thing that `lineage check` tried. `remedy` is the GRANT or setting that mends it."""

    subject: str
    ok: bool
    detail: str = ""
    remedy: str | None = None


class ConnectorError(Exception):
    """A feed could not be read. The others go on. The message never holds a credential."""

    def __init__(self, message: str, *, remedy: str | None = None, transient: bool = False):
        super().__init__(message)
        self.remedy = remedy
        # Sync reads the slice again, with backoff, after a transient error.
        self.transient = transient


class LoginError(ConnectorError):
    """The system cannot be reached or refuses the login, so no feed can be read."""


class WindowTooLarge(ConnectorError):
    """The slice timed out or was too big. Sync halves it and tries again."""


class InputError(ConnectorError):
    """A setting or a file that the user gave is wrong. The message names the place and cause."""


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    base = (info.context or {}).get("base_dir")
    try:
        return Path(base or "") / path.expanduser()
    except RuntimeError:
        raise ValueError("there is no such home folder") from None


# A relative path in the settings starts at the settings file's folder.
SettingsPath = Annotated[Path, AfterValidator(_beside_config)]


def _read_span(value: object) -> object:
    span = parse_span(value) if isinstance(value, str) else None
    return value if span is None else span


def _not_negative(span: timedelta) -> timedelta:
    if span < timedelta(0):
        raise ValueError("must not be negative")
    return span


# A length of time in the settings: 90s, 15m, 6h, 7d, 2w, or a number of seconds.
Span = Annotated[timedelta, BeforeValidator(_read_span), AfterValidator(_not_negative)]


class ConnectorSettings(BaseModel):
    """A plugin's own keys under `sources.<name>`. Declare secrets as `SecretStr`."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True
    )


class LinkedDatabase(NamedTuple):
    """A database of another source. Without a name, it is the one that that source connects to."""

    source: str
    database: str | None = None


@dataclass(frozen=True, slots=True)
class SourceInfo:
    """What the core needs to know about a source, as data."""

    # Shown on evidence.
    provider: str
    # The rules for its SQL and names: a key of `DIALECTS`, or None when it has no SQL.
    dialect: str | None = None
    # Used unless the settings give one. None: that of the one source with this dialect.
    namespace: str | None = None
    fold_quoted: bool = False
    # Namespaces for databases that belong elsewhere, such as a workspace's hive_metastore.
    database_namespaces: Mapping[str, str] = field(default_factory=dict)
    # The database that it connects to, where it reads only one.
    database: str | None = None
    # Databases, by their names here, whose tables are another source's own.
    linked_databases: Mapping[str, LinkedDatabase] = field(default_factory=dict)


class Connector(Protocol):
    """A class registered under `ENTRY_POINT_GROUP`. Building one does no I/O."""

    Settings: ClassVar[type[ConnectorSettings]]

    def __init__(self, settings: Any) -> None: ...

    @property
    def info(self) -> SourceInfo: ...

    def feeds(self) -> Iterable[Feed]:
        """Catalogs, definitions, history, then native lineage. Each is read before the next."""
        ...

    def check(self) -> Iterable[Check]: ...

    def close(self) -> None: ...


@runtime_checkable
class EventReader(Protocol):
    """A connector whose warehouse posts events to `/api/v1/sources/NAME/events`."""

    # The relation that evidence from the events names.
    event_relation: str

    def read_event(self, event: object) -> Iterable[Record]:
        """The records of one event's JSON. Does no I/O, and raises InputError for a wrong one."""
        ...
