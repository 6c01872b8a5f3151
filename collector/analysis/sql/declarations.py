"""The routines and variables that a text declares, found with the lexer alone.

Sync needs them before it parses, and must keep their values out of the parse cache.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from collector.analysis.sql.lexer import Kind, Token, tokens, value_of
from collector.analysis.sql.masking.string_values import closers
from collector.analysis.sql.splitting import statement_ends
from collector.dialects import Dialect
from collector.model.routines import RoutineDefinition, RoutineKind

Values = dict[str, str | None]

_MAX_VALUE = 100_000
_MAX_DEPTH = 24
_MODIFIERS = frozenset(
    {"OR", "REPLACE", "ALTER", "TEMP", "TEMPORARY", "SECURE", "TABLE", "AGGREGATE", "EXTERNAL"}
)
_BEFORE_VARIABLE = frozenset({"OR", "REPLACE", "VAR", "VARIABLE"})
_BLOCKS = frozenset({"BEGIN", "IF", "CASE", "WHILE", "FOR", "LOOP", "REPEAT", "CALL", "EXECUTE"})
_BEFORE_STATEMENT = frozenset({";", "BEGIN", "ATOMIC", "THEN", "ELSE", "DO", "LOOP", "REPEAT"})
_MODES = ("IN", "OUT", "INOUT")
_WITHIN_A_TYPE = frozenset(
    {"(", "[", ".", "%", "=", "DEFAULT", "PRECISION", "VARYING", "WITH", "WITHOUT"}
)
_TYPE_FAMILIES = {
    **dict.fromkeys(("INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "BYTEINT"), "NUMBER"),
    **dict.fromkeys(("DECIMAL", "DEC", "NUMERIC"), "NUMBER"),
    **dict.fromkeys(("DOUBLE", "REAL", "FLOAT4", "FLOAT8"), "FLOAT"),
    **dict.fromkeys(("STRING", "TEXT", "CHAR", "CHARACTER", "NVARCHAR", "NCHAR"), "VARCHAR"),
    **dict.fromkeys(("DATETIME", "TIMESTAMP"), "TIMESTAMP_NTZ"),
    "VARBINARY": "BINARY",
}


class Declared(NamedTuple):
    """A CREATE or DROP of a routine. Its text still has its literals."""

    routine: RoutineDefinition
    if_absent: bool = False
    # The CREATE up to the end of its parameters, and how many those are.
    head: str = ""
    parameters: int = 0


def type_family(word: str) -> str:
    """One name for a type's synonyms, which make no overload: INT and NUMBER."""
    return _TYPE_FAMILIES.get(word, word)


def code_of(text: str, dialect: Dialect) -> list[Token]:
    return [token for token in tokens(text, dialect.name) if token.kind is not Kind.COMMENT]


def _statements(text: str, dialect: Dialect) -> Iterator[list[Token]]:
    code, start = code_of(text, dialect), 0
    for end in statement_ends(code, dialect.name):
        if start < end:
            yield code[start:end]
        start = end + 1


def _split(code: Sequence[Token], separator: str) -> list[Sequence[Token]]:
    """The pieces between the separators that are outside brackets."""
    pieces, start, depth = [], 0, 0
    for at, token in enumerate(code):
        depth += (token.key in ("(", "[")) - (token.key in (")", "]"))
        if token.key == separator and not depth:
            pieces.append(code[start:at])
            start = at + 1
    return [*pieces, code[start:]] if code else []


def routines_in(
    text: str, dialect: Dialect, database: str | None, schema: str | None
) -> Iterator[Declared]:
    for code in _statements(text, dialect):
        if code[0].key == "USE" or (code[0].key == "SET" and "@" in "".join(_keys(code[:2]))):
            # Short names are completed otherwise from here on.
            database = schema = None
        elif code[0].key == "BEGIN":
            inner = (
                _routine(text, own, dialect, database, schema) for own in _split(code[1:], ";")
            )
            yield from (found for found in inner if found and found.routine.temporary)
        elif declared := _routine(text, code, dialect, database, schema):
            yield declared


def _keys(code: Sequence[Token]) -> list[str]:
    return [token.key for token in code]


def _routine(
    text: str, code: Sequence[Token], dialect: Dialect, database: str | None, schema: str | None
) -> Declared | None:
    keys = [*_keys(code), "", ""]
    at = next(at for at, key in enumerate(keys) if at and key not in _MODIFIERS)
    is_renamed = keys[0] == "ALTER" and "RENAME" in keys
    if keys[at] not in tuple(RoutineKind) or not (keys[0] in ("CREATE", "DROP") or is_renamed):
        return None
    kind, temporary = keys[at], not {"TEMP", "TEMPORARY"}.isdisjoint(keys[:at])
    if_absent = keys[at + 1 : at + 4] == ["IF", "NOT", "EXISTS"]
    start = at + (4 if if_absent else 3 if keys[at + 1 : at + 3] == ["IF", "EXISTS"] else 1)
    opening = keys.index("(", start) if "(" in keys[start:] else len(code)
    written = "".join(token.text for token in code[start:opening])
    if not written or written.upper() == "IDENTIFIER":
        return None
    name = dialect.parts(dialect.parse(written))
    first = next(iter(dialect.schemas(schema)), None)
    if not temporary and len(name) < 3 and (first or len(name) > 1):
        name = (*filter(None, (database, first)[: 3 - len(name)]), *name)
    closing = min(closers(code).get(opening, opening), len(code) - 1)
    parameters = [given for given in _split(code[opening + 1 : closing], ",") if given]
    creates = keys[0] == "CREATE"
    types = (_type_of(given, dialect, is_named=creates) for given in parameters)
    signature = ",".join(types) if dialect.statements.routine_overloads else ""
    own = text[code[0].start : code[-1].end] if creates else None
    routine = RoutineDefinition(kind, name, signature, own, database, schema, temporary)
    return Declared(routine, if_absent, text[code[0].start : code[closing].end], len(parameters))


def has_name(parameter: Sequence[str]) -> bool:
    """For the words of a parameter that may be a type alone, as in `f(int, double precision)`."""
    return len(parameter) > 1 and parameter[1] not in _WITHIN_A_TYPE


def _type_of(parameter: Sequence[Token], dialect: Dialect, *, is_named: bool) -> str:
    keys = [key for key in _keys(parameter) if key not in ("IN", "OUT", "INOUT")]
    is_named = has_name(keys) if dialect.statements.plpgsql else is_named
    return type_family("".join(keys[is_named : is_named + 1]))


def variables_after(
    text: str, dialect: Dialect, before: Values, last_query_id: str | None
) -> Values:
    """The session's variables once the text has run."""
    values = dict(before)
    for code in _statements(text, dialect):
        word = code[0].key
        if word == "SET" or (word == "DECLARE" and not dialect.statements.declare_sections):
            values |= _assigned(code, dialect, values, last_query_id)
        elif word == "UNSET":
            values |= dict.fromkeys(_named(code, values))
        elif word in _BLOCKS:
            values |= dict.fromkeys(_maybe_assigned(code, values))
        last_query_id = None
    return values


def script_variables(text: str, dialect: Dialect) -> Values:
    """What holds for every statement of a script: a value is certain if only DECLARE gives it."""
    code = code_of(text, dialect)
    values: Values = {}
    starts = [at for at in range(len(code)) if not at or code[at - 1].key in _BEFORE_STATEMENT]
    for start, end in zip(starts, [*starts[1:], len(code)], strict=False):
        own = [token for token in code[start:end] if token.key != ";"]
        if code[start].key == "DECLARE":
            for name, value in _assigned(own, dialect, values, None).items():
                is_changed = name in values or _maybe_assigned(code, {name: None})
                values[name] = None if is_changed else value
        elif code[start].key == "FOR" and _keys(own[2:3]) == ["IN"]:
            values[_name(own[1])] = None
    return values


def procedure_variables(text: str, dialect: Dialect) -> set[str]:
    """The names of a procedure's parameters, and of the variables that its body declares."""
    code, names, depth = code_of(text, dialect), set(script_variables(text, dialect)), 0
    for before, token in pairwise(code):
        depth += (before.key in ("(", "<")) - (before.key in (")", ">"))
        if before.key == ")" and not depth:
            break
        if depth == 1 and before.key in ("(", ",", *_MODES) and token.key not in (")", *_MODES):
            names.add(_name(token))
    return names


def _name(token: Token) -> str:
    return token.text.strip('`"').lstrip("$").lower()


def _named(code: Sequence[Token], values: Mapping[str, object]) -> set[str]:
    return {_name(token) for token in code if token.kind is not Kind.STRING} & values.keys()


def _maybe_assigned(code: Sequence[Token], values: Mapping[str, object]) -> set[str]:
    """The variables after SET or INTO, and those given to a procedure, which may set them."""
    targets, opener = [], ""
    for at, token in enumerate(code):
        if token.key in ("SET", "INTO", "CALL"):
            opener = token.key
        elif token.key == ";" or (opener != "CALL" and token.key in ("=", "SELECT", "USING")):
            opener = ""
        elif opener and "$" not in (token.text[0], code[at - 1].key):
            targets.append(token)
    return _named(targets, values)


def _assigned(
    code: Sequence[Token], dialect: Dialect, values: Values, last_query_id: str | None
) -> Values:
    def constant(given: Sequence[Token]) -> str | None:
        is_last_id = _keys(given) == ["LAST_QUERY_ID", "(", ")"]
        return last_query_id if is_last_id else _constant(given, dialect, values, 0)

    word, rest = code[0].key, code[1:]
    is_variable = word == "DECLARE" or not dialect.statements.set_changes_settings
    while len(rest) > 1 and rest[0].key in _BEFORE_VARIABLE and rest[1].key != "=":
        rest, is_variable = rest[1:], True
    found: Values = {}
    for item in [rest] if word == "DECLARE" else _split(rest, ","):
        keys = _keys(item)
        sign = next((at for at, key in enumerate(keys) if key in ("=", "DEFAULT")), len(keys))
        targets, value = item[:sign], item[sign + 1 :]
        if not targets or keys[0].startswith("@"):
            continue
        if keys[0] == "(":
            names = [_name(name[-1]) for name in _split(targets[1:-1], ",") if name]
            texts = [constant(given) for given in _split(value[1:-1], ",")]
            found |= zip(
                names, texts if len(texts) == len(names) else [None] * len(names), strict=True
            )
        else:
            listed = (path for path in _split(targets, ",") if path)
            found |= dict.fromkeys((_name(_own_name(path)) for path in listed), constant(value))
    return found if is_variable else {name: found[name] for name in found.keys() & values.keys()}


def _own_name(declared: Sequence[Token]) -> Token:
    """The `v` of `session.v STRING`."""
    at = 0
    while at + 2 < len(declared) and declared[at + 1].key == ".":
        at += 2
    return declared[at]


def _constant(code: Sequence[Token], dialect: Dialect, values: Values, depth: int) -> str | None:
    if not code or depth > _MAX_DEPTH:
        return None
    pieces, keys = _split(code, "||"), _keys(code)
    if len(pieces) == 1:
        opening = int(keys[0] == "CONCAT")
        if closers(code).get(opening) == len(code) - 1 and keys[opening] == "(":
            pieces = _split(code[opening + 1 : -1], ",") if opening else [code[1:-1]]
        elif len(code) > 1 + (keys[0] == "$"):
            return None
        elif code[-1].kind is Kind.STRING:
            return value_of(code[-1].text, dialect.name)
        elif code[-1].kind is Kind.NUMBER:
            return (code[-1].text.lstrip("0") or "0") if code[-1].text.isdigit() else None
        else:
            return values.get(_name(code[-1]))
    texts = [_constant(piece, dialect, values, depth + 1) for piece in pieces]
    known = [text for text in texts if text is not None]
    return (
        "".join(known) if len(known) == len(texts) and sum(map(len, known)) <= _MAX_VALUE else None
    )
