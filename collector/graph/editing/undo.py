"""Undoing a change. That is a change too, so the log only grows."""

import orjson

from collector.graph.editing.changes import EdgeHistory, describe_changes, visible_changes
from collector.graph.editing.deletions import delete_edge, restore_edge
from collector.graph.editing.edits import annotate_edge, editable, record_edit
from collector.graph.editing.tags import set_tag
from collector.graph.errors import Conflict, NotFound
from collector.graph.names import Named
from collector.graph.permissions.transaction import Transaction
from collector.graph.replies.records import Change
from collector.store.admin.changes import ChangeChoice, ChangeRow
from collector.store.admin.edits import is_only_evidence, own_declarations
from collector.store.merge.removal import remove_flows


def undo_change(tx: Transaction, change_id: int) -> Change:
    """Returns the change that undoing it made."""
    rows = visible_changes(tx, ChangeChoice(ids=[change_id]))
    if not rows:
        raise NotFound(f"there is no change {change_id}")
    if not describe_changes(tx, rows)[0]["undoable"]:
        raise Conflict(
            f"change {change_id} cannot be undone: only the last change to an edge, a note or a "
            "tag can, while it still holds and none of it is withheld"
        )
    [row] = rows
    if row.edge_id is not None:
        _undo_on_edge(tx, row, row.edge_id)
    elif row.undo:
        was = orjson.loads(row.undo)
        set_tag(tx, Named(was["name"], was["column"], was["namespace"]), was["tag"], was["before"])
    return describe_changes(tx, visible_changes(tx, ChangeChoice(), limit=1))[0]


def _undo_on_edge(tx: Transaction, row: ChangeRow, edge_id: int) -> None:
    history = EdgeHistory(tx, [row])
    if row.action == "edge_deleted":
        restore_edge(tx, edge_id)
    elif row.action == "edge_restored":
        delete_edge(tx, edge_id)
    elif row.action == "edge_annotated":
        annotate_edge(tx, edge_id, history.earlier_notes[row.id])
    else:
        _undo_declaration(tx, row, edge_id, history)


def _undo_declaration(tx: Transaction, row: ChangeRow, edge_id: int, history: EdgeHistory) -> None:
    """An edge that has other evidence stays, with the note that it had before."""
    flow_id = own_declarations(tx.db, [edge_id])[edge_id]
    if is_only_evidence(tx.db, edge_id, flow_id):
        delete_edge(tx, edge_id)
        return
    if history.gave_current_note(row):
        annotate_edge(tx, edge_id, history.earlier_notes[row.id])
    record_edit(tx, "edge_withdrawn", editable(tx, edge_id), None)
    remove_flows(tx.db, [flow_id])
