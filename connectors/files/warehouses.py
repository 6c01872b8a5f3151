"""Cleans an exported row into what each warehouse's connector would have fetched."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from collector.model.plugin import (
    DIALECTS,
    AssetKind,
    AssetName,
    Dialect,
    Ignored,
    NativeLineage,
    Record,
    RunStatus,
    Statement,
)
from connectors.bigquery import rows as bigquery
from connectors.databricks import rows as databricks
from connectors.files import headings
from connectors.files.rows import BadRow, Fields, squash, whole_number, word
from connectors.files.structs import labels, nested, table_struct
from connectors.markers import Markers, read_markers
from connectors.postgres.log import export as postgres
from connectors.redshift import rows as redshift
from connectors.snowflake import rows as snowflake
from connectors.trino import events as trino
from connectors.warehouse import Row

_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
# Most ids, and no spelling of NULL.
_PLAIN_ID = re.compile(r"(?![nN])[\w-]+", re.ASCII).fullmatch
_STATUSES = {
    None: "SUCCE(SS|SSFUL|EDED)|FINISHED|DONE|COMPLETED?|OK",
    "RUNNING": "RUNNING|QUEUED|BLOCKED|PENDING|STARTED|COMPIL(ING|ED)|RESUMINGWAREHOUSE"
    "|PLANNING|RETURNING",
    "CANCELED": "CANCELL?(ED|ING)|ABORT(ED|ING)|STOPPED",
    "FAILED": "FAIL(URE|ED)?(WITH(ERROR|INCIDENT))?|INCIDENT|ERROR|TIMEDOUT",
}
_FAILURES: dict[object, RunStatus] = {"FAILED": RunStatus.FAILED, "CANCELED": RunStatus.CANCELLED}


@lru_cache(maxsize=64)
def _status(value: object) -> str | None:
    text = word(value)
    if text is None:
        return None
    for status, spellings in _STATUSES.items():
        if re.fullmatch(spellings, squash(text).upper()):
            return status
    shown = repr(text) if re.fullmatch("[A-Z_]{1,30}", text) else "the value"
    raise BadRow(f"{shown} is not a status, such as SUCCESS or FAILED")


@lru_cache(maxsize=256)
def _keyword(value: object) -> str | None:
    text = word(value)
    return text and text.upper().replace(" ", "_")


def _identifier(value: object) -> str | None:
    """A spreadsheet rounds a long number to 1.23457E+15, which many rows then share."""
    if type(value) is int:
        return str(value)
    if type(value) is str and _PLAIN_ID(value):
        return value
    text = whole_number(value)
    return None if text and "+" in text and _ROUNDED.fullmatch(text) else text


def _tag(value: object) -> str | None:
    return orjson.dumps(value).decode() if isinstance(value, dict | list) else word(value)


def _error(value: object) -> Any:
    found = nested("error_result", value)
    return found if found is None or isinstance(found, dict) else {"message": str(found)}


_name = lru_cache(maxsize=4096)(word)

_IDS = ("query", "statement", "job", "parent_job", "session", "workspace", "transaction", "user")
_STRUCTS = ("referenced_tables", "referenced_logical_views", "session_info", "query_source")
_CLEANERS: dict[str, Callable[[object], Any]] = {
    **{f"{of}_id": _identifier for of in _IDS},
    **dict.fromkeys(("execution_status", "state"), _status),
    **dict.fromkeys(("query_type", "statement_type", "job_type", "query_dialect"), _keyword),
    **dict.fromkeys(("user_name", "user_email", "executed_by", "error_message"), _name),
    **dict.fromkeys(("database_name", "catalog_name", "project_id", "schema_name"), _name),
    **{field: partial(nested, field) for field in (*_STRUCTS, "compute")},
    **{field: partial(labels, field) for field in ("labels", "query_tags")},
    "destination_table": partial(table_struct, "destination_table"),
    "error_code": whole_number,
    "error_result": _error,
    "query_tag": _tag,
}


def clean(row: Row) -> None:
    for field, value in row.items():
        if cleaner := _CLEANERS.get(field):
            try:
                row[field] = cleaner(value)
            except TypeError:
                raise BadRow(f"{field} is a list or an object, not text") from None


def _with_status(row: Row) -> Row:
    """Without a status column, an error is the only sign of failure."""
    failed = row.get("error_message") or row.get("error_code") not in (None, "0")
    if failed and "execution_status" not in row:
        row["execution_status"] = "FAILED"
    return row


def _bigquery(row: Row) -> Statement | NativeLineage | Ignored:
    state, error = row.get("state"), dict(row.get("error_result") or {})
    if state in ("FAILED", "CANCELED"):
        error["reason"] = error.get("reason") or ("stopped" if state == "CANCELED" else "failed")
        row["state"] = None
    row["error_result"] = {
        key: word(value)
        for key, value in {"message": row.get("error_message"), **error}.items()
        if key in ("reason", "message")
    }
    row["session_id"] = row.get("session_id") or _session_of(row.pop("session_info", None))
    return bigquery.history_record(row)


def _session_of(info: object) -> str | None:
    return word(info.get("session_id") if isinstance(info, dict) else info)


def _plain(row: Row) -> Statement | Ignored:
    get, markers = _with_status(row).get, _plain_markers(row)
    status = get("execution_status")
    if status == "RUNNING":
        return Ignored("unfinished")
    return Statement(
        *(row["query_id"], row["query_text"], get("end_time")),
        *(get("database_name"), get("schema_name"), get("session_id"), get("user_name")),
        status=_FAILURES.get(status, RunStatus.SUCCEEDED),
        error=get("error_message") if status else None,
        job=markers.job,
        run_id=markers.run_id,
        target=markers.dashboard,
        target_kind=markers.dashboard and AssetKind.DASHBOARD,
        reader=markers.reader,
        is_use=markers.is_use,
    )


def _plain_markers(row: Row) -> Markers:
    return read_markers(row.get("query_text") or "", row.get("query_tag"))


class EventFormat(NamedTuple):
    """A JSON object for each query. `matches` is given the keys that a file's objects have."""

    keys: tuple[str, ...]
    matches: Callable[[Collection[str]], bool]
    records: Callable[[Row], Iterable[Record]]


class LogFormat(NamedTuple):
    """A server's own files. `read` takes the default schema, and notes each partition's parent."""

    matches: Callable[[Path], bool]
    read: Callable[[Sequence[Path], str | None, dict[AssetName, AssetName]], Iterable[Record]]


@dataclass(frozen=True)
class Layout:
    """How one relation spells query history. `id`, `text` and `database` name its fields."""

    id: str
    text: str
    database: str
    fields: Fields
    record: Callable[[Row], Statement | NativeLineage | Ignored]
    markers: Callable[[Row], Markers]
    # A script is a job with a child job for each statement, and is a session of its own.
    has_child_jobs: bool = False
    # What the warehouse writes in place of such a relation.
    events: EventFormat | None = None
    logs: LogFormat | None = None


PLAIN_LAYOUT = Layout(
    *("query_id", "query_text", "database_name"),
    Fields(headings.PLAIN_HISTORY),
    _plain,
    _plain_markers,
)
_LAYOUTS = {
    "SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY": Layout(
        *("query_id", "query_text", "database_name"),
        Fields(headings.SNOWFLAKE_HISTORY),
        lambda row: snowflake.history_record(_with_status(row)),
        snowflake.statement_markers,
    ),
    "INFORMATION_SCHEMA.JOBS": Layout(
        *("job_id", "query", "project_id"),
        Fields(headings.BIGQUERY_HISTORY),
        _bigquery,
        bigquery.job_markers,
        has_child_jobs=True,
    ),
    "system.query.history": Layout(
        *("statement_id", "statement_text", "catalog_name"),
        Fields(headings.DATABRICKS_HISTORY),
        lambda row: databricks.history_record(_with_status(row)),
        databricks.statement_markers,
    ),
    redshift.QUERY_HISTORY: Layout(
        *("query_id", "query_text", "database_name"),
        Fields(headings.REDSHIFT_HISTORY),
        lambda row: redshift.history_record(_with_status(row)),
        redshift.statement_markers,
    ),
    "server log": replace(PLAIN_LAYOUT, logs=LogFormat(postgres.is_export, postgres.read_export)),
    "query events": replace(
        PLAIN_LAYOUT, events=EventFormat(trino.KEYS, trino.looks_like_event, trino.event_records)
    ),
}


def layout_of(dialect: Dialect) -> Layout:
    interop = dialect.interop
    return _LAYOUTS.get(interop.history_format or interop.history_relation, PLAIN_LAYOUT)


def dialect_of_events(keys: Collection[str]) -> Dialect | None:
    """That of the warehouse whose events have these keys."""
    formats = ((dialect, layout_of(dialect).events) for dialect in DIALECTS.values())
    return next((dialect for dialect, events in formats if events and events.matches(keys)), None)
