"""The ways through a template whose conditions test values that are not known."""

from collections.abc import Iterator
from typing import NamedTuple


class _Question(NamedTuple):
    subject: str
    test: str
    operand: str


class Choices:
    """Answers the conditions of one rendering. The same question always gets the same answer."""

    def __init__(self, planned: tuple[bool, ...] = ()) -> None:
        self._planned = planned
        self._answers: dict[_Question, bool] = {}
        self._equal_to: dict[str, str] = {}

    def answer(self, subject: str, test: str, operand: object = "") -> bool:
        """Once `env == "prod"` holds, `env == "dev"` does not."""
        question = _Question(subject, test, str(operand).casefold())
        if subject in self._equal_to and test == "==":
            return self._equal_to[subject] == question.operand
        if question not in self._answers:
            at = len(self._answers)
            self._answers[question] = at < len(self._planned) and self._planned[at]
            if test == "==" and self._answers[question]:
                self._equal_to[subject] = question.operand
        return self._answers[question]

    def others(self) -> Iterator["Choices"]:
        """Each goes the same way up to one question that was not planned, and there turns off."""
        answers = tuple(self._answers.values())
        for at in range(len(self._planned), len(answers)):
            yield Choices((*answers[:at], True))
