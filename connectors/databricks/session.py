"""One connection to a SQL warehouse. Every statement has a deadline and is marked as ours."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from math import ceil
from typing import Any, TypeVar

from collector.model.plugin import ConnectorError, InputError, LoginError, WindowTooLarge
from connectors.checks import import_driver
from connectors.databricks.errors import TagsRefused, Unavailable, translate
from connectors.databricks.oauth import fetch_token
from connectors.databricks.objects import quoted
from connectors.databricks.queries import NEWER_COLUMNS
from connectors.databricks.settings import DatabricksSettings
from connectors.markers import OWN_COMMENT, OWN_TAG
from connectors.warehouse import (
    LONGEST_REQUEST_SECONDS,
    PAGE_ROWS,
    NotGranted,
    Row,
    UnknownColumn,
    pauses,
)

Parameters = Mapping[str, str | date]
_T = TypeVar("_T")

# Sync retries instead. The driver would wait a minute between attempts, and when it asks again
# for a first page that was lost, it takes the second page in its place without noticing.
_NO_RETRIES = {"_enable_v3_retries": False, "_retry_stop_after_attempts_count": 1}


class Session:
    def __init__(self, settings: DatabricksSettings) -> None:
        self._settings = settings
        self._deadline = settings.timeout.total_seconds()
        self._request_timeout = min(self._deadline, LONGEST_REQUEST_SECONDS)
        self._connection: Any = None
        self._principal = settings.client_id
        self._tags: dict[str, str | None] | None = {"app": OWN_TAG}
        self._columns: dict[str, frozenset[str] | None] = {}

    def query(
        self, sql: str, relations: Sequence[str], parameters: Parameters | None = None
    ) -> Iterator[Row]:
        """Streams the rows. When access is denied, the remedy grants `relations`."""
        try:
            yield from self._rows(sql, parameters or {})
        except NotGranted as error:
            error.remedy = self._grants(relations) if relations else None
            if "NOT_FOUND" in str(error) and error.remedy:
                error.remedy += " -- an account admin may have to enable the system schema first"
            raise

    def columns(self, relation: str) -> frozenset[str] | None:
        """Those of its newer columns that this account has; None if it cannot read `relation`."""
        if relation not in self._columns:
            wanted = NEWER_COLUMNS[relation]
            try:
                has_all = self._has(relation, wanted)
                found = (c for c in wanted if has_all or self._has(relation, [c]))
                self._columns[relation] = frozenset(found)
            except ConnectorError as error:
                if error.transient or isinstance(error, LoginError | InputError | WindowTooLarge):
                    raise
                # Its own feed reports the fault. The others go on without joining it.
                self._columns[relation] = None
        return self._columns[relation]

    def principal(self) -> str:
        if self._principal is None:
            [row] = self._rows("SELECT current_user() AS name", {})
            self._principal = str(row["name"])
        return self._principal

    def quoted_principal(self) -> str:
        return quoted(self.principal())

    def connect(self) -> None:
        if self._connection is None:
            self._connection = self._once_started(self._open)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(Exception):
                connection.close()

    def _has(self, relation: str, columns: Sequence[str]) -> bool:
        try:
            list(self._rows(f"SELECT {', '.join(columns)} FROM {relation} LIMIT 0", {}))
        except UnknownColumn:
            return False
        return True

    def _grants(self, relations: Sequence[str]) -> str:
        who, schema = self.quoted_principal(), relations[0].rpartition(".")[0]
        grants = ["USE CATALOG ON CATALOG system", f"USE SCHEMA ON SCHEMA {schema}"]
        grants += [f"SELECT ON TABLE {relation}" for relation in relations]
        return " ".join(f"GRANT {grant} TO {who};" for grant in grants)

    def _rows(self, sql: str, parameters: Parameters) -> Iterator[Row]:
        self.connect()
        cursor = self._connection.cursor(arraysize=PAGE_ROWS)
        try:
            with self._translated():
                try:
                    self._execute(cursor, sql, parameters)
                except TagsRefused:
                    self._tags = None
                    self._execute(cursor, sql, parameters)
                names = [column[0] for column in cursor.description]
                while page := cursor.fetchmany(PAGE_ROWS):
                    yield from (dict(zip(names, row, strict=True)) for row in page)
        finally:
            with suppress(Exception):
                cursor.close()

    def _execute(self, cursor: Any, sql: str, parameters: Parameters) -> None:
        with self._translated():
            self._once_started(lambda: self._submit(cursor, sql, parameters))
            self._wait(cursor)

    def _submit(self, cursor: Any, sql: str, parameters: Parameters) -> None:
        named = set(re.findall(r":(\w+)", sql))
        used = {name: value for name, value in parameters.items() if name in named}
        with self._translated():
            # Workspaces without query tags still keep a comment.
            cursor.execute_async(f"{OWN_COMMENT} {sql}", used or None, query_tags=self._tags)

    def _wait(self, cursor: Any) -> None:
        for _ in pauses(self._deadline, longest=1.0):
            if not cursor.is_query_pending():
                cursor.get_async_execution_result()
                return
        with suppress(Exception):
            cursor.cancel()
        raise WindowTooLarge("Databricks did not answer in time", remedy="raise timeout")

    def _once_started(self, call: Callable[[], _T]) -> _T:
        for _ in pauses(self._deadline, longest=15.0):
            with suppress(Unavailable):
                return call()
        raise LoginError("the SQL warehouse stayed unavailable (HTTP 503)", remedy="raise timeout")

    @contextmanager
    def _translated(self, *, logging_in: bool = False) -> Iterator[None]:
        try:
            yield
        except ConnectorError:
            raise
        # The driver lets errors of urllib3, Thrift and the socket through beside its own.
        except Exception as error:
            translated = translate(error, self._settings.host, logging_in=logging_in)
            if translated.transient and not isinstance(translated, Unavailable):
                self.close()
            raise translated from None

    def _open(self) -> Any:
        driver, settings = import_driver("databricks.sql", "databricks"), self._settings
        if settings.ca_file and not settings.ca_file.is_file():
            raise InputError(f"ca_file {settings.ca_file} is not a file")
        with self._translated(logging_in=True):
            return driver.connect(
                server_hostname=settings.host,
                http_path=settings.http_path,
                credentials_provider=lambda: self._headers,
                session_configuration={
                    "timezone": "UTC",
                    "STATEMENT_TIMEOUT": str(ceil(self._deadline)),
                },
                user_agent_entry=OWN_TAG,
                enable_telemetry=False,
                use_cloud_fetch=settings.use_cloud_fetch,
                _connection_uri=settings.server_hostname + settings.http_path,
                _tls_trusted_ca_file=settings.ca_file and str(settings.ca_file),
                _socket_timeout=self._request_timeout,
                _disable_pandas=True,
                **_NO_RETRIES,
            )

    def _headers(self) -> dict[str, str]:
        """The driver keeps the token, and calls again shortly before it expires."""
        given = self._settings.access_token
        token = given.get_secret_value() if given else None
        token = token or fetch_token(self._settings, self._request_timeout)
        return {"Authorization": f"Bearer {token}"}
