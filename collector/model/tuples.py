"""Making many named tuples at once."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, TypeVar

_Named = TypeVar("_Named", bound=tuple[Any, ...])


def all_as(kind: type[_Named], rows: Iterable[Iterable[Any]]) -> tuple[_Named, ...]:
    """Each row has all of the fields. Calling `kind` for each would take three times as long."""
    return tuple(map(tuple.__new__, repeat(kind), rows))
