"""What a Python expression is known to hold. Constants and tuples stand for themselves."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias, TypeGuard

Value: TypeAlias = object

# Stands in a string for a part that is known only when the job runs.
HOLE = "\ue000"
# The connection of a job that names none, and one to another database altogether.
OWN_LINK, FOREIGN_LINK = 0, -1


@dataclass(frozen=True, slots=True)
class Outside:
    """Something that the file does not define, known only by how it was reached."""

    path: str = ""
    link: int = OWN_LINK
    # Set when it has attributes in memory.
    id: int = 0

    @property
    def last(self) -> str:
        return self.path.rpartition(".")[2]

    def then(self, step: str) -> "Outside":
        return Outside((self.path + step)[-200:], self.link)


UNKNOWN = Outside()
# Any number of items, as from `*unknown`.
SPREAD = Outside("*")


@dataclass(frozen=True, slots=True)
class Box:
    """A list, dict or pandas frame. Its contents are in memory, as every alias sees a change."""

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
    # In lower case and without underscores, since Snowpark has both spellings of each method.
    name: str
    args: tuple[Value, ...]
    keywords: Mapping[str, Value]
    # Calls one of the file's own functions.
    invoke: Callable[[Value, "Call"], Value]
    has_unknown_keywords: bool = False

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
        return self.invoke(function, Call(self.node, "", args, keywords, self.invoke))


def plain(name: str) -> str:
    return name.replace("_", "").lower()


def words(text: str) -> frozenset[str]:
    return frozenset(map(plain, text.split()))


def is_text(value: Value) -> TypeGuard[str]:
    return isinstance(value, str) and HOLE not in value


def is_constant(value: Value) -> bool:
    return value is None or isinstance(value, int | float) or is_text(value)


def as_text(value: Value) -> str:
    return str(value) if isinstance(value, str) or is_constant(value) else HOLE
