"""Deleting an edge, and undoing that."""

from collector.graph.editing.changes import visible_changes
from collector.graph.editing.edits import Declaration, declare, edge_subject, editable, record_edit
from collector.graph.errors import Conflict, NotFound
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.edges import as_reply
from collector.graph.replies.lineage import Edge
from collector.model.names import AssetKind, AssetName
from collector.model.records import Origin
from collector.model.steps import Transformation
from collector.store.admin import deletions as stored
from collector.store.admin.changes import ChangeChoice
from collector.store.reads.edge_lists import EdgeChoice, edge_ids


def delete_edge(tx: Transaction, edge_id: int) -> int:
    """A table edge takes its column edges with it. Returns how many those were."""
    edge = editable(tx, edge_id)
    ids = {edge_id, *edge_ids(tx.db, EdgeChoice(within=[edge_id]))}
    stored.delete_edges(tx.db, edge_id, ids, tx.now)
    record_edit(tx, "edge_deleted", edge, None)
    return len(ids) - 1


def restore_edge(tx: Transaction, edge_id: int) -> Edge:
    """Brings back all that was deleted with the edge, even if the edge itself is back already.

    Declarations are made again, so an edge that had no other evidence gets a new id.
    """
    log = visible_changes(tx, ChangeChoice(edge_ids=[edge_id], action="edge_deleted"))
    times = [change.at for change in log]
    if not times:
        raise NotFound(f"edge {edge_id} has not been deleted; `lineage edge log` lists deletions")
    restored = stored.restore_edges(tx.db, edge_id, times)
    declared = [_declare_again(tx, each) for each in stored.take_declarations(tx.db, edge_id)]
    if not restored and not declared:
        raise Conflict(f"nothing that was deleted with edge {edge_id} is left to restore")
    if declared and not edge_ids(tx.db, EdgeChoice(ids=[edge_id])):
        edge_id = declared[0]["id"]
        # A table edge may have had declarations about its columns alone.
        if edge_subject(editable(tx, edge_id)) != log[0].subject:
            edge_id = stored.table_edge_of(tx.db, edge_id)
    edge = editable(tx, edge_id)
    record_edit(tx, "edge_restored", edge, None)
    return as_reply(edge)


def _declare_again(tx: Transaction, said: stored.DeletedDeclaration) -> Edge:
    source = AssetName(said.source, said.source_namespace), said.source_column
    target = AssetName(said.target, said.target_namespace), said.target_column
    how = Transformation(said.transformation or Transformation.UNKNOWN)
    origin, kind = Origin(said.origin), AssetKind(said.target_kind)
    details = Declaration(origin, said.note, how, said.expression, said.job, kind, keeps_note=True)
    return declare(tx, source, target, details)[0]
