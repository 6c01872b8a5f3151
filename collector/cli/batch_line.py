"""Reads and writes one line of `parse --batch`."""

import json
from typing import Any

import orjson

from collector.dialects import DIALECTS
from collector.model.problems import Problem

_LISTS = (
    "table_edges",
    "column_edges",
    "indirect_edges",
    "in_table_edges",
    "column_details",
    "field_edges",
    "file_edges",
)
# Files that were joined have a byte order mark at each seam.
_MARK = "\ufeff".encode()


class BadLine(Exception):
    """The message says what is wrong, and quotes nothing of the line."""


def read_request(line: bytes) -> dict[str, Any]:
    request = _decoded(line)
    _check(request)
    return request


def unanswered(identifier: object, problem: Problem) -> dict[str, Any]:
    problems = [{"code": str(problem.code), "message": problem.message}]
    return {"id": identifier, **{key: [] for key in _LISTS}, "problems": problems}


def failed(line: bytes, problem: Problem) -> bytes:
    """The answer to a line that has no lineage, with its id if that can be read."""
    try:
        identifier = _decoded(line.decode(errors="replace").encode()).get("id")
    except BadLine:
        identifier = None
    return as_line(unanswered(identifier, problem))


def as_line(result: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:
        return json.dumps(result).encode() + b"\n"


def is_blank(line: bytes) -> bool:
    rest = line.removeprefix(_MARK)
    return not rest or rest.isspace()


def _decoded(line: bytes) -> dict[str, Any]:
    if is_blank(line):
        raise BadLine("the line is blank")
    line = line.removeprefix(_MARK)
    try:
        request = orjson.loads(line)
        # An id of over 64 bits would come back rounded.
        if isinstance(request, dict) and isinstance(request.get("id"), float):
            request = _leniently(line)
    except orjson.JSONDecodeError:
        request = _leniently(line)
    if not isinstance(request, dict):
        raise BadLine("expected a JSON object with the keys sql and dialect")
    return request


def _leniently(line: bytes) -> object:
    """Also takes what Python's own encoder writes: NaN, and halves of surrogate pairs."""
    try:
        return json.loads(line.decode())
    except UnicodeDecodeError as error:
        raise BadLine(f"byte {error.start + 1} is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise BadLine(f"not JSON: {error.msg} (column {error.colno})") from None
    except (ValueError, RecursionError):
        raise BadLine("the JSON is nested too deeply or holds too long a number") from None


def _check(request: dict[str, Any]) -> None:
    if not isinstance(request.get("sql"), str):
        raise BadLine("sql must be a string" if "sql" in request else "sql is missing")
    dialect = request.get("dialect")
    if not isinstance(dialect, str) or dialect.lower() not in DIALECTS:
        raise BadLine(f"dialect must be one of {', '.join(DIALECTS)}")
    request["dialect"] = dialect.lower()
    for key in ("database", "schema"):
        if not isinstance(request.get(key), str | None):
            raise BadLine(f"{key} must be a string")
    if (tables := request.get("tables")) is not None and not _is_catalog(tables):
        raise BadLine(
            "tables must map each table's name to a list of column names, "
            "or to an object from column name to type"
        )


def _is_catalog(tables: object) -> bool:
    if (
        not isinstance(tables, dict)
        or "" in tables
        or not {*map(type, tables.values())} <= {list, dict}
    ):
        return False
    try:
        # Joining checks the type of every name far faster than a loop does.
        "".join(map("".join, tables.values()))
        typed = (columns for columns in tables.values() if type(columns) is dict)
        "".join(kind for columns in typed for kind in columns.values() if kind is not None)
    except TypeError:
        return False
    return True
