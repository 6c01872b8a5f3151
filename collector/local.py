"""Lineage from Python, with no server: `parse` reads SQL, and `open_store` asks a store."""

import atexit
import json
import os
import pickle
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypedDict, cast

import httpx

from collector.cli.batch_line import BadLine, read_request, unanswered
from collector.client import ApiError, Client
from collector.model.errors import LineageError
from collector.model.problems import Problem, ProblemCode
from collector.settings.load import load_settings
from collector.settings.schema import Settings
from collector.workers.pool import Limits, Pool
from collector.workers.workers import Imported

__all__ = ["ApiError", "ParseResult", "open_store", "parse"]


class _ColumnDetail(TypedDict):
    source: str
    target: str
    transformation: str
    expression: str | None
    renamed: bool


class _Problem(TypedDict):
    code: str
    message: str


class ParseResult(TypedDict):
    """A line of `lineage parse --batch`. An edge is `[source, target]`, and an indirect one is
    `[column, target table, use]`. `problems` names whatever was left out."""

    id: None
    table_edges: list[list[str]]
    column_edges: list[list[str]]
    field_edges: list[list[str]]
    file_edges: list[list[str]]
    indirect_edges: list[list[str]]
    in_table_edges: list[list[str]]
    column_details: list[_ColumnDetail]
    problems: list[_Problem]


def parse(
    sql: str,
    dialect: str,
    *,
    database: str | None = None,
    schema: str | None = None,
    tables: Mapping[str, Iterable[str] | Mapping[str, str]] | None = None,
) -> ParseResult:
    """The lineage of one or more statements of one session.

    `database` and `schema` complete short names, and `tables` gives each known table's columns.
    The SQL is read in a worker process, within the limits of the `parsing` settings. Whatever
    cannot be read is among the result's `problems`, as is a wrong argument.
    """
    given = {"sql": sql, "dialect": dialect, "database": database, "schema": schema}
    result: Any
    try:
        request = read_request(json.dumps(given | {"tables": tables}, default=_plain).encode())
    except BadLine as error:
        result = Problem(ProblemCode.BAD_INPUT, str(error))
    else:
        parsing = load_settings().parsing
        pool = _pool(Limits(parsing.timeout.total_seconds(), parsing.memory_mb), os.getpid())
        result = pickle.loads(*pool.run(Imported("collector.cli.batch_work:lineage_of"), [request]))
    return cast(ParseResult, unanswered(None, result) if isinstance(result, Problem) else result)


def _plain(value: object) -> object:
    """For collections that JSON does not know, such as the columns of a DataFrame."""
    if isinstance(value, Mapping):
        return dict(value)
    # No argument may be false, so the request's own check says what was expected instead.
    return list(value) if isinstance(value, Iterable) else False


@cache
def _pool(limits: Limits, process_id: int) -> Pool:
    """Workers are slow to start, so they stay. A forked process must not share its parent's."""
    pool = Pool(limits)
    atexit.register(lambda: pool.close() if os.getpid() == process_id else None)
    return pool


def open_store(
    url: str | os.PathLike[str] | None = None, *, config: str | os.PathLike[str] | None = None
) -> Client:
    """A client that reads the store itself. Close it, or use it in a `with` block.

    `url` is a store's address or the path of a SQLite file. Without it, the store is the one that
    the `lineage` command would use, with the settings file `config`. It must exist.
    """
    from collector.api.problem_objects import problem_of

    is_path = url is not None and "://" not in os.fspath(url)
    address = url and "sqlite:///" * is_path + os.fspath(url)
    try:
        return _LocalClient(load_settings(Path(config) if config else None, address or None))
    except LineageError as error:
        problem = problem_of(error)
        raise ApiError(problem["status"], problem) from None


class _LocalClient(Client):
    """The API's own routes answer, so replies and errors are the same as a server's."""

    def __init__(self, settings: Settings) -> None:
        from collector.api.app import create_app
        from collector.api.gate import PREFIX
        from collector.api.in_process import InProcess
        from collector.graph.permissions.access import own_access
        from collector.store.store import Store

        self._store = Store(settings.store, create=False)
        try:
            app = create_app(self._store, settings=settings, access=own_access("python"))
        except BaseException:
            self._store.close()
            raise
        # The app is never busy with other callers, so there is nothing to wait for.
        self._timeout = 0
        self._http = httpx.Client(base_url=f"http://localhost{PREFIX}", transport=InProcess(app))

    def close(self) -> None:
        super().close()
        self._store.close()
