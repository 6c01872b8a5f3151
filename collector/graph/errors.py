"""Why a question has no answer. The API turns each into its status."""

from collections.abc import Sequence

from collector.graph.replies.questions import BlindSpot
from collector.graph.replies.records import Change
from collector.model.errors import UsageError
from collector.model.names import AssetName


class NotFound(UsageError):
    def __init__(self, message: str, suggestions: Sequence[str] = ()) -> None:
        hint = f". Did you mean {', '.join(suggestions)}?" if suggestions else ""
        super().__init__(message + hint)
        self.suggestions = list(suggestions)


class NoSuchColumn(NotFound):
    """The asset was found. The suggestions are its columns or fields."""

    def __init__(self, message: str, suggestions: Sequence[str], asset: AssetName) -> None:
        super().__init__(message, suggestions)
        self.asset = asset


class NoLineage(NotFound):
    """No path was found between two places that exist."""

    def __init__(self, message: str, blind_spots: Sequence[BlindSpot]) -> None:
        super().__init__(". ".join([message, *(s["message"].rstrip(".") for s in blind_spots)]))
        self.blind_spots = list(blind_spots)


class Deleted(NotFound):
    """A person deleted the edge. If it was declared again, it has a new id."""

    def __init__(self, message: str, deletion: Change, returned_as: int | None) -> None:
        super().__init__(message)
        self.deletion, self.returned_as = deletion, returned_as


class Conflict(UsageError):
    """The request is well formed, but conflicts with what is in the store."""


class Ambiguous(Conflict):
    def __init__(self, message: str, candidates: Sequence[dict[str, str]]) -> None:
        super().__init__(message)
        self.candidates = list(candidates)


class NoteConflict(Conflict):
    """The edge's note is not the one that the writer expected to replace."""

    def __init__(self, message: str, note: str | None, is_withheld: bool) -> None:
        super().__init__(message)
        self.note, self.is_withheld = note, is_withheld


class Forbidden(UsageError):
    """The caller's role or patterns do not allow it."""
