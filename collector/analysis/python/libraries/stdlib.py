"""Strings, numbers, lists and dicts, worked out where they are certain."""

import ast
import operator
import re
import string
import textwrap
from collections.abc import Callable
from typing import Any

from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    MAX_ITEMS,
    SPREAD,
    UNKNOWN,
    Box,
    Call,
    Value,
    as_text,
    is_constant,
    is_text,
)
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT

MAX_TEXT = 2_000_000

_PERCENT = re.compile(r"%(?:\(([^)]*)\))?([-#0 +]*\d*(?:\.\d+)?[a-zA-Z%])")
_WIDE = re.compile(r"\d{4}")
_ON_PARTLY_KNOWN_TEXT = ("strip", "lstrip", "rstrip", "lower", "upper")
_ON_TEXT = (
    *("split", "rsplit", "splitlines", "partition", "rpartition", "startswith", "endswith"),
    *("removeprefix", "removesuffix", "title", "capitalize", "casefold"),
)
_ARITHMETIC: dict[type, Callable[[Any, Any], Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Value]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, within: item in within,
    ast.NotIn: lambda item, within: item not in within,
}


def concatenated(job: JobState, parts: list[str], separator: str = "") -> Value:
    size = sum(map(len, parts)) + len(separator) * len(parts)
    if size > MAX_TEXT:
        return UNKNOWN
    job.spend(size // 2000)
    return separator.join(parts)


def listed(job: JobState, items: tuple[Value, ...]) -> Value:
    job.spend(len(items) // 50)
    return items if len(items) <= MAX_ITEMS else UNKNOWN


def truth(job: JobState, value: Value) -> bool | None:
    if (items := job.memory.items(value)) is not None:
        return bool(items)
    return bool(value) if is_constant(value) else None


def formatted(value: Value, conversion: str | None, spec: Value) -> str:
    if conversion in ("r", "a") and isinstance(value, str):
        value = f"'{value}'"
    if not spec:
        return as_text(value)
    if not is_constant(value) or not is_text(spec) or _WIDE.search(spec):
        return UNKNOWN_TEXT
    try:
        return format(value, spec)
    except (TypeError, ValueError):
        return UNKNOWN_TEXT


def format_fields(job: JobState, template: str, call: Call) -> Value:
    parts, position = [], 0
    try:
        for text, name, spec, conversion in string.Formatter().parse(template):
            parts.append(text)
            if name is not None:
                at = position if not name else int(name) if name.isdecimal() else None
                position += not name
                parts.append(formatted(call.get(at, name, default=UNKNOWN), conversion, spec))
    except ValueError:
        return UNKNOWN
    return concatenated(job, parts)


def _percent(job: JobState, template: str, given: Value) -> Value:
    contents = job.memory.open(given)
    values = iter(job.memory.items(given) or () if isinstance(given, tuple) else (given,))
    pieces = _PERCENT.split(template)
    parts = pieces[:1]
    for key, spec, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if spec == "%":
            value: Value = "%"
        elif key is None:
            value = next(values, UNKNOWN)
        else:
            value = contents.get(key, UNKNOWN) if isinstance(contents, dict) else UNKNOWN
        parts += formatted(value, spec, "" if spec in "sr%" else spec), text
    return concatenated(job, parts)


def binary(job: JobState, op: ast.operator, left: Value, right: Value) -> Value:
    first, second = job.memory.open(left), job.memory.open(right)
    if isinstance(op, ast.Mod) and isinstance(left, str):
        return _percent(job, left, right)
    if isinstance(op, ast.Add) and (isinstance(left, str) or isinstance(right, str)):
        return concatenated(job, [as_text(left), as_text(right)])
    if isinstance(op, ast.Add) and (isinstance(first, tuple) or isinstance(second, tuple)):
        ours, theirs = (side if isinstance(side, tuple) else (SPREAD,) for side in (first, second))
        items = listed(job, ours + theirs)
        return items if isinstance(left, tuple) else job.memory.box(items)
    if isinstance(left, int) and isinstance(right, int) and type(op) in _ARITHMETIC:
        return _ARITHMETIC[type(op)](left, right) if abs(left) + abs(right) < 2**63 else UNKNOWN
    return UNKNOWN


def compare(job: JobState, op: ast.cmpop, left: Value, right: Value) -> Value:
    items = job.memory.items(right) if isinstance(op, ast.In | ast.NotIn) else None
    if not all(map(is_constant, (left, *((right,) if items is None else items)))):
        return UNKNOWN
    try:
        return _COMPARISONS[type(op)](left, right if items is None else items)
    except TypeError:
        return UNKNOWN


def item(job: JobState, holder: Value, key: Value) -> Value:
    contents = job.memory.open(holder)
    if isinstance(contents, dict):
        return contents.get(key, UNKNOWN) if is_constant(key) else UNKNOWN
    sequence = contents if is_text(contents) else job.memory.items(holder)
    if sequence is None or not isinstance(key, int | slice):
        return UNKNOWN
    try:
        found = sequence[key]
    except (IndexError, TypeError, ValueError):
        return UNKNOWN
    return job.memory.box(found) if isinstance(key, slice) and isinstance(holder, Box) else found


def text_method(job: JobState, text: str, call: Call) -> Value:
    if call.name == "format":
        return format_fields(job, text, call)
    if call.name == "bindparams":
        return text
    if call.name == "join":
        items = job.memory.items(call.get(0))
        return UNKNOWN if items is None else concatenated(job, list(map(as_text, items)), text)
    if call.name == "replace" and len(call.args) == 2 and is_text(old := call.args[0]) and old:
        return concatenated(job, text.split(old), as_text(call.args[1]))
    is_certain = call.name in (_ON_PARTLY_KNOWN_TEXT + (_ON_TEXT if is_text(text) else ()))
    if not is_certain or call.keywords or not all(map(is_constant, call.args)):
        return UNKNOWN
    job.spend(len(text) // 2000)
    try:
        result = getattr(text, call.name)(*call.args)
    except (TypeError, ValueError, OverflowError):
        return UNKNOWN
    return job.memory.box(listed(job, tuple(result))) if isinstance(result, list) else result


def list_method(job: JobState, holder: Value, items: tuple[Value, ...], call: Call) -> Value:
    if not isinstance(holder, Box) or call.name in ("index", "count"):
        return UNKNOWN
    if call.name == "copy":
        return job.memory.box(items)
    changed: Value = UNKNOWN
    if call.name == "append":
        changed = listed(job, (*items, call.get(0)))
    elif call.name == "extend":
        added = job.memory.items(call.get(0))
        changed = listed(job, items + ((SPREAD,) if added is None else added))
    job.memory.fill(holder, changed)
    return UNKNOWN


def dict_method(job: JobState, holder: Value, entries: dict[Value, Value], call: Call) -> Value:
    if call.name in ("items", "keys", "values"):
        return tuple(getattr(entries, call.name)())
    if call.name == "get":
        return entries.get(call.get(0), call.get(1)) if is_constant(call.get(0)) else UNKNOWN
    if call.name == "copy":
        return job.memory.box(entries)
    if isinstance(holder, Box):
        added = job.memory.open(call.get(0, default={})) if call.name == "update" else None
        is_known = isinstance(added, dict) and not call.has_unknown_keywords
        merged = {**entries, **added, **call.keywords} if isinstance(added, dict) else None
        job.memory.fill(holder, merged if is_known else UNKNOWN)
    return UNKNOWN


def builtin(job: JobState, path: str, call: Call) -> Value | None:
    """The result of a function of the standard library, or None when it is not one of these."""
    first, memory = call.get(0), job.memory
    lists = [memory.items(arg) for arg in call.args]
    known = [items for items in lists if items is not None]
    if path in ("str", "textwrap.dedent", "inspect.cleandoc"):
        return as_text(first) if path == "str" else textwrap.dedent(as_text(first))
    if path == "os.path.join" and call.args:
        parts = list(map(as_text, call.args))
        is_plain = not any(part.startswith("/") for part in parts[1:])
        return concatenated(job, [p.rstrip("/") for p in parts], "/") if is_plain else UNKNOWN
    if path == "dict" and not call.args and not call.has_unknown_keywords:
        return memory.box(dict(call.keywords))
    if path == "range" and 0 < len(call.args) < 3 and all(type(a) is int for a in call.args):
        numbers = range(*(arg for arg in call.args if isinstance(arg, int)))
        return tuple(numbers) if not numbers[100:] else UNKNOWN
    if path == "functools.reduce" and len(lists) > 1 and lists[1]:
        result, *others = (*call.args[2:], *lists[1])
        for other in others:
            result = call.back(first, result, other)
        return result
    if len(known) < len(lists) or call.keywords:
        return None
    if path == "zip":
        return tuple(zip(*known, strict=False))
    if path in ("list", "tuple", "enumerate", "len", "sorted") and len(known) == 1:
        return _of_items(job, path, known[0])
    return memory.box(()) if path == "list" and not known else None


def _of_items(job: JobState, name: str, items: tuple[Value, ...]) -> Value:
    if name == "len":
        return len(items)
    if name == "sorted":
        return job.memory.box(
            tuple(sorted(items, key=str)) if all(map(is_text, items)) else UNKNOWN
        )
    if name == "enumerate":
        return tuple(enumerate(items))
    return job.memory.box(items) if name == "list" else items
