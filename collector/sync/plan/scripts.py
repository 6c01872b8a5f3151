"""A script that is read whole in one sync, and by its statements in another, counts once."""

from collections.abc import Sequence
from typing import NamedTuple

from collector.model.flows import Sighting
from collector.store.merge.ledger import ledger_entries
from collector.store.store import Store


class Script(NamedTuple):
    """Its place in the ledger."""

    execution: int
    record: int


def settle_scripts(store: Store, marks: Sequence[Sighting]) -> tuple[set[Script], list[Sighting]]:
    """`marks` stand for the scripts whose statements are in hand, and have no flow.

    Returns the scripts that were understood whole before, whose statements have nothing to add,
    and the marks to enter, after which the others count as seen.
    """
    with store.reading() as db:
        entries = ledger_entries(db, [mark.execution for mark in marks])
    whole, to_enter = set(), []
    for script, mark in {Script(m.execution, m.record): m for m in marks}.items():
        own = [e for e in entries.get(script.execution, ()) if e.record == script.record]
        if not own:
            to_enter.append(mark)
        elif any(entry.flow_id and not entry.gaps for entry in own):
            whole.add(script)
    return whole, to_enter
