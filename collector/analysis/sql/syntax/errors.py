"""The error for a statement that cannot be read."""

from collector.model.problems import Problem, ProblemCode


class Unreadable(Exception):
    """Ends one statement. The message never quotes SQL, which may hold secrets."""

    def __init__(self, message: str, code: ProblemCode = ProblemCode.PARSE_ERROR) -> None:
        super().__init__(message)
        self.problem = Problem(code, message)


def problem_of(error: Exception) -> Problem:
    """An unexpected error is reported by its type alone, as its message may quote SQL."""
    if isinstance(error, Unreadable):
        return error.problem
    if isinstance(error, RecursionError):
        return Problem(ProblemCode.TOO_DEEP, "a statement is nested too deeply")
    return Problem(ProblemCode.INTERNAL, f"the SQL reader failed with {type(error).__name__}")
