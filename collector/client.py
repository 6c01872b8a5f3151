"""A small client for the HTTP API. Replies are the API's own JSON, as typed dictionaries."""

import time
import warnings
from collections.abc import Iterator, Mapping
from typing import IO, Any, Self, cast
from urllib.parse import quote

import httpx

from collector.graph.replies.explanations import ExplainedInsights
from collector.graph.replies.lineage import (
    Asset,
    AssetDetail,
    Edge,
    Evidence,
    Graph,
    Job,
    Node,
    Run,
)
from collector.graph.replies.questions import Impact, RootCause, Trace, Why
from collector.graph.replies.records import Change, SyncProblem
from collector.graph.replies.search import Matches
from collector.graph.replies.tags import TagChange, TagCount, Tagged, TagsOfAssets
from collector.graph.replies.usage import Unused, Usage
from collector.model.errors import LineageError

__all__ = ["ApiError", "Client"]


class ApiError(LineageError):
    """`status` is None when the server was not reached. `problem` is the reply's JSON."""

    def __init__(self, status: int | None, problem: Mapping[str, Any]) -> None:
        super().__init__(problem["detail"])
        self.status = status
        self.problem = problem


class Client:
    """Keyword arguments that a method does not name are the route's own parameters."""

    def __init__(self, url: str, token: str | None = None, *, timeout: float = 30) -> None:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        base = f"{url.rstrip('/')}/api/v1"
        self._timeout = timeout
        self._http = httpx.Client(base_url=base, headers=headers, timeout=timeout)

    def search(self, q: str, **filters: Any) -> Matches:
        """One page each of assets, columns, jobs and tags."""
        return cast(Matches, self._get("/search", q=q, **filters))

    def assets(self, q: str | None = None, **filters: Any) -> Iterator[Asset]:
        return self._items("/assets", q=q, **filters)

    def asset(self, node_id: str) -> AssetDetail:
        return cast(AssetDetail, self._get(f"/assets/{quote(node_id, safe='')}"))

    def jobs(self, q: str | None = None, **filters: Any) -> Iterator[Job]:
        return self._items("/jobs", q=q, **filters)

    def runs(self, **filters: Any) -> Iterator[Run]:
        return self._items("/runs", **filters)

    def edges(self, asset: str | None = None, **filters: Any) -> Iterator[Edge]:
        return self._items("/edges", asset=asset, **filters)

    def evidence(self, edge_id: int, **options: Any) -> Iterator[Evidence]:
        """Latest first. Give an edge's `evidence_next` as `cursor` for only what it left out."""
        return self._items(f"/edges/{edge_id:d}/evidence", **options)

    def graph(self, asset: str | None = None, **options: Any) -> Graph:
        return cast(Graph, self._get("/graph", asset=asset, **options))

    def why(self, source: str, target: str, **options: Any) -> Why:
        return cast(Why, self._get("/why", source=source, target=target, **options))

    def impact(self, asset: str, **options: Any) -> Impact:
        return cast(Impact, self._get("/impact", asset=asset, **options))

    def usage(self, asset: str, **options: Any) -> Usage:
        return cast(Usage, self._get("/usage", asset=asset, **options))

    def unused(self, pattern: str | None = None, **options: Any) -> Unused:
        """One page. Pass its `next` as `cursor` for the following one."""
        return cast(Unused, self._get("/unused", pattern=pattern, **options))

    def trace(self, column: str, **options: Any) -> Trace:
        return cast(Trace, self._get("/trace", column=column, **options))

    def tagged(self, tag: str, *, limit: int | None = None) -> Tagged:
        return cast(Tagged, self._get("/tagged", tag=tag, limit=limit))

    def tags(self, q: str | None = None, **options: Any) -> Iterator[TagCount]:
        return self._items("/tags", q=q, **options)

    def asset_tags(self, node_id: str, *others: str) -> TagsOfAssets:
        return cast(TagsOfAssets, self._get("/tags/assets", node=[node_id, *others]))

    def root_cause(self, asset: str, **options: Any) -> RootCause:
        return cast(RootCause, self._get("/root-cause", asset=asset, **options))

    def insights(self, asset: str, **options: Any) -> ExplainedInsights:
        return cast(ExplainedInsights, self._get("/insights", asset=asset, **options))

    def problems(self, **filters: Any) -> Iterator[SyncProblem]:
        return self._items("/problems", **filters)

    def add_edge(
        self, source: str | Mapping[str, str], target: str | Mapping[str, str], **fields: Any
    ) -> Edge:
        """An end is a name, or a mapping of `name`, `namespace` and `column`."""
        start, end = ({"name": e} if isinstance(e, str) else dict(e) for e in (source, target))
        body = {"source": start, "target": end, **fields}
        return cast(Edge, self._send("POST", "/edges", body).json())

    def annotate_edge(self, edge_id: int, note: str | None, **fields: Any) -> Edge:
        body = {"note": note, **fields}
        return cast(Edge, self._send("PATCH", f"/edges/{edge_id:d}", body).json())

    def delete_edge(self, edge_id: int) -> None:
        self._send("DELETE", f"/edges/{edge_id:d}")

    def restore_edge(self, edge_id: int) -> Edge:
        return cast(Edge, self._send("POST", f"/edges/{edge_id:d}/restore").json())

    def add_tag(self, name: str, tag: str, **fields: Any) -> TagChange:
        return self._tag("POST", "/tags", name, tag=tag, **fields)

    def remove_tag(self, name: str, tag: str, **fields: Any) -> TagChange:
        return self._tag("DELETE", "/tags", name, tag=tag, **fields)

    def stop_tag(self, name: str, tag: str, **fields: Any) -> TagChange:
        return self._tag("POST", "/tags/stops", name, tag=tag, **fields)

    def unstop_tag(self, name: str, tag: str, **fields: Any) -> TagChange:
        return self._tag("DELETE", "/tags/stops", name, tag=tag, **fields)

    def changes(self, **filters: Any) -> Iterator[Change]:
        return self._items("/changes", **filters)

    def undo(self, change_id: int) -> Change:
        return cast(Change, self._send("POST", f"/changes/{change_id:d}/undo").json())

    def report_quality(self, asset: str, anomalies: int, **fields: Any) -> Node:
        body = {"asset": asset, "anomalies": anomalies, **fields}
        return cast(Node, self._send("POST", "/quality", body).json())

    def export(self, file: IO[bytes], format: str = "jsonl", **view: Any) -> int:
        """Streams edges into `file`. Returns how many the token's patterns hid."""
        reply = self._send("GET", "/export", query={"format": format, **view}, stream=True)
        try:
            file.writelines(reply.iter_bytes())
        except httpx.HTTPError as error:
            raise ApiError(None, {"detail": f"the export was cut short: {error}"}) from error
        finally:
            reply.close()
        return int(reply.headers["X-Lineage-Hidden-Edges"])

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _tag(self, method: str, path: str, name: str, **fields: Any) -> TagChange:
        if method == "DELETE":
            reply = self._send(method, path, query={"asset": name, **fields})
        else:
            reply = self._send(method, path, {"name": name, **fields})
        return cast(TagChange, reply.json())

    def _items(self, path: str, **query: Any) -> Iterator[Any]:
        page = self._get(path, **query)
        yield from page["items"]
        while page["next"]:
            page = self._get(path, **query | {"cursor": page["next"]})
            yield from page["items"]

    def _get(self, path: str, **query: Any) -> Any:
        return self._send("GET", path, query=query).json()

    def _send(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Mapping[str, Any] | None = None,
        stream: bool = False,
    ) -> httpx.Response:
        given = {name: value for name, value in (query or {}).items() if value is not None}
        request = self._http.build_request(method, path, params=given, json=body)
        try:
            reply = self._when_free(request, stream)
            if ignored := reply.headers.get("X-Lineage-Ignored-Parameters"):
                warnings.warn(f"{path} ignores unknown parameters: {ignored}", stacklevel=4)
            if reply.is_success:
                return reply
            reply.read()
        except httpx.HTTPError as error:
            detail = f"cannot reach {self._http.base_url.netloc.decode()}: {error}"
            raise ApiError(None, {"detail": detail}) from error
        if reply.headers.get("content-type") == "application/problem+json":
            raise ApiError(reply.status_code, reply.json())
        raise ApiError(reply.status_code, {"detail": f"the server answered {reply.status_code}"})

    def _when_free(self, request: httpx.Request, stream: bool) -> httpx.Response:
        """Asks a busy server again when it says to, until the timeout has passed.

        A change is sent only once: with the store unavailable, it may or may not have been made.
        """
        deadline = time.monotonic() + self._timeout
        while True:
            reply = self._http.send(request, stream=stream)
            pause = reply.headers.get("retry-after", "")
            if not (reply.status_code == 503 and pause.isdecimal() and request.method == "GET"):
                return reply
            if time.monotonic() + int(pause) > deadline:
                return reply
            reply.close()
            time.sleep(int(pause))
