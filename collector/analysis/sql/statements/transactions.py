"""Removes the writes that a text is certain to roll back."""

from collections.abc import Iterable

from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.transaction_effects import Effect, begins, effect_of
from collector.dialects import Dialect
from collector.model.steps import Branches, Read, Step, Write

_HEAD_WORDS = 40


def opens(statement: Cursor) -> bool:
    return begins(_head(statement))


def _head(statement: Cursor) -> list[str]:
    end = min(statement.end, statement.at + _HEAD_WORDS)
    # Some tokens are two words, such as BEGIN TRANSACTION.
    return " ".join(statement.tokens.words[statement.at : end]).split()


class Transaction:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._autocommit = True
        self._savepoints: dict[str, tuple[list[Step], int]] = {}
        # The steps of the branch in which it began, and how many there were then.
        self._start: tuple[list[Step], int] | None = None

    def follow(self, statement: Cursor, steps: list[Step]) -> None:
        """`steps` are those of the statement's branch so far."""
        effect = effect_of(_head(statement), self._dialect)
        if self._dialect.statements.transactional_ddl:
            self._follow_savepoints(statement, steps)
        if effect is Effect.BEGIN or (effect is Effect.WRITE and not self._autocommit):
            self._start = self._start or (steps, len(steps))
        elif effect in (Effect.AUTOCOMMIT_ON, Effect.AUTOCOMMIT_OFF):
            self._start, self._autocommit = None, effect is Effect.AUTOCOMMIT_ON
        elif self._start and effect in (Effect.COMMIT, Effect.ROLLBACK):
            (branch, count), self._start = self._start, None
            # In another branch, such as a handler, the ROLLBACK may not run.
            if effect is Effect.ROLLBACK and branch is steps:
                steps[count:] = self._undone(steps[count:])

    def _follow_savepoints(self, statement: Cursor, steps: list[Step]) -> None:
        name = statement.tokens.items[statement.end - 1].text.lower()
        if statement.sees("SAVEPOINT"):
            self._savepoints[name] = steps, len(steps)
        elif statement.sees("ROLLBACK") and statement.after("TO") and name in self._savepoints:
            branch, count = self._savepoints[name]
            if branch is steps:
                steps[count:] = self._undone(steps[count:])

    def _undone(self, steps: Iterable[Step]) -> tuple[Step, ...]:
        if self._dialect.statements.transactional_ddl:
            return tuple(step for step in steps if isinstance(step, Read))
        return _without_changes(steps)


def _without_changes(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Definitions stay, so that a temporary table is never taken for a real one."""
    return tuple(
        Branches(tuple(map(_without_changes, step.arms))) if isinstance(step, Branches) else step
        for step in steps
        if not isinstance(step, Write) or step.kind or step.temporary
    )
