"""Reads the relations by which Collibra says that one asset feeds another."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, Self
from uuid import UUID

from pydantic import Field, SecretStr, ValidationError, model_validator

from collector.model.plugin import DIALECTS, ConnectorError, Record
from connectors.catalogs.connector import CatalogConnector, Reader
from connectors.catalogs.http import Headers, Refused, paged
from connectors.catalogs.links import Links
from connectors.catalogs.names import Connection, End, Unnamed
from connectors.catalogs.replies import Shape, page_of, unreadable
from connectors.catalogs.settings import CatalogSettings, Token

# Data Element targets / sources Data Element.
_DATA_ELEMENTS = UUID("00000000-0000-0000-0000-000000007069")
_COLUMN = "(column)"


class CollibraSettings(CatalogSettings):
    user: str | None = None
    password: SecretStr | None = None
    client_id: str | None = None
    client_secret: Token | None = None
    token: Token | None = None
    relation_types: list[UUID] = Field([_DATA_ELEMENTS], min_length=1)
    page_size: int = Field(1000, ge=1, le=1000)

    @model_validator(mode="after")
    def _has_login(self) -> Self:
        self.needs_one_of(("user", "password"), ("client_id", "client_secret"), ("token",))
        return self


class _Page(Shape):
    results: list[Any]
    total: int | None = None
    next_cursor: str | None = None


class _RelationType(Shape):
    role: str


class _Asset(Shape):
    name: str


class _Relation(Shape):
    source: _Asset
    target: _Asset


class CollibraConnector(CatalogConnector[CollibraSettings]):
    Settings = CollibraSettings
    provider = "collibra"

    def log_in(self) -> Headers:
        settings = self.settings
        if settings.token:
            return {"Authorization": f"Bearer {settings.token.get_secret_value()}"}
        if settings.client_secret:
            url = f"{settings.url}/rest/oauth/v2/token"
            return self.http.oauth(url, settings.client_id, settings.client_secret)
        assert settings.password is not None
        login = f"{settings.user}:{settings.password.get_secret_value()}"
        return {"Authorization": f"Basic {b64encode(login.encode()).decode()}"}

    def readers(self) -> Mapping[str, Reader]:
        types = self.settings.relation_types
        return {f"relations/{type_}": partial(self._relations, type_) for type_ in types}

    def probe(self, relation: str) -> str | None:
        """Reads one page, because the first record needs them all."""
        self.http.start_deadline()
        type_ = UUID(relation.partition("/")[2])
        self._is_reversed(type_)
        return None if self._page(type_, None)[0] else "it is empty, or this account may not see it"

    def _is_reversed(self, type_: UUID) -> bool:
        """Asking also tells a wrong id from a type without relations."""
        try:
            reply = self.http.get(f"/rest/2.0/relationTypes/{type_}")
        except Refused as error:
            if error.status == 404:
                error.remedy = "check url and relation_types"
            raise
        return page_of(_RelationType, reply).role.lower() == "sources"

    def _page(self, type_: UUID, cursor: str | None) -> tuple[list[Any], str | None]:
        query = {"relationTypeId": str(type_), "limit": self.settings.page_size}
        page = page_of(_Page, self.http.get("/rest/2.0/relations", **query, cursor=cursor or ""))
        if not (cursor or page.next_cursor) and (page.total or 0) > len(page.results):
            raise ConnectorError(
                f"Collibra counts {page.total} relations, gave {len(page.results)}, "
                "and gave no cursor to the rest"
            )
        return page.results, page.next_cursor

    def _relations(self, type_: UUID) -> Iterator[Record]:
        """A table's relations make one record, so that its edges have one piece of evidence."""
        is_reversed, of_columns = self._is_reversed(type_), type_ == _DATA_ELEMENTS
        end_of = partial(self._end_of, is_column=of_columns)
        by_table: dict[str, Links[str]] = {}
        for item in paged(partial(self._page, type_)):
            try:
                relation = _Relation.model_validate(item)
            except ValidationError as error:
                yield unreadable(error, item.get("id") if isinstance(item, dict) else None)
                continue
            ends = relation.source.name, relation.target.name
            source, target = reversed(ends) if is_reversed else ends
            table = ">".join(_split(target, is_column=of_columns)[0]) or target
            if table not in by_table:
                by_table[table] = Links(table, end_of, pair_all=False)
            by_table[table].join([source], [target])
        yield from (links.record() for links in by_table.values())

    def _end_of(self, name: str, *, is_column: bool) -> End:
        parts, column = _split(name, is_column=is_column)
        if len(parts) < 2:
            raise Unnamed(f"{name} is not a full name such as connection>database>schema>table")
        # Collibra's names do not say what a connection leads to, unless its own name does.
        platform = next((known for known in DIALECTS if parts[0].lower().startswith(known)), "")
        return self.names.table(Connection(parts[0], platform), parts[1:], column)


def _split(name: str, *, is_column: bool) -> tuple[list[str], str | None]:
    parts = [part.strip() for part in name.split(">")]
    if is_column or name.endswith(_COLUMN):
        return parts[:-1], parts[-1].removesuffix(_COLUMN)
    return parts, None
