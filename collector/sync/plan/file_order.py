"""Puts files in the order of their dependencies, so that `*` is followed from file to file."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from collector.sync.catalog.tables import Table
from collector.sync.plan.replay import Played
from collector.sync.plan.rows import Row


def in_dependency_order(played: Iterable[Played]) -> list[Row]:
    """Each file's rows stay together. A file moves only to come before one that needs it."""
    files: dict[object, list[Played]] = {}
    for each in played:
        files.setdefault(each.row.scope or each.row, []).append(each)
    groups = list(files.values())
    definers: dict[Table, list[int]] = {}
    for place, group in enumerate(groups):
        for table in {table for each in group for table in _defined(each)}:
            definers.setdefault(table, []).append(place)
    needs = [_needed(place, group, definers) for place, group in enumerate(groups)]
    return [each.row for place in _depth_first(needs) for each in groups[place]]


def _defined(played: Played) -> list[Table]:
    return [table for table, _ in (*played.outcome.schemas, *played.outcome.alterations)]


def _needed(place: int, group: list[Played], definers: dict[Table, list[int]]) -> list[int]:
    """A migration sees a table as the ones before it left it. Any other file sees its last form."""
    own = {table for each in group for table in _defined(each)}
    needed = set()
    for table in {table for each in group for table, _ in each.outcome.depends} | own:
        places = definers.get(table, ())
        if earlier := bisect_left(places, place):
            needed.add(places[earlier - 1])
        elif places and table not in own:
            needed.add(places[-1])
    return sorted(needed)


def _depth_first(needs: Sequence[list[int]]) -> list[int]:
    """Unlike graphlib, it keeps the given order where it can, and passes through a circle."""
    order, seen = [], set()
    stack = [(-1, iter(range(len(needs))))]
    while stack:
        place, waiting = stack[-1]
        needed = next((other for other in waiting if other not in seen), None)
        if needed is None:
            order.append(place)
            stack.pop()
        else:
            seen.add(needed)
            stack.append((needed, iter(needs[needed])))
    return order[:-1]
