"""One session with Snowflake, opened when first needed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_fixed

from collector.model.plugin import ConnectorError, LoginError, WindowTooLarge
from connectors.snowflake.failures import (
    Cause,
    Rejected,
    Unsupported,
    cause_of,
    describe,
    refuses_login,
)
from connectors.snowflake.login import connect_arguments, load_driver
from connectors.snowflake.settings import SnowflakeSettings
from connectors.snowflake.sql import ACCOUNT_USAGE, spelled
from connectors.warehouse import NotGranted, Row

GOVERNANCE_VIEWER = "DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER"
OBJECT_VIEWER = "DATABASE ROLE SNOWFLAKE.OBJECT_VIEWER"
USAGE_VIEWER = "DATABASE ROLE SNOWFLAKE.USAGE_VIEWER"

_BATCH_ROWS = 500
_REFRESH_PAUSE_SECONDS = 1


class Query(NamedTuple):
    sql: str
    binds: Sequence[object] = ()
    # What goes between GRANT and TO ROLE to mend a refusal.
    needs: str | None = None
    # Columns that some releases lack. The SQL selects each as `column AS alias`.
    optional: Sequence[str] = ()
    # It can be asked in smaller parts: half a slice of time, or one schema.
    sliced: bool = False


def _may_be_refreshing(error: BaseException, query: Query) -> bool:
    """ACCOUNT_USAGE views vanish for a moment while they refresh, with the error of a grant."""
    return getattr(error, "errno", None) == 2003 and ACCOUNT_USAGE in query.sql


class Client:
    def __init__(self, settings: SnowflakeSettings) -> None:
        self._settings = settings
        self._connection: Any = None
        self._absent_columns: set[str] = set()

    def rows(self, query: Query) -> Iterator[Row]:
        """Streams the result, with column names in lower case."""
        cursor = self._start(query)
        try:
            names = [column[0].lower() for column in cursor.description]
            while batch := cursor.fetchmany(_BATCH_ROWS):
                for row in batch:
                    yield dict(zip(names, row, strict=True))
        except Exception as error:
            raise self._translate(error, query) from None
        finally:
            with suppress(Exception):
                cursor.close()

    def grant(self, privilege: str) -> str:
        role = self._settings.role or getattr(self._connection, "role", None)
        return f"GRANT {privilege} TO ROLE {spelled(role) if role else '<role>'};"

    def grants_on(self, privilege: str, kind: str, parts: Sequence[str]) -> str:
        """That of one object, with those that reach it."""
        needed = (
            f"{privilege} ON {kind} {spelled(*parts)}",
            f"USAGE ON SCHEMA {spelled(*parts[:2])}",
            f"USAGE ON DATABASE {spelled(parts[0])}",
        )
        return " ".join(map(self.grant, needed))

    def connect(self) -> Any:
        if self._connection is None:
            driver = load_driver()
            arguments = connect_arguments(self._settings, driver.__version__)
            try:
                self._connection = driver.connect(**arguments)
            except Exception as error:
                raise self._login_error(error) from None
            self._connection.telemetry_enabled = False
        return self._connection

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(Exception):
                connection.close()

    def _start(self, query: Query) -> Any:
        attempts = Retrying(
            retry=retry_if_exception(lambda error: _may_be_refreshing(error, query)),
            stop=stop_after_attempt(2),
            wait=wait_fixed(_REFRESH_PAUSE_SECONDS),
            reraise=True,
        )
        connection = self.connect()
        try:
            cursor = connection.cursor()
            attempts(cursor.execute, self._without_absent(query), list(query.binds) or None)
        except Exception as error:
            if self._finds_absent_column(error, query):
                return self._start(query)
            raise self._translate(error, query) from None
        return cursor

    def _without_absent(self, query: Query) -> str:
        sql = query.sql
        for column in self._absent_columns.intersection(query.optional):
            sql = sql.replace(f"{column} AS ", "NULL AS ")
        return sql

    def _finds_absent_column(self, error: Exception, query: Query) -> bool:
        named = set(re.findall(r"\w+", self._describe(error).upper()))
        absent = {column for column in query.optional if column.rpartition(".")[2] in named}
        is_news = not absent <= self._absent_columns
        self._absent_columns |= absent
        return is_news

    def _translate(self, error: Exception, query: Query) -> ConnectorError:
        message = self._describe(error)
        match cause_of(error):
            case Cause.NOT_GRANTED:
                return NotGranted(message, remedy=query.needs and self.grant(query.needs))
            case Cause.NO_WAREHOUSE:
                return ConnectorError(message, remedy=self._warehouse_remedy())
            case Cause.UNSUPPORTED:
                return Unsupported(message, remedy="this needs Snowflake's Enterprise edition")
            case Cause.TIMEOUT:
                remedy = "raise `timeout`, or use a larger warehouse"
                if query.sliced:
                    return WindowTooLarge(message, remedy=remedy)
                return ConnectorError(message, remedy=remedy)
            case Cause.TOO_MUCH_DATA:
                return WindowTooLarge(message)
            case Cause.SESSION_ENDED | Cause.TRANSPORT:
                self.close()
                return ConnectorError(message, transient=True)
            case Cause.OTHER:
                return Rejected(message)

    def _warehouse_remedy(self) -> str:
        if self._settings.warehouse is None:
            return f"set `warehouse`, and {self.grant('USAGE ON WAREHOUSE <warehouse>')}"
        return self.grant(f"USAGE ON WAREHOUSE {spelled(self._settings.warehouse)}")

    def _login_error(self, error: Exception) -> LoginError:
        if refuses_login(error):
            remedy = "check `account`, `user`, `role` and the credential, which may have expired"
            return LoginError(f"the login was refused: {self._describe(error)}", remedy=remedy)
        return LoginError(
            f"Snowflake cannot be reached: {self._describe(error)}",
            remedy="check `account`, `host` and the network",
            transient=True,
        )

    def _describe(self, error: Exception) -> str:
        secrets = (self._settings.token, self._settings.password)
        return describe(error, [secret.get_secret_value().strip() for secret in secrets if secret])
