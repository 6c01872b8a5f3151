"""What to do with a row that an earlier sync has read."""

from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.rows import Row
from collector.sync.sessions.state import Place, Sessions


def adds_to_earlier_reading(row: Row, outcome: Outcome) -> bool:
    if row.earlier_temps is not None and row.earlier_temps != outcome.temps_key:
        return True
    has_fewer_gaps = row.earlier_gaps is not None and outcome.gaps < row.earlier_gaps
    return has_fewer_gaps and not _may_see_later_columns(row, outcome)


def _may_see_later_columns(row: Row, outcome: Outcome) -> bool:
    """Stored DDL has only a time, so that of the row's own instant may have come after it."""
    read = {source for write in outcome.writes for source in write.sources}
    defined = {table for table, _ in outcome.schemas if table.placed not in read}
    return any(row.at in t.known_changes and t not in defined for t, _ in outcome.depends)


def has_expired(row: Row, outcome: Outcome, sessions: Sessions) -> bool:
    """Whether retention took what the row left in its session, which the rows after it need."""
    for table, _ in outcome.temps:
        if scope := table.own_scope or row.scope:
            sessions.load([scope])
            kept = sessions.at_instant(Place(scope, table.key, row.lane), row.at)
            if all(version.execution != row.execution for version in kept):
                return True
    return False
