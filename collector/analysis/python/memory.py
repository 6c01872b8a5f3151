"""Variables and the contents of containers, with changes that a branch can take back."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import TypeAlias

from collector.analysis.python.values import SPREAD, Box, Scope, Value

Key: TypeAlias = tuple[int, str]
Changes: TypeAlias = dict[Key, Value]

MISSING = object()
MAX_ITEMS = 10_000


class Memory:
    def __init__(self) -> None:
        self._cells: dict[Key, Value] = {}
        self._journals: list[Changes] = []
        self._ids = count(1)

    def new_id(self) -> int:
        return next(self._ids)

    def get(self, key: Key) -> Value:
        return self._cells.get(key, MISSING)

    def set(self, key: Key, value: Value) -> None:
        if self._journals:
            self._journals[-1].setdefault(key, self.get(key))
        self._cells[key] = value

    @contextmanager
    def aside(self) -> Iterator[Changes]:
        """Undoes what is set inside it, and leaves those values in the dict that it gives."""
        changes: Changes = {}
        self._journals.append({})
        try:
            yield changes
        finally:
            before = self._journals.pop()
            changes.update((key, self._cells[key]) for key in before)
            self._cells.update(before)

    @property
    def depth(self) -> int:
        return len(self._journals)

    def since(self, depth: int) -> Changes:
        """What was set since the memory had that depth."""
        return {key: self._cells[key] for journal in self._journals[depth:] for key in journal}

    def scope(self, parent: Scope | None) -> Scope:
        return Scope(self.new_id(), parent)

    def look_up(self, scope: Scope | None, name: str) -> Value:
        while scope is not None:
            if (value := self.get((scope.id, name))) is not MISSING:
                return value
            scope = scope.parent
        return MISSING

    def assign(self, scope: Scope, name: str, value: Value) -> None:
        if name in scope.shared:
            while scope.parent and self.get((scope.id, name)) is MISSING:
                scope = scope.parent
        self.set((scope.id, name), value)

    def box(self, contents: Value) -> Box:
        box = Box(self.new_id())
        self.fill(box, contents)
        return box

    def fill(self, box: Box, contents: Value) -> None:
        self.set((box.id, ""), contents)

    def open(self, value: Value) -> Value:
        """A list's contents are a tuple. A dict's are a dict that nobody changes."""
        return self.get((value.id, "")) if isinstance(value, Box) else value

    def items(self, value: Value) -> tuple[Value, ...] | None:
        """What a loop over it would give, if that is certain."""
        contents = self.open(value)
        if isinstance(contents, tuple | dict) and not any(item is SPREAD for item in contents):
            return tuple(contents)
        return None

    def flat(self, *values: Value) -> list[Value]:
        """Arguments that may come one by one or as a list."""
        opened = [self.open(value) for value in values]
        return [i for each in opened for i in (each if isinstance(each, tuple) else (each,))]
