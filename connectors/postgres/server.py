"""Read-only connections to the server, one for each database."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from collector.model.plugin import ConnectorError, LoginError
from connectors.checks import import_driver
from connectors.markers import OWN_TAG
from connectors.postgres.settings import PostgresSettings
from connectors.warehouse import LONGEST_REQUEST_SECONDS, NotGranted, Row, first_line

if TYPE_CHECKING:
    from psycopg import Connection

_NOT_GRANTED = "42501"
# With no schema on the path, the server writes every name in a definition in full.
_PREPARE = """
SELECT pg_catalog.set_config('search_path', '', false),
       pg_catalog.set_config('statement_timeout', '{milliseconds}', false),
       pg_catalog.set_config('default_transaction_read_only', 'on', false)"""
_LOGIN_REMEDY = "check url and password, the role's CONNECT grant, and the server's pg_hba.conf"


class Server:
    def __init__(self, settings: PostgresSettings) -> None:
        self.settings = settings
        self._connections: dict[str, Connection[Row]] = {}

    def rows(self, sql: str, database: str | None = None) -> list[Row]:
        """From the URL's database, unless another is named."""
        database = database or self.settings.address.database
        with self._errors(database):
            return self._connection(database).execute(f"/* {OWN_TAG} */ {sql}").fetchall()

    def each_database(self, sql: str) -> Iterator[tuple[str, Row]]:
        for database in self.settings.all_databases:
            yield from ((database, row) for row in self.rows(sql, database))

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def _connection(self, database: str) -> "Connection[Row]":
        if database not in self._connections:
            connection = self._connections[database] = self._connect(database)
            milliseconds = math.ceil(self.settings.timeout.total_seconds() * 1000)
            connection.execute(f"/* {OWN_TAG} */ {_PREPARE.format(milliseconds=milliseconds)}")
        return self._connections[database]

    def _connect(self, database: str) -> "Connection[Row]":
        driver, settings = import_driver("psycopg", "postgres"), self.settings
        seconds = min(settings.timeout.total_seconds(), LONGEST_REQUEST_SECONDS)
        # Kerberos would look for a ticket and its server, so the URL has to ask for it.
        options: dict[str, Any] = {"connect_timeout": math.ceil(seconds), "gssencmode": "disable"}
        try:
            options |= driver.conninfo.conninfo_to_dict(settings.url)
            options |= {"dbname": database, "port": settings.address.port}
            options |= {"application_name": OWN_TAG, "client_encoding": "utf8"}
            if settings.password:
                options["password"] = settings.password.get_secret_value()
            connection: Connection[Row] = driver.connect(
                autocommit=True, prepare_threshold=None, row_factory=driver.rows.dict_row, **options
            )
        except driver.Error as error:
            message = f"cannot connect to {database}: {first_line(error)}"
            if "too many" in message or "the database system is" in message:
                raise ConnectorError(message, transient=True) from None
            raise LoginError(message, remedy=_LOGIN_REMEDY) from None
        return connection

    @contextmanager
    def _errors(self, database: str) -> Iterator[None]:
        driver = import_driver("psycopg", "postgres")
        try:
            yield
        except driver.Error as error:
            if error.sqlstate == _NOT_GRANTED:
                remedy = "GRANT it to this role, as in `lineage init postgres --grants`"
                raise NotGranted(first_line(error), remedy=remedy) from None
            if connection := self._connections.pop(database, None):
                connection.close()
            # XX000 is what a read of the catalog gets when an object is dropped under it.
            passes = isinstance(error, driver.OperationalError) or error.sqlstate == "XX000"
            is_setup = error.sqlstate == "55000"
            raise ConnectorError(first_line(error), transient=passes and not is_setup) from None
