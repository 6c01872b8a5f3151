"""Removes the writes that a text is certain to roll back."""

from collections.abc import Iterable

from collector.analysis.sql.syntax.cursor import Cursor
from collector.dialects import Dialect
from collector.model.steps import Branches, Step, Write

_AFTER_BEGIN = ("", ";", "TRANSACTION", "WORK", "NAME", "TRAN")
_DDL = ("CREATE", "ALTER", "DROP", "UNDROP", "GRANT", "REVOKE", "COMMENT")


def opens(statement: Cursor) -> bool:
    if statement.peek() in ("BEGIN", "START"):
        return statement.peek(1) in _AFTER_BEGIN
    return statement.peek() == "BEGIN TRANSACTION"


class Transaction:
    def __init__(self, dialect: Dialect) -> None:
        self._enders = ("COMMIT", "ROLLBACK", *(_DDL if dialect.statements.ddl_commits else ()))
        # The steps of the branch in which it began, and how many there were then.
        self._start: tuple[list[Step], int] | None = None

    def follow(self, statement: Cursor, steps: list[Step]) -> None:
        """`steps` are those of the statement's branch so far."""
        if self._start is None:
            self._start = (steps, len(steps)) if opens(statement) else None
        elif statement.peek() in self._enders:
            (branch, count), self._start = self._start, None
            # In another branch, such as a handler, the ROLLBACK may not run.
            if statement.peek() == "ROLLBACK" and branch is steps:
                steps[count:] = _without_changes(steps[count:])


def _without_changes(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Definitions stay, so that a temporary table is never taken for a real one."""
    return tuple(
        Branches(tuple(map(_without_changes, step.arms))) if isinstance(step, Branches) else step
        for step in steps
        if not isinstance(step, Write) or step.kind or step.temporary
    )
