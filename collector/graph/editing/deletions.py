"""Deleting an edge, and undoing that."""

from collector.graph.editing.edits import Declaration, declare, editable, record_edit
from collector.graph.errors import Conflict, NotFound
from collector.graph.permissions.transaction import Transaction
from collector.graph.questions.edges import as_reply
from collector.graph.replies.lineage import Edge
from collector.model.names import AssetKind, AssetName
from collector.model.records import Origin
from collector.model.steps import Transformation
from collector.store.admin import deletions as stored
from collector.store.admin.changes import recent_changes
from collector.store.reads.edge_lists import EdgeChoice, edge_ids

_MOST_CHANGES = 10_000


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
    log = recent_changes(
        tx.db, tx.access.patterns, admin=False, edge_id=edge_id, offset=0, limit=_MOST_CHANGES
    )
    times = [change.at for change in log if change.action == "edge_deleted"]
    if not times:
        raise NotFound(f"edge {edge_id} has not been deleted; `lineage edge log` lists deletions")
    restored = stored.restore_edges(tx.db, edge_id, times)
    declared = [_declare_again(tx, each) for each in stored.take_declarations(tx.db, edge_id)]
    if not restored and not declared:
        raise Conflict(f"nothing that was deleted with edge {edge_id} is left to restore")
    if declared and not edge_ids(tx.db, EdgeChoice(ids=[edge_id])):
        edge_id = declared[0]["id"]
    edge = editable(tx, edge_id)
    record_edit(tx, "edge_restored", edge, None)
    return as_reply(edge)


def _declare_again(tx: Transaction, said: stored.DeletedDeclaration) -> Edge:
    source = AssetName(said.source, said.source_namespace), said.source_column
    target = AssetName(said.target, said.target_namespace), said.target_column
    how = Transformation(said.transformation or Transformation.UNKNOWN)
    details = Declaration(
        Origin(said.origin), said.note, how, said.expression, said.job, AssetKind(said.target_kind)
    )
    return declare(tx, source, target, details)[0]
