"""Creating, annotating and deleting edges. Every change is recorded with who and when."""

from collections.abc import Sequence
from dataclasses import dataclass

from collector.graph.editing.ends import Resolved, resolve_end
from collector.graph.errors import Forbidden
from collector.graph.inquiry import RESTRICTED, Inquiry, Paging
from collector.graph.names import Named
from collector.graph.permissions.access import Role
from collector.graph.questions.edges import as_reply, find_edge
from collector.graph.questions.sources import DECLARED
from collector.graph.replies import lineage as replies
from collector.graph.replies.records import Change
from collector.model.edges import Edge
from collector.model.errors import UsageError
from collector.model.flows import Example, Provenance, StaticLineage, flow_of
from collector.model.keys import key_of
from collector.model.names import AssetKind
from collector.model.records import ComputedBy, EvidenceKind, Job, Origin
from collector.model.steps import ColumnFlow, Transformation, Write
from collector.model.times import iso
from collector.store.admin import edits as stored
from collector.store.admin.changes import ChangeRow, recent_changes
from collector.store.merge.flows import Writer
from collector.store.merge.removal import remove_flows
from collector.store.merge.static_lineage import merge_static_lineage
from collector.store.reads.edge_lists import EdgeChoice, edge_ids
from collector.store.state.progress import register_source


@dataclass(frozen=True)
class Declaration:
    """What is said of an edge beside its ends."""

    origin: Origin = Origin.MANUAL
    note: str | None = None
    transformation: Transformation = Transformation.UNKNOWN
    expression: str | None = None
    # The application that writes the target.
    job: str | None = None
    # For a target that no catalog lists, such as a dashboard.
    target_kind: AssetKind | None = None


def writer_for(ask: Inquiry, origin: Origin) -> Writer:
    # No configured source can have this name.
    return Writer(register_source(ask.db, f"({origin})", DECLARED, None), 0, ask.now)


def create_edge(
    ask: Inquiry, source: Named, target: Named, said: Declaration
) -> tuple[replies.Edge, bool]:
    """Returns the edge, and whether the declaration is new. Declaring it again refreshes it."""
    return declare(ask, resolve_end(ask, source), resolve_end(ask, target), said)


def declare(
    ask: Inquiry, source: Resolved, target: Resolved, said: Declaration
) -> tuple[replies.Edge, bool]:
    if (source[1] is None) != (target[1] is None):
        raise UsageError("both ends of an edge have a column, or neither has")
    if source[1] is None and (said.expression or said.transformation is not Transformation.UNKNOWN):
        raise UsageError("only a column edge has a transformation or an expression")
    if source[0] == target[0] and _same_column(ask, source, target):
        raise UsageError("an edge cannot lead from a place to itself")
    claim = _claim(ask, source, target, said)
    earlier = stored.declarations_about(ask.db, claim.subject)
    [flow_id] = merge_static_lineage(ask.db, writer_for(ask, said.origin), [claim]).flow_ids
    remove_flows(ask.db, set(earlier) - {flow_id})
    edge_id = stored.declared_edge(ask.db, flow_id)
    if said.note is not None:
        stored.set_note(ask.db, edge_id, said.note or None)
    edge = find_edge(ask, edge_id)
    # An application may repeat its declaration on every run.
    if flow_id not in earlier:
        _record(ask, "edge_created", edge, said.note)
    elif said.note is not None:
        _record(ask, "edge_annotated", edge, said.note)
    return as_reply(edge), not earlier


def _same_column(ask: Inquiry, source: Resolved, target: Resolved) -> bool:
    dialect = ask.directory.namespaces.dialect(source[0].namespace)
    key = dialect.column_key if dialect else str
    return key(source[1] or "") == key(target[1] or "")


def _claim(ask: Inquiry, source: Resolved, target: Resolved, said: Declaration) -> StaticLineage:
    (source_name, source_column), (target_name, target_column) = source, target
    columns = []
    if source_column and target_column:
        how = said.transformation, said.expression
        columns.append(ColumnFlow(source_name, source_column, target_column, *how))
    write = Write(
        target_name,
        (source_name,),
        tuple(columns),
        kind=said.target_kind,
        all_columns=bool(columns),
    )
    origin = said.origin
    provenance = Provenance(
        origin.value, origin.value, EvidenceKind.DECLARATION, ComputedBy.PRODUCER, origin, False
    )
    job = Job(said.job, "application", origin.value) if said.job else None
    ends = (*source_name, source_column or "", *target_name, target_column or "")
    subject = key_of(origin, said.job or "", *ends)
    flow = flow_of(origin, str(subject), provenance, (write,), job=job)
    return StaticLineage(subject, flow, Example(None, user=ask.access.who), ask.now)


def _editable(ask: Inquiry, edge_id: int) -> Edge:
    edge = find_edge(ask, edge_id)
    if RESTRICTED in (edge.source.asset.namespace, edge.target.asset.namespace):
        raise Forbidden(f"an end of edge {edge_id} is outside the token's patterns")
    return edge


def annotate_edge(ask: Inquiry, edge_id: int, note: str | None) -> replies.Edge:
    edge = _editable(ask, edge_id)
    stored.set_note(ask.db, edge_id, note or None)
    _record(ask, "edge_annotated", edge, note)
    return as_reply(find_edge(ask, edge_id))


def delete_edge(ask: Inquiry, edge_id: int) -> int:
    """A table edge takes its column edges with it. Returns how many those were."""
    edge = _editable(ask, edge_id)
    ids = {edge_id, *edge_ids(ask.db, EdgeChoice(within=[edge_id]))}
    stored.delete_edges(ask.db, ids, ask.now)
    _record(ask, "edge_deleted", edge, None)
    return len(ids) - 1


def _record(ask: Inquiry, action: str, edge: Edge, detail: str | None) -> None:
    subject = f"{edge.source.label} -> {edge.target.label}"
    ends = (edge.source.asset, edge.target.asset)
    ask.record(action, subject, ends, edge_id=edge.id, detail=detail or None)


def list_changes(ask: Inquiry, edge_id: int | None, paging: Paging) -> replies.Page[Change]:
    """Newest first. Changes to tokens and sources are for admins."""

    def describe(rows: Sequence[ChangeRow]) -> list[Change]:
        return [
            {
                "id": row.id,
                "at": iso(row.at),
                "who": row.who,
                "action": row.action,
                "subject": row.subject,
                "edge_id": row.edge_id,
                "detail": ask.allowed(row.detail),
            }
            for row in rows
        ]

    rows = recent_changes(
        ask.db,
        ask.access.patterns,
        admin=ask.access.role is Role.ADMIN,
        edge_id=edge_id,
        offset=paging.offset,
        limit=paging.fetch,
    )
    return paging.page(rows, describe)
