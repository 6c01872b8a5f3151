"""Why a question has no answer. The API turns each into its status."""

from collections.abc import Sequence

from collector.model.errors import UsageError


class NotFound(UsageError):
    def __init__(self, message: str, suggestions: Sequence[str] = ()) -> None:
        hint = f". Did you mean {', '.join(suggestions)}?" if suggestions else ""
        super().__init__(message + hint)
        self.suggestions = list(suggestions)


class Conflict(UsageError):
    """The request is well formed, but conflicts with what is in the store."""


class Ambiguous(Conflict):
    def __init__(self, message: str, candidates: Sequence[dict[str, str]]) -> None:
        super().__init__(message)
        self.candidates = list(candidates)


class Forbidden(UsageError):
    """The caller's role or patterns do not allow it."""
