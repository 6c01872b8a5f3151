"""What a Python expression is known to hold, and the memory that keeps variables.

Constants and tuples are represented by themselves, and every other value by a class below.
"""

import ast
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import TypeAlias, TypeGuard

from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT

Value: TypeAlias = object

# Connection ids: the source's default connection, and any connection to another database.
DEFAULT_CONN, FOREIGN_CONN = 0, -1
Key: TypeAlias = tuple[int, str]
Changes: TypeAlias = dict[Key, Value]

MISSING = object()
MAX_ITEMS = 10_000


@dataclass(frozen=True, slots=True)
class External:
    """Something that the file does not define, known only by how it was reached."""

    path: str = ""
    conn: int = DEFAULT_CONN
    # Set when it has attributes in memory.
    id: int = 0

    @property
    def last(self) -> str:
        return self.path.rpartition(".")[2]

    def then(self, step: str) -> "External":
        return External((self.path + step)[-200:], self.conn)


UNKNOWN = External()
# Any number of items, as from `*unknown`.
SPREAD = External("*")


@dataclass(frozen=True, slots=True)
class Box:
    """A reference to a mutable list, dict or pandas frame, so that every alias sees a change."""

    id: int


@dataclass(frozen=True, slots=True)
class Scope:
    """The names of a module, call, class or instance, and where others are looked up."""

    id: int
    parent: "Scope | None" = None
    shared: set[str] = field(default_factory=set, compare=False)


@dataclass(frozen=True, slots=True)
class Class:
    scope: Scope


@dataclass(frozen=True, slots=True)
class Instance:
    scope: Scope


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    defaults: Mapping[str, Value]
    cell: int | None
    bound: tuple[Value, ...] = ()


@dataclass(frozen=True, slots=True)
class Call:
    node: ast.expr
    # The `method_key` of what is called.
    name: str
    args: tuple[Value, ...]
    keywords: Mapping[str, Value]
    # Calls one of the file's own functions.
    invoke: Callable[[Value, "Call"], Value]
    has_unknown_keywords: bool = False
    # The result is a tuple of what each `return` gives, and not what they have in common.
    wants_every_return: bool = False

    def get(self, position: int | None, *names: str, default: Value = None) -> Value:
        if position is not None:
            if any(arg is SPREAD for arg in self.args[: position + 1]):
                return UNKNOWN
            if position < len(self.args):
                return self.args[position]
        found = (self.keywords[name] for name in names if name in self.keywords)
        return next(found, UNKNOWN if self.has_unknown_keywords else default)

    @property
    def given(self) -> tuple[Value, ...]:
        return (*self.args, *self.keywords.values())

    def back(self, function: Value, *args: Value, **keywords: Value) -> Value:
        """Calls a function that was passed as an argument, such as the one given to `apply`."""
        return self.invoke(function, Call(self.node, "", args, keywords, self.invoke))


def method_key(name: str) -> str:
    """Snowpark has both `withColumn` and `with_column`; each gives `withcolumn`."""
    return name.replace("_", "").lower()


def words(text: str) -> frozenset[str]:
    return frozenset(map(method_key, text.split()))


def is_text(value: Value) -> TypeGuard[str]:
    return isinstance(value, str) and UNKNOWN_TEXT not in value


def is_constant(value: Value) -> bool:
    return value is None or isinstance(value, int | float) or is_text(value)


def as_text(value: Value) -> str:
    return str(value) if isinstance(value, str) or is_constant(value) else UNKNOWN_TEXT


class Memory:
    """Variables, attributes and the contents of boxes, with changes that a branch can undo."""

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
    def isolated(self) -> Iterator[Changes]:
        """Undoes the block's assignments when it ends, and leaves them in the dict it yields."""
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

    def external(self, path: str, conn: int, attributes: Mapping[str, Value]) -> External:
        """A library's object whose attributes are remembered."""
        made = External(path, conn, self.new_id())
        for name, value in attributes.items():
            self.set((made.id, name), value)
        return made

    def box(self, contents: Value) -> Box:
        box = Box(self.new_id())
        self.fill(box, contents)
        return box

    def fill(self, box: Box, contents: Value) -> None:
        self.set((box.id, ""), contents)

    def open(self, value: Value) -> Value:
        """A box's contents: a tuple for a list, a dict that must not be changed, or a frame."""
        return self.get((value.id, "")) if isinstance(value, Box) else value

    def items(self, value: Value) -> tuple[Value, ...] | None:
        """What a loop over it would give, if that is certain."""
        contents = self.open(value)
        if isinstance(contents, tuple | dict) and not any(item is SPREAD for item in contents):
            return tuple(contents)
        return None

    def flat(self, *values: Value) -> list[Value]:
        """Flattens arguments, so that `select(a, b)` and `select([a, b])` read alike."""
        opened = [self.open(value) for value in values]
        return [i for each in opened for i in (each if isinstance(each, tuple) else (each,))]
