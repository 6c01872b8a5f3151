"""Writing an edge's note without losing another's unawares."""

from typing import NamedTuple

from collector.graph.errors import NoteConflict
from collector.graph.permissions.transaction import Transaction
from collector.store.admin.edits import notes_of, set_note


class Expected(NamedTuple):
    """The note that a writer last saw on the edge. None if they saw none."""

    note: str | None


class Written(NamedTuple):
    changed: bool = False
    # Given when a note was replaced by a writer who did not say that they had seen it.
    warning: str | None = None


def write_note(
    tx: Transaction, edge_id: int, note: str | None, expected: Expected | None
) -> Written:
    """A withheld note meets no expectation, so that it cannot be found by guessing."""
    current, note = notes_of(tx.db, [edge_id])[edge_id], note or None
    shown = tx.allowed(current)
    is_withheld = shown != current
    if note == current and not is_withheld:
        return Written()
    if expected and (is_withheld or current != (expected.note or None)):
        has = "a note that is withheld" if is_withheld else "another note" if shown else "no note"
        raise NoteConflict(f"edge {edge_id} has {has}; nothing was saved", shown, is_withheld)
    set_note(tx.db, edge_id, note)
    if expected or current is None:
        return Written(True)
    lost = "a note that is withheld" if is_withheld else f'the note "{shown}"'
    return Written(True, f"This replaced {lost}. The log of changes keeps it.")
