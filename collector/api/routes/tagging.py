"""Tags: setting them, and asking where they have gone."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from collector.api.bodies import Name, NamedEnd
from collector.api.callers import Manager, Member
from collector.api.large_replies import in_parts
from collector.api.parameters import MOST_NAME, Asked, NodeLimit, Paged, SearchText, Wanted
from collector.exchange.tag_report import report_as_csv
from collector.graph.editing.tags import remove_tag, set_tag
from collector.graph.errors import NotFound
from collector.graph.names import asset_with_node_id
from collector.graph.questions.graphs import graph
from collector.graph.questions.neighbourhood import USUAL_NODES, View
from collector.graph.questions.tagged import MOST_PLACES, USUAL_PLACES, assets_reached, tagged
from collector.graph.replies.lineage import Graph, Page
from collector.graph.replies.tags import TagChange, TagCount, Tagged, TagsOfAssets
from collector.graph.tags.held import tags_of_assets
from collector.graph.tags.listing import list_tags

router = APIRouter(tags=["Tags"])

_MOST_NODES = 500
Tag = Annotated[str, Query(max_length=MOST_NAME, description="A key, a value or `key=value`.")]


class NewTag(NamedEnd):
    """`name` is that of a table, column or field."""

    tag: Name


@router.get("/tagged", response_model=Tagged, responses={200: {"content": {"text/csv": {}}}})
def get_tagged(
    caller: Member,
    tag: Tag,
    format: Literal["json", "csv"] = "json",
    limit: Annotated[int, Query(ge=1, le=MOST_PLACES)] = USUAL_PLACES,
) -> Response:
    """Every place that has the tag or inherits it, with its path, owner and readers."""
    with caller.asking() as tx:
        report = tagged(tx, tag, limit)
    if format == "json":
        return in_parts(report)
    headers = {
        "Content-Disposition": 'attachment; filename="tagged.csv"',
        "X-Lineage-Blind-Spots": ", ".join(sorted({s["code"] for s in report["blind_spots"]})),
    }
    return Response(report_as_csv(report), headers=headers, media_type="text/csv")


@router.get("/tagged/graph", response_model=Graph)
def get_tagged_graph(
    caller: Member, tag: Tag, wanted: Wanted, limit: NodeLimit = USUAL_NODES
) -> Response:
    """The assets that the tag reaches, with the table edges among them that pass the filter."""
    with caller.asking() as tx:
        assets = assets_reached(tx, tag)
        view = View(upstream=0, downstream=0, limit=limit, wanted=wanted, assets=assets)
        return in_parts(graph(tx, view))


@router.get("/tags")
def get_tags(caller: Member, paging: Paged, q: SearchText = None) -> Page[TagCount]:
    """The tags in use, by name."""
    with caller.asking() as tx:
        return list_tags(tx, q, paging)


@router.get("/tags/assets")
def get_tags_of_assets(
    caller: Member, node: Annotated[list[Name] | None, Query(max_length=_MOST_NODES)] = None
) -> TagsOfAssets:
    """The own and inherited tags of the nodes with these ids. Unknown ids are passed over."""
    with caller.asking() as tx:
        ids = []
        for node_id in node or ():
            with suppress(NotFound):
                ids.append(asset_with_node_id(tx, node_id).id)
        return tags_of_assets(tx, ids)


_UNCHANGED = {"model": TagChange, "description": "It was there already."}


@router.post("/tags", status_code=201, responses={200: _UNCHANGED})
def add_tag(caller: Manager, body: NewTag, response: Response) -> TagChange:
    """Tag a table, column or field."""
    with caller.changing() as tx:
        return _created(set_tag(tx, body.named(), body.tag, "added"), response)


@router.delete("/tags")
def delete_tag(caller: Manager, named: Asked, tag: Tag) -> TagChange:
    """Take back a person's tag or stop."""
    with caller.changing() as tx:
        return remove_tag(tx, named, tag)


@router.post("/tags/stops", status_code=201, responses={200: _UNCHANGED})
def stop_tag(caller: Manager, body: NewTag, response: Response) -> TagChange:
    """Keep a tag from passing into or through a place that anonymises the data."""
    with caller.changing() as tx:
        return _created(set_tag(tx, body.named(), body.tag, "stopped"), response)


@router.delete("/tags/stops")
def lift_stop(caller: Manager, named: Asked, tag: Tag) -> TagChange:
    """Let a tag pass again."""
    with caller.changing() as tx:
        return remove_tag(tx, named, tag, only_stop=True)


def _created(change: TagChange, response: Response) -> TagChange:
    response.status_code = 200 if change["state"] == change["before"] else 201
    return change
