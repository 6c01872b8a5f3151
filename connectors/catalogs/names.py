"""A catalog's names, in the namespaces where our own assets lie."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from collector.model.plugin import (
    DIALECTS,
    AssetName,
    ConnectorError,
    Dialect,
    Problem,
    ProblemCode,
    dialect_of,
)

# Database, schema and table.
WHOLE_NAME = 3


class End(NamedTuple):
    """One end of an edge."""

    asset: AssetName
    column: str | None = None


class Connection(NamedTuple):
    """One system as the catalog knows it. `platform` is its kind, such as snowflake."""

    name: str
    platform: str = ""


class Unnamed(Exception):
    """A reference that gives no asset."""

    def __init__(self, message: str, code: str = ProblemCode.UNRESOLVED_NAME) -> None:
        super().__init__(message)
        self.problem = Problem(code, message)


def path(uri: str, column: str | None = None) -> End:
    return End(AssetName(uri).within(""), column)


class Names:
    """`lowered` says that the catalog puts names into lower case."""

    def __init__(self, provider: str, namespaces: Mapping[str, str], *, lowered: bool) -> None:
        self._provider = provider
        self._namespaces = {key.casefold(): value for key, value in namespaces.items()}
        self._lowered = lowered
        # Each warehouse's connections, and whether the settings place them.
        self._accounts: dict[str, dict[str, bool]] = {}
        # Connections that are not known to be a warehouse, and that the settings do not place.
        self.foreign: set[str] = set()
        # The catalog's own names of the tables that it has shown to be temporary.
        self.temporary: set[str] = set()

    def refuse_temporary(self, own_name: str, shown: str) -> None:
        if own_name in self.temporary:
            raise Unnamed(f"{shown} is temporary", ProblemCode.UNKNOWN_TEMP)

    def given(self, connection: Connection) -> str | None:
        """The namespace that the settings give it. A warehouse's name is its default one."""
        found = self._namespaces.get(connection.name.casefold())
        found = found or self._namespaces.get(connection.platform.casefold())
        return DIALECTS[found].default_namespace if found in DIALECTS else found

    def dialect(self, connection: Connection) -> Dialect | None:
        own = DIALECTS.get(connection.platform)
        by_platform = None if own and own.interop.many_servers else own
        return dialect_of(self.given(connection) or "") or by_platform

    def table(self, connection: Connection, parts: Sequence[str], column: str | None = None) -> End:
        if not parts or not all(parts) or column == "":
            raise Unnamed(f"a name in {connection.name} is empty, or has an empty part")
        dialect = self.dialect(connection)
        if dialect is None:
            return End(AssetName(".".join(parts), self._elsewhere(connection)), column)
        if len(parts) != WHOLE_NAME:
            name = ".".join(parts)
            raise Unnamed(f"{name} in {connection.name} is not a database, schema and table")
        name = dialect.table(*(self._stored(part, dialect) for part in parts)).name
        namespace = self._warehouse(connection, dialect)
        if (hive := dialect.interop.hive_database) and name.startswith(f"{hive}."):
            namespace = namespace.replace(f"{dialect.schemes[0]}://", "hive://")
        if column and dialect.quotes_keep_case:
            column = self._stored(column, dialect)
        return End(AssetName(name, namespace), column)

    def _stored(self, part: str, dialect: Dialect) -> str:
        return dialect.fold(part) if self._lowered and part.islower() else part

    def _elsewhere(self, connection: Connection) -> str:
        if given := self.given(connection):
            return given
        self.foreign.add(connection.name)
        return f"{self._provider}://{connection.name}"

    def _warehouse(self, connection: Connection, dialect: Dialect) -> str:
        given = self.given(connection)
        # A global name is the same table through any connection.
        if connection.platform == dialect.name and not dialect.interop.global_names:
            accounts = self._accounts.setdefault(dialect.name, {})
            accounts[connection.name] = given is not None
            if len(accounts) > 1 and not all(accounts.values()):
                unplaced = ", ".join(sorted(name for name, said in accounts.items() if not said))
                raise ConnectorError(
                    f"there are several {dialect.name} connections ({', '.join(sorted(accounts))}),"
                    " and tables of one could be taken for those of another",
                    remedy=f"under namespaces, give a namespace to {unplaced}",
                )
        return given or dialect.default_namespace
