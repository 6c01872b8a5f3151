"""The keys of a `postgres` source."""

from datetime import timedelta
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from collector.model.plugin import ConnectorSettings, SettingsPath, Span

DEFAULT_PORT = 5432
_EXAMPLE = "such as postgresql://lineage@db.example:5432/app"


class Address(NamedTuple):
    host: str
    port: int
    database: str

    @property
    def namespace(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host.lower()
        return f"postgres://{host}:{self.port}"


class PostgresSettings(ConnectorSettings):
    url: str
    password: SecretStr | None = None
    # Further databases of the same server.
    databases: tuple[str, ...] = ()
    logs: SettingsPath | None = None
    timeout: Span = Field(timedelta(minutes=5), gt=timedelta(0))

    @model_validator(mode="before")
    @classmethod
    def _password_apart(cls, keys: object) -> object:
        """Only a secret is struck from messages, so a password in the URL becomes one."""
        if not isinstance(keys, dict) or not isinstance(url := keys.get("url"), str):
            return keys
        try:
            parts = urlsplit(url.strip())
        except ValueError:
            return keys
        options = dict(parse_qsl(parts.query))
        password = options.pop("password", None) or unquote(parts.password or "")
        user = f"{parts.username}@" if parts.username else ""
        query = f"?{urlencode(options, quote_via=quote)}" if options else ""
        # SQLAlchemy's URLs name a driver, as in postgresql+psycopg.
        scheme, host = parts.scheme.partition("+")[0], parts.netloc.rpartition("@")[2]
        found = {"password": password} if password else {}
        return found | keys | {"url": f"{scheme}://{user}{host}{parts.path}{query}"}

    @field_validator("url")
    @classmethod
    def _names_one_database(cls, url: str) -> str:
        _address(url)
        return url

    @property
    def address(self) -> Address:
        return _address(self.url)

    @property
    def all_databases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.address.database, *self.databases)))


def _address(url: str) -> Address:
    try:
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query))
        port = int(options.get("port") or parts.port or DEFAULT_PORT)
    except ValueError:
        raise ValueError(f"must be a URL with one host and port, {_EXAMPLE}") from None
    host = options.get("host") or unquote(parts.hostname or "")
    database = options.get("dbname") or unquote(parts.path[1:])
    if parts.scheme not in ("postgresql", "postgres") or "@" in parts.path:
        raise ValueError(f"must be a PostgreSQL URL, {_EXAMPLE}")
    if not (host and database) or "," in host:
        raise ValueError(f"must name one host and a database, {_EXAMPLE}")
    # A path is the folder of a Unix socket.
    return Address("localhost" if host.startswith("/") else host, port, database)
