"""The edge from a remote table or file to the foreign table that shows it."""

from collections.abc import Iterator

from collector.model.plugin import (
    AssetName,
    ColumnFlow,
    NativeLineage,
    Problem,
    ProblemCode,
    Record,
    Transformation,
    Unreadable,
    Write,
)
from connectors.checks import is_loopback
from connectors.postgres import queries
from connectors.postgres.catalog import name_of, options_of
from connectors.postgres.server import Server
from connectors.postgres.settings import DEFAULT_PORT, Address
from connectors.postgres.sql import POSTGRES
from connectors.warehouse import Row

_OWN_PORT = "SELECT current_setting('port') AS port"


def read_foreign_tables(server: Server) -> Iterator[Record]:
    own_port = int(server.rows(_OWN_PORT)[0]["port"])
    for database, row in server.each_database(queries.LIST_FOREIGN_TABLES):
        local, file = name_of(database, row), options_of(row["options"]).get("filename", "")
        if row["handler"] == "file_fdw_handler" and file.startswith("/"):
            yield NativeLineage(local.name, (Write(local, (AssetName(f"file://{file}"),)),))
        elif remote := _remote_table(row, server.settings.address, own_port):
            yield NativeLineage(local.name, (Write(local, (remote,), _columns(row, remote)),))
        else:
            message = (
                f"the foreign server {row['server']} names no PostgreSQL host and dbname, "
                "so the remote table is not known; declare its edge"
            )
            yield Unreadable(Problem(ProblemCode.UNRESOLVED_NAME, message), local.name)


def _remote_table(row: Row, own: Address, own_port: int) -> AssetName | None:
    table, server = options_of(row["options"]), options_of(row["server_options"])
    host = server.get("host") or server.get("hostaddr") or "localhost"
    port = server.get("port") or str(DEFAULT_PORT)
    is_named = "dbname" in server and port.isdecimal() and "," not in host
    if row["handler"] != "postgres_fdw_handler" or not is_named or "service" in server:
        return None
    schema, name = table.get("schema_name", row["schema"]), table.get("table_name", row["name"])
    remote = POSTGRES.table(server["dbname"], schema, name)
    if host.startswith("/") or is_loopback(host):
        # That is the server's own machine, not the collector's.
        host, port = own.host, str(own.port) if int(port) == own_port else port
    namespace = Address(host, int(port), "").namespace
    return remote if namespace == own.namespace else remote._replace(namespace=namespace)


def _columns(row: Row, remote: AssetName) -> tuple[ColumnFlow, ...]:
    return tuple(
        ColumnFlow(
            remote, options_of(options).get("column_name", name), name, Transformation.IDENTITY
        )
        for name, options in row["columns"] or ()
    )
