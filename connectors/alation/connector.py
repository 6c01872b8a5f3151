"""Reads the paths of Alation's dataflows."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

from pydantic import Field, RootModel, ValidationError, model_validator

from collector.model.plugin import DIALECTS, AssetName, Dialect, Notice, Record, key_of
from connectors.catalogs.connector import CatalogConnector, Reader
from connectors.catalogs.http import Headers, Reply, paged
from connectors.catalogs.links import Links
from connectors.catalogs.names import WHOLE_NAME, Connection, End, Unnamed, path
from connectors.catalogs.replies import Shape, page_of, unreadable
from connectors.catalogs.settings import HEADER_VALUE, CatalogSettings, Token

# A key is dotted, with double quotes around a part that holds a dot.
_KEY_RULES = Dialect("alation", "", (), '"', "kept")
_DATAFLOWS = "/integration/v2/dataflow/"
_SCHEME = re.compile(r"(?:jdbc:)?(\w+):")
# Alation's default for alation.api.catalog.limit.
_OBJECT_LIMIT = 1000


class AlationSettings(CatalogSettings):
    token: Token | None = None
    refresh_token: Token | None = None
    user_id: int | None = None

    @model_validator(mode="after")
    def _has_login(self) -> Self:
        self.needs_one_of(("token",), ("refresh_token", "user_id"))
        return self


class _Grant(Shape):
    api_access_token: str = Field(pattern=f"^{HEADER_VALUE}$")


class _Page(Shape):
    dataflow_objects: list[Any]
    paths: list[Any]


class _Object(NamedTuple):
    otype: str
    key: str


class _Step(Shape):
    otype: str
    key: str


class _Path(RootModel[list[list[_Step]]]):
    root: list[list[_Step]] = Field(min_length=2)


class _DataSource(Shape):
    id: str
    dbtype: str | None = None
    uri: str | None = None

    @property
    def platform(self) -> str:
        scheme = _SCHEME.match(self.uri or "")
        said = [(self.dbtype or "").lower(), scheme[1].lower() if scheme else ""]
        return next((name for name in said if name in DIALECTS), said[1] or said[0])


class AlationConnector(CatalogConnector[AlationSettings]):
    Settings = AlationSettings
    provider = "alation"
    lowers_names = True

    def log_in(self) -> Headers:
        settings = self.settings
        if settings.token:
            return {"Token": settings.token.get_secret_value()}
        assert settings.refresh_token
        grant = self.http.exchange(
            f"{settings.url}/integration/v1/createAPIAccessToken/",
            json={
                "refresh_token": settings.refresh_token.get_secret_value(),
                "user_id": settings.user_id,
            },
        )
        return {"Token": page_of(_Grant, grant).api_access_token}

    def readers(self) -> Mapping[str, Reader]:
        return {"dataflow": self._dataflows}

    def _get(self, first: str, link: str | None) -> Reply:
        if link:
            return self.http.follow(link)
        return self.http.get(first, limit=self.settings.page_size)

    def _dataflows(self) -> Iterator[Record]:
        def fetch(link: str | None) -> tuple[list[_Page], str | None]:
            reply = self._get(_DATAFLOWS, link)
            page = page_of(_Page, reply)
            return [page] if page.dataflow_objects or page.paths else [], _next_page(reply)

        sizes = []
        for page in paged(fetch):
            sizes.append(len(page.dataflow_objects))
            yield from self._records(page.paths)
        if sizes == [self.settings.page_size] or sum(sizes) == _OBJECT_LIMIT:
            yield Notice(
                "may_be_capped",
                f"Alation gave exactly {sum(sizes)} dataflows, so it may have held back more; "
                "raise page_size, and alation.api.catalog.limit on the server",
            )

    def _records(self, paths: list[Any]) -> Iterator[Record]:
        by_dataflow: dict[str, Links[_Object]] = {}
        for given in paths:
            try:
                segments = [
                    [_Object(step.otype.lower(), step.key) for step in segment]
                    for segment in _Path.model_validate(given).root
                ]
            except ValidationError as error:
                yield unreadable(error, "a dataflow's path")
                continue
            id_ = _id_of(segments)
            if id_ not in by_dataflow:
                by_dataflow[id_] = Links(id_, self._end_of, pair_all=self.settings.pair_all)
            _join(segments, by_dataflow[id_])
        yield from (links.record() for links in by_dataflow.values())

    def _end_of(self, reference: _Object) -> End:
        otype, key = reference
        if otype == "external" and "://" in key:
            return path(key)
        if otype not in ("table", "column", "attribute"):
            return self.names.table(Connection(otype), [key])
        source, *parts = _KEY_RULES.parts(AssetName(key))
        column = parts.pop() if parts and otype != "table" else None
        if not source.isdecimal() or not parts:
            raise Unnamed(f"{key} is not the key of a {otype}")
        if len(parts) == WHOLE_NAME - 1:
            parts = [*parts[0].split(".", 1), parts[1]]
        return self.names.table(Connection(source, self._platforms.get(source, "")), parts, column)

    @cached_property
    def _platforms(self) -> dict[str, str]:
        """The first list has native and virtual data sources, and the second has the rest."""
        listed = [*self._data_sources("v1"), *self._data_sources("v2")]
        listed.sort(key=lambda source: source.platform in DIALECTS)
        return {source.id: source.platform for source in listed}

    def _data_sources(self, version: str) -> Iterator[_DataSource]:
        def fetch(link: str | None) -> tuple[list[_DataSource], str | None]:
            reply = self._get(f"/integration/{version}/datasource/", link)
            return page_of(RootModel[list[_DataSource]], reply).root, _next_page(reply)

        return paged(fetch)


def _next_page(reply: Reply) -> str | None:
    link: str | None = reply.headers.get("X-Next-Page")
    return link


def _id_of(segments: list[list[_Object]]) -> str:
    steps = [step for segment in segments for step in segment]
    dataflows = [step.key for step in steps if step.otype == "dataflow"]
    return min(dataflows, default=f"path/{key_of(*(step.key for step in steps)) % 2**48:012x}")


def _join(segments: list[list[_Object]], links: Links[_Object]) -> None:
    """Each segment feeds the next, and a dataflow passes on what came before it."""
    sources: list[_Object] = []
    for segment in segments:
        data = [step for step in segment if step.otype != "dataflow"]
        links.join(sources, data)
        sources = data + sources if len(data) < len(segment) else data
