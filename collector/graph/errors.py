"""Why a question has no answer. The API turns each into its status."""

from collections.abc import Sequence

from collector.graph.replies.questions import BlindSpot
from collector.model.errors import UsageError


class NotFound(UsageError):
    def __init__(self, message: str, suggestions: Sequence[str] = ()) -> None:
        hint = f". Did you mean {', '.join(suggestions)}?" if suggestions else ""
        super().__init__(message + hint)
        self.suggestions = list(suggestions)


class NoLineage(NotFound):
    """No path was found between two places that exist."""

    def __init__(self, message: str, blind_spots: Sequence[BlindSpot]) -> None:
        super().__init__(". ".join([message, *(s["message"].rstrip(".") for s in blind_spots)]))
        self.blind_spots = list(blind_spots)


class Conflict(UsageError):
    """The request is well formed, but conflicts with what is in the store."""


class Ambiguous(Conflict):
    def __init__(self, message: str, candidates: Sequence[dict[str, str]]) -> None:
        super().__init__(message)
        self.candidates = list(candidates)


class Forbidden(UsageError):
    """The caller's role or patterns do not allow it."""
