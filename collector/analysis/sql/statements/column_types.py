"""The types of columns: those that DDL declares, and those that a query builds."""

import re
from collections.abc import Iterable, Iterator

from collector.analysis.sql.resolve import structs
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.resolve.values import AS_IS, COPIED, Value
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import LITERALS
from collector.model.problems import Problem
from collector.model.steps import FieldPath
from collector.model.types import ANY_TYPE, ColumnType, parse_type

# What may follow a type.
_OPTIONS = frozenset(
    {"NOT", "NULL", "DEFAULT", "COMMENT", "OPTIONS", "AS", "GENERATED", "CONSTRAINT", "COLLATE"}
    | {"PRIMARY KEY", "UNIQUE", "CHECK", "REFERENCES", "MASK", "MASKING", "WITH", "ENCODE", "USING"}
    | {"IDENTITY", "AUTOINCREMENT", "FIRST", "AFTER", "TAG"}
)
_EMPTY_BRACKETS = re.compile(r" ?\([ ,]*\)")
_SPACE = re.compile(r" (?=[<>()\[\],:])|(?<=[<(\[]) ")
_MAX_LENGTH = 100_000


def declared(session: Session, after_name: Cursor) -> str:
    """The type that comes next, without sizes or comments. Empty if there is none."""
    tokens, words, depth, at = after_name.tokens, [], 0, after_name.at
    while at < after_name.end and (depth or tokens.words[at] not in _OPTIONS):
        word = tokens.words[at]
        if word == "OPTIONS" and at + 1 in tokens.closer:
            at = tokens.closer[at + 1]
        elif word not in LITERALS:
            depth += (word in ("(", "<")) - (word == ")") - word.count(">")
            words.append(tokens.source(at))
        at += 1
    text = _SPACE.sub("", _EMPTY_BRACKETS.sub("", " ".join(words)))
    name, bracket, rest = text.rpartition(".")[2].partition("[")
    created = session.types.get(name.strip(' "').lower())
    return created + bracket + rest if created else text


def built(session: Session, columns: Iterable[tuple[str, Value]]) -> Iterator[tuple[str, str]]:
    """The types of the columns that are copied from a typed one, or that are structs."""
    stored: dict[object, dict[str, str]] = {}
    for name, value in columns:
        origin, how = next(iter(value.flows.items())) if len(value.flows) == 1 else (None, AS_IS)
        is_stored = value.fields is None or value.is_stored_struct
        if (
            is_stored
            and origin
            and how[0] == COPIED
            and not isinstance(origin, Problem)
            and len(origin) == 2
        ):
            if origin[0] not in stored:
                schema = session.columns_of(origin[0])
                stored[origin[0]] = dict(schema.types if schema else ())
            kind = stored[origin[0]].get(origin[1])
        else:
            kind = _spelt(value, {}) if value.fields else None
        if kind:
            yield name, kind


def struct_of(fields: Iterable[tuple[str, str]]) -> str:
    listed = ", ".join(f"`{name.replace('`', '``')}` {kind}" for name, kind in fields)
    return f"STRUCT<{listed}>" if len(listed) < _MAX_LENGTH else "ANY"


def _spelt(value: Value, done: dict[int, str]) -> str:
    """`STRUCT<a ANY>`, or nothing unless all its fields are known by name."""
    row = value.fields
    if row is None or row.wildcards or not row.names or not all(row.names):
        return ""
    if id(row) not in done:
        done[id(row)] = struct_of((name, _spelt(field, done) or "ANY") for name, field in row)
    return done[id(row)] if value.is_struct else f"ARRAY<{done[id(row)]}>"


def assigned(value: Value, type_text: str, path: FieldPath, *, by_name: bool) -> Value:
    """A struct that is written to a column, or to a path in it, takes the field names there."""
    kind = parse_type(type_text)
    for name in path:
        _, kind = kind.field(name) or (name, ANY_TYPE)
    if not _is_renamed(value, kind):
        return value
    renamed = structs.cast(value, kind, by_name=by_name)
    return Value(value.flows, places=renamed.placed())


def _is_renamed(value: Value, kind: ColumnType) -> bool:
    row = value.fields
    if row is None or row.wildcards or not kind.fields or len(row.names) != len(kind.fields):
        return False
    pairs = zip(row, kind.fields, strict=True)
    return any(old.lower() != new.lower() or _is_renamed(v, of) for (old, v), (new, of) in pairs)
