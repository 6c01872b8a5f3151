"""Passing a feed's records on a few at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice

from collector.model.records import Record

_ROWS_A_BLOCK = 50


def in_blocks(records: Iterable[Record]) -> Iterator[list[Record]]:
    """One stage runs faster over several rows in a row, as its code stays in the CPU's caches."""
    remaining = iter(records)
    while block := list(islice(remaining, _ROWS_A_BLOCK)):
        yield block
