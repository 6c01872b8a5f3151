"""The stored namespace behind the ways in which people and tools write one."""

import re
from collections.abc import Mapping

from collector.dialects import Dialect, dialect_of
from collector.model.names import AssetKind, AssetName
from collector.model.urls import without_login
from collector.store.db import Db
from collector.store.merge.catalog import namespace_aliases
from collector.store.merge.interning import namespace_dialects

_AROUND_A_HOST = re.compile(r"^https?://|(?:\.snowflakecomputing\.com)?(?::443)?/*$")
_QUERY_STRING = re.compile(r"(?<=.)\?[^/?=]*=.*", re.DOTALL)


class Namespaces:
    def __init__(self, db: Db, configured: Mapping[str, str] | None = None) -> None:
        """`configured` has the settings' aliases, which the store learns only at a sync."""
        self._aliases = namespace_aliases(db) | dict(configured or {})
        self._by_key = {_match_key(alias): name for alias, name in sorted(self._aliases.items())}
        self._dialects = namespace_dialects(db)

    def known(self, given: str) -> str | None:
        return self._aliases.get(given) or self._by_key.get(_match_key(given))

    def meant(self, given: str) -> str:
        """A source's namespace, or else the usual spelling of a new one."""
        given = given.strip()
        if known := self.known(given):
            return known
        scheme, _, host = given.partition("://")
        if scheme == "spark" and (known := self.known(f"databricks://{host}")):
            return known
        return _usual(given)

    def dialect(self, namespace: str) -> Dialect | None:
        return self._dialects.get(namespace) or dialect_of(namespace)

    def of_dialect(self, dialect: Dialect) -> list[str]:
        return sorted({name for name in self._aliases.values() if self.dialect(name) is dialect})

    def homes(self, dialect: Dialect) -> list[str]:
        """The namespaces that a name may be in, when it gives a dialect but no account."""
        return self.of_dialect(dialect) or [dialect.default_namespace]


def _usual(namespace: str) -> str:
    dialect = dialect_of(namespace)
    if dialect is None or dialect.interop.many_servers:
        return namespace
    if dialect.interop.global_names:
        return dialect.default_namespace
    host = _AROUND_A_HOST.sub("", namespace.lower().partition("://")[2])
    return f"{dialect.schemes[0]}://{host}" if host else dialect.default_namespace


def _match_key(namespace: str) -> str:
    usual = _usual(namespace).lower().rstrip("/")
    dialect = dialect_of(usual)
    if dialect and dialect.interop.many_servers:
        server = usual.partition(":")[2].removesuffix(f":{dialect.interop.default_port}")
        return f"{dialect.schemes[0]}:{server}"
    return (
        usual.replace("_", "-") if dialect and dialect.interop.underscores_match_dashes else usual
    )


def bare_uri(uri: str) -> str:
    """Without a login, or a query string, which may hold a signature."""
    uri = without_login(uri)
    return _QUERY_STRING.sub("", uri) if "=" in uri else uri


def without_secrets(name: AssetName) -> AssetName:
    is_path = name.is_location or AssetName("", name.namespace).implied_kind is AssetKind.PATH
    return AssetName(bare_uri(name.name) if is_path else name.name, bare_uri(name.namespace))
