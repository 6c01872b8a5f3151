"""The endpoint that puts insights into plain language."""

import re
from datetime import timedelta
from typing import Annotated, Self

from pydantic import AnyHttpUrl, ConfigDict, Field, SecretStr, model_validator

from collector.model.connector import Span
from collector.model.urls import is_loopback
from collector.settings.schema import Section


class Explanations(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    url: AnyHttpUrl | None = Field(default=None, repr=False)
    model: str = ""
    api_key: SecretStr = SecretStr("")
    timeout: Annotated[Span, Field(gt=timedelta(0))] = timedelta(seconds=20)
    send_sql: bool = False
    allow_http: bool = False

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.url is None:
            return self
        if not self.model:
            raise ValueError("model is required with url")
        if self.url.username or self.url.password:
            raise ValueError("url may not hold a login; use api_key")
        if self.url.scheme == "http" and not (self.is_local or self.allow_http):
            raise ValueError(
                "url: plain http to another machine exposes the key and the lineage; "
                "use https, or set allow_http: true"
            )
        if not re.fullmatch("[!-~]*", self.key):
            raise ValueError("api_key may hold only printable ASCII, without spaces")
        return self

    @property
    def key(self) -> str:
        return self.api_key.get_secret_value().strip()

    @property
    def is_local(self) -> bool:
        return is_loopback(((self.url and self.url.host) or "").strip("[]"))
