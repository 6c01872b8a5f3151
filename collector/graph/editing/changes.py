"""The log of changes: who changed what, the notes that they replaced, and what can be undone."""

from collections.abc import Sequence

import orjson

from collector.graph.errors import Deleted, NotFound
from collector.graph.permissions.access import Role
from collector.graph.permissions.transaction import Paging, Transaction
from collector.graph.questions.edges import find_edge
from collector.graph.replies.lineage import Page
from collector.graph.replies.records import Change
from collector.model.edges import Edge
from collector.model.times import iso
from collector.store.admin import changes as stored
from collector.store.admin.changes import ChangeChoice, ChangeRow
from collector.store.admin.deletions import restorable
from collector.store.admin.edits import notes_of, own_declarations
from collector.store.reads.filters import EVERY_EDGE, EdgeFilter

_ABOUT_EXISTENCE = ("edge_created", "edge_withdrawn", "edge_deleted", "edge_restored")


def list_changes(tx: Transaction, choice: ChangeChoice, paging: Paging) -> Page[Change]:
    """Newest first. Changes to tokens and sources are for admins."""
    rows = visible_changes(tx, choice, paging.offset, paging.fetch)
    return paging.page(rows, lambda shown: describe_changes(tx, shown))


def visible_changes(
    tx: Transaction, choice: ChangeChoice, offset: int = 0, limit: int | None = None
) -> list[ChangeRow]:
    is_admin = tx.access.role is Role.ADMIN
    return stored.recent_changes(
        tx.db, choice, tx.access.patterns, admin=is_admin, offset=offset, limit=limit
    )


def describe_changes(tx: Transaction, rows: Sequence[ChangeRow]) -> list[Change]:
    history, last_of_tags = EdgeHistory(tx, rows), _last_tag_changes(tx, rows)
    may_edit = tx.access.role is not Role.MEMBER

    def describe(row: ChangeRow) -> Change:
        earlier = history.earlier_notes.get(row.id)
        detail, shown_earlier = tx.allowed(row.detail), tx.allowed(earlier)
        is_last = row.id in last_of_tags or history.can_undo(row)
        return {
            "id": row.id,
            "at": iso(row.at),
            "who": row.who,
            "action": row.action,
            "subject": row.subject,
            "edge_id": row.edge_id,
            "detail": detail,
            "detail_withheld": detail != row.detail,
            "earlier_note": shown_earlier,
            "earlier_note_withheld": shown_earlier != earlier,
            "undoable": may_edit and detail == row.detail and is_last,
        }

    return [describe(row) for row in rows]


def _last_tag_changes(tx: Transaction, rows: Sequence[ChangeRow]) -> set[int]:
    """For each tag at each of their places. Only a person's change to a tag has an `undo`."""
    subjects = {row.subject for row in rows if row.undo}
    later = visible_changes(tx, ChangeChoice(subjects=subjects, action="tag_*")) if subjects else []
    last = {
        (orjson.loads(row.undo)["namespace"], row.subject, row.detail): row.id
        for row in reversed(later)
        if row.undo
    }
    return set(last.values())


class EdgeHistory:
    """What came before and after some changes, on their edges."""

    def __init__(self, tx: Transaction, rows: Sequence[ChangeRow]) -> None:
        ids = {row.edge_id for row in rows if row.edge_id is not None}
        self._notes = notes_of(tx.db, ids)
        self._declared = own_declarations(tx.db, ids)
        self._restorable = restorable(tx.db, ids)
        # By the id of the change that replaced each.
        self.earlier_notes: dict[int, str | None] = {}
        self._last_note: dict[int | None, ChangeRow] = {}
        self._last_existence: dict[int | None, ChangeRow] = {}
        for row in reversed(visible_changes(tx, ChangeChoice(edge_ids=ids))):
            if row.action in _ABOUT_EXISTENCE:
                self._last_existence[row.edge_id] = row
            if row.action == "edge_annotated" or (row.action == "edge_created" and row.detail):
                earlier = self._last_note.get(row.edge_id)
                self.earlier_notes[row.id] = earlier.detail if earlier else None
                self._last_note[row.edge_id] = row

    def gave_current_note(self, row: ChangeRow) -> bool:
        return self._last_note.get(row.edge_id) == row and row.edge_id in self._notes

    def can_undo(self, row: ChangeRow) -> bool:
        """Only while it is the last change of its kind, and no sync has overtaken it."""
        if row.action == "edge_annotated":
            return self.gave_current_note(row) and self.earlier_notes[row.id] != row.detail
        if self._last_existence.get(row.edge_id) != row:
            return False
        if row.action == "edge_deleted":
            return row.edge_id in self._restorable
        if row.action == "edge_created":
            return row.edge_id in self._declared
        return row.action == "edge_restored" and row.edge_id in self._notes


def existing_edge(tx: Transaction, edge_id: int, past: EdgeFilter = EVERY_EDGE) -> Edge:
    """As `find_edge`, but of an edge that a person deleted, the error says who and when."""
    try:
        return find_edge(tx, edge_id, past)
    except NotFound:
        deletions = ChangeChoice(ids=stored.deletions_of(tx.db, edge_id))
        if not (rows := visible_changes(tx, deletions, limit=1)):
            raise
    [deletion] = describe_changes(tx, rows)
    returned_as = stored.successor(tx.db, edge_id)
    sequel = f"it is back as edge {returned_as}" if returned_as else "`lineage edge log` shows it"
    message = f"edge {edge_id} was deleted by {deletion['who']} at {deletion['at']}; {sequel}"
    raise Deleted(message, deletion, returned_as)
