"""The records of jsonlog and csvlog files, in time order through rotation."""

import csv
import heapq
import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

import orjson

from collector.model.plugin import (
    DAMAGED_GZIP,
    ConnectorError,
    Problem,
    ProblemCode,
    Unreadable,
    unzipped,
)
from connectors.postgres.log.times import log_time

_TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)? [\w+:-]+"
_SESSION = r"[0-9a-f]{8,9}\.[0-9a-f]+"
_CSV_START = re.compile(rf'"?{_TIME}"?,(?:[^\n]*?,)?"?{_SESSION}"?,"?\d+"?,')
_JSON_START = re.compile(rf'\{{(?=.*"session_id": ?"{_SESSION}")(?=.*"timestamp": ?"{_TIME}")')
_CUT_ERROR = re.compile(rf"\b({_SESSION})\b.*?\b(?:ERROR|FATAL)\b")
_HEAD_CHARACTERS = 1 << 16
# The fields of `Entry` after its time, as jsonlog names them and where csvlog has them.
_FIELDS = {
    "session_id": 5,
    "line_num": 6,
    "user": 1,
    "dbname": 2,
    "vxid": 9,
    "error_severity": 11,
    "state_code": 12,
    "message": 13,
    "detail": 14,
    "context": 18,
    "statement": 19,
    "cursor_position": 20,
    "ps": 7,
    "application_name": 22,
}
_CSV_FIELDS = itemgetter(0, 8, *_FIELDS.values())
_JSON_KEYS = ("timestamp", "session_start", *_FIELDS)
_FEWEST_CSV_FIELDS = 23
_REMEMBERED_RECORDS = 20_000


class Entry(NamedTuple):
    """One record of the log. What it lacks is empty."""

    at: datetime
    session: str
    line: str
    user: str
    database: str
    # The virtual transaction id, such as 3/17. It ends in /0 between transactions.
    vxid: str
    severity: str
    state: str
    message: str
    detail: str
    context: str
    # The SQL that an error is about, and the place in it.
    statement: str
    position: str
    command: str
    application: str


class HalfWritten(NamedTuple):
    """A file's last record, which the server is still writing."""

    # Its session, if enough of it is there to show that it is an error.
    failing_session: str | None


Item: TypeAlias = Entry | HalfWritten | Unreadable


def is_log(head: str) -> bool:
    """Whether a file that starts so is a jsonlog or csvlog. Its first lines may be cut off."""
    return any(_JSON_START.match(line) or _CSV_START.match(line) for line in head.splitlines()[:20])


class LogFile(NamedTuple):
    path: Path
    changed_at: datetime


def find_logs(given: Path) -> list[LogFile]:
    """The logs among a folder's files, told by their content."""
    with _readable(given):
        paths = [given] if given.is_file() else sorted(given.iterdir())
    found = []
    for path in filter(Path.is_file, paths):
        with _readable(path, may_be_gone=True), _opened(path) as stream:
            if is_log(stream.read(_HEAD_CHARACTERS)):
                found.append(LogFile(path, datetime.fromtimestamp(path.stat().st_mtime, UTC)))
    return found


def read_logs(paths: Iterable[Path]) -> Iterator[Item]:
    """Each record once, though the server may write both formats, and a file may be copied."""
    recent: set[tuple[object, ...]] = set()
    older: set[tuple[object, ...]] = set()
    for item in _merged(paths):
        if type(item) is Entry:
            key = item[:3]
            if key in recent or key in older:
                continue
            recent.add(key)
            if len(recent) > _REMEMBERED_RECORDS:
                recent, older = set(), recent
        yield item


def _merged(paths: Iterable[Path]) -> Iterator[Item]:
    """Names say nothing of order, as with postgresql-Mon. A file is opened when its time comes."""
    never = datetime.min.replace(tzinfo=UTC)
    starts = [(first_time(path) or never, path) for path in paths]
    numbers = count()
    heap: list[tuple[datetime, int, Item | None, Iterator[Item]]] = [
        (at, next(numbers), None, read_file(path)) for at, path in sorted(starts)
    ]
    while heap:
        at, number, item, rest = heapq.heappop(heap)
        if item is not None:
            yield item
        for item in rest:
            at = item.at if type(item) is Entry else at
            if heap and (at, number) > heap[0][:2]:
                heapq.heappush(heap, (at, number, item, rest))
                break
            yield item


def first_time(path: Path) -> datetime | None:
    return next((item.at for item in read_file(path) if type(item) is Entry), None)


def read_file(path: Path) -> Iterator[Item]:
    with _readable(path, may_be_gone=True), _opened(path) as stream:
        is_json = any(_JSON_START.match(line) for line in islice(stream, 20))
        stream.seek(0)
        for number, text in enumerate(stream, 1) if is_json else _csv_records(stream):
            if text.isspace():
                continue
            try:
                yield _entry(_json_fields(text) if is_json else _csv_fields(text))
            except (ValueError, OverflowError, csv.Error) as error:
                if text.endswith(("\n", "\r")) and (is_json or not text.count('"') % 2):
                    problem = Problem(ProblemCode.BAD_INPUT, f"it is no log record: {error}")
                    yield Unreadable(problem, f"{path.absolute()}, line {number}")
                else:
                    failing = _CUT_ERROR.search(text)
                    yield HalfWritten(failing and failing[1])


def _csv_records(stream: IO[str]) -> Iterator[tuple[int, str]]:
    """A record goes on while a quote is open, unless it was cut off and another one starts."""
    held: list[str] = []
    first, quotes = 0, 0
    for number, line in enumerate(stream, 1):
        if held and _CSV_START.match(line) and re.search(r'(?<!")"[^",\r\n]', line):
            yield first, "".join(held) + '"\n'
            held, quotes = [], 0
        first = first if held else number
        held.append(line)
        quotes += line.count('"')
        if not quotes % 2:
            yield first, "".join(held)
            held, quotes = [], 0
    if held:
        yield first, "".join(held)


def _csv_fields(text: str) -> Sequence[str]:
    if len(text) > csv.field_size_limit():
        csv.field_size_limit(sys.maxsize)
    fields = next(csv.reader([text], strict=True))
    if len(fields) < _FEWEST_CSV_FIELDS:
        raise ValueError(f"it has {len(fields)} fields")
    found: Sequence[str] = _CSV_FIELDS(fields)
    return found


def _json_fields(text: str) -> Sequence[str]:
    try:
        record = orjson.loads(text)
        return [str(record.get(key) or "") for key in _JSON_KEYS]
    except (orjson.JSONDecodeError, AttributeError):
        raise ValueError("it is not a JSON object") from None


def _entry(fields: Sequence[str]) -> Entry:
    if not re.fullmatch(_SESSION, fields[2]):
        raise ValueError("it has no session id")
    if not re.fullmatch(_TIME, fields[0]):
        raise ValueError("it has no time")
    return Entry._make((log_time(fields[0], fields[2], fields[1]), *fields[2:]))


@contextmanager
def _opened(path: Path) -> Iterator[IO[str]]:
    with (
        path.open("rb") as raw,
        io.TextIOWrapper(unzipped(raw), "utf-8-sig", "replace", "") as stream,
    ):
        yield stream


@contextmanager
def _readable(path: Path, *, may_be_gone: bool = False) -> Iterator[None]:
    """Rotation may remove a file at any time."""
    try:
        yield
    except DAMAGED_GZIP:
        message = f"{path}: the gzip data is damaged, or is still being written"
        raise ConnectorError(message, transient=True) from None
    except OSError as error:
        if not (may_be_gone and isinstance(error, FileNotFoundError)):
            raise ConnectorError(
                f"{path} cannot be read: {error.strerror}",
                remedy="mount the server's log_directory there, and grant this user read access "
                "to it: log_file_mode = 0640, and membership of the server's group",
            ) from None
