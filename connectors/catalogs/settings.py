"""The keys that every catalog's source has."""

import re
from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from collector.model.plugin import ConnectorSettings, SettingsPath, Span
from connectors.checks import require_tls

HEADER_VALUE = r"[!-~]+"


def _address(text: str) -> str:
    url = urlsplit(text if "://" in text else f"https://{text}")
    is_host = re.fullmatch(r"[a-z0-9.:_-]+", url.hostname or "") and url.port != 0
    is_plain = re.fullmatch(HEADER_VALUE, text) and not (url.query or url.fragment)
    if url.scheme not in ("http", "https") or not is_host or not is_plain or "@" in url.netloc:
        raise ValueError("must be an address such as https://host, without a login or a query")
    require_tls(url)
    return f"{url.scheme}://{url.netloc.lower()}{url.path.rstrip('/')}"


def _token(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not re.fullmatch(HEADER_VALUE, text):
        raise ValueError("is empty, or holds a space or another character that no token has")
    return SecretStr(text)


Address = Annotated[str, AfterValidator(_address)]
Token = Annotated[SecretStr, AfterValidator(_token)]


class CatalogSettings(ConnectorSettings):
    url: Address
    namespaces: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    pair_all: bool = False
    page_size: int = Field(100, ge=1, le=1000)
    timeout: Span = Field(timedelta(minutes=1), gt=timedelta(0))
    deadline: Span = Field(timedelta(hours=4), gt=timedelta(0))
    retries: int = Field(4, ge=0, le=20)
    retry_wait: Span = timedelta(seconds=1)
    ca_file: SettingsPath | None = None

    def needs_one_of(self, *logins: tuple[str, ...]) -> None:
        """Each login is the keys that go together."""
        given = {key for login in logins for key in login if getattr(self, key) is not None}
        if given not in map(set, logins):
            raise ValueError("give " + ", or else ".join(" and ".join(keys) for keys in logins))
