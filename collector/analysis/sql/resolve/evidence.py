"""What a statement shows of columns that nobody has listed. It ran, so every name has a holder."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

from collector.analysis.sql.resolve.values import Rest, Value, doubt
from collector.model.problems import ProblemCode


class Evidence:
    def __init__(self) -> None:
        # By lower-case name: the tables and structs that have it, with its first spelling.
        self._shown: dict[str, dict[Hashable, str]] = {}
        # The names that were in doubt, each with a holder that may be shown to have it later.
        self._open: set[tuple[str, Hashable]] = set()

    def show(self, holder: Hashable, name: str) -> str:
        """Notes that a table or struct has this name, and gives its first spelling."""
        return self._shown.setdefault(name.lower(), {}).setdefault(holder, name)

    def holding(self, rests: Sequence[Rest], key: str) -> list[Rest]:
        """Those that are known to have the name."""
        shown = self._shown.get(key)
        return [rest for rest in rests if rest.holder in shown] if shown else []

    def in_doubt(self, name: str, rests: Sequence[Rest]) -> Value:
        key = name.lower()
        shown = self._shown.get(key, ())
        self._open.update((key, rest.holder) for rest in rests if rest.holder not in shown)
        return ambiguous(name)

    def has_hindsight(self) -> bool:
        """Whether a name that was in doubt has since been shown to have a holder."""
        doubted, self._open = self._open, set()
        return any(holder in self._shown.get(key, ()) for key, holder in doubted)


@lru_cache(maxsize=1024)
def ambiguous(name: str) -> Value:
    return doubt(ProblemCode.AMBIGUOUS_COLUMN, f"column {name} has more than one possible source")
