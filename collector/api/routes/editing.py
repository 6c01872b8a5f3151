"""Edges, business definitions, quality, and the record of changes."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from collector.api.bodies import EdgeNote, NewDefinition, NewEdge, QualityReport
from collector.api.callers import Manager, Member
from collector.api.large_replies import in_parts
from collector.api.parameters import (
    AskedIfAny,
    Cursor,
    Id,
    OptionalId,
    Paged,
    PageLimit,
    Past,
    SearchText,
    Wanted,
)
from collector.graph.editing import changes, definitions, deletions, edits, undo
from collector.graph.names import Named, find
from collector.graph.questions import edges
from collector.graph.replies.lineage import Edge, Evidence, Node, Page
from collector.graph.replies.records import Change, Definition, EditedEdge
from collector.model.edges import Level
from collector.model.records import Origin
from collector.model.steps import Transformation
from collector.model.times import to_micros
from collector.store.admin.changes import ChangeChoice
from collector.store.reads.edge_lists import EdgeChoice

router = APIRouter(tags=["Edit"])


def _or_unchanged(reply: Any) -> dict[int | str, dict[str, Any]]:
    return {200: {"model": reply, "description": "It was there already."}}


@router.get("/edges", response_model=Page[Edge])
def list_edges(
    caller: Member,
    named: AskedIfAny,
    wanted: Wanted,
    direction: Literal["upstream", "downstream", "both"] = "both",
    level: Level = Level.ALL,
    table_edge: Annotated[OptionalId, Query(description="Only the column edges in it.")] = None,
    limit: PageLimit = 100,
    cursor: Cursor = None,
) -> Response:
    """Edges by id: all of them, or those into or out of `asset`."""
    with caller.asking() as tx:
        point = find(tx, named).point if named else None
        choice = EdgeChoice(
            wanted,
            level if table_edge is None else Level.COLUMN,
            within=None if table_edge is None else [table_edge],
            source=point if direction == "downstream" else None,
            target=point if direction == "upstream" else None,
            touching=point if direction == "both" else None,
        )
        return in_parts(edges.list_edges(tx, choice, int(cursor or 0), limit))


@router.post("/edges", status_code=201, responses=_or_unchanged(EditedEdge))
def create_edge(caller: Manager, body: NewEdge, response: Response) -> EditedEdge:
    """Declare an edge. A column edge brings its table edge."""
    how = body.transformation or Transformation.UNKNOWN
    said = edits.Declaration(
        Origin(body.origin),
        body.note,
        how,
        body.expression,
        body.job,
        body.target_kind,
        body.expected(),
    )
    with caller.changing() as tx:
        edge, is_new = edits.create_edge(tx, body.source.named(), body.target.named(), said)
    response.status_code = 201 if is_new else 200
    return edge


@router.get("/edges/{id}")
def get_edge(caller: Member, id: Id, past: Past) -> Edge:
    """An edge with its latest evidence. Of a deleted one, the 404 says who deleted it."""
    with caller.asking() as tx:
        return edges.with_fields(tx, [changes.existing_edge(tx, id, past)], past)[0]


@router.get("/edges/{id}/evidence")
def list_evidence(caller: Member, id: Id, paging: Paged, past: Past) -> Page[Evidence]:
    """An edge's evidence, latest first. Its `evidence_next` is a `cursor` for the rest."""
    with caller.asking() as tx:
        return edges.list_evidence(tx, id, paging, past)


@router.patch("/edges/{id}")
def annotate_edge(caller: Manager, id: Id, body: EdgeNote) -> EditedEdge:
    """Set or remove an edge's note."""
    with caller.changing() as tx:
        return edits.annotate_edge(tx, id, body.note, body.expected())


@router.delete("/edges/{id}", status_code=204)
def delete_edge(caller: Manager, id: Id) -> None:
    """Delete an edge, and a table edge's column edges. A later run or read of it restores it."""
    with caller.changing() as tx:
        deletions.delete_edge(tx, id)


@router.post("/edges/{id}/restore")
def restore_edge(caller: Manager, id: Id) -> Edge:
    """Undo an edge's deletion, with the column edges and declarations that went with it."""
    with caller.changing() as tx:
        return deletions.restore_edge(tx, id)


@router.get("/definitions")
def list_definitions(caller: Member, paging: Paged, q: SearchText = None) -> Page[Definition]:
    """Business definitions, with the assets and columns that they are linked to."""
    with caller.asking() as tx:
        return definitions.list_definitions(tx, q, paging)


@router.post("/definitions", status_code=201, responses=_or_unchanged(Definition))
def save_definition(caller: Manager, body: NewDefinition, response: Response) -> Definition:
    """Create or update a definition by name, and add links. To unlink, delete the link's edge."""
    links = [link.named() for link in body.links]
    with caller.changing() as tx:
        saved, is_new = definitions.save_definition(
            tx, body.name, body.description, body.owner, links
        )
    response.status_code = 201 if is_new else 200
    return saved


@router.delete("/definitions/{id}", status_code=204)
def delete_definition(caller: Manager, id: Id) -> None:
    """Delete a definition and its links."""
    with caller.changing() as tx:
        definitions.delete_definition(tx, str(id))


@router.post("/quality")
def post_quality(caller: Manager, body: QualityReport) -> Node:
    """Report how many anomalies a check found in an asset."""
    named = Named(body.asset, namespace=body.namespace)
    at = max(to_micros(body.checked_at), 0) if body.checked_at else None
    with caller.changing() as tx:
        return edits.report_quality(tx, named, body.anomalies, body.checker, at, body.detail)


@router.get("/changes")
def list_changes(
    caller: Member,
    paging: Paged,
    edge: OptionalId = None,
    action: SearchText = None,
    q: SearchText = None,
) -> Page[Change]:
    """Who changed what and when, newest first. `q` is looked for in `subject` and `who`."""
    choice = ChangeChoice(edge_ids=None if edge is None else [edge], action=action, text=q)
    with caller.asking() as tx:
        return changes.list_changes(tx, choice, paging)


@router.post("/changes/{id}/undo")
def undo_change(caller: Manager, id: Id) -> Change:
    """Undo a change that is `undoable`. Gives the change that this makes."""
    with caller.changing() as tx:
        return undo.undo_change(tx, id)
