"""A pipeline's definitions, which run in the order of their dependencies and not as written."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import is_word

_Name: TypeAlias = tuple[str, ...]

_ONLY_IN_PIPELINES = frozenset({"REFRESH", "LIVE", "FLOW", "PRIVATE", "STREAMING"})
_DEFINING = ("CREATE", "APPLY", "AUTO")
_SETTINGS = ("SET", "USE")
_BEFORE_TABLE = frozenset({"FROM", "JOIN", "INTO", "STREAM", "TABLE"})
_HEAD = 8


def in_dependency_order(text: Cursor) -> list[Cursor] | None:
    """Each statement after those that define what it names. None unless the text is a pipeline."""
    if _ONLY_IN_PIPELINES.isdisjoint(text.tokens.words):
        return None
    statements = text.split(";")
    if any(each.peek() not in (*_DEFINING, *_SETTINGS) for each in statements):
        return None
    heads = (each.tokens.words[each.at : min(each.at + _HEAD, each.end)] for each in statements)
    if all(map(_ONLY_IN_PIPELINES.isdisjoint, heads)) or any(
        "BEGIN" in _words(s) for s in statements
    ):
        return None
    ordered: list[Cursor] = []
    pending: list[Cursor] = []
    for statement in statements:
        # Nothing moves across USE, which changes what names mean.
        if statement.peek() == "USE":
            ordered += [*_sorted(pending), statement]
            pending = []
        else:
            pending.append(statement)
    return ordered + _sorted(pending)


def _words(statement: Cursor) -> list[str]:
    return statement.tokens.words[statement.at : statement.end]


def _sorted(statements: list[Cursor]) -> list[Cursor]:
    defined: dict[str, list[tuple[_Name, int]]] = {}
    for at, statement in enumerate(statements):
        if name := _defined(statement):
            defined.setdefault(name[-1], []).append((name, at))
    needs: dict[int, list[int]] = {}
    for at, statement in enumerate(statements):
        needs[at] = []
        for name in _named(statement):
            matches = [place for full, place in defined.get(name[-1], ()) if _fits(name, full)]
            if len(matches) > 1:
                # A name that is defined twice means its latest definition, as in a script.
                return statements
            needs[at] += (place for place in matches if place != at)
    if all(place < at for at, places in needs.items() for place in places):
        return statements
    try:
        return [statements[at] for at in TopologicalSorter(needs).static_order()]
    except CycleError:
        return statements


def _fits(name: _Name, other: _Name) -> bool:
    size = min(len(name), len(other))
    return name[-size:] == other[-size:]


def _defined(statement: Cursor) -> _Name:
    head = statement.copy().until("AS", "(")
    head.until("TABLE", "VIEW")
    if not head.take_any(("TABLE", "VIEW")):
        return ()
    head.take("IF", "NOT", "EXISTS")
    return _name_at(head)


def _named(statement: Cursor) -> Iterator[_Name]:
    words, in_from = statement.tokens.words, False
    for at in range(statement.at + 1, statement.end):
        before = words[at - 1]
        in_from = before == "FROM" or (in_from and before not in ("SELECT", "WHERE", "GROUP BY"))
        is_streamed = before == "(" and words[at - 2] == "STREAM"
        if before in _BEFORE_TABLE or is_streamed or (in_from and before == ","):
            name = _name_at(Cursor(statement.tokens, at, statement.end))
            if name:
                yield name[1:] if name[:-1] == ("live",) else name


def _name_at(cursor: Cursor) -> _Name:
    parts = []
    while is_word(cursor.peek()):
        parts.append(cursor.identifier().text.lower())
        if not cursor.take("."):
            break
    return tuple(parts)
