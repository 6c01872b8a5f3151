"""Ordering a session's rows of one instant, where the ids would give an impossible order."""

from collections.abc import Iterator, Sequence

from collector.model.flows import Dropped
from collector.model.steps import Write
from collector.sync.plan.replay import Played
from collector.sync.sessions.state import PARSED, Place, Sessions, Version, just_after
from collector.sync.sessions.temp_tables import is_created


def order_same_instant(played: Sequence[Played], sessions: Sessions) -> bool:
    """A temporary table is used after it is made and before it is dropped. True if rows moved."""
    moved, rows = False, None
    for entry in played:
        if not entry.outcome.uncertain or entry.row.lane != PARSED:
            continue
        row = entry.row
        for versions in _missed(entry, sessions):
            made = next((v for v in versions if _makes(v) and v.order > row.order), None)
            if made:
                row.order, moved = just_after(made.order, row.id), True
                continue
            rows = rows or {p.row.execution: p.row for p in played if p.row.lane == PARSED}
            for version in versions:
                drop = None if version.content else rows.get(version.execution)
                if drop and drop.order < row.order:
                    drop.order, moved = just_after(row.order, drop.id), True
    return moved


def _makes(version: Version) -> bool:
    temp = version.content.part if version.content else None
    return isinstance(temp, Write) and is_created(temp)


def _missed(entry: Played, sessions: Sessions) -> Iterator[list[Version]]:
    """For each name under which the row found no table, what other rows of its instant did."""
    row, outcome = entry.row, entry.outcome
    for table in outcome.uncertain:
        scope = table.own_scope or row.scope
        # DROP IF EXISTS is right to come before the table is made.
        if not scope or scope not in sessions.scopes or Dropped(table.placed) in outcome.dropped:
            continue
        earlier = sessions.before(scope, table.key, PARSED, row.order)
        if earlier and earlier.content:
            continue
        versions = sessions.at_instant(Place(scope, table.key, PARSED), row.at)
        if versions and all(v.content or v.execution != row.execution for v in versions):
            yield [version for version in versions if version.execution != row.execution]
