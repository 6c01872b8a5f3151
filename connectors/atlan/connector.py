"""Searches Atlan for its processes, which hold the inputs and outputs of tables and columns."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from collector.model.plugin import ConnectorError, Problem, Record, Unreadable
from connectors.catalogs.connector import CatalogConnector, Reader
from connectors.catalogs.http import Headers, paged
from connectors.catalogs.links import Links
from connectors.catalogs.names import WHOLE_NAME, Connection, End, Unnamed, path
from connectors.catalogs.replies import UNEXPECTED, Shape, page_of, record_of
from connectors.catalogs.settings import CatalogSettings, Token

_SEARCH = "/api/meta/search/indexsearch"
# default/<connector>/<epoch>
_CONNECTION_PARTS = 3
_S3_ARN = "arn:aws:s3:::"


class AtlanSettings(CatalogSettings):
    token: Token


class _Page(Shape):
    approximate_count: int
    # Left out when there are none.
    entities: list[Any] | None = None


class _Described(Shape):
    qualified_name: str | None = None
    is_temporary: bool | None = None


class _Related(Shape):
    type_name: str
    unique_attributes: _Described = _Described()
    attributes: _Described = _Described()
    entity_status: str | None = None
    relationship_status: str | None = None

    @property
    def name(self) -> str:
        return self.unique_attributes.qualified_name or self.attributes.qualified_name or ""


class _Ends(Shape):
    inputs: list[_Related] | None = None
    outputs: list[_Related] | None = None


class _Process(Shape):
    guid: str
    attributes: _Ends


class _Reference(NamedTuple):
    type: str
    name: str


def _of_type(name: str) -> dict[str, Any]:
    fields = "__typeName.keyword", "__superTypeNames.keyword"
    return {"bool": {"should": [{"term": {field: {"value": name}}} for field in fields]}}


class AtlanConnector(CatalogConnector[AtlanSettings]):
    Settings = AtlanSettings
    provider = "atlan"

    def log_in(self) -> Headers:
        return {"Authorization": f"Bearer {self.settings.token.get_secret_value()}"}

    def readers(self) -> Mapping[str, Reader]:
        # Tables come first: only they say which are temporary.
        return {
            "Process": partial(self._search, "Process", but=["ColumnProcess"]),
            "ColumnProcess": partial(self._search, "ColumnProcess", but=[]),
        }

    def _search(self, kind: str, but: list[str]) -> Iterator[Record]:
        for item in paged(partial(self._page, kind, but)):
            if isinstance(item, Unreadable):
                yield item
            else:
                yield record_of(_Process, item, "guid", self._record)

    def _page(self, kind: str, but: list[str], after: str | None) -> tuple[list[Any], str | None]:
        """Pages go by id, because an offset cannot pass 100,000 and shifts as assets change."""
        conditions = [{"term": {"__state": {"value": "ACTIVE"}}}, _of_type(kind)]
        if after:
            conditions.append({"range": {"__guid": {"gt": after}}})
        dsl = {
            "from": 0,
            "size": self.settings.page_size,
            "track_total_hits": True,
            "query": {"bool": {"filter": conditions, "must_not": [_of_type(name) for name in but]}},
            "sort": [{"__guid": {"order": "asc"}}],
        }
        body = {
            "dsl": dsl,
            "attributes": ["inputs", "outputs"],
            "relationAttributes": ["qualifiedName", "isTemporary"],
            "suppressLogs": True,
        }
        page = page_of(_Page, self.http.post(_SEARCH, body))
        entities, left = page.entities or [], page.approximate_count
        ids = [str(e["guid"]) for e in entities if isinstance(e, dict) and e.get("guid")]
        if ids or not (left or entities):
            return entities, max(ids, default=None)
        message = f"Atlan counts {left} processes, and gives none with an id"
        if after is None:
            raise ConnectorError(message, remedy="check what the token's personas may see")
        return [Unreadable(Problem(UNEXPECTED, message), f"after {after}")], None

    def _record(self, process: _Process) -> Record:
        links = Links(process.guid, self._end_of, pair_all=self.settings.pair_all)
        ends = process.attributes
        if ends.inputs is None and ends.outputs is None:
            links.note(UNEXPECTED, "a process came without its inputs and outputs")
        links.join(self._live(ends.inputs or []), self._live(ends.outputs or []))
        return links.record()

    def _live(self, related: list[_Related]) -> list[_Reference]:
        self.names.temporary.update(each.name for each in related if each.attributes.is_temporary)
        return [
            _Reference(each.type_name, each.name)
            for each in related
            if "DELETED" not in (each.entity_status, each.relationship_status)
        ]

    def _end_of(self, reference: _Reference) -> End:
        parts = reference.name.split("/")
        own, parts = parts[:_CONNECTION_PARTS], parts[_CONNECTION_PARTS:]
        if not parts:
            raise Unnamed(f"the {reference.type} {reference.name} lies in no connection")
        connection = Connection("/".join(own), own[1])
        if reference.type in ("S3Object", "S3Bucket"):
            return path("s3://" + "/".join(parts).removeprefix(_S3_ARN))
        column = None
        if reference.type == "Column":
            # A column's name may hold a slash.
            cut = WHOLE_NAME if len(parts) > WHOLE_NAME else -1
            parts, column = parts[:cut], "/".join(parts[cut:])
        self.names.refuse_temporary("/".join(own + parts), ".".join(parts))
        end = self.names.table(connection, parts, column)
        if reference.type == "SnowflakeStage":
            return End(end.asset._replace(name=f"@{end.asset.name}"))
        return end
