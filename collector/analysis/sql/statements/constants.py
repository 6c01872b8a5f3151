"""Strings that a script builds from literals alone, to run them or to use them as names."""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

from collector.analysis.sql import lexer
from collector.analysis.sql.masking import shape_of
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.tokens import NUMBER, STRING, is_word

MAX_LENGTH = 1_000_000

_FORMATS = ("FORMAT", "FORMAT_STRING")
_UNKNOWN = "zzunknownzz"
# `%d` and `%T` give a literal whatever the value, unless they are part of a name.
_PLACEHOLDERS = {"%s": _UNKNOWN, "%t": _UNKNOWN, "%d": f"'{_UNKNOWN}'", "%T": f"'{_UNKNOWN}'"}
_IN_A_NAME = re.compile(rf"[\w.-]'{_UNKNOWN}'|'{_UNKNOWN}'[\w.*]")

_Pieces: TypeAlias = list[str | None]


def constant(cursor: Cursor, session: Session) -> str | None:
    """The text that an expression is certain to give."""
    return _joined([_term(piece, session) for piece in cursor.split("||")])


def _joined(pieces: _Pieces) -> str | None:
    known = [piece for piece in pieces if piece is not None]
    if not pieces or len(known) < len(pieces) or sum(map(len, known)) > MAX_LENGTH:
        return None
    return "".join(known)


def _term(cursor: Cursor, session: Session) -> str | None:
    text: str | None = None
    if cursor.peek() == STRING:
        text = ""
        while cursor.peek() == STRING:
            text += cursor.string()
    elif cursor.peek() == NUMBER and cursor.tokens.source(cursor.at).isdigit():
        text = cursor.tokens.source(cursor.at).lstrip("0") or "0"
        cursor.skip()
    elif cursor.peek() == "(":
        text = constant(cursor.bracket(), session)
    elif cursor.peek(1) == "(" and (function := cursor.take_any(_FUNCTIONS)):
        arguments = [constant(given, session) for given in cursor.bracket().split()]
        text = _joined(_FUNCTIONS[function](arguments))
    else:
        cursor.take_any((":", "$"))
        if is_word(cursor.peek()):
            text = session.variables.get(cursor.identifier().text.lower())
    return None if cursor else text


def _formatted(arguments: _Pieces, placeholders: Mapping[str, str] | None = None) -> _Pieces:
    """The pieces of FORMAT. `placeholders` replace unknown values, by specifier."""
    if not arguments or arguments[0] is None:
        return []
    pieces = re.split("(%[sdtT])", arguments[0].replace("%%", "\0"))
    fixed, specifiers = pieces[::2], pieces[1::2]
    if len(fixed) != len(arguments) or any("%" in piece for piece in fixed):
        return []
    values = [
        (placeholders or {}).get(specifier) if value is None or specifier == "%T" else value
        for specifier, value in zip(specifiers, arguments[1:], strict=True)
    ]
    pairs = zip((piece.replace("\0", "%") for piece in fixed), (*values, ""), strict=True)
    return [piece for pair in pairs for piece in pair]


_FUNCTIONS: dict[str, Callable[[_Pieces], _Pieces]] = {
    "CONCAT": list,
    **dict.fromkeys(_FORMATS, _formatted),
}


def runnable(cursor: Cursor, session: Session) -> str | None:
    """The SQL that EXECUTE IMMEDIATE runs. FORMAT may fill in unknown values that name nothing."""
    call = cursor.copy()
    if not (call.take_any(_FORMATS) and call.is_one_bracket()):
        return constant(cursor, session)
    arguments = [constant(given, session) for given in call.bracket().split()]
    text = _joined(_formatted(arguments, _PLACEHOLDERS))
    if text is None or _UNKNOWN not in text:
        return text
    # A shape keeps all code, and every literal that names something.
    if _IN_A_NAME.search(text) or _UNKNOWN in shape_of(text, session.dialect.name):
        return None
    return text


def bound(text: str, using: Cursor, session: Session) -> str:
    """Fills in the USING clause's known strings, at the parameters that may be part of a name."""
    dialect, given = session.dialect.name, _arguments(using, session)
    code = [token for token in lexer.tokens(text, dialect) if token.kind is not lexer.Kind.COMMENT]
    pieces, done, position = [], 0, 0
    for before, marker, after in zip(code, code[1:], code[2:], strict=False):
        position += marker.key == "?"
        if marker.key in ("?", ":") and before.key in ("(", "||"):
            is_named = marker.key == ":"
            if value := given.get(after.text.lower() if is_named else f"?{position}"):
                pieces += [text[done : marker.start], lexer.with_value("''", value, dialect)]
                done = (after if is_named else marker).end
    return "".join([*pieces, text[done:]]) if sum(map(len, pieces)) <= MAX_LENGTH else text


def _arguments(using: Cursor, session: Session) -> dict[str, str | None]:
    """By position, as `?1`, and by alias or variable name."""
    items = (using.bracket() if using.is_one_bracket() else using).split()
    given = {}
    for position, item in enumerate(items, 1):
        name = (
            item.tokens.items[item.end - 1].text.lower()
            if is_word(item.tokens.words[item.end - 1])
            else ""
        )
        given[f"?{position}"] = given[name] = constant(item.until("AS"), session)
    return given
