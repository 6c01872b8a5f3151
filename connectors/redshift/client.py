"""Connections through AWS's driver, one for each database, and what their errors mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from collector.model.plugin import ConnectorError, LoginError, Window, WindowTooLarge
from connectors.checks import import_driver
from connectors.markers import OWN_COMMENT, OWN_TAG
from connectors.redshift.settings import RedshiftSettings
from connectors.warehouse import PAGE_ROWS, NotGranted, Row, UnknownColumn, first_line, quoted

# The socket waits a little longer than the server, which then cancels the query itself.
_GRACE_SECONDS = 5

_NOT_GRANTED, _NO_RELATION, _NO_COLUMN, _CANCELLED = "42501", "42P01", "42703", "57014"
# By SQLSTATE class: connection, conflict, lack of resources, shutdown.
_PASSING = ("08", "40", "53", "57")
_LOGIN_REMEDY = "check host, port, database and the credentials, and that the network lets you in"


class Query(NamedTuple):
    relation: str
    sql: str
    # Text columns, spelled as in `sql`, that some versions lack. They are then read as NULL.
    optional: Sequence[str] = ()
    # None: the database of the settings.
    database: str | None = None
    # It reads a slice of history, so a shorter slice may meet the deadline.
    sliced: bool = False


def timestamp(at: datetime) -> str:
    return f"CAST('{at.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}' AS timestamp)"


def within(column: str, window: Window) -> str:
    return f"{column} >= {timestamp(window.start)} AND {column} < {timestamp(window.end)}"


def numbers(values: Iterable[int]) -> str:
    return f"({', '.join(str(int(value)) for value in values)})"


class Client:
    def __init__(self, settings: RedshiftSettings) -> None:
        self._settings = settings
        self._connections: dict[str, Any] = {}
        self._absent_columns: set[tuple[str, str]] = set()

    @property
    def grantee(self) -> str:
        return quoted(self._settings.user or "<user>")

    def grant(self, relation: str) -> str:
        if relation.upper() == "SYS_TRANSACTION_HISTORY" or relation.startswith("pg_"):
            return f"GRANT SELECT ON {relation} TO {self.grantee};"
        return f"GRANT ROLE sys:monitor TO {self.grantee}; see `lineage init redshift --grants`"

    def user(self) -> str:
        """With IAM, the settings need not name it."""
        return str(self.rows(Query("pg_user", "SELECT current_user AS login"))[0]["login"])

    def rows(self, query: Query) -> list[Row]:
        """All at once, as the driver has no other way. Text is trimmed, and times are UTC."""
        sql = query.sql
        present = []
        for column in query.optional:
            if (query.relation, column) in self._absent_columns:
                sql = re.sub(rf"\b{re.escape(column)}\b", "CAST(NULL AS varchar)", sql)
            else:
                present.append(column)
        try:
            return self._run(query, sql)
        except UnknownColumn as error:
            for column in present:
                if re.search(rf"\b{column.rpartition('.')[2]}\b", str(error)):
                    self._absent_columns.add((query.relation, column))
                    return self.rows(query)
            raise

    def pages(self, query: Query, key: str) -> Iterator[list[Row]]:
        """In the order of a unique number. The query ends in a WHERE or HAVING clause."""
        after = ""
        while True:
            sql = f"{query.sql}{after} ORDER BY {key} LIMIT {PAGE_ROWS}"
            page = self.rows(query._replace(sql=sql))
            if page:
                after = f" AND {key} > {int(page[-1]['query_id'])}"
                yield page
            if len(page) < PAGE_ROWS:
                return

    def close(self) -> None:
        for database in list(self._connections):
            self._disconnect(database)

    def _run(self, query: Query, sql: str) -> list[Row]:
        database = query.database or self._settings.database
        if database not in self._connections:
            self._connections[database] = self._connect(database)
        try:
            cursor = self._connections[database].cursor()
            cursor.execute(f"{OWN_COMMENT} {sql}")
            names = [column[0].lower() for column in cursor.description]
            return [dict(zip(names, map(_value, row), strict=True)) for row in cursor.fetchall()]
        # A broken connection surfaces as whatever the driver's parser then trips on.
        except Exception as error:
            failure = self._failure(error, query)
            if failure.transient:
                self._disconnect(database)
            raise failure from None

    def _failure(self, error: Exception, query: Query) -> ConnectorError:
        code, message = _described(error)
        if code in (_NOT_GRANTED, _NO_RELATION):
            return NotGranted(message, remedy=self.grant(query.relation))
        if code == _NO_COLUMN:
            return UnknownColumn(message)
        if code == _CANCELLED:
            kind = WindowTooLarge if query.sliced else ConnectorError
            return kind(message, remedy="raise `timeout`, or the limit of the user's queue")
        return ConnectorError(message, transient=not code or code.startswith(_PASSING))

    def _connect(self, database: str) -> Any:
        driver = import_driver("redshift_connector", "redshift")
        deadline = self._settings.timeout // timedelta(milliseconds=1)
        try:
            connection = driver.connect(database=database, **connect_arguments(self._settings))
            connection.autocommit = True
            connection.cursor().execute(f"{OWN_COMMENT} SET statement_timeout TO {deadline}")
        # With IAM, the errors of boto3 come through as they are.
        except Exception as error:
            code, message = _described(error)
            message = f"cannot log in to {database} at {self._settings.host}: {message}"
            if code.startswith(_PASSING):
                raise ConnectorError(message, transient=True) from None
            if database != self._settings.database:
                raise ConnectorError(message, remedy="list the others in `databases`") from None
            raise LoginError(message, remedy=_LOGIN_REMEDY) from None
        return connection

    def _disconnect(self, database: str) -> None:
        with suppress(Exception):
            self._connections.pop(database).close()


def connect_arguments(settings: RedshiftSettings) -> dict[str, Any]:
    """The driver calls AWS, and looks for its credentials, only if `iam` is true."""
    arguments: dict[str, Any] = {
        "host": settings.host,
        "port": settings.port,
        "iam": settings.iam,
        "ssl": settings.sslmode != "disable",
        # Left to its default, the driver only warns of a certificate for another host.
        "sslmode": None if settings.sslmode == "disable" else settings.sslmode,
        "timeout": int(settings.timeout.total_seconds()) + _GRACE_SECONDS,
        "application_name": OWN_TAG,
    }
    if not settings.iam:
        password = settings.password and settings.password.get_secret_value()
        return arguments | {"user": settings.user, "password": password or ""}
    key, token = settings.secret_access_key, settings.session_token
    return arguments | {
        "db_user": settings.user,
        # Without a user, a cluster derives one from the IAM identity, as Serverless always does.
        "group_federation": not settings.user and not settings.is_serverless,
        "region": settings.aws_region,
        "is_serverless": settings.is_serverless,
        "serverless_work_group" if settings.is_serverless else "cluster_identifier": (
            settings.aws_name
        ),
        "profile": settings.profile,
        "access_key_id": settings.access_key_id,
        "secret_access_key": key and key.get_secret_value(),
        "session_token": token and token.get_secret_value(),
    }


def _described(error: Exception) -> tuple[str, str]:
    """The SQLSTATE, empty unless the server answered, and the message."""
    if error.args and isinstance(fields := error.args[0], dict):
        return fields.get("C", ""), first_line(fields.get("M", ""))
    return "", first_line(": ".join(map(str, error.args)) or type(error).__name__)


def _value(value: object) -> object:
    if isinstance(value, str):
        return value.rstrip(" ")
    if isinstance(value, datetime) and value.tzinfo is None:
        return value.replace(tzinfo=UTC)
    return value
