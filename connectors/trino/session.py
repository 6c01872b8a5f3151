"""Queries through Trino's own client. Its errors become a connector's."""

import math
from collections.abc import Iterator
from typing import Any

from collector.model.plugin import ConnectorError, InputError, LoginError
from connectors.checks import import_driver
from connectors.markers import OWN_TAG
from connectors.trino.settings import TrinoSettings
from connectors.warehouse import LONGEST_REQUEST_SECONDS, NotGranted, Row, first_line

_GRANT = "grant the user what `lineage init trino --grants` lists, in Trino's access control"
_LOGIN = "check `user`, and `password` or `access_token`"
_PASSING_STATUSES = ("429", "500", "502", "503", "504")
_PASSING_ERRORS = ("SERVER_STARTING_UP", "SERVER_SHUTTING_DOWN", "NO_NODES_AVAILABLE")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Session:
    def __init__(self, settings: TrinoSettings) -> None:
        self._settings = settings
        self._connection: Any = None
        self._has_answered = False

    def rows(self, sql: str) -> Iterator[Row]:
        driver, requests = import_driver("trino", "trino"), import_driver("requests", "trino")
        self._connection = self._connection or self._connect(driver)
        cursor, errors = self._connection.cursor(), driver.exceptions
        try:
            cursor.execute(sql)
            self._has_answered = True
            names = [column[0] for column in cursor.description]
            for values in iter(cursor.fetchone, None):
                yield dict(zip(names, values, strict=True))
        except errors.TrinoQueryError as error:
            raise _of_query(error) from None
        except (errors.Error, errors.HttpError, requests.RequestException, ValueError) as error:
            raise self._of_request(first_line(error)) from None

    def _connect(self, driver: Any) -> Any:
        settings, auth = self._settings, None
        if settings.ca_file and not settings.ca_file.is_file():
            raise InputError(f"ca_file: {settings.ca_file} does not exist")
        if settings.password:
            auth = driver.auth.BasicAuthentication(
                settings.user, settings.password.get_secret_value()
            )
        elif settings.access_token:
            auth = driver.auth.JWTAuthentication(settings.access_token.get_secret_value().strip())
        seconds = settings.timeout.total_seconds()
        return driver.dbapi.connect(
            settings.url,
            user=settings.user,
            auth=auth,
            # The settings allow that on loopback alone.
            allow_insecure_auth=True,
            verify=str(settings.ca_file) if settings.ca_file else True,
            source=OWN_TAG,
            timezone="UTC",
            session_properties={"query_max_run_time": f"{math.ceil(seconds)}s"},
            request_timeout=min(seconds, LONGEST_REQUEST_SECONDS),
            # Retries are the sync's.
            max_attempts=1,
            # Spooled results would be fetched from object storage.
            encoding=None,
        )

    def _of_request(self, message: str) -> ConnectorError:
        """The driver gives an HTTP status only in its message, as `error 401: …`."""
        status = message[6:9] if message.startswith("error ") else ""
        if status in ("401", "403"):
            return LoginError(f"Trino refused the login (HTTP {status})", remedy=_LOGIN)
        if self._has_answered or status in _PASSING_STATUSES:
            return ConnectorError(f"the request to Trino failed: {message}", transient=True)
        return LoginError(
            f"no Trino answers at {self._settings.url}: {message}",
            remedy="check `url`, and `ca_file` if the certificate is a private one",
        )

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _of_query(error: Any) -> ConnectorError:
    message = f"{error.error_name}: {first_line(error.message)}"
    if error.error_name == "PERMISSION_DENIED":
        return NotGranted(message, remedy=_GRANT)
    if error.error_name == "EXCEEDED_TIME_LIMIT":
        return ConnectorError(message, remedy="raise `timeout`, or list fewer `catalogs`")
    is_passing = error.error_name in _PASSING_ERRORS or error.error_type == "INSUFFICIENT_RESOURCES"
    return ConnectorError(message, transient=is_passing)
