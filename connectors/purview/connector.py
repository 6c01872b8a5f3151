"""Finds Purview's tables, and asks for the neighbours of each and of the processes beside it."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Self, TypeVar
from urllib.parse import quote

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from collector.model.plugin import Ignored, Problem, ProblemCode, Record, Unreadable
from connectors.catalogs.connector import CatalogConnector, Reader
from connectors.catalogs.http import Headers, Refused, paged
from connectors.catalogs.links import Links
from connectors.catalogs.names import End
from connectors.catalogs.replies import UNEXPECTED, Shape, page_of, unreadable
from connectors.catalogs.settings import Address, CatalogSettings, Token
from connectors.purview.qualified_names import Reference, end_of

_API = "/datamap/api"
_VERSION: dict[str, Any] = {"api-version": "2023-09-01"}
_T = TypeVar("_T")


class PurviewSettings(CatalogSettings):
    tenant_id: str | None = Field(None, pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]*$")
    client_id: str | None = None
    client_secret: Token | None = None
    token: Token | None = None
    authority: Address = "https://login.microsoftonline.com"
    object_types: list[str] = Field(["Tables"], min_length=1)
    page_size: int = Field(1000, ge=1, le=1000)

    @model_validator(mode="after")
    def _has_login(self) -> Self:
        self.needs_one_of(("tenant_id", "client_id", "client_secret"), ("token",))
        return self


class _Type(Shape):
    name: str
    super_types: list[str] | None = None


class _Types(Shape):
    entity_defs: list[_Type] = Field(min_length=1)


class _Hits(Shape):
    value: list[Any]
    continuation_token: str | None = None


class _Hit(Shape):
    id: str = Field(min_length=1)


class _Attributes(Shape):
    qualified_name: str
    column_mapping: str | None = None
    temporary: bool | None = None


class _Entity(Shape):
    type_name: str
    attributes: _Attributes
    status: str | None = None


class _Relation(Shape):
    from_entity_id: str
    to_entity_id: str
    column_mapping: str | None = None


class _Neighbours(Shape):
    guid_entity_map: dict[str, _Entity]
    relations: list[_Relation]

    def live(self) -> Iterator[_Relation]:
        for relation in self.relations:
            ids = relation.from_entity_id, relation.to_entity_id
            if all(self.guid_entity_map[id_].status != "DELETED" for id_ in ids):
                yield relation

    @model_validator(mode="after")
    def _describes_its_ends(self) -> Self:
        ids = {id_ for r in self.relations for id_ in (r.from_entity_id, r.to_entity_id)}
        if not ids <= self.guid_entity_map.keys():
            raise ValueError("a relation names an entity that is not described")
        return self


class _Pair(Shape):
    source: str = Field(alias="Source")
    sink: str = Field(alias="Sink")


class _Mapping(Shape):
    datasets: _Pair = Field(alias="DatasetMapping")
    columns: list[_Pair] = Field(alias="ColumnMapping")


_PAIRS, _MAPPINGS = TypeAdapter(list[_Pair]), TypeAdapter(list[_Mapping])


class PurviewConnector(CatalogConnector[PurviewSettings]):
    Settings = PurviewSettings
    provider = "purview"

    def log_in(self) -> Headers:
        settings = self.settings
        if settings.token:
            return {"Authorization": f"Bearer {settings.token.get_secret_value()}"}
        url = f"{settings.authority}/{settings.tenant_id}/oauth2/v2.0/token"
        scope = "https://purview.azure.net/.default"
        return self.http.oauth(url, settings.client_id, settings.client_secret, scope)

    def readers(self) -> Mapping[str, Reader]:
        return {"lineage": self._lineage}

    def _lineage(self) -> Iterator[Record]:
        seen: set[str] = set()
        for item in paged(self._search):
            try:
                guid = _Hit.model_validate(item).id
            except ValidationError as error:
                yield unreadable(error, None)
            else:
                yield from self._around(guid, seen)

    def _search(self, cursor: str | None) -> tuple[list[Any], str | None]:
        body = {
            "limit": self.settings.page_size,
            "filter": {"or": [{"objectType": name} for name in self.settings.object_types]},
            **({"continuationToken": cursor} if cursor else {}),
        }
        page = page_of(_Hits, self.http.post(f"{_API}/search/query", body, **_VERSION))
        return page.value, page.continuation_token

    @cached_property
    def _process_types(self) -> set[str]:
        reply = self.http.get(f"{_API}/atlas/v2/types/typedefs", type="ENTITY", **_VERSION)
        types, found = page_of(_Types, reply).entity_defs, {"Process"}
        while more := {t.name for t in types if found.intersection(t.super_types or ())} - found:
            found |= more
        return found

    def _neighbours(self, guid: str) -> _Neighbours | Unreadable:
        """Without a limit, Purview gives them all at once."""
        path = f"{_API}/lineage/{quote(guid, safe='')}/next"
        try:
            return _Neighbours.model_validate(
                self.http.get(path, direction="BOTH", **_VERSION).json
            )
        except ValidationError as error:
            return unreadable(error, guid)
        except Refused as error:
            if error.status not in (400, 403, 404):
                raise
            message = f"an asset's lineage was refused with HTTP {error.status}"
            return Unreadable(Problem(UNEXPECTED, message), guid)

    def _around(self, guid: str, seen: set[str]) -> Iterator[Record]:
        """`seen` holds the processes and direct links that other assets have led to."""
        near = self._neighbours(guid)
        if isinstance(near, Unreadable):
            yield near
            return
        relations, entities = list(near.live()), near.guid_entity_map
        if not relations:
            yield Ignored()
        for relation in relations:
            ids = relation.from_entity_id, relation.to_entity_id
            processes = [id_ for id_ in ids if entities[id_].type_name in self._process_types]
            id_ = processes[0] if processes else ">".join(ids)
            if id_ not in seen:
                seen.add(id_)
                yield self._process(id_) if processes else self._direct(id_, relation, near)

    def _direct(self, id_: str, relation: _Relation, near: _Neighbours) -> Record:
        links = self._links(id_)
        source = self._reference(near.guid_entity_map[relation.from_entity_id])
        target = self._reference(near.guid_entity_map[relation.to_entity_id])
        links.join([source], [target])
        _join_columns(links, source, target, _parsed(_PAIRS, relation.column_mapping, links))
        return links.record()

    def _process(self, guid: str) -> Record:
        near = self._neighbours(guid)
        if isinstance(near, Unreadable):
            return near
        links, entities, relations = self._links(guid), near.guid_entity_map, list(near.live())
        if not relations:
            links.note(UNEXPECTED, "a process has none of the relations that led to it")
            return links.record()
        data = {
            id_: self._reference(entity)
            for id_, entity in entities.items()
            if entity.type_name not in self._process_types
        }
        ends = [(relation.from_entity_id, relation.to_entity_id) for relation in relations]
        inputs = [data[source] for source, target in ends if target == guid and source in data]
        outputs = [data[target] for source, target in ends if source == guid and target in data]
        links.join(inputs, outputs)
        text = entities[guid].attributes.column_mapping if guid in entities else None
        for mapping in _parsed(_MAPPINGS, text, links):
            source = _meant(mapping.datasets.source, inputs)
            target = _meant(mapping.datasets.sink, outputs)
            if source and target:
                _join_columns(links, source, target, mapping.columns)
            else:
                message = "a column mapping does not name one input and one output of its process"
                links.note(ProblemCode.AMBIGUOUS_COLUMN, message)
        return links.record()

    def _links(self, id_: str) -> Links[Reference]:
        return Links(id_, self._end_of, pair_all=self.settings.pair_all)

    def _reference(self, entity: _Entity) -> Reference:
        if entity.attributes.temporary:
            self.names.temporary.add(entity.attributes.qualified_name)
        return Reference(entity.type_name, entity.attributes.qualified_name)

    def _end_of(self, reference: Reference) -> End:
        self.names.refuse_temporary(reference.name, reference.name)
        return end_of(reference, self.names)


def _parsed(shape: TypeAdapter[list[_T]], text: str | None, links: Links[Reference]) -> list[_T]:
    """Column mappings are JSON inside a string."""
    try:
        return shape.validate_json(text) if text else []
    except ValidationError:
        links.note(UNEXPECTED, "columnMapping has another form")
        return []


def _meant(name: str, among: list[Reference]) -> Reference | None:
    """A star stands for all of them, which names one only when there is one."""
    found = {each for each in among if name in ("*", each.name)}
    found = found or {each for each in among if name.casefold() == each.name.casefold()}
    return found.pop() if len(found) == 1 else None


def _join_columns(
    links: Links[Reference], source: Reference, target: Reference, pairs: list[_Pair]
) -> None:
    for pair in pairs:
        if "*" in (pair.source, pair.sink):
            links.join([source], [target])
        else:
            links.join([source._replace(column=pair.source)], [target._replace(column=pair.sink)])
