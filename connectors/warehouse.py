"""What the warehouse connectors have in common. Retries and halving are the sync's."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

from collector.model.plugin import (
    AssetName,
    ConnectorError,
    InputError,
    LoginError,
    Record,
    Snapshot,
    Statement,
)
from connectors.markers import Markers

# By column name, in lower case.
Row: TypeAlias = dict[str, Any]
Struct: TypeAlias = Mapping[str, Any]

PAGE_ROWS = 10_000
# The deadline of one request, among the many that a long query takes.
LONGEST_REQUEST_SECONDS = 60.0
_LONGEST_MESSAGE = 500
_T = TypeVar("_T")


class NotGranted(ConnectorError):
    """The object is missing, or may not be seen. Warehouses seldom say which."""


class UnknownColumn(ConnectorError):
    """The relation lacks a column that the query names."""


def concerns_one_query(error: ConnectorError) -> bool:
    """Whether other queries may still work, and asking this one again would not help."""
    return not error.transient and not isinstance(error, LoginError | InputError)


def attempt(query: Callable[..., _T], *arguments: object) -> _T | ConnectorError:
    """The result, or else the failure if it concerns only this query. Any other is raised."""
    try:
        return query(*arguments)
    except ConnectorError as error:
        if concerns_one_query(error):
            return error
        raise


def quoted(*parts: str, quote: str = '"') -> str:
    """An identifier for stored names, whatever they hold."""
    return ".".join(quote + part.replace(quote, quote * 2) + quote for part in parts)


def literal(text: str) -> str:
    """A string, for a warehouse in which a backslash escapes."""
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def read_whole(
    relation: str, read: Callable[..., Iterable[Record]], *arguments: object
) -> Snapshot:
    """For a relation that has no time of last change, so that every read is of all of it."""
    return Snapshot(relation, lambda _since: read(*arguments))


def struct(value: object) -> Struct:
    return value if isinstance(value, Mapping) else {}


def string_map(value: object) -> dict[str, str]:
    """Labels or tags, from a map or from a list of keys and values."""
    pairs: Iterable[tuple[object, object]] = struct(value).items()
    if isinstance(value, list | tuple):
        pairs = map(_key_and_value, value)
    return {str(key): "" if item is None else str(item) for key, item in pairs if key}


def _key_and_value(entry: object) -> tuple[object, object]:
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return entry[0], entry[1]
    return struct(entry).get("key"), struct(entry).get("value")


def pauses(seconds: float, *, longest: float) -> Iterator[float]:
    """Yields the seconds left: at once, and then after ever longer pauses, until none are."""
    end, pause = time.monotonic() + seconds, longest / 50
    yield seconds
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(2 * pause, longest)
        yield end - time.monotonic()


def first_line(message: object) -> str:
    """The rest of a warehouse's message may quote the query, or be a stack trace."""
    return str(message).strip().partition("\n")[0][:_LONGEST_MESSAGE]


class Dashboards:
    """Describes each dashboard once, however often it reads. `markers` reads a row's own."""

    def __init__(self, markers: Callable[[Row], Markers]) -> None:
        self._markers = markers
        self._seen: set[AssetName | None] = set()

    def beside(self, record: Record, row: Row) -> Iterator[Record]:
        """The record, after the label and address of the dashboard that it feeds, if any."""
        if type(record) is Statement and record.target_kind and record.target not in self._seen:
            self._seen.add(record.target)
            asset = self._markers(row).dashboard_asset()
            if asset and (asset.label or asset.url):
                yield asset
        yield record
