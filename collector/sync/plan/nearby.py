"""Which of several files of a repository lies nearest to another."""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import TypeVar

_Item = TypeVar("_Item")


def shared_length(first: Sequence[str], second: Sequence[str]) -> int:
    """How many parts two paths have in common, from their start."""
    return sum(takewhile(bool, (a == b for a, b in zip(first, second, strict=False))))


def best(items: Iterable[_Item], score: Callable[[_Item], tuple[int, ...]]) -> list[_Item]:
    """All that have the highest score."""
    scored = [(score(item), item) for item in items]
    highest = max((points for points, _ in scored), default=())
    return [item for points, item in scored if points == highest]
